"""The Files tab: the upload, the analysis form, and the events that lead to the results."""

import secrets
from functools import partial
from pathlib import Path

import gradio as gr

from seqdemo.data.documents.collection import is_collection
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.errors import UserError
from seqdemo.i18n import Translator
from seqdemo.progress import ProgressCallback
from seqdemo.ui.components.cancellable_task import CancellableTask
from seqdemo.ui.components.column_selector import ColumnSelector, apply_upload_limits
from seqdemo.ui.components.workbench import (
    add_placeholder,
    create_card,
    create_upload,
    create_workbench,
)
from seqdemo.ui.events import EventBinder, EventContext, Trigger, update_or_hide
from seqdemo.ui.gradio_compat import raise_if_abandoned
from seqdemo.ui.page import MAX_UPLOAD_BYTES, MAX_UPLOAD_ROWS, ComponentValues, Page, create_html
from seqdemo.ui.scheduling import FILE_INPUT
from seqdemo.ui.tabs.files.analyses import AnalysisSettings
from seqdemo.ui.tabs.files.form import AnalysisForm
from seqdemo.ui.tabs.files.result_section import ResultSection
from seqdemo.ui.tabs.files.review import ReviewSection
from seqdemo.ui.tabs.files.runner import AnalysisRunner
from seqdemo.ui.tabs.files.state import FilesState
from seqdemo.ui.tabs.files.time_estimator import TimeEstimator
from seqdemo.ui.tabs.files.upload import FileScan, Upload


class _UploadReplacedError(Exception):
    """Stops the scan or analysis of files that are no longer the selected ones."""


