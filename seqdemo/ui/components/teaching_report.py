"""The report of a taught model: its outcomes, estimated accuracy and suggested corrections."""

from dataclasses import dataclass
from typing import Any

import gradio as gr
from markupsafe import Markup

from seqdemo.evaluation.comparison import TrainingComparison
from seqdemo.inference import rendering
from seqdemo.inference.label_names import remove_topic_names
from seqdemo.inference.templating import render_macro
from seqdemo.models.registry import get_model_name
from seqdemo.training.teaching.estimate import Estimate, cross_validate, describe_estimate
from seqdemo.training.teaching.workflow import create_teacher
from seqdemo.ui.components import reports
from seqdemo.ui.components.panel import AnalysisPanel
from seqdemo.ui.components.suggestions import SuggestionQueue
from seqdemo.ui.events import EventContext, localize_message, update_or_hide
from seqdemo.ui.page import ComponentValues, load_script


@dataclass
class TaughtModel:
    """A session's latest taught model.

    Attributes:
        reference: The model's reference.
        base_reference: The reference of the model that it was copied from.
        comparison: The predictions of both for the corrections.
        is_assessed: Whether `estimate` and `suggestions` have been computed.
    """

    reference: str
    base_reference: str
    comparison: TrainingComparison
    is_assessed: bool = False
    estimate: Estimate | None = None
    suggestions: SuggestionQueue | None = None


@dataclass
class _ReportState:
    model: TaughtModel | None = None


class TeachingReport:
    """Shows a `TaughtModel`. Its estimate and suggestions come later, so as not to delay its use.

    Attributes:
        open_text: The text box from which sentences are suggested.
        inputs: The components that the methods read.
        outputs: The components that the methods update.
        suggestion_clicks: The events for `handle_suggestion_click`.
    """

    def __init__(self, panel: AnalysisPanel[Any]) -> None:
        self._panel = panel
        self._state = gr.State(_ReportState())
        self._summary = panel.create_html("teach-report", visible=False)
        self._row = panel.create_html("suggestion", load_script("span_selection"), visible=False)
        script = load_script("dispatch_actions") + load_script("reset_inputs")
        self._controls = panel.create_html("suggestion-controls", script, visible=False)
        self.open_text = panel.text_inputs[0]
        self.inputs = [self._state, *panel.model_options]
        self.outputs = [self._summary, self._row, self._controls]
        self.suggestion_clicks = [self._row.click, self._controls.click]

    def show_model(self, model: TaughtModel, context: EventContext) -> ComponentValues:
        """Replace the report with that of `model`."""
        context[self._state].model = model
        return self.render_outputs(context)

    def assess_model(self, context: EventContext) -> ComponentValues:
        """Add the estimate and the suggestions. `context` must include `open_text`."""
        model: TaughtModel | None = context[self._state].model
        if not model or model.is_assessed:
            return {}
        model.is_assessed = True
        records = context.corrections.list_for_model(model.reference)
        model.estimate = cross_validate(create_teacher(model.base_reference, records))
        text = context[self.open_text] or ""
        model.suggestions = SuggestionQueue.from_text(model.reference, text, context.corrections)
        return self.render_outputs(context)

    def handle_suggestion_click(self, context: EventContext) -> ComponentValues:
        """Accept, skip or edit the current suggestion."""
        model: TaughtModel | None = context[self._state].model
        if model and model.suggestions and get_model_name(model.reference):
            model.suggestions.handle_click(context)
        return self.render_outputs(context)

    def render_outputs(self, context: EventContext) -> ComponentValues:
        """Return the updates of `outputs`. They are hidden if the model has been deleted."""
        model: TaughtModel | None = context[self._state].model
        contents = [Markup()] * len(self.outputs)
        if model and (name := get_model_name(model.reference)):
            contents[0] = self._render_summary(model, name, context)
            if model.suggestions:
                contents[1:] = model.suggestions.render_suggestion(context)
        return dict(zip(self.outputs, map(update_or_hide, contents), strict=True))

    def _render_summary(self, model: TaughtModel, name: str, context: EventContext) -> Markup:
        translator = remove_topic_names(context.translator)
        comparison = model.comparison
        html = rendering.render_heading(f"{name}: {translator('state_finished')}", level=3)
        if self._panel.has_typed_topics(context.values):
            html += rendering.render_note(translator("topics_replace_model"), "outdated")
        kind = "good" if comparison.improved else "error"
        html += rendering.render_note(comparison.format_summary(translator), kind)
        estimate = translator("estimating")
        if model.is_assessed:
            estimate = localize_message(describe_estimate(model.estimate, translator), translator)
        html += rendering.render_note(estimate)
        html += reports.render_outcomes(comparison, translator)
        return html + render_macro(
            "files",
            "review_offer",
            tab=self._panel.name,
            reference=model.reference,
            translator=translator,
        )
