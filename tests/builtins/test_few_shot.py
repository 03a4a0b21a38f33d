"""Typed labels, examples and automatic training, on the real sentence encoder."""

from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

import pytest

from seqdemo import UserError, load
from seqdemo.data.formats.reading import read_labeled_dataset
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.task_spec import MINI_LM
from seqdemo.data.topics import NEWS_TOPICS
from seqdemo.inference.loading import load_few_shot_encoders, load_few_shot_model
from seqdemo.models.home_lock import lock_home_directory
from seqdemo.paths import ASSETS_DIRECTORY
from seqdemo.progress import ignore_progress
from seqdemo.tasks.few_shot.topic_matching import match_topics
from seqdemo.tasks.few_shot.typed_labels import TypedLabels
from seqdemo.training.callbacks import TrainingCallback
from seqdemo.training.config import TrainingConfig
from seqdemo.training.jobs import automatic, plans, queue, worker
from seqdemo.training.jobs.job_spec import AUTOMATIC_BASE

EXAMPLES = {
    "A": ["I want my money back", "Please refund this order"],
    "B": ["택배가 아직 안 왔어요", "My parcel is late"],
}


@pytest.fixture(scope="module")
def records():
    path = ASSETS_DIRECTORY / "samples" / "classify-en.tsv"
    return read_labeled_dataset(path, ReadOptions("classify")).records[::3]


def create_plan(records, **settings):
    base = plans.select_default_base("classify", records)
    splits = plans.split_records(records)
    return plans.plan_fine_tuning("mine", "classify", base, *splits, [], TrainingConfig(**settings))


def test_labels_match_topics_in_both_languages():
    labels = ["Economy", "정치", "science & technology", "refund", "야구", "축구"]
    matches = match_topics(labels, load_few_shot_encoders().sentences, ignore_progress)
    topics = [[NEWS_TOPICS[index] for index in row.nonzero()[0]] for row in matches]
    assert topics == [["business"], ["politics"], ["technology", "science"], [], [], []]


@pytest.mark.parametrize("labels", ["경제, 정치, 스포츠, 건강", "경제, 정치, 스포츠, 건강, 환불"])
def test_stock_market_headline_is_economy(labels):
    assert load("headlines", labels)("코스닥, 기관 매도에 2% 넘게 하락 마감").label == "경제"


def test_examples_define_labels_and_other_text_is_unsure():
    results = load("headlines", EXAMPLES)(
        ["환불해 주세요", "Where is my package?", "Owls hunt mice"]
    )
    assert [result.label for result in results[:2]] == ["A", "B"]
    assert [result.unsure for result in results] == [False, False, True]


@pytest.mark.parametrize("labels", [EXAMPLES, ["sport", "politics"]])
def test_saved_model_equals_corrected_typed_labels(labels):
    typed_labels = TypedLabels.parse(labels)
    corrections = {"The senate will refund the tax": typed_labels.names[0]}
    corrections["The senate will refund the tax!"] = typed_labels.names[1]
    model = load_few_shot_model(typed_labels.with_corrections(corrections))
    model.save("mine")
    texts = [*corrections, "배송이 늦어요"]
    results = model(texts)
    assert {result.text: result.label for result in results[:2] if not result.unsure} == corrections
    for saved_result, result in zip(load("mine")(texts), results, strict=True):
        assert saved_result.scores == pytest.approx(result.scores, abs=1e-3)
    with pytest.raises(UserError) as error:
        load("mine").save("copy")
    assert error.value.code == "few_shot.not_typed_labels"


def test_save_checks_the_name_under_the_home_lock(home):
    model = load("headlines", labels=["sport", "politics"])
    model("A late goal won the match.")
    with ThreadPoolExecutor() as executor:
        with lock_home_directory():
            future = executor.submit(model.save, "mine")
            assert not wait([future], timeout=0.3).done
            (home / "models" / "mine").mkdir(parents=True)
        assert future.exception().code == "models.name_in_use"


def test_save_rejects_the_name_of_an_active_run(records):
    model = load("headlines", labels=["sport", "politics"])
    _, lock = queue.submit_run(create_plan(records), lambda run: run.create_lock().acquire())
    with lock, pytest.raises(UserError, match="MINE") as error:
        model.save("MINE")
    assert error.value.code == "jobs.name_in_training"
    assert model.save("mine").is_dir()  # the run is interrupted once its lock is free


def test_small_file_trains_the_typed_labels_with_examples(records):
    run, lock = queue.submit_run(create_plan(records), lambda run: run.create_lock().acquire())
    with lock:
        worker.execute_run(run)
    assert run.read_status().state == "finished"
    result = run.read_result()
    assert (result.data_split, result.after.row_count) == ("cross-validation", len(records))
    assert result.after.main_score >= result.before.main_score > 60

    labels = load("mine").card.labels
    examples = {label: [row.text for row in records if row.label == label] for label in labels}
    text = "Was my card charged twice?"
    expected_scores = load("headlines", examples)(text).scores
    assert load("mine")(text).scores == pytest.approx(expected_scores, abs=0.05)


@pytest.mark.parametrize("fine_tuning_wins", [True, False])
def test_fine_tuned_model_is_kept_only_if_better(records, monkeypatch, fine_tuning_wins):
    monkeypatch.setattr(automatic, "_MIN_FINE_TUNING_ROWS", 0)
    monkeypatch.setattr(automatic, "_MIN_FINE_TUNING_ROWS_PER_LABEL", 0)
    # Labels that the texts do not determine keep the few-shot classifier at chance level.
    plan = create_plan([replace(row, label="xyz"[index % 3]) for index, row in enumerate(records)])
    predicted_labels = {} if fine_tuning_wins else {"label": None}
    monkeypatch.setattr(
        automatic,
        "predict_records",
        lambda artifact, gold: [replace(row, **predicted_labels) for row in gold],
    )
    fine_tuned = load("headlines", EXAMPLES).predictor.to_artifact("fine-tuned")
    artifact, result = automatic.train_automatically(
        plan, TrainingCallback(), lambda plan, callback: fine_tuned
    )
    expected = (MINI_LM, "validation") if fine_tuning_wins else ("", "cross-validation")
    assert (artifact.card.base_model, result.data_split) == expected


def test_fine_tuning_settings_disable_the_automatic_base(records):
    assert create_plan(records, seed=1).job.base == AUTOMATIC_BASE
    assert create_plan(records, epochs=2).job.base == MINI_LM
    assert plans.select_default_base("classify", records * 100) == MINI_LM
