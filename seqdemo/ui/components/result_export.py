"""The buttons below a result: copy a link, and save the whole result as HTML or as a picture."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import gradio as gr
from gradio.blocks import Block
from markupsafe import Markup

from seqdemo.i18n import Translator, get_translator
from seqdemo.inference import rendering
from seqdemo.inference.templating import render_macro
from seqdemo.models.card import ModelCard
from seqdemo.ui.components.panel import AnalysisPanel
from seqdemo.ui.components.panel_layout import CONTROLS_CLASS
from seqdemo.ui.components.panel_state import PanelInput
from seqdemo.ui.gradio_compat import get_event_payload
from seqdemo.ui.page import PRIVATE_EVENT_WITHOUT_PROGRESS, ComponentValues, Page, load_script


class SavedResult(NamedTuple):
    """The `body` of a saved file, the `source` of that result, and any `extra_stylesheet`."""

    body: Markup
    source: str
    extra_stylesheet: Markup = Markup()


class ExportButtons:
    """The buttons of the panel `name` on the tab `tab`, whose submit button is `submit_key`."""

    def __init__(self, page: Page, name: str, tab: str, submit_key: str) -> None:
        self._page = page
        self._name = name
        self._tab = tab
        self._submit_key = submit_key
        self._buttons = page.create_localized_html(
            lambda translator: render_macro("export", "buttons", translator=translator),
            js_on_load=load_script("read_fields") + load_script("copy_link"),
            elem_id=f"{name}-export-buttons",
            elem_classes=CONTROLS_CLASS,
        )
        self._payload = gr.Textbox(visible="hidden")

    def bind_download(
        self, render: Callable[[ComponentValues], SavedResult | None], inputs: set[Block]
    ) -> None:
        """On a click, download what `render` returns for the values of `inputs`, if anything."""

        def build_payload(values: ComponentValues, event: gr.EventData) -> str:
            translator = get_translator(values[self._page.language])
            payload = {"name": self._name, "format": get_event_payload(event).get("do")}
            return json.dumps(payload | self._render_document(render(values), translator))

        self._buttons.click(
            build_payload,
            {self._page.language, *inputs},
            self._payload,
            **PRIVATE_EVENT_WITHOUT_PROGRESS,
        ).success(
            None,
            self._payload,
            self._payload,
            js=load_script("save_result"),
            **PRIVATE_EVENT_WITHOUT_PROGRESS,
        )

    def _render_document(
        self, result: SavedResult | None, translator: Translator
    ) -> dict[str, str]:
        """Return the fields for save_result.js. Without `html`, the script shows `message`."""
        if result is None:
            return {"message": translator("nothing_to_save", button=translator(self._submit_key))}
        html = render_macro(
            "export",
            "document",
            language=translator.language,
            title=translator(f"tab_{self._tab}"),
            source=result.source,
            stylesheet=rendering.load_result_stylesheet() + result.extra_stylesheet,
            body=result.body,
        )
        return {"html": html, "message": translator("picture_too_long")}


class ResultExport(ExportButtons):
    """The buttons of `panel`. A saved file is rendered from its state, not from its text boxes."""

    def __init__(self, panel: AnalysisPanel[Any]) -> None:
        super().__init__(panel.page, panel.name, panel.picker.tab, panel.submit_key)
        self.panel = panel

    def bind_events(self) -> None:
        """Bind the buttons. Call this after all inputs exist."""
        self.bind_download(self._render_result, self.panel.rendering_inputs)

    def _render_result(self, values: ComponentValues) -> SavedResult | None:
        panel = self.panel
        state = panel.get_state(values)
        if state.result is None or state.analyzed_input is None or state.card is None:
            return None
        translator = panel.get_result_translator(state, values[panel.page.language])
        body = panel.render_export(state.result, values, translator)
        return SavedResult(body, describe_source(state.analyzed_input, state.card, translator))


def describe_source(panel_input: PanelInput, card: ModelCard, translator: Translator) -> str:
    """Return the caption of a saved result: its typed topics, or else its model's name."""
    if any(map(str.strip, panel_input.options)):
        return translator("saved_topics", topics=", ".join(card.labels))
    return translator("saved_model", model=translator.get_name("models", panel_input.model_name))
