"""Training, storage and prediction of the linear, character CNN and BiLSTM architectures."""

import json
import subprocess
import sys

import numpy as np
import pytest

import seqdemo
from seqdemo.cli.main import main
from seqdemo.data.records import ClassifiedText, Span, TaggedText, get_model_input
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.evaluation.evaluator import evaluate_model
from seqdemo.inference.linear_features import explain_linear_decisions, get_top_features
from seqdemo.models.char_cnn import CharacterTokenizer
from seqdemo.models.engines.factory import create_reference_engine
from seqdemo.models.registry import find_model_directory, load_artifact
from seqdemo.tasks.registry import create_predictor
from seqdemo.training.linear import train_linear_model
from tests.files import write_records
from tests.samples import SAMPLE_RECORDS

NON_TRANSFORMER_CASES = [
    (architecture, task)
    for task, spec in TASK_SPECS.items()
    for architecture in spec.architectures
    if architecture != "transformer"
]
EDGE_CASE_TEXTS = ["", "?", "x", "🙂 Ann. 민수! " * 400]


@pytest.fixture
def dataset_path(tmp_path):
    return tmp_path / "rows.jsonl"


@pytest.fixture
def run_train_command(dataset_path, encoder):
    """A function that trains the model "m" on the sample records, and returns the exit code."""

    def run_command(architecture, task, *extra_arguments):
        write_records(SAMPLE_RECORDS[task], dataset_path)
        arguments = ["train", task, str(dataset_path), "--name", "m", "--arch", architecture]
        if architecture == "bilstm-head":
            arguments += ["--base", encoder, "--learning-rate", "3e-3"]
        return main([*arguments, *extra_arguments])

    return run_command


@pytest.mark.parametrize(("architecture", "task"), NON_TRANSFORMER_CASES)
def test_train_save_load_predict(run_train_command, dataset_path, architecture, task, capsys):
    records = SAMPLE_RECORDS[task]
    assert run_train_command(architecture, task) == 0
    model = seqdemo.load("m")
    assert model.card.architecture == architecture
    suffixes = {path.suffix for path in find_model_directory("m").iterdir()}
    assert suffixes == {".json", ".safetensors"}
    assert evaluate_model(model, records).main_score >= 80

    inputs = [get_model_input(record) for record in records]
    if TASK_SPECS[task].takes_pairs:
        inputs += [(text, "Ann") for text in EDGE_CASE_TEXTS]
    else:
        inputs += EDGE_CASE_TEXTS
    reference_predictor = create_predictor(load_artifact("m"), create_reference_engine)
    for model_input, expected in zip(inputs, reference_predictor.predict(inputs), strict=True):
        prediction = model(model_input).record
        if isinstance(prediction, TaggedText):
            assert prediction == expected
        else:
            assert prediction.scores == pytest.approx(expected.scores, abs=0.05)

    capsys.readouterr()
    assert main(["evaluate", "m", str(dataset_path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["rows"] == len(records)
    assert main(["teach", "m", str(dataset_path), "--name", "n"]) == 2
    assert "only transformers are taught" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("char-cnn", "ner"), "Choose transformer or linear"),
        (("linear", "ner", "--base", "ner-en"), "Leave --base out"),
        (("svm", "ner"), "no architecture"),
    ],
)
def test_rejects_incompatible_arguments(run_train_command, capsys, arguments, message):
    assert run_train_command(*arguments) == 2
    assert message in capsys.readouterr().err


def test_linear_trainer_does_not_import_torch():
    code = "import sys, seqdemo.training.linear; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_linear_feature_contributions_sum_to_prediction():
    records = [
        ClassifiedText(f"{subject} {verb}", verb)
        for subject in "abcdef"
        for verb in ("sings", "runs")
    ]
    artifact = train_linear_model("m", "classify", records, records)
    predictor = create_predictor(artifact)
    top_features = get_top_features(predictor, "sings")
    assert (top_features[0][0], top_features[-1][0]) == ("sings", "runs")
    [decision] = explain_linear_decisions(predictor, "a runs")
    [prediction] = predictor.predict(["a runs"])
    bias = artifact.weights["main"]["words.bias"]
    margin = 2 * (sum(weight for _, weight in decision.features) + bias[0])
    assert (decision.output, decision.features[0][0]) == ("runs", "runs")
    assert prediction.scores["runs"] == pytest.approx(1 / (1 + np.exp(-margin)), abs=0.01)


def test_linear_pos_tagger_splits_contractions():
    def build_contraction(verb):
        text = f"{verb}n't"
        spans = [Span(0, len(verb), "AUX"), Span(len(verb), len(text), "PART")]
        return TaggedText(text, spans, [(0, len(text))])

    verbs = "do does did is was were has had could would should".split()
    records = [build_contraction(verb) for verb in verbs]
    predictor = create_predictor(train_linear_model("m", "pos", records, records))
    decisions = explain_linear_decisions(predictor, "mustn't")
    tagged_words = [(decision.text, decision.output) for decision in decisions]
    assert tagged_words == [("must", "AUX"), ("n't", "PART")]


def test_character_tokenizer_decomposes_jamo_and_indexes_sentences():
    tokenizer = CharacterTokenizer()
    inputs = tokenizer.build_inputs(tokenizer.tokenize("한. Go").ids)
    assert inputs["sentence"].tolist() == [0] * 5 + [1] * 3
