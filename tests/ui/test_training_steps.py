"""The current step of the Fine-tune tab."""

import lxml.html

from seqdemo.i18n import get_translator
from seqdemo.training.jobs.runs import list_runs
from seqdemo.ui.tabs.fine_tune.steps import render_steps
from seqdemo.ui.tabs.fine_tune.training_data import TrainingData
from seqdemo.workspace.user_models import delete_model
from tests.samples import SAMPLE_RECORDS
from tests.workspace.linear_runs import train_linear_model


def get_current_step(data, run_id=""):
    steps = lxml.html.fromstring(render_steps(data, run_id, get_translator("en")))
    return steps.xpath("string(//*[@aria-current]/b)")


def test_current_step_follows_data_and_its_run(home):
    data = TrainingData("classify", "rows", [], SAMPLE_RECORDS["classify"], [], [])
    train_linear_model("mine")
    [run] = list_runs()
    assert get_current_step(None) == "Data"
    assert get_current_step(data) == "Start from"
    assert get_current_step(data, run.id) == "Your models"
    delete_model("mine")
    assert get_current_step(data, run.id) == "Runs and results"
