"""Reading Parquet, as Hugging Face `datasets` writes it."""

import datetime
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from seqdemo.data.formats.reading import read_rows
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.records import ClassifiedText
from seqdemo.errors import UserError
from tests.samples import get_span_labels

TAG_FEATURE = {"_type": "ClassLabel", "names": ["O", "B-PER", "I-PER"]}


def format_parquet(columns, features=None):
    table = pa.table(columns)
    if features:
        metadata = json.dumps({"info": {"features": features}})
        table = table.replace_schema_metadata({"huggingface": metadata})
    buffer = io.BytesIO()
    pq.write_table(table, buffer, row_group_size=2)
    return buffer.getvalue()


def test_reads_class_names_and_skips_unlabeled_rows(read_gold):
    features = {"label": {"_type": "ClassLabel", "names": ["bad", "good"]}}
    content = format_parquet({"text": ["a", "b", "c"], "label": [1, -1, 0]}, features)
    dataset = read_gold("a.parquet", content, "classify")
    assert dataset.records == [ClassifiedText("a", "good"), ClassifiedText("c", "bad")]
    assert dataset.skipped_rows == {"row 2": "no_label"}


def test_keeps_class_ids_without_names(read_gold):
    content = format_parquet({"text": ["a", "b"], "label": [1, 0]})
    dataset = read_gold("a.parquet", content, "classify", {"0": "bad"})
    assert [record.label for record in dataset.records] == ["1", "0"]
    assert dataset.remaining_mapping == {"0": "bad"}


@pytest.mark.parametrize(
    "feature",
    [
        {"_type": "Sequence", "feature": TAG_FEATURE},
        {"_type": "List", "feature": TAG_FEATURE},
        [TAG_FEATURE],
    ],
)
def test_reads_tag_names(read_gold, read_inputs, feature):
    columns = {"tokens": [["Ann", "Lee", "ran"]] * 3, "ner_tags": [[1, 2, 0]] * 3}
    content = format_parquet(columns, {"ner_tags": feature})
    records = read_gold("a.parquet", content).records
    assert [*map(get_span_labels, records)] == [[("Ann Lee", "PER")]] * 3
    assert read_inputs("a.parquet", content) == ["Ann Lee ran"] * 3


def test_cells_have_json_types(write_file):
    columns = {"text": ["a"], "day": [datetime.date(2020, 1, 2)], "meta": [{"tags": ["x"]}]}
    path = write_file("a.parquet", format_parquet(columns))
    [row] = read_rows(path, ReadOptions("classify", labeled=False)).rows
    assert row.cells == {"text": "a", "day": "2020-01-02", "meta": {"tags": ["x"]}}


@pytest.mark.parametrize("cell", ["a" * 100_000, ["a" * 1000] * 100], ids=["string", "list"])
def test_size_limit_applies_to_decoded_values(read_gold, cell):
    content = format_parquet({"text": [cell] * 20, "label": ["x"] * 20})
    assert len(content) < 1_000_000
    with pytest.raises(UserError) as error_info:
        read_gold("a.parquet", content, "classify", max_bytes=1_000_000)
    assert error_info.value.code == "formats.file_too_large"


def test_rejects_truncated_file(read_gold):
    with pytest.raises(UserError) as error_info:
        read_gold("a.parquet", format_parquet({"text": ["a"]})[:-9], "classify")
    assert error_info.value.code == "annotations.invalid_parquet"


def test_damaged_column_metadata_does_not_abort_process(read_gold):
    content = format_parquet({"tokens": [["Ann"]], "ner_tags": [["B-PER"]]})
    footer_start = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    error_codes = set()
    for index in range(footer_start, content.index(b"ARROW:schema")):
        try:
            read_gold("a.parquet", content[:index] + b"\0" + content[index + 1 :])
        except UserError as error:
            error_codes.add(error.code)
    assert "annotations.invalid_parquet" in error_codes
