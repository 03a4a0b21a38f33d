"""The base class of analysis tabs. It runs the model once, and re-renders the cached result."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import gradio as gr
from gradio.blocks import Block
from gradio.components import Component
from markupsafe import Markup

from seqdemo.errors import UserError
from seqdemo.i18n import Translator, get_translator
from seqdemo.inference import rendering
from seqdemo.inference.label_names import get_model_translator
from seqdemo.inference.model import Model
from seqdemo.inference.templating import render_macro
from seqdemo.progress import ProgressCallback
from seqdemo.ui.components.editors.base import Editor
from seqdemo.ui.components.link_fields import LinkFields
from seqdemo.ui.components.model_picker import ModelPicker
from seqdemo.ui.components.panel_form import PanelForm
from seqdemo.ui.components.panel_layout import render_outdated_note
from seqdemo.ui.components.panel_progress import create_throttled_progress
from seqdemo.ui.components.panel_state import PanelInput, PanelState
from seqdemo.ui.events import EventBinder, EventContext, Trigger, localize_message, update_or_hide
from seqdemo.ui.gradio_compat import raise_if_abandoned
from seqdemo.ui.page import (
    PRIVATE_EVENT,
    PRIVATE_EVENT_WITHOUT_PROGRESS,
    ComponentValues,
    Page,
    check_length,
    load_script,
)
from seqdemo.ui.scheduling import classify_text


class AnalysisPanel[ResultT](PanelForm, ABC):
    """A form with its result. `analyze` computes a `ResultT`, and `render_result` displays it.

    Attributes:
        analyzes_on_input: Whether a pause in typing triggers the analysis of a short text.
        state: The session's `PanelState`.
        result_time: The time of the latest analysis. Its `change` event signals a new result.
        error_time: The time of the latest failed analysis.
        result_html: Displays the result, an error or the progress.
        editor_html: Displays the open editor, or the hint on how to open one.
        display_options: Components that change the rendering, and not the result.
        secondary_outputs: Components that are rendered with the result, and hidden when empty.
    """

    analyzes_on_input: ClassVar[bool] = True
    result_test_id: ClassVar[str] = "result"

    result_html: gr.HTML
    editor_html: gr.HTML
    editor_events: EventBinder

    def __init__(self, page: Page, picker: ModelPicker | None = None) -> None:
        super().__init__(page, picker)
        self.state = gr.State(PanelState())
        self.result_time = gr.State(0.0)
        self.error_time = gr.State(0.0)
        self.display_options: list[gr.Slider | gr.Checkbox] = []
        self.secondary_outputs: list[Component] = []

    @abstractmethod
    def analyze(self, model: Model, texts: list[str], progress: ProgressCallback) -> ResultT:
        """Run `model` on `texts`, the contents of `text_inputs`."""

    @abstractmethod
    def render_result(
        self, result: ResultT, values: ComponentValues, translator: Translator
    ) -> ComponentValues:
        """Return the values of `result_html` and of each secondary output to show."""

    @abstractmethod
    def render_export(
        self, result: ResultT, values: ComponentValues, translator: Translator
    ) -> Markup:
        """Render all of `result` for a saved file: with no controls or pages."""

    def render_hint(self, result: ResultT, translator: Translator) -> Markup:
        """Render how to correct `result`. The hint is empty if there is nothing to correct."""
        return Markup()

    def open_editor(
        self, result: ResultT, state: PanelState[ResultT], context: EventContext
    ) -> Editor[Any] | None:
        """Create the editor for the part of `result` that was clicked, if it is editable."""
        return None

    def apply_correction(self, result: ResultT, record: Any) -> None:
        """Update `result` with an editor's `record`. By default, `result` stays unchanged."""

    def revert_correction(self, result: ResultT, record: Any) -> None:
        """Show the prediction again in place of `record`, a correction that was removed."""

    def add_result_area(self) -> None:
        """Add the components for the result and the editor."""
        script = load_script("span_selection") + load_script("debounce_input")
        self.result_html = self.create_html("answer", script, elem_classes="answer")
        self.editor_html = self.create_html(
            "editor", load_script("dispatch_actions"), visible=False, elem_classes="editor"
        )
        self.editor_events = EventBinder(self.page, f"{self.name}-editor", owner_only=False)
        self.secondary_outputs.append(self.editor_html)

    def bind_events(self) -> None:
        """Bind the analysis to the inputs, and the rendering to the language and the options."""
        submits = [text_box.submit for text_box in (*self.text_inputs, *self.model_options)]
        self.bind_analysis(self.submit_button.click, *submits, *self._example_triggers)
        self.bind_analysis(self.model_dropdown.change, if_model_changed=True)
        self.result_html.input(
            self._handle_typing,
            self._analysis_inputs,
            self._analysis_outputs,
            trigger_mode="always_last",
            **PRIVATE_EVENT_WITHOUT_PROGRESS,
        )
        self.picker.bind_refresh(self.error_time.change)  # the model may have been deleted
        option_changes = [option.change for option in self.display_options]
        self.bind_rendering(self.page.on_language_change, *option_changes)

    def bind_analysis(
        self, *triggers: Trigger, if_model_changed: bool = False, after: gr.Number | None = None
    ) -> None:
        """Run the analysis on each of `triggers`.

        Args:
            triggers: Gradio event listeners, such as `button.click`.
            if_model_changed: Skip the analysis if the last one had the same model and no error.
            after: Skip the analysis while this component's value is 0.
        """

        def run_analysis(
            values: ComponentValues,
            request: gr.Request,
            progress_bar: gr.Progress = gr.Progress(),  # noqa: B008
        ) -> ComponentValues:
            state = self.get_state(values)
            panel_input = self.read_input(values)
            last_input = None if state.error else state.requested_input
            has_same_model = last_input is not None and last_input.has_same_model(panel_input)
            if (if_model_changed and has_same_model) or (after and not values[after]):
                return {self.result_html: gr.skip()}
            translator = get_translator(values[self.page.language])
            progress = create_throttled_progress(progress_bar, translator)
            return self.update_result(panel_input, values, request, progress)

        for trigger in triggers:
            trigger(
                run_analysis,
                self._analysis_inputs | ({after} if after else set()),
                self._analysis_outputs,
                show_progress_on=self.result_html,
                trigger_mode="always_last",
                **PRIVATE_EVENT,
            )

    def bind_rendering(self, *triggers: Trigger) -> None:
        """Re-render the cached result on each of `triggers`."""
        for trigger in triggers:
            trigger(
                self.render_outputs,
                self.rendering_inputs,
                [self.result_html, *self.secondary_outputs],
                trigger_mode="always_last",
                **PRIVATE_EVENT_WITHOUT_PROGRESS,
            )

    def get_state(self, values: ComponentValues) -> PanelState[ResultT]:
        """Return the session's state from the input `values` of an event."""
        return values[self.state]

    def get_result_translator(self, state: PanelState[ResultT], language: str) -> Translator:
        """Return the translator for `language` and for the labels of the result in `state`."""
        translator = get_translator(language)
        return get_model_translator(translator, state.card) if state.card else translator

    def get_view_fields(self, values: ComponentValues) -> dict[str, object]:
        """Return the link fields that no text box holds. A false value is a default."""
        state = self.get_state(values)
        return {
            "model": state.analyzed_input and state.analyzed_input.model_name,
            "reference": state.card and state.model_reference,
        }

    def restore_view(self, fields: LinkFields, values: ComponentValues) -> ComponentValues:
        """Apply `fields` to the session's state. Return the updates of localized components."""
        state = self.get_state(values)
        state.page_index = max(fields.get_integer("page") - 1, 0)
        state.selected_labels = frozenset(filter(None, fields.get_text("labels").split("\n")))
        texts = self.get_initial_texts(values[self.page.language], fields)
        return {text_box: gr.update(value=text) for text_box, text in texts.items()}

    def render_editor(self, state: PanelState[ResultT], translator: Translator) -> Markup:
        """Render the open editor, or else the hint."""
        if state.editor:
            return state.editor.render_form(self.get_result_translator(state, translator.language))
        return Markup() if state.result is None else self.render_hint(state.result, translator)

    def render_outputs(self, values: ComponentValues) -> ComponentValues:
        """Return the updates that display the session's result or error."""
        state = self.get_state(values)
        translator = self.get_result_translator(state, values[self.page.language])
        outputs: ComponentValues = {self.result_html: Markup()}
        if state.result is not None:
            outputs = self.render_result(state.result, values, translator)
            outputs[self.editor_html] = self.render_editor(state, translator)
        elif state.error is None:
            return {self.result_html: gr.skip()}
        html = render_macro(
            "analysis",
            "result",
            test_id=self.result_test_id,
            view_fields=self.get_view_fields(values),
            body=self._render_status(state, translator) + outputs[self.result_html],
        )
        updates = {output: update_or_hide(outputs.get(output)) for output in self.secondary_outputs}
        return updates | {self.result_html: html}

    @property
    def rendering_inputs(self) -> set[Block]:
        """The components whose values `render_outputs` and `render_export` read."""
        return {self.state, self.page.language, *self.display_options}

    @property
    def _analysis_inputs(self) -> set[Block]:
        return {*self.rendering_inputs, *self.model_inputs, *self.text_inputs}

    @property
    def _analysis_outputs(self) -> list[Component]:
        signals = [self.result_time, self.error_time]
        return [self.result_html, self.editor_events.note, *signals, *self.secondary_outputs]

    def _render_status(self, state: PanelState[ResultT], translator: Translator) -> Markup:
        """Render the error, or else that the input has changed, which outdates an error too."""
        if state.is_outdated:
            return render_outdated_note(bool(state.error), self.submit_key, translator)
        if state.error:
            return rendering.render_note(localize_message(state.error, translator), "error")
        return Markup()

    def _handle_typing(self, values: ComponentValues, request: gr.Request) -> ComponentValues:
        """Analyze a short text that has changed. Otherwise show whether the result is outdated."""
        state = self.get_state(values)
        panel_input = self.read_input(values)
        last_input = state.requested_input
        is_live = self.analyzes_on_input and classify_text(len(panel_input.texts[0])) is None
        if is_live and (last_input is None or last_input.texts != panel_input.texts):
            return self.update_result(panel_input, values, request, raise_if_abandoned)
        is_outdated = last_input is not None and last_input != panel_input
        if is_outdated == state.is_outdated:
            return {self.result_html: gr.skip()}
        state.is_outdated = is_outdated
        return {self.result_html: self.render_outputs(values)[self.result_html]}

    def update_result(
        self,
        panel_input: PanelInput,
        values: ComponentValues,
        request: gr.Request,
        progress: ProgressCallback,
        analyze: Callable[[Model, list[str], ProgressCallback], ResultT] | None = None,
    ) -> ComponentValues:
        """Run `analyze`, by default the panel's, on `panel_input`. Return the outputs' updates."""
        state = self.get_state(values)
        if state.requested_input is not panel_input:  # else this completes a partial result
            state.requested_input = panel_input
            state.is_outdated = False

        def report_progress(stage: str, fraction: float) -> None:
            progress(stage, fraction)  # first, as a download outlasts a superseded request
            if state.requested_input is not panel_input:
                raise UserError("ui.call_abandoned")

        outcome: tuple[ResultT, Model] | UserError
        try:
            check_length([values[box] or "" for box in (*self.text_inputs, *self.model_options)])
            model = self.load_model(values, request)
            outcome = (analyze or self.analyze)(model, panel_input.texts, report_progress), model
        except UserError as error:
            outcome = error
        if state.requested_input is not panel_input:  # a later request has superseded this one
            return {self.result_html: gr.skip()}
        state.start_result(panel_input)
        state.is_owner = self.page.access.is_owner(request)
        updates = {self.result_time: time.monotonic(), self.editor_events.note: update_or_hide("")}
        if isinstance(outcome, UserError):
            state.error = outcome
            updates[self.error_time] = time.monotonic()
        else:
            state.result = outcome[0]
            state.card = outcome[1].card
        return self.render_outputs(values) | updates
