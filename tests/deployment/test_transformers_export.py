"""Exports that transformers and sentence-transformers load."""

import json

import numpy as np
import pytest
import regex
import transformers
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer, models

import seqdemo
from seqdemo.cli.main import main
from seqdemo.data.records import ClassifiedText, Span, TaggedText
from seqdemo.deployment.export_checks import UnsupportedExportError
from seqdemo.deployment.transformers_export import texts
from seqdemo.deployment.transformers_export.component import Agreement
from seqdemo.deployment.transformers_export.report import ExportReport
from seqdemo.deployment.transformers_export.token_targets import TaggedExample
from seqdemo.deployment.transformers_export.vocabulary import (
    disable_tokens,
    find_boundary_crossing_tokens,
)
from seqdemo.deployment.transformers_export.workflow import export_transformers
from seqdemo.errors import Message
from seqdemo.models.architecture import get_head_shapes
from seqdemo.models.card import ComponentConfig, ModelArtifact, ModelCard
from seqdemo.models.encoder import Encoder
from seqdemo.models.engines.factory import create_reference_engine
from seqdemo.models.hub import ModelSource
from seqdemo.models.registry import load_artifact
from seqdemo.models.serialization import write_artifact
from seqdemo.models.tokenization import SubwordTokenizer, load_tokenizer
from seqdemo.tasks.characters import CharacterEncoding
from seqdemo.tasks.registry import create_predictor
from seqdemo.training.teaching.workflow import teach_model
from seqdemo.workspace.corrections import OWNER_CORRECTIONS
from tests.conftest import TINY_CONFIG
from tests.deployment.exported_models import create_random_layer, save_variant
from tests.samples import SAMPLE_RECORDS, get_span_labels

HIDDEN_SIZE = TINY_CONFIG["hidden_size"]
TEXTS = ["Ann sings", "민수 runs and runs", "Kim votes in Oslo, and Bob never sings."]


@pytest.fixture(autouse=True)
def small_budgets(monkeypatch):
    monkeypatch.setattr(texts, "_FIT_TOKENS", 2000)
    monkeypatch.setattr(texts, "_HELD_OUT_TOKENS", 500)


def predict_in_fp32(name, inputs):
    return create_predictor(load_artifact(name), create_reference_engine).predict(inputs)


def predict_scores(directory, inputs):
    outputs = transformers.pipeline("text-classification", str(directory))(
        inputs, top_k=None, batch_size=2
    )
    return [{item["label"]: item["score"] for item in output} for output in outputs]


@pytest.mark.parametrize("family", ["Bert", "XLMRoberta", "Electra", "DistilBert", "DebertaV2"])
def test_mean_pooled_classifier_is_exact(save_tiny_model, tmp_path, family):
    labels = ["a", "b", "c"]
    config = ComponentConfig(save_tiny_model(f"{family}Model"), "mean", labels, layer_count=1)
    weights = {"0.qkv.weight.a": np.full((2, HIDDEN_SIZE), 0.1, np.float32)}
    weights["0.qkv.weight.b"] = np.linspace(-1, 1, 6 * HIDDEN_SIZE, dtype=np.float32).reshape(-1, 2)
    weights |= create_random_layer("head.out", 3, HIDDEN_SIZE)
    weights |= create_random_layer("head.taught", 3, HIDDEN_SIZE, 0.1)
    weights |= create_random_layer("head.taught.keys", 2, HIDDEN_SIZE)
    weights |= create_random_layer("head.taught.values", 3, 2)
    card = ModelCard("model", "classify", labels, {"main": config}, ["en"])
    write_artifact(ModelArtifact(card, {"main": weights}), tmp_path / "model")
    export_transformers(str(tmp_path / "model"), tmp_path / "out")
    expected = predict_in_fp32(str(tmp_path / "model"), TEXTS)
    for record, scores in zip(expected, predict_scores(tmp_path / "out", TEXTS), strict=True):
        assert scores == pytest.approx(record.scores, abs=0.005)


