"""The parts of a person's name, and the contexts in which a short one refers to the person."""

import regex

from seqdemo.inference.masking.folding import build_key, is_hangul
from seqdemo.inference.masking.lexicon import build_alternation, get_words

KOREAN_TITLE = build_alternation("korean_titles")
KOREAN_PARTICLES = rf"{build_alternation('korean_particles')}{{0,3}}(?!\p{{Hangul}})"
KOREAN_HONORIFIC = rf"(?:님|씨|(?:군|양){KOREAN_PARTICLES}|{KOREAN_TITLE})"

_COMPOUND_SURNAMES = get_words("korean_compound_surnames")
_SURNAMES = get_words("korean_surnames")
_COMMON_WORDS = get_words("korean_homonyms", "english_homonyms")
_NAME_AFFIXES = get_words("english_titles", "name_particles")
_HONORIFIC_PATTERN = regex.compile(rf" ?(?:모 ?)?{KOREAN_HONORIFIC}")
_ENDING_PATTERN = regex.compile(KOREAN_PARTICLES)
_INNER_GAP_PATTERN = regex.compile(r"[^\p{L}\p{N}'-]")
_OPENING_BRACKET_PATTERN = regex.compile(r"[(<\[]")
_LINE_WRAP_PATTERN = regex.compile(r" *\n *")
_FULL_NAME_SYLLABLES = 3
_MAX_INITIALS = 2


def split_name(name: str) -> list[str]:
    """Return the surname and given names in the folded `name`, or none if it is a single part."""
    if is_hangul(name):
        joined = build_key(name)
        if len(joined) == 4 and joined[:2] in _COMPOUND_SURNAMES:
            return [joined[:2], joined[2:]]
        if len(joined) == _FULL_NAME_SYLLABLES and joined[0] in _SURNAMES:
            return [joined[0], joined[1:]]
        if len(joined) <= _FULL_NAME_SYLLABLES and name == " ".join(joined):
            return []  # spaced out, as in a form
    words = regex.findall(r"[\p{L}'-]+", name)
    if len(words) < 2:
        return []
    parts = (word for word in words if len(build_key(word)) > 1 or is_hangul(word))
    return [part for part in parts if build_key(part) not in _NAME_AFFIXES]


def is_name_occurrence(name: str, key: str, text: str, start: int, end: int) -> bool:
    """Return whether `text[start:end]`, which has the `key` of `name`, refers to that person.

    A short name also occurs inside other words, across two words, and as an ordinary word.
    """
    occurrence = _LINE_WRAP_PATTERN.sub("", text[start:end])
    has_gap = bool(_INNER_GAP_PATTERN.search(occurrence))
    if not is_hangul(key):
        if len(key) <= _MAX_INITIALS:
            return len(key) > 1 and occurrence == name
        if _OPENING_BRACKET_PATTERN.search(occurrence):  # as in "Ada Quill <ada@example.com>"
            return False
        if has_gap:
            return " " in name or occurrence.istitle()
        return key not in _COMMON_WORDS or not occurrence.islower()
    if len(key) >= _FULL_NAME_SYLLABLES and not has_gap:
        return True
    if is_hangul(text[start - 1 : start]):
        return False
    if _HONORIFIC_PATTERN.match(text, end):
        return True
    is_distinctive = len(key) >= _FULL_NAME_SYLLABLES or (len(key) > 1 and not has_gap)
    return is_distinctive and key not in _COMMON_WORDS and bool(_ENDING_PATTERN.match(text, end))
