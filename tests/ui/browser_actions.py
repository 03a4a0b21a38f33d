"""Playwright actions that several test modules share."""

from playwright.sync_api import expect

DOWNLOAD_TIMEOUT_MS = 180_000  # a tab's first result may need to download an encoder

GET_TEXT_BOUNDS = """(text) => {
    const root = document.querySelector("#entities-answer");
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const index = walker.currentNode.data.indexOf(text);
        if (index < 0) continue;
        const range = new Range();
        range.setStart(walker.currentNode, index);
        range.setEnd(walker.currentNode, index + text.length);
        return range.getBoundingClientRect().toJSON();
    }
}"""


def submit_texts(page, tab, *texts):
    """Submit `texts` on `tab`, and return the locator of the result."""
    for number, text in enumerate(texts, 1):
        page.locator(f"#{tab}-text{number} textarea").fill(text)
    page.locator(f"#{tab}-go").click()
    return page.locator(f"#{tab}-answer")


def get_result(page):
    """Return the locator of the open tab's result."""
    return page.locator("[data-testid=result]:visible")


def copy_link(page, tab):
    """Click the link button of `tab`, and return the clipboard's contents."""
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    export_buttons = page.locator(f"#{tab}-export-buttons")
    export_buttons.get_by_role("button", name="Copy a link").click()
    expect(export_buttons).to_contain_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def open_tab(page, name, ready_selector):
    """Click the tab `name`, and wait until `ready_selector` is visible."""
    page.get_by_role("tab", name=name).click()
    expect(page.locator(ready_selector).first).to_be_visible(timeout=DOWNLOAD_TIMEOUT_MS)


def open_details(page, tab):
    """Expand the Details accordion of `tab`."""
    page.locator(f"#{tab}-details > button").click()


def open_options(page, tab):
    """Expand the model picker and the options of `tab`, unless they are expanded."""
    button = page.locator(f"#{tab}-options > button")
    if "open" not in button.get_attribute("class").split():
        button.click()


def open_model_picker(page, tab):
    """Return the input of the picker of `tab`, which Gradio mounts once its section is expanded."""
    open_options(page, tab)
    return page.locator(f"#{tab}-model input")


def choose_model(page, tab, model_name):
    """Select the first model in the picker of `tab` that matches `model_name`."""
    open_options(page, tab)
    choose_option(page, f"{tab}-model", model_name)


def choose_option(page, dropdown_id, option_name):
    """Select the first option of a drop-down list that matches `option_name`."""
    page.locator(f"#{dropdown_id} input").click()
    page.get_by_role("option", name=option_name).first.click()


def get_entity_marks(page):
    """Return the locator of the highlighted entities' texts."""
    return page.locator("#entities-answer mark > span")


def select_text(page, text):
    """Select `text` in the entity result with the mouse, and wait for the editor."""
    expect(page.locator("#entities-answer")).to_contain_text(text)
    bounds = None
    # A late update, such as the legend's, can still move the text.
    while bounds != (bounds := page.evaluate(GET_TEXT_BOUNDS, text)):
        page.wait_for_timeout(300)
    center_y = bounds["top"] + bounds["height"] / 2
    page.mouse.move(bounds["left"] + 1, center_y)
    page.mouse.down()
    page.mouse.move(bounds["right"] - 1, center_y, steps=3)
    page.mouse.up()
    expect(page.locator(".sq-editor [name=words]")).to_have_value(text)
