"""Stream an input's rows through a model, one chunk at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from seqdemo.data.chunking import chunk_by_length
from seqdemo.data.normalization import has_words
from seqdemo.data.records import DUPLICATE_THRESHOLD, Record, SentencePair, get_input_texts
from seqdemo.data.result_types import ListOperation
from seqdemo.errors import UserError
from seqdemo.inference.batch.input_table import InputTable, ResultRow
from seqdemo.inference.model import Model
from seqdemo.models.engines import distributed
from seqdemo.progress import ProgressCallback, scale_progress
from seqdemo.tasks.base import Predictor

MAX_DUPLICATE_SEARCH_ROWS = 50_000
_CHARACTERS_PER_CHUNK = 1_000_000  # for each process


def process_table(
    model: Model,
    table: InputTable,
    progress: ProgressCallback,
    query: str = "",
    min_similarity: float = DUPLICATE_THRESHOLD,
) -> Iterator[ResultRow]:
    """Stream the results of the task or list operation in `table.read_options`.

    Args:
        model: The model.
        table: The input.
        progress: Receives the fraction of rows done.
        query: The text to rank the rows against, for `ListOperation.RANK`.
        min_similarity: The threshold for `ListOperation.DUPLICATES`.
    """
    result_type = table.read_options.result_type
    if result_type is ListOperation.RANK:
        return rank_rows(model, table, query, progress)
    if result_type is ListOperation.DUPLICATES:
        return find_duplicate_rows(model, table, progress, min_similarity)
    return predict_rows(model, table, progress)


def predict_rows(
    model: Model, table: InputTable, progress: ProgressCallback
) -> Iterator[ResultRow]:
    """Yield each row with its prediction."""
    predictor = model.predictor
    for row, record in _map_rows(predictor.predict, table, progress, predictor.rows_per_chunk):
        yield replace(row, record=record)


def predict_with_models(
    models: Sequence[Model], table: InputTable, progress: ProgressCallback
) -> Iterator[list[ResultRow]]:
    """Yield each row once per model, with that model's prediction, from one reading of `table`."""

    def predict_all(
        inputs: list[Any], chunk_progress: ProgressCallback
    ) -> list[tuple[Record, ...]]:
        share = 1 / len(models)
        records_by_model = [
            model.predictor.predict(inputs, scale_progress(chunk_progress, index * share, share))
            for index, model in enumerate(models)
        ]
        return list(zip(*records_by_model, strict=True))

    rows_per_chunk = min(model.predictor.rows_per_chunk for model in models)
    for row, records in _map_rows(predict_all, table, progress, rows_per_chunk):
        yield [replace(row, record=record) for record in records or [None] * len(models)]


def rank_rows(
    model: Model, table: InputTable, query: str, progress: ProgressCallback
) -> Iterator[ResultRow]:
    """Yield the rows in file order, each with its similarity to `query` and its 1-based `rank`.

    The rows are streamed twice, so that only the scores are held in memory.
    """
    embedder = model.get_embedder()
    if not has_words(query):
        raise UserError("formats.empty_query")
    score_texts = partial(embedder.score_against_query, query)
    scores = np.fromiter((score for _, score in _map_rows(score_texts, table, progress)), float)
    ranks = np.argsort(np.argsort(-scores, kind="stable")) + 1  # a missing score (NaN) sorts last
    for row, score, rank in zip(table.read_rows(), scores.tolist(), ranks.tolist(), strict=True):
        has_score = not np.isnan(score)
        record = SentencePair(query, str(row.model_input), score if has_score else None)
        yield replace(
            row,
            record=None if row.error_message else record,
            extra_fields={"rank": rank if has_score else None},
        )


def find_duplicate_rows(
    model: Model,
    table: InputTable,
    progress: ProgressCallback,
    min_similarity: float = DUPLICATE_THRESHOLD,
) -> Iterator[ResultRow]:
    """Yield each row paired with the most similar earlier row.

    `duplicate_of` is that row's location if their similarity is at least `min_similarity`, so a
    first occurrence is never a duplicate.
    """
    embedder = model.get_embedder()
    if table.row_count > MAX_DUPLICATE_SEARCH_ROWS:
        raise UserError(
            "formats.too_many_duplicate_candidates",
            path=table.path,
            row_count=table.row_count,
            max_rows=MAX_DUPLICATE_SEARCH_ROWS,
        )
    embedded_rows = list(_map_rows(embedder.embed_or_none, table, progress))
    neighbors = embedder.find_nearest_previous([vector for _, vector in embedded_rows])
    for (row, _), neighbor in zip(embedded_rows, neighbors, strict=True):
        record = SentencePair("", str(row.model_input))
        duplicate_of = None
        if neighbor:
            neighbor_index, similarity = neighbor
            neighbor_row, _ = embedded_rows[neighbor_index]
            record = SentencePair(str(neighbor_row.model_input), record.sentence2, similarity)
            if similarity >= min_similarity:
                duplicate_of = neighbor_row.location
        yield replace(
            row,
            record=None if row.error_message else record,
            extra_fields={"duplicate_of": duplicate_of},
        )


def _map_rows[Output](
    function: Callable[[list[Any], ProgressCallback], list[Output]],
    table: InputTable,
    progress: ProgressCallback,
    rows_per_chunk: int = Predictor.rows_per_chunk,
) -> Iterator[tuple[ResultRow, Output | None]]:
    """Yield each row with its output, or None if it is invalid. All ranks share each chunk."""
    world_size = distributed.get_world_size()
    chunks = chunk_by_length(
        table.read_rows(),
        _count_input_characters,
        _CHARACTERS_PER_CHUNK * world_size,
        rows_per_chunk * world_size,
    )
    done_count = 0
    for chunk in chunks:
        chunk_progress = scale_progress(
            progress, done_count / table.row_count, len(chunk) / table.row_count
        )
        model_inputs = [row.model_input for row in chunk if not row.error_message]
        outputs = iter(distributed.map_across_ranks(function, model_inputs, chunk_progress))
        yield from ((row, None if row.error_message else next(outputs)) for row in chunk)
        done_count += len(chunk)


def _count_input_characters(row: ResultRow) -> int:
    return sum(map(len, get_input_texts(row.model_input or "")))
