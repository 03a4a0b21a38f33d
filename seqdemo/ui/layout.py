"""The page layout: the masthead, the tabs, the footer and the page-load event."""

import base64
import json
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr
from markupsafe import Markup

from seqdemo.deployment.hub_sync import HubSync
from seqdemo.i18n import Translator
from seqdemo.inference import rendering
from seqdemo.inference.templating import render_macro
from seqdemo.ui.auth import AccessPolicy
from seqdemo.ui.components.corrections import CorrectionSection
from seqdemo.ui.components.footer import Footer
from seqdemo.ui.components.link_fields import LinkFields
from seqdemo.ui.components.panel import AnalysisPanel
from seqdemo.ui.components.presentation import add_presentation_controls
from seqdemo.ui.events import Trigger
from seqdemo.ui.page import (
    LANGUAGE_EVENT_CLASS,
    PRIVATE_EVENT_WITHOUT_PROGRESS,
    ComponentValues,
    Page,
    load_script,
)
from seqdemo.ui.tabs.entities import EntitiesPanel
from seqdemo.ui.tabs.files.review import ReviewSection
from seqdemo.ui.tabs.files.tab import FilesTab
from seqdemo.ui.tabs.fine_tune.tab import add_fine_tune_tab
from seqdemo.ui.tabs.headlines import HeadlinesPanel
from seqdemo.ui.tabs.models.tab import add_models_tab
from seqdemo.ui.tabs.overview import OverviewTab
from seqdemo.ui.tabs.pos import PosPanel
from seqdemo.ui.tabs.similarity import SimilarityPanel
from seqdemo.workspace.settings import LOGO_MEDIA_TYPES, AppSettings

PANEL_CLASSES = {
    panel_class.name: panel_class
    for panel_class in (EntitiesPanel, PosPanel, SimilarityPanel, HeadlinesPanel)
}


