"""The Overview tab and presentation mode."""

import threading

import gradio as gr
from playwright.sync_api import expect

from seqdemo.inference.loading import load_model
from seqdemo.progress import DownloadStage
from seqdemo.ui.auth import AccessPolicy
from seqdemo.ui.page import Page
from seqdemo.ui.tabs.overview import OverviewTab
from seqdemo.workspace.settings import AppSettings
from tests.ui.browser_actions import copy_link, get_result, submit_texts

ARTICLE = "Ann Lee won the marathon in Oslo.\n\nLee said that the marathon was <b>hard</b>."


def test_overview_links_and_presentation(open_page, url):
    page = open_page(url, tab="overview", viewport={"width": 1440, "height": 900})
    text_box = page.locator("#overview-text1 textarea")
    assert get_result(page).bounding_box()["y"] < 300

    page.get_by_role("button", name="Clear").click()
    get_result(page).get_by_role("button", name="Marathon").click()
    expect(page.locator("[data-part=topic]")).to_contain_text("Sport")
    submit_texts(page, "overview", "word " * 60_001)
    expect(get_result(page)).to_contain_text("300,005")
    text_box.fill(ARTICLE)
    expect(page.locator("[data-part=names] li").first).to_have_text("Ann Lee Person 2")
    expect(page.locator("[data-part=keywords] li")).to_have_text(["marathon"])
    expect(page.locator("[data-part=entities]")).to_contain_text("<b>hard</b>")
    assert "#tab=overview&text=Ann+Lee" in copy_link(page, "overview")
    text_box.fill(ARTICLE + " " * 1000)
    expect(get_result(page).locator(".sq-outdated")).to_be_visible()
    text_box.press("ControlOrMeta+a")
    page.evaluate("text => navigator.clipboard.writeText(text)", ARTICLE + " " * 1001)
    text_box.press("ControlOrMeta+v")
    expect(get_result(page).locator(".sq-outdated")).to_be_hidden()

    page.locator("[data-part=entities] [data-open-tab]").click()
    expect(page.locator("#entities-answer mark > span")).to_have_text(["Ann Lee", "Oslo", "Lee"])

    page.get_by_role("button", name="Present").click()
    expect(page.locator("#entities-export-buttons")).to_be_hidden()
    page.keyboard.press("ArrowLeft")
    expect(get_result(page)).to_contain_text("sarah connor")
    page.locator("#entities-text1 textarea").press("ArrowRight")
    expect(page.locator("#presentation [role=status]")).to_have_text("6 / 6")
    page.keyboard.press("Escape")
    expect(page.locator("#entities-export-buttons")).to_be_visible()
    expect(page.get_by_role("button", name="Present")).to_be_focused()

    page.get_by_role("tab", name="Overview").click()
    page.get_by_label("한국어", exact=True).click()
    expect(page.locator("[data-part=topic]")).to_contain_text("스포츠")
    page.reload()
    expect(page.locator("[data-part=names] li").first).to_contain_text("Ann Lee")


def test_download_shows_beside_ready_parts_until_superseded(tiny_models, monkeypatch):
    models = {"headlines": [tiny_models["classify"]], "entities": [tiny_models["ner"]]}
    settings = AppSettings(tabs=["overview", *models], models=models)
    with gr.Blocks():
        tab = OverviewTab(Page(AccessPolicy(True, settings)))
    values = {tab.state: tab.state.value, tab.page.language: "en", tab.text_input: "Ann saw Oslo."}
    is_released = threading.Event()

    def download_encoder(inputs, progress):
        progress(DownloadStage(500_000_000), 0.25)
        is_released.wait(60)
        progress("analyse", 0)

    monkeypatch.setattr(load_model(tiny_models["ner"]).predictor, "predict", download_encoder)
    updates = tab.update_result(values, None, True)
    html = next(update for update in updates if "125 of 500 MB" in update)
    assert "sq-overview-topic" in html
    assert 'data-part="keywords"' not in html

    *_, html = tab.update_result(values | {tab.text_input: ""}, None, False)
    is_released.set()
    assert "sq-overview-empty" in html
    assert list(updates) == [gr.skip()]
