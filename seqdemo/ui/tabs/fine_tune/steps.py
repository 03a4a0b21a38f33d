"""The four steps of fine-tuning: their headings, and the bar that shows the current one."""

from typing import NamedTuple

from markupsafe import Markup

from seqdemo.i18n import Translator
from seqdemo.inference.templating import render_macro
from seqdemo.models.registry import get_model_name, list_user_models
from seqdemo.training.jobs.runs import ACTIVE_STATES, list_runs
from seqdemo.ui.page import Page
from seqdemo.ui.tabs.fine_tune.training_data import TrainingData

# The element id of each step's section, in order.
SECTION_IDS = {"data": "step-data", "start": "step-start", "run": "runs", "models": "your-models"}


class StepStatus(NamedTuple):
    """One step in the bar.

    Attributes:
        name: A key of `SECTION_IDS`.
        section_id: Its value.
        is_available: Whether its section is on the page.
        is_done: Whether it precedes the current step.
        summary: What was chosen in it. If it is empty, the step's hint is shown.
    """

    name: str
    section_id: str
    is_available: bool
    is_done: bool
    summary: str


def add_step_heading(page: Page, name: str) -> None:
    """Add the numbered heading of the step `name`."""
    number = list(SECTION_IDS).index(name) + 1
    page.create_localized_html(
        lambda translator: render_macro(
            "training", "step_heading", number=number, title=translator(f"step_{name}")
        )
    )


def render_steps(data: TrainingData | None, run_id: str, translator: Translator) -> Markup:
    """Render the bar of steps.

    Args:
        data: The records on screen. Without them, as after a reload, an active run is followed.
        run_id: The run that was started from `data`, or "" if there is none.
        translator: Translates the steps.
    """
    statuses = list_runs()
    followed_statuses = (
        status
        for run, status in statuses.items()
        if (run.id == run_id if data else status.state in ACTIVE_STATES)
    )
    summaries = {}
    current_name = "data"
    if data:
        row_count = len(data.train_records) + len(data.validation_records)
        summaries["data"] = translator("step_data_summary", name=data.dataset_name, count=row_count)
        current_name = "start"
    if status := next(followed_statuses, None):
        summaries["run"] = f"{status.job.name} · {translator(f'state_{status.state}')}"
        has_model = status.state not in ACTIVE_STATES and get_model_name(status.job.model_reference)
        current_name = "models" if has_model else "run"
    contents = {"data": True, "start": data, "run": statuses, "models": list_user_models()}
    current_index = list(SECTION_IDS).index(current_name)
    steps = [
        StepStatus(
            name, section_id, bool(contents[name]), index < current_index, summaries.get(name, "")
        )
        for index, (name, section_id) in enumerate(SECTION_IDS.items())
    ]
    return render_macro(
        "training", "stepper", steps=steps, current_name=current_name, translator=translator
    )