class AppLayout:
    """Adds all components and listeners to `blocks`. Create it inside the `blocks` context."""

    def __init__(self, blocks: gr.Blocks, access: AccessPolicy, hub_sync: HubSync | None) -> None:
        page = Page(access)
        self.page = page
        with gr.Row(elem_id="masthead"):
            page.create_localized_html(partial(_render_masthead, access.settings))
            add_presentation_controls(page)
            page.language.render()
        page.language.input(
            None, page.language, js=load_script("store_language"), **PRIVATE_EVENT_WITHOUT_PROGRESS
        )
        self.panels: list[AnalysisPanel[Any]] = []
        self.overview: OverviewTab | None = None
        self.review: ReviewSection | None = None
        tab_names = access.settings.visible_tabs
        # Once the client state is applied, `loaded_flag` and the visible tab's flag become 1.
        self.loaded_flag = gr.Number(0, visible="hidden")
        self.open_tab_flags = {name: gr.Number(0, visible="hidden") for name in tab_names}
        self.footer_triggers: list[Trigger] = [self.loaded_flag.change]
        with gr.Tabs(overflow_behavior="wrap") as self.tabs:
            tabs = {name: self._create_tab(name) for name in tab_names}
        # The Fine-tune tab is populated last, as it refers to the components of the others.
        for name in sorted(tabs, key=lambda name: name == "fine-tune"):
            with tabs[name] as tab:
                page.on_language_change = self._create_language_trigger(name, tab)
                self._populate_tab(name, [self.open_tab_flags[name].change, tab.select])
        page.on_language_change = page.language.input
        footer = Footer(page, hub_sync)
        self._bind_page_events(blocks)
        footer.bind_events(*self.footer_triggers, page.language.input, self.tabs.change)

    def _create_tab(self, name: str) -> gr.Tab:
        with self.page.create_component(
            gr.Tab, {"label": f"tab_{name}"}, id=name, elem_id=f"tab-{name}", render_children=True
        ) as tab:
            self.page.create_localized_html(
                lambda translator: rendering.render_note(translator(f"about_{name}"), "about")
            )
        return tab

    def _create_language_trigger(self, name: str, tab: gr.Tab) -> Trigger:
        """Return a trigger that fires after a change of language, once `tab` is open.

        Each server call costs Gradio's frontend time in proportion to the inputs of all earlier
        calls, so translating the hidden tabs at once would take seconds.
        """
        revision = gr.Number(0, visible="hidden", elem_classes=LANGUAGE_EVENT_CLASS)
        script = load_script("refresh_tab_language").replace("TAB_NAME", name)
        for trigger, flag in ((self.page.language.input, "true"), (tab.select, "false")):
            code = script.replace("IS_LANGUAGE_CHANGE", flag)
            trigger(None, revision, revision, js=code, **PRIVATE_EVENT_WITHOUT_PROGRESS)
        return revision.change

    def _populate_tab(self, name: str, open_triggers: list[Trigger]) -> None:
        page = self.page
        on_refresh = partial(gr.on, [*open_triggers, page.on_language_change])
        if name == "fine-tune":
            on_change = add_fine_tune_tab(page, self.tabs, self.panels, self.review, on_refresh)
            self.footer_triggers.append(on_change)
        elif name == "overview":
            self.overview = OverviewTab(page)
            self.overview.bind_events(open_triggers, self.loaded_flag)
        elif name == "files":
            self.review = FilesTab(page, on_refresh).review
        elif name == "models":
            add_models_tab(page, on_refresh)
        else:
            panel = PANEL_CLASSES[name](page)
            self.panels.append(panel)
            panel.bind_events()
            # The first analysis waits for the tab to open, so other tabs download no encoder.
            on_open = partial(gr.on, open_triggers)
            panel.bind_analysis(on_open, if_model_changed=True, after=self.loaded_flag)
            panel.picker.bind_events()
            panel.bind_model_list(on_refresh)
            CorrectionSection(panel).bind_events(on_refresh)

    def _bind_page_events(self, blocks: gr.Blocks) -> None:
        """Bind the language switch and page load. All localized components must already exist."""
        page = self.page
        client_state = gr.Textbox(visible="hidden")
        page.language.input(
            page.translate_components,
            page.language,
            list(page.localized_components),
            **PRIVATE_EVENT_WITHOUT_PROGRESS,
        )
        tab_names_json = json.dumps([*self.open_tab_flags])
        self.loaded_flag.change(
            None,
            None,
            [*self.open_tab_flags.values()],
            js=load_script("get_open_tab").replace("TAB_NAMES", tab_names_json),
            **PRIVATE_EVENT_WITHOUT_PROGRESS,
        )
        session_script = load_script("read_fields") + load_script("store_session")
        self.loaded_flag.change(
            None, js=f"() => {{\n{session_script}}}", **PRIVATE_EVENT_WITHOUT_PROGRESS
        )
        states = [state for panel in self.panels for state in (panel.state, panel.picker.state)]
        inputs = [page.language, client_state, page.browser_corrections, *states]

        def apply_client_state(request: gr.Request, *arguments: Any) -> ComponentValues:
            values = dict(zip(inputs, arguments, strict=True))
            updates = self._restore_page(values[client_state], values, request)
            return updates | {client_state: "", self.loaded_flag: 1}

        blocks.load(
            apply_client_state,
            inputs,
            [page.language, client_state, self.tabs, *page.localized_components, self.loaded_flag],
            js=load_script("load_client_state"),
            **PRIVATE_EVENT_WITHOUT_PROGRESS,
        )

    def _restore_page(
        self, state_json: str, values: ComponentValues, request: gr.Request
    ) -> ComponentValues:
        """Apply the state from load_client_state.js: a link, a reloaded session and corrections."""
        page = self.page
        language = values[page.language]
        open_tab = ""
        fields_by_tab: dict[str, LinkFields] = {}
        with suppress(ValueError, KeyError, TypeError, AttributeError):  # malformed state
            state = json.loads(state_json)
            for tab, fields in state.get("tabs", {}).items():
                fields_by_tab[tab] = LinkFields(_convert_to_strings(fields), is_from_session=True)
            link = LinkFields(_convert_to_strings(state["link"]))
            fields_by_tab[link.get_text("tab")] = link
            open_tab = link.get_text("tab") or str(state.get("openTab", ""))
            values[page.browser_corrections].load_from_browser(state["corrections"])
        is_owner = page.access.is_owner(request)
        updates = page.translate_components(language)
        for panel in self.panels:
            fields = fields_by_tab.get(panel.name, LinkFields())
            restored = panel.restore_view(fields, values)
            restored |= panel.picker.restore_selection(fields, values, is_owner)
            if panel.details and fields.get_integer("details"):
                restored[panel.details] = gr.update(open=True)
            for component, update in restored.items():
                updates[component] |= update
        if self.overview:
            fields = fields_by_tab.get("overview", LinkFields())
            text = self.overview.get_initial_text(language, fields)
            updates[self.overview.text_input] |= gr.update(value=text)
        if open_tab in self.open_tab_flags:
            updates[self.tabs] = gr.Tabs(selected=open_tab)
        return updates | {page.language: language}


def _convert_to_strings(fields: dict[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in fields.items()}


def _render_masthead(settings: AppSettings, translator: Translator) -> Markup:
    return render_macro(
        "layout",
        "masthead",
        title=settings.title,
        tagline=settings.tagline or translator("tagline"),
        logo_url=_build_data_url(Path(settings.logo)) if settings.logo else None,
    )


def _build_data_url(image_path: Path) -> str:
    content = base64.b64encode(image_path.read_bytes()).decode()
    return f"data:image/{LOGO_MEDIA_TYPES[image_path.suffix.lower()]};base64,{content}"
