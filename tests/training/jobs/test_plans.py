"""Planning and training, from a dataset and a base model, through the command line."""

import json
import zipfile
from dataclasses import replace

import pytest

import seqdemo
from seqdemo.cli.main import main
from seqdemo.data.formats.registry import write_rows
from seqdemo.data.records import ClassifiedText, SentencePair, TaggedText
from seqdemo.data.task_spec import MINI_LM, XLM_R
from seqdemo.models.label_matching import match_labels
from seqdemo.models.registry import find_model_directory, load_artifact
from seqdemo.training.config import TrainingConfig
from seqdemo.training.jobs import plans
from seqdemo.training.jobs.runs import find_run
from seqdemo.training.label_transfer import find_unannotated_labels
from seqdemo.workspace.user_models import write_model_archive
from tests.files import write_records
from tests.samples import SAMPLE_RECORDS, get_span_labels

NER_RECORDS = SAMPLE_RECORDS["ner"]
CLASSIFY_RECORDS = SAMPLE_RECORDS["classify"]
# Only the locations are annotated, and their label differs from the base model's LOC.
LOCATION_RECORDS = [
    TaggedText(record.text, [replace(record.spans[1], label="LC")]) for record in NER_RECORDS
]


@pytest.fixture
def run_cli(tmp_path, capsys):
    """A function that runs `train TASK` on records, and returns all output."""

    def run_command(command, task_or_model, records, *options, name="m", exit_code=0):
        path = tmp_path / "rows.jsonl"
        write_records(records, path)
        arguments = [command, task_or_model, str(path), "--name", name, *map(str, options)]
        assert main(arguments) == exit_code
        return "".join(capsys.readouterr())

    return run_command


def read_model_files(name):
    return [path.read_bytes() for path in sorted(find_model_directory(name).iterdir())]


def test_labels_that_differ_only_in_case_are_one_label():
    labels = ["POS", "pos", "pos", "neg", "Neg", "neg"] * 4
    records = [ClassifiedText(f"review {index}", label) for index, label in enumerate(labels)]
    test_records = [ClassifiedText("another review", "NEG")]
    splits = plans.split_records(records)
    config = TrainingConfig(arch="linear")
    plan = plans.plan_fine_tuning("m", "classify", "", *splits, test_records, config)
    assert {record.label for record in plan.train_records} == {"pos", "neg"}
    assert [record.label for record in plan.test_records] == ["neg"]


def test_labels_match_by_meaning():
    korean_card = load_artifact("ner-ko").card
    english_card = load_artifact("ner-en").card
    assert match_labels(["PER", "org", "DRUG"], korean_card) == {"PER": "PS", "org": "OG"}
    unannotated_labels = find_unannotated_labels(["PERSON", "LOC"], english_card)
    assert not {"GPE", "FAC", "PERSON"} & set(unannotated_labels)


@pytest.mark.parametrize(
    ("task", "text", "expected"),
    [
        ("ner", "Wojciech Szczęsny said that the harbour would open again in spring.", "ner-en"),
        ("ner", "BRIDGE CLOSED UNTIL FRIDAY", "ner-en"),
        ("ner", "김하늘 씨가 부산으로 이사했다.", "ner-ko"),
        ("ner", "De burgemeester zei dat de haven in het voorjaar weer opengaat.", XLM_R),
        ("ner", "La alcaldesa dijo que el puerto volverá a abrir en primavera.", XLM_R),
        ("pos", "김하늘 씨가 부산으로 이사했다.", "pos-ko"),
        ("sections", "We describe a new method.", "sections-en"),
        ("sections", "새로운 방법을 제안한다.", MINI_LM),
    ],
)
def test_default_base_matches_dataset_language(task, text, expected):
    assert plans.select_default_base(task, [TaggedText(text, [])]) == expected


