"""Teaching tiny models, mostly through the command line."""

import subprocess
import sys
import zlib
from dataclasses import replace

import numpy as np
import pytest

import seqdemo
from seqdemo.cli.main import main
from seqdemo.data.formats.registry import write_rows
from seqdemo.data.records import ClassifiedText, SentencePair, Span, TaggedText, get_model_input
from seqdemo.data.splits import deduplicate_by_input
from seqdemo.errors import UserError
from seqdemo.evaluation.metrics import is_correct
from seqdemo.models.card import ModelArtifact
from seqdemo.models.engines.factory import create_reference_engine
from seqdemo.models.registry import load_artifact
from seqdemo.models.serialization import write_artifact
from seqdemo.tasks.registry import create_predictor
from seqdemo.training.config import TrainingConfig
from seqdemo.training.jobs.runs import list_runs
from seqdemo.training.teaching.catalog import MAX_NAME_CHARACTERS, Catalog
from seqdemo.training.teaching.estimate import MIN_CORRECTIONS, cross_validate
from seqdemo.training.teaching.workflow import create_teacher, teach_model
from seqdemo.training.trainer import train_model
from tests.files import read_files, write_records
from tests.samples import SAMPLE_RECORDS, get_span_labels

ONE_CORRECTION_LEARNED = "1 of 1. Wrong before: 1."
POS_RECORD = SAMPLE_RECORDS["pos"][0]
DOCUMENT = SAMPLE_RECORDS["sections"][0]
VEGA_AS_SHIP = TaggedText("Ann saw Vega.", [Span(0, 3, "PER"), Span(8, 12, "SHIP")])
VEGA_AS_PERSON = TaggedText("Vega saw Oslo.", [Span(0, 4, "PER"), Span(9, 13, "LOC")])
CORRECTIONS = {
    "ner": TaggedText("Ann saw Rome.", [Span(0, 3, "PER"), Span(8, 12, "TEAM")]),
    "pos": replace(POS_RECORD, spans=[Span(0, 3, "NOUN"), *POS_RECORD.spans[1:]]),
    "sections": replace(DOCUMENT, spans=[Span(0, 7, "title"), *DOCUMENT.spans[1:]]),
    "classify": ClassifiedText("Ann sings", "opera"),
    "similarity": SentencePair("Ann sings", "Ann never sings", 1.0, "neutral"),
}


@pytest.fixture
def teach(tmp_path, capsys):
    """A function that runs `seqdemo teach` on records, and returns its output."""

    def run_teach(base, records, *options, name="m"):
        path = tmp_path / "rows.jsonl"
        write_records(records, path)
        assert main(["teach", base, str(path), "--name", name, *options]) == 0
        return capsys.readouterr().out

    return run_teach


def find_entities(model_name, text):
    return get_span_labels(seqdemo.load(model_name)(text))


@pytest.mark.parametrize("task", CORRECTIONS)
def test_correction_holds_on_both_engines_and_in_fine_tuning(teach, tiny_models, task):
    correction = CORRECTIONS[task]
    base_files = read_files(tiny_models[task])
    assert ONE_CORRECTION_LEARNED in teach(tiny_models[task], [correction])
    assert read_files(tiny_models[task]) == base_files
    assert not list_runs()

    taught = load_artifact("m")
    config = TrainingConfig(epochs=1, learning_rate=1e-9, head_learning_rate=1e-9)
    kept_labels = taught.card.labels
    records = deduplicate_by_input([*SAMPLE_RECORDS[task], correction])
    fine_tuned = train_model("n", task, records, records, taught, config, None, kept_labels)
    for predictor in (
        seqdemo.load("m").predictor,
        create_predictor(taught, create_reference_engine),
        create_predictor(fine_tuned),
    ):
        assert is_correct(task, correction, predictor.predict([get_model_input(correction)])[0])


def test_command_imports_no_torch(tiny_models, tmp_path):
    path = tmp_path / "rows.jsonl"
    write_rows([VEGA_AS_SHIP.to_dict()], path)
    arguments = ["teach", tiny_models["ner"], str(path), "--name", "m"]
    code = f"import sys; from seqdemo.cli.main import main; main({arguments}); print(*sys.modules)"
    words = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "seqdemo.training.teaching.entities" in words
    assert "torch" not in words


@pytest.mark.parametrize(
    ("model_class", "outputs", "correction"),
    [
        (
            "BertForTokenClassification",
            ["O", "B-PER", "I-PER"],
            TaggedText("Ann", [Span(0, 3, "CAT")]),
        ),
        ("BertForSequenceClassification", ["yes", "no"], ClassifiedText("Ann", "maybe")),
    ],
)
def test_transformers_head_is_extended(teach, save_tiny_model, model_class, outputs, correction):
    assert ONE_CORRECTION_LEARNED in teach(save_tiny_model(model_class, outputs), [correction])
    model = seqdemo.load("m")
    assert model.card.components["main"].outputs[: len(outputs)] == outputs
    assert is_correct(model.card.task, correction, model("Ann").record)


def test_word_boundary_is_taught(teach, tiny_models):
    correction = replace(POS_RECORD, spans=[*POS_RECORD.spans[:2], Span(8, 13, "PROPN")])
    assert ONE_CORRECTION_LEARNED in teach(tiny_models["pos"], [correction])


def test_new_labels_that_differ_in_case_are_merged(tiny_models):
    corrections = [
        ClassifiedText(f"Ann sings {index}", label)
        for index, label in enumerate(["opera", "Opera", "MUSIC"])
    ]
    teacher = create_teacher(tiny_models["classify"], corrections)
    assert [record.label for record in teacher.corrections] == ["opera", "opera", "music"]


