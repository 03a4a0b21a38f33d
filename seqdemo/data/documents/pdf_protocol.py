"""The pickled messages of a PDF worker: a request, answered by pages and an `ExtractionEnd`."""

from pathlib import Path
from typing import NamedTuple

EXIT_OUT_OF_MEMORY = 71
EXIT_TIMEOUT = 72


class ExtractionRequest(NamedTuple):
    """A file to extract, and its limits.

    Attributes:
        path: An absolute path.
        max_pages: The maximum page count.
        max_memory_bytes: The worker's maximum resident memory.
        timeout_seconds: The maximum CPU time, so that a busy machine refuses no valid file.
        timeout_seconds_per_page: Added to `timeout_seconds` for each extracted page.
    """

    path: Path
    max_pages: int
    max_memory_bytes: int
    timeout_seconds: float
    timeout_seconds_per_page: float


class ExtractionEnd(NamedTuple):
    """The last response to a request.

    Attributes:
        error: Why the file cannot be read, if so.
        is_reusable: False if the worker retains memory that would count against the next file.
    """

    error: Exception | None
    is_reusable: bool
