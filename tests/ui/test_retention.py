"""Size estimates, and the choice of sessions to evict."""

import time

import gradio as gr
import numpy as np
import pytest

import seqdemo
from seqdemo.data.records import ClassifiedText
from seqdemo.ui import retention
from seqdemo.ui.retention import SessionUsage, estimate_size, select_sessions_to_evict

MEGABYTE = 10**6
LIMIT = 100 * MEGABYTE


@pytest.mark.parametrize(
    "value",
    [
        {"a" * MEGABYTE: 1},
        [ClassifiedText("a" * MEGABYTE, "music")] * 50,
        np.zeros(MEGABYTE, np.uint8),
        ValueError("a" * MEGABYTE),
    ],
    ids=["key", "repeated-record", "array", "exception"],
)
def test_estimate_size_counts_nested_values(value):
    assert estimate_size([value], LIMIT) == pytest.approx(MEGABYTE, rel=0.01)


def test_estimate_size_excludes_models_and_handles_cycles(tiny_models):
    state = [seqdemo.load(tiny_models["classify"])]
    state.append(state)
    assert estimate_size(state, LIMIT) < 1000


def test_estimate_size_counts_traceback_locals_but_not_library_objects():
    def raise_error(text, component):
        raise ValueError("invalid")

    with pytest.raises(ValueError, match="invalid") as caught:
        raise_error("a" * MEGABYTE, gr.Textbox("b" * 5 * MEGABYTE))
    assert MEGABYTE < estimate_size(caught.value, LIMIT) < 3 * MEGABYTE


def test_estimate_size_stops_at_limit():
    assert estimate_size(["a" * 1000] * 1000, 5000) == 5000


def test_closed_and_then_largest_sessions_are_evicted(monkeypatch):
    monkeypatch.setattr(retention, "MAX_SESSION_BYTES", 100)
    sessions = {
        "largest": SessionUsage(900),
        "large": SessionUsage(80),
        "medium": SessionUsage(70),
        "small": SessionUsage(5),
        "closed": SessionUsage(40, is_closed=True),
    }
    assert select_sessions_to_evict(sessions) == ["large", "closed"]
    del sessions["large"]
    assert select_sessions_to_evict(sessions) == ["closed"]


def test_closed_sessions_expire_before_open_ones():
    def create_usage(idle_hours, is_closed):
        last_used_time = time.monotonic() - 3600 * idle_hours
        return SessionUsage(1, is_closed, last_used_time=last_used_time)

    sessions = {
        "recently-closed": create_usage(0.5, is_closed=True),
        "closed": create_usage(2, is_closed=True),
        "open": create_usage(2, is_closed=False),
        "idle": create_usage(25, is_closed=False),
    }
    assert select_sessions_to_evict(sessions) == ["closed", "idle"]
