"""Step 3 of fine-tuning: the run list, and the selected run's progress, curves and result."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr
from markupsafe import Markup

from seqdemo.i18n import Translator
from seqdemo.inference.rendering import render_button, render_heading, render_table
from seqdemo.inference.templating import render_macro
from seqdemo.models.registry import get_model_name
from seqdemo.training.jobs import queue
from seqdemo.training.jobs.runs import (
    ACTIVE_STATES,
    RESUMABLE_STATES,
    Run,
    RunStatus,
    find_run,
    list_runs,
)
from seqdemo.training.jobs.worker_process import start_worker_process
from seqdemo.ui.components import charts
from seqdemo.ui.components.scroller import Scroller
from seqdemo.ui.components.workbench import create_card
from seqdemo.ui.events import EventBinder, EventContext, Trigger, update_or_hide
from seqdemo.ui.page import ComponentValues, Page, create_html, load_script
from seqdemo.ui.tabs.fine_tune.run_report import render_run_result, render_run_state
from seqdemo.ui.tabs.fine_tune.steps import SECTION_IDS, add_step_heading

_POLL_INTERVAL_SECONDS = 1


@dataclass
class RunMonitorState:
    """One session's selection.

    Attributes:
        selected_run_id: The run that is shown.
        overlaid_run_ids: Other runs whose curves are plotted.
        sent_values: The last value of each component, by `id`, so that only changes are sent.
    """

    selected_run_id: str = ""
    overlaid_run_ids: frozenset[str] = frozenset()
    sent_values: dict[int, Any] = field(default_factory=dict)


class RunMonitor:
    """Shows the runs, and polls while one is active. `state` holds a `RunMonitorState`."""

    def __init__(self, page: Page, scroller: Scroller) -> None:
        self.scroller = scroller
        self.state = gr.State(RunMonitorState())
        self.timer = gr.Timer(_POLL_INTERVAL_SECONDS, active=False)
        self.fingerprint = gr.State("")  # changes with any run's state
        with create_card(visible=False, elem_id=SECTION_IDS["run"]) as self.section:
            add_step_heading(page, "run")
            self.run_status = create_html("run-state", load_script("dispatch_actions"))
            self.binder = EventBinder(page, "run")
            with gr.Row():
                self.plots = {
                    curve_name: charts.create_plot(f"{curve_name}-chart")
                    for curve_name in ("losses", "scores")
                }
            self.run_result = create_html("run-result", visible=False)
            self.run_list = create_html("run-list", load_script("dispatch_actions"))

    def bind_events(self, on_refresh: Trigger, *change_triggers: Trigger) -> None:
        """Bind the listeners.

        Args:
            on_refresh: Refreshes the runs, and clears the last error.
            change_triggers: Fire after a run is submitted, or a model is renamed or deleted.
        """
        bind = self.binder.bind
        outputs = [self.section, self.run_status, *self.plots.values(), self.run_result]
        outputs += [self.run_list, self.timer, self.fingerprint, self.scroller.request]
        on_click = partial(gr.on, [self.run_status.click, self.run_list.click])
        action = bind(on_click, self._handle_action, [self.state], trigger_mode="multiple")
        for trigger in (on_refresh, *change_triggers):
            bind(trigger, self._refresh_all, [self.state], outputs)
        bind(action.then, self._refresh_all, [self.state], outputs, user_initiated=False)
        bind(self.timer.tick, self._poll_runs, [self.state], outputs, user_initiated=False)

    def _handle_action(self, context: EventContext) -> ComponentValues:
        state: RunMonitorState = context[self.state]
        action = context.payload["do"]
        run = find_run(context.payload["run"])
        if action == "overlay":
            state.overlaid_run_ids ^= {run.id}
        elif action == "stop":
            queue.request_stop(run)
        elif action == "resume":
            queue.resume_run(run, start_worker_process)
        elif action == "delete":
            queue.delete_run(run)
        else:
            state.selected_run_id = run.id
        return {}

    def _refresh_all(self, context: EventContext) -> ComponentValues:
        context[self.state].sent_values.clear()
        return self._poll_runs(context)

    def _poll_runs(self, context: EventContext) -> ComponentValues:
        state: RunMonitorState = context[self.state]
        translator = context.translator
        statuses = list_runs()
        if not statuses:
            return {self.section: gr.update(visible=False), self.timer: gr.Timer(active=False)}
        run = _select_run(statuses, state.selected_run_id)
        status = statuses[run]
        scroll_update = {}
        if not state.selected_run_id and status.state in ACTIVE_STATES:  # as after a reload
            scroll_update = self.scroller.scroll_to_element(SECTION_IDS["run"])
        state.selected_run_id = run.id
        controls = _render_controls(run, status, translator)
        values: ComponentValues = {
            self.run_status: render_run_state(run, status, controls, translator),
            self.run_result: render_run_result(run, status, translator),
            self.run_list: _render_run_list(statuses, state, translator),
        }
        for curve_name, plot in self.plots.items():
            values[plot] = _read_curves(curve_name, statuses, state, translator)
        changes = {
            component: value
            for component, value in values.items()
            if state.sent_values.get(id(component)) != value
        }
        state.sent_values |= {id(component): value for component, value in changes.items()}
        for curve_name, plot in self.plots.items():
            if lines := changes.get(plot):
                y_title = translator(curve_name)
                changes[plot] = charts.build_line_chart(lines, translator("epoch"), y_title)
        run_states = [status.state for status in statuses.values()]
        return {
            **{component: update_or_hide(value) for component, value in changes.items()},
            **scroll_update,
            self.section: gr.update(visible=True),
            self.timer: gr.Timer(active=any(name in ACTIVE_STATES for name in run_states)),
            self.fingerprint: str(run_states),
        }


def _select_run(statuses: dict[Run, RunStatus], selected_run_id: str) -> Run:
    """Return the selected run, or else the latest that is running, or else the latest."""
    return max(
        statuses, key=lambda run: (run.id == selected_run_id, statuses[run].state == "running")
    )


def _read_curves(
    curve_name: str, statuses: dict[Run, RunStatus], state: RunMonitorState, translator: Translator
) -> list[tuple[str, list[Any]]]:
    """Return a (legend, points) for each component of the selected and overlaid runs.

    A lone point, as from a linear model, is no curve, so the result is then empty.
    """
    lines = []
    for run, status in statuses.items():
        if run.id != state.selected_run_id and run.id not in state.overlaid_run_ids:
            continue
        for component_name, curves in run.read_progress().curves.items():
            legend = status.job.name
            if len(status.job.components) > 1:
                legend += f" ({translator.get_name('parts', component_name)})"
            if points := curves[curve_name]:
                lines.append((legend, points))
    return lines if sum(len(points) for _, points in lines) > 1 else []


def _render_controls(run: Run, status: RunStatus, translator: Translator) -> Markup:
    if status.state in ACTIVE_STATES:
        return render_button(translator("stop"), do="stop", run=run.id)
    html = Markup()
    if status.state in RESUMABLE_STATES:
        html += render_button(translator("resume"), "sq-main", do="resume", run=run.id)
    reference = status.job.model_reference
    if get_model_name(reference):
        html += render_button(translator("select_model"), do="show", run=run.id, model=reference)
    return html + render_button(
        translator("delete_run"), do="delete", run=run.id, confirm=translator("confirm_delete_run")
    )


def _render_run_list(
    statuses: dict[Run, RunStatus], state: RunMonitorState, translator: Translator
) -> Markup:
    rows = []
    for run, status in statuses.items():
        job = status.job
        task_name = translator(f"task_{job.task}")
        is_selected = run.id == state.selected_run_id
        is_overlaid = run.id in state.overlaid_run_ids
        rows.append(
            (
                render_button(job.name, "sq-name", is_selected, do="show", run=run.id),
                render_macro("training", "state_badge", state=status.state, translator=translator),
                f"{task_name} ({translator('teach')})" if job.is_teaching else task_name,
                Path(job.base).name or translator.get_name("architectures", job.config.arch),
                f"{run.created_at:%Y-%m-%d %H:%M}",
                render_button(translator("overlay"), pressed=is_overlaid, do="overlay", run=run.id),
            )
        )
    header = map(translator, ("model", "state", "task", "base", "started_at", "curves"))
    return render_heading(translator("all_runs")) + render_table(header, rows, "sq-runs")
