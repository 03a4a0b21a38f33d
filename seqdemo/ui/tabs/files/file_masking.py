"""The personal data in an upload: its review, and a preview of the masked rows."""

from dataclasses import dataclass, field
from itertools import islice

from markupsafe import Markup

from seqdemo.data.documents.collection import SOURCE_COLUMN
from seqdemo.i18n import Translator
from seqdemo.inference import rendering
from seqdemo.inference.batch.input_table import InputTable, ResultRow
from seqdemo.inference.masking.folding import PLACEHOLDER_PATTERN
from seqdemo.inference.masking.masker import Masker
from seqdemo.inference.masking.rows import mask_row
from seqdemo.inference.templating import render_macro
from seqdemo.ui.components import masking_review
from seqdemo.ui.components.pagination import Pagination
from seqdemo.ui.events import localize_message

_ROWS_PER_PAGE = 10
_MAX_ROW_CHARACTERS = 20_000  # of the cells that the preview shows for one row


@dataclass
class FileMasking:
    """The values that `masker` found in `table`.

    Attributes:
        page_index: The previewed page of rows.
        review_payload: The review's latest action, which has its page and search.
    """

    table: InputTable
    masker: Masker
    page_index: int = 0
    review_payload: dict[str, str] = field(default_factory=dict)

    def handle_action(self, payload: dict[str, str]) -> None:
        """Apply a button of the review or of the preview's pager.

        Raises:
            UserError: The value to add is invalid, or does not occur in the input.
        """
        if masking_review.handle_review_action(self.masker, payload):
            self.review_payload = payload
        elif "page" in payload:
            self.page_index = int(payload["page"])

    def render_html(self, translator: Translator) -> Markup:
        """Render the review of the values, and a page of the masked rows."""
        pagination = Pagination.create(self.table.row_count, _ROWS_PER_PAGE, self.page_index)
        item_slice = pagination.item_slice
        rows = islice(self.table.read_rows(), item_slice.start, item_slice.stop)
        return render_macro(
            "files",
            "masking",
            review=masking_review.render_review(self.masker, translator, self.review_payload),
            rows=[_render_row(mask_row(self.masker, row), translator) for row in rows],
            page_index=pagination.page_index,
            page_count=pagination.page_count,
            translator=translator,
        )


def _render_row(row: ResultRow, translator: Translator) -> Markup:
    """Render the location and all cells of the masked `row`, with the placeholders highlighted."""
    cells = {
        name: cell
        for name, cell in row.cells.items()
        if cell not in (None, "") and not (name == SOURCE_COLUMN and row.source)
    }
    lines = [f"{name}: {cell}" if len(cells) > 1 else str(cell) for name, cell in cells.items()]
    if row.error_message:
        lines.append(localize_message(row.error_message, translator))
    text = rendering.truncate_text("\n".join(lines), _MAX_ROW_CHARACTERS)
    hues = masking_review.get_type_hues()
    segments: list[tuple[str, int | None]] = []
    offset = 0
    for match in PLACEHOLDER_PATTERN.finditer(text):
        segments += [(text[offset : match.start()], None), (match[0], hues[match["type"]])]
        offset = match.end()
    return render_macro(
        "files",
        "masked_row",
        location=localize_message(row.location, translator),
        segments=[*segments, (text[offset:], None)],
    )
