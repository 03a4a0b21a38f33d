"""The form that teaches a model's corrections to a copy of it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gradio as gr

from seqdemo.data.records import Record
from seqdemo.errors import UserError
from seqdemo.models.registry import get_model_name, get_model_reference, get_routes, is_registered
from seqdemo.training.jobs.queue import suggest_model_name
from seqdemo.training.teaching.workflow import create_teacher, teach_model
from seqdemo.ui.components.editors.references import describe_reference, get_typed_topics
from seqdemo.ui.components.panel import AnalysisPanel
from seqdemo.ui.components.teaching_report import TaughtModel, TeachingReport
from seqdemo.ui.events import EventBinder, EventContext
from seqdemo.ui.page import ComponentValues
from seqdemo.workspace.corrections import Correction

_MAX_BASE_NAME_CHARACTERS = 50
_TAUGHT_MODEL_SUFFIX = "-taught"

_preparation_executor = ThreadPoolExecutor(1, "seqdemo-teaching")


@dataclass
class TeachingState:
    """Distinguishes the form's proposals, which an update replaces, from the user's input.

    Attributes:
        is_base_picked: Whether the user has picked the base model since the last submission.
        proposed_base: The model of the newest correction, as of the last update.
        proposed_name: The last proposed or submitted name. The user typed any other.
        prepared_base: The last base model for which `_prepare_teaching` was started.
    """

    is_base_picked: bool = False
    proposed_base: str = ""
    proposed_name: str = ""
    prepared_base: str = ""

    def is_typed_name(self, name: str) -> bool:
        """Return whether `name`, the content of the name box, is the user's choice."""
        return name not in ("", self.proposed_name)

    def select_base(self, base: str, name: str, references: list[str]) -> str:
        """Return the base model to show, given the form's values and the teachable `references`.

        It follows the newest correction, until the user picks a model or types a name.
        """
        newest_reference = references[0] if references else ""
        is_proposal_new = newest_reference != self.proposed_base
        self.proposed_base = newest_reference
        is_chosen = self.is_base_picked or self.is_typed_name(name)
        if base in references and (is_chosen or not is_proposal_new):
            return base
        self.is_base_picked = False
        return newest_reference


