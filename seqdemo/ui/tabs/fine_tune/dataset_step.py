"""Step 1 of fine-tuning: choose the task, and read the training and test files."""

import secrets
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from seqdemo.data.formats.registry import write_rows
from seqdemo.data.language import LANGUAGE_NAMES
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import UserError
from seqdemo.inference.rendering import render_heading, render_note
from seqdemo.paths import ASSETS_DIRECTORY
from seqdemo.ui.components.labeled_file import FileSelection, LabeledFileInput
from seqdemo.ui.components.workbench import create_card, create_upload
from seqdemo.ui.events import EventBinder, EventContext, Trigger
from seqdemo.ui.gradio_compat import copy_to_cache
from seqdemo.ui.page import PRIVATE_EVENT_WITHOUT_PROGRESS, ComponentValues, Page
from seqdemo.ui.tabs.fine_tune.dataset_preview import DatasetPreview
from seqdemo.ui.tabs.fine_tune.steps import SECTION_IDS, add_step_heading
from seqdemo.ui.tabs.fine_tune.training_data import TrainingData, read_test_dataset, split_datasets

# Listener options. Reads are serialized, or a slow file could replace one that was chosen later.
SERIALIZED_WITH_READS: dict[str, Any] = {
    "concurrency_id": "read_dataset",
    "concurrency_limit": 1,
    "trigger_mode": "always_last",
}
_TEMPLATE_ROW_COUNT = 5

# The training file and the test file.
type _Selections = tuple[FileSelection | None, FileSelection | None]


@dataclass
class DatasetFormState:
    """What one session has read.

    Attributes:
        sample_language: The language of the selected sample, or None for a user's file.
        training_menus_path: The file that the training file's menus describe.
        test_menus_path: The file that the test file's menus describe.
        selections: The files that were read last, or None if a menu has an invalid value.
        language: The language of their preview.
        data: Their records, or None if they are missing or invalid.
        error_message: Why they are invalid.
        submitted_selections: The files that the latest run was started from.
        submitted_run_id: That run.
    """

    sample_language: str | None = None
    training_menus_path: Path | None = None
    test_menus_path: Path | None = None
    selections: _Selections | None = None
    language: str = ""
    data: TrainingData | None = None
    error_message: str = ""
    submitted_selections: _Selections | None = None
    submitted_run_id: str = ""

    @property
    def run_id(self) -> str:
        """The run that was started from the files that were read last, or ""."""
        return self.submitted_run_id if self.submitted_selections == self.selections else ""


