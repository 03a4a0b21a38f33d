"""Token-per-line files: CoNLL in any tag scheme, Naver's three columns and KLUE's characters."""

import unicodedata
from collections.abc import Iterable
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

import regex

from seqdemo.data.formats import conllu
from seqdemo.data.formats.columns import build_numbered_layout, parse_column_number
from seqdemo.data.formats.conll_sentences import (
    ConllSentence,
    format_json_comment,
    format_text_comments,
    read_sentences,
)
from seqdemo.data.formats.rows import LayoutError, ReadOptions, RowStream, SourceRow
from seqdemo.data.formats.streams import check_writable_text
from seqdemo.data.formats.token_tags import TagScheme, has_scheme_prefixes
from seqdemo.data.records import TaggedText
from seqdemo.errors import Message

_MAX_TAG_SET_SIZE = 200  # a column with more distinct values holds words
MAX_COLUMNS = 100  # searched for tags
# A real "_" token is rarer than this.
_MIN_SPACE_LINE_COUNT = 2
_MIN_SPACE_LINE_FRACTION = 0.1
_MAX_SAMPLE_SENTENCES = 2000  # for detecting the columns of an unlabeled file
# A word or number, or any other single grapheme.
_TOKEN_PATTERN = regex.compile(r"(?V1)[\w--[\x1c-\x1f]]+(?:(?<=\d)[.,]\d+)*|(?=[^\s\x1c-\x1f])\X")


def read_conll(path: Path, options: ReadOptions) -> RowStream:
    """Read one row per sentence, detecting the word and tag columns that `options` omits.

    Raises:
        LayoutError: No column holds tags, or a column number is invalid.
    """
    sentences = read_sentences(path)
    sample = list(islice(sentences, None if options.labeled else _MAX_SAMPLE_SENTENCES))
    if not sample:
        return RowStream([])
    tokens = [cells for sentence in sample for cells in sentence.tokens]
    has_conllu_columns = all(len(cells) == conllu.COLUMN_COUNT for cells in tokens)
    if has_conllu_columns and (options.has_word_tags or not options.labeled):
        return conllu.read_conllu(path, options)

    widest_token = max(tokens, key=len)
    if options.text_column:
        word_index = parse_column_number(path, options.text_column, widest_token)
    else:
        word_index = 1 if all(sentence.has_token_ids for sentence in sample) else 0
    tag_index = _select_tag_column(path, tokens, word_index, options)
    sample_tags = [] if tag_index is None else get_column(tokens, tag_index)
    scheme = TagScheme.detect(sample_tags, options.has_word_tags)
    has_space_lines = _has_space_lines(tokens, word_index) and not sample[0].text
    is_character_level = all(len(word) <= 1 for word in get_column(tokens, word_index))
    separator = "" if is_character_level or has_space_lines else " "
    last_index = max(word_index, tag_index or 0)

    def build_row(sentence: ConllSentence) -> SourceRow:
        tags = [] if tag_index is None else get_column(sentence.tokens, tag_index)
        short_lines = (
            index for index, cells in enumerate(sentence.tokens) if len(cells) <= last_index
        )
        invalid_index = next(short_lines, scheme.find_invalid_tag(tags))
        if invalid_index is not None:
            line = " ".join(sentence.tokens[invalid_index])
            return sentence.build_error_row(
                Message("formats.missing_tag", line=line, column=last_index + 1)
            )
        words = [
            " "
            if has_space_lines and _is_space_line(cells, word_index)
            else cells[word_index] or " "
            for cells in sentence.tokens
        ]
        return sentence.build_row(words, [separator] * len(words), scheme.decode(tags))

    layout = build_numbered_layout(widest_token, [word_index], tag_index)
    return RowStream(map(build_row, chain(sample, sentences)), layout)


def get_column(tokens: list[list[str]], index: int) -> list[str]:
    """Return the cell at `index` of each of `tokens` that has one."""
    return [cells[index] for cells in tokens if index < len(cells)]


def _is_space_line(cells: list[str], word_index: int) -> bool:
    """Return whether every cell from the word up to the last is "_". A real "_" has a POS tag."""
    return set(cells[word_index:-1]) == {"_"}


