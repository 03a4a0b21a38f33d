"""Checks of a dataset and a base encoder that run before training."""

import random
from collections import Counter
from typing import Any

import regex

from seqdemo.data.labels import collect_labels
from seqdemo.data.language import LANGUAGE_NAMES, detect_language
from seqdemo.data.normalization import normalize_text
from seqdemo.data.records import (
    ClassifiedText,
    Record,
    TaggedText,
    get_input_texts,
    get_model_input,
)
from seqdemo.data.splits import get_duplicate_key
from seqdemo.data.task_spec import XLM_R
from seqdemo.errors import UserError
from seqdemo.models.card import ComponentConfig
from seqdemo.models.encoder import load_encoder_config
from seqdemo.models.encoder_families import has_bert_layers
from seqdemo.models.hub import ModelSource
from seqdemo.models.tokenization import get_tokenizer_source, load_tokenizer

MIN_ROWS = 10
MAX_LABELS = 200
_MAX_SAMPLED_RECORDS = 500
_MIN_LANGUAGE_FRACTION = 0.03
_MAX_TOKENS_PER_WORD = 1.5
_MAX_TOKENS_PER_CHARACTER = 1.2
_MAX_UNKNOWN_TOKEN_FRACTION = 0.2
_LOWERCASE_WORD_PATTERN = regex.compile(r"\b\p{Ll}{1,30}\b")


def sample_texts(records: list[Record]) -> list[str]:
    """Return the input texts of a deterministic sample of `records`."""
    sample = random.Random(0).sample(records, min(_MAX_SAMPLED_RECORDS, len(records)))
    return [text for record in sample for text in get_input_texts(get_model_input(record))]


def detect_dataset_languages(records: list[Record]) -> list[str]:
    """Return the languages of `records`, or [] if an unsupported script is frequent in them."""
    texts = [text for text in sample_texts(records) if any(map(str.isalpha, text))]
    language_counts = Counter(map(detect_language, texts))
    min_count = _MIN_LANGUAGE_FRACTION * len(texts)
    frequent = {language for language, count in language_counts.items() if count > min_count}
    if None in frequent:
        return []
    return [language for language in LANGUAGE_NAMES if language in frequent]


def has_vocabulary_coverage(config: ComponentConfig, records: list[Record]) -> bool:
    """Return whether the tokenizer encodes most words of `records` as a single token.

    An English vocabulary splits Dutch or Spanish words into about two tokens. Only lowercase words
    are counted, because names are split in every language.
    """
    words = [
        word for text in sample_texts(records) for word in _LOWERCASE_WORD_PATTERN.findall(text)
    ]
    tokenizer = load_tokenizer(get_tokenizer_source(config))
    tokens = tokenizer.tokenize("".join(f" {word}" for word in words))
    return len(tokens.ids) <= _MAX_TOKENS_PER_WORD * len(words)


def check_rows(records: list[Any]) -> None:
    """Raise `UserError` if no model can be trained on `records`."""
    if len(records) < MIN_ROWS:
        raise UserError("training.too_few_rows", row_count=len(records), min_rows=MIN_ROWS)
    labels = collect_labels(records)
    if isinstance(records[0], TaggedText) and not labels:
        raise UserError("training.no_spans")
    if isinstance(records[0], ClassifiedText) and len(labels) == 1:
        raise UserError("training.single_label", label=records[0].label)
    first_key = get_duplicate_key(records[0])
    if all(get_duplicate_key(record) == first_key for record in records):
        raise UserError("training.identical_texts")
    if len(labels) > MAX_LABELS:
        raise UserError("training.too_many_labels", label_count=len(labels), max_labels=MAX_LABELS)


def _is_transformers_encoder(encoder_config: dict[str, Any]) -> bool:
    """Return whether transformers has a masked language model of this type, without a decoder."""
    from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

    return (
        encoder_config.get("model_type") in MODEL_FOR_MASKED_LM_MAPPING_NAMES
        and not encoder_config.get("is_encoder_decoder")
        and {"hidden_size", "num_hidden_layers"} <= encoder_config.keys()
    )


def check_encoder(config: ComponentConfig, records: list[Record]) -> None:
    """Raise `UserError` if the encoder is unsupported, or cannot tokenize `records`.

    Only the configuration and the tokenizer are loaded, so a rejected base costs no large download.
    """
    encoder_config = load_encoder_config(ModelSource(config.encoder, config.revision))
    if not (has_bert_layers(encoder_config) or _is_transformers_encoder(encoder_config)):
        raise UserError(
            "training.unsupported_encoder",
            base=config.encoder,
            model_type=encoder_config.get("model_type"),
            suggested_base=XLM_R,
        )
    # An English vocabulary encodes Korean as unknown tokens, or as bytes or jamo.
    tokenizer = load_tokenizer(get_tokenizer_source(config))
    texts = [normalize_text(text).text for text in sample_texts(records)]
    token_ids = [token_id for text in texts for token_id in tokenizer.tokenize(text).ids.tolist()]
    unknown_count = sum(token_id in tokenizer.unknown_ids for token_id in token_ids)
    character_count = sum(map(len, texts))
    if (
        unknown_count > _MAX_UNKNOWN_TOKEN_FRACTION * len(token_ids)
        or len(token_ids) > _MAX_TOKENS_PER_CHARACTER * character_count
    ):
        raise UserError("training.unsupported_text", base=config.encoder, suggested_base=XLM_R)
