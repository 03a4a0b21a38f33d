"""Models in the transformers format, and their parity with transformers itself."""

from pathlib import Path

import pytest
import tokenizers
import torch
import transformers

import seqdemo
from seqdemo.inference.model import Model
from seqdemo.models.engines.factory import create_reference_engine
from seqdemo.models.engines.transformers_encoder import build_mask_inputs
from seqdemo.models.registry import load_artifact
from seqdemo.tasks.registry import create_predictor
from tests.engines import FAST_ENGINES
from tests.samples import get_span_labels

ARCHITECTURES = [
    "Bert",
    "Roberta",
    "XLMRoberta",
    "DebertaV2",
    "Electra",
    "DistilBert",
    "MPNet",
    "ModernBert",
]


def predict_with_transformers(directory, class_name, *texts):
    tokenizer = tokenizers.Tokenizer.from_file(str(Path(directory, "tokenizer.json")))
    encoding = tokenizer.encode(*texts)
    model = getattr(transformers, class_name).from_pretrained(directory).eval()
    batch = {
        "mask": torch.tensor([encoding.attention_mask]),
        "segments": torch.tensor([encoding.type_ids]),
    }
    output = model(torch.tensor([encoding.ids]), **build_mask_inputs(model, batch))
    return output.logits[0].softmax(-1).detach()


def load_fp32_model(directory):
    return Model(create_predictor(load_artifact(directory), create_reference_engine))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_entailment_labels_follow_config_order(save_tiny_model, architecture):
    class_name = f"{architecture}ForSequenceClassification"
    labels = ["CONTRADICTION", "ENTAILMENT", "NEUTRAL"]
    directory = save_tiny_model(class_name, labels)
    pair = ("Ann ran.", "Bob sat")
    probabilities = predict_with_transformers(directory, class_name, *pair).tolist()
    expected = dict(zip(map(str.lower, labels), probabilities, strict=True))
    assert load_fp32_model(directory)(*pair).scores == pytest.approx(expected, abs=1e-4)
    assert seqdemo.load(directory)(*pair).scores == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_word_gets_tag_of_first_token(save_tiny_model, architecture):
    class_name = f"{architecture}ForTokenClassification"
    labels = ["B-A", "B-B", "B-C"]
    directory = save_tiny_model(class_name, labels)
    first_token_indexes = [1, 4, 7]
    word_offsets = [0, 4, 8]
    probabilities = predict_with_transformers(directory, class_name, "Ann saw Rome")
    scores, label_ids = probabilities[first_token_indexes].max(1)
    spans = load_fp32_model(directory)("Ann saw Rome").spans
    assert [(span.start, span.label) for span in spans] == [
        (offset, labels[label_id].removeprefix("B-"))
        for offset, label_id in zip(word_offsets, label_ids, strict=True)
    ]
    assert [span.score for span in spans] == pytest.approx(scores.tolist(), abs=1e-3)


@pytest.mark.parametrize("engine_factory", FAST_ENGINES)
@pytest.mark.parametrize("architecture", ["DebertaV2", "MPNet"])
def test_relative_positions_in_long_and_batched_pairs(
    save_tiny_model, architecture, engine_factory
):
    class_name = f"{architecture}ForSequenceClassification"
    directory = save_tiny_model(class_name, ["entailment", "neutral", "contradiction"])
    pairs = [("Ann saw Rome, " * 22, "Bob sat, and Ann ran, " * 14), ("Ann", "Bob"), ("Bob", "Ann")]
    fp32_results = load_fp32_model(directory)(pairs)
    fast_results = create_predictor(load_artifact(directory), engine_factory).predict(pairs)
    for pair, fp32_result, fast_result in zip(pairs, fp32_results, fast_results, strict=True):
        expected = predict_with_transformers(directory, class_name, *pair).tolist()
        assert list(fp32_result.scores.values()) == pytest.approx(expected, abs=1e-4)
        assert fast_result.scores == pytest.approx(fp32_result.scores, abs=0.02)


def test_upos_labels_select_pos_task(save_tiny_model):
    model = seqdemo.load(save_tiny_model("BertForTokenClassification", ["NOUN", "VERB"]))
    result = model("Ann saw Rome.")
    assert [word for word, _ in get_span_labels(result)] == ["Ann", "saw", "Rome", "."]
    assert result.sentences == [(0, 13)]


@pytest.mark.parametrize(
    ("class_name", "expected_code"),
    [
        ("BertModel", "models.no_trained_head"),
        ("BertForMaskedLM", "models.no_trained_head"),
        ("BertForSequenceClassification", "models.unsupported_labels"),
    ],
)
def test_untrained_model_error_suggests_fine_tuning(save_tiny_model, class_name, expected_code):
    with pytest.raises(seqdemo.UserError, match="seqdemo train") as raised:
        seqdemo.load(save_tiny_model(class_name))
    assert raised.value.code == expected_code


def test_loads_hub_model_by_id():
    result = seqdemo.load("dslim/bert-base-NER")("Wojciech Szczęsny joined Fiorentina.")
    assert get_span_labels(result) == [("Wojciech Szczęsny", "PER"), ("Fiorentina", "ORG")]
