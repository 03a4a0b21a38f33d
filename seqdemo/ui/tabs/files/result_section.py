"""The components that show the results of the Files tab, and download them."""

from pathlib import Path

import gradio as gr

from seqdemo.errors import UserError
from seqdemo.ui.components.workbench import create_card
from seqdemo.ui.events import EventBinder, EventContext, Trigger, update_or_hide
from seqdemo.ui.page import ComponentValues, Page, create_html, load_script
from seqdemo.ui.tabs.files.form import AnalysisForm
from seqdemo.ui.tabs.files.mention_section import MentionSection
from seqdemo.ui.tabs.files.results import DEFAULT_EXPORT_FORMAT, FileResults
from seqdemo.ui.tabs.files.state import FilesState


class ResultSection:
    """Shows the download, the masking, the mentions, and each analysis's summary and first rows.

    Attributes:
        state: The tab's `FilesState`.
        form: The tab's form. Its types to mask apply to the results without another analysis.
    """

    def __init__(self, page: Page, state: gr.State, form: AnalysisForm) -> None:
        self.state = state
        self.form = form
        with gr.Column(visible=False, elem_id="files-result") as self.container:
            self.outdated_note = create_html("files-outdated", visible=False)
            with create_card():
                with gr.Row(elem_classes="download"):
                    self.export_format = page.create_component(
                        gr.Dropdown,
                        {"label": "format"},
                        show_label=False,
                        allow_custom_value=True,
                        elem_id="files-suffix",
                    )
                    self.download_button = page.create_button("download_results", "files-download")
                self.events = EventBinder(page, "files-download", owner_only=False)
            self.masking_events = EventBinder(page, "files-masking", owner_only=False)
            self.masking = create_html(
                "files-masking", load_script("dispatch_actions"), visible=False
            )
            self.mentions = MentionSection(page, state, form)
            self.summaries = create_html("files-summary", load_script("mark_file_result"))

    def bind_events(self, on_refresh: Trigger) -> None:
        """Bind the section's events. `on_refresh` fires after the results may have changed."""
        inputs = [self.state, self.form.component, self.export_format]
        outputs = [self.container, self.outdated_note, self.masking, self.summaries]
        outputs += [self.export_format, *self.mentions.outputs]
        adjusted = self.masking_events.bind(
            self.masking.click, self._adjust_masking, [self.state], [self.masking]
        )
        for trigger in (on_refresh, adjusted.then):
            self.events.bind(
                trigger, self._render_outputs, inputs, outputs, trigger_mode="always_last"
            )
        self.events.bind_download(self.download_button, self._export_results, inputs)
        self.mentions.bind_events()

    def _get_state(self, context: EventContext) -> FilesState:
        return context[self.state]

    def _get_results(self, context: EventContext) -> FileResults | None:
        """Return the results, with the types to mask that the form shows."""
        results = self._get_state(context).results
        mask_types = self.form.read_selection(context).mask_types
        if results and results.masking and mask_types is not None:
            results.masking.masker.select_types(mask_types)
        return results

    def _adjust_masking(self, context: EventContext) -> ComponentValues:
        results = self._get_state(context).results
        if not results or not results.masking:
            return {}
        results.masking.handle_action(context.payload)
        return {self.masking: results.masking.render_html(context.translator)}

    def _render_outputs(self, context: EventContext) -> ComponentValues:
        results = self._get_results(context)
        if results is None:
            return {self.container: gr.update(visible=False)}
        translator = context.translator
        formats = results.list_export_formats(translator)
        format_update = gr.update(choices=[(name, value) for value, name in formats.items()])
        if context[self.export_format] not in formats:
            format_update["value"] = DEFAULT_EXPORT_FORMAT
        outdated_note = self._get_state(context).render_outdated_note(translator)
        masking = results.masking
        return self.mentions.render_outputs(context) | {
            self.container: gr.update(visible=True),
            self.outdated_note: update_or_hide(outdated_note),
            self.masking: update_or_hide(masking and masking.render_html(translator)),
            self.summaries: results.render_summaries(translator),
            self.export_format: format_update,
        }

    def _export_results(self, context: EventContext, output_directory: Path) -> Path:
        results = self._get_results(context)
        if results is None:
            raise UserError("analysis.file_required")
        if self.form.read_selection(context).mask_types is not None and not results.masking:
            raise UserError("files.results_not_masked")
        export_format = context[self.export_format] or ""
        return results.export(export_format, output_directory, context.translator)
