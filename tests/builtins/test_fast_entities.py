"""ner-fast, on sentences written for these tests."""

import pytest

from seqdemo import load
from seqdemo.data.formats.reading import read_labeled_dataset
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.evaluation.evaluator import evaluate_model
from seqdemo.models.registry import LANGUAGE_ROUTES, load_artifact
from seqdemo.models.tokenization import get_tokenizer_source
from tests.paths import TEST_SETS_DIRECTORY
from tests.samples import get_span_labels


def test_labels_match_ner():
    assert load("ner-fast").card.labels == load("ner").card.labels


def test_hub_files_are_shared_with_ner():
    student, teacher = (
        load_artifact(name).card.components["main"]
        for name in ("ner-fast", LANGUAGE_ROUTES["ner"]["ko"])
    )
    assert (student.encoder, student.revision) == (teacher.encoder, teacher.revision)
    assert get_tokenizer_source(student) == get_tokenizer_source(teacher)


def test_both_languages_and_patterns_in_one_text():
    text = (
        "최유리 대표는 어제 대전에서 700억 원을 투자했다. "
        "Write to Laura Chen at laura@example.com before Monday."
    )
    assert get_span_labels(load("ner-fast")(text)) == [
        ("최유리", "PERSON"),
        ("어제", "DATE"),
        ("대전", "GPE"),
        ("700억 원", "MONEY"),
        ("Laura Chen", "PERSON"),
        ("laura@example.com", "EMAIL"),
        ("Monday", "DATE"),
    ]


@pytest.mark.parametrize(("language", "min_f1"), [("ko", 67), ("en", 75)])
def test_current_text_score_does_not_regress(language, min_f1):
    path = TEST_SETS_DIRECTORY / f"current-{language}.tsv"
    gold = read_labeled_dataset(path, ReadOptions("ner")).records
    assert evaluate_model(load("ner-fast"), gold).main_score > min_f1
