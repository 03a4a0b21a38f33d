"""The head of ner-fast, with random weights on a tiny encoder."""

import pytest

from recipes.student_training import StudentTrainer
from seqdemo.deployment.export_checks import UnsupportedExportError
from seqdemo.deployment.transformers_export.workflow import export_transformers
from seqdemo.evaluation.metrics import score_entities
from seqdemo.models.card import CONVOLUTION_HEAD, ComponentConfig, ModelArtifact, ModelCard
from seqdemo.models.engines.cache import fetch_encoder
from seqdemo.models.engines.factory import create_reference_engine
from seqdemo.models.engines.onnx_engine import OnnxEngine
from seqdemo.models.serialization import write_artifact
from seqdemo.progress import ignore_progress
from seqdemo.tasks.ner import build_outputs
from seqdemo.tasks.registry import create_predictor
from tests.engines import FAST_ENGINES
from tests.samples import SAMPLE_RECORDS, get_span_labels

RECORDS = SAMPLE_RECORDS["ner"]
TEXTS = [record.text for record in RECORDS]
EPOCH_COUNT = 12


@pytest.fixture(scope="module")
def student(encoder, tmp_path_factory):
    """A model from the recipe's loop, which resumes from its checkpoint at each epoch."""
    config = ComponentConfig(encoder, CONVOLUTION_HEAD, build_outputs(RECORDS))
    checkpoint_path = tmp_path_factory.mktemp("student") / "checkpoint"
    for epoch in range(EPOCH_COUNT):
        trainer = StudentTrainer(fetch_encoder(config, ignore_progress), config, checkpoint_path)
        assert trainer.epoch_count == epoch
        trainer.train_epoch(RECORDS, 2, 2)
    card = ModelCard("student", "ner", [], {"main": config})
    return ModelArtifact(card, {"main": trainer.export_weights()})


@pytest.mark.parametrize("engine_factory", [create_reference_engine, *FAST_ENGINES])
def test_packed_training_transfers_to_each_engine(student, engine_factory):
    predictions = create_predictor(student, engine_factory).predict(TEXTS)
    assert score_entities(RECORDS, predictions).main_score > 90


def test_padding_does_not_change_scores(student):
    predictor = create_predictor(student, create_reference_engine)
    [alone] = predictor.predict(["Ann"])
    padded, _ = predictor.predict(["Ann", TEXTS[0]])
    assert alone.spans
    assert get_span_labels(padded) == get_span_labels(alone)
    assert padded.spans[0].score == pytest.approx(alone.spans[0].score, abs=2e-4)


def test_onnx_result_is_independent_of_its_batch(student):
    predictor = create_predictor(student, OnnxEngine)
    texts = [*TEXTS, "A"]  # shorter than the widest convolution
    assert predictor.predict(texts * 3) == [predictor.predict([text])[0] for text in texts] * 3


def test_transformers_export_is_refused(student, tmp_path):
    write_artifact(student, tmp_path / "student")
    with pytest.raises(UnsupportedExportError) as raised:
        export_transformers(str(tmp_path / "student"), tmp_path / "export")
    assert raised.value.code == "export.unsupported_convolutions"
    assert not (tmp_path / "export").exists()
