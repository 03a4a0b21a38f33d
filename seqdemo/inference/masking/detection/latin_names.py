"""Names outside Hangul: the model's, with corrected boundaries, and those that a cue introduces."""

from collections.abc import Iterator

import regex

from seqdemo.data.records import Span
from seqdemo.inference.masking.folding import build_key
from seqdemo.inference.masking.lexicon import build_alternation, get_words

_NON_NAME_LISTS = (
    "english_function_words",
    "english_roles",
    "english_titles",
    "english_addressees",
)
_NON_NAMES = get_words(*_NON_NAME_LISTS) - get_words("english_name_words")

# The minimum scores of a person in a text of one word.
_MIN_SINGLE_WORD_SCORE = 0.85
_MIN_SINGLE_WORD_LOWERCASE_SCORE = 0.96

_LETTER = r"[^\P{L}\p{Hangul}]"
_NON_NAME = rf"(?i:{'|'.join(sorted(_NON_NAMES))})(?![\p{{L}}-])"
_WORD = rf"(?!{_NON_NAME})\p{{Lu}}{_LETTER}{{1,30}}+(?:-{_LETTER}{{1,30}}+){{0,2}}(?![\d@])"
_PART = rf"(?:[OD]'{_WORD}|{_WORD}|\p{{Lu}}\.(?= ?\p{{Lu}}))"
_NAME = rf"{_PART}(?: (?:{build_alternation('name_particles')} ){{0,2}}{_PART}){{0,3}}"
_ANY_CASE_WORD = rf"(?!{_NON_NAME}){_LETTER}{{2,30}}+"
_TITLE = r"(?:Mr|Mrs|Ms|Mx|Dr|Prof|Miss|Professor|Sir|Madam)"
_CUE_PATTERNS = [
    regex.compile(pattern)
    for pattern in (
        rf"\b{_TITLE}(?:\. ?| )(?P<name>{_NAME})",
        rf"\b(?i:dear|hi|hello|hey|thanks,|thank you,|attn:?) (?P<name>{_NAME})(?=[,!:.\n]|$)",
        rf"\b(?i:(?:my|his|her|first|last|full|maiden|given) name(?: is|'s| was)|call me) "
        rf"(?P<name>{_NAME}|(?<!me ){_ANY_CASE_WORD}(?: {_ANY_CASE_WORD})?)",
        rf"(?im:^ {{0,8}}(?:(?:{build_alternation('english_roles')}|full|first|last) ?)?name"
        rf"|\b{build_alternation('english_roles')}|\bsurname) ?: {{0,8}}(?P<name>{_NAME})",
        rf"(?i:(?:first|last|full|sur)_?name|[?&]name)=(?P<name>{_NAME}|{_ANY_CASE_WORD})",
        r"\b(?i:regards|sincerely|best|thanks|cheers|yours(?: truly| faithfully)?|wishes),"
        rf" {{0,2}}\n\s{{0,8}}(?P<name>{_NAME})(?= {{0,4}}(?:\n|$))",
        rf"(?:영문 ?(?:명|이름|성명)|성명|이름)[은는이]? ?:? ?(?P<name>{_NAME})",
        # A Korean name as a passport spells it.
        rf"\b(?P<name>{build_alternation('romanized_surnames')},? (?!{_NON_NAME})[A-Z]{{2,10}}"
        r"(?:[ -][A-Z]{2,6})?)(?![A-Za-z])",
    )
]
_TOKEN_PATTERN = regex.compile(rf"{_LETTER}++(?:(?:-|'(?!s\b)){_LETTER}++)*+")
_LEADING_WORD_PATTERN = regex.compile(
    rf"(?!{build_alternation('name_particles')} )[a-z]++ (?=\p{{Lu}})"
)
_NAME_GAP_PATTERN = regex.compile(r"\.? ?\n? {0,4}|, ")
_INITIAL_GAP_PATTERN = regex.compile(
    rf" (?:\p{{Lu}}\.? |{build_alternation('name_particles')} ){{0,2}}"
)


def find_latin_names(text: str, people: list[Span]) -> Iterator[tuple[int, int]]:
    """Yield the offsets of the names in `text`, given the model's `people`. They may overlap."""
    if not regex.search(_LETTER, text):
        return
    if len(text.split(maxsplit=1)) == 1:  # such as a header, which the model sees no context for
        min_score = _MIN_SINGLE_WORD_LOWERCASE_SCORE if text.islower() else _MIN_SINGLE_WORD_SCORE
        people = [span for span in people if (span.score or 0) >= min_score]
    joined_people: list[Span] = []
    for span in people:
        start = span.start
        if joined_people and _INITIAL_GAP_PATTERN.fullmatch(text, joined_people[-1].end, start):
            start = joined_people.pop().start  # one name that the model split
        joined_people.append(Span(start, span.end, span.label))
    for span in joined_people:
        yield from _trim_name(text, span)
    for pattern in _CUE_PATTERNS:
        yield from (match.span("name") for match in pattern.finditer(text))


def _trim_name(text: str, span: Span) -> Iterator[tuple[int, int]]:
    """Yield the sequences of name words in `span`, without titles and function words."""
    tokens: list[regex.Match[str]] = []
    start = span.start
    if verb := _LEADING_WORD_PATTERN.match(text, start, span.end):
        start = verb.end()
    for token in [*_TOKEN_PATTERN.finditer(text, start, span.end), None]:
        is_name = token is not None and (
            build_key(token[0]) not in _NON_NAMES or (len(token[0]) == 1 and token[0].isupper())
        )
        is_adjacent = (
            token and tokens and _NAME_GAP_PATTERN.fullmatch(text, tokens[-1].end(), token.start())
        )
        if tokens and not (is_name and is_adjacent):
            if tokens[-1].end() - tokens[0].start() > 1:
                yield tokens[0].start(), tokens[-1].end()
            tokens = []
        if token and is_name:
            tokens.append(token)
