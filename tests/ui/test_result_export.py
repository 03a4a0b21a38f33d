"""Export of a tab's whole result as HTML and PNG, and outdated and corrected results."""

import io

from PIL import Image
from playwright.sync_api import expect

from seqdemo import load
from tests.samples import FILLER_SENTENCE
from tests.ui.browser_actions import get_result, open_details, open_tab, submit_texts


def download_result(page, tab, button_name):
    with page.expect_download() as download:
        page.locator(f"#{tab}-export-buttons").get_by_role("button", name=button_name).click()
    return download.value.path().read_bytes()


def download_html(page, tab):
    return download_result(page, tab, "Save as HTML").decode()


def download_picture(page, tab):
    image = Image.open(io.BytesIO(download_result(page, tab, "Save as a picture"))).convert("RGB")
    assert image.width == 1800
    assert any(max(color) - min(color) > 20 for _, color in image.getcolors(10**6))
    return image


def check_all_pages_are_saved_with_color_key(page):
    text = "Ann <3 Oslo. " + FILLER_SENTENCE * 105 + "Then Angela Merkel spoke."
    submit_texts(page, "entities", text)
    expect(page.locator("#entities-pager")).to_contain_text("Page 1 of 2")
    html = download_html(page, "entities")
    for expected in ("&lt;3", "<span>Oslo</span>", "<span>Angela Merkel</span>", "Colour key"):
        assert expected in html
    assert 'name="viewport"' in html
    assert "<button" not in html
    assert download_picture(page, "entities").height > 2 * get_result(page).bounding_box()["height"]

    page.locator("#entities-text1 textarea").fill(f"{text} Bob left.")  # too long to run live
    expect(get_result(page)).to_contain_text("This result is for the earlier input")
    expect(get_result(page).locator(".sq-text")).to_have_css("opacity", "0.4")
    submit_texts(page, "entities", "Ann\n" + "-\n" * 1200)
    expect(get_result(page)).not_to_contain_text("Oslo")
    export_buttons = page.locator("#entities-export-buttons")
    export_buttons.get_by_role("button", name="Save as a picture").click()
    expect(export_buttons).to_contain_text("too long for a legible picture")


def check_pair_and_heat_map_are_saved(page):
    open_tab(page, "Similarity", "#similarity-explanation mark")
    page.locator("#similarity-text2 textarea").fill("Nobody plays.")
    expect(get_result(page)).to_contain_text("Press “Compare”")
    html = download_html(page, "similarity")
    assert "A girl is playing an instrument." in html
    assert "Nobody" not in html
    assert "Blue speaks for the answer" in html
    page.locator("#similarity-text2 textarea").fill("A girl is playing an instrument.")
    expect(get_result(page)).not_to_contain_text("Press “Compare”")

    open_details(page, "similarity")
    expect(page.locator("#heat-map-chart tbody td")).to_have_count(36)
    html = download_html(page, "heat-map")
    assert html.count('<td style="--strength') == 36
    assert "Where is my parcel?" in html
    assert "0 (unrelated) to 5" in html
    assert "violin" not in html
    download_picture(page, "heat-map")


def test_results_are_saved_whole(page):
    check_all_pages_are_saved_with_color_key(page)
    check_pair_and_heat_map_are_saved(page)


def test_corrections_and_typed_topics_are_shown_and_saved(open_page, isolated_app_url):
    page = open_page(isolated_app_url)
    open_tab(page, "Similarity", "#similarity-answer .sq-score")
    page.locator("#similarity-editor").get_by_role("button", name="Edit").click()
    page.locator(".sq-editor").get_by_role("button", name="Contradiction").click()
    expect(get_result(page)).to_contain_text("Corrected. The model answered")
    expect(get_result(page).locator(".sq-verdict")).to_contain_text("contradicts")

    open_tab(page, "Headlines", "#headlines-answer td")
    page.locator("#headlines-topics input").fill("경제, 정치")
    expect(get_result(page)).to_contain_text("This result is for the earlier input")
    topic_cell = submit_texts(page, "headlines", "증시 급락, 환율 상승").locator("td").nth(1)
    expect(topic_cell).to_have_text("경제")
    expect(page.locator("#headlines-explanation figcaption")).to_have_text("Why “경제”")
    expect(page.locator("#headlines-chart .sq-bars span")).to_have_text(["경제", "정치"])
    get_result(page).get_by_role("button", name="Edit").click()
    page.locator(".sq-editor:visible").get_by_role("button", name="정치").click()
    expect(topic_cell).to_have_text("정치 ✓")
    html = download_html(page, "headlines")
    for expected in ("정치 ✓", "your examples (1,", "Why “정치”"):
        assert expected in html
    page.locator("#headlines-examples textarea").fill("경제: 금리 인상\n날씨: 내일 비")
    page.locator("#headlines-go").click()
    expect(get_result(page)).to_contain_text("Line 2 of the examples")
    page.locator("#headlines-examples textarea").fill("경제: 금리 인상")
    page.locator("#headlines-go").click()
    expect(get_result(page)).to_contain_text("your examples (2,")
    page.get_by_role("button", name="Save as model").click()
    expect(page.locator("#headlines-save-topics-note")).to_contain_text("Saved as my-topics")
    assert load("my-topics")("증시 급락, 환율 상승").label == "정치"
    page.locator("#headlines-corrections").get_by_role("button", name="Remove").click()
    expect(topic_cell).to_have_text("경제")
