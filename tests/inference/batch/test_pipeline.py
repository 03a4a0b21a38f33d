"""Scanning an input file and streaming its rows through a model."""

import errno
import gzip
import json
import os
import subprocess
import sys
import tempfile
import tracemalloc
import zipfile

import pytest

import seqdemo
from seqdemo.cli.main import main
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.formats.streams import BLOCK_BYTES
from seqdemo.errors import UserError
from seqdemo.inference.batch import pipeline
from seqdemo.inference.batch.input_table import InputTable
from seqdemo.progress import ignore_progress

UNLABELED_OPTIONS = ReadOptions("classify", labeled=False)
TEXTS = ["Oslo 2020", "Ann sings", "?", "Ann never sings", "Ann sings", "Ann sings"]


def write_and_scan(path, content, options=UNLABELED_OPTIONS):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return InputTable.scan(path, options)


@pytest.mark.parametrize(
    ("filename", "content", "location"),
    [
        ("a.csv", 'id,text\n1,Ann\n2,"open\n3,Bob\n4,"Kim, too"\n', "row 3"),
        ("a.csv", 'id,text\n1,Ann\n2,one, two\n3,Bob\n4,"Kim, too"\n', "row 3"),
        ("a.jsonl", '"Ann"\n{"text": \n{"text": "Bob"}\n{"text": "Kim, too"}\n', "line 2"),
        ("a.jsonl", '{"text": "Ann"}\n{"id": 2}\n{"text": "Bob"}\n{"text": "Kim, too"}', "line 2"),
    ],
)
def test_reports_invalid_row_and_continues(
    tiny_models, tmp_path, capsys, filename, content, location
):
    path = tmp_path / filename
    path.write_text(content)
    assert main(["predict", tiny_models["classify"], "--input", str(path)]) == 0
    captured = capsys.readouterr()
    records = [json.loads(line) for line in captured.out.splitlines()]
    assert [record.get("text") for record in records] == ["Ann", None, "Bob", "Kim, too"]
    assert records[1]["error"].startswith(location)
    assert location in captured.err


def test_logs_layout_from_options(tiny_models, tmp_path, capsys):
    path = tmp_path / "a.csv"
    path.write_text("text;note\nhead;body\nAnn;sings\n")
    options = ["--input", str(path), "--header-row", "2", "--text-column", "head,body"]
    assert main(["predict", tiny_models["classify"], *options]) == 0
    captured = capsys.readouterr()
    assert json.loads(captured.out)["text"] == "Ann\n\nsings"
    lines = captured.err.splitlines()
    assert (
        f"Reading {path}: delimiter ';', header in row 2, text in column 'head', 'body'." in lines
    )
    assert "Rows above the header that are not read: 1 (row 1)." in lines


@pytest.mark.parametrize("content", ["", "text,label\n"])
def test_empty_input_preserves_existing_output(tiny_models, tmp_path, capsys, content):
    (tmp_path / "in.csv").write_text(content)
    (tmp_path / "out.csv").write_text("old")
    arguments = ["--input", str(tmp_path / "in.csv"), "--output", str(tmp_path / "out.csv")]
    assert main(["predict", tiny_models["classify"], *arguments]) == 2
    assert "in.csv has no rows" in capsys.readouterr().err
    assert (tmp_path / "out.csv").read_text() == "old"


def test_limits_row_length(tmp_path):
    options = ReadOptions("classify", labeled=False, max_row_characters=100)
    table = write_and_scan(tmp_path / "a.txt", f"{'a' * 100}\n{'a' * 101}\nb", options)
    error_codes = [row.error_message and row.error_message.code for row in table.read_rows()]
    assert error_codes == [None, "tables.row_too_long", None]
    with pytest.raises(UserError, match="line 2: it has 40,000 characters"):
        write_and_scan(tmp_path / "a.csv", "text\n" + "a," * 20_000, options)


def test_rejects_mostly_invalid_file(tmp_path):
    with pytest.raises(UserError, match=r"line 1.*--text-column") as error_info:
        write_and_scan(tmp_path / "a.jsonl", '{"body": "a"}\n{"body": "b"}\n')
    assert error_info.value.parameters["reason"].code == "formats.missing_text_field"


def test_detects_encoding_after_ascii_block(tmp_path):
    content = "x" * BLOCK_BYTES + "\n똠방각하가 다시 방송된다\n"
    _, row = write_and_scan(tmp_path / "a.txt", content.encode("cp949")).read_rows()
    assert row.model_input == "똠방각하가 다시 방송된다"


def test_undecodable_byte_invalidates_one_row(tmp_path):
    content = ("가" + "x" * BLOCK_BYTES + "\n").encode() + b"caf\xe9\nok\n"
    table = write_and_scan(tmp_path / "a.txt", content)
    assert [bool(row.error_message) for row in table.read_rows()] == [False, True, False]


