"""The form that teaches an entity type from a pasted list of names."""

import gradio as gr

from seqdemo.i18n import Translator
from seqdemo.inference.templating import render_macro
from seqdemo.training.teaching.catalog import Catalog
from seqdemo.training.teaching.workflow import teach_model
from seqdemo.ui.components.teaching import TeachingSection, select_taught_model, suggest_taught_name
from seqdemo.ui.events import EventBinder, EventContext, localize_message
from seqdemo.ui.page import PRIVATE_EVENT, ComponentValues, load_script


class CatalogForm:
    """Teaches the names to a copy of the selected model. Its inputs are HTML, with no listeners.

    Attributes:
        accordion: Contains the form. It is hidden until the session is known to be the owner's.
    """

    def __init__(self, teaching: TeachingSection) -> None:
        panel = teaching.panel
        self._teaching = teaching
        page = panel.page
        element_id = f"{panel.name}-catalog"
        with page.create_component(
            gr.Accordion, {"label": "catalog"}, open=False, visible=False, elem_id=element_id
        ) as self.accordion:
            form = page.create_localized_html(
                lambda translator: render_macro("teaching", "catalog_form", translator=translator),
                js_on_load=load_script("dispatch_actions"),
            )
            self._events = EventBinder(page, element_id)
        self._events.bind(
            form.click,
            self._teach_catalog,
            [panel.model_dropdown, *teaching.form_inputs],
            [panel.model_dropdown, *teaching.form_outputs],
            show_progress="full",
            show_progress_on=form,
            **PRIVATE_EVENT,
        )

    def _teach_catalog(self, context: EventContext) -> ComponentValues:
        panel = self._teaching.panel
        catalog = Catalog.parse(context.payload.get("type", ""), context.payload.get("names", ""))
        base = panel.get_model_reference(context.values)
        result = teach_model(suggest_taught_name(base), base, [], catalog)
        context.corrections.share_with_model(result.base_reference, result.reference)

        def describe_result(translator: Translator) -> str:
            return (
                f"{result.artifact.card.name}: {localize_message(catalog.describe(), translator)}"
            )

        note = self._events.show_localized_note(describe_result, context.translator, "good")
        # Pending corrections must be taught to the new model, or the result would lack the names.
        form_updates = self._teaching.update_form(context, result.reference)
        return note | form_updates | select_taught_model(panel, result.reference, context)
