"""Score `ner` on KoNEC and on current text: python -m benchmarks.entities DATA [SET...]"""

import argparse
from pathlib import Path

from benchmarks.accuracy import write_card_scores
from benchmarks.corpora import (
    KONEC_PATH,
    WRITTEN_DIRECTORY,
    read_korean_test_records,
    read_records,
)
from recipes.konec_projection import convert_konec_spans
from recipes.konec_types import get_listed_type
from seqdemo.data.labels import collect_labels, rename_labels
from seqdemo.data.records import TaggedText
from seqdemo.evaluation.evaluator import evaluate_model
from seqdemo.evaluation.metrics import SCORERS, MetricsReport
from seqdemo.inference.loading import load_model
from seqdemo.models.registry import LANGUAGE_ROUTES

_KONEC_TYPES = "PERSON ORG GPE DATE TIME MONEY PERCENT WORK_OF_ART EVENT".split()
_LANGUAGES_BY_SET = {"konec": "ko", "current-ko": "ko", "current-en": "en"}


def _keep_konec_types(records: list[TaggedText]) -> list[TaggedText]:
    other_labels = set(collect_labels(records)) - set(_KONEC_TYPES)
    return rename_labels(records, dict.fromkeys(other_labels, ""))


def _map_types_only(record: TaggedText) -> TaggedText:
    """Map each fine type to its OntoNotes type, keeping generic nouns, particles and bands."""
    labels = {label: get_listed_type(label) or "" for label in collect_labels([record])}
    return rename_labels([record], labels)[0]


def _print_report(title: str, report: MetricsReport) -> None:
    scores = report.scores
    print(f"{title}: {report.row_count} rows, F1 {scores['f1']}, macro F1 {scores['macro_f1']}")
    print("  " + ", ".join(f"{label} {row['f1']:.1f}" for label, row in report.labels.items()))


def score_konec(model_name: str, data_directory: Path) -> MetricsReport:
    """Print the scores on nine types, and return those under the model's span conventions.

    The gold is converted to those conventions first, and then only relabeled, for comparison.
    """
    records = read_korean_test_records(data_directory, KONEC_PATH)
    predictor = load_model(model_name).predictor
    predictions = _keep_konec_types(predictor.predict([record.text for record in records]))
    reports = []
    for title, convert in (("konec", convert_konec_spans), ("konec, types only", _map_types_only)):
        reports.append(SCORERS["ner"](_keep_konec_types(list(map(convert, records))), predictions))
        _print_report(title, reports[-1])
    return reports[0]


def score_current_text(model_name: str, name: str) -> MetricsReport:
    """Print and return the scores on all types of the written set `name`."""
    gold = read_records(WRITTEN_DIRECTORY / f"{name}.tsv", "ner")
    report = evaluate_model(load_model(model_name), gold)
    _print_report(name, report)
    return report


def main() -> None:
    """Print the scores of each selected set."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", choices=_LANGUAGES_BY_SET, help="default: all")
    parser.add_argument("--model", choices=("ner", "ner-fast"), default="ner")
    parser.add_argument("--cards", action="store_true", help="write the scores to the model cards")
    arguments = parser.parse_args()
    model_name = arguments.model
    routes = LANGUAGE_ROUTES.get(model_name, {})
    for name in arguments.sets or _LANGUAGES_BY_SET:
        if name == "konec":
            report = score_konec(model_name, arguments.data)
        else:
            report = score_current_text(model_name, name)
        if arguments.cards:
            card_name = routes.get(_LANGUAGES_BY_SET[name], model_name)
            write_card_scores(card_name, name, report.scores)


if __name__ == "__main__":
    main()
