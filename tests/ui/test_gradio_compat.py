"""The assumptions about Gradio's internals."""

from pathlib import Path

import gradio as gr
import pytest
from starlette.testclient import TestClient

from seqdemo.ui import gradio_compat
from seqdemo.ui.auth import AccessPolicy
from seqdemo.ui.server import build_app
from seqdemo.workspace.settings import AppSettings


@pytest.fixture(scope="module")
def blocks():
    return build_app(AccessPolicy(False, AppSettings(tabs=["pos"])))


def test_tuned_queue_attributes_exist_in_gradio():
    queue = gr.Blocks(analytics_enabled=False).queue()._queue
    for name in ("sleep_when_free", "ANAYLTICS_CACHE_FREQUENCY", "ANALYTICS_MAX_EVENTS"):
        assert hasattr(queue, name), name


def test_session_keeps_updated_component_without_its_config(blocks):
    session = gr.state_holder.SessionState(blocks)
    key = next(key for key, block in blocks.blocks.items() if isinstance(block, gr.Textbox))
    session[key] = gr.Textbox(label="updated", render=False)
    assert session[key].label == "updated"
    assert blocks.blocks[key].label != "updated"
    assert not any(session.config_values.values())


def test_calls_cannot_bypass_the_queue(blocks):
    response = TestClient(blocks.app).post("/gradio_api/api/predict", json={"data": ["pos", "a"]})
    assert response.status_code == 404
    assert "join the queue" in response.text


@pytest.mark.parametrize(
    ("data", "expected"), [({"page": 2}, {"page": "2"}), (None, {}), (["stop"], {})]
)
def test_get_event_payload(data, expected):
    assert gradio_compat.get_event_payload(gr.EventData(None, data)) == expected


def test_copy_to_cache_writes_to_upload_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "cache"))
    source_path = tmp_path / "rows.csv"
    source_path.write_text("text\n")
    cached_path = Path(gradio_compat.copy_to_cache(source_path, gr.File()))
    assert gradio_compat.get_upload_directory() == tmp_path / "cache"
    assert cached_path.is_relative_to(tmp_path / "cache")
    assert (cached_path.name, cached_path.read_text()) == ("rows.csv", "text\n")
