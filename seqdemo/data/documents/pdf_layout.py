"""Reconstruction of paragraphs from the positioned lines of a PDF.

A break is removed where the geometry shows that the line was wrapped. The others are classified by
their wording, as those of pasted text are.
"""

from dataclasses import dataclass
from itertools import pairwise

import regex

from seqdemo.data.documents.document import CELL_SEPARATOR, PARAGRAPH_SEPARATOR
from seqdemo.data.documents.pdf_lines import Line, Page
from seqdemo.data.documents.word_breaks import WrappedLine, join_wrapped_lines
from seqdemo.data.line_wrapping import FILLER, unwrap_lines

# Lengths in font sizes.
_MAX_LINE_PITCH = 2.6  # double spacing is about 2.3
_MIN_COLUMN_WIDTH = 8
_MARGIN_TOLERANCE = 1.5
_INDENT_TOLERANCE = 4

_MARGIN_TOLERANCE_FRACTION = 0.15  # of the width, for text that was wrapped by character count
_FONT_SIZE_TOLERANCE = 0.08
_MIN_PARAGRAPH_PITCH_RATIO = 1.25  # to the smallest pitch in the block
_MIN_FULL_WIDTH_FRACTION = 0.6  # of the page
_MAX_INTERRUPTING_BLOCKS = 8  # footnotes, footers and headers between the parts of a paragraph
_LIST_MARKER_PATTERN = regex.compile(r"[-*–·ㆍㅇo]\s|[•※①-⑳■-◿\p{Co}]|\(?\d{1,2}[.)]\s")
_SENTENCE_END_PATTERN = regex.compile(r"""(?r)(?<!\b\p{Lu}\p{Ll}?)[.!?。]["'’”)]*""")


@dataclass
class _Block:
    """Lines of one font size below one another, and their column's right `margin` if known."""

    lines: list[Line]
    page_index: int
    margin: float | None = None


def join_pages(pages: list[Page]) -> str:
    """Return the text of `pages`, with wrapped lines joined across columns and pages too."""
    blocks = [block for index, page in enumerate(pages) for block in _find_blocks(page, index)]
    lines: list[WrappedLine] = []
    for index, block in enumerate(blocks):  # `_move_continuation` reorders the later blocks
        is_continued = _move_continuation(blocks, index)
        separators = _find_separators(block)
        if is_continued:
            separators.append(None)
        elif index + 1 < len(blocks) and blocks[index + 1].lines[0].follows_cell:
            separators.append(CELL_SEPARATOR)
        else:
            separators.append(PARAGRAPH_SEPARATOR)
        lines += [
            WrappedLine(line.text, line.ends_with_space, separator)
            for line, separator in zip(block.lines, separators, strict=True)
        ]
    text = unwrap_lines(join_wrapped_lines(lines).strip())
    return text.replace(FILLER, "").replace("\u2029", "\n")


def _find_blocks(page: Page, page_index: int) -> list[_Block]:
    blocks: list[_Block] = []
    for line in page.lines:
        if blocks and _is_next_line(blocks[-1].lines[-1], line):
            blocks[-1].lines.append(line)
        else:
            blocks.append(_Block([line], page_index))
    columns = list(filter(_has_even_margin, blocks))
    margins_by_left = {round(_get_left(column)): _get_right(column) for column in columns}
    for block in blocks:
        block.margin = _find_margin(block, margins_by_left, page.width)
    return blocks


def _is_next_line(before: Line, after: Line) -> bool:
    return (
        not after.follows_cell
        and _has_same_font_size(before, after)
        and 0 < before.baseline - after.baseline < _MAX_LINE_PITCH * before.font_size
        and after.left < before.right
        and before.left < after.right + _INDENT_TOLERANCE * before.font_size
    )


def _has_same_font_size(line: Line, other: Line) -> bool:
    return abs(line.font_size - other.font_size) <= _FONT_SIZE_TOLERANCE * line.font_size


