"""Editors for one span of a tagged text: an entity, a word's tag or a sentence's label."""

from dataclasses import dataclass, field, replace

from markupsafe import Markup

from seqdemo.data.line_wrapping import crosses_hard_break
from seqdemo.data.records import Span, TaggedText
from seqdemo.data.span_editing import (
    find_enclosing_sentence,
    locate_phrase,
    replace_spans,
    snap_selection,
    splice_sentence,
)
from seqdemo.data.spans import slice_tagged_text
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import UserError
from seqdemo.i18n import Translator
from seqdemo.inference.rendering import render_button, truncate_text
from seqdemo.inference.templating import render_macro
from seqdemo.ui.components.editors.base import MAX_QUOTED_CHARACTERS, Editor
from seqdemo.ui.components.editors.references import resolve_routed_model

# The shifts of a selection's start and end, by the locale key of their button.
_BOUNDARY_MOVES = {
    "wider_left": (-1, 0),
    "narrower_left": (1, 0),
    "narrower_right": (0, -1),
    "wider_right": (0, 1),
}


def render_span_hint(task: str, translator: Translator) -> Markup:
    """Render the instructions for opening a span editor of `task`."""
    add_button = Markup()
    if TASK_SPECS[task].has_entities:
        add_button = render_button(translator("add_entity"), edit="", start=0, end=0)
    return render_macro(
        "editors", "hint", text=translator(f"{task}_hint"), action_button=add_button
    )


@dataclass
class SpanEditor(Editor[TaggedText]):
    """An editor for the selection from `start` to `end` in the record's text.

    Attributes:
        original_span: The span that the correction replaces, or None if it adds one.
        stores_sentence: Whether saving stores the enclosing sentence as a correction. If False,
            it only updates `record`, for the caller to store.
    """

    start: int
    end: int
    original_span: Span | None
    stores_sentence: bool = field(default=True, kw_only=True)

    @property
    def selected_text(self) -> str:
        return self.record.text[self.start : self.end]

    @property
    def original_label(self) -> str | None:
        return self.original_span.label if self.original_span else None

    def _save_correction(self, label: str | None) -> None:
        """Replace `original_span` by the selection with `label`, or remove it if `label` is None.

        The stored correction is the enclosing sentence, including its earlier corrections.
        """
        new_span = None if label is None else Span(self.start, self.end, label)
        changed_spans = [span for span in (self.original_span, new_span) if span]
        offset, sentence_end = self._find_context_bounds(changed_spans)
        sentence = slice_tagged_text(self.record, offset, sentence_end)
        stored_sentence = self.corrections.find_record(self.model_reference, sentence.text)
        if self.stores_sentence and isinstance(stored_sentence, TaggedText):
            sentence = stored_sentence
        for span in changed_spans:
            sentence = replace_spans(sentence, span.start - offset, span.end - offset, None)
        if new_span:
            shifted = replace(new_span, start=new_span.start - offset, end=new_span.end - offset)
            sentence = replace_spans(sentence, shifted.start, shifted.end, shifted)
        if self.stores_sentence:
            self.corrections.add(self.task, self.model_reference, sentence)
        self.record = splice_sentence(self.record, offset, sentence)

    def _find_context_bounds(self, spans: list[Span]) -> tuple[int, int]:
        if TASK_SPECS[self.task].has_sentence_labels:
            return 0, len(self.record.text)  # a sentence's label depends on all other sentences
        start = min(span.start for span in spans)
        end = max(span.end for span in spans)
        return find_enclosing_sentence(self.record, start, end)


@dataclass
class EntityEditor(SpanEditor):
    """Adds, moves, relabels or removes an entity. With an empty selection, it is a search form.

    Attributes:
        selected_reference: The model in the dropdown, possibly a language router. A typed phrase
            is routed again, because it may be in the other language.
    """

    selected_reference: str

    def handle_action(self, payload: dict[str, str], translator: Translator) -> bool:
        action = payload.get("do")
        if action == "remove" and self.original_span:
            self._save_correction(None)
            return True
        self._select_phrase(payload.get("words", ""))
        if move := _BOUNDARY_MOVES.get(payload.get("move", "")):
            if bounds := snap_selection(self.record.text, self.start, self.end, move):
                self.start, self.end = bounds
            return False
        if action == "find":
            return False
        label = self._parse_label(payload, translator) or self.original_label
        if not label:
            raise UserError("analysis.entity_type_required")
        if crosses_hard_break(self.record.text, self.start, self.end):
            raise UserError("analysis.entity_crosses_line_break")
        self._save_correction(label)
        return True

    def has_unsaved_edit(self, payload: dict[str, str]) -> bool:
        return self.start < self.end or bool(payload.get("words", "").strip())

    def _select_phrase(self, phrase: str) -> None:
        """Select the nearest `phrase`, unless it equals the selection apart from whitespace."""
        characters = "".join(phrase.split())
        if characters and characters == "".join(self.selected_text.split()):
            return
        occupied_spans = [] if self.original_span else self.record.spans
        bounds = locate_phrase(self.record.text, phrase, self.start, occupied_spans)
        if not bounds:
            raise UserError("analysis.phrase_not_found", phrase=phrase)
        self.start, self.end = bounds
        self.model_reference = resolve_routed_model(
            self.selected_reference, self.record, self.start
        )

    def _render_fields(self, cancel_button: Markup, translator: Translator) -> Markup:
        if self.start == self.end:
            return render_macro(
                "editors", "entity_search", cancel_button=cancel_button, translator=translator
            )
        return render_macro(
            "editors",
            "entity_editor",
            phrase=self.selected_text,
            moves=_BOUNDARY_MOVES,
            label_buttons=self._render_label_buttons(self.original_label, translator),
            is_removable=self.original_span is not None,
            cancel_button=cancel_button,
            translator=translator,
        )


class TagEditor(SpanEditor):
    """Relabels a span with fixed bounds: a word's part of speech, or a sentence's section."""

    def handle_action(self, payload: dict[str, str], translator: Translator) -> bool:
        if "label" not in payload:
            return False
        # The new span has no XPOS tag or morphemes, as those belonged to the incorrect label.
        self._save_correction(payload["label"])
        return True

    def _render_fields(self, cancel_button: Markup, translator: Translator) -> Markup:
        return render_macro(
            "editors",
            "tag_editor",
            text=truncate_text(self.selected_text, MAX_QUOTED_CHARACTERS),
            label_buttons=self._render_label_buttons(self.original_label, translator),
            cancel_button=cancel_button,
            translator=translator,
        )
