"""Teaching a built-in model applies its corrections and preserves its other predictions."""

import pytest

import seqdemo
from seqdemo.data.records import ClassifiedText, SentencePair, Span, TaggedText
from seqdemo.evaluation.metrics import is_correct
from seqdemo.training.teaching.catalog import Catalog
from seqdemo.training.teaching.workflow import create_teacher, teach_model
from tests.samples import get_span_labels

CORRECTIONS = {
    "pos-en": [
        TaggedText(
            "Dogs bark.", [Span(0, 4, "NOUN"), Span(5, 9, "NOUN"), Span(9, 10, "PUNCT")], [(0, 10)]
        )
    ],
    "headlines-en": [
        ClassifiedText("Leeds beat Hull in cup final", "sport"),
        ClassifiedText("Apple shares fall", "health"),
    ],
    "similarity": [
        SentencePair("The bill is settled.", "The bill is open.", label="neutral"),
    ],
}
CONTROL_INPUTS = {
    "pos-en": ["The bark of the tree is rough.", "She has two dogs and a cat."],
    "headlines-en": ["Central bank raises interest rates", "Singer announces world tour"],
    "similarity": [
        ("A man is sleeping.", "A man is running."),
        ("The cat is asleep.", "An animal is resting."),
    ],
}


@pytest.mark.parametrize("model_name", CORRECTIONS)
def test_learns_corrections_without_forgetting(model_name):
    teacher = create_teacher(model_name, CORRECTIONS[model_name])
    artifact = teacher.fit(teacher.corrections)
    task = artifact.card.task

    predictions = teacher.predict(artifact, teacher.corrections)
    for correction, prediction in zip(teacher.corrections, predictions, strict=True):
        assert is_correct(task, correction, prediction)

    base_records = [
        result.record for result in seqdemo.load(model_name)(CONTROL_INPUTS[model_name])
    ]
    for base_record, prediction in zip(
        base_records, teacher.predict(artifact, base_records), strict=True
    ):
        if isinstance(prediction, TaggedText):
            assert is_correct(task, base_record, prediction)
        else:
            expected_scores = dict.fromkeys(prediction.scores, 0) | base_record.scores
            assert prediction.scores == pytest.approx(expected_scores, abs=0.2)


def test_listed_common_word_is_marked_only_as_a_name():
    teach_model("m", "ner-en", [], Catalog("App", ["Notion"]))
    model = seqdemo.load("m")
    assert ("notion", "App") in get_span_labels(model("I keep my meeting notes in notion."))
    assert get_span_labels(model("He dismissed the notion that the earth is flat.")) == []
