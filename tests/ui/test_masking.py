"""Masking on the Entities tab, and the review component."""

from playwright.sync_api import expect

from seqdemo.i18n import get_translator
from seqdemo.inference.masking.scanning import scan_texts
from seqdemo.ui.components.masking_review import handle_review_action, render_review
from tests.ui.browser_actions import submit_texts


def test_long_review_has_pages_and_a_search():
    masker = scan_texts([f"user{number}@example.com" for number in range(150)], None)
    payload = {"action": "mask_keep", "placeholder": "[EMAIL 121]", "offset": "1"}
    assert handle_review_action(masker, payload)
    assert masker.mask_text("user120@example.com") == "user120@example.com"
    translator = get_translator("en")
    assert render_review(masker, translator, payload).count("@example.com") == 50
    search = {"action": "mask_find", "mask_value": "USER14"}
    assert render_review(masker, translator, search).count("@example.com") == 11
    assert not handle_review_action(masker, {"action": "other"})


def test_mask_adjust_and_export_flow(page):
    text = "Dear Ada Quill,\n\nring 010-2345-6789 about <b>heron</b> or a@example.com."
    submit_texts(page, "entities", text)
    section = page.locator("#entities-masking")
    section.get_by_role("button", name="Mask personal data").click()
    section.get_by_role("button", name="Mask the text").click()
    result = section.locator(".sq-masked-text")
    expect(result).to_contain_text(
        "Dear [PERSON 1], ring [PHONE 1] about <b>heron</b> or [EMAIL 1]"
    )

    section.get_by_role("group").get_by_role("button", name="Email").click()
    expect(result).to_contain_text("a@example.com")
    section.get_by_role("row", name="010-2345-6789").get_by_role("button").click()
    expect(result).to_contain_text("010-2345-6789")
    add_button = section.locator("[data-action=mask_add][data-type=PERSON]")
    section.get_by_label("A missed value").fill("absent")
    add_button.click()
    expect(section.locator(".sq-error")).to_contain_text("'absent' does not occur")
    section.get_by_label("A missed value").fill("heron")
    add_button.click()
    expect(result).to_contain_text("<b>[PERSON 2]</b>")

    submit_texts(page, "entities", f"{text} Bye.")
    expect(section).to_contain_text("The text has changed")
    section.get_by_role("button", name="Mask the text").click()
    expected = (
        "Dear [PERSON 1],\n\nring 010-2345-6789 about <b>[PERSON 2]</b> or a@example.com. Bye."
    )
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    section.get_by_role("button", name="Copy").click()
    expect(section).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == expected
    with page.expect_download() as download:
        section.get_by_role("button", name="Download").click()
    assert download.value.path().read_text() == expected
