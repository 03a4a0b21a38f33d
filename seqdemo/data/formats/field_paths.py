"""The fields in which annotation tools and corpora store texts and labels.

Supporting another JSON export usually needs only another path here. Field names are normalized
as column names are, and each tuple is in order of precedence.
"""

import ast
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import regex

from seqdemo.data.formats.rows import normalize_column_name

Fields = dict[str, Any]

# Rows that are nested in one JSON object. "*" stands for each item of a list.
ROW_PATHS = (
    "document.*.sentence.*",  # NIKL's annotated corpora
    "document.*.paragraph.*",  # NIKL's written corpora
    "document.*.utterance.*",  # NIKL's spoken corpora
    "annotations.*",  # spaCy's training pairs, beside a list of classes
    "data.*",
)
# Fields of a row, which apply after the names in `rows`.
EXTRA_TEXT_KEYS = ("form", "data")  # NIKL; doccano 1.3 to 1.5
EXTRA_LABEL_KEYS = ("accept", "cats", "labels")  # Prodigy; spaCy; KLUE-STS and doccano 1.0
SPAN_LIST_KEYS = ("spans", "entities", "ents", "ne", "label", "labels", "annotations")
TOKEN_KEYS = ("tokens", "words", "wordform", "token", "word", "form", "토큰", "단어", "어절")
_GENERIC_TAG_KEYS = ("tags", "tag", "labels", "label", "태그", "라벨", "레이블")
ENTITY_TAG_KEYS = ("nertags", "nertag", "ner", "entities", "entity", "개체명", *_GENERIC_TAG_KEYS)
WORD_TAG_KEYS = ("upos", "postags", "postag", "pos", "품사", *_GENERIC_TAG_KEYS)
SENTENCE_ID_KEYS = ("sentence#", "sentenceid", "sentid", "sentenceidx", "문장번호", "sentence")
# Fields of a span, by their name in a seqdemo record.
SPAN_FIELD_KEYS = {
    "start": ("start", "startoffset", "begin"),
    "end": ("end", "endoffset"),
    "label": ("label", "labels", "type"),
    "text": ("text", "form"),
}

_MAX_PYTHON_LITERAL_CHARACTERS = 100_000  # its syntax tree needs far more memory than JSON
_STRUCTURED_CELL_PATTERN = regex.compile(r"""\s*(?:\[\s*[\[\]({"'\d]|\{\s*["'])""")
_LIST_ITEM = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\d++)"""
_FLAT_LIST_PATTERN = regex.compile(rf"\s*+\[\s*+(?:({_LIST_ITEM})[,\s]*+)*+\]\s*+")


def normalize_fields(cells: Fields) -> Fields:
    """Return `cells` by normalized name."""
    return {normalize_column_name(name): cell for name, cell in cells.items()}


def find_key(fields: Fields, keys: tuple[str, ...]) -> str | None:
    """Return the first of `keys` that `fields` has."""
    return next(filter(fields.__contains__, keys), None)


def select_values(value: Any, path: str) -> Iterator[Any]:
    """Yield each value at the dotted `path` below `value`. A missing field yields nothing."""
    name, _, remaining_path = path.partition(".")
    if not name:
        yield value
    elif name == "*" and isinstance(value, list):
        for item in value:
            yield from select_values(item, remaining_path)
    elif isinstance(value, dict) and name in value:
        yield from select_values(value[name], remaining_path)


def decode_cell(cell: Any) -> Any:
    """Return the list or dict that a table's `cell` spells, or else `cell` itself.

    The syntax may be JSON, Python's as pandas writes it, or NumPy's as `datasets` writes it.
    """
    if not isinstance(cell, str) or not _STRUCTURED_CELL_PATTERN.match(cell):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    if len(cell) > _MAX_PYTHON_LITERAL_CHARACTERS:
        return cell
    # NumPy omits the commas, without which Python would concatenate the items.
    flat_list = _FLAT_LIST_PATTERN.fullmatch(cell)
    literal = f"[{','.join(flat_list.captures(1))}]" if flat_list else cell
    with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return ast.literal_eval(literal)
    return cell
