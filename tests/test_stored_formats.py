"""Files written by earlier commits must load and give the outputs that those commits recorded.

See fixtures/stored/README.md. Add a fixture for each new format; never regenerate one.
"""

import json
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest

import seqdemo
from seqdemo.cli import main
from seqdemo.models.registry import get_model_reference, list_user_models
from seqdemo.models.serialization import MODEL_FORMAT_VERSION
from seqdemo.training.jobs.runs import RUN_FORMAT_VERSION, find_run
from seqdemo.training.optimizer import Optimizer
from seqdemo.workspace.corrections import (
    CORRECTIONS_FORMAT_VERSION,
    OWNER_CORRECTIONS,
    BrowserCorrectionStore,
)
from seqdemo.workspace.reset import restore_latest_backup
from seqdemo.workspace.user_models import (
    delete_model,
    import_model_archive,
    rename_model,
    write_model_archive,
)
from tests.workspace.linear_runs import train_linear_model

FIXTURES = Path(__file__).parent / "fixtures" / "stored"
# Weights are quantised to 7 or 8 bits, depending on whether the CPU has VNNI.
PROBABILITY_TOLERANCE = 0.03
SIMILARITY_TOLERANCE = 0.15  # on the scale from 0 to 5


def read_json(path):
    return json.loads(path.read_bytes())


def read_expected(fixture_name):
    return read_json(FIXTURES / f"{fixture_name}.json")


def list_fixtures(format_name):
    return sorted(path.stem for path in FIXTURES.glob(f"{format_name}-*.json"))


def extract_fixture(fixture_name, output_directory):
    with tarfile.open(FIXTURES / f"{fixture_name}.tar.xz") as archive:
        archive.extractall(output_directory, filter="data")


def select_stored_keys(actual, stored):
    """Drop from `actual`, recursively, the keys that were added after `stored` was written."""
    if isinstance(actual, dict) and isinstance(stored, dict):
        return {
            key: select_stored_keys(actual[key], stored[key]) for key in stored if key in actual
        }
    if isinstance(actual, list) and isinstance(stored, list) and len(actual) == len(stored):
        return [select_stored_keys(*pair) for pair in zip(actual, stored, strict=True)]
    return actual


