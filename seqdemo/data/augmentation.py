"""Training-time augmentation: casing, spacing and spelling noise, and sentence packing."""

import random
import string
import unicodedata
from dataclasses import replace
from itertools import accumulate

import regex

from seqdemo.data.language import detect_language
from seqdemo.data.records import TaggedText
from seqdemo.data.spans import join_tagged_texts

# Each of these is multiplied by `noise`. The weights are relative to 1 for the original casing.
_LOWERCASE_WEIGHT = 0.17
_UPPERCASE_WEIGHT = 0.02
_TITLE_CASE_WEIGHT = 0.1
_SPELLING_PROBABILITY = 0.15
_SPACING_PROBABILITY = 0.1

_TYPO_RATE = 0.33  # per word of a selected text
_SPACE_REMOVAL_RATE = 0.33  # per space of a selected text
_MAX_PACK_CHARACTERS = 320
# A text without final punctuation is a title or a greeting, which usually has its own line.
_UNPUNCTUATED_PACKING_FACTOR = 0.2


def augment_case(text: str, rng: random.Random, noise: float) -> str:
    """Randomly convert `text` to lower, upper or title case, preserving its length."""
    variants = [text, text.lower(), text.upper(), to_title_case(text)]
    weights = [1, _LOWERCASE_WEIGHT * noise, _UPPERCASE_WEIGHT * noise, _TITLE_CASE_WEIGHT * noise]
    [variant] = rng.choices(variants, weights)
    return variant if len(variant) == len(text) else text


def to_title_case(text: str) -> str:
    """Uppercase the first character of each space-separated word, and keep the others."""
    return " ".join(word[:1].upper() + word[1:] for word in text.split(" "))


def augment_spelling(text: str, rng: random.Random, noise: float) -> str:
    """Add typos to `text` with a probability that is proportional to `noise`."""
    if rng.random() < _SPELLING_PROBABILITY * noise:
        return add_typos(text, _TYPO_RATE, rng)
    return text


def add_typos(text: str, rate: float, rng: random.Random) -> str:
    """Delete, transpose or substitute one letter or jamo of each word with probability `rate`."""

    def add_typo(match: regex.Match[str]) -> str:
        if rng.random() >= rate:
            return match[0]
        letters = unicodedata.normalize("NFD", match[0])
        index = rng.randrange(len(letters) - 1)
        substitute = rng.choice(string.ascii_lowercase if letters.isascii() else letters)
        letter = letters[index]
        next_letter = letters[index + 1]
        replacement = rng.choice([next_letter, next_letter + letter, substitute + next_letter])
        return unicodedata.normalize("NFC", letters[:index] + replacement + letters[index + 2 :])

    return regex.sub(r"\p{L}{2,}", add_typo, text)


def augment_spacing(record: TaggedText, rng: random.Random, noise: float) -> TaggedText:
    """Remove spaces from a Korean `record` with a probability that is proportional to `noise`."""
    if rng.random() >= _SPACING_PROBABILITY * noise or detect_language(record.text) != "ko":
        return record
    return remove_spaces(record, _SPACE_REMOVAL_RATE, rng)


def remove_spaces(record: TaggedText, rate: float, rng: random.Random) -> TaggedText:
    """Remove each space with probability `rate`, and adjust the span offsets."""
    characters = [
        "" if character == " " and rng.random() < rate else character for character in record.text
    ]
    offsets = [0, *accumulate(map(len, characters))]
    spans = [
        replace(span, start=offsets[span.start], end=offsets[span.end]) for span in record.spans
    ]
    return TaggedText("".join(characters), spans)


def pack_sentences(
    records: list[TaggedText], rng: random.Random, probability: float
) -> list[TaggedText]:
    """Join each record to the previous one with `probability`, to simulate paragraphs."""

    def should_extend(pack: list[TaggedText], record: TaggedText) -> bool:
        if sum(len(sentence.text) for sentence in [*pack, record]) > _MAX_PACK_CHARACTERS:
            return False
        is_unpunctuated = pack[-1].text[-1:].isalnum()
        return rng.random() < (
            probability * _UNPUNCTUATED_PACKING_FACTOR if is_unpunctuated else probability
        )

    packs: list[list[TaggedText]] = []
    for record in records:
        if packs and should_extend(packs[-1], record):
            packs[-1].append(record)
        else:
            packs.append([record])
    return [join_tagged_texts(pack, " ") for pack in packs]
