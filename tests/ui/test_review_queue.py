"""The review's order and accepted rows, the storage of file results, and typed labels."""

import gc
import tracemalloc
from dataclasses import replace

import pytest

from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.records import ClassifiedText, SentencePair, Span, TaggedText
from seqdemo.i18n import get_translator
from seqdemo.inference.batch.input_table import InputTable
from seqdemo.ui.components.editors.labels import TopicEditor
from seqdemo.ui.tabs.files.analysis_result import AnalysisResult
from seqdemo.ui.tabs.files.review_queue import ReviewQueue
from seqdemo.workspace.corrections import BrowserCorrectionStore
from tests.samples import get_span_labels


@pytest.fixture
def store():
    return BrowserCorrectionStore()


@pytest.fixture
def create_results(tmp_path):
    """A function that reads `lines` as a file, and predicts each row with `predict`."""

    def create_results(task, reference, lines, predict, suffix=".txt"):
        path = tmp_path / f"rows{suffix}"
        path.write_text("\n".join(lines), encoding="utf-8")
        options = ReadOptions(task, labeled=False)
        table = InputTable.scan(path, options)
        rows = (replace(row, record=predict(row.model_input)) for row in table.read_rows())
        return AnalysisResult(table, reference, rows)

    return create_results


def classify_by_length(text):
    return ClassifiedText(text, "a", {"a": 1 - 1 / len(text)})


def test_accepted_rows_follow_store(create_results, store):
    lines = ["longest row", "row", "long row", "row"]
    results = create_results("classify", "topics:a,b", lines, classify_by_length)
    store.add("classify", "topics:a,b", ClassifiedText("row", "b"))
    store.add("classify", "topics:a,c", ClassifiedText("long row", "c"))
    queue = ReviewQueue(results, store)
    inputs = [queue.get_row(index).model_input for index in range(len(queue))]
    assert inputs == ["row", "long row", "longest row"]
    assert queue.index == 1
    assert queue.get_accepted_records(store) == {0: ClassifiedText("row", "b")}
    store.remove(store.list_all()[0].id)
    assert queue.get_accepted_records(store) == {}


def test_partly_corrected_pair_is_shown_but_not_accepted(create_results, store):
    results = create_results(
        "similarity",
        "similarity",
        ["sentence1,sentence2", "It rains,It is dry"],
        lambda pair: SentencePair(*pair, 3.0, "neutral", {"neutral": 0.6}),
        ".csv",
    )
    store.add("similarity", "similarity", SentencePair("It rains", "It is dry", similarity=0.0))
    queue = ReviewQueue(results, store)
    expected = SentencePair("It rains", "It is dry", 0.0, "neutral")
    assert queue.get_current_record(store) == expected
    assert queue.get_accepted_records(store) == {}
    queue.store_record(expected, store)
    assert queue.get_accepted_records(store) == {0: expected}


def test_row_agrees_with_corrections_of_its_sentences(create_results, store):
    text = "Ann left. Bob stayed."
    prediction = TaggedText(text, [Span(0, 3, "PERSON", 0.9), Span(10, 13, "ORG", 0.5)])
    store.add("ner", "ner-en", TaggedText("Bob stayed.", [Span(0, 3, "PERSON")]))
    queue = ReviewQueue(create_results("ner", "ner", [text], lambda _: prediction), store)
    expected = [("Ann", "PERSON"), ("Bob", "PERSON")]
    assert get_span_labels(queue.get_current_record(store)) == expected
    queue.store_record(TaggedText(text, [Span(10, 13, "PRODUCT")]), store)
    stored_spans = [get_span_labels(record) for record in store.list_for_model("ner-en")]
    assert stored_spans == [[("Bob", "PRODUCT")]] * 2


def test_retained_memory_is_independent_of_row_length(create_results, store):
    lines = [f"row {index} {'word ' * 400}" for index in range(2000)]
    create_results("classify", "topics:a,b", lines[:1], classify_by_length)  # fills the caches
    tracemalloc.start()
    try:
        results = create_results("classify", "topics:a,b", lines, classify_by_length)
        queue = ReviewQueue(results, store)
        gc.collect()
        retained_bytes, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert retained_bytes < sum(map(len, lines)) / 10
    assert len(queue) == len(lines)
    assert results.rows[1999].record.text.startswith("row 1999 ")


@pytest.mark.parametrize(
    ("typed_name", "expected_label"),
    [
        ("system", "System"),
        (" SYSTEM ", "System"),
        ("weather", "Weather"),
        ("\u1100\u1167\u11bc\u110c\u1166", "경제"),
        ("billing", "Billing"),
        ("Economy", "Economy"),
    ],
)
def test_typed_label_resolves_to_existing_spelling(store, typed_name, expected_label):
    reference = "topics:Weather,경제"
    store.add("classify", reference, ClassifiedText("It is down", "System"))
    store.add("classify", "headlines-ko", ClassifiedText("청구서가 왔다", "Billing"))
    editor = TopicEditor(store, "classify", reference, ClassifiedText("It is slow", "경제"))
    assert editor.handle_action({"new": typed_name}, get_translator("en"))
    assert store.find_record(reference, "It is slow").label == expected_label
