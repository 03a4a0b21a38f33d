"""The Files tab on tables: upload, layout, results, download and review."""

import csv
import re

import openpyxl
import pytest
from playwright.sync_api import expect

from seqdemo.data.labels import get_record_labels
from seqdemo.workspace.corrections import OWNER_CORRECTIONS
from tests.samples import get_span_labels
from tests.ui.browser_actions import choose_option, open_tab
from tests.ui.file_actions import (
    analyze_text,
    click_button,
    download_results,
    get_field,
    open_files_tab,
    upload_files,
    upload_text,
)

HEADLINES = [
    *(f"Oil prices fall {percent} percent as demand weakens" for percent in range(6)),
    *(f"New vaccine cuts flu cases by {percent} percent" for percent in range(5)),
    "See you on Monday",
]


@pytest.fixture
def page(open_page, isolated_app_url):
    return open_page(isolated_app_url)


def test_reviewed_table_trains_linear_model(page, tmp_path):
    open_files_tab(page, "topics")
    rows = [f"{index:03},{text},mine" for index, text in enumerate(HEADLINES)]
    report = upload_text(
        page, tmp_path / "news.csv", "\n".join(["<i>,story,label", *rows, "a,b,c,d"])
    )
    expect(report).to_contain_text("Rows in the file: 13")
    text_column = page.locator("#files-text_column input")
    expect(text_column).to_have_value(re.compile("Proposed: story"))
    page.locator("#files-go").click()
    summary = page.locator("#files-summary")
    expect(summary).to_contain_text("Rows analysed: 12.")
    expect(summary).to_contain_text("row 14")
    expect(summary.locator("figcaption")).to_have_text(["Topic shares", "Rows by confidence (%)"])
    expect(page.locator("#files-summary .sq-rows th").nth(1)).to_have_text("<i>")
    csv_lines = download_results(page, "CSV").read_text("utf-8-sig").splitlines()
    header, first_row, *_, invalid_row = csv.reader(csv_lines)
    assert header[:4] == ["<i>", "story", "label", "predicted_label"]
    assert first_row[:4] == ["000", HEADLINES[0], "mine", "business"]
    assert invalid_row[-1].startswith("row 14")

    review_row = page.locator("#files-review-row")
    expect(review_row).to_contain_text(HEADLINES[-1])
    page.locator("#files-review-editor").get_by_role("button", name="Health").click()
    for row_number in range(2, 13):
        expect(review_row).to_contain_text(f"{row_number} of 12")
        page.get_by_role("button", name="Accept, and next").click()
    expect(review_row).to_contain_text("That was the last row")
    assert get_record_labels(OWNER_CORRECTIONS.list_for_model("headlines")[0]) == ["health"]
    page.locator("#files-review-send").click()
    expect(page.locator("#data-preview")).to_contain_text(f"{HEADLINES[-1]} → health")

    page.locator("#advanced > button").click()
    page.locator("#arch").get_by_text("Linear").click()
    expect(page.locator("#base input")).to_be_disabled()
    page.locator("#train").click()
    expect(page.locator("#run-state h3")).to_contain_text("finished")
    open_tab(page, "Models", "#model-list td")
    page.locator("#model-list").get_by_role("button", name="my-reviewed").click()
    expect(page.locator("#strongest-chart")).to_contain_text("oil")
    page.locator("#decided-text input").fill("a flu vaccine")
    page.locator("#decided-text input").press("Enter")
    expect(page.locator("#decisions")).to_contain_text("a flu vaccine → health")
    expect(page.locator("#decision-chart")).to_contain_text("vaccine")


def list_stored_spans():
    return [get_span_labels(correction.record) for correction in OWNER_CORRECTIONS.list_all()]


