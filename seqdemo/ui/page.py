"""State shared by all tabs: the language, localized components and input limits."""

import json
from collections.abc import Callable
from typing import Any

import gradio as gr

from seqdemo.errors import UserError
from seqdemo.i18n import Translator, get_translator
from seqdemo.inference.templating import render_macro
from seqdemo.paths import ASSETS_DIRECTORY
from seqdemo.ui.auth import AccessPolicy
from seqdemo.workspace.corrections import BrowserCorrectionStore

MAX_TEXT_CHARACTERS = 300_000
# Limits of a file that is uploaded for analysis or evaluation.
MAX_UPLOAD_BYTES = 50_000_000
MAX_UPLOAD_ROWS = 100_000
FILE_TTL_SECONDS = 6 * 3600  # of uploads and downloads
# Listener options. Only /predict is a public API.
PRIVATE_EVENT: dict[str, Any] = {"api_visibility": "private"}
PRIVATE_EVENT_WITHOUT_PROGRESS: dict[str, Any] = PRIVATE_EVENT | {"show_progress": "hidden"}

_DEFAULT_EXAMPLES: dict[str, list[Any]] = json.loads(
    (ASSETS_DIRECTORY / "examples.json").read_bytes()
)

LANGUAGE_EVENT_CLASS = "language-event"  # marks a component whose events are language changes

# Values or updates, by component.
ComponentValues = dict[Any, Any]
# The key of an interface string, or a function that builds the value.
LocalizedValue = str | Callable[[Translator], Any]


def load_script(name: str) -> str:
    """Return the source of `assets/frontend/{name}.js`."""
    return (ASSETS_DIRECTORY / "frontend" / f"{name}.js").read_text(encoding="utf-8")


def create_html(element_id: str, js_on_load: str | None = None, **options: Any) -> gr.HTML:
    """Create an HTML component without Gradio's default CSS or script."""
    return gr.HTML(elem_id=element_id, apply_default_css=False, js_on_load=js_on_load, **options)


def check_length(texts: list[str]) -> None:
    """Raise `UserError` if `texts` have more than `MAX_TEXT_CHARACTERS` in total."""
    if (length := sum(map(len, texts))) > MAX_TEXT_CHARACTERS:
        raise UserError("ui.text_too_long", length=length, limit=MAX_TEXT_CHARACTERS)


def split_input_lines(text: str, limit: int) -> list[str]:
    """Return the stripped, non-empty lines of `text`. Raise `UserError` if they exceed `limit`."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    if len(lines) > limit:
        raise UserError("ui.too_many_lines", count=len(lines), limit=limit)
    return lines


class Page:
    """Creates components, and tracks those whose properties depend on the language.

    Attributes:
        access: The access policy, which also holds the app's settings.
        language: The language selector.
        on_language_change: The trigger for listeners that translate generated content. While
            a tab is built, it is that tab's trigger, which is deferred until the tab is open.
        browser_corrections: A visitor's corrections, for the lifetime of the session.
        localized_components: The localized properties of each component.
    """

    def __init__(self, access: AccessPolicy) -> None:
        self.access = access
        self.language = gr.Radio(
            [("한국어", "ko"), ("English", "en")],
            value="en",
            container=False,
            label="언어 / Language",
            elem_id="language",
            elem_classes=LANGUAGE_EVENT_CLASS,
            render=False,
        )
        self.on_language_change: Callable[..., Any] = self.language.input
        self.browser_corrections = gr.State(BrowserCorrectionStore())
        self.localized_components: dict[Any, dict[str, LocalizedValue]] = {}

    def create_component[C](
        self,
        component_type: Callable[..., C],
        localized_properties: dict[str, LocalizedValue],
        **options: Any,
    ) -> C:
        """Create a component whose `localized_properties` are updated with the language."""
        english_properties = _translate_properties(localized_properties, get_translator("en"))
        component = component_type(**english_properties, **options)
        self.localized_components[component] = localized_properties
        return component

    def create_localized_html(self, render: Callable[[Translator], str], **options: Any) -> gr.HTML:
        """Create an HTML component whose content is `render(translator)`."""
        defaults = {"apply_default_css": False, "js_on_load": None}
        return self.create_component(gr.HTML, {"value": render}, **defaults | options)

    def create_button(self, key: str, element_id: str, **options: Any) -> gr.Button:
        """Create a button that is labeled with the interface string `key`."""
        return self.create_component(
            gr.Button, {"value": key}, size="md", elem_id=element_id, **options
        )

    def add_heading(self, key: str) -> None:
        """Add a section heading with the interface string `key`."""
        self.create_localized_html(
            lambda translator: render_macro("layout", "section_heading", text=translator(key))
        )

    def get_examples(self, tab_name: str) -> list[dict[str, Any]]:
        """Return the tab's examples from the settings, or else the default ones."""
        configured = self.access.settings.examples.get(tab_name, {})
        examples = [{"title": title, "texts": texts} for title, texts in configured.items()]
        return examples or _DEFAULT_EXAMPLES[tab_name]

    def translate_components(self, language: str) -> ComponentValues:
        """Return the updates that switch every localized component to `language`."""
        translator = get_translator(language)
        return {
            component: gr.update(**_translate_properties(properties, translator))
            for component, properties in self.localized_components.items()
        }


def _translate_properties(
    properties: dict[str, LocalizedValue], translator: Translator
) -> dict[str, Any]:
    return {
        name: translator(value) if isinstance(value, str) else value(translator)
        for name, value in properties.items()
    }
