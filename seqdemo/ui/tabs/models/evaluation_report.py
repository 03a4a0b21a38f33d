"""The evaluation report: scores, a confusion matrix and the mispredicted rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import plotly.graph_objects as go
from markupsafe import Markup

from seqdemo.data.number_formats import format_score
from seqdemo.data.task_spec import TASK_SPECS, TaskSpec
from seqdemo.evaluation.evaluator import EvaluationResult, compute_differences
from seqdemo.evaluation.metrics import LabelPair
from seqdemo.evaluation.significance import ScoreDifference
from seqdemo.i18n import Translator
from seqdemo.inference import rendering
from seqdemo.inference.record_rendering import render_record_summary
from seqdemo.inference.rendering import render_button, render_heading, render_note, render_table
from seqdemo.inference.templating import render_macro
from seqdemo.ui.components import charts
from seqdemo.ui.components.pagination import Pagination
from seqdemo.ui.components.reports import (
    MAX_LISTED_NOTES,
    format_label,
    render_notes,
    render_score_meter,
)
from seqdemo.ui.tabs.models.evaluation_summary import (
    ErrorRow,
    ModelSummary,
    limit_total_size,
    summarize_results,
)

_ROWS_PER_PAGE = 10
_MAX_MATRIX_LABELS = 40
_MAX_VISITOR_ROW_BYTES = 500_000
_MAX_NOTE_BYTES = 50_000
_LABEL_METRICS = ("precision", "recall", "f1")

type TypoCurves = list[tuple[str, list[tuple[int, float]]]]


@dataclass
class EvaluationReportView:
    """The results of one evaluation, and the part of them that is selected.

    Attributes:
        spec: The models' task.
        results: The result of each model.
        differences: The score differences between the models.
        dataset_notes: The first notices on how the file was read.
        omitted_note_count: The number of further notices.
        typo_curves: Each model's name and (typo rate, accuracy) points, if they were requested.
        model_index: The index in `results` of the model that is shown in detail.
        selected_cell: The confusion matrix cell that filters the errors, if any.
        page_index: The page of the error list.
    """

    spec: TaskSpec
    results: list[ModelSummary]
    differences: list[ScoreDifference]
    dataset_notes: Sequence[str]
    omitted_note_count: int
    typo_curves: TypoCurves
    model_index: int = 0
    selected_cell: LabelPair | None = None
    page_index: int = 0

    @classmethod
    def create(
        cls,
        results: list[EvaluationResult],
        dataset_notes: Sequence[str],
        typo_curves: TypoCurves,
        is_owner: bool,
    ) -> Self:
        """Summarize `results`. Unless `is_owner`, the size is independent of the row count."""
        stored_notes = [*limit_total_size(dataset_notes[:MAX_LISTED_NOTES], _MAX_NOTE_BYTES)]
        return cls(
            spec=TASK_SPECS[results[0].task],
            results=summarize_results(results, math.inf if is_owner else _MAX_VISITOR_ROW_BYTES),
            differences=compute_differences(results),
            dataset_notes=stored_notes,
            omitted_note_count=len(dataset_notes) - len(stored_notes),
            typo_curves=typo_curves,
        )

    @property
    def selected_result(self) -> ModelSummary:
        return self.results[self.model_index]

    def handle_action(self, payload: dict[str, str]) -> None:
        """Apply a click on a page button, a model's name or a matrix cell."""
        self.page_index = int(payload.get("page", 0))
        if "model" in payload:
            self.model_index = int(payload["model"]) % len(self.results)
            self.selected_cell = None
        if "gold" in payload:
            cell = (payload["gold"], payload["found"])
            self.selected_cell = None if cell == self.selected_cell else cell

    def render_scores(self, translator: Translator) -> Markup:
        """Render all models' scores, and the selected one's label scores and confusion matrix."""
        report = self.selected_result.report
        html = render_heading(translator("rows_scored", count=report.row_count), 3)
        html += self._render_model_scores(translator)
        for difference in self.differences:
            html += render_note(difference.format_summary(translator))
        notes = [*report.notes, *self.dataset_notes]
        html += render_notes(notes, translator, self.omitted_note_count)
        if report.labels:
            html += self._render_label_scores(translator)
            html += self._render_confusion_matrix(translator)
        return html

    def render_errors(self, translator: Translator) -> Markup:
        """Render one page of the selected model's errors, with every model's prediction."""
        result = self.selected_result
        rows = result.error_rows
        title = result.model
        if cell := self.selected_cell:
            rows = [row for row in rows if cell in row.confusions]
            title += " · " + " → ".join(self._get_label_name(label, translator) for label in cell)
        error_count = result.error_counts[cell]
        html = render_heading(f"{translator('wrong_rows', count=error_count)} · {title}")
        if len(rows) < error_count:
            html += render_note(translator("errors_limited", count=len(rows)), "aside")
        if not rows:
            return html
        pagination = Pagination.create(len(rows), _ROWS_PER_PAGE, self.page_index)
        if pagination.page_count > 1:
            html += rendering.render_pager(pagination.page_index, pagination.page_count, translator)
        return html + self._render_error_table(rows[pagination.item_slice], translator)

    def build_typo_chart(self, translator: Translator) -> go.Figure | None:
        """Chart each model's accuracy by typo rate, or return None if it was not measured."""
        if not self.typo_curves:
            return None
        y_title = translator.get_name("measures", "accuracy")
        return charts.build_line_chart(self.typo_curves, translator("typo_rate"), y_title)

    def _render_error_table(self, error_rows: list[ErrorRow], translator: Translator) -> Markup:
        shows_text = not self.spec.has_spans  # the summary of a tagged text includes the text
        header = [translator("gold_label"), *(result.model for result in self.results)]
        if shows_text:
            header.insert(0, translator("row_text"))
        rows = []
        for row in error_rows:
            cells = [render_record_summary(record, translator) for record in row.records]
            rows.append([row.text, *cells] if shows_text else cells)
        return render_table(header, rows, "sq-sides sq-tall")

    def _render_model_scores(self, translator: Translator) -> Markup:
        metrics = dict.fromkeys(name for result in self.results for name in result.report.scores)
        metric_names = [translator.get_name("measures", metric) for metric in metrics]
        rows = []
        for index, result in enumerate(self.results):
            name = result.model
            if len(self.results) > 1:
                name = render_button(name, "sq-name", index == self.model_index, model=index)
            scores = result.report.scores
            cells = [
                render_score_meter(scores[metric], metric) if metric in scores else ""
                for metric in metrics
            ]
            rows.append([name, *cells, f"{result.rows_per_second:,.0f}"])
        header = [translator("model"), *metric_names, translator("speed")]
        return render_table(header, rows, "sq-numeric sq-model-scores")

    def _render_label_scores(self, translator: Translator) -> Markup:
        result = self.selected_result
        metric_names = [translator.get_name("measures", metric) for metric in _LABEL_METRICS]
        rows = (
            [
                self._get_label_name(label, translator),
                format_score(scores["precision"]),
                format_score(scores["recall"]),
                render_score_meter(scores["f1"]),
                f"{scores['support']:,}",
            ]
            for label, scores in result.report.labels.items()
        )
        header = [translator("labels"), *metric_names, translator("support")]
        table = render_table(header, rows, "sq-numeric")
        return render_heading(translator("by_label", model=result.model)) + table

    def _render_confusion_matrix(self, translator: Translator) -> Markup:
        report = self.selected_result.report
        all_labels = report.list_confusion_labels()
        # Only the visible cells are built: the full matrix is quadratic in the label count.
        totals = {label: sum(report.confusion.get(label, {}).values()) for label in all_labels}
        frequent_labels = sorted(all_labels, key=lambda label: -totals[label])[:_MAX_MATRIX_LABELS]
        labels = [label for label in all_labels if label in frequent_labels]

        def render_cell(gold: str, predicted: str) -> Markup:
            count = report.get_confusion_count(gold, predicted)
            if not count:
                return Markup()
            content = f"{count:,}"
            if gold != predicted:
                is_selected = (gold, predicted) == self.selected_cell
                content = render_button(content, pressed=is_selected, gold=gold, found=predicted)
            return render_macro(
                "evaluation",
                "confusion_cell",
                content=content,
                fraction=count / totals[gold],
                is_correct=gold == predicted,
            )

        names = {label: self._get_label_name(label, translator) for label in labels}
        rows = ([names[row], *(render_cell(row, column) for column in labels)] for row in labels)
        header = [translator("confusion_axes"), *names.values()]
        help_text = translator("confusion_help")
        if len(labels) < len(all_labels):
            help_text += f" {translator('most_frequent_labels', count=len(labels))}"
        return (
            render_heading(translator("confusion"))
            + render_table(header, rows, "sq-matrix sq-tall")
            + render_note(help_text, "aside")
        )

    def _get_label_name(self, label: str, translator: Translator) -> str:
        if not label:
            return translator("nothing")
        return format_label(label, self.spec, translator)
