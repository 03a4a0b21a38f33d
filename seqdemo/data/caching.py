"""A cache for functions of user text, which retains no long argument."""

from collections.abc import Callable
from functools import lru_cache, wraps

_MAX_KEY_CHARACTERS = 200


def cache_short_strings[T](max_size: int) -> Callable[[Callable[[str], T]], Callable[[str], T]]:
    """Return a decorator like `lru_cache(max_size)`, which a long string bypasses."""

    def decorate(function: Callable[[str], T]) -> Callable[[str], T]:
        cached_function = lru_cache(max_size)(function)

        @wraps(function)
        def call_function(text: str) -> T:
            return function(text) if len(text) > _MAX_KEY_CHARACTERS else cached_function(text)

        return call_function

    return decorate
