"""The containers and notes that all analysis tabs share. See panel.css."""

import gradio as gr
from markupsafe import Markup

from seqdemo.i18n import Translator
from seqdemo.inference.rendering import render_empty_state, render_note

CONTROLS_CLASS = "panel-controls"  # marks what is neither the input nor the result


def create_panel_layout() -> gr.Row:
    """Create the row of a "panel-input" and a "panel-output" card, stacked on a narrow screen."""
    return gr.Row(elem_classes="panel-layout")


def create_button_row() -> gr.Row:
    """Create the row for the submit button and its neighbors."""
    return gr.Row(elem_classes=["actions", CONTROLS_CLASS])


def render_empty_input(translator: Translator) -> Markup:
    """Render the output card's placeholder for a blank text."""
    return render_empty_state(translator("empty_title"), translator("empty_input"))


def render_outdated_note(is_error: bool, submit_key: str, translator: Translator) -> Markup:
    """Render that a result or error is for an earlier input, and that `submit_key` updates it."""
    key = "error_outdated" if is_error else "result_outdated"
    return render_note(translator(key, button=translator(submit_key)), "outdated")
