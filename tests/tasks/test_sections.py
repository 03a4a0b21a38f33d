"""Sentence splitting, sentence labeling and its dataset layouts."""

import json

import pytest

import seqdemo
from seqdemo.data.formats.reading import read_labeled_dataset
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.errors import UserError
from seqdemo.tasks.sections import split_sentences
from tests.samples import get_span_labels


def test_sentence_label_depends_on_context(tiny_models):
    result = seqdemo.load(tiny_models["sections"])("Hi Kim. Kim sings. Kim sings.")
    assert [label for _, label in get_span_labels(result)] == ["greeting", "body", "closing"]


def test_multi_window_document_has_one_span_per_sentence(tiny_models):
    sentences = ["Hi Ann."] * 200 + ["Bob " * 400 + "sings."]
    result = seqdemo.load(tiny_models["sections"])(" ".join(sentences))
    assert [sentence for sentence, _ in get_span_labels(result)] == sentences


def test_splits_after_acronym_but_not_abbreviation():
    text = "We use a CNN. It is fast, e.g. on a\nphone. Dr. Kim agrees.\n\n***\n"
    expected = ["We use a CNN.", "It is fast, e.g. on a\nphone.", "Dr. Kim agrees."]
    assert [text[start:end] for start, end in split_sentences(text)] == expected


@pytest.mark.parametrize(
    ("filename", "content"),
    [
        ("a.jsonl", json.dumps({"sentences": ["Hi.", "Help me."], "labels": ["a", "b"]})),
        ("a.csv", "Doc ID,sentence,section\n1,Hi.,a\n,Help me.,b\n"),
        ("a.tsv", "text\n<Hi.:a> <Help me.:b>\n"),
    ],
)
def test_dataset_layouts_parse_to_same_document(tmp_path, filename, content):
    path = tmp_path / filename
    path.write_text(content)
    [record] = read_labeled_dataset(path, ReadOptions("sections")).records
    assert get_span_labels(record) == [("Hi.", "a"), ("Help me.", "b")]


def test_rejects_sentences_without_document_id(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("sentence,label\nHi.,a\nBye.,b\n")
    with pytest.raises(UserError, match="doc_id"):
        read_labeled_dataset(path, ReadOptions("sections"))
