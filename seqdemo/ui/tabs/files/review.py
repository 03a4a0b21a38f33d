"""Review of a file's predictions, lowest confidence first, to turn them into training data."""

from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr
from markupsafe import Markup

from seqdemo.data.formats.registry import write_rows
from seqdemo.data.number_formats import format_probability
from seqdemo.data.records import Record, TaggedText
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import UserError
from seqdemo.i18n import Translator
from seqdemo.inference import rendering
from seqdemo.inference.templating import render_macro
from seqdemo.ui.components.corrections import serialize_browser_changes
from seqdemo.ui.components.editors.base import Editor
from seqdemo.ui.components.editors.factory import create_editor
from seqdemo.ui.components.editors.references import get_label_translator
from seqdemo.ui.components.editors.review import render_reviewed_record
from seqdemo.ui.components.editors.spans import SpanEditor, render_span_hint
from seqdemo.ui.components.workbench import create_card
from seqdemo.ui.events import EventBinder, EventContext, Trigger, localize_message
from seqdemo.ui.page import (
    PRIVATE_EVENT_WITHOUT_PROGRESS,
    ComponentValues,
    Page,
    create_html,
    load_script,
)
from seqdemo.ui.tabs.files.review_queue import MAX_ROW_CHARACTERS, ReviewQueue
from seqdemo.ui.tabs.files.state import FilesState

_NAME = "files-review"
_INDEX_CHANGES_BY_STEP = {"back": -1, "skip": 1}


class ReviewSection:
    """Shows the rows of one analysis one at a time, to accept or correct.

    Attributes:
        state: The tab's `FilesState`, which holds a `ReviewQueue` for each analysis.
        controls: The editor and the navigation. They are one component, so that a click on Accept
            sends the editor's inputs.
        browser_changes: A visitor's correction changes as JSON, for store_corrections.js.
    """

    def __init__(self, page: Page, state: gr.State) -> None:
        self.page = page
        self.state = state
        self.browser_changes = gr.Textbox(visible="hidden")
        with create_card(visible=False, elem_id=_NAME) as self.container:
            self.header = create_html(f"{_NAME}-header", load_script("dispatch_actions"))
            self.row_html = create_html(f"{_NAME}-row", load_script("span_selection"))
            self.controls = create_html(
                f"{_NAME}-controls", load_script("dispatch_actions") + load_script("reset_inputs")
            )
            self.actions = EventBinder(page, _NAME, owner_only=False)
            with gr.Row(elem_classes="actions"):
                self.send_button = page.create_button(
                    "to_fine_tune", f"{_NAME}-send", visible=False
                )

    def bind_events(self, on_refresh: Trigger) -> None:
        """Bind the clicks. `on_refresh` fires after the results or corrections may have changed."""
        html_components = [self.header, self.row_html, self.controls]
        bind = partial(
            self.actions.bind,
            inputs=[self.state],
            outputs=[self.container, *html_components, self.send_button, self.browser_changes],
            # A refresh that overtook a click would show a row other than the current one.
            concurrency_id=_NAME,
            concurrency_limit=1,
        )
        bind(partial(gr.on, [html.click for html in html_components]), self._handle_click)
        bind(on_refresh, self._render_outputs, trigger_mode="always_last")
        self.browser_changes.change(
            None,
            self.browser_changes,
            js=load_script("store_corrections"),
            **PRIVATE_EVENT_WITHOUT_PROGRESS,
        )

    def write_training_file(
        self, context: EventContext, output_directory: Path
    ) -> tuple[str, Path]:
        """Write the accepted records as JSON Lines. Return their task and the file's path.

        Raises:
            UserError: If no row is accepted.
        """
        queue = self._get_state(context).review_queue
        if not queue or not (records := queue.get_accepted_records(context.corrections)):
            raise UserError("analysis.no_accepted_rows")
        path = output_directory / "reviewed.jsonl"
        write_rows((record.to_dict() for record in records.values()), path)
        return queue.results.operation, path

    def _get_state(self, context: EventContext) -> FilesState:
        return context[self.state]

    def _handle_click(self, context: EventContext) -> ComponentValues:
        state = self._get_state(context)
        try:
            if "analysis" in context.payload:
                state.reviewed_analysis = context.payload["analysis"]
            elif queue := state.review_queue:
                _apply_click(queue, context)
        except UserError as error:  # the editor may have changed before it raised
            note = self.actions.show_error(error, context.translator)
            return self._render_outputs(context) | note
        return self._render_outputs(context)

    def _render_outputs(self, context: EventContext) -> ComponentValues:
        state = self._get_state(context)
        queue = state.review_queue
        if not state.results or not queue:
            return {self.container: gr.update(visible=False), self.row_html: "", self.controls: ""}
        translator = get_label_translator(queue.results.model_reference, context.translator)
        accepted_records = queue.get_accepted_records(context.corrections)
        editor_html = Markup()
        record = queue.get_current_record(context.corrections)
        if record is None:
            row_html = rendering.render_note(translator("all_reviewed"), "good")
        else:
            row_html = _render_caption(queue, queue.index in accepted_records, translator)
            row_html += render_reviewed_record(record, translator)
            if editor := _get_editor(queue, record, context):
                editor_html = editor.render_form(translator, closable=editor is queue.span_editor)
            else:
                editor_html = render_span_hint(queue.results.operation, translator)
        controls = render_macro(
            "review",
            "controls",
            name=_NAME,
            row_index=queue.index,
            form_key=f"{queue.results.operation} {queue.index}",
            editor=editor_html,
            has_current_row=record is not None,
            accepted_count=len(accepted_records),
            omitted_count=len(queue.results.rows) - len(queue),
            max_characters=MAX_ROW_CHARACTERS,
            translator=translator,
        )
        can_train = context.is_owner and "fine-tune" in self.page.access.settings.tabs
        return {
            self.container: gr.update(visible=True),
            self.header: render_macro(
                "review",
                "header",
                run_id=state.results.run_id,
                toggles={name: other is queue for name, other in state.review_queues.items()},
                outdated_note=state.render_outdated_note(translator),
                translator=translator,
            ),
            self.row_html: row_html,
            self.controls: controls,
            self.send_button: gr.update(visible=can_train),
            self.browser_changes: serialize_browser_changes(context),
        }


