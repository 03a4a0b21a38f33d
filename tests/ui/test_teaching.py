"""The teaching loop, and lists of names, in the browser."""

from playwright.sync_api import expect

from seqdemo.data.records import Span, TaggedText
from seqdemo.inference.loading import load_model
from seqdemo.workspace.corrections import OWNER_CORRECTIONS
from tests.ui.browser_actions import open_model_picker, submit_texts

CORRECTED_TEXT = "Dana says that blue heron is down again."


def test_teach_review_and_catalog(open_page, isolated_app_url):
    OWNER_CORRECTIONS.add("ner", "ner-en", TaggedText(CORRECTED_TEXT, [Span(15, 25, "System")]))
    page = open_page(isolated_app_url)
    text = (
        f"{CORRECTED_TEXT}\nLaura Chen joined Intel.\n이수진은 제주도에 산다.\nMail a@example.com."
    )
    answer = submit_texts(page, "entities", text)
    expect(answer).to_contain_text("a@example.com")
    page.locator("#entities-teach").click()
    report = page.locator("#entities-teach-report")
    expect(report).to_contain_text("too few corrections")
    for entity in ("blue heron", "이수진", "a@example.com"):
        expect(answer.locator("mark", has_text=entity)).to_have_count(1)

    suggestion = page.locator("#entities-suggestion")
    controls = page.locator("#entities-suggestion-controls")
    expect(suggestion).to_contain_text("1 of 3")
    suggestion.locator("mark").first.click()
    controls.locator("[name=new]").fill("Customer")
    controls.get_by_role("button", name="Accept").click()
    expect(suggestion).to_contain_text("2 of 3")
    expect(page.locator("#entities-corrections tbody tr")).to_have_count(2)
    assert OWNER_CORRECTIONS.list_all()[-1].record.spans[0].label == "Customer"

    catalog = page.locator("#entities-catalog")
    catalog.get_by_role("button", name="Teach a list of names").click()
    catalog.locator("textarea").fill("Galaxy Buds, 갤럭시 버즈")
    teach_names = catalog.get_by_role("button", name="Teach these names")
    teach_names.click()
    expect(catalog).to_contain_text("needs an entity type")
    catalog.locator("input").fill("Device")
    teach_names.click()
    expect(open_model_picker(page, "entities")).to_have_value("ner-en-taught-2")
    expect(page.locator("#entities-teach-base input")).to_have_value("ner-en-taught-2")
    submit_texts(
        page,
        "entities",
        "I lost my GALAXYBUDS.\n어제 갤럭시버즈를 샀다.\nMy 갤럭시 버즈 broke on the way home.",
    )
    expect(answer.locator("mark", has_text="Device")).to_have_count(3)
    assert load_model("ner-en-taught-2").card.languages == ["ko", "en"]
