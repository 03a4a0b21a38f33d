"""Runs the selected analyses on an upload."""

from contextlib import nullcontext
from dataclasses import dataclass, replace

from seqdemo.data.normalization import has_words
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import UserError
from seqdemo.inference import loading
from seqdemo.inference.batch import pipeline
from seqdemo.inference.batch.input_table import InputTable
from seqdemo.inference.masking.error_masking import mask_errors
from seqdemo.inference.masking.scanning import MASKING_MODEL, scan_table
from seqdemo.inference.mentions.aliases import Aliases
from seqdemo.inference.model import Model
from seqdemo.models.registry import get_model_name
from seqdemo.progress import ProgressCallback, scale_progress
from seqdemo.ui import zero_gpu
from seqdemo.ui.auth import AccessPolicy
from seqdemo.ui.components.editors.references import get_correction_reference
from seqdemo.ui.events import EventContext
from seqdemo.ui.tabs.files.analyses import (
    DUPLICATES,
    ENTITIES,
    PAIRS,
    RANKING,
    TOPICS,
    AnalysisSelection,
    AnalysisSettings,
    AnalysisSpec,
)
from seqdemo.ui.tabs.files.analysis_result import AnalysisResult
from seqdemo.ui.tabs.files.file_masking import FileMasking
from seqdemo.ui.tabs.files.mention_browser import MentionBrowser
from seqdemo.ui.tabs.files.results import FileResults
from seqdemo.ui.tabs.files.review_queue import ReviewQueue
from seqdemo.ui.tabs.files.upload import Upload
from seqdemo.ui.tabs.typed_topics import load_typed_model


@dataclass(frozen=True)
class AnalysisRunner:
    """One run of `settings` for the user of `context`, who may load what `access` allows."""

    access: AccessPolicy
    context: EventContext
    settings: AnalysisSettings

    def analyze_upload(
        self, upload: Upload, aliases: Aliases, progress: ProgressCallback
    ) -> FileResults:
        """Run each selected analysis on all rows of `upload`.

        Raises:
            UserError: The selection, a model or the input is invalid.
        """
        selection = self.settings.selection
        _check_selection(selection)
        models = {spec: self._load_model(spec) for spec in selection.models}
        if selection.counts_mentions and not TASK_SPECS[models[ENTITIES].card.task].has_entities:
            raise UserError("files.entity_model_required", model=models[ENTITIES].card.name)
        table = self._scan_upload(upload, list(models.values()), scale_progress(progress, 0, 0))
        step_count = len(models) + (selection.mask_types is not None)
        step_callbacks = (
            scale_progress(progress, index / step_count, 1 / step_count)
            for index in range(step_count)
        )
        # The duplicate search runs first, as it has the lowest row limit.
        results_by_spec = {
            spec: self._run_analysis(spec, models[spec], table, next(step_callbacks))
            for spec in sorted(models, key=lambda spec: spec is not DUPLICATES)
        }
        analyses = {spec.name: results_by_spec[spec] for spec in models}
        masker = None
        if selection.mask_types is not None:
            # The user selects no model, as the stated recall is that of this one.
            model = zero_gpu.wrap_for_batch(MASKING_MODEL, loading.load_model(MASKING_MODEL))
            masker = scan_table(table, model, next(step_callbacks), selection.mask_types)
        queues = {
            spec.name: ReviewQueue(analyses[spec.name], self.context.corrections)
            for spec in models
            if not spec.list_operation
        }
        mentions = None
        if selection.counts_mentions:
            topic_labels = models[TOPICS].card.labels if TOPICS in models else []
            mentions = MentionBrowser(
                analyses[ENTITIES.name], analyses.get(TOPICS.name), topic_labels, aliases, masker
            )
        masking = FileMasking(table, masker) if masker else None
        nonempty_queues = {name: queue for name, queue in queues.items() if queue}
        return FileResults(table, self.settings, analyses, nonempty_queues, mentions, masking)

    def _load_model(self, spec: AnalysisSpec) -> Model:
        selection = self.settings.selection
        if spec is TOPICS and (selection.typed_topics or selection.topic_examples):
            corrections = self.context.corrections
            return load_typed_model(selection.typed_topics, selection.topic_examples, corrections)
        model = self.access.load_model(selection.models[spec], self.context.request)
        if model.card.task not in spec.tasks:
            raise UserError("files.wrong_task", model=get_model_name(selection.models[spec]))
        return model

    def _scan_upload(
        self, upload: Upload, models: list[Model], progress: ProgressCallback
    ) -> InputTable:
        options = self.settings.read_options
        for model in models:
            if TASK_SPECS[model.card.task].has_sentence_labels:  # it also reads sentence lists
                options = replace(options, task=model.card.task)
        outcome = upload.scan_files(options, progress).outcome
        if isinstance(outcome, UserError):
            mask_types = self.settings.selection.mask_types
            with nullcontext() if mask_types is None else mask_errors(mask_types):
                raise UserError(outcome.code, **outcome.parameters)
        return outcome

    def _run_analysis(
        self, spec: AnalysisSpec, model: Model, table: InputTable, progress: ProgressCallback
    ) -> AnalysisResult:
        selection = self.settings.selection
        reference = get_correction_reference(selection.models[spec], model)
        if spec is not PAIRS:
            table = table.with_task(spec.list_operation or model.card.task)
        if not spec.list_operation:
            model = zero_gpu.wrap_for_batch(reference, model)
        rows = pipeline.process_table(model, table, progress, selection.query)
        return AnalysisResult(table, reference, rows)


def _check_selection(selection: AnalysisSelection) -> None:
    """Raise `UserError` for a selection that would fail, before any analysis starts."""
    if not selection.models and selection.mask_types is None:
        raise UserError("files.analysis_required")
    if PAIRS in selection.models and len(selection.models) > 1:
        raise UserError("files.pairs_not_combinable")
    if RANKING in selection.models and not has_words(selection.query):
        raise UserError("formats.empty_query")
