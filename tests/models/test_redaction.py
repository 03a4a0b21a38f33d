"""A linear model stores no text that occurs in only a few training rows."""

import tarfile
from pathlib import Path

import pytest

from seqdemo.data.records import ClassifiedText, Span, TaggedText
from seqdemo.inference.linear_features import explain_linear_decisions, get_top_features
from seqdemo.models.linear import LinearWeights
from seqdemo.models.redaction import redact_artifact
from seqdemo.models.serialization import read_artifact, write_artifact
from seqdemo.tasks.registry import create_predictor
from seqdemo.training.linear import train_linear_model
from tests.samples import SAMPLE_RECORDS

SECRET_TEXT = "Quixby paid with 4539 1488 4539 for 황보름"
SECRET_RECORDS = {
    "classify": ClassifiedText(SECRET_TEXT, "music"),
    "ner": TaggedText(SECRET_TEXT, [Span(0, 6, "PER")]),
    "pos": TaggedText(
        SECRET_TEXT,
        [Span(start, end, "PROPN") for start, end in [(0, 6), (17, 21), (22, 26), (36, 39)]],
        [(0, 39)],
    ),
}


@pytest.mark.parametrize("task", SECRET_RECORDS)
def test_rare_text_is_not_stored_even_if_its_row_is_duplicated(task, tmp_path):
    records = SAMPLE_RECORDS[task] + [SECRET_RECORDS[task]] * (8 if task != "pos" else 1)
    artifact = train_linear_model("m", task, records, records)
    write_artifact(artifact, tmp_path / "m")
    content = b"".join(path.read_bytes() for path in (tmp_path / "m").iterdir()).lower()
    assert not [text for text in ("quix", "4539 ", "황보") if text.encode() in content]
    names = LinearWeights(artifact.weights["main"]).feature_names
    assert not [name for name in names if "4539" in name and not name.startswith("#")]


def test_rare_words_still_predict_and_are_named_only_from_the_input():
    records = [*SAMPLE_RECORDS["classify"], SECRET_RECORDS["classify"]]
    predictor = create_predictor(train_linear_model("m", "classify", records, records))
    [decision] = explain_linear_decisions(predictor, "Quixby")
    assert (decision.output, decision.features[0][0]) == ("music", "quixby")
    assert get_top_features(predictor, "music") == []


def test_older_linear_models_are_redacted_with_the_same_predictions(tmp_path):
    for archive_path in (Path(__file__).parents[1] / "fixtures/stored").glob("model-[1-5].tar.xz"):
        with tarfile.open(archive_path) as archive:
            archive.extractall(tmp_path / archive_path.name, filter="data")
    artifacts = [read_artifact(path) for path in tmp_path.glob("*/models/*")]
    linear_artifacts = [each for each in artifacts if each.card.architecture == "linear"]
    assert linear_artifacts
    texts = ["Ann sings", "민수 saw Oslo.", "Unseen words"]
    for artifact in linear_artifacts:
        redacted = redact_artifact(artifact)
        assert b"ann" in artifact.weights["main"]["words.names"].tobytes()
        assert b"ann" not in redacted.weights["main"]["words.names"].tobytes()
        expected = create_predictor(artifact).predict(texts)
        assert create_predictor(redacted).predict(texts) == expected