def _has_space_lines(tokens: list[list[str]], word_index: int) -> bool:
    """Return whether each space has a line of its own, as in kmounlp's morpheme corpus."""
    space_count = sum(_is_space_line(cells, word_index) for cells in tokens)
    return space_count >= max(_MIN_SPACE_LINE_COUNT, _MIN_SPACE_LINE_FRACTION * len(tokens))


def _select_tag_column(
    path: Path, tokens: list[list[str]], word_index: int, options: ReadOptions
) -> int | None:
    """Return the tag column's index, or None if `options` asks for no labels.

    The conventional order of the columns is lemmas, POS tags, chunks, entities.
    """
    widest_token = max(tokens, key=len)
    if not options.labeled:
        return None
    if options.label_column:
        return parse_column_number(path, options.label_column, widest_token)
    indexes = range(word_index + 1, min(len(widest_token), MAX_COLUMNS))
    if options.has_word_tags:
        candidates = [index for index in indexes if _has_word_tags(tokens, word_index, index)][:1]
    else:
        columns = {index: get_column(tokens, index) for index in indexes}
        candidates = [
            index
            for index, tags in columns.items()
            if has_scheme_prefixes(tags) or set(tags) == {"O"}
        ] or [
            index
            for index, tags in columns.items()
            if 2 * tags.count("O") > len(tags) or set(tags) <= {"B", "I", "O"}
        ]
    if not candidates:
        layout = build_numbered_layout(widest_token, [word_index])
        raise LayoutError("formats.tag_column_not_found", layout, path=path)
    return candidates[-1]


def _has_word_tags(tokens: list[list[str]], word_index: int, index: int) -> bool:
    """Return whether column `index` has neither lemmas, numbers, placeholders nor chunk tags."""
    pairs = [(cells[word_index], cells[index]) for cells in tokens if index < len(cells)]
    tags = [tag for _, tag in pairs]
    # A Korean word has one tag per morpheme, as in NNG+JKS.
    tag_set = {part for tag in tags for part in tag.split("+")}
    other_count = sum(
        tag in ("_", "-", "") or tag.isdecimal() or _is_lemma(word, tag) for word, tag in pairs
    )
    return (
        2 * other_count <= len(tags)
        and len(tag_set) <= _MAX_TAG_SET_SIZE
        and not has_scheme_prefixes(tags)
    )


def _is_lemma(word: str, cell: str) -> bool:
    """Return whether `cell` starts as `word` does, and is not an uppercase tag or punctuation."""
    # Conjugation changes a Korean syllable, but rarely its first jamo.
    initials = {unicodedata.normalize("NFD", text[:1].lower())[:1] for text in (word, cell)}
    return len(initials) == 1 and cell[:1].isalpha() and not cell.isupper()


def write_conll(rows: Iterable[tuple[dict[str, Any], TaggedText]], path: Path) -> None:
    """Write records so that `read_conll` returns the same texts and spans.

    Word tags are written as CoNLL-U, and other spans as BIO tags.

    Args:
        rows: Each record, after the metadata for its `# row` comment.
        path: The destination.
    """
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for row_number, (metadata, record) in enumerate(rows, 1):
            lines = []
            if metadata or not record.text.strip():
                lines.append(f"# row = {format_json_comment(metadata)}")
            if record.sentences is None:
                lines += _format_bio_lines(record)
            else:
                lines += conllu.format_conllu_lines(record, row_number)
            content = unicodedata.normalize("NFC", "".join(f"{line}\n" for line in lines))
            labels = " ".join(span.label for span in record.spans)
            check_writable_text(path, row_number, content)
            check_writable_text(path, row_number, labels, "\t\r\n")
            file.write(content)


def _format_bio_lines(record: TaggedText) -> list[str]:
    """Return one line per token. Span boundaries split words, as between a name and a particle."""
    span_offsets = (offset for span in record.spans for offset in (span.start, span.end))
    lines = []
    # Segments alternate between the text outside spans and the spans.
    for index, (start, end) in enumerate(pairwise([0, *span_offsets, len(record.text)])):
        label = record.spans[index // 2].label if index % 2 else None
        words = record.text[start:end].split()
        tokens = [token for word in words for token in _TOKEN_PATTERN.findall(word)]
        for token_index, token in enumerate(tokens):
            prefix = "I" if token_index else "B"
            lines.append(f"{token}\t{prefix}-{label}" if label else f"{token}\tO")
    return [*format_text_comments(record.text, record.text), *lines, ""] if lines else []
