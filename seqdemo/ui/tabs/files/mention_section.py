"""The components of the mention table: its actions, its charts and the alias file."""

from functools import partial
from pathlib import Path

import gradio as gr

from seqdemo.errors import UserError
from seqdemo.i18n import Translator
from seqdemo.inference.mentions.aliases import Aliases
from seqdemo.ui.components.workbench import create_card
from seqdemo.ui.events import EventBinder, EventContext
from seqdemo.ui.page import ComponentValues, Page, create_html, load_script
from seqdemo.ui.tabs.files.form import AnalysisForm
from seqdemo.ui.tabs.files.mention_browser import MentionBrowser
from seqdemo.ui.tabs.files.mention_charts import render_mention_charts
from seqdemo.ui.tabs.files.state import FilesState

_ALIASES_FILENAME = "aliases.csv"


class MentionSection:
    """Shows the session's `MentionBrowser`, and edits its aliases.

    Attributes:
        state: The tab's `FilesState`.
        form: The tab's form, which keeps the aliases in the browser across a reload.
        outputs: The components that `render_outputs` updates.
    """

    def __init__(self, page: Page, state: gr.State, form: AnalysisForm) -> None:
        self.state = state
        self.form = form
        with create_card(visible=False, elem_id="files-mentions") as self.container:
            self.html = create_html("mention-table", load_script("dispatch_actions"))
            with gr.Row(elem_classes="actions"):
                self.download_button = page.create_button("download_aliases", "aliases-download")
                self.upload_button = page.create_component(
                    gr.UploadButton,
                    {"label": "upload_aliases"},
                    size="md",
                    elem_id="aliases-upload",
                )
            self.events = EventBinder(page, "mentions", owner_only=False)
            self.charts = create_html(
                "mention-charts",
                f"const saveResult = {load_script('save_result')};\n{load_script('save_chart')}",
            )
        self.outputs = [self.container, self.html, self.charts]

    def bind_events(self) -> None:
        """Bind the table's buttons, and the download and upload of the aliases."""
        outputs = [*self.outputs, self.form.component]
        on_action = partial(gr.on, [self.html.click, self.form.component.submit])
        self.events.bind(on_action, self._handle_action, [self.state], outputs)
        self.events.bind(
            self.upload_button.upload,
            self._load_aliases,
            [self.state, self.upload_button],
            outputs,
        )
        self.events.bind_download(self.download_button, self._write_aliases, [self.state])

    def render_outputs(self, context: EventContext) -> ComponentValues:
        """Return the updates that show the table and the charts, or hide the section."""
        browser = self._get_browser(context)
        if browser is None:
            return {self.container: gr.update(visible=False)}
        translator = context.translator
        mentions = browser.get_table().mentions
        topic_names = browser.get_topic_names(translator)
        return {
            self.container: gr.update(visible=True),
            self.html: browser.render_html(translator),
            self.charts: render_mention_charts(mentions, topic_names, translator),
        }

    def _get_state(self, context: EventContext) -> FilesState:
        return context[self.state]

    def _get_browser(self, context: EventContext) -> MentionBrowser | None:
        results = self._get_state(context).results
        return results.mentions if results else None

    def _apply_aliases(self, context: EventContext, aliases: Aliases) -> ComponentValues:
        """Make `aliases` those of the session, of its mention table and of the browser."""
        self._get_state(context).aliases = aliases
        if browser := self._get_browser(context):
            browser.apply_aliases(aliases)
        return self.render_outputs(context) | self.form.store_aliases(aliases)

    def _handle_action(self, context: EventContext) -> ComponentValues:
        payload = context.payload
        action = payload.get("do")
        if action == "restore":
            return self._apply_aliases(context, Aliases.from_json(payload["aliases"]))
        browser = self._get_browser(context)
        if browser is None:
            return {}
        if action in ("merge", "split"):
            aliases = self._get_state(context).aliases
            if action == "split":
                aliases.split(payload["name"])
            elif browser.selected and (
                mention := browser.find_mention(payload["name"], payload["type"])
            ):
                aliases.merge([mention.name], browser.selected.name)
            return self._apply_aliases(context, aliases)
        if action == "select":
            browser.select_name(payload["name"], payload["type"])
        elif action == "cancel":
            browser.selected = None
        elif action == "search":
            browser.search_text = payload["search"].strip()
            browser.page_index = 0
        elif action == "sentences":
            browser.sentence_page_index = max(0, int(payload["page"]))
        elif "page" in payload:
            browser.page_index = int(payload["page"])
        return {self.html: browser.render_html(context.translator)}

    def _load_aliases(self, context: EventContext) -> ComponentValues:
        if not context[self.upload_button]:
            raise UserError("analysis.file_required")
        aliases = Aliases.read(Path(context[self.upload_button]))
        note = self.events.show_localized_note(_confirm_aliases, context.translator, "good")
        return self._apply_aliases(context, aliases) | note

    def _write_aliases(self, context: EventContext, output_directory: Path) -> Path:
        aliases = self._get_state(context).aliases
        if not aliases:
            raise UserError("files.no_aliases")
        path = output_directory / _ALIASES_FILENAME
        aliases.write(path)
        return path


def _confirm_aliases(translator: Translator) -> str:
    return translator("aliases_loaded")
