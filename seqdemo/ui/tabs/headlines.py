"""The Headlines tab, for text classification by a model or into typed topics."""

from typing import Any, cast

import gradio as gr
from gradio.blocks import Block
from markupsafe import Markup

from seqdemo.data.number_formats import format_probability
from seqdemo.data.records import ClassifiedText
from seqdemo.errors import UserError
from seqdemo.i18n import Translator
from seqdemo.inference import loading, record_rendering, rendering
from seqdemo.inference.model import Model
from seqdemo.inference.templating import render_macro
from seqdemo.progress import ProgressCallback, ignore_progress
from seqdemo.tasks.few_shot.classifier import FewShotClassifier
from seqdemo.ui.components.editors.base import Editor
from seqdemo.ui.components.editors.factory import create_editor
from seqdemo.ui.components.editors.references import get_correction_reference
from seqdemo.ui.components.explanation import ExplanationSection, compute_explanation
from seqdemo.ui.components.heat_map import render_heat_map
from seqdemo.ui.components.panel import AnalysisPanel
from seqdemo.ui.components.panel_layout import create_panel_layout, render_empty_input
from seqdemo.ui.components.panel_state import PanelState, Predictions
from seqdemo.ui.components.result_export import ResultExport
from seqdemo.ui.components.workbench import create_card
from seqdemo.ui.events import EventContext
from seqdemo.ui.page import ComponentValues, Page, split_input_lines
from seqdemo.ui.tabs.typed_topics import (
    SaveTopicsSection,
    get_labels_by_text,
    load_typed_model,
    render_save_form,
)

MAX_HEADLINES = 500

_MIN_EXAMPLE_LINES = 2  # with one, Enter would submit instead of starting a line
_MAX_EXAMPLE_LINES = 8
_MIN_BAR_COUNT = 3
_MIN_BAR_PROBABILITY = 0.01  # as in the interface string `other_topics`


class HeadlinesPanel(AnalysisPanel[Predictions]):
    """Classifies each line of its input. Typed topics replace the model by a few-shot one."""

    name = "headlines"
    task = "classify"

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        with create_panel_layout():
            with create_card("panel-input"):
                self.add_text_input(
                    lambda translator: translator("headline_list", limit=MAX_HEADLINES), 3
                )
                self.add_buttons()
                self.add_model_option("topics", "custom_topics", "custom_topics_example")
                examples = self.add_model_option(
                    "examples", "topic_examples", "topic_examples_placeholder"
                )
                self.add_options()
            with create_card("panel-output"):
                self.picker.notice.render()
                self.add_result_area()
                self.save_topics = SaveTopicsSection(self)
                self.explanation = ExplanationSection(self)
                self.chart = self.create_html("chart", visible=False)
                self.export = ResultExport(self)
        examples.lines = _MIN_EXAMPLE_LINES
        examples.max_lines = _MAX_EXAMPLE_LINES
        self.secondary_outputs.append(self.chart)

    def bind_events(self) -> None:
        super().bind_events()
        self.save_topics.bind_events()
        self.explanation.bind_events()
        self.export.bind_events()

    @property
    def rendering_inputs(self) -> set[Block]:
        """Adds a visitor's corrections, which `load_model` reads for typed topics."""
        return {*super().rendering_inputs, self.page.browser_corrections}

    def load_model(self, values: ComponentValues, request: gr.Request) -> Model:
        if not self.has_typed_topics(values):
            return super().load_model(values, request)
        topics, examples = (values[text_box] or "" for text_box in self.model_options)
        corrections = EventContext.create(self.page, values, request).corrections
        return load_typed_model(topics, examples, corrections)

    def analyze(self, model: Model, texts: list[str], progress: ProgressCallback) -> Predictions:
        headlines = split_input_lines(texts[0], MAX_HEADLINES)
        return _predict_headlines(model, headlines, progress)

    def open_editor(
        self, result: Predictions, state: PanelState[Predictions], context: EventContext
    ) -> Editor[Any] | None:
        record = result.get_displayed_record(int(context.payload["edit"]))
        reference = get_correction_reference(state.model_reference, result.model)
        return create_editor(self.task, reference, record, context)

    def apply_correction(self, result: Predictions, record: ClassifiedText) -> None:
        result.add_correction(record)

    def revert_correction(self, result: Predictions, record: ClassifiedText) -> None:
        result.remove_correction(record)

    def render_outputs(self, values: ComponentValues) -> ComponentValues:
        state = self.get_state(values)
        try:
            self._learn_corrections(state)
        except UserError as error:
            state.result = None
            state.error = error
        return super().render_outputs(values)

    def _learn_corrections(self, state: PanelState[Predictions]) -> None:
        """Predict the result of typed topics again if its corrections have changed."""
        result = state.result
        if result is None or not isinstance(result.model.predictor, FewShotClassifier):
            return
        labels = result.model.predictor.typed_labels
        corrected_labels = get_labels_by_text(result.corrections.values())
        if corrected_labels == dict(labels.corrections):
            return
        model = loading.load_few_shot_model(labels.with_corrections(corrected_labels))
        texts = [record.text for record in _list_records(result)]
        state.result = _predict_headlines(model, texts, ignore_progress)
        state.card = model.card
        compute_explanation(state)

    def render_result(
        self, result: Predictions, values: ComponentValues, translator: Translator
    ) -> ComponentValues:
        state = self.get_state(values)
        return {
            self.result_html: _render_predictions(result, translator, editable=True),
            self.save_topics.form: render_save_form(state, translator),
            self.explanation.html: self.explanation.render_explanation(state, translator),
            self.chart: _render_score_chart(result, translator),
        }

    def render_export(
        self, result: Predictions, values: ComponentValues, translator: Translator
    ) -> Markup:
        html = _render_predictions(result, translator, editable=False)
        html += self.explanation.render_explanation(
            self.get_state(values), translator, is_export=True
        )
        return html + _render_score_chart(result, translator)


