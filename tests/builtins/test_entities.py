"""The shared label set of `ner`, on sentences written for these tests."""

import re

import pytest

from seqdemo import load
from seqdemo.data.contact_patterns import CONTACT_LABELS
from seqdemo.data.formats.reading import read_labeled_dataset
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.records import Span, TaggedText
from seqdemo.evaluation.evaluator import evaluate_model
from seqdemo.i18n import get_translator
from seqdemo.training.jobs.plans import select_default_base
from tests.paths import PROJECT_DIRECTORY, TEST_SETS_DIRECTORY
from tests.samples import get_span_labels

TRAINING_DIRECTORY = PROJECT_DIRECTORY / "recipes" / "written"
NUMERIC_TYPES = ("DATE", "TIME", "MONEY", "PERCENT", "QUANTITY", "ORDINAL", "CARDINAL")


def test_both_languages_have_one_label_set_with_distinct_display_names():
    labels = load("ner-en").card.labels
    assert load("ner-ko-18").card.labels == labels
    assert load("ner").card.labels == [*labels, *CONTACT_LABELS]
    for language in ("en", "ko"):
        translator = get_translator(language)
        names = {translator.get_name("entities", label) for label in load("ner").card.labels}
        assert len(names - {*labels, *CONTACT_LABELS}) == len(labels) + len(CONTACT_LABELS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "최유리 대표는 어제 대전에서 700억 원을 투자해 지분 12%를 샀다.",
            {
                "최유리": "PERSON",
                "어제": "DATE",
                "대전": "GPE",
                "700억 원": "MONEY",
                "12%": "PERCENT",
            },
        ),
        (
            "그룹 레드벨벳이 신곡 '여름 편지'를 부산국제영화제에서 불렀다.",
            {"레드벨벳": "ORG", "여름 편지": "WORK_OF_ART", "부산국제영화제": "EVENT"},
        ),
        ("Sales rose 8%.", {"8%": "PERCENT"}),
        ("버스에서 아이폰 12를 잃어버렸어요.", {"아이폰 12": "PRODUCT"}),
        (
            "I watched Knives Out on my Galaxy Tab.",
            {"Knives Out": "WORK_OF_ART", "Galaxy Tab": "PRODUCT"},
        ),
        (
            "문의는 02-3456-7890이나 help@example.com으로 해 주세요.",
            {"02-3456-7890": "PHONE", "help@example.com": "EMAIL"},
        ),
    ],
)
def test_entity_types(text, expected):
    assert dict(get_span_labels(load("ner")(text))) == expected


def test_patterns_need_no_letters_and_belong_to_the_router():
    result = load("ner")("010-2345-6789")
    assert get_span_labels(result) == [("010-2345-6789", "PHONE")]
    assert result.note() is None
    assert load("ner-en")("Write to ann@example.com.").spans == []


@pytest.mark.parametrize(("language", "min_f1"), [("ko", 78), ("en", 80)])
def test_current_text_score_does_not_regress(language, min_f1):
    path = TEST_SETS_DIRECTORY / f"current-{language}.tsv"
    gold = read_labeled_dataset(path, ReadOptions("ner")).records[::5]
    assert evaluate_model(load("ner"), gold).main_score > min_f1


def read_tagged_names(path):
    spans = re.findall(r"<([^<>]+):([A-Z_]+)>", path.read_text(encoding="utf-8"))
    return {normalize_name(name) for name, label in spans if label not in NUMERIC_TYPES}


def normalize_name(name):
    return name.replace(" ", "").lower()


def test_korean_test_set_shares_no_name_with_written_training_data():
    name_rows = (TRAINING_DIRECTORY / "names_ko.tsv").read_text(encoding="utf-8").splitlines()
    training_names = {normalize_name(row.split("\t")[-1]) for row in name_rows}
    training_names |= read_tagged_names(TRAINING_DIRECTORY / "current_ko.tsv")
    test_names = read_tagged_names(TEST_SETS_DIRECTORY / "current-ko.tsv")
    assert test_names
    assert test_names.isdisjoint(training_names)


@pytest.mark.parametrize(
    ("label", "expected"), [("GPE", "ner-ko-18"), ("LOC", "ner-ko"), ("도시", "ner-ko")]
)
def test_default_korean_base_has_the_types_of_the_dataset(label, expected):
    records = [TaggedText("부산으로 이사했다.", [Span(0, 2, label)])]
    assert select_default_base("ner", records) == expected
