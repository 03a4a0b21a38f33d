"""The base class of the tagging tabs, with a label filter and pagination of long texts."""

import re
from abc import abstractmethod
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import gradio as gr
from markupsafe import Markup

from seqdemo.data.records import Span, TaggedText
from seqdemo.data.span_editing import splice_sentence
from seqdemo.data.spans import slice_tagged_text
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.i18n import Translator
from seqdemo.inference import rendering
from seqdemo.inference.model import Model
from seqdemo.inference.results import Result
from seqdemo.inference.templating import render_macro
from seqdemo.progress import ProgressCallback
from seqdemo.ui.components.editors.base import Editor
from seqdemo.ui.components.editors.factory import create_editor
from seqdemo.ui.components.editors.spans import render_span_hint
from seqdemo.ui.components.panel import AnalysisPanel
from seqdemo.ui.components.panel_layout import create_panel_layout, render_empty_input
from seqdemo.ui.components.panel_state import PanelState
from seqdemo.ui.components.result_export import ResultExport
from seqdemo.ui.components.workbench import create_card
from seqdemo.ui.events import EventContext
from seqdemo.ui.gradio_compat import get_event_payload
from seqdemo.ui.page import (
    MAX_TEXT_CHARACTERS,
    PRIVATE_EVENT_WITHOUT_PROGRESS,
    ComponentValues,
    Page,
    load_script,
)

_PAGE_BREAKS = ("\n", ". ", " ")  # in order of preference