class DatasetStep:
    """The task selector, file inputs and preview.

    Attributes:
        state: Holds a `DatasetFormState`.
        revision: Changes after each read.
        inputs: The components that `get_training_data` reads.
    """

    def __init__(self, page: Page) -> None:
        self.page = page
        self.state = gr.State(DatasetFormState())
        self.revision = gr.State("")
        with create_card(elem_id=SECTION_IDS["data"]):
            self._add_form(page)
        with create_card("sq-preview"):
            self.binder = EventBinder(page, "data")
            self.preview = DatasetPreview()
            self.training_input = LabeledFileInput(page, self.training_file)
            with gr.Column(visible=False) as self.test_section:
                page.create_localized_html(
                    lambda translator: render_heading(translator("in_test_file"))
                )
                self.test_input = LabeledFileInput(page, self.test_file, "test-")
        self.inputs: list[Any] = [self.state, self.task_selector]
        self.inputs += [*self.training_input.inputs, *self.test_input.inputs]

    def _add_form(self, page: Page) -> None:
        add_step_heading(page, "data")
        self.task_selector = page.create_component(
            gr.Radio,
            {
                "label": "select_task",
                "choices": lambda translator: [
                    (translator(f"task_{task}"), task) for task in TASK_SPECS
                ],
            },
            value=next(iter(TASK_SPECS)),
            elem_id="train-task",
        )
        self.training_file = create_upload(page, "training_file", "train-file", height=90)
        with gr.Row(elem_classes="actions"):
            self.sample_buttons = {
                language: self._create_small_button(f"sample_{language}")
                for language in LANGUAGE_NAMES
            }
            self.template_button = self._create_small_button("template")
        self.test_file = create_upload(page, "test_file", "test-file", height=70)
        page.create_localized_html(lambda translator: render_note(translator("file_help"), "aside"))

    def _create_small_button(self, key: str) -> gr.Button:
        return self.page.create_component(
            gr.Button, {"value": key}, size="sm", elem_classes="example"
        )

    def bind_events(self, *import_triggers: Trigger) -> None:
        """Bind the listeners.

        Args:
            import_triggers: Fire after another tab has set the training file.
        """
        bind = self.binder.bind
        sample_inputs = [self.state, self.task_selector]
        sample_triggers: list[tuple[Trigger, str | None]] = [
            (button.click, language) for language, button in self.sample_buttons.items()
        ]
        sample_triggers.append((self.task_selector.input, None))
        file_events = [
            bind(trigger, partial(self._load_sample, language), sample_inputs, [self.training_file])
            for trigger, language in sample_triggers
        ]
        file_events += [
            trigger(_deselect_sample, self.state, **PRIVATE_EVENT_WITHOUT_PROGRESS)
            for trigger in (self.training_file.upload, self.training_file.clear, *import_triggers)
        ]
        option_triggers = [
            self.test_file.upload,
            self.test_file.clear,
            self.page.on_language_change,
        ]
        option_triggers += [*self.training_input.option_triggers, *self.test_input.option_triggers]
        outputs = [self.revision, self.test_section, *self.preview.outputs]
        outputs += [*self.training_input.outputs, *self.test_input.outputs]
        for trigger in (partial(gr.on, option_triggers), *(event.then for event in file_events)):
            bind(
                trigger,
                self._refresh_preview,
                self.inputs,
                outputs,
                show_progress="minimal",
                show_progress_on=self.training_file,
                **SERIALIZED_WITH_READS,
            )
        self.binder.bind_download(self.template_button, self._write_template, [self.task_selector])

    def get_training_data(self, context: EventContext) -> TrainingData:
        """Return the records of the files on screen, even if their preview is still pending.

        Raises:
            UserError: There is no training file, or a file is invalid.
        """
        state: DatasetFormState = context[self.state]
        training_file, test_file = self._get_selections(context)
        if state.data and state.selections == (training_file, test_file):
            return state.data
        if not training_file:
            raise UserError("ui.training_file_required")
        dataset = training_file.read_dataset()
        test_dataset = None
        if test_file:
            test_dataset = read_test_dataset(training_file, dataset.layout, test_file)
        return split_datasets(training_file, dataset, test_dataset)

    def record_run(self, context: EventContext, run_id: str) -> None:
        """Record that the run `run_id` was started from the files on screen."""
        state: DatasetFormState = context[self.state]
        state.submitted_selections = self._get_selections(context)
        state.submitted_run_id = run_id

    def _load_sample(self, language: str | None, context: EventContext) -> ComponentValues:
        """Load the task's sample in `language`. None keeps the current sample's language."""
        state: DatasetFormState = context[self.state]
        state.sample_language = language or state.sample_language
        if not state.sample_language:
            return {}
        path = _get_sample_path(context[self.task_selector], state.sample_language)
        return {self.training_file: copy_to_cache(path, self.training_file)}

    def _write_template(self, context: EventContext, output_directory: Path) -> Path:
        task = context[self.task_selector]
        lines = _get_sample_path(task, context.translator.language).read_text("utf-8").splitlines()
        header, *rows = (line.split("\t") for line in lines[: 1 + _TEMPLATE_ROW_COUNT])
        path = output_directory / f"{task}-template.xlsx"
        write_rows((dict(zip(header, row, strict=True)) for row in rows), path)
        return path

    def _get_selections(self, context: EventContext) -> _Selections:
        state: DatasetFormState = context[self.state]
        task = context[self.task_selector]
        return (
            self.training_input.get_selection(context, task, state.training_menus_path),
            self.test_input.get_selection(context, task, state.test_menus_path),
        )

    def _refresh_preview(self, context: EventContext) -> ComponentValues:
        """Read and preview the files on screen, unless that has been done."""
        state: DatasetFormState = context[self.state]
        translator = context.translator
        updates = self.preview.hide_components() | {self.revision: secrets.token_hex(8)}
        selections = None
        try:
            selections = self._get_selections(context)
            if (state.selections, state.language) == (selections, translator.language):
                message = state.error_message
                return self.binder.show_error(message, translator) if message else {}
            state.selections = None  # a read that crashes is repeated
            state.data = self._read_files(context, *selections, updates)
            state.error_message = ""
        except UserError as error:
            state.data = None
            state.error_message = error.message
            updates |= self.binder.show_error(error, translator)
        state.selections = selections
        state.language = translator.language
        return updates

    def _read_files(
        self,
        context: EventContext,
        training_file: FileSelection | None,
        test_file: FileSelection | None,
        updates: ComponentValues,
    ) -> TrainingData | None:
        """Read the files, adding to `updates` their menus and, if they are valid, the preview."""
        state: DatasetFormState = context[self.state]
        updates[self.test_section] = gr.update(visible=False)
        if not training_file:
            updates |= self.training_input.hide_controls()
            return None
        state.training_menus_path = training_file.path
        dataset = self.training_input.read_file(
            context, training_file, FileSelection.read_dataset, updates
        )
        test_dataset = None
        if test_file:
            state.test_menus_path = test_file.path
            updates[self.test_section] = gr.update(visible=True)
            read_dataset = partial(read_test_dataset, training_file, dataset.layout)
            test_dataset = self.test_input.read_file(context, test_file, read_dataset, updates)
        data = split_datasets(training_file, dataset, test_dataset)
        updates |= self.preview.show_datasets(data, dataset, test_dataset, context.translator)
        return data


def _deselect_sample(state: DatasetFormState) -> None:
    state.sample_language = None


def _get_sample_path(task: str, language: str) -> Path:
    return ASSETS_DIRECTORY / "samples" / f"{task}-{language}.tsv"
