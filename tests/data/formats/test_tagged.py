"""Reading spans from CoNLL, CoNLL-U, JSON offsets and inline annotations."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqdemo.data.formats.inline_spans import parse_inline_spans
from seqdemo.data.formats.reading import read_labeled_dataset
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.errors import UserError
from tests.samples import get_span_labels

MULTI_COLUMN_CONLL = "Ann NNP B-NP B-PER\nLee NNP I-NP I-PER\nran VBD B-VP O\n"
ANNOTATED_TEXT = "<삼성전자:OG>는 <3:30>에, <<기생충：작품>>을 봤다"


@pytest.fixture
def read_records(read_gold):
    return lambda *arguments, **options: read_gold(*arguments, **options).records


@pytest.mark.parametrize(
    ("filename", "content"),
    [
        (
            "a.conll",
            "-DOCSTART- -X- O\n\nAnn B-NP I-PER\nLee I-NP I-PER\n# O O\n\nOslo B-NP I-LOC\n",
        ),
        ("a.txt", "Ann\tB-PER\r\nLee\tE-PER\r\n#\tO\r\n\r\nOslo\tS-LOC"),
        ("naver.tsv", "1\tAnn\tPER_B\n2\tLee\tPER_I\n3\t#\t-\n1\tOslo\tLOC_B\n"),
        (
            "a.iob2",
            "# text = Ann Lee #\n1\tAnn\tB-PER\t-\tjo\n2\tLee\tI-PER\t-\tjo\n3\t#\tO\t-\t-\n\n"
            "1\tOslo\tB-LOC\t-\tjo\n",
        ),
        (
            "klue.tsv",
            "## id\tAnn Lee #\nA\tB-PER\nn\tI-PER\nn\tI-PER\n \tI-PER\n"
            "L\tI-PER\ne\tI-PER\ne\tI-PER\n \tO\n#\tO\n\n"
            "O\tB-LOC\ns\tI-LOC\nl\tI-LOC\no\tI-LOC\n",
        ),
    ],
)
def test_conll_dialects_yield_same_spans(read_records, filename, content):
    assert [
        (record.text, get_span_labels(record)) for record in read_records(filename, content)
    ] == [
        ("Ann Lee #", [("Ann Lee", "PER")]),
        ("Oslo", [("Oslo", "LOC")]),
    ]


def test_conllu_multiword_tokens_and_empty_nodes(read_records):
    tokens = [
        ("1-2", "don't", "_"),
        ("1", "do", "AUX"),
        ("2", "n't", "PART"),
        ("2.1", "go", "VERB"),
        ("3", "#", "SYM"),
    ]
    lines = (f"{token_id}\t{form}\t_\t{tag}" + "\t_" * 6 + "\n" for token_id, form, tag in tokens)
    [record] = read_records("a.conllu", "".join(lines), "pos")
    assert record.text == "don't #"
    assert get_span_labels(record) == [("do", "AUX"), ("n't", "PART"), ("#", "SYM")]


def test_rejects_token_without_tag(read_records):
    with pytest.raises(UserError, match="line 1: 'saw'") as error_info:
        read_records("a.conll", "Ann B-PER\nsaw\nOslo B-LOC\n")
    assert error_info.value.parameters["reason"].code == "formats.missing_tag"


@pytest.mark.parametrize(
    ("offsets", "code", "pattern"),
    [
        ([(0, 3), (2, 5)], "formats.overlapping_spans", "overlap"),
        ([(4, 99)], "formats.invalid_span_offsets", "outside its text"),
    ],
)
def test_rejects_invalid_spans(read_records, offsets, code, pattern):
    spans = [{"start": start, "end": end, "label": "X"} for start, end in offsets]
    rows = [{"text": "Ann Lee", "spans": []}, {"text": "Ann Lee", "spans": spans}]
    with pytest.raises(UserError, match=f"line 2: .*{pattern}") as error_info:
        read_records("a.jsonl", "\n".join(map(json.dumps, rows)))
    assert error_info.value.parameters["reason"].code == code


@pytest.mark.parametrize(
    ("task", "label_column", "expected_spans"),
    [
        ("ner", None, [("Ann Lee", "PER")]),
        ("ner", "3", [("Ann Lee", "NP"), ("ran", "VP")]),
        ("ner", "2", [("Ann", "NNP"), ("Lee", "NNP"), ("ran", "VBD")]),
        ("pos", None, [("Ann", "NNP"), ("Lee", "NNP"), ("ran", "VBD")]),
    ],
)
def test_selects_tag_column(tmp_path, task, label_column, expected_spans):
    path = tmp_path / "a.conll"
    path.write_text(MULTI_COLUMN_CONLL)
    dataset = read_labeled_dataset(path, ReadOptions(task, label_column=label_column))
    assert get_span_labels(dataset.records[0]) == expected_spans
    assert dataset.layout.columns == {"1": "Ann", "2": "NNP", "3": "B-NP", "4": "B-PER"}


def test_reads_io_tag_scheme(read_records):
    [record] = read_records("a.conll", "Ann PER\nLee PER\nran O\nto O\nme O\n")
    assert get_span_labels(record) == [("Ann Lee", "PER")]


@pytest.mark.parametrize(
    ("filename", "content"),
    [
        ("a.csv", f'문장\n"{ANNOTATED_TEXT}"\n'),
        ("a.txt", f"{ANNOTATED_TEXT}\n"),
        ("a.tsv", f"id\ttext\n1\t{ANNOTATED_TEXT}\n"),
        ("a.jsonl", json.dumps({"text": ANNOTATED_TEXT})),
    ],
)
def test_reads_inline_spans(read_records, filename, content):
    [record] = read_records(filename, content)
    assert record.text == "삼성전자는 <3:30>에, <기생충>을 봤다"
    assert get_span_labels(record) == [("삼성전자", "OG"), ("기생충", "작품")]


@pytest.mark.parametrize(
    ("text", "task", "code", "value"),
    [
        ("<Ann:PER saw <Oslo:LOC>", "ner", "formats.incomplete_annotation", "'<Ann:PER'"),
        ("Ann:PER> saw <Oslo:LOC>", "ner", "formats.incomplete_annotation", "':PER>'"),
        ("<Ann:PROPN> saw <Oslo:PROPN>", "pos", "formats.untagged_word", "'saw'"),
    ],
)
def test_rejects_invalid_inline_spans(read_records, text, task, code, value):
    with pytest.raises(UserError, match=f"row 2: .*{value}") as error_info:
        read_records("a.csv", f"text\n{text}\n", task)
    assert error_info.value.parameters["reason"].code == code


@given(
    st.lists(st.tuples(st.text("가a😀 .,", max_size=5), st.text("나b😀:", min_size=1, max_size=5)))
)
def test_inline_span_offsets_match_mentions(segments):
    annotated_text = "".join(f"{gap}<{mention}:X>" for gap, mention in segments)
    text, spans = parse_inline_spans(annotated_text, require_all_words=False)
    assert text == "".join(gap + mention for gap, mention in segments)
    span_texts = [text[span["start"] : span["end"]] for span in spans]
    assert span_texts == [mention for _, mention in segments]
