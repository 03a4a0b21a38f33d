"""Validate a row's fields, and convert them to a model input or a gold record."""

import math
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

from seqdemo.data.formats.field_paths import Fields, decode_cell
from seqdemo.data.formats.inline_spans import parse_inline_spans
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.formats.span_offsets import matches_span_text
from seqdemo.data.records import (
    ENTAILMENT_LABELS,
    MAX_SIMILARITY,
    ClassifiedText,
    ModelInput,
    Record,
    SentencePair,
    Span,
    TaggedText,
    get_input_texts,
    parse_morphemes,
)
from seqdemo.data.task_spec import OutputType
from seqdemo.errors import UserError

_MISSING_PAIR_LABELS = ("", "-", "-1")  # NLI corpora use these where annotators disagreed
# A spreadsheet shows these where a formula failed.
_ERROR_VALUES = ("#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#ERROR!")
_ZERO_WIDTH_SPACES = str.maketrans("", "", "\u200b\u2060\ufeff")
_KOREAN_ENTAILMENT_LABELS = dict(zip(("함의", "중립", "모순"), ENTAILMENT_LABELS, strict=True))


def _get_string(fields: Fields, keys: tuple[str, ...]) -> str | None:
    """Return the value of the first of `keys` that `fields` has, or None if it has none."""
    for key in keys:
        if key not in fields:
            continue
        value = fields[key]
        if isinstance(value, list | dict):
            raise UserError("formats.nested_value", name=key, value_type=type(value).__name__)
        is_missing = value is None or (isinstance(value, float) and math.isnan(value))
        return "" if is_missing else str(value)
    return None


def _get_text(fields: Fields, keys: tuple[str, ...]) -> str:
    text = _get_string(fields, keys)
    if text is None:
        raise UserError("formats.missing_text_field", name=keys[0], fields=[*map(repr, fields)])
    return text


def _get_label(fields: Fields, keys: tuple[str, ...]) -> str:
    label = _get_string(fields, keys)
    if label is None:
        raise UserError("formats.missing_label_field", name=keys[0], fields=[*map(repr, fields)])
    label = unicodedata.normalize("NFC", label.translate(_ZERO_WIDTH_SPACES).strip())
    return "" if label in _ERROR_VALUES else label


def parse_model_input(fields: Fields, options: ReadOptions) -> ModelInput:
    """Return the text or pair in `fields`, or raise `UserError` if one is missing or too long."""
    fields = options.join_text_fields(fields)
    texts = [_get_text(fields, keys) for keys in options.text_keys]
    options.check_text_length(texts)
    if not options.takes_pairs:
        return texts[0]
    if len(texts) != 2:
        raise UserError("formats.invalid_pair_columns", value=options.text_column)
    return texts[0], texts[1]


def _parse_classified_text(fields: Fields, options: ReadOptions) -> ClassifiedText | None:
    text = str(parse_model_input(fields, options))
    label = _get_label(fields, options.label_keys)
    return ClassifiedText(text, label) if label and text.strip() else None


def _parse_sentence_pair(fields: Fields, options: ReadOptions) -> SentencePair | None:
    sentence1, sentence2 = get_input_texts(parse_model_input(fields, options))
    label = None
    similarity = None
    # A pair may have both a score and a label. With neither column, `_get_label` raises.
    present_keys = [key for key in options.label_keys if key in fields]
    for key in present_keys or options.label_keys[:1]:
        value = _get_label(fields, (key,)).lower()
        value = _KOREAN_ENTAILMENT_LABELS.get(value, value)
        if value in ENTAILMENT_LABELS:
            label = label or value
        elif value not in _MISSING_PAIR_LABELS and similarity is None:
            similarity = _parse_similarity(value)
    if (label is None and similarity is None) or not (sentence1.strip() and sentence2.strip()):
        return None
    return SentencePair(sentence1, sentence2, similarity, label)


def _parse_similarity(value: str) -> float:
    with suppress(ValueError):
        similarity = float(value.replace(",", "."))
        if 0 <= similarity <= MAX_SIMILARITY:
            return similarity
    raise UserError("formats.invalid_pair_label", value=value, labels=ENTAILMENT_LABELS)


def parse_inline_tagged_text(fields: Fields, options: ReadOptions) -> TaggedText | None:
    """Return the record of a row whose text has inline annotations, or None if it is empty."""
    annotated_text = str(parse_model_input(fields, options))
    text, spans = parse_inline_spans(annotated_text, require_all_words=options.has_word_tags)
    return _build_tagged_text(text, [_parse_span(text, span) for span in spans], [], options)


def _parse_tagged_text(fields: Fields, options: ReadOptions) -> TaggedText | None:
    text = str(parse_model_input(fields, options))
    if fields.get(options.spans_key) in ("", None):
        return None
    try:
        span_dicts = decode_cell(fields[options.spans_key])
        sentence_cell = fields.get("sentences") if options.has_word_tags else None
        sentence_dicts = decode_cell(sentence_cell or [])
        spans = [_parse_span(text, span) for span in span_dicts]
        sentences = [(int(sentence["start"]), int(sentence["end"])) for sentence in sentence_dicts]
    except UserError:
        raise
    except (KeyError, TypeError, ValueError, OverflowError, AttributeError) as error:
        raise UserError("formats.invalid_spans") from error
    return _build_tagged_text(text, spans, sentences, options)


def _build_tagged_text(
    text: str, spans: list[Span], sentences: list[tuple[int, int]], options: ReadOptions
) -> TaggedText | None:
    spans = sorted(spans, key=lambda span: span.start)
    for previous, span in pairwise(spans):
        if span.start < previous.end:
            raise UserError(
                "formats.overlapping_spans",
                first_text=text[previous.start : previous.end],
                second_text=text[span.start : span.end],
            )
    if not text.strip():
        return None
    if not options.has_word_tags:
        return TaggedText(text, spans)
    if not spans:
        return None
    return TaggedText(text, spans, sentences or [(spans[0].start, spans[-1].end)])


def _parse_span(text: str, span_dict: Fields) -> Span:
    """Validate `span_dict` against `text`, and trim the whitespace at its ends."""
    start = int(span_dict["start"])
    end = int(span_dict["end"])
    span_text = text[start:end]
    if not 0 <= start < end <= len(text) or not span_text.strip():
        raise UserError("formats.invalid_span_offsets", start=start, end=end, length=len(text))
    if not matches_span_text(span_text, span_dict.get("text") or span_text):
        raise UserError(
            "formats.span_text_mismatch",
            start=start,
            end=end,
            actual=span_text,
            expected=span_dict["text"],
        )
    label = _get_label({"label": span_dict["label"]}, ("label",))
    if not label:
        raise UserError("formats.missing_span_label", text=span_text)
    start += len(span_text) - len(span_text.lstrip())
    end = start + len(span_text.strip())
    xpos = _get_string(span_dict, ("xpos",)) or None
    return Span(start, end, label, xpos=xpos, morphemes=parse_morphemes(span_dict))


# Each parser returns None for a row that has no text or no label.
RECORD_PARSERS: dict[OutputType, Callable[[Fields, ReadOptions], Record | None]] = {
    OutputType.ENTITY_SPANS: _parse_tagged_text,
    OutputType.WORD_TAGS: _parse_tagged_text,
    OutputType.SENTENCE_LABELS: _parse_tagged_text,
    OutputType.PAIR_RELATION: _parse_sentence_pair,
    OutputType.TEXT_LABEL: _parse_classified_text,
}
