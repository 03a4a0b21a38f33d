"""The ONNX export gives the app's answers, without seqdemo or its other dependencies."""

import json
import subprocess
import sys

import numpy as np
import pytest

import seqdemo
from seqdemo.cli.main import main
from seqdemo.data.records import ClassifiedText, Span, TaggedText
from seqdemo.models import registry
from seqdemo.models.engines import onnx_ops
from seqdemo.models.registry import load_artifact
from seqdemo.training.teaching.workflow import teach_model
from tests.deployment.exported_models import save_variant
from tests.samples import get_span_labels

WRAPPED_TEXT = (
    "Ann saw Rome and Bob saw Oslo and then Kim\nsaw Rome and Ann saw Oslo and then Bob\nsaw Rome."
)
TEXTS = [
    "민수 saw Oslo.",
    "Ann saw Vega.",
    WRAPPED_TEXT,
    "Ａnn\u200b saw ann@example.com, https://example.com/Rome or 010-2345-6789.",
    "ANN SAW ROME.\n\n1. Bob sings.",
    "Kim saw Oslo. " * 70,
    "👩‍👩‍👧",
    "",
]
# Imports only the libraries that the export needs. `regex` must come from its `vendor` directory.
ISOLATED_RUNNER = """
import json, runpy, sys
from importlib.machinery import PathFinder

BLOCKED = "seqdemo torch transformers gradio onnx safetensors pydantic scipy sklearn platformdirs"

class Finder:
    def find_spec(self, name, path, target=None):
        if name in BLOCKED.split():
            raise ModuleNotFoundError(name)
        if name in ("regex", "phonenumbers"):
            spec = PathFinder.find_spec(name, [entry for entry in sys.path if "vendor" in entry])
            assert spec, name
            return spec

sys.meta_path.insert(0, Finder())
script = runpy.run_path(sys.argv[1])
inputs, arguments = json.load(sys.stdin)
records = script["predict_records"](inputs)
print(json.dumps([records, script["predict"](*arguments)]))
"""


@pytest.fixture
def check_parity(tmp_path):
    """A function that exports a model, compares its records, and returns the short form."""

    def export_and_compare(name, inputs=TEXTS, arguments=TEXTS[:1]):
        assert main(["export", name, str(tmp_path / "out")]) == 0
        output = subprocess.check_output(
            [sys.executable, "-I", "-c", ISOLATED_RUNNER, tmp_path / "out" / "predict.py"],
            input=json.dumps([inputs, arguments]).encode(),
        )
        records, summary = json.loads(output)
        assert records == [
            record.to_dict() for record in seqdemo.load(name).predictor.predict(inputs)
        ]
        return summary

    return export_and_compare


def test_tagger_with_patterns_matches_app(tiny_models, tmp_path, check_parity):
    labels = ["EMAIL", "PHONE", "URL"]
    name = save_variant(tiny_models["ner"], tmp_path / "model", pattern_labels=labels)
    summary = check_parity(name, arguments=["민수 saw Oslo. kim@example.com"])
    assert ["kim@example.com", "EMAIL"] in summary


def test_taught_tagger_includes_gazetteer_and_routes(
    tiny_models, tmp_path, monkeypatch, check_parity
):
    routes = {
        language: save_variant(tiny_models["ner"], tmp_path / language, languages=[language])
        for language in ("ko", "en")
    }
    monkeypatch.setitem(registry.LANGUAGE_ROUTES, "ner", routes)
    correction = TaggedText("Ann saw Vega.", [Span(0, 3, "PER"), Span(8, 12, "SHIP")])
    teach_model("ships", "ner", [correction])
    assert load_artifact("ships").card.routes
    summary = check_parity("ships", [*TEXTS, "부산에서 민수. Bob saw Vega."], ["Kim saw Vega."])
    assert ["Vega", "SHIP"] in summary


def test_content_morpheme_tagger_matches_app(tiny_models, tmp_path, check_parity):
    config = {"tags_by_content_morpheme": True}
    name = save_variant(tiny_models["pos"], tmp_path / "model", config=config, languages=["ko"])
    lines = [
        "민수는 어제 부산에서 친구와 함께 한강",
        "에서 찍은 사진을 보며 즐겁게 이야기를",
        "했다.",
    ]
    summary = check_parity(name, [*TEXTS, "\n".join(lines)])
    assert list(map(tuple, summary)) == get_span_labels(seqdemo.load(name)(TEXTS[0]))


def test_taught_classifier_matches_app_with_unsigned_weights(
    tiny_models, monkeypatch, check_parity
):
    # Any limit but 63 selects unsigned weights. With 127, the app's engine overflows without VNNI.
    monkeypatch.setattr(onnx_ops, "get_max_quantized_weight", lambda: 62)
    teach_model("opera", tiny_models["classify"], [ClassifiedText("Ann sings", "opera")])
    assert np.any(load_artifact("opera").weights["main"]["ngrams.weight"])
    assert (
        check_parity("opera", arguments=["Ann sings"]) == seqdemo.load("opera")("Ann sings").scores
    )


def test_section_tagger_labels_each_argument(tiny_models, check_parity):
    sentences = ["Hi Kim.", "Kim sings.", "Kim sings."]
    summary = check_parity(tiny_models["sections"], arguments=sentences)
    assert summary == ["greeting", "body", "closing"]


def test_pair_model_matches_app(tiny_models, check_parity):
    pairs = [(text, "Ann never sings") for text in TEXTS]
    result = seqdemo.load(tiny_models["similarity"])(*pairs[0])
    summary = check_parity(tiny_models["similarity"], pairs, pairs[0])
    assert summary == result.scores | {"similarity": result.similarity}


def test_hub_tagger_without_tokenizer_json_exports(tmp_path):
    assert main(["export", "dslim/bert-base-NER", str(tmp_path / "out")]) == 0
    command = [sys.executable, tmp_path / "out" / "predict.py", "Angela Merkel visited Bratislava."]
    actual = json.loads(subprocess.check_output(command))
    assert actual == [["Angela Merkel", "PER"], ["Bratislava", "LOC"]]
    assert "torch" not in (tmp_path / "out" / "requirements.txt").read_text("utf-8")
