"""Opens one document in a text box: dropped onto the box, or chosen with a button."""

import secrets
from pathlib import Path

import gradio as gr

from seqdemo.data.documents.registry import DOCUMENT_SUFFIXES, Document, read_document
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.errors import UserError
from seqdemo.i18n import Translator, get_translator
from seqdemo.inference.templating import render_macro
from seqdemo.ui.events import localize_message
from seqdemo.ui.gradio_compat import get_event_payload, get_upload_directory
from seqdemo.ui.page import (
    MAX_UPLOAD_BYTES,
    PRIVATE_EVENT_WITHOUT_PROGRESS,
    ComponentValues,
    Page,
    check_length,
    load_script,
)
from seqdemo.ui.scheduling import FILE_INPUT


class DocumentInput:
    """The button and the listener that fill one of `text_inputs`, in the panel `panel_name`.

    open_document.js uploads the file. From the property `outcome`, it then shows the message and
    submits the panel.
    """

    def __init__(self, page: Page, panel_name: str, text_inputs: list[gr.Textbox]) -> None:
        self._text_inputs = text_inputs
        self._button = page.create_localized_html(
            _render_button,
            js_on_load=load_script("open_document"),
            elem_id=f"{panel_name}-document",
            elem_classes="document-input",
            outcome={},
        )
        self._button.upload(
            self._open_document,
            page.language,
            [*text_inputs, self._button],
            concurrency_id=FILE_INPUT.name,
            trigger_mode="always_last",
            **PRIVATE_EVENT_WITHOUT_PROGRESS,
        )

    def _open_document(self, language: str, event: gr.EventData) -> ComponentValues:
        translator = get_translator(language)
        payload = get_event_payload(event)
        updates: ComponentValues = {}
        try:
            document = read_uploaded_document(payload)
        except (UserError, OSError) as error:
            message = localize_message(error, translator)
        else:
            message = " ".join(localize_message(note, translator) for note in document.notes)
            boxes_by_id = {box.elem_id: box for box in self._text_inputs}
            updates[boxes_by_id.get(payload.get("box"), self._text_inputs[0])] = document.text
        outcome = {"message": message, "isError": not updates, "nonce": secrets.token_hex(4)}
        return updates | {self._button: gr.update(outcome=outcome)}


def read_uploaded_document(payload: dict[str, str]) -> Document:
    """Read the upload that open_document.js describes in `payload`.

    Raises:
        UserError: There are several files, the upload failed, or the file is no readable document
            or is too long for a text box.
    """
    if payload.get("count") != "1":
        raise UserError("files.single_document_required")
    path = Path(payload.get("path", "")).resolve()
    # The browser sends the path, so it must be checked as Gradio checks that of a file input.
    if not (path.is_relative_to(get_upload_directory().resolve()) and path.is_file()):
        megabytes = MAX_UPLOAD_BYTES // 10**6
        raise UserError("files.upload_failed", name=payload.get("name", ""), megabytes=megabytes)
    if path.suffix.lower() not in DOCUMENT_SUFFIXES:
        raise UserError("files.not_a_document", name=path.name, suffixes=list(DOCUMENT_SUFFIXES))
    document = read_document(path, ReadOptions("ner", labeled=False, max_bytes=MAX_UPLOAD_BYTES))
    check_length([document.text])
    return document


def _render_button(translator: Translator) -> str:
    return render_macro(
        "files",
        "document_button",
        suffixes=DOCUMENT_SUFFIXES,
        max_bytes=MAX_UPLOAD_BYTES,
        translator=translator,
    )
