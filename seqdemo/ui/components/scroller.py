"""Scrolling to an element at the request of an event handler."""

import secrets

import gradio as gr

from seqdemo.ui.page import PRIVATE_EVENT_WITHOUT_PROGRESS, ComponentValues, load_script


class Scroller:
    """A handler that lists `request` as an output can scroll the page."""

    def __init__(self) -> None:
        self.request = gr.Textbox(visible="hidden")
        self.request.change(
            None,
            self.request,
            js=load_script("scroll_to_element"),
            **PRIVATE_EVENT_WITHOUT_PROGRESS,
        )

    def scroll_to_element(self, element_id: str) -> ComponentValues:
        """Return the update that scrolls to `element_id`. A nonce makes each value a change."""
        return {self.request: f"{element_id} {secrets.token_hex(4)}"}
