"""Step 2 of fine-tuning: the base model, the label mapping and the hyperparameters."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import gradio as gr
import regex
from markupsafe import Markup

from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import UserError
from seqdemo.i18n import Translator
from seqdemo.inference.rendering import render_note
from seqdemo.models.card import ENCODERLESS_ARCHITECTURES, ModelCard
from seqdemo.models.label_matching import match_labels
from seqdemo.models.registry import (
    get_model_reference,
    list_built_in_models,
    list_user_models,
    read_cards,
)
from seqdemo.training.base_model import get_base_for_task
from seqdemo.training.jobs import plans, queue
from seqdemo.training.jobs.automatic import uses_torch
from seqdemo.training.jobs.estimate import describe_estimate
from seqdemo.training.jobs.job_spec import AUTOMATIC_BASE
from seqdemo.training.jobs.worker_process import StandbyWorker
from seqdemo.ui.components.label_mapping import LabelMappingMenus
from seqdemo.ui.components.model_choices import include_selected_models
from seqdemo.ui.components.scroller import Scroller
from seqdemo.ui.components.workbench import create_card
from seqdemo.ui.events import EventBinder, EventContext, Trigger, update_or_hide
from seqdemo.ui.page import ComponentValues, Page, create_html
from seqdemo.ui.tabs.fine_tune.advanced_settings import AdvancedSettings
from seqdemo.ui.tabs.fine_tune.dataset_step import SERIALIZED_WITH_READS, DatasetStep
from seqdemo.ui.tabs.fine_tune.steps import SECTION_IDS, add_step_heading
from seqdemo.ui.tabs.fine_tune.training_data import TrainingData

_MAX_DATASET_NAME_CHARACTERS = 50  # in a proposed model name


@dataclass
class _Proposals:
    """The last proposed values. A field that shows another value holds the user's choice."""

    base_model: str = ""
    model_name: str = ""


