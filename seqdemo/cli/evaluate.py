"""`seqdemo evaluate`: score models on a labeled file."""

from argparse import Namespace
from dataclasses import replace

from seqdemo.cli.formatting import format_record, strip_control_characters
from seqdemo.cli.input_files import log_table_layout
from seqdemo.cli.options import build_read_options, parse_label_mapping
from seqdemo.cli.progress_bar import show_progress_bar
from seqdemo.data.formats.json_records import format_json_line
from seqdemo.data.formats.reading import read_labeled_dataset
from seqdemo.data.number_formats import format_score
from seqdemo.evaluation.evaluator import compute_differences, evaluate_models, serialize_results
from seqdemo.evaluation.metrics import MetricsReport
from seqdemo.i18n import get_translator
from seqdemo.inference.loading import load_model

_MAX_CONFUSION_MATRIX_LABELS = 20


def run_command(arguments: Namespace) -> None:
    """Print each model's metrics and errors, and the differences between the models."""
    models = {name: load_model(name) for name in arguments.models}
    read_options = build_read_options(arguments, models[arguments.models[0]].card.task)
    with show_progress_bar() as progress:
        mapping = parse_label_mapping(arguments)
        dataset = read_labeled_dataset(arguments.file, read_options, lenient=True, mapping=mapping)
        log_table_layout(arguments.file, dataset.layout)
        results = evaluate_models(models, dataset.records, dataset.remaining_mapping, progress)
    results = [
        replace(result, report=replace(result.report, notes=dataset.notes + result.report.notes))
        for result in results
    ]
    if arguments.json:
        print(format_json_line(serialize_results(results, arguments.errors)))
        return
    for result_index, result in enumerate(results):
        if result_index:
            print()
        print(f"{result.model}, {result.rows_per_second:,.0f} rows per second")
        _print_report(result.report)
        for row_index in result.find_error_indexes()[: arguments.errors]:
            print(f"\ngold:      {format_record(result.gold[row_index])}")
            print(f"predicted: {format_record(result.predictions[row_index])}")
    for difference in compute_differences(results):
        print(f"\n{difference.format_summary(get_translator('en'))}")


def _print_report(report: MetricsReport) -> None:
    scores = ", ".join(
        f"{name} {format_score(score, name)}" for name, score in report.scores.items()
    )
    print(f"{report.row_count} rows: {scores}")
    if report.labels:
        print("\nprecision  recall      f1  support  label")
    for label, metrics in report.labels.items():
        cells = "".join(f"{format_score(metrics[key]):>8}" for key in ("precision", "recall", "f1"))
        print(f" {cells}{metrics['support']:9.0f}  {strip_control_characters(label)}")
    _print_confusion_matrix(report)
    for note in report.notes:
        print(f"\n{strip_control_characters(note)}")


def _print_confusion_matrix(report: MetricsReport) -> None:
    labels, matrix = report.build_confusion_matrix()
    if not 0 < len(labels) <= _MAX_CONFUSION_MATRIX_LABELS:
        return
    header = "".join(f"{number:7}" for number in range(1, len(labels) + 1))
    print(f"\n{header}  ← predicted, ↓ gold")
    for number, (label, counts) in enumerate(zip(labels, matrix, strict=True), 1):
        cells = "".join(f"{count:7}" for count in counts)
        print(f"{cells}  {number} {strip_control_characters(label) or '(none)'}")
