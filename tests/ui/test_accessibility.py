"""Accessibility and responsive layout of every tab."""

from playwright.sync_api import expect

from tests.ui.accessibility import list_serious_violations
from tests.ui.browser_actions import open_tab

RESULT_SELECTORS_BY_TAB = {
    "Overview": "[data-part=keywords] li",
    "Entities": "#entities-answer mark",
    "Parts of speech": "#pos-answer .sq-chip",
    "Similarity": "#similarity-explanation mark",
    "Headlines": "#headlines-explanation mark",
    "Files": "#files-form select",
    "Fine-tune": "#train-task",
    "Models": "#model-list td",
}
LIST_CLIPPED_ELEMENTS = """() => [...document.querySelectorAll("*")]
    .filter((element) => element.closest(".panel-layout, #masthead, .tab-wrapper, #foot"))
    .filter((element) => element.offsetParent && !element.closest("thead, .sr-only, .sq-table *"))
    .filter((element) => element.getBoundingClientRect().right > innerWidth)
    .map((element) => element.outerHTML)"""


def set_color_scheme(page, color_scheme):
    page.emulate_media(color_scheme=color_scheme)
    expect(page.locator("body.dark")).to_have_count(1 if color_scheme == "dark" else 0)


def test_no_serious_axe_violations_or_horizontal_overflow(open_page, url):
    page = open_page(url, color_scheme="dark")
    expect(page.locator("body.dark")).to_be_attached()
    page.locator("#entities-answer mark").first.click()
    expect(page.locator(".sq-editor")).to_be_visible()
    for tab, result_selector in RESULT_SELECTORS_BY_TAB.items():
        page.set_viewport_size({"width": 1280, "height": 720})
        open_tab(page, tab, result_selector)
        expect(page.locator(".pending:visible")).to_have_count(0)
        assert list_serious_violations(page, checks_markup=False) == [], tab
        set_color_scheme(page, "light")
        assert list_serious_violations(page) == [], tab
        set_color_scheme(page, "dark")
        page.set_viewport_size({"width": 375, "height": 700})
        page.wait_for_function("document.documentElement.scrollWidth <= 375")
        assert page.evaluate(LIST_CLIPPED_ELEMENTS) == [], tab
        expect(page.get_by_role("tab")).to_have_count(len(RESULT_SELECTORS_BY_TAB))
