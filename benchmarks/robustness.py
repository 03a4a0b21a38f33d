"""Score the built-ins on perturbed and out-of-domain text: python -m benchmarks.robustness DATA"""

import random
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.corpora import KLUE_NER_PATH, WRITTEN_DIRECTORY, read_records, sample_rows
from seqdemo.data.augmentation import add_typos, remove_spaces, to_title_case
from seqdemo.data.records import ClassifiedText, TaggedText
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.evaluation.evaluator import evaluate_model
from seqdemo.inference.loading import load_model

_MAX_ENTITY_ROW_COUNT = 1000
_PERTURBATION_RATE = 0.2

_rng = random.Random(0)


def _perturb_case(convert_case: Callable[[str], str], record: TaggedText) -> TaggedText:
    """Convert the text's case, unless that changes its length and so invalidates the offsets."""
    text = convert_case(record.text)
    return replace(record, text=text) if len(text) == len(record.text) else record


def _perturb_spacing(record: TaggedText) -> TaggedText:
    return remove_spaces(record, _PERTURBATION_RATE, _rng)


def _perturb_spelling(record: ClassifiedText) -> ClassifiedText:
    return replace(record, text=add_typos(record.text, _PERTURBATION_RATE, _rng))


Perturbations = dict[str, Callable[[Any], Any]]

_CASE_PERTURBATIONS: Perturbations = {
    "lowercase": partial(_perturb_case, str.lower),
    "uppercase": partial(_perturb_case, str.upper),
    "title case": partial(_perturb_case, to_title_case),
}
_SPACING_PERTURBATIONS: Perturbations = {f"{_PERTURBATION_RATE:.0%} fewer spaces": _perturb_spacing}
_TYPO_PERTURBATIONS: Perturbations = {
    f"typos in {_PERTURBATION_RATE:.0%} of words": _perturb_spelling
}
_TEST_SETS = [
    ("ner-en", "wikigold/eval.conll.gz", _CASE_PERTURBATIONS),
    ("ner-en", "uner-ewt/eval.iob2.gz", _CASE_PERTURBATIONS),
    ("ner-ko", KLUE_NER_PATH, _SPACING_PERTURBATIONS),
    ("headlines-en", "uci-news/eval.tsv.gz", _TYPO_PERTURBATIONS),
    ("headlines-ko", "ynat/eval.csv.gz", _TYPO_PERTURBATIONS),
]
# The model, and its file in `WRITTEN_DIRECTORY`.
_WRITTEN_SETS = [
    ("ner-en", "ner-en.tsv"),
    ("ner-ko", "ner-ko.tsv"),
    ("ner", "ner.tsv"),  # English sentences with Hangul names
    ("ner-en", "ner.tsv"),
    ("headlines-en", "headlines-en.tsv"),
    ("headlines-ko", "headlines-ko.tsv"),
]


def main(data_directory: Path) -> None:
    """Print the scores under each perturbation, and then on the model-written test sets."""
    for model_name, relative_path, perturbations in _TEST_SETS:
        model = load_model(model_name)
        gold = read_records(data_directory / relative_path, model.card.task)
        if TASK_SPECS[model.card.task].has_entities:
            gold = sample_rows(gold, _MAX_ENTITY_ROW_COUNT)
        clean_score = evaluate_model(model, gold).main_score
        print(f"{model_name} on {relative_path}: {clean_score:.1f}")
        for name, perturb_record in perturbations.items():
            score = evaluate_model(model, [perturb_record(record) for record in gold]).main_score
            print(
                f"  {name:22}{score:5.1f}  {score - clean_score:+.1f}  {score / clean_score:.1%}",
                flush=True,
            )
    for model_name, filename in _WRITTEN_SETS:
        model = load_model(model_name)
        report = evaluate_model(model, read_records(WRITTEN_DIRECTORY / filename, model.card.task))
        print(f"{model_name} on {filename}, {report.row_count} rows: {report.main_score:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
