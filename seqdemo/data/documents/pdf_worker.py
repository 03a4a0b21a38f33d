"""The process that runs PDFium for `pdf.py`, and enforces its own limits.

A thread polls them, as resource limits are missing on Windows and not enforced on macOS. It runs
during a call to PDFium too, because ctypes releases the GIL.
"""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

import psutil

from seqdemo.data.documents.pdf_extraction import extract_pages
from seqdemo.data.documents.pdf_lines import Page
from seqdemo.data.documents.pdf_protocol import (
    EXIT_OUT_OF_MEMORY,
    EXIT_TIMEOUT,
    ExtractionEnd,
    ExtractionRequest,
)
from seqdemo.errors import UserError

_POLL_INTERVAL_SECONDS = 0.02
_MAX_RETAINED_MEMORY_FRACTION = 0.25

_process = psutil.Process()


def _generate_responses(request: ExtractionRequest) -> Iterator[Page | ExtractionEnd]:
    deadline = time.process_time() + request.timeout_seconds
    is_finished = threading.Event()

    def enforce_limits() -> None:
        while True:
            if _process.memory_info().rss > request.max_memory_bytes:
                os._exit(EXIT_OUT_OF_MEMORY)
            if time.process_time() > deadline:
                os._exit(EXIT_TIMEOUT)
            if is_finished.wait(_POLL_INTERVAL_SECONDS):
                return

    watchdog = threading.Thread(target=enforce_limits, daemon=True)
    watchdog.start()
    failure: Exception | None = None
    try:
        for page in extract_pages(request.path, request.max_pages):
            deadline += request.timeout_seconds_per_page
            yield page
    except (UserError, OSError) as error:
        failure = error
    except Exception as error:  # unpickling PDFium's error would load it in the parent
        failure = ValueError(str(error))
    is_finished.set()
    watchdog.join()
    max_retained_bytes = _MAX_RETAINED_MEMORY_FRACTION * request.max_memory_bytes
    yield ExtractionEnd(failure, is_reusable=_process.memory_info().rss <= max_retained_bytes)


def main() -> None:
    """Answer requests until standard input is closed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as responses, suppress(EOFError):
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # PDFium may print
        while True:
            for response in _generate_responses(pickle.load(sys.stdin.buffer)):
                pickle.dump(response, responses)
                responses.flush()


if __name__ == "__main__":
    main()
