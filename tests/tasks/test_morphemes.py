"""Morphological analysis, and the tagger head that uses it as features."""

import json
import multiprocessing
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import seqdemo
from seqdemo.cli.main import main
from seqdemo.data.morphology import analyze_morphemes
from seqdemo.data.records import Span, TaggedText
from seqdemo.models.architecture import MORPHEME_FEATURE_COUNT
from seqdemo.models.card import ComponentConfig, ModelArtifact, ModelCard
from seqdemo.models.engines.factory import create_reference_engine
from seqdemo.models.serialization import read_artifact, write_artifact
from seqdemo.progress import ignore_progress
from seqdemo.tasks.characters import CharacterEncoding
from seqdemo.tasks.registry import create_predictor
from seqdemo.training.config import TrainingConfig
from seqdemo.training.teaching.teacher import Teacher
from seqdemo.training.trainer import train_model
from tests.engines import FAST_ENGINES
from tests.samples import awkward_texts, get_span_labels

PROPER_NOUNS = ["서울", "프랑스", "베트남", "런던"]
COMMON_NOUNS = ["학교", "도서관", "놀이터", "병원"]
TRAINING_RECORDS = [
    TaggedText(
        f"어제 {noun}에 갔다.", [Span(3, 3 + len(noun), "LOC")] if noun in PROPER_NOUNS else []
    )
    for noun in PROPER_NOUNS + COMMON_NOUNS
]
UNSEEN_TEXTS = [f"어제 {noun}에 갔다." for noun in ("독일", "공원", "캐나다", "우체국")]


@pytest.fixture(scope="module")
def model_directory(save_tiny_model, tmp_path_factory):
    alphabet = sorted(set("".join(PROPER_NOUNS + COMMON_NOUNS + UNSEEN_TEXTS)) - {" "})
    encoder = save_tiny_model("BertModel", alphabet=alphabet)
    card = ModelCard("", "ner", [], {"main": ComponentConfig(encoder, "morphemes", [])})
    config = TrainingConfig(epochs=40, head_learning_rate=5e-3, noise=0, patience=40)
    artifact = train_model(
        "locations", "ner", TRAINING_RECORDS * 4, TRAINING_RECORDS, ModelArtifact(card, {}), config
    )
    directory = tmp_path_factory.mktemp("morphemes") / "locations"
    write_artifact(artifact, directory)
    return directory


@pytest.mark.parametrize("engine_factory", [create_reference_engine, *FAST_ENGINES])
def test_morpheme_features_distinguish_unseen_proper_nouns(model_directory, engine_factory):
    predictor = create_predictor(read_artifact(model_directory), engine_factory)
    entities = [get_span_labels(record) for record in predictor.predict(UNSEEN_TEXTS)]
    assert entities == [[("독일", "LOC")], [], [("캐나다", "LOC")], []]


def test_derived_models_keep_morpheme_features(model_directory):
    base = read_artifact(model_directory)
    config = TrainingConfig(epochs=1, frozen_layers=1)
    fine_tuned = train_model("fine-tuned", "ner", TRAINING_RECORDS, TRAINING_RECORDS, base, config)
    corrections = [TaggedText("어제 학교에 갔다.", [Span(0, 2, "DATE")])]
    taught = Teacher(base, corrections).fit(corrections)
    for artifact in (fine_tuned, taught):
        entities = get_span_labels(create_predictor(artifact).predict(UNSEEN_TEXTS)[2])
        assert [entity for entity in entities if entity[0] != "어제"] == [("캐나다", "LOC")]
    assert (fine_tuned.weights["main"]["head.marks"] == base.weights["main"]["head.marks"]).all()


def test_exported_script_matches_model(model_directory, tmp_path):
    output_directory = tmp_path / "export"
    assert main(["export", str(model_directory), str(output_directory)]) == 0
    text = " ".join(UNSEEN_TEXTS)
    stdout = subprocess.check_output([sys.executable, output_directory / "predict.py", text])
    expected = get_span_labels(seqdemo.load(str(model_directory))(text))
    assert expected
    assert list(map(tuple, json.loads(stdout))) == expected


@given(text=awkward_texts, max_tokens=st.integers(4, 12))
def test_token_morpheme_feature_matches_first_character(model_directory, text, max_tokens):
    component = seqdemo.load(str(model_directory)).predictor.components["main"]
    tokenizer = component.load(ignore_progress).tokenizer
    encoding = CharacterEncoding.from_text(f"어제 {text} 갔다", tokenizer, "morphemes")
    for window in encoding.build_windows(tokenizer, max_tokens):
        token_indexes, start_indexes = np.unique(window["piece"], return_index=True)
        expected = window["first_morpheme"][start_indexes]
        assert (window["first_marks"][token_indexes] == expected).all()
        assert len(window["last_marks"]) == len(window["ids"])
        assert window["last_morpheme"].max() < MORPHEME_FEATURE_COUNT


def test_batch_analysis_matches_single_analysis():
    long_text = " ".join(UNSEEN_TEXTS * 60)
    texts = [*UNSEEN_TEXTS, "", long_text]
    analyses = analyze_morphemes(texts)
    assert analyses == [analyze_morphemes([text])[0] for text in texts]
    assert analyses[-1][-1] == (len(long_text) - 1, len(long_text), ".", "SF")


@pytest.mark.skipif(sys.platform != "linux", reason="requires fork, which ZeroGPU uses")
def test_analysis_works_in_forked_process():
    expected = analyze_morphemes(UNSEEN_TEXTS)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        result = pool.apply_async(analyze_morphemes, [UNSEEN_TEXTS])
        assert result.get(timeout=60) == expected
