"""`predict` and `mentions` on documents."""

import json

import openpyxl
import pandas as pd
import pytest

from seqdemo.cli import mentions
from seqdemo.cli.main import main
from tests.documents import SCANNED_PAGE, build_pdf, write_document


@pytest.fixture
def input_directory(tmp_path):
    directory = tmp_path / "input"
    directory.mkdir()
    write_document(directory / "a.docx", ["Ann saw Rome."])
    write_document(directory / "=b.txt", ["Ann saw Rome."])
    (directory / "scan.pdf").write_bytes(build_pdf(SCANNED_PAGE))
    return directory


def run_cli(*arguments):
    return main(list(map(str, arguments)))


def test_predict_prints_one_record_per_document(tiny_models, input_directory, capsys):
    assert run_cli("predict", tiny_models["ner"], "--input", input_directory) == 0
    output = capsys.readouterr()
    records = list(map(json.loads, output.out.splitlines()))
    assert [record["source"] for record in records] == ["=b.txt", "a.docx", "scan.pdf"]
    assert records[1]["spans"][0]["text"] == "Ann"
    assert "scan.pdf: the PDF is scanned" in records[2]["error"]
    assert "scan.pdf: the PDF is scanned" in output.err


def test_predict_writes_parquet_and_skips_its_own_output(tiny_models, input_directory):
    output_path = input_directory / "out.parquet"
    command = ["predict", tiny_models["ner"], "--input", input_directory, "--output", output_path]
    assert (run_cli(*command), run_cli(*command)) == (0, 0)
    frame = pd.read_parquet(output_path)
    assert list(frame["source"]) == ["=b.txt", "a.docx", "scan.pdf"]
    assert frame["spans"][0][0]["label"] == "PER"


def test_mentions_workbook_takes_aliases_without_models(
    tiny_models, input_directory, tmp_path, monkeypatch
):
    monkeypatch.setattr(mentions, "_TOPIC_MODEL", tiny_models["classify"])
    first_path = tmp_path / "first.xlsx"
    command = ["mentions", input_directory, "--model", tiny_models["ner"], "--output", first_path]
    assert run_cli(*command) == 0
    first = pd.read_excel(first_path, sheet_name=None, engine="openpyxl")
    assert list(first["Mentions"].columns[:5]) == "name type mentions documents variants".split()
    assert first["Mentions"].iloc[0, :4].tolist() == ["Ann", "PER", 2, 2]
    assert first["Mentions"].loc[0, ["music", "sport", "politics"]].sum() == 2
    assert openpyxl.load_workbook(first_path)["Rows"]["A2"].data_type == "s"

    monkeypatch.delattr(mentions, "load_model")
    aliases_path = tmp_path / "aliases.csv"
    aliases_path.write_text("variant,name\nann,Ann Lee\n")
    second_path = tmp_path / "second.xlsx"
    assert run_cli("mentions", first_path, "--aliases", aliases_path, "--output", second_path) == 0
    second = pd.read_excel(second_path, sheet_name=None, engine="openpyxl")
    expected = first["Mentions"].replace({"name": {"Ann": "Ann Lee"}})
    pd.testing.assert_frame_equal(second["Mentions"], expected)
    pd.testing.assert_frame_equal(second["Rows"], first["Rows"])


def test_mentions_refuses_a_model_without_entities(tiny_models, input_directory, tmp_path, capsys):
    options = ["--model", tiny_models["classify"], "--output", tmp_path / "a.csv"]
    assert run_cli("mentions", input_directory, *options) == 2
    assert "finds no entities" in capsys.readouterr().err