def _apply_click(queue: ReviewQueue, context: EventContext) -> None:
    payload = context.payload
    step = payload.get("step")
    record = queue.get_current_record(context.corrections)
    if step in _INDEX_CHANGES_BY_STEP:
        queue.select_row(queue.index + _INDEX_CHANGES_BY_STEP[step])
    elif record is None or payload.get("do") == "cancel":
        queue.span_editor = None
    elif "edit" in payload:
        _open_span_editor(queue, record, context)
    elif step == "accept":
        editor = _get_editor(queue, record, context)
        if editor and editor.has_unsaved_edit(payload):
            editor.handle_action(payload | {"do": "save"}, context.translator)
            record = editor.record
        queue.store_record(record, context.corrections)
        queue.select_row(queue.index + 1)
    elif (editor := _get_editor(queue, record, context)) and editor.handle_action(
        payload, context.translator
    ):
        if isinstance(editor, SpanEditor):
            queue.store_record(editor.record, context.corrections)
            queue.span_editor = None
        elif TASK_SPECS[editor.task].has_text_label:  # the stored label is the whole annotation
            queue.select_row(queue.index + 1)


def _open_span_editor(queue: ReviewQueue, record: Record, context: EventContext) -> None:
    results = queue.results
    editor = create_editor(results.operation, results.model_reference, record, context)
    queue.span_editor = None
    if isinstance(editor, SpanEditor):
        editor.stores_sentence = False  # the review stores whole rows
        queue.span_editor = editor


def _get_editor(queue: ReviewQueue, record: Record, context: EventContext) -> Editor[Any] | None:
    """Return the editor of the current `record`. Only a span editor needs a click to open."""
    if not isinstance(record, TaggedText):
        results = queue.results
        return create_editor(results.operation, results.model_reference, record, context)
    if queue.span_editor:
        queue.span_editor.record = record  # its correction may have been removed since it opened
    return queue.span_editor


def _render_caption(queue: ReviewQueue, is_accepted: bool, translator: Translator) -> Markup:
    row = queue.get_row(queue.index)
    caption = translator(
        "review_position",
        number=queue.index + 1,
        count=len(queue),
        location=localize_message(row.location, translator),
        confidence=format_probability(row.confidence),
    )
    if is_accepted:
        caption += f" · ✓ {translator('row_accepted')}"
    return rendering.render_note(caption, "aside")
