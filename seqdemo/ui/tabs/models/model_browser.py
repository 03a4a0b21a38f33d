"""The model list, the selected model's card, and a linear model's feature weights."""

from functools import partial
from typing import Any

import gradio as gr
from markupsafe import Markup

from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.i18n import Translator
from seqdemo.inference.linear_features import (
    FeatureWeights,
    explain_linear_decisions,
    get_output_columns,
    get_top_features,
)
from seqdemo.inference.rendering import render_button, render_note
from seqdemo.inference.templating import render_macro
from seqdemo.models.card import ModelCard
from seqdemo.models.registry import get_model_name, get_model_reference, is_built_in, read_cards
from seqdemo.tasks.base import Predictor
from seqdemo.ui.components import charts, reports
from seqdemo.ui.components.model_card import (
    describe_main_score,
    describe_purpose,
    render_model_card,
)
from seqdemo.ui.components.workbench import create_card
from seqdemo.ui.events import EventBinder, EventContext, Trigger, update_or_hide
from seqdemo.ui.page import ComponentValues, Page, create_html, load_script

_MAX_EXPLAINED_CHARACTERS = 1000
_OUTSIDE_TAG = "O"


class ModelBrowser:
    """Lists the models that a session may see, and shows the selected one's details."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.selected_reference = gr.State("")
        scroll_script = load_script("scroll_on_click")
        page.create_localized_html(
            lambda translator: render_macro("models", "list_header", translator=translator),
            js_on_load=scroll_script,
        )
        with gr.Column(elem_id="model-browser"):
            self.model_list = create_html(
                "model-list", load_script("dispatch_actions") + scroll_script
            )
            with create_card(elem_id="model-details"):
                self.card = create_html("model-card", visible=False)
                self.binder = EventBinder(page, "cards", owner_only=False)
                with gr.Column(visible=False) as self.linear_section:
                    self._add_feature_charts(page)

    def _add_feature_charts(self, page: Page) -> None:
        self.output_selector = page.create_component(
            gr.Dropdown, {"label": "features_for"}, allow_custom_value=True, elem_id="output"
        )
        self.top_features_chart = charts.create_plot("strongest-chart")
        self.textbox = page.create_component(
            gr.Textbox,
            {"label": "features_in"},
            max_lines=1,
            max_length=_MAX_EXPLAINED_CHARACTERS,
            elem_id="decided-text",
        )
        self.decision_buttons = create_html(
            "decisions", load_script("dispatch_actions"), visible=False
        )
        self.decision_chart = charts.create_plot("decision-chart")

    def bind_events(self, on_refresh: Trigger) -> None:
        """Bind the listeners. `on_refresh` refreshes the list and the card."""
        bind = self.binder.bind
        decision_outputs = [self.decision_buttons, self.decision_chart]
        outputs = [self.selected_reference, self.model_list, self.card, self.linear_section]
        outputs += [self.output_selector, self.top_features_chart, *decision_outputs]
        inputs = [self.selected_reference, self.output_selector, self.textbox]
        for trigger in (on_refresh, self.model_list.click):
            bind(trigger, self._show_model, inputs, outputs)
        bind(
            self.output_selector.input,
            self._show_top_features,
            [self.selected_reference, self.output_selector],
            [self.top_features_chart],
        )
        on_explain = partial(gr.on, [self.textbox.submit, self.decision_buttons.click])
        bind(
            on_explain,
            self._explain_text,
            [self.selected_reference, self.textbox],
            decision_outputs,
        )

    def _show_model(self, context: EventContext) -> ComponentValues:
        translator = context.translator
        reference = context.payload.get("model", context[self.selected_reference])
        name = get_model_name(reference)
        cards = read_cards(self.page.access.list_visible_models(context.request))
        groups = _group_cards(cards, translator)
        listed_cards = [card for group in groups.values() for card in group]
        default_card = next((card for card in listed_cards if is_built_in(card.name)), None)
        card = next((card for card in cards if card.name == name), default_card)
        reference = get_model_reference(card.name) if card else ""
        updates: ComponentValues = {
            self.selected_reference: reference,
            self.model_list: _render_model_list(groups, card, translator),
            self.card: update_or_hide(card and render_model_card(card, translator)),
        }
        if not card or card.architecture != "linear":
            return updates | {self.linear_section: gr.update(visible=False)}
        predictor = self._load_predictor(context, reference)
        outputs = [*get_output_columns(predictor)]
        selected_output = context[self.output_selector]
        if selected_output not in outputs:
            selected_output = next((tag for tag in outputs if tag != _OUTSIDE_TAG), _OUTSIDE_TAG)
        choices = [(reports.format_model_label(tag, card, translator), tag) for tag in outputs]
        top_features = get_top_features(predictor, selected_output)
        updates |= {
            self.linear_section: gr.update(visible=True),
            self.output_selector: gr.update(choices=choices, value=selected_output),
            self.top_features_chart: _update_weight_chart(top_features, translator),
        }
        return updates | self._show_decisions(context, predictor)

    def _load_predictor(self, context: EventContext, reference: str) -> Predictor:
        return self.page.access.load_model(reference, context.request).predictor

    def _show_top_features(self, context: EventContext) -> ComponentValues:
        predictor = self._load_predictor(context, context[self.selected_reference])
        output = context[self.output_selector]
        is_known = output in get_output_columns(predictor)
        features = get_top_features(predictor, output) if is_known else []
        return {self.top_features_chart: _update_weight_chart(features, context.translator)}

    def _explain_text(self, context: EventContext) -> ComponentValues:
        predictor = self._load_predictor(context, context[self.selected_reference])
        return self._show_decisions(context, predictor)

    def _show_decisions(self, context: EventContext, predictor: Predictor) -> ComponentValues:
        translator = context.translator
        text = (context[self.textbox] or "")[:_MAX_EXPLAINED_CHARACTERS]
        if not text.strip():
            outputs = (self.decision_buttons, self.decision_chart)
            return {component: update_or_hide(None) for component in outputs}
        selected_index = int(context.payload.get("word", 0))
        decisions = explain_linear_decisions(predictor, text)
        html = Markup()
        for index, decision in enumerate(decisions):
            label = reports.format_model_label(decision.output, predictor.card, translator)
            is_selected = index == selected_index
            html += render_button(f"{decision.text} → {label}", pressed=is_selected, word=index)
        features = decisions[selected_index].features if selected_index < len(decisions) else []
        if not features:
            html += render_note(translator("no_features"))
        return {
            self.decision_buttons: update_or_hide(html),
            self.decision_chart: _update_weight_chart(features, translator),
        }


def _update_weight_chart(features: FeatureWeights, translator: Translator) -> Any:
    x_title = translator("feature_weight_axis")
    return update_or_hide(charts.build_weight_chart(features, x_title) if features else None)


def _group_cards(cards: list[ModelCard], translator: Translator) -> dict[str, list[ModelCard]]:
    """Group `cards` under their titles: the user's models, and then the built-ins by task."""
    built_in_cards = [card for card in cards if is_built_in(card.name)]
    return {translator("own_models"): [card for card in cards if card not in built_in_cards]} | {
        translator(f"task_{task}"): [card for card in built_in_cards if card.task == task]
        for task in TASK_SPECS
    }


def _render_model_list(
    groups: dict[str, list[ModelCard]], selected_card: ModelCard | None, translator: Translator
) -> Markup:
    rows_by_title = {
        title: [
            (
                card,
                get_model_reference(card.name),
                describe_purpose(card, translator),
                describe_main_score(card, translator),
            )
            for card in cards
        ]
        for title, cards in groups.items()
    }
    return render_macro(
        "models",
        "model_list",
        groups=rows_by_title,
        selected_name=selected_card and selected_card.name,
        translator=translator,
    )
