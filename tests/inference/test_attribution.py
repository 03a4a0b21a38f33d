"""Leave-one-out word attribution."""

import pytest

import seqdemo
from seqdemo.inference import occlusion
from seqdemo.models.engines.onnx_engine import OnnxEngine


@pytest.fixture
def input_lengths(monkeypatch):
    """The token count of each input that an engine has run."""
    lengths = []
    run = OnnxEngine.run

    def record_lengths(engine, inputs):
        inputs = list(inputs)
        lengths.extend(len(features["ids"]) for features in inputs)
        return run(engine, inputs)

    monkeypatch.setattr(OnnxEngine, "run", record_lengths)
    return lengths


def test_decisive_word_has_largest_effect(tiny_models):
    explanation = seqdemo.load(tiny_models["classify"]).explain("🙂 Bob, sings!")
    [words] = explanation.to_dict()["words"]
    assert [(word["start"], word["text"]) for word in words] == [(2, "Bob"), (7, "sings")]
    assert words[1]["label"] > max(1, words[0]["label"])


def test_pair_explanation_has_both_effects_and_alignment(tiny_models):
    explanation = seqdemo.load(tiny_models["similarity"]).explain("Ann sings", "Ann never sings")
    assert explanation.aligned_pairs == [(0, 0), (1, 2)]
    assert explanation.effects["similarity"][1][1] < -0.5  # the texts differ only by "never"
    assert explanation.effects["label"][1][1] > 1


def test_word_groups_cover_long_text(tiny_models):
    text = "Ann sings " * 90
    explanation = seqdemo.load(tiny_models["classify"]).explain(text)
    assert " ".join(explanation.get_words(0)) == text.strip()
    assert len(explanation.words[0]) <= 40


def test_long_pair_runs_repeated_windows_once(tiny_models, input_lengths):
    predictor = seqdemo.load(tiny_models["similarity"]).predictor
    pair = (
        " ".join(f"Ann saw {count} people in Oslo." for count in range(6)),
        " ".join(f"Bob never saw {count} people." for count in range(3)),
    )
    groups = [[(0, 3), (4, 7)], [(0, 3)]]
    records = occlusion.predict_pair_occlusions(predictor, pair, groups, lambda *_: None)
    window_count = len(input_lengths)
    input_lengths.clear()
    assert records == predictor.predict([(item.sentence1, item.sentence2) for item in records])
    assert window_count < len(input_lengths)


def test_input_without_prediction_has_no_effects(tiny_models):
    assert seqdemo.load(tiny_models["similarity"]).explain("?", "Ann").effects == {}


def test_rejects_tagger(tiny_models):
    with pytest.raises(seqdemo.UserError, match="ner") as raised:
        seqdemo.load(tiny_models["ner"]).explain("Ann")
    assert raised.value.code == "inference.explanation_unsupported"


def test_rejects_text_over_length_limit(tiny_models):
    with pytest.raises(seqdemo.UserError, match=r"1,001.*1,000") as raised:
        seqdemo.load(tiny_models["classify"]).explain("a" * 1001)
    assert raised.value.code == "inference.explanation_too_long"
