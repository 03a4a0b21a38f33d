"""The commands' output, exit codes and error messages."""

import json
import shutil
import sys

import pytest

from seqdemo.cli.main import main
from seqdemo.data.formats.registry import write_rows
from tests.samples import SAMPLE_RECORDS


@pytest.fixture
def run_cli(capsys):
    """A function that runs a command, checks its exit code, and returns its captured output."""

    def run_command(*arguments, exit_code=0):
        assert main([str(argument) for argument in arguments]) == exit_code
        return capsys.readouterr()

    return run_command


def test_prints_json_to_pipe_and_text_to_terminal(run_cli, tiny_models, monkeypatch):
    output = run_cli("predict", tiny_models["similarity"], "Ann sings", "Ann sings").out
    assert json.loads(output)["similarity"] == 5
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    output = run_cli("predict", tiny_models["ner"], "Ann saw Rome.\x1b").out
    assert output.startswith("Ann saw Rome.\n  PER")


def test_predicts_one_record_per_row_in_order(run_cli, tiny_models, tmp_path):
    lines = ["Bob runs", "", "NA", "Ann sings"]
    input_path = tmp_path / "in.txt"
    input_path.write_text("\n".join(lines) + "\n")
    command = ["predict", tiny_models["classify"], "--input", input_path]
    output = run_cli(*command).out
    assert [json.loads(line)["text"] for line in output.splitlines()] == lines
    output_path = tmp_path / "out.jsonl"
    run_cli(*command, "--output", output_path)
    assert output_path.read_text() == output


def test_output_cannot_replace_input_under_another_name(run_cli, tmp_path):
    input_path = tmp_path / "a.csv"
    input_path.write_text("text\nAnn sings\n")
    link_path = tmp_path / "b.csv"
    link_path.hardlink_to(input_path)
    for output_path in (input_path, link_path):
        command = ["predict", "ner", "--input", input_path, "--output", output_path]
        assert "replace the input" in run_cli(*command, exit_code=2).err


def test_file_name_as_text_warns_on_stderr(run_cli, tiny_models):
    assert "--input" in run_cli("predict", tiny_models["classify"], __file__).err
    assert run_cli("predict", tiny_models["classify"], "Ann sings " * 50).err == ""


def test_evaluate_compares_models_with_label_mapping(run_cli, tiny_models, tmp_path):
    model = tiny_models["classify"]
    model_copy = shutil.copytree(model, tmp_path / "copy")
    lines = [
        f"{record.text},{record.label.replace('music', 'song')}"
        for record in SAMPLE_RECORDS["classify"]
    ]
    path = tmp_path / "a.csv"
    path.write_text("\n".join(["text,label", *lines, "a,b,c", "Ann runs,song"]))
    command = ["evaluate", model, model_copy, path, "--map", "song=music", "--errors", 5]

    output = json.loads(run_cli(*command, "--json").out)
    report = output["models"][0]
    assert report["confusion"]["music"] == {"music": 4, "sport": 1}
    [error] = report["errors"]
    assert (error["gold"]["label"], error["found"]["label"]) == ("music", "sport")
    assert "row 14" in report["notes"][0]
    difference = output["differences"][0]
    assert (difference["low"], difference["high"]) == (0, 0)
    assert "could be chance" in run_cli(*command).out


def test_zero_shot_labels_with_explanation(run_cli):
    output = run_cli("predict", "headlines", "Snow falls", "--labels", "jazz, weather", "--why").out
    record = json.loads(output)
    assert record["label"] == "weather"
    assert list(record["scores"]) == ["jazz", "weather"]
    assert [word["text"] for word in record["why"]["words"][0]] == ["Snow", "falls"]


def test_train_list_evaluate_and_predict(run_cli, encoder, tmp_path):
    path = tmp_path / "rows.csv"
    rows = ({"말": record.text, "뜻": record.label} for record in SAMPLE_RECORDS["classify"])
    write_rows(rows, path)
    column_options = ["--text-column", "말", "--label-column", "뜻"]
    command = ["train", "classify", path, "--name", "내-모델", "--base", encoder, *column_options]
    assert "12 rows: accuracy" in run_cli(*command, "--eval", path).out

    tasks = {card["name"]: card["task"] for card in json.loads(run_cli("models", "--json").out)}
    assert (tasks["내-모델"], tasks["ner-ko"]) == ("classify", "ner")
    report = json.loads(run_cli("evaluate", "내-모델", path, "--json", *column_options).out)
    assert report["scores"]["accuracy"] > 80
    assert json.loads(run_cli("predict", "내-모델", "Kim sings").out)["label"] == "music"
    assert "already" in run_cli(*command, exit_code=2).err


def test_unsupported_language_warns_on_stderr(run_cli):
    output = run_cli("predict", "ner", "東京に行きました")
    assert json.loads(output.out)["spans"] == []
    assert "Korean and English" in output.err


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["predict", "ner-kr", "x"], "Did you mean ner-ko"),
        (["predict", "NER", "x"], "Did you mean ner?"),
        (["predict", "Ann saw Rome"], "no model 'Ann saw Rome'"),
        (["predict", "<b>x", "x"], "'<b>x'"),
        (["predict", "ner"], "either a text or --input"),
        (["predict", "ner", "a", "b"], "one text"),
        (["predict", "similarity", "a"], "two sentences"),
        (["predict", "ner", "--input", "absent.txt"], "absent.txt cannot be read"),
        (["predict", "ner", "--input", "a.pptx"], "no format"),
        (["predict", "ner", "Ann", "saw", "Rome"], "Rome. Put quotes"),
        (["runs", "--jsno"], "seqdemo runs --help"),
        (["evaluate", "ner", "a.jsonl", "--errors", "-1"], "0 or more, got '-1'"),
        (["predict", "ner", "x", "--output", "absent/a.jsonl"], "cannot be written"),
        (["train", "ner", "a.jsonl", "--name", "m", "--max-minutes", "0"], "above 0, got 0"),
        (["train", "ner", "a.jsonl", "--name", "m", "--max-minutes", "x"], "a number, got 'x'"),
        (["predict", "similarity", "--duplicates", "6"], "from 0 to 5, got 6"),
        (["predict", "headlines", "x", "--labels", "one"], "2 to 200"),
        (["predict", "ner", "x", "--labels", "a,b"], "labels of its own"),
        (["predict", "similarity", "x", "--query", "a"], "--input"),
        (["dance"], "--help"),
    ],
)
def test_user_error_prints_one_line_and_exits_with_2(run_cli, arguments, expected):
    output = run_cli(*arguments, exit_code=2)
    assert expected in output.err
    assert output.err.count("\n") == 1
    assert output.out == ""
