"""Selection of a table's text and label columns, by option, by name or by their cells."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from seqdemo.data.formats.column_profiles import (
    LABEL_NAME_HINTS,
    TEXT_NAME_HINTS,
    CellType,
    ColumnProfile,
    has_name_hint,
)
from seqdemo.data.formats.label_studio import METADATA_KEYS
from seqdemo.data.formats.rows import LayoutError, ReadOptions, TableLayout, normalize_column_name

_NAME_HINT_WEIGHT = 4  # a hinted column outranks others with up to this many times its text
_EXPORTED_RESULT_PREFIX = "predicted"


@dataclass(frozen=True)
class Column:
    """One column of a table.

    Attributes:
        index: Its 0-based position.
        name: Its unique name: its header cell, or its 1-based number if there is no header.
        key: Its normalized header cell; empty if it has none.
        profile: The statistics of its cells.
    """

    index: int
    name: str
    key: str
    profile: ColumnProfile


def find_column(columns: list[Column], name: str) -> Column | None:
    """Return the column that the user calls `name`, which may be its 1-based number."""
    key = normalize_column_name(name)
    matches = [column for column in columns if column.name == name]
    matches += [column for column in columns if normalize_column_name(column.name) == key]
    matches += [column for column in columns if str(column.index + 1) == key]
    return matches[0] if matches else None


def find_named_columns(columns: list[Column], keys: Iterable[str]) -> list[Column]:
    """Return the columns whose normalized name is one of `keys`, in the order of `keys`."""
    return [column for key in keys for column in columns if column.key == key]


def infer_text_columns(
    columns: list[Column], selected: list[Column | None], options: ReadOptions
) -> list[Column] | None:
    """Replace each None in `selected` with a column, or return None if too few have text.

    A usual name takes precedence, unless its column holds numbers or categories while another
    holds prose. The remaining texts are the columns with the most text, in the table's order.
    """
    # Both sentences of a pair are inferred, so that selecting one does not move the other.
    text_count = 2 if options.takes_pairs else 1
    has_prose = any(column.profile.is_prose for column in columns)
    plausible = [column for column in columns if not has_prose or _can_hold_text(column)]
    named = []
    for keys in ReadOptions(options.task).text_keys:
        named += find_named_columns(plausible, keys)[:1]
    candidates = [column for column in columns if column.profile.has_letters]
    candidates = [
        column
        for column in candidates
        if column not in named and (column.profile.is_prose or column.key not in options.label_keys)
    ]
    candidates.sort(key=lambda column: _rank_text_column(column, options), reverse=True)
    inferred = (named + candidates)[:text_count]
    if len(named) < text_count:
        inferred.sort(key=lambda column: column.index)
    texts = []
    for position, column in enumerate(selected):
        default_position = position if options.takes_pairs else 0
        if column is None and default_position >= len(inferred):
            return None
        texts.append(column or inferred[default_position])
    return texts


def _can_hold_text(column: Column) -> bool:
    profile = column.profile
    return column.key == "text" or (profile.has_words and not profile.is_categorical)


def _rank_text_column(column: Column, options: ReadOptions) -> tuple[bool, bool, float]:
    profile = column.profile
    weight = _NAME_HINT_WEIGHT if has_name_hint(column.name, TEXT_NAME_HINTS) else 1
    is_annotated = options.expects_spans and profile.has_inline_spans
    return is_annotated, profile.has_words, weight * profile.distinct_word_count


def rank_label_columns(columns: list[Column], options: ReadOptions) -> list[Column]:
    """Return those of the non-text `columns` that could hold labels, the most likely first."""
    columns = [
        column
        for column in columns
        if column.key not in METADATA_KEYS and not column.key.startswith(_EXPORTED_RESULT_PREFIX)
    ]
    candidates = [column for column in columns if _can_hold_labels(column.profile)]
    if options.takes_pairs:
        scored = [column for column in columns if column.profile.has_pair_labels]
        # Whole numbers from 0 to 5 can also be folds or counts.
        return sorted(scored, key=lambda column: column.profile.has_only_integers) or candidates
    varying = [column for column in candidates if len(column.profile.value_counts) > 1]
    hinted = [column for column in varying if has_name_hint(column.name, LABEL_NAME_HINTS)]
    return sorted(
        hinted or varying or candidates,
        key=lambda column: (column.profile.is_sparse, len(column.profile.value_counts)),
    )


def _can_hold_labels(profile: ColumnProfile) -> bool:
    if profile.cell_type in (None, CellType.DATE, CellType.JSON) or profile.is_prose:
        return False
    return not profile.is_identifier


def build_numbered_layout(
    first_row: list[str], text_indexes: Iterable[int] = (), label_index: int | None = None
) -> TableLayout:
    """Return the layout of a file without a header, which names columns by 1-based number."""
    return TableLayout(
        {str(number): cell for number, cell in enumerate(first_row, 1)},
        [str(index + 1) for index in text_indexes],
        None if label_index is None else str(label_index + 1),
    )


def parse_column_number(path: Path, number: str, first_row: list[str]) -> int:
    """Convert the 1-based column `number` to an index into `first_row`.

    Raises:
        LayoutError: `number` is not an integer, or is out of range.
    """
    if not number.isdecimal() or not 1 <= int(number) <= len(first_row):
        raise LayoutError(
            "formats.invalid_column_number",
            build_numbered_layout(first_row),
            path=path,
            number=number,
            column_count=len(first_row),
            first_row=[*map(repr, first_row)],
        )
    return int(number) - 1
