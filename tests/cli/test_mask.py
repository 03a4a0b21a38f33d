"""`seqdemo mask`, with the built-in entity model."""

import html
import json
import zipfile

import openpyxl
import pytest

from seqdemo.cli.main import main

SECRETS = ("도하람", "하람", "Quillfeather", "quillfeather", "23456789", "2345-6789", "월드컵로")


@pytest.fixture
def input_directory(tmp_path):
    directory = tmp_path / "input"
    directory.mkdir()
    workbook = openpyxl.Workbook()
    workbook.properties.creator = "Ada Quillfeather"
    worksheet = workbook.active
    worksheet.title = "도하람 상담"
    worksheet.append(["고객명", "번호", "내용", "Quillfeather's notes"])
    worksheet.append(["도하람", 1023456789, "하람 씨 집은 서울 마포구 월드컵로 12입니다.", 7])
    worksheet.append(["도하람", 1023456789, "010-2345-6789로 전화 주세요.", 8])
    worksheet["B3"].number_format = "000-0000-0000"
    workbook.create_sheet("Quillfeather").append(["도하람"])
    workbook.save(directory / "도하람_상담.xlsx")
    (directory / "ada_quillfeather.txt").write_text("I spoke to Ada Quillfeather in Paris.")
    (directory / "Quillfeather.pdf").write_bytes(b"damaged")
    return directory


def test_text_is_printed_with_the_selected_types_masked(capsys):
    text = (
        "도하람 고객님이 010-2345-6789로 전화했습니다. Ada Quillfeather wrote from a@example.com."
    )
    assert main(["mask", text, "--types", "person,EMAIL"]) == 0
    assert json.loads(capsys.readouterr().out) == {
        "text": "[PERSON 1] 고객님이 010-2345-6789로 전화했습니다. [PERSON 2] wrote from [EMAIL 1]."
    }


@pytest.mark.parametrize("suffix", ["", ".xlsx", ".csv", ".jsonl", ".txt"])
def test_no_value_survives_in_the_output(input_directory, tmp_path, capsys, suffix):
    path = tmp_path / f"masked{suffix}"
    output_arguments = ["--output", str(path)] if suffix else []
    assert main(["mask", "--input", str(input_directory), *output_arguments]) == 0
    content = "".join(capsys.readouterr())
    if suffix == ".xlsx":
        with zipfile.ZipFile(path) as archive:
            content += html.unescape(b"".join(map(archive.read, archive.namelist())).decode())
    elif suffix:
        content += path.read_text(encoding="utf-8")
    assert [secret for secret in SECRETS if secret in content] == []
    for expected in (
        "[PHONE 1]로 전화",
        "씨 집은 [ADDRESS 1]입니다",
        "in Paris",
        "].pdf",
        "]_상담.xlsx",
    ):
        assert expected in content


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [(["x", "--types", "NAME"], "'NAME'"), (["x", "--output", "a.pdf"], ".xlsx"), ([], "--input")],
)
def test_invalid_arguments_are_refused(capsys, arguments, expected):
    assert main(["mask", *arguments]) == 2
    assert expected in capsys.readouterr().err


def test_table_output_needs_no_text_column(tmp_path):
    input_path = tmp_path / "rows.jsonl"
    input_path.write_text('{"name": "Jo Quill", "memo": "ask Quill"}\n')
    output_path = tmp_path / "masked.csv"
    assert main(["mask", "--input", str(input_path), "--output", str(output_path)]) == 0
    assert output_path.read_text(encoding="utf-8-sig") == "name,memo\n[PERSON 1],ask [PERSON 1]\n"


def test_error_that_aborts_reading_is_masked(tmp_path, capsys):
    path = tmp_path / "calls.csv"
    path.write_text("Ada Quillfeather,010-2345-6789\nrefund,late")
    assert main(["mask", "--input", str(path), "--text-column", "story", "--header-row", "1"]) == 2
    assert "its columns are '[PERSON 1]', '[PHONE 1]'" in capsys.readouterr().err
