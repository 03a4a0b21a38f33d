"""Dataset checks, augmentation and `train_model`."""

import random
import string
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqdemo.data.augmentation import augment_spacing, pack_sentences
from seqdemo.data.records import ClassifiedText, Span, TaggedText
from seqdemo.data.splits import split_validation
from seqdemo.errors import UserError
from seqdemo.models.registry import load_artifact
from seqdemo.tasks.registry import create_predictor
from seqdemo.training.config import TrainingConfig
from seqdemo.training.data_checks import check_rows
from seqdemo.training.trainer import train_model
from tests.samples import SAMPLE_RECORDS, get_span_labels

ONE_EPOCH_CONFIG = TrainingConfig(epochs=1, noise=0)


@pytest.mark.parametrize(
    ("records", "code", "message"),
    [
        (SAMPLE_RECORDS["classify"][:3], "too_few_rows", "3 usable rows"),
        ([ClassifiedText(str(i), "same") for i in range(20)], "single_label", "second label"),
        ([ClassifiedText("same", str(i)) for i in range(20)], "identical_texts", "--text-column"),
        (
            [ClassifiedText(str(i), str(i)) for i in range(2000)],
            "too_many_labels",
            "2,000 different labels",
        ),
        ([TaggedText(str(i), []) for i in range(20)], "no_spans", "No row has a span"),
    ],
)
def test_rejects_untrainable_records(records, code, message):
    with pytest.raises(UserError, match=message) as raised:
        check_rows(records)
    assert raised.value.code == f"training.{code}"


def test_rejects_english_base_for_korean_text(save_tiny_model):
    records = [ClassifiedText("부산에서 민수", label) for label in "ab"]
    base = save_tiny_model("BertModel", alphabet=string.ascii_letters)
    with pytest.raises(UserError, match="cannot read this text") as raised:
        train_model("m", "classify", records, records, base, ONE_EPOCH_CONFIG)
    assert raised.value.code == "training.unsupported_text"


def test_validation_split_excludes_duplicates_and_singleton_labels():
    records = [ClassifiedText(f"Text {index % 50}", "common") for index in range(200)]
    records += [ClassifiedText(f"rare {index}", str(index)) for index in range(50)]
    training, validation = split_validation(records)
    assert len(training) + len(validation) == len(records)
    assert {record.label for record in validation} == {"common"}
    assert not {record.text for record in training} & {record.text for record in validation}


@given(st.integers(0, 1000))
def test_augmentation_preserves_span_text(seed):
    rng = random.Random(seed)
    record = TaggedText("어제 김 민수 씨가 부산에 갔다.", [Span(3, 7, "PS"), Span(11, 13, "LC")])
    augmented = [augment_spacing(record, rng, noise=10) for _ in range(3)]
    packed_records = pack_sentences(augmented, rng, 0.5)
    span_texts = [
        text.replace(" ", "") for packed in packed_records for text, _ in get_span_labels(packed)
    ]
    assert span_texts == ["김민수", "부산"] * 3


def test_training_continues_from_trained_model(tiny_models):
    records = SAMPLE_RECORDS["ner"][:2]
    base = load_artifact(tiny_models["ner"])
    artifact = train_model("m", "ner", records, records, base, ONE_EPOCH_CONFIG)
    [prediction] = create_predictor(artifact).predict(["Kim saw Oslo."])
    assert get_span_labels(prediction) == [("Kim", "PER"), ("Oslo", "LOC")]


def test_trains_only_components_with_labels(tiny_models):
    base = load_artifact(tiny_models["similarity"])
    records = [replace(pair, label=None) for pair in SAMPLE_RECORDS["similarity"]]
    artifact = train_model("m", "similarity", records, records, base, ONE_EPOCH_CONFIG)
    assert artifact.weights["entailment"] is base.weights["entailment"]
    lora_name = "1.up.weight.b"
    assert (artifact.weights["score"][lora_name] != base.weights["score"][lora_name]).any()


def test_time_limit_ends_training(encoder):
    records = SAMPLE_RECORDS["classify"]
    config = TrainingConfig(epochs=1000, max_minutes=1e-9)
    artifact = train_model("m", "classify", records, records, encoder, config)
    assert artifact.card.training["main"]["epochs"] == 1


def test_divergence_raises_error(encoder):
    records = SAMPLE_RECORDS["classify"]
    config = TrainingConfig(epochs=5, learning_rate=1e38, head_learning_rate=1e38)
    with pytest.raises(UserError, match="diverged") as raised:
        train_model("m", "classify", records, records, encoder, config)
    assert raised.value.code == "training.diverged"