def test_entity_cancellation_and_review_follow_edits_and_corrections(page, tmp_path):
    open_files_tab(page)
    lines = "Laura Chen joined Intel in Dublin.\n" * 50_000
    expect(upload_text(page, tmp_path / "long.txt", lines)).to_contain_text("50,000")
    page.locator("#files-go").click()
    expect(page.locator("#files-progress")).to_contain_text("Analysing")
    page.locator("#files-cancel").click()
    expect(page.locator("#files-note")).to_contain_text("Cancelled")
    expect(page.locator("#files-summary")).to_be_hidden()

    summary = analyze_text(page, tmp_path / "a.txt", "Laura Chen left. She joined Intel.\n" * 2)
    expect(summary.locator("figure", has_text="Intel")).to_contain_text("2")
    assert "Laura\tB-PERSON" in download_results(page, "CoNLL").read_text("utf-8")
    row = page.locator("#files-review-row")
    steps = page.locator("#files-review-steps")
    new_type = page.locator("#files-review-editor [name=new]")
    row.locator("mark", has_text="Intel").click()
    new_type.fill("System")
    new_type.press("Enter")
    expect(row).to_contain_text("IntelSystem ✓")
    click_button(page, "files-review-steps", "Skip")
    expect(row).to_contain_text("That was the last row")
    click_button(page, "files-review-steps", "Previous")
    expect(row).to_contain_text("IntelSystem")

    row.locator("mark", has_text="Laura").click()
    new_type.fill("system")  # not saved before Accept
    click_button(page, "files-review-steps", "Accept")
    expect(steps).to_contain_text("Accepted: 1.")
    expect(row).to_contain_text("That was the last row")
    assert list_stored_spans() == [[("Laura Chen", "System"), ("Intel", "System")]]

    open_tab(page, "Entities", "#entities-corrections td")
    expect(page.locator("#entities-corrections")).to_contain_text("Laura ChenSystem")
    click_button(page, "entities-corrections", "Remove")
    expect(page.locator("#entities-corrections")).to_be_hidden()
    open_files_tab(page)
    expect(steps).to_contain_text("Accepted: 0.")
    page.locator("#files-review-send").click()
    expect(page.locator("#files-review-note")).to_contain_text("Accept some rows first")

    report = upload_text(page, tmp_path / "b.txt", "Ann left.\nBob left.")
    expect(report).to_contain_text("Rows in the file: 2")
    expect(page.locator("#files-review")).to_be_hidden()
    expect(summary).to_be_hidden()


def test_layout_menus_similarity_and_outdated_results(page, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.title = "March"
    for row in [
        ["Monthly export"],
        ["No", "Subject", "<b>Details</b>, in full"],
        [1, "Late parcel for Ann", "Ann waited two weeks for it in Oslo."],
        [2, "Wrong bill for Kim", "Kim was charged twice by the shop in Seoul."],
    ]:
        workbook.active.append(row)
    april = workbook.create_sheet("April")
    for text in ("The soup was cold.", "I forgot my password.", "The soup was cold!"):
        april.append([text])
    workbook.save(tmp_path / "a.xlsx")
    open_files_tab(page, "ranking")
    report = upload_files(page, tmp_path / "a.xlsx")
    layout = page.locator("#files-table-preview")
    selected_names = layout.locator("th.sq-selected")
    expect(selected_names).to_have_text(["<b>Details</b>, in full"])
    expect(layout.locator(".sq-unread")).to_contain_text("Monthly export")
    expect(report).to_contain_text("Only the sheet 'March' is read, not 'April'.")
    choose_option(page, "files-more_columns", "Subject")
    expect(selected_names).to_have_text(["Subject", "<b>Details</b>, in full"])
    page.keyboard.press("Escape")
    page.locator("#files-more_columns .token-remove").first.click()
    expect(selected_names).to_have_count(1)
    choose_option(page, "files-header_row", "No header")
    expect(layout.locator("th")).to_have_count(0)
    choose_option(page, "files-sheet", "April")
    expect(layout.locator(".sq-selected").first).to_have_text("The soup was cold.")

    get_field(page, "query").fill("비밀번호를 잊었어요")
    get_field(page, "query").press("Enter")
    previews = page.locator("#files-summary .sq-rows")
    expect(previews.locator("tbody tr").first).to_contain_text("I forgot my password.#1")
    outdated_note = page.locator("#files-outdated")
    get_field(page, "query").fill("soup")
    expect(outdated_note).to_contain_text("changed the query")
    get_field(page, "duplicates").check()
    expect(outdated_note).to_contain_text("changed the analyses, the query")
    page.locator("#files-go").click()
    expect(previews.nth(1)).to_contain_text("repeats row 1")
    expect(outdated_note).to_be_hidden()

    get_field(page, "pairs").check()
    expect(get_field(page, "duplicates")).not_to_be_checked()
    pair = "The soup was cold.,I forgot my password.,The soup was cold."
    rows = ["sentence1,sentence2,other", pair, pair, "a,b,c,d"]
    summary = analyze_text(page, tmp_path / "a.csv", "\n".join(rows))
    expect(previews).not_to_contain_text("Entailment")
    choose_option(page, "files-second_column", "other")
    expect(outdated_note).to_contain_text("the format or columns")
    page.locator("#files-go").click()
    expect(previews).to_contain_text("Entailment")

    page.locator("#files-text_column input").click()
    page.locator("#files-text_column input").blur()
    page.get_by_text("한국어", exact=True).click()
    expect(report).to_contain_text("3개 행")
    expect(previews).to_contain_text("4행")
    expect(layout.locator("b")).to_have_text(["텍스트", "텍스트"])
    expect(page.locator("#files-header_row input")).to_have_value(re.compile("1행"))
    expect(get_field(page, "pairs")).to_be_checked()
    expect(outdated_note).to_be_hidden()
    expect(summary).not_to_contain_text("row")
