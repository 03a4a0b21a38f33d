"""The progress bar of an analysis panel."""

import time

import gradio as gr

from seqdemo.i18n import Translator
from seqdemo.progress import DownloadStage, ProgressCallback
from seqdemo.ui.gradio_compat import raise_if_abandoned

_MIN_PROGRESS_INTERVAL_SECONDS = 0.25
_BYTES_PER_MEGABYTE = 10**6


def create_throttled_progress(
    progress_bar: gr.Progress, translator: Translator
) -> ProgressCallback:
    """Return a callback that updates `progress_bar`, but not for a quick analysis.

    The callback raises `UserError` once the client has disconnected.
    """
    last_update_time = time.monotonic()

    def report_progress(stage: str, fraction: float) -> None:
        nonlocal last_update_time
        raise_if_abandoned()
        # A download's last report stays on display while the model loads, so it is never dropped.
        is_download_complete = stage == "download" and fraction == 1
        elapsed_seconds = time.monotonic() - last_update_time
        if is_download_complete or elapsed_seconds > _MIN_PROGRESS_INTERVAL_SECONDS:
            last_update_time = time.monotonic()
            progress_bar(fraction, desc=describe_progress(stage, fraction, translator))

    return report_progress


def describe_progress(stage: str, fraction: float, translator: Translator) -> str:
    """Return the caption of `stage`, with the size of a download of at least 1 MB."""
    caption = translator(f"stage_{stage}")
    if not isinstance(stage, DownloadStage) or stage.total_bytes < _BYTES_PER_MEGABYTE:
        return caption
    total = stage.total_bytes / _BYTES_PER_MEGABYTE
    return translator("download_size", caption=caption, received=fraction * total, total=total)
