"""The Overview tab: the topic, names, key words and entities of one text, each once it is ready."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial

import gradio as gr
from markupsafe import Markup

from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import UserError
from seqdemo.i18n import Translator, get_translator
from seqdemo.inference import rendering
from seqdemo.inference.model import Model
from seqdemo.inference.overview.analysis import Overview, OverviewModels, analyze_text
from seqdemo.inference.overview.rendering import render_overview
from seqdemo.inference.templating import render_macro
from seqdemo.ui.auth import AccessPolicy
from seqdemo.ui.components.document_input import DocumentInput
from seqdemo.ui.components.example_buttons import ExampleButtons
from seqdemo.ui.components.link_fields import LinkFields
from seqdemo.ui.components.panel_layout import (
    create_button_row,
    create_panel_layout,
    render_outdated_note,
)
from seqdemo.ui.components.panel_progress import describe_progress
from seqdemo.ui.components.result_export import ExportButtons, SavedResult
from seqdemo.ui.components.workbench import create_card
from seqdemo.ui.events import Trigger, localize_message
from seqdemo.ui.gradio_compat import raise_if_abandoned
from seqdemo.ui.page import (
    MAX_TEXT_CHARACTERS,
    PRIVATE_EVENT_WITHOUT_PROGRESS,
    ComponentValues,
    Page,
    check_length,
    create_html,
    load_script,
)
from seqdemo.ui.scheduling import classify_text
from seqdemo.workspace.settings import OVERVIEW_ANALYSES

_LINE_COUNT = 10
_REFRESH_INTERVAL_SECONDS = 0.4  # a quicker analysis shows no partial result
_MAX_THREADS = 32  # more than the calls that the queue runs at once
# Shared, because a superseded analysis keeps its thread until its next progress report.
_EXECUTOR = ThreadPoolExecutor(_MAX_THREADS, "seqdemo-overview")


@dataclass
class _Analysis:
    """The analysis of `text`. Its thread updates the other fields as it proceeds."""

    text: str
    models: OverviewModels | None = None
    overview: Overview | None = None
    progress: tuple[str, float] = ("analyse", 0)
    error: UserError | None = None
    is_complete: bool = False


@dataclass
class _OverviewState:
    """One session's latest `analysis`, whether its text was edited since, and the `language`."""

    analysis: _Analysis | None = None
    is_outdated: bool = False
    language: str = "en"


