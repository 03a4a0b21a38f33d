"""Noun phrases, from English part-of-speech tags and Korean morphemes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import regex

from seqdemo.data.markup import find_addresses
from seqdemo.data.normalization import normalize_text
from seqdemo.data.records import Span, TaggedText
from seqdemo.tasks.morphemes import Morphemes

_NOUN_LABELS = ("NOUN", "PROPN")
_MODIFIER_LABEL = "ADJ"
_PLURAL_XPOS = "NNS"
_PLURAL_ENDING_PATTERN = regex.compile(r"(?<=ss|x|ch|sh)es$|(?<!s)s$")
# Sejong tags. A stem has a noun or a foreign word, and may have affixes and digits.
_NOUN_TAGS = ("NNG", "NNP", "SL")
_STEM_TAGS = (*_NOUN_TAGS, "XPN", "MM", "XSN", "SN")
_PREDICATE_TAGS = ("XSV", "XSA", "VV", "VA")  # after a stem, as in 발표했다
_INFLECTIONAL_SUFFIXES = (("들", "XSN"), ("님", "XSN"))
_MODIFIER_SUFFIX = ("적", "XSN")
_WORD_PATTERN = regex.compile(r"[\p{Latin}\p{Hangul}][\p{Latin}\p{Hangul}\d-]{1,39}")
_JAMO_PATTERN = regex.compile(r"[ㄱ-ㅣ]")  # emoticons and laughter
_BREAK_PATTERN = regex.compile(r"[\t\n\r\u2028\u2029]")
_HTML_PATTERN = regex.compile(r"</?[A-Za-z][^<>]{0,500}>|&#?\w{2,8};")


class PhraseWord(NamedTuple):
    """A noun or a modifier.

    Attributes:
        form: Its spelling, without particles or sentence-initial capitalization.
        key: `form` in lowercase and in the singular.
        language: "en" or "ko".
        is_noun: Whether it can end a phrase.
        is_final: Whether a particle follows, which ends the phrase.
    """

    form: str
    key: str
    language: str
    is_noun: bool
    is_final: bool = False


def find_noun_phrases(words: TaggedText, entities: Iterable[Span]) -> Iterator[list[PhraseWord]]:
    """Yield each longest run of adjacent nouns and modifiers in `words`, a tagger's record.

    Words inside `entities`, URLs, mail addresses and HTML tags belong to no phrase.
    """
    text = words.text
    is_excluded = bytearray(len(text))
    for start, end in (
        *((entity.start, entity.end) for entity in entities),
        *find_addresses(text),
        *(match.span() for match in _HTML_PATTERN.finditer(text)),
    ):
        is_excluded[start:end] = b"\1" * (end - start)
    phrase: list[PhraseWord] = []
    previous_end = 0
    for span in _merge_hyphenated_words(words):
        word = None if any(is_excluded[span.start : span.end]) else _read_word(text, span)
        has_break = _BREAK_PATTERN.search(text, previous_end, span.start)
        if phrase and (word is None or phrase[-1].is_final or has_break):
            yield phrase
            phrase = []
        if word:
            phrase.append(word)
        previous_end = span.end
    if phrase:
        yield phrase


def _merge_hyphenated_words(words: TaggedText) -> list[Span]:
    """Return the spans, with "solid", "-" and "state" as one word that has the tags of the last."""
    spans: list[Span] = []
    for span in words.spans:
        is_attached = spans and spans[-1].end == span.start and not span.morphemes
        if is_attached and "-" in words.text[span.start - 1 : span.start + 1]:
            spans[-1] = replace(span, start=spans[-1].start)
        else:
            spans.append(span)
    return spans


def _read_word(text: str, span: Span) -> PhraseWord | None:
    word = _read_korean_word(span.morphemes) if span.morphemes else _read_english_word(text, span)
    is_word = word and _WORD_PATTERN.fullmatch(word.form) and not _JAMO_PATTERN.search(word.form)
    return word if is_word else None


def _read_english_word(text: str, span: Span) -> PhraseWord | None:
    if span.label not in (*_NOUN_LABELS, _MODIFIER_LABEL):
        return None
    form = normalize_text(text[span.start : span.end]).text
    key = form.lower()
    if span.label != "PROPN" and form[1:].islower():
        form = key
    if span.xpos == _PLURAL_XPOS:
        key = f"{key[:-3]}y" if key.endswith("ies") else _PLURAL_ENDING_PATTERN.sub("", key)
    return PhraseWord(form, key, "en", span.label in _NOUN_LABELS)


def _read_korean_word(morphemes: Morphemes) -> PhraseWord | None:
    stem = list(takewhile(_is_stem_morpheme, morphemes))
    ending_tags = [tag for _, tag in morphemes[len(stem) :]]
    is_predicate = ending_tags and ending_tags[0] in _PREDICATE_TAGS
    if is_predicate or not any(tag in _NOUN_TAGS for _, tag in stem):
        return None
    form = "".join(form for form, _ in stem)
    return PhraseWord(form, form.lower(), "ko", stem[-1] != _MODIFIER_SUFFIX, bool(ending_tags))


def _is_stem_morpheme(morpheme: tuple[str, str]) -> bool:
    return morpheme[1] in _STEM_TAGS and morpheme not in _INFLECTIONAL_SUFFIXES
