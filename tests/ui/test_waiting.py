"""What an analysis tab shows while a model downloads or loads."""

import shutil

import gradio as gr

from seqdemo.i18n import get_translator
from seqdemo.progress import DownloadStage
from seqdemo.ui.auth import AccessPolicy
from seqdemo.ui.components.panel_progress import create_throttled_progress
from seqdemo.ui.components.panel_state import PanelState
from seqdemo.ui.page import Page
from seqdemo.ui.tabs.similarity import SimilarityPanel
from seqdemo.workspace.settings import AppSettings


def test_download_progress_states_size(monkeypatch):
    monkeypatch.setattr("seqdemo.ui.components.panel_progress._MIN_PROGRESS_INTERVAL_SECONDS", -1)
    captions = []
    report_progress = create_throttled_progress(
        lambda fraction, desc: captions.append(desc), get_translator("en")
    )
    report_progress(DownloadStage(500_000_000), 0.25)
    report_progress(DownloadStage(0), 0)
    assert captions[0] == f"{captions[1]}: 125 of 500 MB"


def test_score_precedes_entailment_until_it_is_loaded(tiny_models, tmp_path):
    model = str(shutil.copytree(tiny_models["similarity"], tmp_path / "unloaded"))
    with gr.Blocks():
        page = Page(AccessPolicy(True, AppSettings(models={"similarity": [model]})))
        panel = SimilarityPanel(page)
    state = PanelState()
    values = dict(zip(panel.text_inputs, ("Ann sings", "Kim votes"), strict=True))
    values |= {panel.state: state, page.language: "en", panel.model_dropdown: model}

    def submit_pair():
        updates = panel.update_result(panel.read_input(values), values, None, lambda *_: None)
        return updates[panel.result_html]

    partial_html = submit_pair()
    [partial_result] = state.result.results
    assert "sq-score" in partial_html
    assert "sq-loading" in partial_html
    assert partial_result.label is None

    html = panel.complete_result(values, None)[panel.result_html]
    [result] = state.result.results
    assert "sq-loading" not in html
    assert result.label
    assert result.similarity == partial_result.similarity
    assert submit_pair() == html
