"""Script-based detection of Korean and English, and rule-based sentence splitting."""

from itertools import pairwise

import regex

LANGUAGE_NAMES = {"ko": "Korean", "en": "English"}

_SCRIPT_PATTERNS = {"ko": regex.compile(r"\p{Hangul}"), "en": regex.compile(r"\p{Latin}")}
_OTHER_LETTER_PATTERN = regex.compile(r"[^\P{L}\p{Hangul}\p{Latin}]")
_LINE_BREAK_PATTERN = regex.compile(r"[\n\u2029]")

# Abbreviations that precede a name or an example, and so never end a sentence.
PREFIX_ABBREVIATION = (
    r"(?i:mrs?|dr)|Ms|Mx|Drs|Profs?|Messrs|Mme|Mlle|Rev|Fr|Hon|Pres|Gov|Sens?|Reps?|Amb|Atty|Supt"
    r"|Det|Insp|Gen|Brig|Adm|Col|Maj|Capt|Cmdr|Lt|Sgt|Cpl|Pvt|Mt|Ft|[Vv]s|e\.g|i\.e|cf|viz"
)
# Initials and abbreviations that may be inside a name. Only a function word shows a new sentence.
_NAME_ABBREVIATION = r"\p{Lu}|v|Ph|Jr|Sr|St|Ave|Blvd|Rd|Inc|Corp|Co|Ltd|Bros|Dept|Univ|Assn"
_FUNCTION_WORD = (
    r"(?:The|An?|This|That|These|Those|There|I|It|Its|He|She|His|Her|We|Our|You|They|Their|And|But"
    r"|All|Most|Some|Many|Each|However|Then|In|On|At|For|As|If|When|What|How|Why)[ ,'’]"
)
# Abbreviations that end a sentence unless a lowercase word, a number or a parenthesis follows.
_OTHER_ABBREVIATION = (
    r"etc|al|approx|est|incl|dept|ext|[ap]\.m|pp?|Nos?|[Vv]ol|[Ff]igs?|[Ee]qs?|Ch|Sec|Ref|Tel|Apt"
    r"|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec|Mon|Tues?|Wed|Thu|Thurs|Fri|Sat|Sun"
)
_CLOSING_MARKS = r"""["'’”)]*"""
# Matched after a period that does not end its sentence.
_INNER_PERIOD = (
    rf"(?<=\b(?:{PREFIX_ABBREVIATION})\.)"
    rf"|(?<=\b(?:{_NAME_ABBREVIATION})\.)(?!{_CLOSING_MARKS}\s+{_FUNCTION_WORD})"
    rf"|(?<=\b(?:{_OTHER_ABBREVIATION})\.){_CLOSING_MARKS}\s+[\p{{Ll}}\d($]"
    # A Korean date, as in "2024. 3. 5. 개최".
    r"|(?<=\b\d{4}\.) \d\d?\.|(?<=\b\d{4}\. ?\d\d?\.(?: ?\d\d?\.)?) [\d\p{Hangul}(~]"
)
_SENTENCE_END_PATTERN = regex.compile(
    rf"(?:[!?…。]|\.(?!{_INNER_PERIOD})){_CLOSING_MARKS}\s+"
    r"|(?<=\p{Hangul})[.!?](?=\p{Lu})|[\n\u2029]\s*"
)
# Korean sentences contain English names more often than the reverse.
_HANGUL_WORD_WEIGHT = 2
_OTHER_LETTER_WEIGHT = 2


def is_written_in(text: str, languages: list[str]) -> bool:
    """Return whether `text` has a character in the script of one of `languages`."""
    return any(_has_script(text, language) for language in languages)


def _has_script(text: str, language: str) -> bool:
    if language == "ko" and text.isascii():  # takes constant time, unlike a failing search
        return False
    return _SCRIPT_PATTERNS[language].search(text) is not None


def _has_other_letter(text: str) -> bool:
    return not text.isascii() and _OTHER_LETTER_PATTERN.search(text) is not None


def has_supported_sentence(text: str) -> bool:
    """Return whether a sentence of `text` is Korean or English, as `split_by_language` decides."""
    if _has_other_letter(text):
        return bool(split_by_language(text))
    return _has_script(text, "en") or _has_script(text, "ko")


def detect_language(text: str) -> str | None:
    """Return "ko" or "en", or None if `text` has no letters or is in another script."""
    words = text.split()
    hangul_word_count = sum(1 for word in words if _SCRIPT_PATTERNS["ko"].search(word))
    latin_word_count = sum(1 for word in words if _SCRIPT_PATTERNS["en"].search(word))
    if hangul_word_count and _HANGUL_WORD_WEIGHT * hangul_word_count >= latin_word_count:
        return "ko"
    if not latin_word_count:
        return None
    other_letter_count = len(_OTHER_LETTER_PATTERN.findall(text))
    if not other_letter_count:
        return "en"
    latin_letter_count = len(_SCRIPT_PATTERNS["en"].findall(text))
    return None if _OTHER_LETTER_WEIGHT * other_letter_count > latin_letter_count else "en"


def find_sentence_boundaries(text: str) -> list[int]:
    """Return the start offset of each sentence, followed by `len(text)`."""
    return [0, *(match.end() for match in _SENTENCE_END_PATTERN.finditer(text)), len(text)]


def split_by_language(text: str) -> list[tuple[str, str]]:
    """Split `text` into (language, segment) pairs where the language of its sentences changes.

    The segments concatenate to `text`: a sentence in neither language joins an adjacent segment,
    which is the next one if it starts a line, as a list number does.
    The result is empty if `text` has no Korean or English sentence.
    """
    has_hangul = _has_script(text, "ko")
    if not _has_script(text, "en"):
        return [("ko", text)] if has_hangul else []
    if not has_hangul and not _has_other_letter(text):
        return [("en", text)]
    languages: list[str] = []
    starts: list[int] = []
    line_start = None  # of the current line, while it has had no Korean or English sentence
    for start, end in pairwise(find_sentence_boundaries(text)):
        sentence = text[start:end]
        language = detect_language(sentence)
        if language and (not languages or language != languages[-1]):
            starts.append((line_start or start) if languages else 0)
            languages.append(language)
        if _LINE_BREAK_PATTERN.search(sentence):
            line_start = end
        elif language:
            line_start = None
    segments = (text[start:end] for start, end in pairwise([*starts, len(text)]))
    return list(zip(languages, segments, strict=True))
