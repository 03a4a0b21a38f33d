"""The form that evaluates one or more models on a labeled file."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import gradio as gr

from seqdemo.data.formats.reading import LabeledDataset
from seqdemo.data.labels import collect_labels
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import UserError
from seqdemo.evaluation.evaluator import evaluate_models, evaluate_typo_robustness
from seqdemo.inference.label_names import remove_topic_names
from seqdemo.inference.model import Model
from seqdemo.inference.rendering import render_note
from seqdemo.models.label_matching import match_label
from seqdemo.models.registry import (
    find_model_directory,
    get_model_reference,
    read_cards,
    resolve_model_name,
)
from seqdemo.progress import ProgressCallback
from seqdemo.ui.components import charts, reports
from seqdemo.ui.components.cancellable_task import CancellableTask
from seqdemo.ui.components.column_selector import apply_upload_limits
from seqdemo.ui.components.label_mapping import LabelMappingMenus
from seqdemo.ui.components.labeled_file import FileSelection, LabeledFileInput
from seqdemo.ui.components.model_choices import include_selected_models
from seqdemo.ui.components.workbench import (
    add_placeholder,
    create_card,
    create_upload,
    create_workbench,
)
from seqdemo.ui.events import EventBinder, EventContext, Trigger, update_or_hide
from seqdemo.ui.page import ComponentValues, Page, create_html, load_script
from seqdemo.ui.tabs.models.evaluation_report import EvaluationReportView

_MAX_MODELS = 5
# Limits for a visitor, whose session stores every label and the first mispredicted rows.
_MAX_VISITOR_LABELS = 500
_MAX_VISITOR_LABEL_CHARACTERS = 200


@dataclass
class EvaluationState:
    """One session's report. A fingerprint is a hash of the form's inputs.

    Attributes:
        menus_path: The file that the column menus describe.
        inspected_fingerprint: The inputs from which the menus and the file's notes were built.
        file_error_message: Why the file could not be read with those inputs.
        report_view: The last result.
        report_fingerprint: The inputs of `report_view`.
        report_path: The file of `report_view`.
        cached_dataset: The last file that was read, and its records.
    """

    menus_path: Path | None = None
    inspected_fingerprint: int | None = None
    file_error_message: str = ""
    report_view: EvaluationReportView | None = None
    report_fingerprint: int | None = None
    report_path: str | None = None
    cached_dataset: tuple[FileSelection, LabeledDataset] | None = None

    def read_dataset(self, selection: FileSelection) -> LabeledDataset:
        """Return the records of `selection`, which are parsed again only if it has changed."""
        cached = self.cached_dataset
        if cached is None or cached[0] != selection:
            cached = (selection, selection.read_dataset(lenient=True))
            self.cached_dataset = cached
        return cached[1]


class EvaluationForm:
    """The evaluation's inputs and report. Visitors may use it with the public models."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.state = gr.State(EvaluationState())
        page.add_heading("evaluate")
        with create_workbench("evaluation-workbench"):
            with create_card():
                self.model_selector = page.create_component(
                    gr.Dropdown,
                    {"label": "models_to_score"},
                    multiselect=True,
                    max_choices=_MAX_MODELS,
                    allow_custom_value=True,
                    elem_id="scored-models",
                )
                self.file = create_upload(page, "labelled_file", "scored-file", height=90)
                self.label_mapping = LabelMappingMenus("scored-mapping", "no_match", "leave_out")
                self.typo_checkbox = page.create_component(
                    gr.Checkbox, {"label": "with_typos"}, visible=False, elem_id="typos"
                )
                self.evaluate_button = page.create_button("evaluate", "evaluate", variant="primary")
                self.binder = EventBinder(page, "evaluate", owner_only=False)
                self.evaluation_task = CancellableTask(self.binder, "evaluate")
            with create_card("sq-preview"):
                self.file_binder = EventBinder(page, "scored-file", owner_only=False)
                self.file_input = LabeledFileInput(page, self.file, "scored-")
            with create_card("sq-output"):
                self.outdated_note = create_html("scores-outdated", visible=False)
                self.scores = create_html("scores", load_script("dispatch_actions"), visible=False)
                self.errors = create_html("errors", load_script("dispatch_actions"), visible=False)
                self.typo_chart = charts.create_plot("typo-chart")
            add_placeholder(page, "evaluation")

    def bind_events(self, on_refresh: Trigger) -> None:
        """Bind the listeners. `on_refresh` refreshes the model list and the report."""
        bind = self.binder.bind
        file_inputs = [self.state, self.model_selector, *self.file_input.inputs]
        inputs = [*file_inputs, self.label_mapping.component, self.typo_checkbox]
        report_outputs = [self.scores, self.errors, self.typo_chart]
        file_triggers = [self.file.upload, self.file.clear]
        # Unlike `input`, `change` also fires when a model is removed with the keyboard.
        read_triggers = [*file_triggers, self.model_selector.change]
        read_triggers += self.file_input.option_triggers
        self.evaluation_task.cancel_on(partial(gr.on, file_triggers))
        refresh_event = bind(
            on_refresh,
            self._refresh_form,
            [self.state, self.model_selector],
            [self.model_selector, *report_outputs],
            user_initiated=False,
        )
        self.file_binder.bind(
            partial(gr.on, [*read_triggers, self.page.on_language_change]),
            self._inspect_file,
            file_inputs,
            [*self.file_input.outputs, self.label_mapping.component, self.typo_checkbox],
            trigger_mode="always_last",
        )
        evaluation_event = self.evaluation_task.bind(
            self.evaluate_button.click, self._run_evaluation, inputs, report_outputs
        )
        option_triggers = [self.label_mapping.component.change, self.typo_checkbox.input]
        on_input_change = partial(gr.on, [*read_triggers, *option_triggers])
        for trigger in (on_input_change, refresh_event.then, evaluation_event.then):
            bind(
                trigger,
                self._mark_outdated_report,
                inputs,
                [self.outdated_note, *report_outputs],
                user_initiated=False,
                trigger_mode="always_last",
            )
        self.binder.clear_error_on(self.label_mapping.component.change)
        on_report_click = partial(gr.on, [self.scores.click, self.errors.click])
        bind(on_report_click, self._handle_report_action, [self.state], report_outputs)

    def _refresh_form(self, context: EventContext) -> ComponentValues:
        translator = context.translator
        choices = [
            (f"{card.name} · {translator(f'task_{card.task}')}", get_model_reference(card.name))
            for card in read_cards(self.page.access.list_visible_models(context.request))
        ]
        if context.is_owner:
            choices = include_selected_models(choices, self._get_references(context), translator)
        return {self.model_selector: gr.update(choices=choices)} | self._show_report(context)

    def _get_references(self, context: EventContext) -> list[str]:
        references = (reference.strip() for reference in context[self.model_selector] or [])
        return [*filter(None, references)][:_MAX_MODELS]

    def _load_models(self, context: EventContext) -> dict[str, Model]:
        """Return the selected models, by name."""
        models = {
            reference: self.page.access.load_model(reference, context.request)
            for reference in self._get_references(context)
        }
        return {resolve_model_name(reference): model for reference, model in models.items()}

    def _get_file_selection(
        self, context: EventContext, models: dict[str, Model]
    ) -> FileSelection | None:
        """Return the file and its options, or None if the form lacks a file or a model."""
        if not models:
            return None
        task = next(iter(models.values())).card.task
        selection = self.file_input.get_selection(context, task, context[self.state].menus_path)
        return selection and replace(selection, options=apply_upload_limits(selection.options))

    def _hash_file_inputs(self, context: EventContext) -> int:
        """Hash the models, the file and its menus. Saving a model again changes its directory."""
        references = self._get_references(context)
        directories = filter(None, map(find_model_directory, references))
        versions = [directory.stat().st_ino for directory in directories]
        values = [context[component] or "" for component in self.file_input.inputs]
        return hash(repr((references, versions, values)))

    def _compute_fingerprint(self, context: EventContext) -> int:
        choices = frozenset(self.label_mapping.get_choices(context).items())
        return hash((self._hash_file_inputs(context), choices, context[self.typo_checkbox]))

    def _inspect_file(self, context: EventContext) -> ComponentValues:
        """Show the file's columns, row count, notes and label mapping, if its inputs changed."""
        state: EvaluationState = context[self.state]
        translator = context.translator
        fingerprint = hash((self._hash_file_inputs(context), translator.language))
        if fingerprint == state.inspected_fingerprint:
            if message := state.file_error_message:
                return self.file_binder.show_error(message, translator)
            return {self.file_binder.note: gr.skip()}
        state.inspected_fingerprint = None
        state.file_error_message = ""
        updates = self.label_mapping.hide_menus()
        try:
            models = self._load_models(context)
            selection = self._get_file_selection(context, models)
        except UserError as error:
            return updates | self.file_binder.show_error(error, translator)
        cards = [model.card for model in models.values()]
        are_classifiers = all(TASK_SPECS[card.task].has_text_label for card in cards)
        updates[self.typo_checkbox] = gr.update(visible=bool(cards) and are_classifiers)
        if not selection:
            state.cached_dataset = None
            return updates | self.file_input.hide_controls()
        state.menus_path = selection.path
        state.inspected_fingerprint = fingerprint
        try:
            dataset = self.file_input.read_file(context, selection, state.read_dataset, updates)
        except UserError as error:
            state.file_error_message = error.message
            return updates | self.file_binder.show_error(error, translator)
        matches = {label: match_label(label, cards[0]) for label in collect_labels(dataset.records)}
        html = render_note(translator("rows_found", count=len(dataset.records)))
        html += reports.render_notes(dataset.notes, translator)
        updates[self.file_binder.note] = update_or_hide(html)
        return updates | self.label_mapping.show_menus(matches, cards, translator)

    def _run_evaluation(self, context: EventContext, progress: ProgressCallback) -> ComponentValues:
        state: EvaluationState = context[self.state]
        fingerprint = self._compute_fingerprint(context)
        models = self._load_models(context)
        if not (selection := self._get_file_selection(context, models)):
            raise UserError("ui.models_and_file_required")
        dataset = state.read_dataset(selection)
        labels = collect_labels(dataset.records)
        if not context.is_owner:
            state.cached_dataset = None  # a visitor's session keeps only the bounded report
            _check_visitor_labels(labels, selection.path)
        cards = [model.card for model in models.values()]
        mapping = self.label_mapping.get_mapping(context, labels, cards)
        results = evaluate_models(models, dataset.records, mapping, progress)
        typo_curves = []
        if context[self.typo_checkbox] and TASK_SPECS[selection.options.task].has_text_label:
            for result in results:
                points = evaluate_typo_robustness(models[result.model], result.gold, progress)
                typo_curves.append((result.model, points))
        view = EvaluationReportView.create(results, dataset.notes, typo_curves, context.is_owner)
        progress("analyse", 1)  # raises if cancelled, so that no unseen report is stored
        state.report_view = view
        state.report_fingerprint = fingerprint
        state.report_path = context[self.file]
        return self._show_report(context)

    def _mark_outdated_report(self, context: EventContext) -> ComponentValues:
        """Mark a report of other inputs, and remove another file's report."""
        state: EvaluationState = context[self.state]
        fingerprint = self._compute_fingerprint(context)
        updates: ComponentValues = {}
        if state.report_view and state.report_path != context[self.file]:
            state.report_view = None
            updates |= self._show_report(context)
        is_outdated = state.report_view and state.report_fingerprint != fingerprint
        note = is_outdated and render_note(context.translator("scores_outdated"), "outdated")
        return updates | {self.outdated_note: update_or_hide(note)}

    def _handle_report_action(self, context: EventContext) -> ComponentValues:
        if view := context[self.state].report_view:
            view.handle_action(context.payload)
        return self._show_report(context)

    def _show_report(self, context: EventContext) -> ComponentValues:
        view: EvaluationReportView | None = context[self.state].report_view
        translator = remove_topic_names(context.translator)
        return {
            self.scores: update_or_hide(view and view.render_scores(translator)),
            self.errors: update_or_hide(view and view.render_errors(translator)),
            self.typo_chart: update_or_hide(view and view.build_typo_chart(translator)),
        }


def _check_visitor_labels(labels: list[str], path: Path) -> None:
    longest_length = max(map(len, labels), default=0)
    if len(labels) > _MAX_VISITOR_LABELS or longest_length > _MAX_VISITOR_LABEL_CHARACTERS:
        raise UserError(
            "model_tabs.too_many_labels",
            path=path,
            count=len(labels),
            length=longest_length,
            max_count=_MAX_VISITOR_LABELS,
            max_length=_MAX_VISITOR_LABEL_CHARACTERS,
        )
