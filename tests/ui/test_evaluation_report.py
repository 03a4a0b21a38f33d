"""The evaluation report that a session stores."""

import pickle

from seqdemo.data.records import ClassifiedText
from seqdemo.evaluation.evaluator import EvaluationResult
from seqdemo.evaluation.metrics import score_labels
from seqdemo.i18n import get_translator
from seqdemo.ui.tabs.models.evaluation_report import EvaluationReportView

ROW_COUNT = 5000


def create_view(is_owner):
    """Return the report of a model that gets every row wrong. Only the last row is "rare"."""
    labels = ["common"] * (ROW_COUNT - 1) + ["rare"]
    gold = [ClassifiedText(f"{index} {'x' * 1000}", label) for index, label in enumerate(labels)]
    predictions = [ClassifiedText(record.text, "other") for record in gold]
    report = score_labels(gold, predictions)
    result = EvaluationResult("model", "classify", report, 1.0, gold, predictions)
    notes = [f"Note {index}" for index in range(ROW_COUNT)]
    return EvaluationReportView.create([result], notes, [], is_owner)


def test_visitor_report_is_bounded_and_counts_omissions():
    view = create_view(is_owner=False)
    translator = get_translator("en")
    assert len(pickle.dumps(view)) < 600_000
    assert "Wrong rows: 5,000" in view.render_errors(translator)
    assert "this page lists only" in view.render_errors(translator)
    assert "Further notes: 4,900" in view.render_scores(translator)
    view.handle_action({"gold": "rare", "found": "other"})
    assert f"{ROW_COUNT - 1} xxx" in view.render_errors(translator)


def test_owner_report_lists_every_error():
    view = create_view(is_owner=True)
    assert [row.index for row in view.selected_result.error_rows] == [*range(ROW_COUNT)]
    assert "this page lists only" not in view.render_errors(get_translator("en"))
