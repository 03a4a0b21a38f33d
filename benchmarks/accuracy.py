"""Score the built-in models on their test sets: python -m benchmarks.accuracy DATA [NAME...]"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.corpora import (
    EVALUATION_SETS,
    KONEC_PATH,
    KONEC_TEST_ROW_COUNT,
    EvaluationSet,
    read_records,
)
from seqdemo.data.spans import get_majority_label
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.evaluation.evaluator import EvaluationResult, evaluate_models
from seqdemo.inference.loading import load_model, load_uncached_predictor
from seqdemo.inference.model import Model
from seqdemo.models.engines.factory import create_reference_engine
from seqdemo.models.registry import list_built_in_models
from seqdemo.models.serialization import read_card, write_card

_CALIBRATION_BIN_COUNT = 10


def compute_calibration_error(result: EvaluationResult) -> float:
    """Return the expected calibration error (ECE) of the predictions, with equal-width bins."""
    spec = TASK_SPECS[result.task]
    samples: list[tuple[float, bool]] = []  # confidence and correctness
    for gold, prediction in zip(result.gold, result.predictions, strict=True):
        if spec.has_sentence_labels:  # the score covers the label, not the sentence boundaries
            samples += [
                (span.score, span.label == get_majority_label(gold, span.start, span.end))
                for span in prediction.spans
            ]
        elif spec.has_spans:
            gold_spans = {(span.start, span.end, span.label) for span in gold.spans}
            samples += [
                (span.score, (span.start, span.end, span.label) in gold_spans)
                for span in prediction.spans
            ]
        elif gold.label and prediction.label:
            samples.append((prediction.scores[prediction.label], prediction.label == gold.label))
    confidences, is_correct = np.array(samples, float).T
    gaps, _ = np.histogram(
        confidences, _CALIBRATION_BIN_COUNT, (0, 1), weights=confidences - is_correct
    )
    return float(np.abs(gaps).sum() / len(confidences))


def _evaluate_on_set(model: Model, test_set: EvaluationSet, directory: Path) -> EvaluationResult:
    gold = read_records(directory / test_set.relative_path, model.card.task)
    if test_set.relative_path == KONEC_PATH:
        gold = gold[-KONEC_TEST_ROW_COUNT:]
    [result] = evaluate_models({test_set.model_name: model}, gold, {})
    return result


def _print_result(test_set: EvaluationSet, result: EvaluationResult) -> None:
    score = result.report.scores[test_set.metric]
    line = (
        f"{test_set.model_name:13}{test_set.corpus:15}{result.report.row_count:6} rows  "
        f"{test_set.metric:9}{score:6.2f}  minimum {test_set.min_score:<5}"
    )
    if test_set.metric != "spearman":
        line += f" ECE {compute_calibration_error(result):.3f}"
    if not score >= test_set.min_score:  # also true for NaN
        line += " BELOW MINIMUM"
    print(line, flush=True)


def write_card_scores(model_name: str, set_name: str, scores: dict[str, float]) -> None:
    """Record `scores` under `set_name` in the card of the built-in `model_name`."""
    model_directory = list_built_in_models()[model_name]
    card = read_card(model_directory)
    write_card(replace(card, scores=card.scores | {set_name: scores}), model_directory)


def main() -> None:
    """Print one line for each selected evaluation set."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", help="models or corpora; default: all")
    parser.add_argument("--plain", action="store_true", help="use the fp32 torch reference engine")
    parser.add_argument("--cards", action="store_true", help="write the scores to the model cards")
    arguments = parser.parse_args()
    for test_set in EVALUATION_SETS:
        if arguments.names and not {test_set.model_name, test_set.corpus} & set(arguments.names):
            continue
        if arguments.plain:
            model = Model(load_uncached_predictor(test_set.model_name, create_reference_engine))
        else:
            model = load_model(test_set.model_name)
        result = _evaluate_on_set(model, test_set, arguments.data)
        _print_result(test_set, result)
        if arguments.cards and not arguments.plain:
            write_card_scores(test_set.model_name, test_set.corpus, result.report.scores)


if __name__ == "__main__":
    main()
