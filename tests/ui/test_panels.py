"""The analysis panels' caching, cancellation and filters, without a browser."""

import gradio as gr
import pytest

from seqdemo.data.records import Span
from seqdemo.inference.model import Model
from seqdemo.progress import ignore_progress
from seqdemo.ui.auth import AccessPolicy
from seqdemo.ui.components.explanation import compute_explanation
from seqdemo.ui.components.panel_state import PanelState
from seqdemo.ui.page import Page
from seqdemo.ui.tabs.entities import EntitiesPanel
from seqdemo.ui.tabs.headlines import HeadlinesPanel
from seqdemo.workspace.settings import AppSettings


@pytest.fixture
def state():
    return PanelState()


@pytest.fixture
def submit_headlines(tiny_models, state):
    """A function that analyzes a text, and returns the explanation's HTML in that response."""
    model = tiny_models["classify"]
    with gr.Blocks():
        page = Page(AccessPolicy(True, AppSettings(models={"headlines": [model]})))
        panel = HeadlinesPanel(page)
    values = dict.fromkeys(panel.model_options, "")
    values |= {panel.state: state, page.language: "en", panel.model_dropdown: model}

    def submit(text):
        values[panel.text_inputs[0]] = text
        updates = panel.update_result(panel.read_input(values), values, None, ignore_progress)
        return updates[panel.explanation.html]["value"]

    return submit


def test_unchanged_prediction_keeps_its_explanation(submit_headlines, state, monkeypatch):
    assert submit_headlines("Ann sings") is None
    assert compute_explanation(state)
    monkeypatch.delattr(Model, "explain")
    assert "sings" in submit_headlines("Ann sings\nKim votes")
    assert compute_explanation(state)
    assert submit_headlines("Kim votes") is None


def test_newer_prediction_cancels_explanation(submit_headlines, state, monkeypatch):
    submit_headlines("Ann sings")
    explain = Model.explain

    def explain_after_new_result(*arguments, **options):
        submit_headlines("Kim votes")
        return explain(*arguments, **options)

    monkeypatch.setattr(Model, "explain", explain_after_new_result)
    assert not compute_explanation(state)
    assert not state.explanations


def test_threshold_applies_to_displayed_percentage():
    with gr.Blocks():
        panel = EntitiesPanel(Page(AccessPolicy(True, AppSettings())))
    spans = [Span(0, 1, "PER", score=score) for score in (0.794, 0.796, 1.0, None)]
    assert panel.select_confident_spans(spans, {panel.threshold: 80}) == spans[1:]
    assert panel.select_confident_spans(spans, {panel.threshold: 100}) == spans[3:]
