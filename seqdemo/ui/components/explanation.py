"""Word attributions below a result. They are computed in a later event, to not delay the result."""

from markupsafe import Markup

from seqdemo.data.number_formats import format_probability
from seqdemo.data.records import get_input_texts, get_model_input
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.data.topics import is_unsure_news
from seqdemo.errors import UserError
from seqdemo.i18n import Translator
from seqdemo.inference import record_rendering, rendering, word_rendering
from seqdemo.inference.attribution import Explanation
from seqdemo.inference.results import Result
from seqdemo.inference.templating import render_macro
from seqdemo.ui.components.panel import AnalysisPanel
from seqdemo.ui.components.panel_state import (
    ExplanationKey,
    PanelState,
    Predictions,
    has_prediction,
)
from seqdemo.ui.events import EventBinder, EventContext, localize_message, update_or_hide
from seqdemo.ui.gradio_compat import raise_if_abandoned
from seqdemo.ui.page import ComponentValues, load_script


class ExplanationSection:
    """Explains one of a panel's predictions at a time, with a pager if there are several."""

    def __init__(self, panel: AnalysisPanel[Predictions]) -> None:
        self.panel = panel
        script = load_script("dispatch_actions") + load_script("keep_disclosure")
        self.html = panel.create_html("explanation", script, visible=False)
        self.events = EventBinder(panel.page, f"{panel.name}-explanation", owner_only=False)
        panel.secondary_outputs.append(self.html)

    def bind_events(self) -> None:
        """Compute an explanation after each new result, and on each click in the pager."""
        for trigger in (self.panel.result_time.change, self.html.click):
            self.events.bind(
                trigger,
                self._update_explanation,
                [self.panel.state],
                [self.html],
                trigger_mode="always_last",
            )

    def render_explanation(
        self, state: PanelState[Predictions], translator: Translator, is_export: bool = False
    ) -> Markup:
        """Render the explanation that is cached in `state`. An export shows all, with no pager."""
        results = _list_explainable_results(state.result)
        key = _get_explanation_key(state)
        if not (results and key and (explanation := state.explanations.get(key))):
            return Markup()
        index = state.page_index % len(results)
        if isinstance(explanation, UserError):
            html = rendering.render_note(localize_message(explanation, translator), "aside")
        else:
            label_table = TASK_SPECS[self.panel.task].label_table
            label_name = translator.get_name(label_table, results[index].label or "")
            is_unsure = is_unsure_news(results[index].record)
            html = render_macro(
                "analysis",
                "explanation",
                figures=_render_figures(explanation, label_name, is_unsure, translator),
                chips=_render_aligned_words(explanation) if explanation.word_similarities else None,
                is_open=is_export,
                translator=translator,
            )
        if not is_export and len(results) > 1:
            html += rendering.render_pager(index, len(results), translator, "headline_of")
        view_fields = {"page": index and index + 1}
        return render_macro("analysis", "view", view_fields=view_fields, body=html)

    def _update_explanation(self, context: EventContext) -> ComponentValues:
        state = self.panel.get_state(context.values)
        state.page_index = int(context.payload.get("page", state.page_index))
        if not compute_explanation(state):
            return {}
        translator = self.panel.get_result_translator(state, context.translator.language)
        return {self.html: update_or_hide(self.render_explanation(state, translator))}


def compute_explanation(state: PanelState[Predictions]) -> bool:
    """Cache the explanation of the selected prediction in `state`. Return whether there is one.

    The computation stops once a newer result has another prediction, or the client disconnects.
    """
    key = _get_explanation_key(state)
    if key is None:
        return False
    if isinstance(state.explanations.get(key), Explanation):
        return True

    def raise_if_superseded(stage: str, fraction: float) -> None:
        raise_if_abandoned()
        if _get_explanation_key(state) != key:
            raise UserError("ui.call_abandoned")

    model, texts = key
    explanation: Explanation | UserError
    try:
        explanation = model.explain(*texts, progress=raise_if_superseded)
    except UserError as error:
        if error.code == "ui.call_abandoned":
            return False
        explanation = error
    state.explanations = {key: explanation}
    return True


def _get_explanation_key(state: PanelState[Predictions]) -> ExplanationKey | None:
    """Return the model and texts of the prediction that `state.page_index` selects, if any."""
    predictions = state.result
    if predictions is None or not (results := _list_explainable_results(predictions)):
        return None
    record = results[state.page_index % len(results)].record
    return predictions.model, get_input_texts(get_model_input(record))


def _list_explainable_results(predictions: Predictions | None) -> list[Result]:
    if predictions is None or predictions.is_partial:
        return []
    return [result for result in predictions.results if has_prediction(result.record)]


def _render_figures(
    explanation: Explanation, label_name: str, is_unsure: bool, translator: Translator
) -> list[tuple[str, Markup]]:
    """Return the title and the tinted words of each explained output."""
    return [
        (
            translator("why_unsure_news" if is_unsure else f"why_{output_name}", label=label_name),
            record_rendering.render_attributions(explanation, output_name),
        )
        for output_name in reversed(explanation.effects)
    ]


def _render_aligned_words(explanation: Explanation) -> list[Markup]:
    first_words = explanation.get_words(0)
    second_words = explanation.get_words(1)
    chips = []
    for first_index, second_index in explanation.aligned_pairs:
        text = f"{first_words[first_index]} ↔ {second_words[second_index]}"
        similarity = explanation.word_similarities[first_index][second_index]
        chips.append(word_rendering.render_chip(text, None, [(format_probability(similarity), "")]))
    return chips
