"""Cards, and the layout of the Files, Fine-tune and Models tabs: forms beside their output."""

from typing import Any, Literal

import gradio as gr

from seqdemo.inference.rendering import render_empty_state
from seqdemo.ui.page import LocalizedValue, Page

type _CardRole = Literal["sq-preview", "sq-output", "panel-input", "panel-output"]


def create_workbench(element_id: str) -> gr.Column:
    """Create the container whose children workbench.css arranges by their classes."""
    return gr.Column(elem_id=element_id, elem_classes="sq-workbench")


def create_card(role: _CardRole | None = None, **options: Any) -> gr.Column:
    """Create a framed column. `role` is a CSS class, without which a workbench's card is a form."""
    return gr.Column(elem_classes=["sq-card", role] if role else ["sq-card"], **options)


def add_placeholder(page: Page, name: str) -> None:
    """Add what a workbench shows until it has a preview or an output.

    Its interface strings are `{name}_empty_title` and `{name}_empty_hint`.
    """
    page.create_localized_html(
        lambda translator: render_empty_state(
            translator(f"{name}_empty_title"), translator(f"{name}_empty_hint")
        ),
        elem_classes="sq-placeholder",
    )


def create_upload(page: Page, label: LocalizedValue, element_id: str, **options: Any) -> gr.File:
    """Create a file input that looks like a drop zone."""
    return page.create_component(
        gr.File, {"label": label}, elem_id=element_id, elem_classes="sq-upload", **options
    )
