"""Correction editors on the analysis tabs, and the list and export of corrections."""

import json

import pytest
from playwright.sync_api import expect

from seqdemo.workspace.corrections import OWNER_CORRECTIONS
from tests.samples import get_span_labels
from tests.ui.browser_actions import get_entity_marks, open_tab, select_text, submit_texts


def click_editor_button(page, name):
    page.locator(".sq-editor:visible").get_by_role("button", name=name).click()


@pytest.fixture
def page(open_page, isolated_app_url):
    return open_page(isolated_app_url)


def test_correction_uses_code_point_offsets_and_exports(page):
    submit_texts(page, "entities", "👩‍👩‍👧 Dana Ruiz leads the blue heron work. It is late.")
    select_text(page, "blue heron")
    page.locator(".sq-editor [name=new]").fill("<i>Project")
    page.keyboard.press("Enter")
    expect(page.locator("#entities-corrections")).to_contain_text("blue heron<i>Project")
    [record] = OWNER_CORRECTIONS.list_for_model("ner-en")
    assert record.text == "👩‍👩‍👧 Dana Ruiz leads the blue heron work."
    assert get_span_labels(record) == [("Dana Ruiz", "PERSON"), ("blue heron", "<i>Project")]

    page.reload()
    with page.expect_download() as download:
        page.locator("#entities-export").click()
    assert json.loads(download.value.path().read_text("utf-8"))["text"] == record.text


def test_corrections_on_every_tab_with_keyboard_navigation(page):
    submit_texts(page, "entities", "이수진이 제주도에서 솔바람을 샀다.")
    expect(get_entity_marks(page).first).to_have_text("이수진")
    page.locator("#entities-answer mark", has_text="제주도").focus()
    page.keyboard.press("Enter")
    expect(page.locator(".sq-editor [aria-pressed=true]")).to_be_focused()
    page.get_by_role("button", name="End earlier").press("Enter")
    expect(page.locator(".sq-editor [name=words]")).to_have_value("제주")
    page.locator(".sq-editor").get_by_role("button", name="Organisation").press("Enter")
    expect(page.get_by_role("button", name="Add an entity")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".sq-editor [name=words]")).to_be_focused()
    page.keyboard.insert_text("솔바람")
    page.keyboard.press("Enter")
    page.locator(".sq-editor [name=new]").fill("제품")
    page.keyboard.press("Enter")
    expect(get_entity_marks(page)).to_have_text(["이수진", "제주", "솔바람"])
    page.locator("#entities-go").click()  # shows the prediction again; corrections persist
    expect(get_entity_marks(page).nth(1)).to_have_text("제주도")
    get_entity_marks(page).first.click()
    click_editor_button(page, "Remove")
    expect(get_entity_marks(page)).to_have_text(["제주", "솔바람"])
    assert [
        get_span_labels(record) for record in OWNER_CORRECTIONS.list_for_model("ner-ko-18")
    ] == [[("제주", "ORG"), ("솔바람", "제품")]]

    open_tab(page, "Parts of speech", "#pos-answer .sq-chip")
    submit_texts(page, "pos", "It rains. Time flies.")
    page.locator("#pos-answer .sq-chip", has_text="flies").click()
    click_editor_button(page, "Interjection")
    expect(page.locator("#pos-corrections")).to_contain_text("fliesInterjection")
    assert [record.text for record in OWNER_CORRECTIONS.list_for_model("pos-en")] == ["Time flies."]

    open_tab(page, "Similarity", "#similarity-answer .sq-score")
    for button_name, expected_text in (("Neutral", "→ Neutral"), ("2", "→ 2.0 / 5 · Neutral")):
        page.locator("#similarity-editor").get_by_role("button", name="Edit").click()
        click_editor_button(page, button_name)
        expect(page.locator("#similarity-corrections")).to_contain_text(expected_text)

    open_tab(page, "Headlines", "#headlines-answer td")
    page.locator("#headlines-answer").get_by_role("button", name="Edit").first.click()
    page.locator(".sq-editor:visible [name=new]").fill("fitness")
    click_editor_button(page, "Save")
    expect(page.locator("#headlines-corrections")).to_contain_text("→ fitness")
    page.set_viewport_size({"width": 390, "height": 800})
    remove_button = page.locator("#headlines-corrections").get_by_role("button", name="Remove")
    remove_button.evaluate("(button) => button.closest('table').scrollIntoView()")
    expect(remove_button).to_be_in_viewport(ratio=0.99)
    remove_button.click()
    expect(page.locator("#headlines-teaching")).to_be_hidden()
