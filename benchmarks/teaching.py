"""Measure teaching: python -m benchmarks.teaching DATA [types] [names] [tasks] [time]

`types` teaches new entity types from 20 sentences, `names` single names from two, and `tasks` 20
errors of each built-in model. `time` times 20 sentences as a command, and as the page teaches them.
"""

import csv
import os
import tempfile
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.command_line import run_benchmarks
from benchmarks.corpora import (
    KLUE_NER_PATH,
    WRITTEN_DIRECTORY,
    read_korean_test_records,
    read_records,
    sample_rows,
)
from benchmarks.teaching_samples import (
    ENTITY_TYPES,
    TRAIN_SENTENCE_COUNT,
    EntityType,
    sample_sentences,
)
from benchmarks.timing import measure_seconds, run_cli
from seqdemo.data.formats.registry import write_rows
from seqdemo.data.records import Span, TaggedText
from seqdemo.evaluation.evaluator import evaluate_model
from seqdemo.evaluation.metrics import is_correct
from seqdemo.inference.model import Model
from seqdemo.models.card import ModelArtifact
from seqdemo.models.registry import LANGUAGE_ROUTES
from seqdemo.training.teaching.teacher import Teacher
from seqdemo.training.teaching.workflow import create_teacher, teach_model

_NAMES_PATH = WRITTEN_DIRECTORY / "taught-names.tsv"
_NAME_LABEL = "SYSTEM"
_NAME_TEMPLATES = {
    "en": [
        "Nobody expected {} to be in the news this week.",
        "Please send me what you have on {}.",
        "{} was mentioned twice by the auditors in Ottawa.",
        "According to Priya, {} is the reason for the delay.",
        "what do you make of {}?",
        "They compared {} with its rivals, and wrote a short summary.",
    ],
    "ko": [
        "이번 주 뉴스에 {}까지 나올 줄은 몰랐다.",
        "{} 자료가 있으면 보내 주세요.",
        "감사팀은 {}에 관해 두 차례 질문했다.",
        "수민이 말로는 {} 때문에 일정이 늦어졌대.",
        "너는 {} 어떻게 생각해?",
        "연구진은 {}도 함께 살펴본 뒤 결론을 냈다.",
    ],
}
# The model, the file whose errors it is taught, its test file, and the number of test rows.
_TASK_SETS = [
    ("pos-en", "ud-english-ewt/train.conllu.gz", "ud-english-ewt/eval.conllu.gz", 300),
    ("headlines-ko", "ynat/train.csv.gz", "ynat/eval.csv.gz", 400),
    ("similarity", "klue-nli/train.json.gz", "klue-nli/eval.json.gz", 200),
    ("similarity", "stsb/train.csv.gz", "stsb/eval.csv.gz", 200),
    ("sections-en", "csabstruct/train.jsonl.gz", "csabstruct/eval.jsonl.gz", 80),
]
_ENTITY_TEST_ROW_COUNT = 300
_ERROR_SEARCH_ROW_COUNT = 1000
_ERROR_SEARCH_BATCH_SIZE = 40


@cache
def get_teacher(model_name: str) -> Teacher:
    """Return a teacher that all measurements share, so that each text is encoded once."""
    return create_teacher(model_name, [])


def _describe_side_effects(
    teacher: Teacher, taught: ModelArtifact, corrections: list[Any], test_records: list[Any]
) -> str:
    predictions = teacher.predict(taught, corrections)
    task = taught.card.task
    correct_count = sum(map(partial(is_correct, task), corrections, predictions))
    before, after = (
        evaluate_model(Model(teacher.create_predictor(artifact)), test_records).main_score
        for artifact in (teacher.base, taught)
    )
    score_change = f"{before:.1f} {after - before:+.2f}"
    return f"{correct_count} of {len(corrections)} correct, base score {score_change}"


def _collect_mentions(records: Iterable[TaggedText], label: str) -> set[tuple[int, int, int, str]]:
    return {
        (index, span.start, span.end, record.text[span.start : span.end].casefold())
        for index, record in enumerate(records)
        for span in record.spans
        if span.label == label
    }


def score_type(
    teacher: Teacher, taught: ModelArtifact, train: list[TaggedText], test: list[TaggedText]
) -> tuple[float, float]:
    """Return the F1 of the taught type on `test`, and the recall of the names not in `train`."""
    label = train[0].spans[0].label
    gold = _collect_mentions(test, label)
    predicted = _collect_mentions(teacher.predict(taught, test), label)
    marked_names = {name for *_, name in _collect_mentions(train, label)}
    unmarked = {mention for mention in gold if mention[-1] not in marked_names}
    f1 = 200 * len(gold & predicted) / (len(gold) + len(predicted))
    return f1, 100 * len(unmarked & predicted) / len(unmarked)