def _list_records(predictions: Predictions) -> list[ClassifiedText]:
    return [cast(ClassifiedText, result.record) for result in predictions.results]


def _predict_headlines(model: Model, texts: list[str], progress: ProgressCallback) -> Predictions:
    """Return the predictions, with the corrections that typed topics have already learned."""
    predictions = Predictions(model, model.predict(texts, progress))
    if isinstance(model.predictor, FewShotClassifier):
        for text, label in model.predictor.typed_labels.corrections:
            predictions.add_correction(ClassifiedText(text, label))
    return predictions


def _render_predictions(predictions: Predictions, translator: Translator, editable: bool) -> Markup:
    known_topics = _render_known_topics(predictions.model, translator)
    if not predictions.results:
        return render_empty_input(translator) + known_topics
    notes = dict.fromkeys(result.note(translator) for result in predictions.results)
    html = Markup().join(rendering.render_note(note) for note in notes if note)
    corrected_labels = get_labels_by_text(predictions.corrections.values())
    records = _list_records(predictions)
    html += record_rendering.render_topics(records, translator, editable, corrected_labels)
    return html + known_topics


def _render_score_chart(predictions: Predictions, translator: Translator) -> Markup:
    """Render bars for one record, a heat map for several, or nothing if none has scores."""
    records = _list_records(predictions)
    names_by_label = {
        label: translator.get_name("topics", label)
        for label in predictions.model.card.labels
        if any(label in record.scores for record in records)
    }
    if not names_by_label:
        return Markup()
    if len(records) == 1:
        chart = _render_top_scores(records[0].scores, translator)
    else:
        texts = [record.text for record in records]
        scores = [[record.scores.get(label) for label in names_by_label] for record in records]
        chart = render_heat_map(texts, [*names_by_label.values()], scores, 1, format_probability)
    return rendering.render_figure(translator("saved_probabilities"), chart)


def _render_top_scores(scores: dict[str, float], translator: Translator) -> Markup:
    """Render a bar for each probable topic, and a note if there are others."""
    ranked_scores = sorted(scores.items(), key=lambda item: -item[1])
    rows = [
        (
            translator.get_name("topics", label),
            rendering.get_label_hue(label),
            score,
            format_probability(score),
        )
        for rank, (label, score) in enumerate(ranked_scores)
        if rank < _MIN_BAR_COUNT or score >= _MIN_BAR_PROBABILITY
    ]
    html = render_macro("analysis", "label_bars", rows=rows)
    if len(rows) < len(scores):
        html += rendering.render_note(translator("other_topics"), "aside")
    return html


def _render_known_topics(model: Model, translator: Translator) -> Markup:
    """Render the topics of `model`, or for typed topics the number of examples."""
    predictor = model.predictor
    if isinstance(predictor, FewShotClassifier):
        count = len(predictor.typed_labels.all_examples)
        key = "topics_with_examples" if count else "topics_without_examples"
        return rendering.render_note(translator(key, count=count), "aside")
    topics = ", ".join(translator.get_name("topics", label) for label in model.card.labels)
    model_name = translator.get_name("models", model.card.name)
    note = translator("known_topics", model=model_name, topics=topics)
    return rendering.render_note(note, "aside")
