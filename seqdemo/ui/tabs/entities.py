"""The Entities tab, for named entity recognition and sentence section labeling."""

import gradio as gr
from markupsafe import Markup

from seqdemo.data.entity_types import get_canonical_type
from seqdemo.data.number_formats import format_probability, round_to_percent
from seqdemo.data.records import Span, TaggedText
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.i18n import Translator
from seqdemo.inference import record_rendering, rendering, word_rendering
from seqdemo.inference.templating import render_macro
from seqdemo.ui.components.link_fields import LinkFields
from seqdemo.ui.components.masking_section import MaskingSection
from seqdemo.ui.components.span_panel import PagedResult, SpanPanel
from seqdemo.ui.page import ComponentValues, Page

_MAX_THRESHOLD = 100
_PREFIX_LENGTH = len("B-")


class EntitiesPanel(SpanPanel):
    """Highlights entities. It has a confidence threshold, and details with a table and BIO tags."""

    name = "entities"
    task = "ner"
    page_size = 4000

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        with self.options:
            self.threshold = page.create_component(
                gr.Slider,
                {"label": "threshold"},
                minimum=0,
                maximum=_MAX_THRESHOLD,
                value=0,
                step=1,
                buttons=[],
                elem_id="threshold",
            )
        self.masking = MaskingSection(self)
        self.display_options += [self.threshold, self.show_tokens]

    def add_details(self) -> None:
        self.entity_table = self.create_html("table")
        self.show_tokens = self.page.create_component(
            gr.Checkbox, {"label": "show_tokens"}, elem_id="show-tokens"
        )
        self.token_tags = self.create_html("tokens")
        self.secondary_outputs += [self.entity_table, self.token_tags]

    def bind_events(self) -> None:
        super().bind_events()
        self.masking.bind_events()

    def get_legend_label(self, span: Span) -> str:
        return get_canonical_type(span.label)

    def get_view_fields(self, values: ComponentValues) -> dict[str, object]:
        return super().get_view_fields(values) | {
            "threshold": self._get_threshold(values),
            "tokens": int(bool(values[self.show_tokens])),
        }

    def restore_view(self, fields: LinkFields, values: ComponentValues) -> ComponentValues:
        threshold = min(max(fields.get_integer("threshold"), 0), _MAX_THRESHOLD)
        return super().restore_view(fields, values) | {
            self.threshold: gr.update(value=threshold),
            self.show_tokens: gr.update(value=bool(fields.get_integer("tokens"))),
        }

    def select_confident_spans(self, spans: list[Span], values: ComponentValues) -> list[Span]:
        """Keep the spans whose displayed confidence reaches the threshold, and corrected spans."""
        min_percent = self._get_threshold(values)
        return [
            span
            for span in spans
            if span.score is None or round_to_percent(span.score) >= min_percent
        ]

    def render_text(
        self, record: TaggedText, values: ComponentValues, translator: Translator, editable: bool
    ) -> Markup:
        filtered_record = self._filter_spans(record, values)
        return record_rendering.render_entities(filtered_record, translator, editable=editable)

    def render_notes(
        self, result: PagedResult, values: ComponentValues, translator: Translator
    ) -> Markup:
        spans = result.record.spans
        if not spans:
            return rendering.render_note(translator("no_entities"))
        if hidden_count := len(spans) - len(self.select_confident_spans(spans, values)):
            return rendering.render_note(translator("below_threshold", count=hidden_count))
        return Markup()

    def render_export(
        self, result: PagedResult, values: ComponentValues, translator: Translator
    ) -> Markup:
        html = super().render_export(result, values, translator)
        if percent := self._get_threshold(values):
            html += rendering.render_note(translator("saved_threshold", percent=percent), "aside")
        return html

    def render_details(
        self, result: PagedResult, values: ComponentValues, translator: Translator
    ) -> ComponentValues:
        page_index = self.get_state(values).page_index
        page = result.pages[page_index]
        filtered_page = self._filter_spans(page, values)
        outputs: ComponentValues = {}
        if filtered_page.spans:
            outputs[self.entity_table] = _render_entity_table(
                filtered_page, result.get_page_offset(page_index), translator
            )
        predictor = result.model.predictor
        if (
            values[self.show_tokens]
            and TASK_SPECS[result.model.card.task].has_entities
            and predictor.accepts_text(page.text)
        ):
            token_offsets = predictor.get_token_offsets(page.text)
            outputs[self.token_tags] = _render_token_tags(page, token_offsets, translator)
        return outputs

    def _get_threshold(self, values: ComponentValues) -> int:
        return round(values[self.threshold] or 0)

    def _filter_spans(self, record: TaggedText, values: ComponentValues) -> TaggedText:
        selected_labels = self.get_state(values).selected_labels
        spans = [
            span
            for span in self.select_confident_spans(record.spans, values)
            if not selected_labels or self.get_legend_label(span) in selected_labels
        ]
        return TaggedText(record.text, spans)


def _render_entity_table(page: TaggedText, page_offset: int, translator: Translator) -> Markup:
    header = map(translator, ("entity", "type", "confidence", "start", "end"))
    rows = [
        (
            page.text[span.start : span.end],
            translator.get_name("entities", span.label),
            rendering.CORRECTION_MARK if span.score is None else format_probability(span.score),
            page_offset + span.start,
            page_offset + span.end,
        )
        for span in page.spans
    ]
    return rendering.render_table(header, rows)


def _render_token_tags(
    page: TaggedText, token_offsets: list[tuple[int, int]], translator: Translator
) -> Markup:
    """Render the BIO tags of each token. One that spans a name's end and a particle has two."""
    character_tags = ["O"] * len(page.text)
    for span in page.spans:
        character_tags[span.start : span.end] = [f"I-{span.label}"] * (span.end - span.start)
        character_tags[span.start] = f"B-{span.label}"
    character_labels = [tag[_PREFIX_LENGTH:] for tag in character_tags]
    chips = []
    for start, end in token_offsets:
        segment_starts = [
            index
            for index in range(start, end)
            if index == start
            or character_labels[index] != character_labels[index - 1]
            or character_tags[index].startswith("B")
        ]
        labels = [character_labels[index] for index in segment_starts]
        tags = [
            (character_tags[index], translator.get_description("entities", label))
            for index, label in zip(segment_starts, labels, strict=True)
        ]
        first_label = next(filter(None, labels), None)
        chips.append(word_rendering.render_chip(page.text[start:end], first_label, tags))
    note = rendering.render_note(translator("bio"))
    return note + render_macro("analysis", "chip_row", chips=chips)
