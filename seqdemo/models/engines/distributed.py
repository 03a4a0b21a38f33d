"""Data parallelism under `accelerate launch`. Every rank must call each collective function."""

import atexit
import os
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from accelerate import PartialState
    from torch import Tensor


def get_world_size() -> int:
    """Return the number of processes."""
    return int(os.environ.get("WORLD_SIZE", 1))


def is_main_process() -> bool:
    """Return whether this process is rank 0."""
    return get_world_size() == 1 or _get_process_state().is_main_process


def _get_shard[T](items: list[T]) -> list[T]:
    return items[_get_process_state().process_index :: get_world_size()]


def shard_batch[T](batch: list[T]) -> list[T]:
    """Return this rank's shard of `batch`, or its first item if that shard would be empty."""
    if get_world_size() == 1:
        return batch
    return _get_shard(batch) or batch[:1]


def map_across_ranks[Item, Argument, Result](
    function: Callable[[list[Item], Argument], list[Result]], items: list[Item], argument: Argument
) -> list[Result]:
    """Return `function(items, argument)` on every rank, with each rank computing one shard."""
    world_size = get_world_size()
    if world_size == 1:
        return function(items, argument)
    from accelerate.utils import gather_object

    results_by_rank = gather_object([function(_get_shard(items), argument)])
    return [results_by_rank[index % world_size][index // world_size] for index in range(len(items))]


def broadcast[T](value: T) -> T:
    """Return rank 0's `value` on every rank."""
    if get_world_size() == 1:
        return value
    from accelerate.utils import broadcast_object_list

    _get_process_state()  # initializes the process group
    return broadcast_object_list([value])[0]


def all_reduce_mean(tensors: "list[Tensor]") -> None:
    """Replace each of `tensors`, in place, with its mean over the ranks."""
    if get_world_size() == 1:
        return
    import torch
    from accelerate.utils import reduce

    flat_means = reduce(torch.cat([tensor.flatten() for tensor in tensors]), "mean")
    sizes = [tensor.numel() for tensor in tensors]
    for tensor, mean in zip(tensors, flat_means.split(sizes), strict=True):
        tensor.copy_(mean.view_as(tensor))


@cache
def _get_process_state() -> "PartialState":
    from accelerate import PartialState

    from seqdemo.models.engines.device import select_device

    use_cpu = select_device().kind != "cuda"
    state = PartialState(cpu=use_cpu)
    if use_cpu:  # otherwise Gloo's threads may abort the interpreter at exit
        atexit.register(state.destroy_process_group)
    return state