class FilesTab:
    """Adds the tab's components and listeners to the current layout context.

    Attributes:
        state: The session's `FilesState`.
        revision: Each change of it triggers the rendering of the results.
    """

    def __init__(self, page: Page, on_refresh: Trigger) -> None:
        """`on_refresh` fires when the tab is opened or the language changes."""
        self.page = page
        self.state = gr.State(FilesState())
        self.revision = gr.State("")
        with create_workbench("files-workbench"):
            self.files = create_upload(
                page, _format_upload_limits, "files-upload", file_count="multiple", height=130
            )
            with create_card("sq-preview"):
                self.scan_report = create_html("files-sources", visible=False)
                self.columns = ColumnSelector(page, "files-")
            with create_card():
                self.form = AnalysisForm(page)
                self.submit_button = page.create_button(
                    "analyse_files", "files-go", variant="primary"
                )
                self.events = EventBinder(page, "files", owner_only=False)
                self.analysis_task = CancellableTask(self.events, "files")
            with gr.Column(elem_classes="sq-output"):
                self.result_section = ResultSection(page, self.state, self.form)
                self.review = ReviewSection(page, self.state)
            add_placeholder(page, "files")
        self.time_estimator = TimeEstimator(self.state, self.form, self.analysis_task)
        self._bind_events(on_refresh)

    def _bind_events(self, on_refresh: Trigger) -> None:
        # Gradio validates every file of an input on each call, so few listeners take `self.files`.
        inputs = [self.state, self.form.component, *self.columns.menus]
        signals = [self.revision, self.time_estimator.request]
        outputs = [*signals, self.scan_report, *self.columns.outputs]
        bind = partial(self.events.bind, trigger_mode="always_last", concurrency_id=FILE_INPUT.name)
        bind(
            self.files.change,
            self._apply_upload,
            [*inputs, self.files],
            outputs,
            show_progress="minimal",
            show_progress_on=self.files,
        )
        on_change = partial(gr.on, [self.form.component.change, *self.columns.change_triggers])
        bind(on_change, self._apply_controls, inputs, outputs)
        self.events.bind(
            on_refresh,
            self._refresh_tab,
            [self.state, self.form.component],
            [*signals, self.scan_report, self.form.component],
            user_initiated=False,
        )
        self.analysis_task.bind(
            self.submit_button.click, self._analyze_files, [*inputs, self.files], signals
        )
        self.time_estimator.bind_events()
        self.result_section.bind_events(self.revision.change)
        self.review.bind_events(self.revision.change)

    def _get_state(self, context: EventContext) -> FilesState:
        return context[self.state]

    def _refresh_results(self, context: EventContext) -> ComponentValues:
        """Return the update that renders the results again, unless there were and are none."""
        state = self._get_state(context)
        if not state.results and not state.may_show_results:
            return {}
        state.may_show_results = state.results is not None
        return {self.revision: secrets.token_hex(8)}

    def _publish_change(self, context: EventContext) -> ComponentValues:
        return self._refresh_results(context) | self.time_estimator.request_estimates(context)

    def _select_files(self, context: EventContext) -> None:
        self._get_state(context).select_files([Path(path) for path in context[self.files] or []])

    def _read_settings(self, context: EventContext) -> AnalysisSettings:
        selection = self.form.read_selection(context)
        options = self.columns.build_read_options(
            context,
            selection.read_task,
            labeled=False,
            reset_selection=self._get_state(context).displayed_scan is None,
        )
        return AnalysisSettings(selection, apply_upload_limits(options))

    def _refresh_tab(self, context: EventContext) -> ComponentValues:
        state = self._get_state(context)
        state.language = context.translator.language
        return (
            self.form.render_fields(context, state.seconds_by_model)
            | self._show_scan_report(context)
            | self._publish_change(context)
        )

    def _show_scan_report(self, context: EventContext) -> ComponentValues:
        scan = self._get_state(context).displayed_scan
        return {self.scan_report: update_or_hide(scan and scan.render_report(context.translator))}

    def _apply_upload(self, context: EventContext) -> ComponentValues:
        self._select_files(context)
        return self._apply_controls(context)

    def _apply_controls(self, context: EventContext) -> ComponentValues:
        """Bring the state and the outputs up to date with the controls. It is idempotent."""
        state = self._get_state(context)
        state.settings = self._read_settings(context)
        try:
            updates = self._show_upload(context, state.settings.read_options)
        except _UploadReplacedError:
            return {}
        return updates | self._publish_change(context)

    def _show_upload(self, context: EventContext, options: ReadOptions) -> ComponentValues:
        """Return the updates that describe the upload as read with `options`, unless they do."""
        state = self._get_state(context)
        upload = state.upload
        if upload is None:
            return self.columns.hide() | self._show_scan_report(context)
        if upload.displayed_scan and upload.displayed_scan.options == options:
            return {}
        is_new_upload = upload.displayed_scan is None
        progress = _stop_if_replaced(state, upload, raise_if_abandoned)
        scan = upload.scan_files(options, progress)
        progress("analyse", 1)  # raises if the upload was replaced after the last file
        upload.displayed_scan = scan
        updates = self._update_menus(context, upload, scan, is_new_upload)
        return updates | self._show_scan_report(context)

    def _update_menus(
        self, context: EventContext, upload: Upload, scan: FileScan, is_new_upload: bool
    ) -> ComponentValues:
        """Return the updates that preview the upload's first table, or hide the menus if none."""
        options = scan.options
        table = scan.outcome
        path = upload.path
        if isinstance(table, UserError):
            updates = self.columns.update_after_error(table, context, path, options, is_new_upload)
            first_table = None
        else:
            first_table = next((source for source in table.sources if source.layout), None)
            layout = (first_table and first_table.layout) or table.layout
            updates = self.columns.update_choices(context, path, options, layout, is_new_upload)
        if is_collection(path, options):
            updates[self.columns.format]["visible"] = False  # each file's suffix decides
            if not first_table and not _has_overrides(options):
                updates |= self.columns.hide()
        return updates

    def _analyze_files(self, context: EventContext, progress: ProgressCallback) -> ComponentValues:
        self._select_files(context)  # the upload's own event may still be pending
        state = self._get_state(context)
        upload = state.upload
        if upload is None:
            raise UserError("analysis.file_required")
        settings = self._read_settings(context)
        state.settings = settings
        runner = AnalysisRunner(self.page.access, context, settings)
        progress = _stop_if_replaced(state, upload, progress)
        try:
            results = runner.analyze_upload(upload, state.aliases, progress)
            progress("analyse", 1)  # raises if cancelled or replaced after the last row
        except _UploadReplacedError:
            return {}
        state.results = results
        return self._publish_change(context)


def _stop_if_replaced(
    state: FilesState, upload: Upload, progress: ProgressCallback
) -> ProgressCallback:
    """Return a callback that calls `progress`, and raises once `state` has another upload."""

    def report_progress(stage: str, fraction: float) -> None:
        progress(stage, fraction)
        if state.upload is not upload:
            raise _UploadReplacedError

    return report_progress


def _has_overrides(options: ReadOptions) -> bool:
    """Return whether a menu has a selection, which must stay visible to be undone."""
    return options != apply_upload_limits(ReadOptions(options.task, labeled=False))


def _format_upload_limits(translator: Translator) -> str:
    return translator("upload_limits", megabytes=MAX_UPLOAD_BYTES // 10**6, rows=MAX_UPLOAD_ROWS)
