"""The Fine-tune tab, from an upload to using the new model."""

import json
import re

import pytest
from playwright.sync_api import expect

from seqdemo.data.formats.reading import read_labeled_dataset
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.models.registry import list_user_models
from tests.samples import SAMPLE_RECORDS
from tests.ui.browser_actions import choose_option, open_tab, submit_texts
from tests.ui.form_actions import reopen_menu


@pytest.fixture
def page(open_page, isolated_app_url):
    page = open_page(isolated_app_url)
    page.on("dialog", lambda dialog: dialog.accept())
    open_tab(page, "Fine-tune", "#train-task")
    return page


def control_run(page, button_name, expected_heading):
    page.locator("#run-state").get_by_role("button", name=button_name).click()
    expect(page.locator("#run-state h3")).to_have_text(expected_heading)


def test_upload_train_export_import_and_predict(page, encoder, tmp_path):
    lines = [
        "말;뜻",
        *(f"{record.text};{record.label}" for record in SAMPLE_RECORDS["classify"]),
        "Zoe runs;",
    ]
    (tmp_path / "우리 자료.csv").write_bytes("\r\n".join(lines).encode("cp949"))
    page.locator("#train-task").get_by_text("Classification").click()
    page.locator("#train-file input").set_input_files(tmp_path / "우리 자료.csv")
    expect(page.locator("#text_column input")).to_have_value(re.compile("Proposed: 말"))
    choose_option(page, "label_column", "뜻")
    expect(page.locator("#data-preview")).to_contain_text("Ann sings → music")
    expect(page.locator("#left-out td")).to_have_text(["Training file: no label", "1", "row 14"])
    expect(page.locator("#label-chart .sq-bars span")).to_have_text(["music", "sport", "politics"])

    expect(page.locator("#new-name input")).to_have_value("my-우리-자료")
    current_step = page.locator("#training-steps [aria-current=step]")
    expect(current_step).to_contain_text("Start from")
    page.locator("#base input").fill(encoder)
    page.locator("#base input").press("Enter")
    page.locator("#advanced > button").click()
    for setting in ("epochs", "patience"):
        page.locator(f"#{setting} input").fill("100000")
    page.locator("#seed input").click()
    expect(page.locator("#estimate")).to_contain_text("This should take about")
    page.locator("#train").click()
    expect(page.locator("#scores-chart .scatter").first).to_be_visible(timeout=120_000)

    page.reload()
    expect(page.locator("#run-state progress")).to_be_in_viewport()
    expect(current_step).to_contain_text("my-우리-자료 · running")
    control_run(page, "Stop", "my-우리-자료: stopped")
    expect(page.locator("#run-result")).to_contain_text("Accuracy went from")

    page.locator("#card > button").click()
    expect(page.locator("#card")).to_contain_text("transformer 2")
    page.locator("#manage > button").click()
    page.locator("#another_name input").fill("topics")
    page.locator("#rename").click()
    expect(page.locator("#models-note")).to_contain_text("now called topics")
    control_run(page, "Resume", "topics: running")
    control_run(page, "Stop", "topics: stopped")
    assert [*list_user_models()] == ["topics"]
    with page.expect_download() as download:
        page.locator("#download").click()
    download.value.save_as(tmp_path / download.value.suggested_filename)
    page.locator("#delete button").click()
    expect(page.locator("#models-note")).to_contain_text("deleted")
    assert not list_user_models()
    page.locator("#import > button").click()
    page.locator("#archive input").set_input_files(tmp_path / "topics.zip")
    # The stopped run keeps the name "topics", as it can still be resumed.
    expect(page.locator("#own-model input")).to_have_value("topics-2")
    page.locator("#try_it").click()
    expect(page.locator("#headlines-answer")).to_contain_text("music, politics, sport")
    expect(submit_texts(page, "headlines", "Kim votes").locator("td").nth(1)).to_contain_text(
        "politics"
    )