class OverviewTab:
    """Runs the default model of each tab in `OVERVIEW_ANALYSES` that the settings offer."""

    name = "overview"

    def __init__(self, page: Page) -> None:
        self.page = page
        self.state = gr.State(_OverviewState())
        self._examples = page.get_examples(self.name)
        with create_panel_layout():
            with create_card("panel-input"):
                self._add_form()
            with gr.Column(min_width=0):
                script = load_script("debounce_input") + load_script("overview")
                self.result_html = create_html("overview-answer", script, elem_classes="answer")
                self.export = ExportButtons(page, self.name, self.name, "analyse")

    def _add_form(self) -> None:
        page = self.page
        self.text_input = page.create_component(
            gr.Textbox,
            {
                "label": lambda translator: translator("text", limit=MAX_TEXT_CHARACTERS),
                "placeholder": "overview_placeholder",
            },
            value=self._examples[0]["texts"][0],
            lines=_LINE_COUNT,
            max_lines=_LINE_COUNT,
            elem_id="overview-text1",
            elem_classes="field-text",
        )
        with create_button_row():
            self.submit_button = page.create_button("analyse", "overview-go", variant="primary")
            page.create_button("overview_clear", "overview-clear")
            DocumentInput(page, self.name, [self.text_input])
        self.example_buttons = ExampleButtons(page, self.name, [self.text_input])

    def bind_events(self, open_triggers: list[Trigger], loaded_flag: gr.Number) -> None:
        """Bind the listeners. The first analysis waits for `open_triggers` and `loaded_flag`."""

        def bind_update(trigger: Trigger, is_submitted: bool) -> None:
            def handle_event(values: ComponentValues, request: gr.Request) -> Iterator[object]:
                if values[loaded_flag]:
                    yield from self.update_result(values, request, is_submitted)
                else:
                    yield gr.skip()

            trigger(
                handle_event,
                {self.state, self.page.language, self.text_input, loaded_flag},
                self.result_html,
                trigger_mode="multiple",  # so that a new text need not wait for a long one
                **PRIVATE_EVENT_WITHOUT_PROGRESS,
            )

        bind_update(partial(gr.on, [self.submit_button.click, self.text_input.submit]), True)
        bind_update(self.example_buttons.on_filled, True)
        bind_update(partial(gr.on, [*open_triggers, self.result_html.input]), False)
        self.export.bind_download(self._render_export, {self.state})
        self.page.on_language_change(
            self._change_language,
            [self.state, self.page.language],
            self.result_html,
            trigger_mode="always_last",
            **PRIVATE_EVENT_WITHOUT_PROGRESS,
        )

    def get_initial_text(self, language: str, fields: LinkFields) -> str:
        """Return the text in `fields`, or else that of the default example of `language`."""
        examples = [example for example in self._examples if example.get("opens") == language]
        return fields.values.get("text", (examples or self._examples)[0]["texts"][0])

    def _change_language(self, state: _OverviewState, language: str) -> Markup:
        state.language = language
        return self._render_state(state)

    def update_result(
        self, values: ComponentValues, request: gr.Request, is_submitted: bool
    ) -> Iterator[object]:
        """Analyze a submitted, first or short new text, or else show if the result is outdated."""
        state: _OverviewState = values[self.state]
        state.language = values[self.page.language]
        text = values[self.text_input] or ""
        last_text = state.analysis.text if state.analysis else ""
        has_changed = last_text != text[: MAX_TEXT_CHARACTERS + 1]
        is_interactive = classify_text(len(text)) is None
        if is_submitted or not last_text.strip() or (has_changed and is_interactive):
            yield from self._stream_analysis(text, state, self.page.access.is_owner(request))
        elif has_changed == state.is_outdated:
            yield gr.skip()
        else:
            state.is_outdated = has_changed
            yield self._render_state(state)

    def _stream_analysis(
        self, text: str, state: _OverviewState, is_owner: bool
    ) -> Iterator[object]:
        """Analyze `text` in a thread, and yield its changing result until it is superseded."""
        analysis = _Analysis(text[: MAX_TEXT_CHARACTERS + 1])  # a longer text is refused
        state.analysis = analysis
        state.is_outdated = False

        def report_progress(stage: str, fraction: float) -> None:
            raise_if_abandoned()
            if state.analysis is not analysis:
                raise UserError("ui.call_abandoned")
            analysis.progress = (stage, fraction)

        def run_analysis() -> None:
            try:
                check_length([text])
                if text.strip():
                    analysis.models = load_overview_models(self.page.access, is_owner)
                    for overview in analyze_text(text, analysis.models, report_progress):
                        analysis.overview = overview
                        report_progress("analyse", 0)
                    analysis.is_complete = True
            except UserError as error:
                analysis.error = error

        future = _EXECUTOR.submit(copy_context().run, run_analysis)
        html = None
        while not wait([future], _REFRESH_INTERVAL_SECONDS).done and state.analysis is analysis:
            previous_html = html
            html = self._render_state(state)
            # Gradio notices a closed page only between two yields.
            yield gr.skip() if html == previous_html else html
        if state.analysis is analysis:
            future.result()  # raises an unexpected error
        yield self._render_state(state) if state.analysis is analysis else gr.skip()

    def _render_export(self, values: ComponentValues) -> SavedResult | None:
        analysis: _Analysis | None = values[self.state].analysis
        if not (analysis and analysis.is_complete and analysis.overview and analysis.models):
            return None
        translator = get_translator(values[self.page.language])
        names = [model.card.name for model in analysis.models if model]
        return SavedResult(
            render_overview(analysis.overview, analysis.models, translator),
            translator("saved_model", model=" · ".join(names)),
            rendering.load_stylesheets("controls", "overview"),
        )

    def _render_state(self, state: _OverviewState) -> Markup:
        translator = get_translator(state.language)
        body = Markup()
        if state.analysis and state.is_outdated:
            body = render_outdated_note(bool(state.analysis.error), "analyse", translator)
        if state.analysis:
            body += self._render_analysis(state.analysis, translator)
        return render_macro("analysis", "result", test_id="result", view_fields={}, body=body)

    def _render_analysis(self, analysis: _Analysis, translator: Translator) -> Markup:
        if analysis.error:
            return rendering.render_note(localize_message(analysis.error, translator), "error")
        if not analysis.text.strip():
            return render_macro(
                "overview", "empty_state", examples=self._examples, translator=translator
            )
        stage, fraction = analysis.progress
        caption = describe_progress(stage, fraction, translator)
        if not (analysis.overview and analysis.models):
            return rendering.render_progress(caption, None)
        is_downloading = stage == "download"
        download_html = rendering.render_progress(caption, fraction) if is_downloading else None
        tabs = self.page.access.settings.visible_tabs
        return render_overview(analysis.overview, analysis.models, translator, tabs, download_html)


def load_overview_models(access: AccessPolicy, is_owner: bool) -> OverviewModels:
    """Load the default model of each of `OVERVIEW_ANALYSES` that the settings offer.

    A model of the Entities tab that finds no entities, such as one for sections, is omitted.
    """
    settings = access.settings
    models: dict[str, Model] = {
        tab: access.load_permitted_model(settings.get_tab_models(tab)[0], is_owner)
        for tab in OVERVIEW_ANALYSES
        if tab in settings.analysis_tabs
    }
    if "entities" in models and not TASK_SPECS[models["entities"].card.task].has_entities:
        del models["entities"]
    return OverviewModels(models.get("headlines"), models.get("entities"), models.get("pos"))
