"""Inline span annotations such as <삼성전자:OG>, which are easy to type in a spreadsheet."""

from typing import Any

import regex

from seqdemo.data.formats.streams import SAMPLE_CHARACTERS
from seqdemo.errors import UserError

# A label starts with no digit and contains no "/" or "@", so <3:30> and <https://…> stay text.
_ANNOTATION_PATTERN = regex.compile(r"<([^<>\n]+|[<>])[:：] ?([^<>:：/@\s\d][^<>:：/@\n]{0,39})>")
# The lookbehind follows the rest of its branch. Before it, it would rescan the text at each colon.
_INCOMPLETE_ANNOTATION_PATTERN = regex.compile(
    r"<[^<>:]++:\p{L}++(?![^<>]*+>)|:\p{L}++>(?<!<[^<>]*>)|<[^<>]{2,}+(?<=:)>"
)
# A token of a CoNLL file can match by chance, so one annotated line is not enough.
_MIN_ANNOTATED_LINES_PERCENT = 10


def has_inline_spans(text: str) -> bool:
    """Return whether enough of the first lines of `text` have an annotation."""
    lines = [line for line in text[:SAMPLE_CHARACTERS].split("\n") if line.strip()]
    annotated_count = sum(_ANNOTATION_PATTERN.search(line) is not None for line in lines)
    return 100 * annotated_count > _MIN_ANNOTATED_LINES_PERCENT * len(lines)


def parse_inline_spans(
    annotated_text: str, require_all_words: bool
) -> tuple[str, list[dict[str, Any]]]:
    """Return the text without its annotations, and the spans as dicts.

    Raises:
        UserError: An annotation is incomplete, or `require_all_words` is set and only some of
            the words are annotated.
    """
    # The result cycles through unannotated text, a span's text and its label.
    segments = _ANNOTATION_PATTERN.split(annotated_text)
    gaps = segments[::3]
    span_texts = segments[1::3]
    labels = segments[2::3]
    for gap in gaps:
        if match := _INCOMPLETE_ANNOTATION_PATTERN.search(gap):
            raise UserError("formats.incomplete_annotation", annotation=match[0])
        if require_all_words and labels and gap.strip():
            raise UserError("formats.untagged_word", word=gap.strip())
    parts = [gaps[0]]
    offset = len(gaps[0])
    spans = []
    for span_text, label, gap in zip(span_texts, labels, gaps[1:], strict=True):
        spans.append({"start": offset, "end": offset + len(span_text), "label": label})
        parts += [span_text, gap]
        offset += len(span_text) + len(gap)
    return "".join(parts), spans
