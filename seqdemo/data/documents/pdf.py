"""PDF, through PDFium in worker processes: it can crash, hang or exhaust memory on a bad file."""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from seqdemo.data.documents.document import Document, ReadLimits
from seqdemo.data.documents.pdf_layout import join_pages
from seqdemo.data.documents.pdf_lines import Page
from seqdemo.data.documents.pdf_protocol import (
    EXIT_OUT_OF_MEMORY,
    EXIT_TIMEOUT,
    ExtractionEnd,
    ExtractionRequest,
)
from seqdemo.errors import Message, UserError
from seqdemo.paths import PACKAGE_DIRECTORY

_MAX_MEMORY_BYTES = 10**9  # of one worker
_TIMEOUT_SECONDS = 20.0
_TIMEOUT_SECONDS_PER_PAGE = 0.5  # about ten times what a dense page takes
_MAX_WORKER_COUNT = 4


class _Worker:
    """A process that extracts one PDF at a time. It exits when its standard input is closed.

    Attributes:
        is_reusable: False from the start of an extraction until it ends in an orderly way.
    """

    def __init__(self) -> None:
        python_path = [str(PACKAGE_DIRECTORY.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "seqdemo.data.documents.pdf_worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(python_path)},
        )
        self.is_reusable = True

    def extract_pages(self, request: ExtractionRequest) -> Iterator[Page]:
        """Yield each page. Raise the worker's error, or the cause of its exit."""
        requests, responses = self.process.stdin, self.process.stdout
        assert requests and responses
        self.is_reusable = False
        try:
            pickle.dump(request, requests)
            requests.flush()
            while not isinstance(response := pickle.load(responses), ExtractionEnd):
                yield response
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            self.close()
            if self.process.returncode == EXIT_OUT_OF_MEMORY:
                megabytes = request.max_memory_bytes // 10**6
                raise UserError("documents.pdf_out_of_memory", megabytes=megabytes) from error
            if self.process.returncode == EXIT_TIMEOUT:
                raise UserError(
                    "documents.pdf_timeout",
                    seconds=request.timeout_seconds,
                    seconds_per_page=request.timeout_seconds_per_page,
                ) from error
            raise
        self.is_reusable = response.is_reusable
        if response.error:
            raise response.error

    def close(self) -> None:
        """End the process. One that has exited keeps its exit code."""
        with suppress(OSError), self.process:
            self.process.kill()


_idle_workers = SimpleQueue[_Worker]()
_worker_semaphore = threading.Semaphore(_MAX_WORKER_COUNT)


@atexit.register
def _close_idle_workers() -> None:
    while worker := _take_idle_worker():
        worker.close()


def _take_idle_worker() -> _Worker | None:
    with suppress(Empty):
        while (worker := _idle_workers.get_nowait()).process.poll() is not None:
            worker.close()
        return worker
    return None


@contextmanager
def _acquire_worker() -> Iterator[_Worker]:
    """Yield an idle worker, or else a new one, so that a long document delays no other."""
    with _worker_semaphore:
        worker = _take_idle_worker() or _Worker()
        try:
            yield worker
        finally:
            if worker.is_reusable:
                _idle_workers.put(worker)
            else:
                worker.close()


def read_pdf(path: Path, limits: ReadLimits) -> Document:
    """Read the text layer and form fields. A note lists the pages that are only images."""
    request = ExtractionRequest(
        path.absolute(),
        limits.max_pages,
        _MAX_MEMORY_BYTES,
        _TIMEOUT_SECONDS,
        _TIMEOUT_SECONDS_PER_PAGE,
    )
    pages = []
    character_count = 0
    with _acquire_worker() as worker:
        for page in worker.extract_pages(request):
            page_length = sum(len(line.text) for line in page.lines)
            character_count += page_length
            limits.check_markup_size(character_count)
            limits.reserve_bytes(page_length)
            pages.append(page)
    scanned_numbers = [number for number, page in enumerate(pages, 1) if page.is_scanned]
    if not scanned_numbers:
        return Document(join_pages(pages), len(pages))
    if all(page.is_scanned or not page.lines for page in pages):
        raise UserError("documents.scanned")
    note = Message("documents.partly_scanned", pages=scanned_numbers, count=len(pages))
    return Document(join_pages(pages), len(pages), [note])
