"""The sentences of the open text with the lowest confidence, for the user to accept or correct."""

from dataclasses import dataclass
from typing import Any, Self

from markupsafe import Markup

from seqdemo.data.records import ClassifiedText, Record, TaggedText, get_model_input
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.inference import rendering
from seqdemo.inference.loading import load_model
from seqdemo.inference.templating import render_macro
from seqdemo.tasks.sections import split_sentences
from seqdemo.ui.components.editors.base import Editor
from seqdemo.ui.components.editors.factory import create_editor
from seqdemo.ui.components.editors.references import (
    get_label_translator,
    list_routed_models,
    resolve_routed_model,
)
from seqdemo.ui.components.editors.review import remove_scores, render_reviewed_record
from seqdemo.ui.components.editors.spans import SpanEditor, render_span_hint
from seqdemo.ui.events import EventContext
from seqdemo.workspace.corrections import CorrectionStore

_MAX_SUGGESTIONS = 10
_MAX_SEARCHED_SENTENCES = 200


@dataclass
class SuggestionQueue:
    """The predictions of the model `reference`, by ascending confidence.

    Attributes:
        is_partial: Whether the text has more sentences than were searched.
        index: The current record's index. It equals `len(records)` after the last one.
        span_editor: The open editor of a tagged text.
    """

    task: str
    reference: str
    records: list[Record]
    is_partial: bool
    index: int = 0
    span_editor: SpanEditor | None = None

    @classmethod
    def from_text(cls, reference: str, text: str, corrections: CorrectionStore) -> Self:
        """Predict the sentences or lines of `text` that have no correction."""
        predictor = load_model(reference).predictor
        spec = TASK_SPECS[predictor.card.task]
        texts = []  # a pair, or a document with sections, is corrected in the result itself
        if spec.is_token_level:
            texts = [text[start:end] for start, end in split_sentences(text)]
        elif spec.has_text_label:
            texts = [line.strip() for line in text.split("\n")]
        corrected_texts = [
            str(get_model_input(record))
            for model in list_routed_models(reference)
            for record in corrections.list_for_model(model)
        ]
        searched_texts = [
            text
            for text in dict.fromkeys(texts[:_MAX_SEARCHED_SENTENCES])
            if predictor.accepts_text(text) and not any(text in other for other in corrected_texts)
        ]
        records = sorted(predictor.predict(searched_texts), key=_get_confidence)
        is_partial = len(texts) > _MAX_SEARCHED_SENTENCES
        return cls(spec.name, reference, records[:_MAX_SUGGESTIONS], is_partial)

    def handle_click(self, context: EventContext) -> None:
        """Apply a click on the current record or on its controls.

        Raises:
            UserError: The editor's input is invalid.
        """
        payload = context.payload
        step = payload.get("step")
        if self.index == len(self.records) or payload.get("do") == "cancel":
            self.span_editor = None
        elif step == "skip":
            self._select_next_suggestion()
        elif "edit" in payload:
            self._open_span_editor(context)
        elif step == "accept":
            editor = self._get_editor(context)
            if editor and editor.has_unsaved_edit(payload):
                editor.handle_action(payload | {"do": "save"}, context.translator)
            self._store_record(editor.record if editor else self.records[self.index], context)
            self._select_next_suggestion()
        elif (editor := self._get_editor(context)) and editor.handle_action(
            payload, context.translator
        ):
            self._store_record(editor.record, context)
            if not self.span_editor:  # a text's label is its whole annotation
                self._select_next_suggestion()
            self.span_editor = None

    def render_suggestion(self, context: EventContext) -> tuple[Markup, Markup]:
        """Render the current record, and its controls."""
        translator = get_label_translator(self.reference, context.translator)
        if not self.records:
            return Markup(), Markup()
        if self.index == len(self.records):
            return rendering.render_note(translator("suggestions_done"), "good"), Markup()
        if editor := self._get_editor(context):
            editor_html = editor.render_form(translator, closable=editor is self.span_editor)
        else:
            editor_html = render_span_hint(self.task, translator)
        row = render_macro(
            "teaching",
            "suggestion",
            record=render_reviewed_record(self.records[self.index], translator),
            number=self.index + 1,
            count=len(self.records),
            limit=_MAX_SEARCHED_SENTENCES if self.is_partial else 0,
            translator=translator,
        )
        controls = render_macro(
            "teaching", "controls", index=self.index, editor=editor_html, translator=translator
        )
        return row, controls

    def _open_span_editor(self, context: EventContext) -> None:
        editor = create_editor(self.task, self.reference, self.records[self.index], context)
        self.span_editor = editor if isinstance(editor, SpanEditor) else None
        if self.span_editor:
            self.span_editor.stores_sentence = False  # `_store_record` stores the whole record

    def _get_editor(self, context: EventContext) -> Editor[Any] | None:
        """Return the current record's editor. Only a span editor needs a click to open."""
        record = self.records[self.index]
        if not isinstance(record, TaggedText):
            return create_editor(self.task, self.reference, record, context)
        return self.span_editor

    def _store_record(self, record: Record, context: EventContext) -> None:
        self.records[self.index] = record
        reference = resolve_routed_model(self.reference, record)
        context.corrections.add(self.task, reference, remove_scores(record))

    def _select_next_suggestion(self) -> None:
        self.index += 1
        self.span_editor = None


def _get_confidence(record: TaggedText | ClassifiedText) -> float:
    if isinstance(record, TaggedText):
        return min((span.score or 1 for span in record.spans), default=1)
    return max(record.scores.values(), default=1)