def test_removed_entity_is_removed_from_other_sentences(teach, tiny_models):
    teach(tiny_models["ner"], [TaggedText("Ann saw Rome.", [Span(0, 3, "PER")])])
    assert find_entities("m", "Bob saw Rome.") == [("Bob", "PER")]
    assert find_entities("m", "Ann saw Oslo.") == [("Ann", "PER"), ("Oslo", "LOC")]


def test_partial_annotation_removes_entities_only_from_its_sentences(teach, tiny_models):
    corrections = [replace(record, spans=[]) for record in SAMPLE_RECORDS["ner"][:4]]
    teach(tiny_models["ner"], corrections)
    assert find_entities("m", "Ann saw Rome.") == []
    assert find_entities("m", "Bob saw Oslo.") == [("Bob", "PER"), ("Oslo", "LOC")]


def test_name_is_kept_until_corrections_label_it_in_two_ways(teach, tiny_models):
    teach(tiny_models["ner"], [VEGA_AS_SHIP])
    teach("m", SAMPLE_RECORDS["ner"][:1], name="n")
    assert Span(8, 12, "SHIP", 1.0) in seqdemo.load("n")("Bob saw Vega.").spans

    teach("n", [VEGA_AS_PERSON], name="o")
    assert Span(8, 12, "SHIP", 1.0) not in seqdemo.load("o")("Bob saw Vega.").spans
    for correction in (VEGA_AS_SHIP, VEGA_AS_PERSON):
        assert is_correct("ner", correction, seqdemo.load("o")(correction.text).record)


def test_teaching_in_rounds_equals_teaching_at_once(tiny_models):
    corrections = [VEGA_AS_SHIP, CORRECTIONS["ner"]]
    teach_model("first", tiny_models["ner"], corrections[:1])
    in_rounds = teach_model("second", "first", corrections).artifact
    at_once = teach_model("direct", tiny_models["ner"], corrections).artifact
    name = "head.taught.weight"
    assert np.allclose(in_rounds.weights["main"][name], at_once.weights["main"][name], atol=1e-3)


def test_legacy_gazetteer_survives_teaching(tiny_models, tmp_path):
    base = load_artifact(tiny_models["ner"])
    outputs = base.card.components["main"].outputs
    biases = np.zeros((len(outputs), 1, 2), np.float16)
    biases[outputs.index("B-LOC"), 0, 0] = biases[outputs.index("I-LOC"), 0, 1] = 99
    keys = np.array([[ord("B"), 3, zlib.crc32(b"Bob")]])
    weights = base.weights["main"] | {"names.keys": keys, "names.weight": biases}
    write_artifact(ModelArtifact(base.card, {"main": weights}), tmp_path / "legacy")
    teach_model("m", str(tmp_path / "legacy"), [VEGA_AS_SHIP])
    assert ("Bob", "LOC") in find_entities("m", "Bob saw Oslo.")


def test_estimate_needs_enough_unseen_corrections(tiny_models):
    corrections = [
        replace(record, spans=[record.spans[0], replace(record.spans[1], label="CITY")])
        for record in SAMPLE_RECORDS["ner"]
    ]
    too_few = corrections[: MIN_CORRECTIONS - 1]
    assert cross_validate(create_teacher(tiny_models["ner"], too_few)) is None

    result = teach_model("m", tiny_models["ner"], corrections)
    estimate = cross_validate(result.teacher)
    assert (estimate.labels, estimate.row_count, estimate.before) == (["CITY"], 12, 0)
    assert estimate.after > 90
    # The taught model is reset before it is refitted, so that it has not seen a held-out row.
    assert cross_validate(create_teacher("m", corrections)).before == 0
    assert cross_validate(create_teacher("m", corrections[1:])) is None


def test_catalog_teaches_type_without_sentences(tiny_models, tmp_path, capsys):
    path = tmp_path / "names.txt"
    path.write_text("Star Liner, SL 9\r\n민수 부산\r\n", encoding="utf-16")
    arguments = ["teach", tiny_models["ner"], "--name", "m", "--names", str(path)]
    assert main(arguments) == 2
    assert main([*arguments, "--type", "SHIP"]) == 0
    assert "SHIP: 3" in capsys.readouterr().out

    teach_model("n", "m", [CORRECTIONS["ner"]])
    entities = find_entities("n", "Ann saw STARLINER and sl9, 민수부산에서.")
    assert [text for text, label in entities if label == "SHIP"] == ["STARLINER", "sl9", "민수부산"]


def test_catalog_parsing():
    text = 'Product name,alias 1\n- Alpha, "Beta, Inc."\n\nGamma, Ltd.\tDelta\n1. Ａlpha | ㈜한빛\n'
    expected_names = ["Alpha", "Beta, Inc.", "Gamma, Ltd.", "Delta", "㈜한빛"]
    assert Catalog.parse(" My  type ", text) == Catalog("My type", expected_names)


@pytest.mark.parametrize(
    ("task", "label", "text", "code"),
    [
        ("ner", " ", "Alpha", "teaching.catalog_type_required"),
        ("ner", "X", " ,\n", "teaching.catalog_empty"),
        ("ner", "X", "a" * (MAX_NAME_CHARACTERS + 1), "teaching.catalog_name_too_long"),
        ("pos", "X", "Alpha", "teaching.catalog_without_entities"),
    ],
)
def test_invalid_catalog_is_refused(tiny_models, task, label, text, code):
    with pytest.raises(UserError) as error:
        teach_model("m", tiny_models[task], [], Catalog.parse(label, text))
    assert error.value.code == code
