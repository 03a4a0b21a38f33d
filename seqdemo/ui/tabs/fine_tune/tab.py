"""The layout of the Fine-tune tab, and the events that connect its four sections."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from seqdemo.inference.rendering import render_note
from seqdemo.ui.components.panel import AnalysisPanel
from seqdemo.ui.components.scroller import Scroller
from seqdemo.ui.components.workbench import add_placeholder, create_workbench
from seqdemo.ui.events import EventContext, Trigger
from seqdemo.ui.gradio_compat import copy_to_cache
from seqdemo.ui.page import (
    PRIVATE_EVENT_WITHOUT_PROGRESS,
    ComponentValues,
    Page,
    create_html,
    load_script,
)
from seqdemo.ui.tabs.files.review import ReviewSection
from seqdemo.ui.tabs.fine_tune.dataset_step import DatasetStep
from seqdemo.ui.tabs.fine_tune.model_manager import ModelManager
from seqdemo.ui.tabs.fine_tune.run_monitor import RunMonitor
from seqdemo.ui.tabs.fine_tune.steps import render_steps
from seqdemo.ui.tabs.fine_tune.training_step import TrainingStep


def add_fine_tune_tab(
    page: Page,
    tabs: gr.Tabs,
    panels: list[AnalysisPanel[Any]],
    review: ReviewSection | None,
    on_refresh: Trigger,
) -> Trigger:
    """Add the tab's components and listeners to the current layout context.

    Args:
        page: The shared page state.
        tabs: The tab container, for switching tabs.
        panels: The analysis panels, whose model lists are refreshed after training.
        review: The Files tab's review, which can send a training file to this tab.
        on_refresh: Fires when the tab is opened or the language changes.

    Returns:
        The trigger that fires after a model is renamed, deleted or imported.
    """
    scroller = Scroller()
    refusal_note = page.create_localized_html(
        lambda translator: render_note(page.access.get_refusal_message(translator)),
        visible=False,
        elem_id="fine-tune-closed",
    )
    with gr.Column(visible=False) as content:
        steps = create_html("training-steps", load_script("scroll_on_click"))
        with create_workbench("training-workbench"):
            dataset_step = DatasetStep(page)
            training_step = TrainingStep(page, dataset_step, scroller)
            add_placeholder(page, "dataset")
        run_monitor = RunMonitor(page, scroller)
        model_manager = ModelManager(page, tabs, panels, scroller)

    def update_visibility(request: gr.Request) -> ComponentValues:
        is_owner = page.access.is_owner(request)
        return {refusal_note: gr.update(visible=not is_owner), content: gr.update(visible=is_owner)}

    on_refresh(update_visibility, None, [refusal_note, content], **PRIVATE_EVENT_WITHOUT_PROGRESS)

    def import_reviewed_rows(review: ReviewSection, context: EventContext) -> ComponentValues:
        with tempfile.TemporaryDirectory() as directory:
            task, path = review.write_training_file(context, Path(directory))
            cached_path = copy_to_cache(path, dataset_step.training_file)
        return scroller.scroll_to_element("train-task") | {
            dataset_step.task_selector: task,
            dataset_step.training_file: cached_path,
            tabs: gr.Tabs(selected="fine-tune"),
            content: gr.update(visible=True),
        }

    dataset_outputs = [dataset_step.task_selector, dataset_step.training_file]
    import_triggers = []
    if review:
        imported = review.actions.bind(
            review.send_button.click,
            partial(import_reviewed_rows, review),
            [review.state],
            [*dataset_outputs, tabs, content, scroller.request],
            owner_only=True,
        )
        import_triggers.append(imported.then)
    dataset_step.bind_events(*import_triggers)
    on_models_changed = model_manager.revision.change
    on_runs_changed = run_monitor.fingerprint.change
    on_change = partial(gr.on, [dataset_step.revision.change, on_models_changed, on_runs_changed])

    def show_steps(context: EventContext) -> ComponentValues:
        state = context[dataset_step.state]
        return {steps: render_steps(state.data, state.run_id, context.translator)}

    for trigger in (on_refresh, on_change):
        dataset_step.binder.bind(
            trigger,
            show_steps,
            [dataset_step.state],
            [steps],
            user_initiated=False,
            trigger_mode="always_last",
        )
    on_run_submitted = training_step.bind_events([on_refresh, on_change], run_monitor.state)
    run_monitor.bind_events(on_refresh, on_run_submitted, on_models_changed)
    model_manager.bind_events(on_refresh, on_runs_changed, run_monitor.run_status.click)
    for panel in panels:
        panel.bind_model_list(on_runs_changed)
    return on_models_changed
