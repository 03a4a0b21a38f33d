"""Links, reloads and the model picker: a tab shows the same result again, or says why not."""

import shutil
from functools import partial
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from seqdemo.models.registry import list_built_in_models
from seqdemo.workspace.user_models import delete_model, rename_model
from tests.samples import FILLER_SENTENCE
from tests.ui.browser_actions import (
    choose_model,
    copy_link,
    get_entity_marks,
    get_result,
    open_details,
    open_model_picker,
    open_tab,
    submit_texts,
)

LONG_TEXT = "Ann left Rome. " + FILLER_SENTENCE * 66 + "Angela Merkel saw Oslo."


@pytest.fixture
def open_app(open_page, isolated_app_url, app_home):
    """`open_page` for the shared app, which has the user model "first-name"."""
    shutil.copytree(list_built_in_models()["ner-en"], app_home / "models" / "first-name")
    return partial(open_page, isolated_app_url)


def open_link(page, link):
    linked_page = page.context.new_page()
    linked_page.goto(link)
    return linked_page


def expect_filtered_view(page, model_name):
    expect(get_entity_marks(page)).to_have_text(["Angela Merkel"])
    expect(page.locator("#entities-pager")).to_contain_text("Page 2 of 2")
    expect(open_model_picker(page, "entities")).to_have_value(model_name)
    expect(page.locator("#threshold input[type=number]")).to_have_value("50")


def test_view_survives_link_reload_rename_and_deletion(open_app):
    page = open_app()
    choose_model(page, "entities", "first-name")
    submit_texts(page, "entities", LONG_TEXT)
    page.locator("#entities-pager").get_by_role("button", name="Last").click()
    page.locator("#entities-legend").get_by_role("button", name="Person").click()
    page.locator("#threshold input[type=number]").fill("50")
    expect(page.locator("[data-view*='\"threshold\": 50']")).to_be_visible()
    expect_filtered_view(page, "first-name")

    open_tab(page, "Models", "#tab-models .sq-about")
    rename_model("first-name", "second-name")
    page.get_by_role("tab", name="Entities").click()
    expect(page.locator("[data-view*=second-name]")).to_be_visible()
    expect_filtered_view(page, "second-name")
    link = copy_link(page, "entities")
    assert "model=second-name" in link
    assert "id%3A" not in link

    linked_page = open_link(page, link)
    expect_filtered_view(linked_page, "second-name")
    submit_texts(linked_page, "entities", "Bob saw Lima.")
    expect(get_entity_marks(linked_page)).to_have_text(["Bob", "Lima"])
    open_tab(linked_page, "Fine-tune", "#train-task")
    linked_page.reload()
    expect(linked_page.locator("#train-task")).to_be_visible()
    linked_page.get_by_role("tab", name="Entities").click()
    expect(get_entity_marks(linked_page)).to_have_text(["Bob", "Lima"])
    expect(open_model_picker(linked_page, "entities")).to_have_value("second-name")

    delete_model("second-name")
    page.locator("#entities-go").click()
    notice = page.locator("#entities-model-notice")
    expect(notice).to_contain_text("The model second-name was deleted")
    expect(open_model_picker(page, "entities")).to_have_value("Automatic, by language")
    expect(get_entity_marks(page)).to_have_text(["Angela Merkel"])
    choose_model(page, "entities", "Korean, 14 types")
    expect(notice.locator("b")).to_have_text("Model: Korean, 14 types")
    expect(notice).not_to_contain_text("was deleted")
    notice.get_by_role("button", name="Use the default").click()
    expect(notice).to_be_hidden()
    expect(open_model_picker(page, "entities")).to_have_value("Automatic, by language")


def test_link_loads_directory_only_after_click(open_app, tmp_path):
    directory = shutil.copytree(list_built_in_models()["ner-ko"], tmp_path / "external")
    fields = {"text": "Ann saw Oslo.", "model": directory, "reference": directory}
    page = open_app(link_fields=fields)
    notice = page.locator("#entities-model-notice")
    expect(notice).to_contain_text(str(directory))
    expect(get_entity_marks(page)).to_have_text(["Ann", "Oslo"])
    expect(open_model_picker(page, "entities")).to_have_value("Automatic, by language")
    notice.get_by_role("button", name="Load this model").click()
    expect(get_result(page)).to_contain_text("This model is for Korean")
    expect(notice.locator("b")).to_have_text(f"Model: {directory}")


def test_released_link_opens_and_heat_map_link_round_trips(page, url):
    fields = {"tab": "similarity", "text": "A & B = #1 😀", "text2": "비가 온다"}
    page.goto(f"{url}/#{urlencode(fields)}")
    expect(page.locator("#similarity-explanation")).to_contain_text("비가")
    open_details(page, "similarity")
    submit_texts(page, "heat-map", "It rains.\nIt snows.", "rain")
    expect(page.locator("#heat-map-chart tbody td")).to_have_count(4)
    link = copy_link(page, "heat-map")
    assert "?" not in link
    linked_page = open_link(page, link)
    expect(linked_page.locator("#similarity-text1 textarea")).to_have_value("A & B = #1 😀")
    expect(linked_page.locator("#heat-map-chart tbody td")).to_have_count(4)
    expect(linked_page.locator("#heat-map-answer td").nth(1)).to_have_text("It rains.")


def test_remote_visitor_gets_neither_linked_private_model_nor_fine_tuning(open_app):
    page = open_app(
        link_fields={"text": "Ann saw Oslo.", "model": "first-name"},
        extra_http_headers={"X-Forwarded-For": "203.0.113.9"},
    )
    expect(page.locator("#entities-model-notice")).to_contain_text("first-name is not available")
    expect(get_entity_marks(page)).to_have_text(["Ann", "Oslo"])
    expect(open_model_picker(page, "entities")).to_have_value("Automatic, by language")
    open_tab(page, "Overview", "#overview-answer mark")
    open_tab(page, "Fine-tune", "#fine-tune-closed")
    expect(page.locator("#fine-tune-closed")).to_contain_text("sets SEQDEMO_PASSWORD")
    expect(page.locator("#train-task")).to_be_hidden()
