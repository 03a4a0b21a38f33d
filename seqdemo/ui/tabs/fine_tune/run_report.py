"""The HTML of one run: its state and progress, and its result."""

from markupsafe import Markup

from seqdemo.data.number_formats import format_fraction, format_score, format_score_change
from seqdemo.data.task_spec import TASK_SPECS, TaskSpec
from seqdemo.evaluation.comparison import TrainingComparison
from seqdemo.i18n import Translator
from seqdemo.inference import rendering
from seqdemo.inference.label_names import remove_topic_names
from seqdemo.inference.rendering import render_heading
from seqdemo.inference.templating import render_macro
from seqdemo.training.jobs.runs import ACTIVE_STATES, Run, RunStatus
from seqdemo.training.jobs.scoring import summarize_result
from seqdemo.ui.components.reports import format_label, render_outcomes, render_score_meter
from seqdemo.ui.events import localize_message


def render_run_state(
    run: Run, status: RunStatus, controls: Markup, translator: Translator
) -> Markup:
    """Render the run's name, state and `controls`, and its progress or why it failed."""
    html = render_macro(
        "training",
        "run_header",
        name=status.job.name,
        state=status.state,
        controls=controls,
        translator=translator,
    )
    if status.state in ACTIVE_STATES:
        return html + _render_run_progress(run, status, translator)
    if status.failure_reason:
        html += rendering.render_note(localize_message(status.failure_reason, translator), "error")
    return html


def _render_run_progress(run: Run, status: RunStatus, translator: Translator) -> Markup:
    progress = run.read_progress()
    stage = progress.stage if status.state == "running" else "queued"
    caption = translator("stopping" if run.stop_flag_path.exists() else f"stage_{stage}")
    if stage not in ("train", "download"):
        return rendering.render_progress(caption, None)
    caption += f" {format_fraction(progress.fraction)}"
    if stage == "train" and progress.seconds_left is not None:
        duration = translator.format_duration(progress.seconds_left)
        caption += f" · {translator('time_left', time=duration)}"
    return rendering.render_progress(caption, progress.fraction)


def render_run_result(run: Run, status: RunStatus, translator: Translator) -> Markup:
    """Render the comparison of the trained model with its base.

    A failed run renders as empty, even if it has a result from an earlier stop.
    """
    result = run.read_result() if status.state in ("finished", "stopped") else None
    translator = remove_topic_names(translator)
    if not result:
        if status.state == "stopped":
            return rendering.render_note(translator("stopped_early"))
        return Markup()
    summary = summarize_result(status.job, result, translator)
    html = rendering.render_note(summary, "good" if result.improved else "error")
    parts = [render_outcomes(result, translator)]
    if result.data_split != "corrections":
        parts.insert(0, _render_score_changes(result, TASK_SPECS[status.job.task], translator))
    return html + render_macro("training", "columns", parts=parts)


def _render_score_changes(
    result: TrainingComparison, spec: TaskSpec, translator: Translator
) -> Markup:
    before = result.before
    after = result.after
    metric_count = 1 if after.labels else 2
    rows = [
        _format_score_change(
            translator.get_name("measures", metric),
            metric,
            before.scores.get(metric, 0),
            score,
            after.row_count,
        )
        for metric, score in [*after.scores.items()][:metric_count]
    ]
    rows += [
        _format_score_change(
            f"F1 · {format_label(label, spec, translator)}",
            "f1",
            before.labels.get(label, {}).get("f1", 0),
            metrics["f1"],
            metrics["support"],
        )
        for label, metrics in after.labels.items()
    ]
    header_keys = (f"on_{result.data_split}_rows", "before", "after", "change", "example_count")
    table = rendering.render_table(map(translator, header_keys), rows, "sq-numeric")
    return render_heading(translator("score_changes")) + table


def _format_score_change(
    name: str, metric: str, before: float, after: float, support: float
) -> list[str]:
    return [
        name,
        format_score(before, metric),
        render_score_meter(after, metric),
        format_score_change(before, after, metric),
        f"{support:,}",
    ]
