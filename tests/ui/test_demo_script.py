"""Replay of the demo script in docs/demo.md."""

import re

import pytest
from playwright.sync_api import expect

from seqdemo.i18n import get_translator
from seqdemo.models.registry import list_user_models
from seqdemo.workspace.corrections import OWNER_CORRECTIONS
from seqdemo.workspace.settings import TABS
from tests.paths import PROJECT_DIRECTORY
from tests.ui.browser_actions import open_model_picker, select_text, submit_texts

SCRIPT = (PROJECT_DIRECTORY / "docs" / "demo.md").read_text("utf-8")
# A step is a table row: | number | tab title | input texts | instructions and expected output |
STEP_PATTERN = re.compile(r"(?m)^\| \d \| (.+?) \|(.*?)\| (.+) \|$")
CODE_PATTERN = re.compile("`(.+?)`")
FOUND_PATTERN = re.compile("“(.+?)”")  # an entity that has the type in bold
BOLD_PATTERN = re.compile(r"\*\*(.+?)\*\*")


@pytest.mark.parametrize(("language", "heading"), [("en", "English"), ("ko", "한국어")])
def test_demo_matches_script(open_page, isolated_app_url, language, heading):
    page = open_page(isolated_app_url, language)
    page.on("dialog", lambda dialog: dialog.accept())
    translator = get_translator(language)
    tabs_by_title = {translator(f"tab_{tab}"): tab for tab in TABS}
    visited_tabs = set()
    correction_count = 0
    section = SCRIPT.partition(f"## {heading}")[2].partition("\n## ")[0]
    for title, input_cell, instruction_cell in STEP_PATTERN.findall(section):
        page.get_by_role("tab", name=title).click()
        tab = tabs_by_title[title]
        visited_tabs.add(tab)
        texts = CODE_PATTERN.findall(input_cell)
        output = submit_texts(page, tab, *texts) if texts else page.get_by_role("tabpanel")
        if found := FOUND_PATTERN.findall(instruction_cell):
            marks = output.locator("mark", has_text=BOLD_PATTERN.findall(instruction_cell)[0])
            expect(marks).to_contain_text(found)
        if correction := CODE_PATTERN.findall(instruction_cell):
            *phrases, label = correction
            expect(output).to_contain_text(texts[0].split()[-1][:2])
            expect(output.locator("mark", has_text=label)).to_have_count(0)
            for phrase in phrases:
                select_text(page, phrase)
                page.locator(".sq-editor [name=new]").fill(label)
                page.keyboard.press("Enter")
                expect(output.locator("mark", has_text=phrase)).to_contain_text(label)
            correction_count += 1
            expect(page.locator("#entities-corrections tbody tr")).to_have_count(correction_count)
        for bold_text in BOLD_PATTERN.findall(instruction_cell):
            if bold_text == translator("teach"):
                page.locator("#entities-teach").click()
                expect(open_model_picker(page, "entities")).to_have_value(re.compile("-taught$"))
            else:
                expect(output).to_contain_text(bold_text)
    assert visited_tabs == set(TABS)

    for button_key, expected_model_count in (("start_over", 0), ("bring_back", 1)):
        with page.expect_navigation():
            page.get_by_role("button", name=translator(button_key)).click()
        assert len(list_user_models()) == expected_model_count
        assert len(OWNER_CORRECTIONS.list_all()) == 2 * expected_model_count
