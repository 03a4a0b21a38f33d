"""Recognize token-level corpora in files whose suffix suggests a table or plain text."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import regex

from seqdemo.data.formats import conll
from seqdemo.data.formats.conll_sentences import parse_sentences
from seqdemo.data.formats.field_paths import (
    ENTITY_TAG_KEYS,
    SPAN_LIST_KEYS,
    TOKEN_KEYS,
    WORD_TAG_KEYS,
)
from seqdemo.data.formats.inline_spans import has_inline_spans
from seqdemo.data.formats.rows import (
    TEXT_KEYS,
    ReadOptions,
    RowStream,
    SourceRow,
    create_line_location,
    normalize_column_name,
)
from seqdemo.data.formats.streams import SAMPLE_CHARACTERS, read_lines
from seqdemo.data.formats.token_tags import has_scheme_prefixes
from seqdemo.data.tag_schemes import parse_tag

_MAX_HEADER_SEARCH_LINES = 10
_MAX_SAMPLE_LINES = 2000
_MIN_MATCHING_FRACTION = 0.9  # a corpus may have a few invalid lines, which its reader reports
# O, NOUN, PRP$, NNG+JKS, B-person, and the punctuation that is its own tag in the Penn Treebank.
_TAG_PATTERN = regex.compile(r"[A-Z][A-Z\d$+_-]*|[BIESLU][-_]\S+|\S+[-_][BIESLU]|[^\w\s]+|_")
_LIST_CELL_PATTERN = regex.compile(r"""[\t,;]"?\[[\[\]({'"]""")
_HEADER_LABEL_KEYS = frozenset(SPAN_LIST_KEYS + ENTITY_TAG_KEYS + WORD_TAG_KEYS)


def detect_token_reader(
    path: Path, options: ReadOptions
) -> Callable[[Path, ReadOptions], RowStream] | None:
    """Return the reader for a file with tags per token, or None if it is a table or plain text."""
    has_named_column = any(
        name and not name.isdecimal() for name in (options.text_column, options.label_column)
    )
    if options.takes_pairs or has_named_column or options.header_row is not None:
        return None
    if not options.expects_token_tags and (options.labeled or options.format):
        return None
    lines = list(_read_sample_lines(path))
    if any(map(_is_header, lines[:_MAX_HEADER_SEARCH_LINES])):
        return None
    if _has_tagged_sentences(lines):
        return read_tagged_sentences
    if _has_token_lines(lines):
        return conll.read_conll
    # The CoNLL reader also accepts unusual tags, and its error explains the expected layouts.
    sample_text = "".join(lines)
    has_spans = has_inline_spans(sample_text) or _LIST_CELL_PATTERN.search(sample_text)
    return conll.read_conll if options.labeled and not has_spans else None


def is_conll(path: Path) -> bool:
    """Return whether `path` has one token and its tags per line."""
    return _has_token_lines(list(_read_sample_lines(path)))


def read_tagged_sentences(path: Path, options: ReadOptions) -> RowStream:
    """Read lines that have a sentence, a tab, and one tag per word, as KoBERT-NER's do."""

    def build_row(line_number: int, line: str) -> SourceRow:
        text, _, tags = line.rstrip("\r\n").partition("\t")
        cells = {"text": text, "tags": tags}
        fields = {options.text_keys[0][0]: text, options.spans_key: tags}
        return SourceRow(create_line_location(line_number), fields, cells)

    lines = enumerate(read_lines(path), 1)
    return RowStream(build_row(line_number, line) for line_number, line in lines if line.strip())


def _read_sample_lines(path: Path) -> Iterator[str]:
    remaining_characters = SAMPLE_CHARACTERS
    for line in islice(read_lines(path), _MAX_SAMPLE_LINES):
        yield line[:SAMPLE_CHARACTERS]
        remaining_characters -= len(line)
        if remaining_characters <= 0:
            return


def _is_header(line: str) -> bool:
    """Return whether `line` names both a column of texts or tokens, and one of labels."""
    names = {normalize_column_name(cell.strip('"\r\n')) for cell in regex.split(r"[\t,;]", line)}
    has_names = names & {*TEXT_KEYS, *TOKEN_KEYS} and names & _HEADER_LABEL_KEYS
    return bool(has_names) and not line.startswith("## ")  # KLUE lists its columns in a comment


def _is_frequent(matches: list[bool]) -> bool:
    return bool(matches) and sum(matches) >= _MIN_MATCHING_FRACTION * len(matches)


def _is_tag(cell: str) -> bool:
    return _TAG_PATTERN.fullmatch(cell) is not None


def _has_tagged_sentences(lines: list[str]) -> bool:
    """Return whether most lines have several words, a tab, and several tags."""
    rows = [[cell.split() for cell in line.split("\t")] for line in lines if line.strip()]
    match_count = sum(
        len(row) == 2 and len(row[0]) == len(row[1]) > 1 and all(map(_is_tag, row[1]))
        for row in rows
    )
    return match_count > 0 and 2 * match_count >= len(rows)


def _has_token_lines(lines: list[str]) -> bool:
    """Return whether the lines have one token each, and a column of tags.

    A table of single words and codes differs in having neither O tags nor blank lines.
    """
    sentences = list(parse_sentences(lines))
    tokens = [cells for sentence in sentences for cells in sentence.tokens]
    if not _is_frequent([len(cells) == len(tokens[0]) and " " not in cells[0] for cells in tokens]):
        return False
    has_blocks = 1 < len(sentences) < len(tokens)
    for index in range(1, min(len(tokens[0]), conll.MAX_COLUMNS)):
        tags = conll.get_column(tokens, index)
        has_entity_tags = has_scheme_prefixes(tags) and any(
            parse_tag(tag)[0] == "O" for tag in tags
        )
        has_word_tags = has_blocks and any(map(str.isupper, tags))
        if (has_entity_tags or has_word_tags) and _is_frequent([*map(_is_tag, tags)]):
            return True
    return False