def test_samples_templates_and_label_mapping(page, tmp_path):
    page.get_by_role("button", name="Korean sample").click()
    expect(page.locator("#data-preview mark").first).to_have_text("두통증상")
    expect(page.locator("#mapping")).to_contain_text(
        "Kept by rehearsal, as the file never marks them: Date"
    )
    page.locator("#mapping select").first.select_option("DT")
    expect(page.locator("#mapping")).to_contain_text("never marks them: Place")
    page.locator("#keep-types input").uncheck()
    expect(page.locator("#mapping")).to_be_hidden()
    page.locator("#keep-types input").check()
    reopen_menu(page, "base")
    expect(page.locator("#mapping select").first).to_have_value("DT")
    expect(page.locator("#mapping")).to_contain_text("never marks them: Place")
    task_names = {
        "pos": "Parts of speech",
        "similarity": "Similarity",
        "classify": "Classification",
    }
    for task, name in task_names.items():
        page.locator("#train-task").get_by_text(name).click()
        expect(page.locator("#new-name input")).to_have_value(f"my-{task}-ko")
        with page.expect_download() as download:
            page.get_by_role("button", name="Excel template").click()
        download.value.save_as(tmp_path / "template.xlsx")
        assert len(read_labeled_dataset(tmp_path / "template.xlsx", ReadOptions(task)).records) == 5


def test_form_keeps_choices_and_reads_test_file_with_its_own_layout(page, encoder, tmp_path):
    labels = {"music": "경제", "sport": "정치", "politics": "<b>"}
    rows = [f"x,{record.text},{labels[record.label]}" for record in SAMPLE_RECORDS["classify"]]
    (tmp_path / "train.csv").write_text("\n".join(["Survey,,", "title,story,label", *rows]))
    (tmp_path / "test.csv").write_text("title,story,label\ny,Ann sings,경제\ny,Zoe runs,정치")
    page.locator("#train-task").get_by_text("Classification").click()
    page.locator("#train-file input").set_input_files(tmp_path / "train.csv")
    choose_option(page, "text_column", "story")
    expect(page.locator("#data-preview")).to_contain_text("Ann sings → 경제")
    expect(page.locator("#label-chart .sq-bars span")).to_have_text([*labels.values()])
    page.locator("#new-name input").fill("mine")
    page.locator("#base input").fill(encoder)
    page.locator("#base input").press("Enter")
    page.locator("#advanced > button").click()
    page.locator("#epochs input").fill("many")
    page.locator("#epochs input").press("Enter")
    expect(page.locator("#start-note")).to_contain_text("Invalid value “many”")

    page.locator("#test-file input").set_input_files(tmp_path / "test.csv")
    expect(page.locator("#data-preview")).to_contain_text("The test file's 2 rows")
    expect(page.locator("#data-preview")).to_contain_text("1 rows of the test file are in the")
    reopen_menu(page, "label_column")
    page.locator("#language").get_by_text("한국어").click()
    expect(page.locator("#data-preview")).to_contain_text("테스트 파일")
    expect(page.locator("#start-note")).to_contain_text("에폭 수")
    page.locator("#epochs input").fill("2")
    expect(page.locator("#start-note")).to_be_hidden()

    page.get_by_role("button", name="영어 예제").click()
    expect(page.locator("#data-preview")).not_to_contain_text("Ann sings")
    expect(page.locator("#estimate")).to_be_visible()
    for element_id, expected in (("new-name", "mine"), ("base", encoder), ("epochs", "2")):
        expect(page.locator(f"#{element_id} input")).to_have_value(expected)


def test_integer_tags_are_named(page, tmp_path):
    rows = [{"tokens": [f"Ann{index}", "sings"], "ner_tags": [1, 0]} for index in range(20)]
    (tmp_path / "tokens.jsonl").write_text("\n".join(map(json.dumps, rows)))
    page.locator("#train-file input").set_input_files(tmp_path / "tokens.jsonl")
    expect(page.locator("#data-note")).to_contain_text("integer tags without names")
    page.locator("#class_names input").fill("O, B-Singer")
    page.locator("#class_names input").press("Enter")
    expect(page.locator("#label-chart .sq-bars span")).to_have_text(["Singer"])
    expect(page.locator("#data-note")).to_be_hidden()
