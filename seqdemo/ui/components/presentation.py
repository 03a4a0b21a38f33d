"""The controls of presentation mode, which runs in the browser alone. See presentation.js."""

from seqdemo.inference.templating import render_macro
from seqdemo.ui.page import Page, load_script
from seqdemo.workspace.settings import TEXT_TABS


def add_presentation_controls(page: Page) -> None:
    """Add the buttons that start and end a presentation, unless no tab can be presented."""
    example_texts = {
        tab: [example["texts"][0] for example in page.get_examples(tab)]
        for tab in page.access.settings.visible_tabs
        if tab in TEXT_TABS
    }
    if example_texts:
        page.create_localized_html(
            lambda translator: render_macro("presentation", "controls", translator=translator),
            js_on_load=load_script("presentation"),
            elem_id="presentation",
            exampleTexts=example_texts,
        )
