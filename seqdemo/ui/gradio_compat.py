"""Access to Gradio's internals, which only the `gradio_*` modules use.

Check their tests after upgrading Gradio.
"""

from pathlib import Path
from typing import Any

import gradio as gr
from gradio.context import LocalContext
from gradio.utils import get_upload_folder

from seqdemo.errors import UserError


def raise_if_abandoned(stage: str = "", fraction: float = 0) -> None:
    """Raise `UserError` if the current call's client has disconnected or cancelled the call.

    It is a `ProgressCallback`, so a prediction that is given it stops at its next window.
    """
    blocks = LocalContext.blocks.get(None)
    event_id = LocalContext.event_id.get(None)
    if blocks and event_id:
        event = blocks._queue.event_ids_to_events.get(event_id)
        if not (event and event.alive):
            raise UserError("ui.call_abandoned")


def pop_session_eviction(request: gr.Request) -> bool:
    """Return whether the state of the request's session was evicted since the previous call."""
    blocks = LocalContext.blocks.get(None)
    session: Any = blocks and blocks.state_holder.session_data.get(request.session_hash or "")
    if not (session and session.was_evicted):
        return False
    session.was_evicted = False
    return True


def get_event_payload(event: gr.EventData) -> dict[str, str]:
    """Return the fields that a component's script passed to `trigger`, as strings."""
    fields = event._data if isinstance(event._data, dict) else {}
    return {key: str(value) for key, value in fields.items()}


def get_upload_directory() -> Path:
    """Return the directory in which Gradio stores uploads and cached downloads."""
    return Path(get_upload_folder())


def copy_to_cache(path: Path, component: gr.File) -> str:
    """Copy `path` into Gradio's cache, where it expires, and return the path of the copy."""
    return str(component.move_resource_to_block_cache(path))
