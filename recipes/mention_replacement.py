"""Mention replacement: an augmentation that makes a tagger infer entity types from context."""

import random
from collections import defaultdict
from collections.abc import Container
from typing import Literal

from seqdemo.data.records import Span, TaggedText

# Hangul syllables are encoded in runs of 28, of which only the first has no final consonant.
_HANGUL_FINAL_COUNT = 28
_RIEUL_FINAL_INDEX = 8  # ㄹ takes 로 as a vowel does, but 이 and 을 as a consonant does

_FinalSound = Literal["vowel", "rieul", "consonant"]


def _get_final_sound(mention: str) -> _FinalSound:
    """Return the sound in which `mention` ends in Korean, which selects the next particle."""
    character = mention[-1]
    if "가" <= character <= "힣":
        final_index = (ord(character) - ord("가")) % _HANGUL_FINAL_COUNT
        if final_index == _RIEUL_FINAL_INDEX:
            return "rieul"
        return "consonant" if final_index else "vowel"
    # A digit or a capital is read by its name: 1 is 일, 3 is 삼, L is 엘 and M is 엠.
    if character in "178LRl":
        return "rieul"
    return "consonant" if character in "036MNmn" else "vowel"


def _collect_mentions(records: list[TaggedText]) -> dict[tuple[str, _FinalSound], list[str]]:
    """Group the distinct mentions by label and final sound, without one-character abbreviations."""
    groups = defaultdict(list)
    for record in records:
        for span in record.spans:
            mention = record.text[span.start : span.end]
            if len(mention) > 1:
                groups[span.label, _get_final_sound(mention)].append(mention)
    return {key: list(dict.fromkeys(mentions)) for key, mentions in groups.items()}


def replace_mentions(
    records: list[TaggedText],
    entity_types: Container[str],
    replacement_rate: float,
    source_records: list[TaggedText] | None = None,
) -> list[TaggedText]:
    """Replace entity mentions with random mentions of the same type.

    Args:
        records: The records to augment.
        entity_types: The types whose mentions may be replaced.
        replacement_rate: The probability of replacing each such mention.
        source_records: The records that supply the replacements. Defaults to `records`.

    Returns:
        An augmented copy of each record that has a mention of one of `entity_types`.
    """
    rng = random.Random(0)
    replacements = _collect_mentions(source_records or records)

    def augment_record(record: TaggedText) -> TaggedText:
        text = ""
        spans = []
        previous_end = 0
        for span in record.spans:
            mention = record.text[span.start : span.end]
            is_replaceable = span.label in entity_types and len(mention) > 1
            if is_replaceable and rng.random() < replacement_rate:
                key = (span.label, _get_final_sound(mention))
                mention = rng.choice(replacements.get(key, [mention]))
            text += record.text[previous_end : span.start] + mention
            spans.append(Span(len(text) - len(mention), len(text), span.label))
            previous_end = span.end
        return TaggedText(text + record.text[previous_end:], spans)

    return [
        augment_record(record)
        for record in records
        if any(span.label in entity_types for span in record.spans)
    ]
