"""Documents on the page: in a text box, and with mentions and masking on the Files tab."""

import shutil

import openpyxl
from PIL import Image
from playwright.sync_api import expect

from tests.ui.accessibility import list_serious_violations
from tests.ui.browser_actions import get_entity_marks, get_result
from tests.ui.file_actions import (
    click_button,
    download_file,
    download_results,
    get_field,
    open_files_tab,
    upload_files,
)

DOCUMENTS = {
    "a.html": "<p>Laura Chen joined Nvidia in March. NVIDIA shares rose.</p>",
    "b.md": "엔비디아가 새 반도체를 발표했다.",
    "c.pdf": "This is no PDF.",
}
CREATE_DATA_TRANSFER = """([name, content]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([content], name));
    return transfer;
}"""


def drop_file(page, selector, name):
    transfer = page.evaluate_handle(CREATE_DATA_TRANSFER, [name, DOCUMENTS[name]])
    page.locator(selector).dispatch_event("drop", {"dataTransfer": transfer})


def check_text_box(page, directory):
    with page.expect_file_chooser() as chooser:
        page.locator("#entities-document button").press("Enter")
    chooser.value.set_files(directory / "a.html")
    expect(get_entity_marks(page).first).to_have_text("Laura Chen")
    drop_file(page, "#entities-text1 textarea", "c.pdf")
    expect(page.locator("#entities-document .sq-error")).to_contain_text("c.pdf")
    drop_file(page, "#entities-text1 textarea", "b.md")
    expect(get_entity_marks(page).first).to_have_text("엔비디아")
    expect(page.locator("#entities-document .sq-error")).to_have_count(0)


def check_mentions(page, directory):
    get_field(page, "mentions").check()
    page.locator("#files-go").click()
    expect(get_result(page)).to_contain_text("Rows analysed: 2.")
    top_row = page.locator("#mention-table tbody tr").first
    counts = top_row.locator("td:is(:nth-child(3), :nth-child(4))")
    expect(counts).to_have_text(["2", "1"])
    top_row.get_by_role("button").click()
    sentences = page.locator("#mention-sentences")
    expect(sentences.locator("mark")).to_have_text(["Nvidia", "NVIDIA"])
    korean_row = page.locator("#mention-table tr", has_text="엔비디아")
    korean_row.get_by_role("button", name="Merge").click()
    expect(counts).to_have_text(["3", "2"])
    expect(sentences).to_contain_text(DOCUMENTS["b.md"])

    aliases = download_file(page, page.locator("#aliases-download"))
    aliases.save_as(directory / aliases.suggested_filename)
    sentences.locator("span", has_text="엔비디아").get_by_role("button").click()
    expect(counts).to_have_text(["2", "1"])
    page.locator("#files-mentions [type=file]").set_input_files(directory / "aliases.csv")
    expect(counts).to_have_text(["3", "2"])

    expect(page.locator("#name-topic-chart")).to_contain_text("Laura Chen")
    picture = download_file(page, page.locator("[data-chart=name-topic-chart]"))
    with Image.open(picture.path()) as image:
        assert image.size == (1920, 1080)
    workbook_path = shutil.copy(download_results(page, "Excel"), directory / "results.xlsx")
    assert openpyxl.load_workbook(workbook_path).sheetnames == ["Rows", "Mentions"]


def check_masking(page):
    get_field(page, "masking").check()
    expect(page.locator("#files-outdated")).to_contain_text("the analyses")
    page.locator("#files-download").click()
    expect(page.locator("#files-download-note")).to_contain_text("made without masking")
    page.locator("#files-go").click()
    masked_rows = page.locator("#files-masking .sq-masked-rows")
    expect(masked_rows).to_contain_text("[PERSON 1] joined Nvidia in March")
    expect(page.locator("#top-names-chart")).to_contain_text("[PERSON 1]")
    page.locator("#files-masking [name=mask_value]").fill("March")
    click_button(page, "files-masking", "ID number")
    expect(masked_rows).to_contain_text("joined Nvidia in [ID 1]")
    get_field(page, "mask_PERSON").uncheck()
    assert "Laura Chen joined Nvidia in [ID 1]" in download_results(page, "CSV").read_text("utf-8")
    expect(page.locator("#top-names-chart")).to_contain_text("Laura Chen")


def check_reload(page, directory):
    page.reload()
    expect(get_field(page, "mask_PHONE")).to_be_checked()
    expect(get_field(page, "mask_PERSON")).not_to_be_checked()
    expect(get_field(page, "mentions")).to_be_checked()
    get_field(page, "masking").uncheck()
    upload_files(page, directory / "b.md")
    page.locator("#files-go").click()
    expect(page.locator("#mention-table tr", has_text="엔비디아")).to_contain_text("Nvidia")


def test_documents_in_text_box_and_on_files_tab(page, tmp_path):
    for name, content in DOCUMENTS.items():
        (tmp_path / name).write_text(content, encoding="utf-8")
    check_text_box(page, tmp_path)

    open_files_tab(page)
    report = upload_files(page, *(tmp_path / name for name in DOCUMENTS))
    expect(report).to_contain_text("Files read: 2. Could not be read: 1.")
    expect(report.locator("tr", has_text="c.pdf")).to_contain_text("damaged")
    check_mentions(page, tmp_path)
    check_masking(page)

    assert list_serious_violations(page) == []
    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_function("document.documentElement.scrollWidth <= 375")
    check_reload(page, tmp_path)
