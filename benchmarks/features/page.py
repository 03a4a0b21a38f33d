"""The features through the page, each from the upload or click to the rendered result."""

import time
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.features.inputs import MODEL_NAME, Sample
from benchmarks.features.measurement import Stopwatch
from benchmarks.features.training_runs import discard_runs, wait_for_training_step
from benchmarks.harness import open_tab, post_prediction, wait_for_element

_ANALYSES = ("entities", "topics", "mentions", "masking")
_LOADED_MODELS = (MODEL_NAME, "ner", "headlines")
_PLAN_READING_SECONDS = 4  # meanwhile, the tab starts a worker


def open_app(page: Page, port: int) -> None:
    """Load the models and the page, and select `MODEL_NAME` wherever a model can be selected."""
    for model_name in _LOADED_MODELS:
        post_prediction(port, model_name, ["Stocks rise"])
    page.goto(f"http://127.0.0.1:{port}#tab=headlines")
    wait_for_element(page, "#headlines-explanation mark")
    page.locator("#headlines-options > button").click()
    _enter_model(page, "headlines-model")
    open_tab(page, "files")
    page.locator("#files-form [name=topics]").check()
    page.locator("#files-form [name=topics_model]").select_option(MODEL_NAME)
    open_tab(page, "models")
    _choose_option(page, "scored-models", MODEL_NAME)
    page.locator("#scored-models input").blur()
    open_tab(page, "fine-tune")
    page.locator("#train-task").get_by_text("Classification").click()


def time_page(page: Page, sample: Sample, stopwatch: Stopwatch) -> None:
    """Time each feature. The models are loaded, as they are for HTTP and Python."""
    open_tab(page, "files")
    _select_analysis(page, "topics")
    with stopwatch.measure("files"):
        _analyze_file(page, sample.table_path, "#files-summary", sample.table_path.name)
    _choose_option(page, "files-suffix", "Excel")
    with stopwatch.measure("export of results"), page.expect_download():
        page.locator("#files-download").click()
    _select_analysis(page, "mentions")
    with stopwatch.measure("mentions"):
        _analyze_file(page, sample.documents_path, "#files-summary", sample.documents_path.name)
    _select_analysis(page, "masking")
    with stopwatch.measure("masking"):
        _analyze_file(page, sample.documents_path, "#files-masking table")

    open_tab(page, "headlines")
    page.locator("#headlines-text1 textarea").fill(sample.sentence)
    with stopwatch.measure("explanation"):
        page.locator("#headlines-go").click()
        wait_for_element(page, "#headlines-explanation", sample.sentence.split()[-1])

    open_tab(page, "models")
    _clear_upload(page, "scored-file", "#scores table")
    with stopwatch.measure("evaluation"):
        page.locator("#scored-file input").set_input_files(sample.table_path)
        wait_for_element(page, "#scored-file-note", f"{len(sample.texts):,}")
        page.locator("#evaluate").click()
        wait_for_element(page, "#scores table")

    open_tab(page, "fine-tune")
    _clear_upload(page, "train-file", "#data-preview table")
    try:
        with stopwatch.measure("training preview"):
            page.locator("#train-file input").set_input_files(sample.table_path)
            wait_for_element(page, "#data-preview table")
            _enter_model(page, "base")
            wait_for_element(page, "#estimate")
        time.sleep(_PLAN_READING_SECONDS)
        with stopwatch.measure("first training step"):
            page.locator("#train").click()
            wait_for_training_step()
    finally:
        discard_runs()


def _choose_option(page: Page, dropdown_id: str, name: str) -> None:
    page.locator(f"#{dropdown_id} input").click()
    page.get_by_role("option", name=name).first.click()


def _enter_model(page: Page, dropdown_id: str) -> None:
    page.locator(f"#{dropdown_id} input").fill(MODEL_NAME)
    page.locator(f"#{dropdown_id} input").press("Enter")


def _clear_upload(page: Page, upload_id: str, dependent_selector: str) -> None:
    """Remove any uploaded file, and wait until `dependent_selector` is hidden."""
    if page.locator(f"#{upload_id} .file-preview").count():
        page.locator(f"#{upload_id}").get_by_role("button", name="Clear").click()
        page.locator(dependent_selector).first.wait_for(state="hidden")


def _select_analysis(page: Page, analysis: str) -> None:
    _clear_upload(page, "files-upload", "#files-sources")
    for name in _ANALYSES:
        page.locator(f"#files-form [name={name}]").set_checked(name == analysis)


def _analyze_file(page: Page, path: Path, result_selector: str, result_text: str = "") -> None:
    page.locator("#files-upload input").set_input_files(path)
    wait_for_element(page, "#files-sources")
    page.locator("#files-go").click()
    wait_for_element(page, result_selector, result_text)