def test_tagger_maps_dataset_labels_and_keeps_base_labels(run_cli, tiny_models, tmp_path, capsys):
    assert "LC → LOC" in run_cli("train", "ner", LOCATION_RECORDS, "--base", tiny_models["ner"])
    assert get_span_labels(seqdemo.load("m")("Kim saw Oslo.")) == [("Kim", "PER"), ("Oslo", "LOC")]
    assert main(["evaluate", "m", str(tmp_path / "rows.jsonl"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["scores"]["f1"] == 100


def test_map_and_drop_types_options(run_cli, tiny_models):
    command = ["train", "ner", LOCATION_RECORDS, "--base", tiny_models["ner"]]
    run_cli(*command, "--map", "LC=", "--epochs", 1)
    assert seqdemo.load("m").card.labels == ["LC", "LOC", "PER"]
    run_cli(*command, "--drop-types", name="n")
    assert get_span_labels(seqdemo.load("n")("Kim saw Oslo.")) == [("Oslo", "LC")]
    output = run_cli(*command, "--map", "LC=X", name="o", exit_code=2)
    assert "'LC' cannot be mapped to 'X'" in output


def test_mapping_ignores_case(tiny_models):
    splits = plans.split_records(LOCATION_RECORDS)
    plan = plans.plan_fine_tuning(
        "m", "ner", tiny_models["ner"], *splits, [], TrainingConfig(), mapping={"lc": "Per"}
    )
    assert plan.job.aliases == {"LC": "PER"}


def test_mapping_without_base_model_is_reported(run_cli):
    options = ["--arch", "linear", "--map", "music=sport"]
    assert "--map is ignored" in run_cli("train", "classify", CLASSIFY_RECORDS, *options)


def test_report_names_component_without_held_out_rows(run_cli, tiny_models):
    # The only row of a label is never held out.
    records = [replace(pair, label=None) for pair in SAMPLE_RECORDS["similarity"]]
    records.append(SentencePair("Rome sings", "Rome never sings", None, "contradiction"))
    options = ["--base", tiny_models["similarity"], "--epochs", 1]
    assert "validated on training rows" in run_cli("train", "similarity", records, *options)
    assert find_run("m").read_result().unvalidated_components == ["entailment"]


def test_classifier_uses_only_dataset_labels(run_cli, tiny_models):
    records = [
        ClassifiedText(record.text, "art" if record.label == "music" else "other")
        for record in CLASSIFY_RECORDS
    ]
    assert "is a guess" in run_cli("train", "classify", records, "--base", tiny_models["classify"])
    assert seqdemo.load("m").card.labels == ["art", "other"]


def test_reports_no_improvement(run_cli, tiny_models):
    options = ["--base", tiny_models["classify"], "--epochs", 1]
    assert "no better" in run_cli("train", "classify", CLASSIFY_RECORDS, *options)


@pytest.mark.parametrize("mode", ["full", "gradual"])
def test_fully_trained_model_is_usable_as_base(run_cli, encoder, mode):
    options = ["--base", encoder, "--mode", mode, "--learning-rate", 1e-3, "--batch-size", 2]
    run_cli("train", "ner", NER_RECORDS, *options)
    summary = seqdemo.load("m").card.training["main"]["summary"]
    [layer] = [row for row in summary if row["layer"] == "transformer 1"]
    assert layer["trained"] == layer["parameters"]
    run_cli("train", "ner", NER_RECORDS, "--base", "m", "--epochs", 1, name="n")
    assert get_span_labels(seqdemo.load("n")("Kim saw Oslo.")) == [("Kim", "PER"), ("Oslo", "LOC")]


def test_scores_test_set_and_archive_contains_no_records(run_cli, encoder, tmp_path):
    test_path = tmp_path / "test.csv"
    write_rows([{"text": "Zoe sings", "label": "music"}], test_path)
    run_cli("train", "classify", CLASSIFY_RECORDS, "--base", encoder, "--eval", test_path)
    result = find_run("m").read_result()
    assert (result.data_split, result.after.row_count) == ("test", 1)
    with zipfile.ZipFile(write_model_archive("m", tmp_path)) as archive:
        assert not any(b"sings" in archive.read(name) for name in archive.namelist())
