"""Training from encoders of other families than BERT."""

import pytest

import seqdemo
from seqdemo.models.engines.factory import create_reference_engine
from seqdemo.models.serialization import write_artifact
from seqdemo.tasks.registry import create_predictor
from seqdemo.training.config import TrainingConfig
from seqdemo.training.trainer import train_model
from tests.samples import SAMPLE_RECORDS


@pytest.mark.parametrize(
    ("architecture", "mode"),
    [
        ("Electra", "adapter"),
        ("DistilBert", "adapter"),
        ("MPNet", "adapter"),
        ("ModernBert", "adapter"),
        ("ModernBert", "full"),
    ],
)
def test_fine_tuned_encoder_survives_a_round_trip(save_tiny_model, tmp_path, architecture, mode):
    records = SAMPLE_RECORDS["ner"]
    config = TrainingConfig(
        mode=mode,
        epochs=20,
        learning_rate=3e-3,
        head_learning_rate=5e-3,
        batch_tokens=256,
        noise=0,
        patience=20,
    )
    base = save_tiny_model(f"{architecture}Model")
    artifact = train_model("tuned", "ner", records, records, base, config)
    write_artifact(artifact, tmp_path / "tuned")
    texts = [record.text for record in records]

    def list_entities(results):
        return [[(span.start, span.end, span.label) for span in result.spans] for result in results]

    assert list_entities(seqdemo.load(str(tmp_path / "tuned"))(texts)) == list_entities(records)
    # Without its encoder weights the model answers differently, so they were trained and are used.
    weights = artifact.weights["main"]
    scores = create_predictor(artifact, create_reference_engine).predict(texts)
    artifact.weights["main"] = {name: weights[name] for name in weights if name.startswith("head.")}
    assert create_predictor(artifact, create_reference_engine).predict(texts) != scores
