"""Your models, runs and the footer: actions apply to the model on screen, whatever else changes."""

import pytest
from playwright.sync_api import expect

from seqdemo.models.registry import list_user_models
from seqdemo.training.config import TrainingConfig
from seqdemo.training.jobs import plans
from seqdemo.training.jobs.runs import Run, RunStatus
from seqdemo.workspace.user_models import import_model_archive, write_model_archive
from tests.samples import SAMPLE_RECORDS
from tests.ui.browser_actions import choose_option, open_tab
from tests.workspace.linear_runs import train_linear_model


@pytest.fixture
def archive(isolated_app_url, tmp_path):
    """The archive of a linear classifier. The shared app has it as "alpha", and as "beta"."""
    train_linear_model("alpha")
    path = write_model_archive("alpha", tmp_path)
    import_model_archive(path, "beta")
    return path


@pytest.fixture
def open_accepting_page(open_page, isolated_app_url):
    """A function that opens the shared app, and accepts every confirmation."""

    def open_accepting_page(locale="en-US"):
        page = open_page(isolated_app_url, locale)
        page.on("dialog", lambda dialog: dialog.accept())
        return page

    return open_accepting_page


def create_run(name):
    """Create a run in the state "running", without a worker. Return it and its job."""
    records = SAMPLE_RECORDS["classify"]
    config = TrainingConfig(arch="linear")
    plan = plans.plan_fine_tuning(name, "classify", "", records, records, [], config)
    run = Run.create(plan)
    run.write_status(RunStatus(plan.job, "running", 2))
    return run, plan.job


def test_actions_apply_to_selected_model(open_accepting_page, archive):
    run, job = create_run("gamma")
    with run.create_lock():  # as a worker does
        page = open_accepting_page()
        open_tab(page, "Fine-tune", "#run-state progress")
        page.reload()
        expect(page.locator("#run-state h3")).to_have_text("gamma: running")
        expect(page.locator("#run-state")).to_be_in_viewport()
        selector = page.locator("#own-model input")
        expect(selector).to_have_value("beta")
        choose_option(page, "own-model", "alpha")
        import_model_archive(archive, "gamma-2")
        run.write_status(RunStatus(job, "finished", 2))
    expect(page.locator("#run-state h3")).to_have_text("gamma: finished")
    open_tab(page, "Models", "#model-list td")
    choose_option(page, "scored-models", "alpha")
    open_tab(page, "Fine-tune", "#own-model")
    selector.click()
    expect(page.get_by_role("option")).to_have_count(3)
    selector.blur()
    expect(selector).to_have_value("alpha")
    with page.expect_download() as download:
        page.locator("#download").click()
    assert download.value.suggested_filename == "alpha.zip"

    note = page.locator("#models-note")
    page.locator("#manage > button").click()
    page.locator("#another_name input").fill("beta")
    page.locator("#rename").click()
    expect(note).to_contain_text("already is a model called 'beta'")
    page.locator("#another_name input").fill("delta")
    expect(note).to_be_hidden()
    page.locator("#rename").click()
    expect(selector).to_have_value("delta")
    expect(page.locator("#delete button")).to_have_attribute(
        "data-confirm", "Delete delta for good?"
    )
    page.locator("#delete button").click()
    expect(note).to_have_text("delta was deleted.")
    expect(selector).to_have_value("")
    assert [*list_user_models()] == ["beta", "gamma-2"]
    open_tab(page, "Models", "#model-list td")
    expect(page.locator("#scored-models .token")).to_have_text("(deleted model)")

    open_tab(page, "Fine-tune", "#own-model")
    page.locator("#import > button").click()
    page.locator("#import_name input").fill("beta")
    page.locator("#archive input").set_input_files(archive)
    expect(note).to_contain_text("already is a model called 'beta'")
    page.locator("#import_name input").fill("epsilon")
    page.locator("#import_archive").click()
    expect(selector).to_have_value("epsilon")
    choose_option(page, "own-model", "beta")
    page.locator("#run-list [data-do=show]").last.click()
    expect(page.locator("#run-result")).to_be_visible()
    expect(selector).to_have_value("beta")
    page.get_by_role("button", name="Select under Your models").click()
    expect(selector).to_have_value("epsilon")  # the run's model, imported again


def test_damaged_files_are_named_and_backup_is_restored(open_accepting_page, archive, app_home):
    run, _ = create_run("gamma")
    damaged_paths = [
        app_home / "models" / "beta" / "card.json",
        run.directory / "run.json",
        app_home / "corrections.json",
    ]
    for path in damaged_paths:
        path.write_text('{"format": 1, "na')
    page = open_accepting_page("ko-KR")
    open_tab(page, "파인튜닝", "#own-model")
    warning = page.locator("#storage")
    for path in damaged_paths:
        expect(warning).to_contain_text(path.name)
    expect(warning).to_contain_text("손상")
    expect(page.locator("#own-model-note")).to_contain_text("card.json")
    page.locator("#delete button").click()
    expect(warning).not_to_contain_text("card.json")
    assert [*list_user_models()] == ["alpha"]

    with page.expect_navigation():
        page.locator("#start-over [data-do=aside]").click()
    expect(page.locator("#start-over [data-do=back]")).to_be_visible()
    import_model_archive(archive, "alpha")
    with page.expect_navigation():
        page.locator("#start-over [data-do=back]").click()
    expect(page.locator("#reload-notice")).to_contain_text("alpha-2")
    assert [*list_user_models()] == ["alpha", "alpha-2"]
