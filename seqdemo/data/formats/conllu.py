"""CoNLL-U, the Universal Dependencies format, for part-of-speech tags."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import regex

from seqdemo.data.formats.columns import build_numbered_layout, parse_column_number
from seqdemo.data.formats.conll_sentences import (
    SAME_TEXT_COMMENT,
    ConllSentence,
    format_text_comments,
    read_sentences,
)
from seqdemo.data.formats.rows import ReadOptions, RowStream, SourceRow
from seqdemo.data.formats.token_tags import TokenSpan
from seqdemo.data.line_wrapping import FILLER, unwrap_lines
from seqdemo.data.records import Span, TaggedText
from seqdemo.data.spans import slice_tagged_text
from seqdemo.errors import Message, UserError

COLUMN_COUNT = 10
_FORM_INDEX = 1
_LEMMA_INDEX = 2
_UPOS_INDEX = 3
_XPOS_INDEX = 4
_NO_SPACE_AFTER = "SpaceAfter=No"
# A word ("3"), a multiword token ("3-4") or an empty node ("3.1").
_TOKEN_ID_PATTERN = regex.compile(r"[0-9]{1,9}([-.][0-9]{1,9})?")
_HANGUL_PATTERN = regex.compile(r"\p{Hangul}")


def read_conllu(path: Path, options: ReadOptions) -> RowStream:
    """Read one row per text. The tags come from UPOS, unless `options` numbers another column.

    Raises:
        UserError: `options` asks for labels other than word tags.
    """
    if options.labeled and not options.has_word_tags:
        raise UserError("formats.conllu_task_mismatch", path=path)
    first_sentence = next(read_sentences(path), None)
    if first_sentence is None:
        return RowStream([])
    first_token = first_sentence.tokens[0]
    tag_index = _UPOS_INDEX
    if options.label_column:
        tag_index = parse_column_number(path, options.label_column, first_token)
    rows = (_build_row(group, tag_index) for group in _group_by_text(read_sentences(path)))
    return RowStream(rows, build_numbered_layout(first_token, [_FORM_INDEX], tag_index))


def _group_by_text(sentences: Iterator[ConllSentence]) -> Iterator[list[ConllSentence]]:
    group: list[ConllSentence] = []
    for sentence in sentences:
        if group and not (sentence.is_continuation and group[0].whole_text):
            yield group
            group = []
        group.append(sentence)
    yield group


def _build_row(sentences: list[ConllSentence], tag_index: int) -> SourceRow:
    words: list[str] = []
    separators: list[str] = []
    token_spans: list[TokenSpan] = []
    sentence_starts = []
    is_korean = any(
        _HANGUL_PATTERN.search(form)
        for sentence in sentences
        for cells in sentence.tokens
        for form in cells[_FORM_INDEX : _FORM_INDEX + 1]
    )
    for sentence in sentences:
        sentence_starts.append(len(words))
        multiword_end_id = 0
        multiword_separator = ""
        for cells in sentence.tokens:
            token_id = cells[0]
            has_tags = len(cells) > max(tag_index, _XPOS_INDEX)
            if not has_tags or not cells[_FORM_INDEX] or not _TOKEN_ID_PATTERN.fullmatch(token_id):
                return sentence.build_error_row(Message("formats.invalid_conllu"))
            separator = "" if _NO_SPACE_AFTER in cells[-1] else " "
            if "-" in token_id:
                multiword_end_id = int(token_id.partition("-")[2])
                multiword_separator = separator
            elif "." not in token_id:
                word_id = int(token_id)
                if word_id <= multiword_end_id:
                    separator = multiword_separator if word_id == multiword_end_id else ""
                xpos = None if cells[_XPOS_INDEX] == "_" else cells[_XPOS_INDEX]
                morphemes = _parse_morphemes(cells[_LEMMA_INDEX], xpos) if is_korean else None
                attributes = {"label": cells[tag_index], "xpos": xpos, "morphemes": morphemes}
                token_spans.append((len(words), len(words) + 1, attributes))
                words.append(cells[_FORM_INDEX])
                separators.append(separator)
    if not words:
        return sentences[0].build_error_row(Message("formats.empty_sentence"))
    row = sentences[0].build_row(words, separators, token_spans)
    spans = row.fields["spans"]
    row.fields["sentences"] = [
        {"start": spans[start_index]["start"], "end": spans[end_index - 1]["end"]}
        for start_index, end_index in pairwise(dict.fromkeys([*sentence_starts, len(words)]))
    ]
    return row


def _parse_morphemes(lemma: str, xpos: str | None) -> list[dict[str, str]] | None:
    """Pair the parts of a Korean `lemma` and `xpos`, each of which is joined with "+"."""
    tags = xpos.split("+") if xpos else []
    forms = regex.findall(r"(.[^+]*)(?:\+|$)", lemma)  # a form may itself be "+"
    if lemma == "_" or not tags or len(forms) != len(tags):
        return None
    return [{"form": form, "tag": tag} for form, tag in zip(forms, tags, strict=True)]


def format_conllu_lines(record: TaggedText, row_number: int) -> Iterator[str]:
    """Yield the CoNLL-U lines of `record`. `row_number` is the prefix of each `sent_id`."""
    # A word of a hard-wrapped text can contain a line break.
    unwrapped = replace(record, text=unwrap_lines(record.text))
    for sentence_number, (start, end) in enumerate(record.sentences or [], 1):
        sentence = slice_tagged_text(unwrapped, start, end)
        sentence_text = sentence.text.replace(FILLER, "")
        yield f"# sent_id = {row_number}-{sentence_number}"
        if sentence_number == 1:
            yield from format_text_comments(sentence_text, record.text)
        else:
            yield from format_text_comments(sentence_text)
            yield SAME_TEXT_COMMENT
        for word_id, span in enumerate(sentence.spans, 1):
            next_character = unwrapped.text[start + span.end : start + span.end + 1]
            misc = _NO_SPACE_AFTER if next_character.strip() else ""
            form = sentence.text[span.start : span.end]
            yield _format_word(word_id, form.replace(FILLER, "") or form, span, misc)
        yield ""


def _format_word(word_id: int, form: str, span: Span, misc: str) -> str:
    lemma = "+".join(morpheme for morpheme, _ in span.morphemes or ())
    # FEATS, HEAD, DEPREL and DEPS are not predicted.
    cells = [str(word_id), form, lemma, span.label, span.xpos, "", "", "", "", misc]
    return "\t".join(cell or "_" for cell in cells)