def test_taught_classifier_keeps_corrections_and_omits_their_text(tiny_models, tmp_path):
    correction = ClassifiedText("Zxqvw sings 4111222233334444", "opera")
    teach_model("opera", tiny_models["classify"], [correction])
    OWNER_CORRECTIONS.add("classify", "opera", correction)
    export_transformers("opera", tmp_path / "out")
    inputs = [correction.text, "Bob runs", "Kim votes"]
    labels = [max(scores, key=scores.get) for scores in predict_scores(tmp_path / "out", inputs)]
    assert labels == ["opera", "sport", "politics"]
    for path in (tmp_path / "out").iterdir():
        assert not regex.search(rb"(?i)zxqvw|4111222233334444", path.read_bytes())


@pytest.mark.parametrize("task", ["ner", "pos"])
def test_tagger_is_fitted_and_measured_on_input(tiny_models, tmp_path, capsys, monkeypatch, task):
    # The input fills the budget, since the tiny model's answers on bundled text are noise.
    monkeypatch.setattr(texts, "_FIT_TOKENS", 500)
    monkeypatch.setattr(texts, "_TAGGER_PRIVATE_FRACTION", 1)
    input_path = tmp_path / "texts.txt"
    suffixes = [".", ",", "..", ",.", ",,"]
    lines = [record.text[:-1] + suffix for record in SAMPLE_RECORDS[task] for suffix in suffixes]
    input_path.write_text("\n".join(lines), encoding="utf-8")
    options = ["--format", "transformers", "--input", str(input_path)]
    assert main(["export", tiny_models[task], str(tmp_path / "out"), *options]) == 0
    assert regex.search(r"Agreement.* of 15 held-out texts", capsys.readouterr().out)
    text = "Kim saw Oslo."
    expected = get_span_labels(seqdemo.load(tiny_models[task])(text))
    pipeline = transformers.pipeline("token-classification", str(tmp_path / "out"))
    assert [
        (text[span["start"] : span["end"]], span["entity_group"])
        for span in pipeline(text, aggregation_strategy="simple")
    ] == expected


def test_morpheme_features_are_added_to_token_embeddings(tiny_models, encoder, tmp_path):
    shapes = get_head_shapes("morphemes", HIDDEN_SIZE, 1)
    weights = {
        name: np.full(shapes[name], 0.25, np.float32) for name in ("head.marks", "head.morphemes")
    }
    config = {"head": "morphemes"}
    name = save_variant(tiny_models["ner"], tmp_path / "model", weights=weights, config=config)
    export_transformers(name, tmp_path / "out")
    original, exported = (
        Encoder.fetch(ModelSource(path)).embedding_table
        for path in (encoder, str(tmp_path / "out"))
    )
    token_ids = load_tokenizer(ModelSource(encoder)).tokenize("민수 saw").ids
    assert (exported - original)[token_ids] == pytest.approx(0.5, abs=1e-5)  # two features each


def test_embedder_matches_in_sentence_transformers(tiny_models, tmp_path):
    weights = create_random_layer("head.reduce", 8, HIDDEN_SIZE)
    weights |= create_random_layer("head.expand", HIDDEN_SIZE, 8)
    weights |= create_random_layer("head.taught", HIDDEN_SIZE, HIDDEN_SIZE, 0.1)
    config = {"head": "projected-embedding", "prompt": "query. ", "cosine_power": 2}
    name = save_variant(tiny_models["similarity"], tmp_path / "model", "score", weights, config)
    report = export_transformers(name, tmp_path / "out")
    assert report.agreements[""].score >= 95
    [expected] = predict_in_fp32(name, [TEXTS[:2]])
    model = SentenceTransformer(str(tmp_path / "out"), device="cpu")
    cosine = model.similarity(*model.encode(TEXTS[:2])).item()
    curves = json.loads((tmp_path / "out" / "score_curves.json").read_bytes())
    score = np.interp(cosine, curves["cosine"], curves["en-ko"])
    assert score == pytest.approx(expected.similarity, abs=0.001)
    reloaded = seqdemo.load(str(tmp_path / "out"))(*TEXTS[:2])
    assert reloaded.similarity == pytest.approx(expected.similarity, abs=0.1)


