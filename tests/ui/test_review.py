"""The review and the Teach form act on what they show."""

import shutil

import pytest
from playwright.sync_api import expect

from seqdemo.data.records import ClassifiedText
from seqdemo.inference.loading import load_model
from seqdemo.workspace import user_models
from seqdemo.workspace.corrections import OWNER_CORRECTIONS
from tests.ui.browser_actions import choose_option, open_model_picker, open_tab, submit_texts
from tests.ui.file_actions import analyze_text, click_button, get_field, open_files_tab


@pytest.fixture
def page(open_page, isolated_app_url):
    return open_page(isolated_app_url)


def test_typed_topics_are_reviewed_apart_from_models(page, tmp_path):
    open_files_tab(page, "topics")
    get_field(page, "typed_topics").fill("경제, weather")
    lines = "Rain is due tonight\nBanks raise their rates\nSnow closes the roads"
    analyze_text(page, tmp_path / "a.txt", lines)
    row = page.locator("#files-review-row")
    new_topic = page.locator("#files-review-editor [name=new]")
    expect(page.locator("#files-review-editor .sq-label")).to_have_text(["weather", "경제"])
    new_topic.fill("Travel")
    click_button(page, "files-review-steps", "Accept")
    expect(row).to_contain_text("2 of 3")
    expect(new_topic).to_have_value("")
    click_button(page, "files-review-editor", "경제")
    expect(row).to_contain_text("3 of 3")
    stored = [(item.models, item.record.label) for item in OWNER_CORRECTIONS.list_all()]
    assert stored == [(["topics:weather,경제"], "Travel"), (["topics:weather,경제"], "경제")]

    open_tab(page, "Headlines", "#headlines-answer td")
    topics = page.locator("#headlines-topics input")
    topics.fill("경제, weather")
    expect(page.locator("#headlines-corrections")).to_contain_text("your topics: weather, 경제")
    page.locator("#headlines-teach").click()
    teaching_note = page.locator("#headlines-teaching-note")
    expect(teaching_note).to_contain_text("they need no teaching")
    topics.fill("")
    expect(teaching_note).to_be_hidden()
    open_tab(page, "Files", "#files-review-row")
    get_field(page, "typed_topics").fill("")
    for note_id in ("outdated", "review-header"):
        expect(page.locator(f"#files-{note_id}")).to_contain_text("the model or topics")
    page.locator("#files-review-send").click()
    expect(page.locator("#train-file")).to_contain_text("reviewed")
    expect(page.locator("#train-file")).to_be_in_viewport()


def test_teach_keeps_choices_and_distinguishes_models_of_one_name(
    open_page, isolated_app_url, app_home, tiny_models
):
    for name in ("tiny", "mine"):
        shutil.copytree(tiny_models["classify"], app_home / "models" / name)
    OWNER_CORRECTIONS.add("classify", "mine", ClassifiedText("Kim votes", "music"))
    OWNER_CORRECTIONS.add("classify", "tiny", ClassifiedText("Ann sings", "sport"))
    OWNER_CORRECTIONS.add("classify", "headlines-ko", ClassifiedText("비가 온다", "날씨"))
    user_models.delete_model("mine")
    page = open_page(isolated_app_url)
    open_tab(page, "Headlines", "#headlines-corrections td")
    base = page.locator("#headlines-teach-base input")
    name = page.locator("#headlines-new-name input")
    choose_option(page, "headlines-teach-base", "tiny")
    expect(name).to_have_value("tiny-taught")
    name.fill("mine")

    answer = submit_texts(page, "headlines", "Oil prices fall")
    expect(answer).to_contain_text("Oil prices fall")
    click_button(page, "headlines-answer", "Edit")
    click_button(page, "headlines-editor", "Health")
    model_cells = page.locator("#headlines-corrections td:nth-child(2)")
    expect(model_cells).to_have_text(["headlines", "headlines-ko", "tiny", "a deleted model"])
    expect(answer.locator("tbody")).to_contain_text("Health")
    click_button(page, "headlines-corrections", "Remove")
    expect(answer.locator("tbody")).not_to_contain_text("Health")
    page.get_by_role("tab", name="Entities").click()
    user_models.rename_model("tiny", "small")
    page.get_by_role("tab", name="Headlines").click()
    expect(model_cells.nth(1)).to_have_text("small")
    expect(base).to_have_value("small")
    expect(name).to_have_value("mine")

    page.locator("#headlines-teach").click()
    expect(open_model_picker(page, "headlines")).to_have_value("mine", timeout=240_000)
    assert OWNER_CORRECTIONS.list_for_model("mine") == [ClassifiedText("Ann sings", "sport")]
    assert load_model("mine").card.base_model == "small"
    expect(name).to_have_value("small-taught")