def test_limits_apply_to_decompressed_content(tmp_path):
    options = ReadOptions("classify", labeled=False, max_bytes=10**6, max_rows=100)
    with pytest.raises(UserError, match="more than 1 MB"):
        write_and_scan(tmp_path / "a.txt.gz", gzip.compress(b"a" * 2 * 10**6), options)
    with pytest.raises(UserError, match="more than 100 rows"):
        write_and_scan(tmp_path / "a.txt", "a\n" * 101, options)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", "a" * 2 * 10**6)
    with pytest.raises(UserError, match="more than 1 MB"):
        InputTable.scan(tmp_path / "a.xlsx", options)


def test_scan_memory_is_independent_of_row_count(tmp_path):
    peak_bytes = []
    for row_count in (3000, 30_000):
        path = tmp_path / f"{row_count}.csv"
        path.write_text("id,text\n" + f"1,{'word ' * 100}\n" * row_count)
        tracemalloc.start()
        assert InputTable.scan(path, UNLABELED_OPTIONS).row_count == row_count
        peak_bytes.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peak_bytes[1] < 1.2 * peak_bytes[0]


def test_interrupt_preserves_existing_output(tiny_models, tmp_path, monkeypatch):
    def interrupt_after_first_row(model, table, progress):
        yield next(table.read_rows())
        raise KeyboardInterrupt

    monkeypatch.setattr(pipeline, "predict_rows", interrupt_after_first_row)
    for filename in ("in.txt", "out.csv"):
        (tmp_path / filename).write_text("old")
    arguments = ["--input", str(tmp_path / "in.txt"), "--output", str(tmp_path / "out.csv")]
    assert main(["predict", tiny_models["classify"], *arguments]) == 130
    contents = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert contents == {"in.txt": "old", "out.csv": "old"}


def test_ranking_preserves_row_order(tiny_models, tmp_path):
    model = seqdemo.load(tiny_models["similarity"])
    table = write_and_scan(tmp_path / "a.txt", "\n".join(TEXTS))
    rows = pipeline.rank_rows(model, table, "Ann sings", ignore_progress)
    assert [row.extra_fields["rank"] for row in rows] == [5, 1, None, 4, 2, 3]
    ranked_texts = [pair.sentence2 for pair in model.rank("Ann sings", TEXTS)]
    assert ranked_texts[2:] == ["Ann sings", "Ann never sings", "Oslo 2020", "?"]


def test_duplicates_refer_to_first_occurrence(tiny_models, tmp_path):
    model = seqdemo.load(tiny_models["similarity"])
    table = write_and_scan(tmp_path / "a.txt", "\n".join(TEXTS))
    rows = pipeline.find_duplicate_rows(model, table, ignore_progress)
    assert [row.extra_fields["duplicate_of"] for row in rows] == [None] * 4 + ["line 2"] * 2
    duplicates = model.duplicates(TEXTS[:2] * 300)
    index_pairs = [(index, original_index) for index, original_index, _ in duplicates]
    assert index_pairs == [(index, index % 2) for index in range(2, 600)]


def test_distributed_prediction_matches_single_process(tiny_models, tmp_path):
    verbs = ["sings", "runs", "votes"]
    texts = [f"Ann {verbs[index % len(verbs)]} {index}" for index in range(1031)]
    path = tmp_path / "in.txt"
    path.write_text("\n".join(texts))
    launcher = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2"]
    command = ["-m", "seqdemo", "predict", tiny_models["classify"], "--input", path]
    output = subprocess.check_output(
        [sys.executable, *launcher, "--main_process_port", "0", *command],
        env=os.environ | {"SEQDEMO_DEVICE": "cpu"},
        text=True,
        timeout=200,
    )
    actual = [(row["text"], row["label"]) for row in map(json.loads, output.splitlines())]
    results = seqdemo.load(tiny_models["classify"])(texts)
    assert actual == [(result.text, result.label) for result in results]


def test_rows_are_streamed_without_reading_the_file_again(tmp_path):
    path = tmp_path / "a.csv"
    texts = [f"Ann sings {index}" for index in range(600)]
    table = write_and_scan(path, "\n".join(["text", *texts]))
    path.unlink()
    for _ in range(2):
        rows = list(table.read_rows())
        assert [row.model_input for row in rows] == texts
        assert (rows[-1].location, rows[-1].location.parameters) == ("row 601", {"number": 601})


def test_full_temporary_directory_is_reported(tmp_path, monkeypatch):
    def raise_disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "write", raise_disk_full)
    with pytest.raises(UserError, match="No space left") as raised:
        write_and_scan(tmp_path / "a.csv", "text\nAnn sings")
    assert raised.value.code == "core.temporary_file_failed"
