"""A task or a file format works end to end once it is registered as CONTRIBUTING.md describes."""

import json
from dataclasses import replace

import pytest

from seqdemo.cli.main import main
from seqdemo.data.formats.registry import FORMATS_BY_SUFFIX, FileFormat
from seqdemo.data.formats.rows import RowStream, SourceRow
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import Message
from seqdemo.evaluation.metrics import SCORERS
from seqdemo.tasks.registry import PREDICTOR_CLASSES
from seqdemo.training.objectives import OBJECTIVES
from tests.files import write_records
from tests.samples import SAMPLE_RECORDS


@pytest.mark.parametrize("template_task", ["ner", "classify"])
def test_registered_task_trains_evaluates_and_exports(
    template_task, encoder, tmp_path, monkeypatch, capsys
):
    spec = replace(
        TASK_SPECS[template_task], name="new", default_base=encoder, bases_by_language=()
    )
    monkeypatch.setitem(TASK_SPECS, "new", spec)
    monkeypatch.setitem(PREDICTOR_CLASSES, "new", PREDICTOR_CLASSES[template_task])
    monkeypatch.setitem(SCORERS, "new", SCORERS[template_task])
    monkeypatch.setitem(OBJECTIVES, ("new", "main"), OBJECTIVES[template_task, "main"])
    monkeypatch.chdir(tmp_path)
    records = SAMPLE_RECORDS[template_task]
    write_records(records, tmp_path / "data.jsonl")

    assert main(["train", "new", "data.jsonl", "--name", "m", "--epochs", "1"]) == 0
    assert main(["predict", "m", "--input", "data.jsonl", "--output", "out.csv"]) == 0
    assert len((tmp_path / "out.csv").read_text("utf-8").splitlines()) == len(records) + 1
    capsys.readouterr()
    assert main(["evaluate", "m", "data.jsonl", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["rows"] == len(records)


def test_registered_format_is_read(tiny_models, tmp_path, monkeypatch, capsys):
    def read_pipe_separated(path, options):
        return RowStream(
            SourceRow(
                Message("formats.row_location", number=number), {"text": text}, {"text": text}
            )
            for number, text in enumerate(path.read_text().split("|"), 1)
        )

    file_format = FileFormat((".psv",), "PSV", read_pipe_separated)
    monkeypatch.setitem(FORMATS_BY_SUFFIX, ".psv", file_format)
    (path := tmp_path / "texts.psv").write_text("Ann sings|Bob runs")
    assert main(["predict", tiny_models["classify"], "--input", str(path)]) == 0
    labels = [json.loads(line)["label"] for line in capsys.readouterr().out.splitlines()]
    assert labels == ["music", "sport"]
