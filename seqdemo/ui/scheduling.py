"""Workload classes. Each has its own workers and queue, so that none can starve another."""

from dataclasses import dataclass

from seqdemo.environment import get_core_count
from seqdemo.ui.page import MAX_TEXT_CHARACTERS

# Beyond either limit of its queue, a call is rejected immediately as busy.
MAX_QUEUE_SIZE = 200
MAX_QUEUE_BYTES = 100_000_000
# Smaller requests are exempt from the byte limits, so that large ones cannot exclude a sentence.
SMALL_REQUEST_BYTES = 64_000

_MAX_INTERACTIVE_CHARACTERS = 1000
_MAX_MEDIUM_CHARACTERS = 20_000
_MAX_LONG_CHARACTERS = MAX_TEXT_CHARACTERS + 1000  # with the model's name and other options


@dataclass(frozen=True)
class WorkloadClass:
    """Calls of a similar cost. Such a call starts only while its client waits for the result.

    Attributes:
        name: As a listener's `concurrency_id`, it assigns all calls of the listener to this class.
        concurrency_limit: The maximum number of running calls.
    """

    name: str
    concurrency_limit: int


# For the APIs. An interactive call from the page uses its listener's queue instead.
SHORT_TEXT = WorkloadClass("short-text", max(4, 2 * get_core_count()))
MEDIUM_TEXT = WorkloadClass("medium-text", 4)
LONG_TEXT = WorkloadClass("long-text", 2)
OVERSIZED_TEXT = WorkloadClass("oversized-text", 2)  # separate, so that it is refused promptly
FILE_INPUT = WorkloadClass("file-input", 4)
FILE_EXPORT = WorkloadClass("file-export", 4)
BACKGROUND_TASK = WorkloadClass("background-task", 8)
WORKLOAD_CLASSES = {
    workload.name: workload
    for workload in (
        MEDIUM_TEXT,
        LONG_TEXT,
        OVERSIZED_TEXT,
        FILE_INPUT,
        FILE_EXPORT,
        BACKGROUND_TASK,
    )
}


def classify_call(
    concurrency_id: str, is_serialized: bool, character_count: int, has_file: bool
) -> WorkloadClass | None:
    """Return the class of a call, or None for an interactive call, which uses its listener's queue.

    Args:
        concurrency_id: That of the call's listener.
        is_serialized: Whether that listener relies on running one call at a time, in order.
        character_count: The total length of the call's texts.
        has_file: Whether an input is an uploaded file.
    """
    if is_serialized:
        return None
    if concurrency_id in WORKLOAD_CLASSES:
        return WORKLOAD_CLASSES[concurrency_id]
    if has_file and character_count <= _MAX_MEDIUM_CHARACTERS:
        return FILE_INPUT
    return classify_text(character_count)


def classify_text(character_count: int) -> WorkloadClass | None:
    """Return the class of a call on `character_count` characters, or None if it is interactive."""
    if character_count > _MAX_LONG_CHARACTERS:
        return OVERSIZED_TEXT
    if character_count > _MAX_MEDIUM_CHARACTERS:
        return LONG_TEXT
    return MEDIUM_TEXT if character_count > _MAX_INTERACTIVE_CHARACTERS else None