class TrainingStep:
    """The training form. It is visible once the dataset step has valid records."""

    def __init__(self, page: Page, dataset_step: DatasetStep, scroller: Scroller) -> None:
        self.scroller = scroller
        self.dataset_step = dataset_step
        self.proposals = gr.State(_Proposals())
        self.standby_worker = StandbyWorker()
        with create_card(visible=False, elem_id=SECTION_IDS["start"]) as self.section:
            add_step_heading(page, "start")
            self.base_model = page.create_component(
                gr.Dropdown, {"label": "start_from"}, allow_custom_value=True, elem_id="base"
            )
            self.model_name = page.create_component(
                gr.Textbox, {"label": "new_name"}, max_lines=1, elem_id="new-name"
            )
            self.keep_labels = page.create_component(
                gr.Checkbox, {"label": "keep_types"}, value=True, elem_id="keep-types"
            )
            self.label_mapping = LabelMappingMenus("mapping", "add_as_new", "add_as_new")
            self.settings = AdvancedSettings(page)
            self.time_estimate = create_html("estimate", visible=False)
            # The plan has its own note, so that a slow preview cannot clear a submission's error.
            self.plan_binder = EventBinder(page, "start")
            self.submit_binder = EventBinder(page, "submit")
            self.train_button = page.create_button("start_training", "train", variant="primary")

    def bind_events(self, refresh_triggers: list[Trigger], monitor_state: gr.State) -> Trigger:
        """Bind the listeners, and return the trigger that fires after a run is submitted.

        Args:
            refresh_triggers: Fire when the records or the list of models may have changed.
            monitor_state: The `RunMonitorState` in which a submitted run is selected.
        """
        bind = self.plan_binder.bind
        fields: list[Any] = [self.base_model, self.keep_labels, self.label_mapping.component]
        fields += self.settings.inputs
        state_inputs = [self.dataset_step.state, self.proposals]
        proposal_events = [
            bind(
                trigger,
                self._propose_defaults,
                [*state_inputs, self.base_model, self.model_name],
                [self.section, self.base_model, self.model_name],
                user_initiated=False,
                **SERIALIZED_WITH_READS,
            )
            for trigger in refresh_triggers
        ]
        option_triggers = [self.base_model.input, self.keep_labels.input]
        option_triggers += [self.label_mapping.component.change, *self.settings.commit_triggers]
        preview_outputs = [self.keep_labels, self.label_mapping.component, self.time_estimate]
        preview_triggers = [event.then for event in proposal_events]
        for trigger in (partial(gr.on, option_triggers), *preview_triggers):
            bind(
                trigger,
                self._preview_plan,
                [*state_inputs, *fields],
                [*preview_outputs, self.base_model, self.settings.mode],
                trigger_mode="always_last",
                show_progress="minimal",
                show_progress_on=self.base_model,
                # Previews are serialized, or a slow one could replace a later one.
                concurrency_id="preview",
                concurrency_limit=1,
            )
        for trigger in refresh_triggers:  # the name may have become available
            self.submit_binder.clear_error_on(trigger)
        return self.submit_binder.bind(
            self.train_button.click,
            lambda context: self._submit_run(context, monitor_state),
            [*self.dataset_step.inputs, self.proposals, self.model_name, *fields, monitor_state],
            [self.model_name, self.plan_binder.note, self.scroller.request],
            show_progress="minimal",
            show_progress_on=self.model_name,
        ).then

    def _propose_defaults(self, context: EventContext) -> ComponentValues:
        """Refresh the base models, and fill in the base and the name unless the user has."""
        data: TrainingData | None = context[self.dataset_step.state].data
        updates: ComponentValues = {self.section: gr.update(visible=bool(data))}
        if not data:
            return updates
        proposals: _Proposals = context[self.proposals]
        translator = context.translator
        base = context[self.base_model] or ""
        choices = _get_base_model_choices(data, translator)
        base_update = gr.update(choices=include_selected_models(choices, [base], translator))
        if base in ("", proposals.base_model):
            proposals.base_model = plans.select_default_base(data.task, data.train_records)
            # An unchanged value is not sent, as it would overwrite an edit made in the meantime.
            if proposals.base_model != base:
                base_update["value"] = proposals.base_model
        name = context[self.model_name] or ""
        if name in ("", proposals.model_name):
            slug = regex.sub(r"\W+", "-", data.dataset_name)[:_MAX_DATASET_NAME_CHARACTERS]
            proposals.model_name = queue.suggest_model_name(f"my-{slug}")
            if proposals.model_name != name:
                updates[self.model_name] = proposals.model_name
        return updates | {self.base_model: base_update}

    def _get_base(self, context: EventContext) -> str:
        return (context[self.base_model] or "").strip()

    def _load_base_card(self, context: EventContext, data: TrainingData) -> ModelCard | None:
        """Return the base model's card if training starts from its labels."""
        if not self.settings.has_encoder(context) or self._get_base(context) == AUTOMATIC_BASE:
            return None
        _, source = plans.load_base(self._get_base(context), data.train_records)
        base_model = get_base_for_task(source, data.task)
        return base_model.card if base_model else None

    def _list_mapped_cards(self, context: EventContext, card: ModelCard | None) -> list[ModelCard]:
        """Return `[card]` if the mapping menus offer its labels, and otherwise `[]`."""
        if card and (context[self.keep_labels] or not TASK_SPECS[card.task].is_token_level):
            return [card]
        return []

    def _build_plan(
        self, context: EventContext, data: TrainingData, base_card: ModelCard | None, name: str
    ) -> plans.TrainingPlan:
        cards = self._list_mapped_cards(context, base_card)
        return plans.plan_fine_tuning(
            name,
            data.task,
            self._get_base(context),
            data.train_records,
            data.validation_records,
            data.test_records,
            self.settings.build_config(context),
            context[self.keep_labels],
            self.label_mapping.get_mapping(context, data.labels, cards),
        )

    def _preview_plan(self, context: EventContext) -> ComponentValues:
        data: TrainingData | None = context[self.dataset_step.state].data
        translator = context.translator
        has_encoder = self.settings.has_encoder(context)
        updates = self.label_mapping.hide_menus() | {
            self.time_estimate: update_or_hide(None),
            self.keep_labels: gr.update(visible=False),
            self.base_model: gr.update(interactive=has_encoder),
            self.settings.mode: gr.update(interactive=has_encoder),
        }
        if not data:
            return updates
        try:
            card = self._load_base_card(context, data)
            plan = self._build_plan(context, data, card, name="")
        except UserError as error:
            return updates | self.plan_binder.show_error(error, translator)
        # It imports torch while the user reads the plan. After a submission, it would slow the run.
        if uses_torch(plan) and not context[self.dataset_step.state].run_id:
            self.standby_worker.start_process()
        if card:
            updates[self.keep_labels] = gr.update(visible=TASK_SPECS[data.task].is_token_level)
        if card and self._list_mapped_cards(context, card):
            matches = dict.fromkeys(data.labels) | match_labels(data.labels, card)
            footnote = _render_kept_labels(plan.job, translator)
            updates |= self.label_mapping.show_menus(matches, [card], translator, footnote)
        estimate = render_note(describe_estimate(plan, translator))
        return updates | {self.time_estimate: update_or_hide(estimate)}

    def _submit_run(self, context: EventContext, monitor_state: gr.State) -> ComponentValues:
        data = self.dataset_step.get_training_data(context)
        name = (context[self.model_name] or "").strip()
        try:
            plan = self._build_plan(context, data, self._load_base_card(context, data), name)
        except UserError as error:
            return self.plan_binder.show_error(error, context.translator)
        run, _ = queue.submit_run(plan, self.standby_worker.start_run)
        context[monitor_state].selected_run_id = run.id
        self.dataset_step.record_run(context, run.id)
        next_name = queue.suggest_model_name(regex.sub(r"-\d+$", "", name))
        proposals: _Proposals = context[self.proposals]
        if name == proposals.model_name:
            proposals.model_name = next_name
        return {self.model_name: next_name} | self.scroller.scroll_to_element(SECTION_IDS["run"])


def _get_base_model_choices(data: TrainingData, translator: Translator) -> list[tuple[str, str]]:
    task = data.task
    names = [AUTOMATIC_BASE] if plans.supports_automatic_base(task, data.train_records) else []
    names += [
        card.name
        for card in read_cards(list_built_in_models() | list_user_models())
        if card.task == task and card.architecture not in ENCODERLESS_ARCHITECTURES
    ]
    names += plans.SUGGESTED_ENCODERS
    return [(translator.get_name("bases", name), get_model_reference(name)) for name in names]


def _render_kept_labels(job: plans.JobSpec, translator: Translator) -> Markup:
    if not job.kept_labels:
        return Markup()
    spec = TASK_SPECS[job.task]
    names = ", ".join(translator.get_name(spec.label_table, label) for label in job.kept_labels)
    key = "kept_types" if spec.has_entities else "kept_tags"
    return render_note(translator(key, types=names), "aside")
