"""Estimates how long each compared entity model takes for the upload."""

import math
import random
import secrets
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import gradio as gr

from seqdemo.errors import UserError
from seqdemo.i18n import get_translator
from seqdemo.inference.batch.input_table import InputTable
from seqdemo.inference.model import Model
from seqdemo.progress import ProgressCallback
from seqdemo.ui.components.cancellable_task import CancellableTask
from seqdemo.ui.events import EventContext
from seqdemo.ui.gradio_compat import raise_if_abandoned
from seqdemo.ui.page import ComponentValues
from seqdemo.ui.scheduling import FILE_INPUT
from seqdemo.ui.tabs.files.analyses import ENTITIES
from seqdemo.ui.tabs.files.form import AnalysisForm
from seqdemo.ui.tabs.files.model_comparison import COMPARED_MODELS, offers_both_models
from seqdemo.ui.tabs.files.state import FilesState
from seqdemo.ui.zero_gpu import IS_ZERO_GPU

# Timing a smaller input would take about as long as analyzing it.
_MIN_TIMED_CHARACTERS = 10_000
_SAMPLE_CHARACTERS = 1000
_MAX_EXCERPT_CHARACTERS = 500
_MAX_SAMPLE_ROWS = 100
# An early repeat may load a network or a vocabulary, so timing stops only once two repeats agree.
_MAX_REPEAT_COUNT = 3
_REPEAT_TOLERANCE = 0.05


class _EstimateInterruptedError(Exception):
    """Stops an estimate whose scan was replaced, or that would compete with an analysis."""


class TimeEstimator:
    """Shows the estimates in `form`. They pause while `analysis_task` runs.

    Attributes:
        state: The tab's `FilesState`.
        request: A handler that lists it as an output can start an estimate.
    """

    def __init__(self, state: gr.State, form: AnalysisForm, analysis_task: CancellableTask) -> None:
        self.state = state
        self.request = gr.State("")
        self._form = form
        self._analysis_task = analysis_task

    def bind_events(self) -> None:
        """Estimate on request, and after the cancellation of an analysis."""
        for trigger in (self.request.change, self._analysis_task.on_cancelled):
            self._analysis_task.binder.bind(
                trigger,
                self._show_estimates,
                [self.state, self._analysis_task.state, self._form.component],
                [self._form.component],
                user_initiated=False,
                trigger_mode="always_last",
                concurrency_id=FILE_INPUT.name,
            )

    def request_estimates(self, context: EventContext) -> ComponentValues:
        """Return the update that starts an estimate, unless the form is up to date."""
        return {self.request: secrets.token_hex(8)} if self._is_outdated(context) else {}

    def _is_outdated(self, context: EventContext) -> bool:
        state: FilesState = context[self.state]
        return (
            state.displayed_scan is not state.timed_scan
            and not IS_ZERO_GPU  # a large file runs on a GPU that a sample does not get
            and ENTITIES in self._form.read_selection(context).models
            and offers_both_models(self._form.list_entity_models(context))
        )

    def _show_estimates(self, context: EventContext) -> ComponentValues:
        if not self._is_outdated(context):
            return {}
        state: FilesState = context[self.state]
        scan = state.displayed_scan
        state.timed_scan = scan
        state.seconds_by_model = None

        def check_interruption(stage: str, fraction: float) -> None:
            if state.displayed_scan is not scan or self._analysis_task.is_running(context):
                raise _EstimateInterruptedError
            raise_if_abandoned()

        if scan and not isinstance(scan.outcome, UserError):
            access = self._analysis_task.binder.page.access
            load_model = partial(access.load_model, request=context.request)
            try:
                state.seconds_by_model = estimate_seconds(
                    scan.outcome, load_model, check_interruption
                )
            except _EstimateInterruptedError:
                if state.timed_scan is scan:
                    state.timed_scan = None
        # The language may have changed in the meantime.
        context = replace(context, translator=get_translator(state.language))
        return self._form.render_fields(context, state.seconds_by_model)


def estimate_seconds(
    table: InputTable, load_model: Callable[[str], Model], progress: ProgressCallback
) -> dict[str, float]:
    """Return each compared model's time for `table`, extrapolated from a sample of its rows.

    If `table` is too small to time, the result is empty and `load_model` is not called.
    `progress` is called throughout, and stops the estimate by raising an exception.
    """
    sample, character_count = _sample_texts(table, progress)
    if character_count < _MIN_TIMED_CHARACTERS or not sample:
        return {}
    scale = character_count / sum(map(len, sample))
    return {
        name: scale * _time_prediction(load_model(name), sample, progress)
        for name in COMPARED_MODELS
    }


def _time_prediction(model: Model, texts: list[str], progress: ProgressCallback) -> float:
    durations: list[float] = []
    for _ in range(_MAX_REPEAT_COUNT):
        start_time = time.perf_counter()
        model.predictor.predict(texts, progress)
        durations.append(time.perf_counter() - start_time)
        if len(durations) > 1 and math.isclose(*durations[-2:], rel_tol=_REPEAT_TOLERANCE):
            break
    return min(durations)


def _sample_texts(table: InputTable, progress: ProgressCallback) -> tuple[list[str], int]:
    """Return excerpts from random rows of `table`, and the length of all of its texts."""
    sample_size = min(table.row_count, _MAX_SAMPLE_ROWS)
    texts_by_index = dict.fromkeys(random.Random(0).sample(range(table.row_count), sample_size), "")
    character_count = 0
    for index, row in enumerate(table.read_rows()):
        progress("analyse", 0)
        if isinstance(text := row.model_input, str):
            character_count += len(text)
            if index in texts_by_index:
                texts_by_index[index] = text[:_MAX_EXCERPT_CHARACTERS]
    sample: list[str] = []
    for text in filter(None, texts_by_index.values()):
        if sum(map(len, sample)) < _SAMPLE_CHARACTERS:
            sample.append(text)
    return sample, character_count
