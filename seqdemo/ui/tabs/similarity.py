"""The Similarity tab: one sentence pair, and a collapsed section for a list of sentences."""

from typing import Any, cast

import gradio as gr
from markupsafe import Markup

from seqdemo.data.records import SentencePair
from seqdemo.i18n import Translator, get_translator
from seqdemo.inference import record_rendering, rendering
from seqdemo.inference.model import Model
from seqdemo.inference.templating import render_macro
from seqdemo.models.engines.cache import LazyComponent
from seqdemo.progress import ProgressCallback
from seqdemo.tasks.similarity import select_entailment_component
from seqdemo.ui.components.editors.base import Editor
from seqdemo.ui.components.editors.factory import create_editor
from seqdemo.ui.components.explanation import ExplanationSection
from seqdemo.ui.components.link_fields import LinkFields
from seqdemo.ui.components.panel import AnalysisPanel
from seqdemo.ui.components.panel_layout import create_panel_layout
from seqdemo.ui.components.panel_progress import create_throttled_progress
from seqdemo.ui.components.panel_state import PanelState, Predictions, has_prediction
from seqdemo.ui.components.result_export import ResultExport
from seqdemo.ui.components.workbench import create_card
from seqdemo.ui.events import EventContext
from seqdemo.ui.page import (
    PRIVATE_EVENT,
    PRIVATE_EVENT_WITHOUT_PROGRESS,
    ComponentValues,
    Page,
)
from seqdemo.ui.tabs.sentence_list import HeatMapPanel


class SimilarityPanel(AnalysisPanel[Predictions]):
    """Shows the similarity and entailment of one pair, and their explanation."""

    name = "similarity"
    task = "similarity"
    submit_key = "compare"
    analyzes_on_input = False  # explaining a pair takes seconds

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        with create_panel_layout():
            with create_card("panel-input"):
                self.add_text_input("first_sentence", 1)
                self.add_text_input("second_sentence", 1)
                self.swap_button = page.create_button("swap", "swap", render=False)
                self.add_buttons(self.swap_button)
                self.add_options()
            with create_card("panel-output"):
                self.picker.notice.render()
                self.add_result_area()
                self.explanation = ExplanationSection(self)
                self.export = ResultExport(self)
        with self.create_details_accordion("compare_list") as self._list_section:
            self.heat_map = HeatMapPanel(page, self.picker)

    def bind_events(self) -> None:
        super().bind_events()
        swapped = self.swap_button.click(
            lambda first, second: (second, first),
            self.text_inputs,
            self.text_inputs,
            **PRIVATE_EVENT_WITHOUT_PROGRESS,
        )
        self.bind_analysis(swapped.then)
        self.result_time.change(
            self.complete_result,
            self._analysis_inputs,
            self._analysis_outputs,
            show_progress_on=self.result_html,
            trigger_mode="always_last",
            **PRIVATE_EVENT,
        )
        self.explanation.bind_events()
        self.export.bind_events()
        self.heat_map.bind_events()
        self.heat_map.bind_analysis(self._list_section.expand, if_model_changed=True)

    def restore_view(self, fields: LinkFields, values: ComponentValues) -> ComponentValues:
        texts = self.heat_map.get_initial_texts(values[self.page.language], fields)
        updates = {text_box: gr.update(value=text) for text_box, text in texts.items()}
        return super().restore_view(fields, values) | updates

    def analyze(self, model: Model, texts: list[str], progress: ProgressCallback) -> Predictions:
        """Return the score alone if entailment has yet to load. `complete_result` adds that."""
        components = model.predictor.components
        entailment = components.get(select_entailment_component(tuple(texts), components))
        is_loading = isinstance(entailment, LazyComponent) and not entailment.is_loaded
        if is_loading and "score" in components:
            results = Model(model.get_embedder()).predict([texts], progress)
            if has_prediction(results[0].record):
                return Predictions(model, results, is_partial=True)
        return _predict_pair(model, texts, progress)

    def render_result(
        self, result: Predictions, values: ComponentValues, translator: Translator
    ) -> ComponentValues:
        explanation = self.explanation.render_explanation(self.get_state(values), translator)
        html = _render_prediction(result, translator)
        return {self.result_html: html, self.explanation.html: explanation}

    def render_export(
        self, result: Predictions, values: ComponentValues, translator: Translator
    ) -> Markup:
        pair = cast(SentencePair, result.results[0].record)
        header = map(translator, ("first_sentence", "second_sentence"))
        html = rendering.render_table(header, [(pair.sentence1, pair.sentence2)])
        html += _render_prediction(result, translator)
        return html + self.explanation.render_explanation(
            self.get_state(values), translator, is_export=True
        )

    def render_hint(self, result: Predictions, translator: Translator) -> Markup:
        if result.is_partial or not has_prediction(result.results[0].record):
            return Markup()
        button = rendering.render_button(translator("edit"), edit="")
        return render_macro("editors", "hint", text=translator("pair_hint"), action_button=button)

    def open_editor(
        self, result: Predictions, state: PanelState[Predictions], context: EventContext
    ) -> Editor[Any] | None:
        record = result.get_displayed_record(0)
        return create_editor(self.task, state.model_reference, record, context)

    def apply_correction(self, result: Predictions, record: SentencePair) -> None:
        result.add_correction(record)

    def revert_correction(self, result: Predictions, record: SentencePair) -> None:
        result.remove_correction(record)

    def complete_result(
        self,
        values: ComponentValues,
        request: gr.Request,
        progress_bar: gr.Progress = gr.Progress(),  # noqa: B008
    ) -> ComponentValues:
        """Replace a partial result by the whole one, unless another analysis has begun."""
        state = self.get_state(values)
        panel_input = state.requested_input
        is_current = panel_input is state.analyzed_input
        if not (panel_input and is_current and state.result and state.result.is_partial):
            return {self.result_html: gr.skip()}
        progress = create_throttled_progress(
            progress_bar, get_translator(values[self.page.language])
        )
        return self.update_result(panel_input, values, request, progress, _predict_pair)


def _predict_pair(model: Model, texts: list[str], progress: ProgressCallback) -> Predictions:
    return Predictions(model, model.predict([texts], progress))


def _render_prediction(predictions: Predictions, translator: Translator) -> Markup:
    [result] = predictions.results
    prediction = cast(SentencePair, result.record)
    note = result.note(translator)
    html = rendering.render_note(note) if note else Markup()
    if not predictions.corrections:
        return html + record_rendering.render_pair(prediction, translator, predictions.is_partial)
    correction = cast(SentencePair, predictions.get_displayed_record(0))
    return html + record_rendering.render_corrected_pair(correction, prediction, translator)
