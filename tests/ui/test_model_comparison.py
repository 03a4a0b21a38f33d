"""The scores and times of the Files tab's two entity models."""

from types import SimpleNamespace

import pytest

from seqdemo.data.formats.rows import ReadOptions
from seqdemo.inference.batch.input_table import InputTable
from seqdemo.progress import ignore_progress
from seqdemo.ui.tabs.files import time_estimator
from seqdemo.ui.tabs.files.model_comparison import compare_scores
from seqdemo.ui.tabs.files.time_estimator import estimate_seconds

SECONDS_PER_CHARACTER = {"ner": 0.01, "ner-fast": 0.001}


def scan_lines(tmp_path, lines):
    path = tmp_path / "a.txt"
    path.write_text("\n".join(lines))
    return InputTable.scan(path, ReadOptions("ner", labeled=False))


def test_time_is_extrapolated_from_small_sample_without_loading(tmp_path, monkeypatch):
    clock = SimpleNamespace(seconds=0, character_count=0)
    monkeypatch.setattr(time_estimator, "time", SimpleNamespace(perf_counter=lambda: clock.seconds))

    def load_model(name):
        loading_seconds = [5, 3]

        def predict(texts, progress):
            clock.seconds += loading_seconds.pop() if loading_seconds else 0
            clock.character_count += sum(map(len, texts))
            clock.seconds += SECONDS_PER_CHARACTER[name] * sum(map(len, texts))

        return SimpleNamespace(predictor=SimpleNamespace(predict=predict))

    lines = [f"Ann sang {'la ' * (index % 50)}today." for index in range(2000)]
    character_count = sum(map(len, lines))
    expected = {name: cost * character_count for name, cost in SECONDS_PER_CHARACTER.items()}
    table = scan_lines(tmp_path, lines)
    assert estimate_seconds(table, load_model, ignore_progress) == pytest.approx(expected)
    assert clock.character_count < character_count / 10


def test_small_file_loads_no_model(tmp_path):
    assert estimate_seconds(scan_lines(tmp_path, ["Ann sang."]), pytest.fail, ignore_progress) == {}


def test_scores_come_from_dataset_that_both_cards_have():
    scores_by_model = {
        "ner-en": {"only-here": {"f1": 99}, "news": {"f1": 88}},
        "ner-ko-18": {"chat": {"f1": 80}},
        "ner-fast": {"news": {"f1": 81}},
    }
    cards = {name: SimpleNamespace(scores=scores) for name, scores in scores_by_model.items()}
    assert compare_scores(cards) == {"en": ("news", {"ner": 88, "ner-fast": 81})}
