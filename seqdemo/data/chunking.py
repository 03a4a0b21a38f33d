"""Split a stream of items into chunks of bounded size, and process them ahead of their use."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any

_CHARACTERS_PER_CHUNK = 50_000  # enough to occupy a tokenizer's threads, with little memory
_PREFETCH_COUNT = 2  # with 1, the thread would be idle until the caller submits the next item


def chunk_by_length[Item](
    items: Iterable[Item],
    get_length: Callable[[Any], int] = len,
    target_length: int = _CHARACTERS_PER_CHUNK,
    max_items: int | None = None,
) -> Iterator[list[Item]]:
    """Yield consecutive chunks, each ending once it reaches `target_length` or `max_items`."""
    chunk = []
    chunk_length = 0
    for item in items:
        chunk.append(item)
        chunk_length += get_length(item)
        if chunk_length >= target_length or len(chunk) == max_items:
            yield chunk
            chunk = []
            chunk_length = 0
    if chunk:
        yield chunk


def map_with_prefetch[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Yield `function(item)` for each of `items`, while a thread computes the next results.

    A single item starts no thread.
    """
    iterator = iter(items)
    first_items = list(islice(iterator, 2))
    if len(first_items) < 2:
        yield from map(function, first_items)
        return
    with ThreadPoolExecutor(1, "seqdemo-prefetch") as executor:
        futures: deque[Future[Result]] = deque()
        for item in chain(first_items, iterator):
            futures.append(executor.submit(function, item))
            if len(futures) > _PREFETCH_COUNT:
                yield futures.popleft().result()
        yield from (future.result() for future in futures)
