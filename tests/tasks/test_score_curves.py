"""A score component with a projection and a curve for each combination of languages."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import seqdemo
from seqdemo.cli.main import main
from seqdemo.data.records import SentencePair
from seqdemo.evaluation.evaluator import evaluate_model
from seqdemo.inference.model import Model
from seqdemo.models.architecture import get_head_shapes
from seqdemo.models.card import PROJECTED_EMBEDDING_HEAD, ComponentConfig, ModelArtifact
from seqdemo.models.registry import load_artifact
from seqdemo.models.serialization import write_artifact
from seqdemo.tasks.registry import create_predictor
from seqdemo.tasks.score_curves import convert_to_scores, convert_to_target, count_korean_texts
from seqdemo.training.config import TrainingConfig
from seqdemo.training.lora import initialize_weights
from seqdemo.training.trainer import train_model
from tests.conftest import TINY_CONFIG
from tests.samples import SAMPLE_RECORDS

CURVES = {
    "en-en": [[0, 0], [0.9, 1], [1, 5]],
    "en-ko": [[0, 0], [0.2, 4], [1, 5]],
    "ko-ko": [[0, 0], [0.5, 2], [1, 5]],
}
CONFIG = ComponentConfig("", "embedding", [], cosine_power=2, score_curves=CURVES)
TEXTS = ["Ann sings", "Ann never sings", "민수", "Oslo 2020", "민수 sings", "Ann sings"]


@pytest.fixture(scope="module")
def model_directory(tiny_models, tmp_path_factory):
    base = load_artifact(tiny_models["similarity"])
    config = replace(
        base.card.components["score"], head=PROJECTED_EMBEDDING_HEAD, score_curves=CURVES
    )
    head = initialize_weights(get_head_shapes(config.head, TINY_CONFIG["hidden_size"], 0), seed=0)
    weights = base.weights["score"] | {name: head[name].astype(np.float16) for name in head}
    card = replace(base.card, components={"score": config})
    directory = tmp_path_factory.mktemp("curves") / "model"
    write_artifact(ModelArtifact(card, {"score": weights}), directory)
    return str(directory)


def test_languages_select_curve():
    assert convert_to_scores(CONFIG, np.full(3, 0.45), [0, 1, 2]).tolist() == [0.5, 4.3125, 1.8]
    assert count_korean_texts(["Our guest this week was 김하늘.", "새 iPhone 샀어", "2020"]) == 1


def test_component_without_curves_uses_power():
    config = replace(CONFIG, score_curves={})
    assert convert_to_scores(config, np.array([-0.5, 0.8]), 1).tolist() == [0, 3.2]
    assert convert_to_target(config, 3.2, ("a", "b")) == pytest.approx(0.64)


@pytest.mark.parametrize("pair", [("a", "b"), ("a", "가"), ("가", "나")])
def test_training_target_inverts_curve(pair):
    cosine = np.sqrt(convert_to_target(CONFIG, 3, pair))
    assert convert_to_scores(CONFIG, cosine, count_korean_texts(pair)) == pytest.approx(3)


def test_list_operations_match_pair_scores(model_directory):
    model = seqdemo.load(model_directory)
    expected = np.array([[model(first, second).similarity for second in TEXTS] for first in TEXTS])
    embedder = model.get_embedder()
    assert embedder.compute_similarity_matrix(TEXTS) == pytest.approx(expected, abs=1e-3)
    assert embedder.score_against_query(TEXTS[2], TEXTS) == pytest.approx(expected[2], abs=1e-3)
    duplicates = model.duplicates(TEXTS, min_similarity=0)
    assert len(duplicates) == len(TEXTS) - 1
    for index, neighbor_index, score in duplicates:
        assert neighbor_index == expected[index, :index].argmax()
        assert score == pytest.approx(expected[index, neighbor_index], abs=1e-3)


def test_exported_script_applies_projection_and_curves(model_directory, tmp_path):
    assert main(["export", model_directory, str(tmp_path / "out")]) == 0
    pair = ("민수 sings", "Ann never sings")
    output = subprocess.check_output([sys.executable, tmp_path / "out" / "predict.py", *pair])
    expected = seqdemo.load(model_directory)(*pair).similarity
    assert json.loads(output)["similarity"] == pytest.approx(expected, abs=0.05)


def test_fine_tuning_keeps_projection_and_learns_through_curves(model_directory):
    base = load_artifact(model_directory)
    records = [SentencePair("Ann sings", "Oslo 2020", 3.0), SentencePair("민수", "Ann votes", 2.0)]
    config = TrainingConfig(epochs=60, learning_rate=3e-3, noise=0, patience=60)
    artifact = train_model("m", "similarity", records, records, base, config)
    assert artifact.card.components["score"].score_curves == CURVES
    for name in ("head.reduce.weight", "head.expand.weight"):
        assert np.array_equal(artifact.weights["score"][name], base.weights["score"][name])
    assert evaluate_model(Model(create_predictor(artifact)), records).scores["mae"] < 0.6


def test_other_task_drops_projection_and_curves(model_directory):
    records = SAMPLE_RECORDS["classify"]
    base = load_artifact(model_directory)
    artifact = train_model("m", "classify", records, records, base, TrainingConfig(epochs=1))
    assert not artifact.card.components["main"].score_curves
    assert "head.reduce.weight" not in artifact.weights["main"]
