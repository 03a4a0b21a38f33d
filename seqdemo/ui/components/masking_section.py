"""The masking section of the Entities tab: one HTML component, which the server renders."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import gradio as gr
from gradio.blocks import Block
from markupsafe import Markup

from seqdemo.errors import UserError
from seqdemo.i18n import Translator, get_translator
from seqdemo.inference.loading import load_model
from seqdemo.inference.masking.masker import Masker
from seqdemo.inference.masking.scanning import MASKING_MODEL, scan_texts
from seqdemo.inference.masking.value_types import MASK_TYPES
from seqdemo.inference.rendering import render_note
from seqdemo.inference.templating import render_macro
from seqdemo.progress import ProgressCallback
from seqdemo.ui.components.masking_review import get_type_hues, handle_review_action, render_review
from seqdemo.ui.components.panel import AnalysisPanel
from seqdemo.ui.components.panel_progress import create_throttled_progress
from seqdemo.ui.events import localize_message
from seqdemo.ui.gradio_compat import get_event_payload
from seqdemo.ui.page import (
    PRIVATE_EVENT,
    PRIVATE_EVENT_WITHOUT_PROGRESS,
    ComponentValues,
    check_length,
    load_script,
)


@dataclass
class MaskingState:
    """One session's masking. Handlers mutate it in place.

    Attributes:
        types: The selected types.
        text: The text that `masker` was built from.
        masker: Its values, or None before the first run.
        payload: The last action, which holds the review's page and search.
        error: The last action's error.
    """

    types: frozenset[str] = frozenset(MASK_TYPES)
    text: str = ""
    masker: Masker | None = None
    payload: dict[str, str] = field(default_factory=dict)
    error: UserError | None = None

    def apply_action(self, payload: dict[str, str], text: str, progress: ProgressCallback) -> None:
        """Apply the action in `payload`, given the current `text`. Store a `UserError`."""
        self.payload = payload
        self.error = None
        action = payload.get("action")
        try:
            if action == "select":
                self.types |= {payload.get("type", "")} & {*MASK_TYPES}
            elif action == "deselect":
                self.types -= {payload.get("type", "")}
            elif action == "run":
                self._scan_text(text, progress)
            elif self.masker:
                handle_review_action(self.masker, payload)
        except UserError as error:
            self.error = error
        if self.masker:
            self.masker.select_types(self.types)

    def render_section(self, text: str, translator: Translator) -> Markup:
        """Render the section. A result is shown only while `text` is the text that was masked."""
        masker = self.masker if text == self.text else None
        html = render_macro(
            "masking",
            "section",
            selected_types=self.types,
            hues=get_type_hues(),
            is_outdated=self.masker is not masker,
            result=masker and self._render_result(masker, translator),
            translator=translator,
        )
        if self.error:
            html += render_note(localize_message(self.error, translator), "error")
        return html

    def _scan_text(self, text: str, progress: ProgressCallback) -> None:
        """Replace `masker`, and repeat the user's adjustments that apply to `text`."""
        check_length([text])
        if not text.strip():
            raise UserError("masking.empty_text")
        masker = scan_texts([text], load_model(MASKING_MODEL), progress)
        previous_values = self.masker.values if self.masker else []
        for value in previous_values:
            if value.is_manual:
                with suppress(UserError):  # it no longer occurs
                    masker.add_value(value.text, value.type)
        kept_texts = {value.text for value in previous_values if not value.is_masked}
        for value in masker.values:
            value.is_masked = value.text not in kept_texts
        self.masker = masker
        self.text = text

    def _render_result(self, masker: Masker, translator: Translator) -> Markup:
        hues = get_type_hues()
        segments: list[tuple[str, int | None]] = []
        offset = 0
        for start, end, value in masker.mask_texts([self.text])[self.text].replacements:
            segments += [(self.text[offset:start], None), (value.placeholder, hues[value.type])]
            offset = end
        return render_macro(
            "masking",
            "result",
            segments=[*segments, (self.text[offset:], None)],
            review=render_review(masker, translator, self.payload),
            translator=translator,
        )


class MaskingSection:
    """Masks the text of `panel`, always with `MASKING_MODEL`, whose recall was measured."""

    def __init__(self, panel: AnalysisPanel[Any]) -> None:
        page = panel.page
        self._panel = panel
        self._state = gr.State(MaskingState())
        with page.create_component(
            gr.Accordion, {"label": "mask_title"}, open=False, elem_id=f"{panel.name}-masking"
        ):
            self._html = panel.create_html(
                "masking-view",
                load_script("dispatch_actions") + load_script("masked_text"),
                value=MaskingState().render_section("", get_translator("en")),
            )

    def bind_events(self) -> None:
        """Bind the actions, and the rendering to changes of the language."""
        page = self._panel.page
        inputs: set[Block] = {self._state, page.language, self._panel.text_inputs[0]}
        self._html.click(
            self._handle_action, inputs, self._html, trigger_mode="multiple", **PRIVATE_EVENT
        )
        page.on_language_change(
            self._render_state,
            inputs,
            self._html,
            trigger_mode="always_last",
            **PRIVATE_EVENT_WITHOUT_PROGRESS,
        )

    def _handle_action(
        self,
        values: ComponentValues,
        event: gr.EventData,
        progress_bar: gr.Progress = gr.Progress(),  # noqa: B008
    ) -> Markup:
        progress = create_throttled_progress(progress_bar, self._get_translator(values))
        payload = get_event_payload(event)
        values[self._state].apply_action(payload, self._get_text(values), progress)
        return self._render_state(values)

    def _render_state(self, values: ComponentValues) -> Markup:
        state: MaskingState = values[self._state]
        return state.render_section(self._get_text(values), self._get_translator(values))

    def _get_text(self, values: ComponentValues) -> str:
        return values[self._panel.text_inputs[0]] or ""

    def _get_translator(self, values: ComponentValues) -> Translator:
        return get_translator(values[self._panel.page.language])
