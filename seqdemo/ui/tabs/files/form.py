"""The form that selects the analyses and their models. It is one server-rendered component."""

import json

import gradio as gr
from pydantic import TypeAdapter

from seqdemo.inference.masking.value_types import MASK_TYPES
from seqdemo.inference.mentions.aliases import Aliases
from seqdemo.inference.templating import render_macro
from seqdemo.ui.components.model_picker import list_tab_models
from seqdemo.ui.events import EventContext
from seqdemo.ui.page import ComponentValues, Page, check_length, create_html, load_script
from seqdemo.ui.tabs.files.analyses import (
    ANALYSIS_SPECS,
    ENTITIES,
    RANKING,
    TOPICS,
    AnalysisSelection,
)
from seqdemo.ui.tabs.files.model_comparison import render_model_choices

_CHECKED = "1"
_TYPED_MODEL_OPTION = "*"  # selects the text box for a Hub id or a directory
_FIELDS_ADAPTER = TypeAdapter(dict[str, str])


class AnalysisForm:
    """A checkbox for each analysis whose tab the settings offer, and its options.

    The browser holds the fields as the JSON value of `component`. A handler that lists it as an
    input therefore reads what is on screen, and rendering the form again resets no field.
    """

    def __init__(self, page: Page) -> None:
        self._settings = page.access.settings
        self._specs = [spec for spec in ANALYSIS_SPECS if spec.tab in self._settings.analysis_tabs]
        checked_fields = [self._specs[0].name, *(f"mask_{name}" for name in MASK_TYPES)]
        self.component = create_html(
            "files-form",
            load_script("store_files_form") + load_script("analysis_form"),
            value=json.dumps(dict.fromkeys(checked_fields, _CHECKED)),
            html_template="${markup}",
            markup="",
            aliases="",
        )

    def read_selection(self, context: EventContext) -> AnalysisSelection:
        """Return the form's contents. `component` must be an input of the event.

        Raises:
            UserError: The typed text exceeds the page's limit.
        """
        fields = self._read_fields(context)
        counts_mentions = ENTITIES in self._specs and bool(fields.get("mentions"))
        is_masked = ENTITIES in self._specs and bool(fields.get("masking"))
        mask_types = tuple(name for name in MASK_TYPES if fields.get(f"mask_{name}"))
        models = {
            spec: self._read_model(fields, spec.name, spec.tab)
            for spec in self._specs
            if fields.get(spec.name) or (spec is ENTITIES and counts_mentions)
        }
        return AnalysisSelection(
            models,
            typed_topics=fields.get("typed_topics", "") if TOPICS in models else "",
            topic_examples=fields.get("topic_examples", "") if TOPICS in models else "",
            query=fields.get("query", "") if RANKING in models else "",
            counts_mentions=counts_mentions,
            mask_types=mask_types if is_masked else None,
        )

    def list_entity_models(self, context: EventContext) -> dict[str, str]:
        """Return the name of each entity model that the form offers the user, by reference."""
        if ENTITIES not in self._specs:
            return {}
        return list_tab_models(self._settings, ENTITIES.tab, context.is_owner)

    def render_fields(
        self, context: EventContext, seconds_by_model: dict[str, float] | None = None
    ) -> ComponentValues:
        """Return the update that shows the form, with the models that the user may load.

        `seconds_by_model` has the entity models' times for the upload, once they are estimated.
        """
        translator = context.translator
        fields = self._read_fields(context)
        models_by_tab = {
            tab: list_tab_models(self._settings, tab, context.is_owner)
            for tab in self._settings.analysis_tabs
        }
        choices_by_analysis = {}
        for spec in self._specs:
            choices = {
                reference: translator.get_name("models", name)
                for reference, name in models_by_tab[spec.tab].items()
            }
            if context.is_owner:
                choices[_TYPED_MODEL_OPTION] = translator("typed_model_choice")
            if selected_reference := fields.get(f"{spec.name}_model"):
                choices.setdefault(selected_reference, translator("deleted_model_choice"))
            choices_by_analysis[spec.name] = choices
        markup = render_macro(
            "files",
            "analysis_form",
            choices_by_analysis=choices_by_analysis,
            entity_choices=render_model_choices(
                models_by_tab.get(ENTITIES.tab, {}), seconds_by_model, translator
            ),
            mask_types=MASK_TYPES,
            translator=translator,
        )
        return {self.component: gr.update(markup=markup)}

    def store_aliases(self, aliases: Aliases) -> ComponentValues:
        """Return the update that makes the browser keep `aliases` across a reload."""
        return {self.component: gr.update(aliases=aliases.to_json())}

    def _read_fields(self, context: EventContext) -> dict[str, str]:
        fields = _FIELDS_ADAPTER.validate_json(context[self.component])
        check_length(list(fields.values()))
        return {name: value.strip() for name, value in fields.items()}

    def _read_model(self, fields: dict[str, str], name: str, tab: str) -> str:
        model = fields.get(f"{name}_model")
        if model == _TYPED_MODEL_OPTION:
            model = fields.get(f"{name}_typed_model")
        return model or next(iter(list_tab_models(self._settings, tab, is_owner=False)))