def _get_left(block: _Block) -> float:
    return min(line.left for line in block.lines)


def _get_right(block: _Block) -> float:
    return max(line.right for line in block.lines)


def _is_full(before: Line, after: Line, margin: float) -> bool:
    """Return whether the first word of `after` would have reached `margin` on the line `before`."""
    tolerance = max(
        _MARGIN_TOLERANCE * before.font_size, _MARGIN_TOLERANCE_FRACTION * (margin - before.left)
    )
    return before.right + after.first_word_width + tolerance > margin


def _has_even_margin(block: _Block) -> bool:
    """Return whether `block` is wide enough for prose, and most of its lines are full."""
    right = _get_right(block)
    full_count = sum(_is_full(before, after, right) for before, after in pairwise(block.lines))
    is_wide = right - _get_left(block) >= _MIN_COLUMN_WIDTH * block.lines[0].font_size
    has_prose = any(line.text.count(" ") > 2 for line in block.lines)
    return is_wide and has_prose and full_count >= max(2, (len(block.lines) - 1) / 2)


def _find_margin(
    block: _Block, margins_by_left: dict[int, float], page_width: float
) -> float | None:
    """Return the right margin of `block`: its own, or that of a column with the same left edge."""
    left = _get_left(block)
    right = _get_right(block)
    if _has_even_margin(block):
        return right
    tolerance = _INDENT_TOLERANCE * block.lines[0].font_size
    column_margins = [
        margin
        for column_left, margin in margins_by_left.items()
        if abs(column_left - left) <= tolerance and margin > right - tolerance
    ]
    is_full_width = right - left >= _MIN_FULL_WIDTH_FRACTION * page_width
    return min(column_margins, default=right if is_full_width else None)


def _find_separators(block: _Block) -> list[str | None]:
    """Return the separator after each line but the last, or None where the line is wrapped."""
    pairs = list(pairwise(block.lines))
    min_pitch = min((before.baseline - after.baseline for before, after in pairs), default=0)
    separators: list[str | None] = []
    for before, after in pairs:
        if before.baseline - after.baseline > _MIN_PARAGRAPH_PITCH_RATIO * min_pitch:
            separators.append(PARAGRAPH_SEPARATOR)
        else:
            separators.append(None if _is_wrapped(block, before, after) else "\n")
    return separators


def _is_wrapped(block: _Block, before: Line, after: Line) -> bool:
    return (
        block.margin is not None
        and _is_full(before, after, block.margin)
        and not _LIST_MARKER_PATTERN.match(after.text)
    )


def _move_continuation(blocks: list[_Block], index: int) -> bool:
    """Move the block that continues `blocks[index]` in another column or page to `index + 1`.

    Returns:
        Whether there is such a block. The footnotes, footers and headers that interrupted the
        paragraph then follow it.
    """
    block = blocks[index]
    last_line = block.lines[-1]
    if block.margin is None or _SENTENCE_END_PATTERN.match(last_line.text):
        return False
    for offset, candidate in enumerate(blocks[index + 1 : index + 2 + _MAX_INTERRUPTING_BLOCKS], 1):
        first_line = candidate.lines[0]
        if not _has_same_font_size(last_line, first_line) or _is_label(candidate):
            continue
        is_next_column = first_line.baseline > last_line.baseline and (
            first_line.left > block.margin and candidate.margin is not None
        )
        is_next_page = candidate.page_index > block.page_index
        if (is_next_column or is_next_page) and _is_wrapped(block, last_line, first_line):
            blocks.insert(index + 1, blocks.pop(index + offset))
            return True
        return False
    return False


def _is_label(block: _Block) -> bool:
    """Return whether `block` may be a header or page number: one short line, and no sentence."""
    line = block.lines[0]
    is_full = block.margin is not None and line.right > block.margin - line.first_word_width
    return len(block.lines) == 1 and not is_full and not _SENTENCE_END_PATTERN.match(line.text)
