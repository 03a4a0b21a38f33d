"""The progress bar of long-running commands."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING, NoReturn

from seqdemo.models.engines.device import select_device
from seqdemo.progress import ProgressCallback

if TYPE_CHECKING:
    from tqdm import tqdm

log = logging.getLogger("seqdemo")

_MIN_DELAY_SECONDS = 2  # shorter work shows no bar
_TERMINAL_REFRESH_SECONDS = 0.2
_LOG_FILE_REFRESH_SECONDS = 10


@contextmanager
def show_progress_bar() -> Iterator[ProgressCallback]:
    """Yield a callback that draws a bar on standard error. Any device warning is logged first."""
    if warning := select_device().warning:
        log.warning("%s", warning)
    interval = _TERMINAL_REFRESH_SECONDS if sys.stderr.isatty() else _LOG_FILE_REFRESH_SECONDS
    start_time = time.time()
    stack = ExitStack()

    @cache
    def open_bar() -> "tqdm[NoReturn]":
        from tqdm import tqdm  # deferred, as these imports take a tenth of a short command
        from tqdm.contrib.logging import logging_redirect_tqdm

        bar = tqdm(
            total=1.0,
            bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}",
            leave=False,
            delay=_MIN_DELAY_SECONDS,
            mininterval=interval,
            miniters=0,
        )
        bar.start_t = bar.last_print_t = start_time
        stack.enter_context(bar)
        stack.enter_context(logging_redirect_tqdm([log]))
        return bar

    def update_bar(stage: str, fraction: float) -> None:
        if time.time() - start_time >= max(_MIN_DELAY_SECONDS, interval):
            bar = open_bar()
            bar.set_description_str(stage, refresh=False)
            bar.update(fraction - bar.n)

    with stack:
        yield update_bar