def measure_types(data_directory: Path) -> None:
    """Teach each type from sentences that mark it alone, so that they remove all other entities."""
    test_records = {
        "en": read_records(data_directory / "wikigold/eval.conll.gz", "ner"),
        "ko": read_korean_test_records(data_directory, KLUE_NER_PATH),
    }
    for language, model_name in LANGUAGE_ROUTES["ner"].items():
        teacher = get_teacher(model_name)
        base_test = sample_rows(test_records[language], _ENTITY_TEST_ROW_COUNT)
        scores = []
        for entity_type in (item for item in ENTITY_TYPES if item.language == language):
            train, test = sample_sentences(data_directory, entity_type)
            taught = teacher.fit(train)
            scores.append(score_type(teacher, taught, train, test))
            print(
                "{}: F1 {:.1f}, unmarked names {:.0f}%,".format(entity_type.label, *scores[-1]),
                _describe_side_effects(teacher, taught, train, base_test),
            )
        means = map(fmean, zip(*scores, strict=True))
        print("{}: mean F1 {:.1f}, unmarked names {:.0f}%".format(model_name, *means))


def _mark_name(template: str, name: str) -> TaggedText:
    start = template.index("{}")
    return TaggedText(template.format(name), [Span(start, start + len(name), _NAME_LABEL)])


def measure_names(data_directory: Path) -> None:
    """Teach each common word as a name, and count the uses of either kind that are marked."""
    with _NAMES_PATH.open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file, delimiter="\t")
    for language, model_name in LANGUAGE_ROUTES["ner"].items():
        teacher = get_teacher(model_name)
        is_marked: dict[str, list[bool]] = {"as a name": [], "as an ordinary word": []}
        for _, name, *templates in (row for row in rows if row[0] == language):
            taught = teacher.fit([_mark_name(template, name) for template in templates[:2]])
            uses = (_NAME_TEMPLATES[language], templates[2:])
            for flags, use_templates in zip(is_marked.values(), uses, strict=True):
                gold = [_mark_name(template, name) for template in use_templates]
                predicted = _collect_mentions(teacher.predict(taught, gold), _NAME_LABEL)
                flags += [item in predicted for item in _collect_mentions(gold, _NAME_LABEL)]
        counts = (f"{sum(flags)} of {len(flags)} uses {use}" for use, flags in is_marked.items())
        print(f"{model_name} marks {', and '.join(counts)}")


def find_errors(teacher: Teacher, records: list[Any]) -> list[Any]:
    """Return the first of `records` that the base model gets wrong."""
    errors: list[Any] = []
    task = teacher.base.card.task
    for start in range(0, len(records), _ERROR_SEARCH_BATCH_SIZE):
        batch = records[start : start + _ERROR_SEARCH_BATCH_SIZE]
        pairs = zip(batch, teacher.predict(teacher.base, batch), strict=True)
        errors += [gold for gold, prediction in pairs if not is_correct(task, gold, prediction)]
        if len(errors) >= TRAIN_SENTENCE_COUNT:
            break
    return errors[:TRAIN_SENTENCE_COUNT]


def measure_tasks(data_directory: Path) -> None:
    """Teach each model its own errors on training rows, and score it on a test sample."""
    for model_name, train_path, test_path, row_count in _TASK_SETS:
        teacher = get_teacher(model_name)
        task = teacher.base.card.task
        train = read_records(data_directory / train_path, task)
        errors = find_errors(teacher, sample_rows(train, _ERROR_SEARCH_ROW_COUNT))
        test = sample_rows(read_records(data_directory / test_path, task), row_count)
        effects = _describe_side_effects(teacher, teacher.fit(errors), errors, test)
        print(f"{model_name} on {test_path}: {effects}")


def _measure_type_time(data_directory: Path, entity_type: EntityType, directory: Path) -> None:
    train, _ = sample_sentences(data_directory, entity_type)
    path = directory / "corrections.jsonl"
    write_rows((record.to_dict() for record in train), path)
    label = entity_type.label
    command = measure_seconds(run_cli, "teach", "ner", path, "--name", label)
    first, prepared = (
        measure_seconds(teach_model, f"{label}-{index}", "ner", train) for index in range(2)
    )
    print(f"{label}: command {command:.1f} s, first call {first:.1f} s, prepared {prepared:.1f} s")


def measure_time(data_directory: Path) -> None:
    """Time one type of each language. The page prepares a model while it is being corrected."""
    with tempfile.TemporaryDirectory() as directory:
        os.environ["SEQDEMO_HOME"] = directory
        for entity_type in {item.language: item for item in ENTITY_TYPES}.values():
            _measure_type_time(data_directory, entity_type, Path(directory))


_BENCHMARKS = {
    "time": measure_time,  # first, while nothing is cached
    "types": measure_types,
    "names": measure_names,
    "tasks": measure_tasks,
}

if __name__ == "__main__":
    run_benchmarks(__doc__, _BENCHMARKS)