def approximate_scores(value, tolerance=PROBABILITY_TOLERANCE):
    """Wrap each float in `pytest.approx`. Labels and offsets still compare exactly."""
    if isinstance(value, dict):
        return {
            key: approximate_scores(
                item, SIMILARITY_TOLERANCE if key == "similarity" else tolerance
            )
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [approximate_scores(item, tolerance) for item in value]
    return pytest.approx(value, abs=tolerance) if isinstance(value, float) else value


def assert_predictions(model_name, cases, scores_changed=False):
    model = seqdemo.load(model_name)
    assert cases
    for case in cases:
        actual = json.loads(json.dumps(model(case["input"]).to_dict()))
        expected = approximate_scores(case["output"])
        if scores_changed:
            for span, recorded in zip(expected["spans"], case["output"]["spans"], strict=True):
                upper_bound = recorded["score"] + PROBABILITY_TOLERANCE
                span["score"] = pytest.approx((0.4 + upper_bound) / 2, abs=(upper_bound - 0.4) / 2)
        assert select_stored_keys(actual, expected) == expected


def assert_preserved(path, stored):
    """Every key of `stored` but the format number has the same value in the file at `path`."""
    expected = {key: value for key, value in stored.items() if key != "format"}
    assert select_stored_keys(read_json(path), expected) == expected


def get_run_states(capsys):
    capsys.readouterr()
    assert main.main(["runs", "--json"]) == 0
    return {row["id"]: row["state"] for row in json.loads(capsys.readouterr().out)}


@pytest.fixture(autouse=True)
def extract_encoder(tmp_path, monkeypatch):
    """The cards name their encoder by the relative path `encoder`."""
    extract_fixture("encoder", tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("format_name", "current_format"),
    [
        ("model", MODEL_FORMAT_VERSION),
        ("run", RUN_FORMAT_VERSION),
        ("corrections", CORRECTIONS_FORMAT_VERSION),
    ],
)
def test_every_format_has_a_fixture(format_name, current_format):
    assert set(list_fixtures(format_name)) == {
        f"{format_name}-{n}" for n in range(1, current_format + 1)
    }


@pytest.mark.parametrize(
    ("fixture_name", "model_name"),
    [(name, model_name) for name in list_fixtures("model") for model_name in read_expected(name)],
)
def test_model_predicts_the_recorded_outputs(fixture_name, model_name, home):
    extract_fixture(fixture_name, home)
    card = read_json(home / "models" / model_name / "card.json")
    assert fixture_name == f"model-{card['format']}"
    # Since 0.4 (format 3 was written by 0.3), an entity's score includes the probability of its
    # end boundary. An older score is therefore an upper bound, and the threshold 0.4 a lower one.
    scores_changed = card["task"] == "ner" and card["format"] <= 3
    assert_predictions(model_name, read_expected(fixture_name)[model_name], scores_changed)


@pytest.mark.parametrize("fixture_name", list_fixtures("model"))
def test_card_round_trip_preserves_stored_keys(fixture_name, home):
    extract_fixture(fixture_name, home)
    for model_name in read_expected(fixture_name):
        stored = read_json(home / "models" / model_name / "card.json")
        reference = get_model_reference(model_name)
        rename_model(model_name, new_name := f"{model_name}-renamed")
        assert get_model_reference(new_name) == reference
        assert_preserved(home / "models" / new_name / "card.json", stored | {"name": new_name})


def test_downloaded_zip_imports(home):
    extract_fixture("model-2", home)
    reference = get_model_reference("full")
    shutil.rmtree(home / "models")
    assert import_model_archive(home / "full.zip") == "full"
    assert_predictions("full", read_expected("model-2")["full"])
    assert get_model_reference("full") == reference


def test_archive_of_legacy_linear_model_has_no_rare_words(home, tmp_path):
    extract_fixture("model-3", home)
    assert b"ann" in (home / "models/linear-classify/main.safetensors").read_bytes()
    archive_path = write_model_archive("linear-classify", tmp_path)
    with zipfile.ZipFile(archive_path) as archive:
        assert b"ann" not in archive.read("main.safetensors")
    imported_name = import_model_archive(archive_path)
    assert_predictions(imported_name, read_expected("model-3")["linear-classify"])


@pytest.mark.parametrize("fixture_name", list_fixtures("run"))
def test_runs_are_listed_and_the_finished_model_predicts(fixture_name, home, capsys):
    extract_fixture(fixture_name, home)
    expected = read_expected(fixture_name)
    assert get_run_states(capsys) == {run["id"]: run["state"] for run in expected.values()}
    assert_predictions("finished", expected["finished"]["answers"])


@pytest.mark.parametrize("run_name", ["finished", "stopped"])
@pytest.mark.parametrize("fixture_name", list_fixtures("run"))
def test_run_round_trip_preserves_stored_keys(fixture_name, run_name, home):
    extract_fixture(fixture_name, home)
    run_directory = home / "runs" / read_expected(fixture_name)[run_name]["id"]
    paths = [run_directory / name for name in ("run.json", "headway.json", "result.json")]
    stored = {path: read_json(path) for path in paths}
    run = find_run(run_name)
    status, progress, result = run.read_status(), run.read_progress(), run.read_result()
    for path in paths:
        path.unlink()
    run.write_status(status)
    run.write_progress(progress)
    run.write_result(result)
    for path in paths:
        assert_preserved(path, stored[path])


@pytest.mark.parametrize("fixture_name", list_fixtures("run"))
def test_stopped_run_resumes_from_its_checkpoint(fixture_name, home, capsys, monkeypatch):
    extract_fixture(fixture_name, home)
    run_id = read_expected(fixture_name)["stopped"]["id"]
    run_directory = home / "runs" / run_id
    stored_losses = read_json(run_directory / "headway.json")["curves"]["main"]["losses"]
    step_counts = []
    update_weights = Optimizer.update_weights

    def record_step_count(optimizer, fraction_done):
        update_weights(optimizer, fraction_done)
        step_counts.extend(int(state["step"]) for state in optimizer.states.values())

    monkeypatch.setattr(Optimizer, "update_weights", record_step_count)
    assert main.main(["resume", "stopped"]) == 0
    assert step_counts[0] > 1  # a restart would count from 1
    assert get_run_states(capsys)[run_id] == "finished"
    assert not (run_directory / "work").exists()
    losses = read_json(run_directory / "headway.json")["curves"]["main"]["losses"]
    assert 0 < len(stored_losses) < len(losses)
    assert losses[: len(stored_losses)] == stored_losses
    assert seqdemo.load("stopped")("Ann sings").to_dict()["label"] == "music"


@pytest.mark.parametrize("fixture_name", list_fixtures("run"))
def test_resumed_run_replaces_its_renamed_model(fixture_name, home, capsys):
    extract_fixture(fixture_name, home)
    reference = get_model_reference("stopped")
    rename_model("stopped", "renamed")
    rename_model("finished", "stopped")
    assert main.main(["resume", "renamed"]) == 0
    assert "Saved renamed" in capsys.readouterr().out
    assert list(list_user_models()) == ["renamed", "stopped"]
    assert get_model_reference("renamed") == reference
    assert_predictions("stopped", read_expected(fixture_name)["finished"]["answers"])
    delete_model("renamed")
    assert main.main(["runs", "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)
    assert [(row["name"], row["state"]) for row in rows] == [
        ("renamed", "finished"),
        ("stopped", "finished"),
    ]


def extract_corrections(fixture_name, home):
    """Extract a fixture, with models of format 3 for the names in one that predates model ids."""
    extract_fixture(fixture_name, home)
    if fixture_name == "corrections-1":
        extract_fixture("model-3", "source")
        for name in read_expected(fixture_name):
            directory = shutil.copytree("source/models/linear-ner", home / "models" / name)
            card_path = directory / "card.json"
            card_path.write_text(json.dumps(read_json(card_path) | {"name": name}))


def assert_corrections(model_name, expected):
    records = [record.to_dict() for record in OWNER_CORRECTIONS.list_for_model(model_name)]
    assert select_stored_keys(json.loads(json.dumps(records)), expected) == expected


@pytest.mark.parametrize("fixture_name", list_fixtures("corrections"))
def test_corrections_load_without_writing_and_follow_renames(fixture_name, home):
    extract_corrections(fixture_name, home)
    contents = {path: path.read_bytes() for path in home.rglob("*.json")}
    for model_name, expected in read_expected(fixture_name).items():
        assert_corrections(model_name, expected)
    assert {path: path.read_bytes() for path in home.rglob("*.json")} == contents

    stored = read_json(path := home / "corrections.json")
    for model_name, expected in read_expected(fixture_name).items():
        rename_model(model_name, f"{model_name}-renamed")
        assert_corrections(f"{model_name}-renamed", expected)
    for row in stored["corrections"]:
        del row["models"]
    assert_preserved(path, stored)
    assert read_json(path)["format"] == CORRECTIONS_FORMAT_VERSION


def test_legacy_corrections_of_deleted_model_attach_to_no_new_model(home):
    extract_fixture("corrections-1", home)
    train_linear_model("my-classify")
    assert OWNER_CORRECTIONS.list_for_model("my-classify") == []
    assert len(OWNER_CORRECTIONS.list_for_tasks("classify")) == 1


@pytest.mark.parametrize("fixture_name", list_fixtures("corrections"))
def test_browser_correction_follows_rename_and_replaces_its_entry(fixture_name, home):
    extract_corrections(fixture_name, home)
    storage = read_json(home / "browser-storage.json")
    [(key, stored)] = storage.items()
    rename_model("my-ner", "renamed")
    store = BrowserCorrectionStore()
    store.load_from_browser([stored | {"key": key}])
    assert store.changes == {}
    store.share_with_model("renamed", "ner-en")
    models = [get_model_reference("renamed"), "ner-en"]
    expected = {key: stored | {"format": CORRECTIONS_FORMAT_VERSION, "models": models}}
    assert list(store.changes) == [key]
    assert select_stored_keys(store.changes, expected) == expected


def test_set_aside_directory_is_restored(home, capsys):
    extract_fixture("set-aside", home)
    [corrections_path] = home.glob("set-aside/*/corrections.json")
    stored = read_json(corrections_path)
    # The fixture's corrections are of deleted models, so the first is assigned to the stored one.
    stored["corrections"][0]["models"] = ["finished"]
    corrections_path.write_text(json.dumps(stored))
    expected = read_expected("set-aside")["finished"]
    new_run = train_linear_model("finished")
    restore_latest_backup()
    assert get_run_states(capsys) == {expected["id"]: "finished", new_run.id: "finished"}
    assert find_run("finished-2").id == expected["id"]
    assert_predictions("finished-2", expected["answers"])
    assert_corrections("finished-2", [stored["corrections"][0]["record"]])
    assert_corrections("finished", [])
    for row in stored["corrections"]:
        del row["models"]
    assert_preserved(home / "corrections.json", stored)
