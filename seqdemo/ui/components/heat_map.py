"""Heat maps as HTML tables, which reflow on a phone and look the same in a saved file."""

from collections.abc import Callable, Sequence

from markupsafe import Markup

from seqdemo.inference import rendering
from seqdemo.inference.templating import render_macro

_MAX_ANNOTATED_COLUMNS = 20  # a wider table has its values in tooltips only
_MAX_ROW_LABEL_CHARACTERS = 200
# Column labels are vertical if all three limits are exceeded.
_MAX_WIDE_COLUMNS = 4
_MAX_SHORT_LABEL_CHARACTERS = 3
_MAX_HORIZONTAL_HEADER_CHARACTERS = 40


def render_heat_map(
    row_labels: list[str],
    column_labels: list[str],
    values: Sequence[Sequence[float | None]],
    max_value: float,
    format_value: Callable[[float], str],
) -> Markup:
    """Render a table with numbered rows, whose cells are tinted by their values.

    Args:
        row_labels: The label of each row.
        column_labels: The label of each column.
        values: The values by row and column. None leaves a cell empty.
        max_value: The upper end of the color scale, which starts at 0.
        format_value: Returns the text of a value.
    """

    def build_cell(value: float | None) -> tuple[str, float]:
        return ("", 0) if value is None else (format_value(value), value / max_value)

    rows = [
        (rendering.truncate_text(label, _MAX_ROW_LABEL_CHARACTERS), list(map(build_cell, row)))
        for label, row in zip(row_labels, values, strict=True)
    ]
    label_length = max(map(len, column_labels))
    has_long_labels = (
        len(column_labels) > _MAX_WIDE_COLUMNS
        and label_length > _MAX_SHORT_LABEL_CHARACTERS
        and label_length * len(column_labels) > _MAX_HORIZONTAL_HEADER_CHARACTERS
    )
    return render_macro(
        "analysis",
        "heat_map",
        column_labels=column_labels,
        rows=rows,
        is_annotated=len(column_labels) <= _MAX_ANNOTATED_COLUMNS,
        has_long_labels=has_long_labels,
        scale=[format_value(value) for value in (0, max_value)],
    )