class TeachingSection:
    """Teaches a model, and reports the result. Only the owner sees the form.

    Attributes:
        form_inputs: The components that `update_form` reads.
        form_outputs: The components that it updates.
    """

    def __init__(self, panel: AnalysisPanel[Any]) -> None:
        page = panel.page
        name = panel.name
        self.panel = panel
        self.state = gr.State(TeachingState())
        with gr.Row() as self.model_row:
            self.base_model = page.create_component(
                gr.Dropdown,
                {"label": "model_to_teach"},
                allow_custom_value=True,
                elem_id=f"{name}-teach-base",
            )
            self.new_model_name = page.create_component(
                gr.Textbox, {"label": "new_name"}, max_lines=1, elem_id=f"{name}-new-name"
            )
        with gr.Row(elem_classes="actions") as self.button_row:
            self.teach_button = page.create_button("teach", f"{name}-teach", variant="primary")
        self.events = EventBinder(page, f"{name}-teaching")
        self.report = TeachingReport(panel)
        fields = [self.base_model, self.new_model_name]
        self.form_inputs = [self.state, *fields]
        self.form_outputs = [*fields, self.model_row, self.teach_button]

    def bind_events(self, progress_area: gr.HTML) -> None:
        """Bind the section's events. `progress_area` shows that teaching is in progress."""
        panel = self.panel
        report = self.report
        taught = self.events.bind(
            self.teach_button.click,
            self._teach_model,
            [*self.form_inputs, panel.model_dropdown, *report.inputs],
            [panel.model_dropdown, *self.form_outputs, *report.outputs],
            show_progress="full",
            show_progress_on=progress_area,
        )
        self.events.bind(
            taught.then,
            report.assess_model,
            [*report.inputs, report.open_text],
            report.outputs,
            user_initiated=False,
        )
        for topics_box in panel.model_options[:1]:
            self.events.bind(
                topics_box.change,
                report.render_outputs,
                report.inputs,
                report.outputs,
                user_initiated=False,
            )
        self.events.bind(
            self.base_model.input, self._pick_base, self.form_inputs, [self.new_model_name]
        )

    def update_form(self, context: EventContext, preferred_base: str = "") -> ComponentValues:
        """Return the updates that offer the corrected models, and select any `preferred_base`."""
        if not context.is_owner:
            hidden_components = (self.model_row, self.teach_button)
            return {component: gr.update(visible=False) for component in hidden_components}
        corrections = context.corrections.list_for_tasks(*self.panel.tasks)
        names_by_reference = _list_teachable_models(corrections[::-1])
        current_base, name = self._read_form(context)
        kept_base = preferred_base if preferred_base in names_by_reference else current_base
        base = self._get_state(context).select_base(kept_base, name, [*names_by_reference])
        choices = [(model_name, reference) for reference, model_name in names_by_reference.items()]
        base_update = gr.update(choices=choices)
        self._prepare_base(context, base)
        if base != current_base:
            base_update["value"] = base
        return self._propose_name(context, base) | {
            self.model_row: gr.update(visible=bool(names_by_reference)),
            self.base_model: base_update,
        }

    def _get_state(self, context: EventContext) -> TeachingState:
        return context[self.state]

    def _read_form(self, context: EventContext) -> tuple[str, str]:
        """Return the base model's reference, and the new model's name."""
        base = get_model_reference(context[self.base_model] or "")
        return base, (context[self.new_model_name] or "").strip()

    def _pick_base(self, context: EventContext) -> ComponentValues:
        self._get_state(context).is_base_picked = True
        base, _ = self._read_form(context)
        self._prepare_base(context, base)
        return self._propose_name(context, base)

    def _prepare_base(self, context: EventContext, base: str) -> None:
        state = self._get_state(context)
        if base != state.prepared_base and (records := context.corrections.list_for_model(base)):
            state.prepared_base = base
            _prepare_teaching(base, records)

    def _propose_name(self, context: EventContext, base: str) -> ComponentValues:
        state = self._get_state(context)
        _, name = self._read_form(context)
        if state.is_typed_name(name) or not base:
            return {}
        state.proposed_name = suggest_taught_name(base)
        # Sending an unchanged name would overwrite whatever was typed since this event began.
        return {} if state.proposed_name == name else {self.new_model_name: state.proposed_name}

    def _teach_model(self, context: EventContext) -> ComponentValues:
        panel = self.panel
        if panel.has_typed_topics(context.values):
            raise UserError("analysis.teaching_with_typed_topics")
        base, name = self._read_form(context)
        if not base or get_typed_topics(base):
            raise UserError("analysis.no_teachable_model")
        records = context.corrections.list_for_model(base)
        if not records:
            model_name = describe_reference(base, context.translator)
            raise UserError("analysis.no_corrections", model=model_name)
        # A model of the automatic route keeps the other language, whichever model is selected.
        selected = panel.get_model_reference(context.values)
        router = selected if get_routes(selected) else panel.task
        result = teach_model(name, base, records, router=router)
        context.corrections.share_with_model(base, result.reference)
        state = self._get_state(context)
        state.is_base_picked = False
        state.proposed_name = name
        assert result.comparison  # there are corrections
        model = TaughtModel(result.reference, result.base_reference, result.comparison)
        return (
            self.update_form(context)
            | select_taught_model(panel, result.reference, context)
            | self.report.show_model(model, context)
        )


def suggest_taught_name(base: str) -> str:
    """Return a free name for a model that is taught from the reference `base`."""
    stem = Path(get_model_name(base) or "").name.partition(_TAUGHT_MODEL_SUFFIX)[0]
    return suggest_model_name(stem[:_MAX_BASE_NAME_CHARACTERS] + _TAUGHT_MODEL_SUFFIX)


def select_taught_model(
    panel: AnalysisPanel[Any], reference: str, context: EventContext
) -> ComponentValues:
    """Return the update that adds the model `reference` to the picker, and selects it."""
    choices = panel.get_model_choices(context.translator, owner=True)
    return {panel.model_dropdown: gr.update(choices=choices, value=reference)}


def _prepare_teaching(base: str, records: list[Record]) -> None:
    """Encode the rehearsal texts of `base` in the background. Teach reports any error itself."""
    _preparation_executor.submit(lambda: create_teacher(base, records).prepare())


def _list_teachable_models(corrections: list[Correction]) -> dict[str, str]:
    """Return the name, by reference, of each model that still exists or may be a Hub id."""
    references = dict.fromkeys(model for correction in corrections for model in correction.models)
    return {
        reference: name
        for reference in references
        if not get_typed_topics(reference)
        and (name := get_model_name(reference))
        and (is_registered(name) or "/" in name or Path(name).is_dir())
    }