def test_entailment_component_is_a_subdirectory(tiny_models, tmp_path):
    records = SAMPLE_RECORDS["similarity"]
    pairs = [(record.sentence1, record.sentence2) for record in records]
    report = export_transformers(tiny_models["similarity"], tmp_path / "out", pairs)
    assert list(report.agreements) == ["", "entailment"]
    inputs = [{"text": first, "text_pair": second} for first, second in pairs]
    scores = predict_scores(tmp_path / "out" / "entailment", inputs)
    assert [max(row, key=row.get) for row in scores] == [record.label for record in records]


def test_hub_classifier_is_unchanged(save_tiny_model, tmp_path):
    name = save_tiny_model("RobertaForSequenceClassification", ["yes", "no"])
    export_transformers(name, tmp_path / "out")
    expected = predict_in_fp32(name, TEXTS)
    for record, scores in zip(expected, predict_scores(tmp_path / "out", TEXTS), strict=True):
        assert scores == pytest.approx(record.scores, abs=1e-4)


def test_model_without_stock_form_is_refused(tiny_models, save_tiny_model, tmp_path):
    modern_name = save_tiny_model("ModernBertForSequenceClassification", ["yes", "no"])
    for name, code in [(tiny_models["sections"], "task"), (modern_name, "encoder")]:
        with pytest.raises(UnsupportedExportError) as raised:
            export_transformers(name, tmp_path / "out")
        assert raised.value.code == f"export.unsupported_{code}"
        assert not (tmp_path / "out").exists()


def test_report_names_a_missed_target():
    description = Message("export.label_agreement", score=94.0, count=50)
    for score, codes in [(94.0, ["export.below_target"]), (95.0, [])]:
        messages = ExportReport({"": Agreement(score, 95, description)}, []).list_messages()
        assert [message.code for message in messages] == [description.code, *codes]


def test_held_out_texts_are_disjoint_and_exclude_corrections(tiny_models, encoder):
    card = load_artifact(tiny_models["classify"]).card
    inputs = [f"Ann sings {number}" for number in range(60)]
    selected = texts.select_texts(
        card, load_tokenizer(ModelSource(encoder)), inputs[:8], inputs * 2
    )
    assert len(selected.held_out) == 13
    assert sorted(selected.private + selected.held_out) == sorted(inputs)
    assert set(inputs[:8]) <= set(selected.private)


@pytest.mark.parametrize("model_type", ["Unigram", "BPE", "WordPiece"])
def test_token_with_particle_is_split(model_type):
    tokens = ["[UNK]", "a", "국", "원", "의", "민", "국의", "원의", "민의"]
    if model_type == "Unigram":
        model = models.Unigram([(token, -1.0) for token in tokens], 0)
    elif model_type == "BPE":
        vocabulary = {token: index for index, token in enumerate(tokens)}
        model = models.BPE(vocabulary, [tuple(token) for token in tokens[-3:]])
    else:
        vocabulary = {token: index for index, token in enumerate([*tokens, "##의"])}
        model = models.WordPiece(vocabulary, unk_token="[UNK]")
    backend = Tokenizer(model)
    records = [TaggedText(text, [Span(0, 1, "ORG")]) for text in ("국의", "국의", "원")]
    examples = [
        TaggedExample(
            record.text,
            CharacterEncoding.from_text(record.text, SubwordTokenizer(backend)),
            np.zeros(0),
            record.spans,
        )
        for record in records
    ]
    definition = json.loads(backend.to_str())
    disable_tokens(definition, find_boundary_crossing_tokens(backend, examples))
    edited = Tokenizer.from_str(json.dumps(definition))
    assert [len(edited.encode(text)) for text in tokens[-3:]] == [2, 2, 1]