def paginate_record(record: TaggedText, page_size: int) -> list[TaggedText]:
    """Split `record` into one or more pages of about `page_size` characters, losing no text.

    A page ends at a line, sentence or word boundary in its last quarter if there is one, and
    never inside a span.
    """
    text = record.text
    span_starts = [span.start for span in record.spans]
    pages: list[TaggedText] = []
    start = 0
    while start < len(text) or not pages:
        end = min(start + page_size, len(text))
        if end < len(text):
            indexes = (text.rfind(mark, end - page_size // 4, end) for mark in _PAGE_BREAKS)
            end = next((index + 1 for index in indexes if index >= 0), end)
        if started_span_count := bisect_left(span_starts, end):
            end = max(end, record.spans[started_span_count - 1].end)
        pages.append(slice_tagged_text(record, start, end))
        start = end
    return pages


@dataclass
class PagedResult:
    """A tagged text, and its division into pages.

    Attributes:
        prediction: The model's answer.
        record: The whole text, with the predicted spans and the user's corrections.
    """

    model: Model
    prediction: Result
    record: TaggedText
    pages: list[TaggedText]

    def clamp_page_index(self, page_index: int) -> int:
        """Return the index of the existing page that is closest to `page_index`."""
        return min(max(page_index, 0), len(self.pages) - 1)

    def get_page_offset(self, page_index: int) -> int:
        """Return the start of the page at `page_index` in the whole text."""
        return sum(len(page.text) for page in self.pages[:page_index])


class SpanPanel(AnalysisPanel[PagedResult]):
    """A panel for one text, whose result is a `TaggedText`.

    Attributes:
        page_size: The approximate number of characters on a page.
        options: The section with the model picker.
    """

    page_size: ClassVar[int]

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        with create_panel_layout():
            with create_card("panel-input"):
                self.add_text_input(
                    lambda translator: translator("text", limit=MAX_TEXT_CHARACTERS), 3
                )
                self.add_buttons()
                self.options = self.add_options()
            with create_card("panel-output"):
                self.picker.notice.render()
                self.add_result_area()
                with self.create_details_accordion():
                    self.add_details()
                self.export = ResultExport(self)

    @abstractmethod
    def add_details(self) -> None:
        """Add the components of the Details section."""

    @abstractmethod
    def render_text(
        self, record: TaggedText, values: ComponentValues, translator: Translator, editable: bool
    ) -> Markup:
        """Render `record`, which is one page or the whole text, with the filters applied."""

    @abstractmethod
    def render_details(
        self, result: PagedResult, values: ComponentValues, translator: Translator
    ) -> ComponentValues:
        """Return the values of the panel's own outputs for the current page of a non-blank text."""

    def select_confident_spans(self, spans: list[Span], values: ComponentValues) -> list[Span]:
        """Return the `spans` that no threshold hides."""
        return spans

    def render_notes(
        self, result: PagedResult, values: ComponentValues, translator: Translator
    ) -> Markup:
        """Render the notes that follow the text."""
        return Markup()

    def get_legend_label(self, span: Span) -> str:
        """Return the label under which the legend counts and filters `span`."""
        return span.label

    def add_result_area(self) -> None:
        self.legend = self.create_html("legend", load_script("dispatch_actions"), visible=False)
        super().add_result_area()
        self.pager = self.create_html("pager", load_script("dispatch_actions"), visible=False)
        self.secondary_outputs += [self.legend, self.pager]

    def bind_events(self) -> None:
        super().bind_events()
        self.export.bind_events()
        for component in (self.legend, self.pager):
            view_updated = component.click(
                _update_view,
                self.state,
                None,
                trigger_mode="multiple",
                **PRIVATE_EVENT_WITHOUT_PROGRESS,
            )
            self.bind_rendering(view_updated.then)

    def analyze(self, model: Model, texts: list[str], progress: ProgressCallback) -> PagedResult:
        prediction = model(texts[0], progress=progress)
        record = cast(TaggedText, prediction.record)
        return PagedResult(model, prediction, record, paginate_record(record, self.page_size))

    def render_result(
        self, result: PagedResult, values: ComponentValues, translator: Translator
    ) -> ComponentValues:
        if not result.record.text.strip():
            return {self.result_html: render_empty_input(translator)}
        state = self.get_state(values)
        state.page_index = result.clamp_page_index(state.page_index)
        page = result.pages[state.page_index]
        outputs = self.render_details(result, values, translator)
        outputs[self.result_html] = self._render_body(result, page, values, translator, True)
        if entries := self._list_legend_entries(result, values):
            outputs[self.legend] = render_macro(
                "analysis",
                "legend",
                entries=entries,
                selected_labels=state.selected_labels,
                label_table=self._label_table,
                translator=translator,
            )
        page_count = len(result.pages)
        if page_count > 1:
            outputs[self.pager] = rendering.render_pager(state.page_index, page_count, translator)
        return outputs

    def render_export(
        self, result: PagedResult, values: ComponentValues, translator: Translator
    ) -> Markup:
        html = render_macro(
            "export",
            "color_key",
            entries=self._list_legend_entries(result, values),
            label_table=self._label_table,
            translator=translator,
        )
        if labels := self.get_state(values).selected_labels:
            names = sorted(translator.get_name(self._label_table, label) for label in labels)
            html += rendering.render_note(translator("saved_filter", labels=", ".join(names)))
        return html + self._render_body(result, result.record, values, translator, False)

    def get_view_fields(self, values: ComponentValues) -> dict[str, object]:
        state = self.get_state(values)
        return super().get_view_fields(values) | {
            "labels": "\n".join(sorted(state.selected_labels)),
            "page": state.page_index and state.page_index + 1,
        }

    def render_hint(self, result: PagedResult, translator: Translator) -> Markup:
        task = result.model.card.task
        # An entity can be added to any text. Other tasks only relabel existing spans.
        record = result.record
        is_editable = record.text.strip() if TASK_SPECS[task].has_entities else record.spans
        return render_span_hint(task, translator) if is_editable else Markup()

    def open_editor(
        self, result: PagedResult, state: PanelState[PagedResult], context: EventContext
    ) -> Editor[Any] | None:
        page_offset = result.get_page_offset(state.page_index)
        task = result.model.card.task
        return create_editor(task, state.model_reference, result.record, context, page_offset)

    def apply_correction(self, result: PagedResult, record: TaggedText) -> None:
        result.record = record
        result.pages = paginate_record(record, self.page_size)

    def revert_correction(self, result: PagedResult, record: TaggedText) -> None:
        prediction = cast(TaggedText, result.prediction.record)
        reverted = result.record
        for match in re.finditer(re.escape(record.text), prediction.text):
            start, end = match.span()
            sentence = slice_tagged_text(prediction, start, end)
            if sentence.spans != slice_tagged_text(result.record, start, end).spans:
                reverted = splice_sentence(reverted, start, sentence)
        self.apply_correction(result, reverted)

    @property
    def _label_table(self) -> str:
        return TASK_SPECS[self.task].label_table

    def _render_body(
        self,
        result: PagedResult,
        record: TaggedText,
        values: ComponentValues,
        translator: Translator,
        editable: bool,
    ) -> Markup:
        note = result.prediction.note(translator)
        html = rendering.render_note(note) if note else Markup()
        html += self.render_text(record, values, translator, editable)
        return html + self.render_notes(result, values, translator)

    def _list_legend_entries(
        self, result: PagedResult, values: ComponentValues
    ) -> list[tuple[str, int, int]]:
        """Return the (label, hue, count) of each label in the whole text, most frequent first."""
        spans = self.select_confident_spans(result.record.spans, values)
        counts = Counter(map(self.get_legend_label, spans))
        # A selected label keeps its button when the confidence threshold hides all of its spans.
        counts.update(dict.fromkeys(self.get_state(values).selected_labels, 0))
        return [
            (label, rendering.get_label_hue(label), count) for label, count in counts.most_common()
        ]


def _update_view(state: PanelState[PagedResult], event: gr.EventData) -> None:
    """Toggle the filter of the clicked label, or go to the clicked page."""
    if state.result is None:
        return
    payload = get_event_payload(event)
    if "label" in payload:
        state.selected_labels ^= {payload["label"]}
    else:
        state.page_index = state.result.clamp_page_index(int(payload["page"]))
