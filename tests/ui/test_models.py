"""The Models tab."""

from playwright.sync_api import expect

from seqdemo.models.registry import list_built_in_models
from tests.samples import SAMPLE_RECORDS
from tests.ui.browser_actions import choose_model, choose_option, open_tab, submit_texts
from tests.ui.form_actions import reopen_menu


def check_built_in_cards(page):
    assert page.get_by_role("tab").all_inner_texts()[-3:] == ["Files", "Fine-tune", "Models"]
    assert sorted(page.locator("#model-list button").all_inner_texts()) == sorted(
        list_built_in_models()
    )
    page.locator("#model-list").get_by_role("button", name="sections-en").click()
    expect(page.locator("#model-card")).to_contain_text("CSAbstruct")


def check_evaluation_with_label_mapping(page, tiny_models, tmp_path):
    lines = [
        f"{record.text},{record.label.replace('music', '<b>')}"
        for record in SAMPLE_RECORDS["classify"]
    ]
    (tmp_path / "a.csv").write_text(
        "\n".join(["text,label", *lines, "Ann runs,<b>", "Oil,business"])
    )
    page.locator("#scored-models input").fill(tiny_models["classify"])
    page.locator("#scored-models input").press("Enter")
    page.locator("#scored-file input").set_input_files(tmp_path / "a.csv")
    mapping_menu = page.locator("#scored-mapping select[data-label='<b>']")
    mapping_menu.select_option("music")
    choose_option(page, "scored-models", "headlines-en")
    page.locator("#scored-models input").blur()
    expect(mapping_menu).to_contain_text("technology")
    expect(mapping_menu).to_have_value("music")
    page.locator("#typos input").check()
    page.locator("#evaluate").click()
    scores = page.locator("#scores")
    expect(scores.locator("tbody tr").first).to_contain_text("85.7")
    expect(scores).to_contain_text("That is more than chance")
    expect(page.locator("#typo-chart .scatter")).to_have_count(2)
    expect(page.locator("#errors tbody tr")).to_have_count(2)
    reopen_menu(page, "scored-label_column")
    scores.locator("[data-gold=music][data-found=sport]").click()
    cells = page.locator("#errors td")
    expect(cells).to_have_count(4)
    assert cells.all_inner_texts()[:3] == ["Ann runs", "music", "sport"]

    outdated_note = page.locator("#scores-outdated")
    expect(outdated_note).to_be_hidden()
    mapping_menu.select_option("sport")
    expect(outdated_note).to_contain_text("outdated")
    mapping_menu.select_option("music")
    expect(outdated_note).to_be_hidden()
    page.locator("#scored-file").get_by_role("button", name="Clear").click()
    expect(scores).to_be_hidden()


def check_section_model_on_entities_tab(page):
    choose_model(page, "entities", "Sections")
    text = "Maps are costly to update. Experiments show that our maps have 20% fewer errors."
    expect(submit_texts(page, "entities", text).locator("mark").last).to_contain_text("Result")
    page.locator("#entities-answer mark").last.click()
    expect(page.locator("#entities-editor .sq-label")).to_have_count(5)


def test_built_in_models_are_offered_listed_and_evaluated(page, tiny_models, tmp_path):
    check_section_model_on_entities_tab(page)
    open_tab(page, "Models", "#model-list td")
    check_built_in_cards(page)
    check_evaluation_with_label_mapping(page, tiny_models, tmp_path)
