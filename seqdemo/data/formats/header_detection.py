"""Header detection: the header is the early row that is least like the rows below it.

Each cell gets a score, which is positive if it looks like its column's name and negative if it
looks like one of its values. Names are only part of the evidence, so unknown ones work too.
"""

import math
from dataclasses import dataclass
from statistics import median_high

from seqdemo.data.formats.column_profiles import (
    LABEL_NAME_HINTS,
    TEXT_NAME_HINTS,
    CellType,
    ColumnProfile,
    classify_cell,
    count_words,
    get_cell_value,
    has_name_hint,
    profile_columns,
)
from seqdemo.data.formats.inline_spans import has_inline_spans
from seqdemo.data.formats.rows import (
    DOCUMENT_ID_KEYS,
    SCORE_KEYS,
    RawRow,
    ReadOptions,
    is_filled,
    normalize_column_name,
)

MAX_HEADER_SEARCH_ROWS = 30  # title rows may precede the header
_MAX_COMPARED_ROWS = 200
_MAX_DATA_ROWS_ABOVE = 2  # a long title can look like data

# Scores, on a scale like that of log-odds.
_DECISIVE = 6.0
_STRONG = 3.0
_MODERATE = 2.0
_WEAK = 1.0
_MAX_NOVELTY = 4.0  # outweighs a sentence-like name in the text column

_RARE_FRACTION = 0.05
_MAX_NAME_WORDS = 3
_MAX_PROMPT_WORDS = 12
_PROMPT_ENDINGS = ("?", ":")  # a survey's header has its questions


@dataclass(frozen=True)
class HeaderGuess:
    """The outcome of header detection.

    Attributes:
        row_number: The 1-based number of the header row; 0 if there is none.
        is_certain: Whether the evidence is clear.
    """

    row_number: int
    is_certain: bool = True


def detect_header(sample_rows: list[RawRow], options: ReadOptions) -> HeaderGuess:
    """Return the header of the table that starts with `sample_rows`, or that of `options`."""
    if options.header_row is not None:
        return HeaderGuess(options.header_row)
    rows = [row for row in sample_rows[:_MAX_COMPARED_ROWS] if not row.error_message]
    if not rows:
        return HeaderGuess(0)
    width = median_high(map(_count_filled_cells, rows))
    scores: dict[int, float] = {}
    data_row_count = 0
    for index, row in enumerate(rows[:MAX_HEADER_SEARCH_ROWS]):
        # Concatenated files repeat their header.
        rows_below = [other for other in rows[index + 1 :] if other.cells != row.cells]
        # A title fills fewer cells than the header.
        coverage = min(1, _count_filled_cells(row) / width)
        score = coverage * _score_row(row, profile_columns(rows_below), options)
        if not data_row_count or score >= _DECISIVE:
            scores[row.number] = score - _MODERATE * data_row_count
        data_row_count += score < _WEAK and 2 * coverage > 1
        if data_row_count > _MAX_DATA_ROWS_ABOVE:
            break
    row_number = max(scores, key=scores.__getitem__)
    best_score = scores[row_number]
    if best_score >= _WEAK:
        return HeaderGuess(row_number, best_score >= _MODERATE)
    return HeaderGuess(0, best_score <= -_WEAK)


def _count_filled_cells(row: RawRow) -> int:
    return sum(map(is_filled, row.cells))


def _score_row(row: RawRow, profiles: dict[int, ColumnProfile], options: ReadOptions) -> float:
    has_prose = any(profile.is_prose for profile in profiles.values())
    text_keys = {key for keys in options.text_keys + options.text_column_keys for key in keys}
    selected_keys = set(map(normalize_column_name, options.text_columns))
    other_keys = {*options.label_keys, *SCORE_KEYS, *DOCUMENT_ID_KEYS, options.spans_key}
    score = 0.0
    for index, cell in enumerate(row.cells):
        if not (value := get_cell_value(cell)):
            continue
        profile = profiles.get(index, ColumnProfile([], 0))
        key = "" if value.isdecimal() else normalize_column_name(value)
        # In a column of categories beside prose, "review" is a value like any other.
        is_text_column = profile.is_prose or not has_prose or key in selected_keys
        if key and key in text_keys and is_text_column:
            score += _DECISIVE
        elif value in profile.value_counts:
            score -= _STRONG
        elif key in other_keys or key in text_keys:
            score += max(_MODERATE, _score_by_shape(value, profile))
        else:
            score += _score_by_shape(value, profile) + _score_by_hint(value, profile)
    return score


def _score_by_hint(value: str, profile: ColumnProfile) -> float:
    if profile.is_prose:
        is_short = len(value) < 2 * profile.median_length / 3
        return _MODERATE if is_short and has_name_hint(value, TEXT_NAME_HINTS) else 0
    return _WEAK if has_name_hint(value, TEXT_NAME_HINTS + LABEL_NAME_HINTS) else 0


def _score_by_shape(value: str, profile: ColumnProfile) -> float:
    """Compare the type, length and novelty of `value` with the values in `profile`."""
    if has_inline_spans(value):
        return -_STRONG
    cell_type = classify_cell(value)
    is_sentence = count_words(value) > _MAX_NAME_WORDS
    if not profile.values:
        # With no rows to compare, three short names make a header; two could be a labeled text.
        return -_WEAK if is_sentence or cell_type is not CellType.WORDS else 0.4 * _WEAK
    value_count = len(profile.values)
    if not profile.has_words:
        if profile.type_counts[cell_type] > _RARE_FRACTION * value_count:
            return -_WEAK if cell_type is not CellType.WORDS else 0
        return _STRONG if cell_type in (CellType.WORDS, CellType.CODE) else 0
    if not profile.is_prose:
        # The Good-Turing estimate of the probability that a value is new.
        singleton_count = sum(count == 1 for count in profile.value_counts.values())
        novelty = min(_MAX_NOVELTY, -math.log((singleton_count + 1) / (value_count + 1)))
        return -_WEAK if is_sentence and not value.endswith(_PROMPT_ENDINGS) else novelty
    return _score_against_prose(value, profile)


def _score_against_prose(value: str, profile: ColumnProfile) -> float:
    rare_count = _RARE_FRACTION * len(profile.values)
    if value.endswith(_PROMPT_ENDINGS):
        is_rare = sum(other.endswith(_PROMPT_ENDINGS) for other in profile.values) <= rare_count
        return 0 if is_rare else -_MODERATE
    if count_words(value) > _MAX_PROMPT_WORDS:
        return -_MAX_NOVELTY
    if count_words(value) > _MAX_NAME_WORDS or value.endswith((".", "!")):
        return -_MODERATE - _WEAK / 2
    is_shortest = sum(len(other) <= len(value) for other in profile.values) <= rare_count
    is_name_like = count_words(value) < _MAX_NAME_WORDS and 2 * len(value) <= profile.median_length
    if is_shortest and is_name_like:
        return _WEAK * 1.5
    return 0 if is_shortest else -_WEAK
