"""Progress reporting for long-running work."""

from collections.abc import Callable
from typing import Self

# Called with the current stage (such as "download" or "analyse") and its completed fraction.
ProgressCallback = Callable[[str, float], None]


class DownloadStage(str):
    """The stage "download", with the file's size in `total_bytes`, which is 0 if unknown."""

    total_bytes: int

    def __new__(cls, total_bytes: float) -> Self:
        stage = super().__new__(cls, "download")
        stage.total_bytes = int(total_bytes)
        return stage


def ignore_progress(stage: str, fraction: float) -> None:
    """A `ProgressCallback` that does nothing."""


def create_progress_counter(progress: ProgressCallback, total: float) -> Callable[[float], None]:
    """Return a function that adds an amount of completed work, and reports the sum over `total`."""
    completed = 0.0

    def advance_progress(amount: float) -> None:
        nonlocal completed
        completed += amount
        progress("analyse", min(1.0, completed / total))

    return advance_progress


def scale_progress(progress: ProgressCallback, start: float, size: float) -> ProgressCallback:
    """Return a callback that maps a subtask's analysis progress to [`start`, `start + size`]."""
    return lambda stage, fraction: progress(
        stage, start + size * fraction if stage == "analyse" else fraction
    )
