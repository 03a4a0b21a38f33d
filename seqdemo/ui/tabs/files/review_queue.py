"""The order and position of a review. The accepted rows are read from the correction store."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from seqdemo.data.language import has_supported_sentence
from seqdemo.data.normalization import has_words
from seqdemo.data.records import (
    Record,
    SentencePair,
    TaggedText,
    get_input_texts,
    get_model_input,
)
from seqdemo.data.span_editing import find_enclosing_sentence, splice_sentence
from seqdemo.data.spans import slice_tagged_text
from seqdemo.inference.batch.input_table import ResultRow
from seqdemo.ui.components.editors.references import list_routed_models, resolve_routed_model
from seqdemo.ui.components.editors.review import remove_scores
from seqdemo.ui.components.editors.spans import SpanEditor
from seqdemo.ui.components.panel_state import has_prediction
from seqdemo.ui.tabs.files.analysis_result import AnalysisResult
from seqdemo.workspace.corrections import Correction, CorrectionStore

MAX_ROW_CHARACTERS = 10_000


class ReviewQueue:
    """The distinct inputs of `results`, by ascending confidence.

    A row is accepted while the store has a complete correction for its input.

    Attributes:
        results: The reviewed results.
        index: The current row's index in the queue. It equals `len(self)` after the last row.
        span_editor: The open editor of a tagged text.
    """

    def __init__(self, results: AnalysisResult, corrections: CorrectionStore) -> None:
        """Start at the first row that `corrections` lacks."""
        self.results = results
        self.span_editor: SpanEditor | None = None
        self._routed_models = list_routed_models(results.model_reference)
        candidates: dict[int, tuple[float, int]] = {}
        for row_index, row in enumerate(results.rows):
            if _is_reviewable(row, is_routed=len(self._routed_models) > 1):
                candidates.setdefault(hash(row.model_input), (row.confidence, row_index))
        input_hashes = sorted(candidates, key=candidates.__getitem__)
        self._input_hashes = np.array(input_hashes, np.int64)
        self._row_indexes = np.array([candidates[key][1] for key in input_hashes], np.int32)
        accepted_records = self.get_accepted_records(corrections)
        self.index = next(index for index in count() if index not in accepted_records)

    def __len__(self) -> int:
        return len(self._row_indexes)

    def get_row(self, index: int) -> ResultRow:
        """Return the row at `index` in the queue."""
        return self.results.rows[int(self._row_indexes[index])]

    def select_row(self, index: int) -> None:
        """Go to `index`, clamped to [0, len(self)], and close the editor."""
        self.index = max(0, min(index, len(self)))
        self.span_editor = None

    def get_accepted_records(self, corrections: CorrectionStore) -> dict[int, Record]:
        """Return the stored record of each accepted row, by its index in the queue."""
        records_by_input = {
            get_model_input(correction.record): correction.record
            for correction in self._list_corrections(corrections)
        }
        stored_hashes = np.fromiter(map(hash, records_by_input), np.int64)
        accepted_records = {}
        for index in np.flatnonzero(np.isin(self._input_hashes, stored_hashes)).tolist():
            prediction = self._get_prediction(index)
            record = records_by_input.get(get_model_input(prediction))
            if record and _complete_record(record, prediction) == record:
                accepted_records[index] = record
        return accepted_records

    def get_current_record(self, corrections: CorrectionStore) -> Record | None:
        """Return the current row's prediction with its corrections, or None after the last row."""
        if self.index == len(self):
            return None
        record = self._get_prediction(self.index)
        model_corrections = self._list_corrections(corrections)
        for correction in reversed(model_corrections):
            if get_model_input(correction.record) == get_model_input(record):
                return _complete_record(correction.record, record)
        if isinstance(record, TaggedText):
            for _, offset, sentence in _find_corrected_sentences(record, model_corrections):
                record = splice_sentence(record, offset, sentence)
        return record

    def store_record(self, record: Record, corrections: CorrectionStore) -> None:
        """Store `record`, which accepts its row. Corrections of its sentences are made to agree."""
        task = self.results.operation
        record = remove_scores(record)
        reference = resolve_routed_model(self.results.model_reference, record)
        if isinstance(record, TaggedText):
            matches = _find_corrected_sentences(record, self._list_corrections(corrections))
            for correction, offset, sentence in matches:
                new_sentence = slice_tagged_text(record, offset, offset + len(sentence.text))
                if new_sentence != remove_scores(sentence):
                    for model in self._get_reviewed_models(correction):
                        corrections.add(task, model, new_sentence)
        corrections.add(task, reference, record)

    def _get_prediction(self, index: int) -> Record:
        record = self.get_row(index).record
        assert record  # guaranteed by `_is_reviewable`
        return record

    def _get_reviewed_models(self, correction: Correction) -> list[str]:
        return [model for model in self._routed_models if model in correction.models]

    def _list_corrections(self, corrections: CorrectionStore) -> list[Correction]:
        return list(filter(self._get_reviewed_models, corrections.list_all()))


def _is_reviewable(row: ResultRow, is_routed: bool) -> bool:
    character_count = sum(map(len, get_input_texts(row.model_input or "")))
    if row.record is None or character_count > MAX_ROW_CHARACTERS:
        return False
    if not isinstance(row.record, TaggedText):
        return has_prediction(row.record)
    text = row.record.text
    return has_supported_sentence(text) if is_routed else has_words(text)


def _complete_record(correction: Record, prediction: Record) -> Record:
    """Fill in the label or score that the `correction` of a pair lacks from `prediction`."""
    if not isinstance(correction, SentencePair) or not isinstance(prediction, SentencePair):
        return correction
    similarity = prediction.similarity if correction.similarity is None else correction.similarity
    return replace(correction, similarity=similarity, label=correction.label or prediction.label)


def _find_corrected_sentences(
    record: TaggedText, corrections: list[Correction]
) -> Iterator[tuple[Correction, int, TaggedText]]:
    """Yield (correction, offset, its record) for each corrected sentence within `record`."""
    for correction in corrections:
        sentence = correction.record
        if not isinstance(sentence, TaggedText) or sentence.text == record.text:
            continue
        start = record.text.find(sentence.text)
        bounds = (start, start + len(sentence.text))
        if start >= 0 and find_enclosing_sentence(record, *bounds) == bounds:
            yield correction, start, sentence
