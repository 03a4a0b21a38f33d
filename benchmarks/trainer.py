"""Compare `seqdemo train` with transformers.Trainer: python -m benchmarks.trainer DATA [TASK...]

Both use the same encoder, splits and scorer, and their default settings. The Trainer is timed on
`train()` alone, and seqdemo on the whole command.
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any, cast

import numpy as np
import transformers

from benchmarks.corpora import read_records, sample_rows
from benchmarks.timing import measure_seconds, run_cli
from benchmarks.word_tags import decode_word_spans
from seqdemo.data.formats.registry import write_rows
from seqdemo.data.labels import collect_labels
from seqdemo.data.records import ClassifiedText, TaggedText
from seqdemo.data.tag_schemes import build_bio_tags
from seqdemo.data.task_spec import MINI_LM, TASK_SPECS
from seqdemo.evaluation.metrics import SCORERS
from seqdemo.training.jobs import plans
from seqdemo.training.jobs.runs import find_run

_DATASET_PATHS = {"ner": "conll2002-dutch/train.conll.gz", "classify": "ynat/train.csv.gz"}
_ROW_COUNT = 2000
_IGNORE_INDEX = -100


def _encode_tags(
    record: TaggedText, encoding: transformers.BatchEncoding, labels: list[str]
) -> list[int]:
    """Label the first token of each word, as the transformers examples do."""
    word_ids = encoding.word_ids()
    label_ids = []
    for index, (start, _) in enumerate(encoding["offset_mapping"]):
        span = next((span for span in record.spans if span.start <= start < span.end), None)
        if word_ids[index] is None or word_ids[index] == word_ids[index - 1]:
            label_ids.append(_IGNORE_INDEX)
        elif span is None:
            label_ids.append(labels.index("O"))
        else:
            prefix = "B" if span.start == start else "I"
            label_ids.append(labels.index(f"{prefix}-{span.label}"))
    return label_ids


def _run_transformers_trainer(
    task: str, records: list[Any], validation: list[Any], output_directory: Path
) -> tuple[float, float]:
    """Return the Trainer's training time in seconds, and its validation score."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(MINI_LM)
    is_token_level = TASK_SPECS[task].is_token_level
    labels = collect_labels(records)
    model_class: Any
    collator_class: Any
    if is_token_level:
        labels = build_bio_tags(labels)
        model_class = transformers.AutoModelForTokenClassification
        collator_class = transformers.DataCollatorForTokenClassification
    else:
        model_class = transformers.AutoModelForSequenceClassification
        collator_class = transformers.DataCollatorWithPadding

    def encode_text(text: str) -> transformers.BatchEncoding:
        return tokenizer(text, truncation=True, max_length=512, return_offsets_mapping=True)

    def build_example(record: Any) -> dict[str, Any]:
        encoding = encode_text(record.text)
        target = (
            _encode_tags(record, encoding, labels) if is_token_level else labels.index(record.label)
        )
        return {"input_ids": encoding["input_ids"], "labels": target}

    def decode_prediction(text: str, label_ids: Any) -> TaggedText | ClassifiedText:
        if is_token_level:
            tags = (labels[index] for index in label_ids)
            return TaggedText(text, decode_word_spans(encode_text(text)[0], tags))
        return ClassifiedText(text, labels[label_ids])

    trainer = transformers.Trainer(
        model_class.from_pretrained(MINI_LM, num_labels=len(labels)),
        transformers.TrainingArguments(
            str(output_directory), save_strategy="no", disable_tqdm=True
        ),
        collator_class(tokenizer),
        [build_example(record) for record in records],
    )
    elapsed_seconds = measure_seconds(trainer.train)
    # `Trainer.predict` accepts a list, but is annotated with Dataset.
    dataset: Any = [build_example(record) for record in validation]
    predicted_ids = cast(np.ndarray, trainer.predict(dataset).predictions).argmax(-1)
    predictions = [
        decode_prediction(record.text, label_ids)
        for record, label_ids in zip(validation, predicted_ids, strict=True)
    ]
    return elapsed_seconds, SCORERS[task](validation, predictions).main_score


def compare_trainers(task: str, data_directory: Path, home_directory: Path) -> None:
    """Train with both systems on a sample of the task's dataset, and print scores and times."""
    dataset = read_records(data_directory / _DATASET_PATHS[task], task)
    records = sample_rows(dataset, _ROW_COUNT)
    path = home_directory / f"{task}.jsonl"
    write_rows((record.to_dict() for record in records), path)
    name = f"benchmark-{task}"
    seconds = measure_seconds(run_cli, "train", task, path, "--name", name, "--base", MINI_LM)
    run = find_run(name)
    result = run.read_result()
    assert result is not None, f"run {name} has no result"
    print(f"{task}: seqdemo {result.after.main_score:.1f} in {seconds:.0f} s", flush=True)
    print(f"  by epoch: {run.read_progress().curves['main']['scores']}", flush=True)
    seconds, score = _run_transformers_trainer(
        task, *plans.split_records(records), home_directory / "trainer"
    )
    print(f"{task}: Trainer {score:.1f} in {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        os.environ["SEQDEMO_HOME"] = temporary_directory
        for task_name in sys.argv[2:] or _DATASET_PATHS:
            compare_trainers(task_name, Path(sys.argv[1]), Path(temporary_directory))
