"""Several analyses of one input, as one file."""

import json

import pandas as pd
import pytest

from seqdemo.data.formats.rows import ReadOptions
from seqdemo.i18n import get_translator
from seqdemo.inference.batch.combined import Analysis, write_analyses
from seqdemo.inference.batch.input_table import InputTable
from seqdemo.inference.batch.pipeline import predict_with_models
from seqdemo.inference.loading import load_model
from seqdemo.progress import ignore_progress
from tests.documents import build_zip


@pytest.fixture
def export_analyses(tiny_models, tmp_path):
    """A function that writes the entities and topics of a document and of an unreadable file."""
    input_path = tmp_path / "input.zip"
    input_path.write_bytes(build_zip({"a.txt": "Ann saw Rome.", "b.png": "x"}))
    table = InputTable.scan(input_path, ReadOptions("ner", labeled=False))
    models = [load_model(tiny_models[task]) for task in ("ner", "classify")]
    tagged, classified = zip(*predict_with_models(models, table, ignore_progress), strict=True)
    analyses = [
        Analysis("entities", "ner", tagged, get_translator("en")),
        Analysis("topics", "classify", classified, get_translator("en")),
    ]

    def write_export(suffix):
        write_analyses(table, analyses, tmp_path / f"a{suffix}", "Title")
        return tmp_path / f"a{suffix}"

    return write_export


def test_table_has_columns_per_analysis(export_analyses):
    frame = pd.read_csv(export_analyses(".csv"))
    assert list(frame.columns) == [
        *("source", "text", "entities", "entities_confidence", "entities_spans"),
        *("topics_label", "topics_confidence", "topics_unsure", "topics_scores", "error"),
    ]
    assert frame["entities"][0].startswith("Ann (PER)")


def test_json_has_a_record_per_analysis(export_analyses):
    document, failure = json.loads(export_analyses(".json").read_text())
    assert list(document) == ["source", "text", "entities", "topics"]
    assert list(failure) == ["source", "error"]


def test_report_has_a_section_per_analysis(export_analyses):
    report = export_analyses(".html").read_text()
    assert (report.count("<h1>"), report.count("<td>a.txt</td><td>a.txt</td>")) == (1, 2)
