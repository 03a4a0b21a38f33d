"""Addresses in the Latin script: a street line, extended over its unit, town and postal code."""

from bisect import bisect_left
from collections.abc import Iterator
from operator import attrgetter

import regex

from seqdemo.data.records import Span
from seqdemo.inference.masking.lexicon import build_alternation

_MAX_CONTINUATIONS = 7
_MIN_SIGNALS = 2

_COMMON_WORD = build_alternation(
    "english_function_words", "english_calendar_words", "english_numbered_words"
)
_STOP_WORD = rf"(?![A-Z]{{2}}\b)(?i:{_COMMON_WORD})(?![\w'])"  # "OR" and "IN" are states
_WORD = (
    rf"(?!{_STOP_WORD})(?:[dl]')?[\p{{Lu}}][\p{{L}}'-]{{0,30}}+(?:(?<=\b\p{{L}}{{1,3}})\.)?"
    rf"(?![\w@:])"
)
_CONNECTOR = rf"{build_alternation('name_particles', 'street_connectors')}(?= )"
_NAME = rf"{_WORD}(?: (?:{_CONNECTOR} ){{0,2}}{_WORD}){{0,4}}"
_NUMBER = r"\d{1,6}+[A-Za-z]?(?:[-/]\d{1,5}+[A-Za-z]?)?(?![\w%]|[:,./]\d| ?[ap]\.?m\b)"
_ORDINAL = r"\d{1,3}(?:st|nd|rd|th)"
_SUFFIX = rf"(?i:{build_alternation('street_suffixes')})\b(?:(?<=\b\w{{2,4}})\.(?=,| \w))?"
_COMMON_SUFFIX = r"(?i:street|st|road|rd|avenue|ave|boulevard|blvd|lane|drive|crescent|terrace)\b"
_PREFIX = rf"(?:(?i:{build_alternation('street_prefixes')})(?:\.|\b)|C/)"
_COMPOUND = rf"\p{{Lu}}[\p{{L}}-]{{1,30}}?{build_alternation('street_endings')}(?:\.|\b)"
_UNIT = (
    r"(?:(?i:apt|apartment|suite|ste|unit|flat|floor|level|room|bldg|building)\b\.? ?#?|#)"
    r"(?:\d{1,5}[A-Za-z]?|[A-Z]\d{0,4})\b"
)
_POSTAL_CODE = r"(?i:[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|[a-z]{1,2}-\d{4,5})\b"
_LEADING_NUMBERS = rf"(?:{_UNIT},?[ \n]{{1,3}})?(?:{_NUMBER},? {{1,2}}){{0,2}}"
_SPACE = r"(?: ?\n {0,4}| )"
_STREET_LINES = (
    rf"{_NUMBER},?{_SPACE}(?:(?:{_WORD}|{_ORDINAL}){_SPACE}){{1,4}}{_SUFFIX}",
    (
        rf"{_NUMBER} (?:(?!{_STOP_WORD})(?!(?:minute|hour|mile"
        rf"|day)s?\b)[a-z]{{3,20}} ){{1,2}}{_COMMON_SUFFIX}"
    ),
    rf"{_NUMBER},? (?i:rue|avenue|via|calle|rua)(?: {_CONNECTOR}){{1,2}}"
    rf"(?: (?!{_STOP_WORD})\p{{Ll}}[\p{{L}}'-]{{1,20}}+){{1,3}}",
    rf"(?:{_NUMBER},? {_PREFIX}|(?=\p{{Lu}}|\w+\.){_PREFIX}) ?(?:{_CONNECTOR} ){{0,2}}"
    rf"(?:[dl]')?{_NAME}"
    rf"(?:,? {_NUMBER}|(?<=\d,? .{{1,60}}))",
    rf"(?:{_WORD} ){{0,2}}{_COMPOUND},? {_NUMBER}|{_NUMBER} {_COMPOUND}",
    rf"{_NAME} (?:{build_alternation('street_words')}\.?|{_COMMON_SUFFIX}\.?),? {_NUMBER}",
    rf"(?:{_NAME},? {_NUMBER}\.?|{_NUMBER} {_NAME}\.?),?[ \n]{{1,3}}{_UNIT}",
    rf"{_NUMBER},? [\p{{L}}\d-]{{2,30}}-(?:ro|gil|daero|dong)\b",
    r"(?i:p\.? ?o\.? box|post office box|postfach|postbus) \d{1,6}",
    r"(?i:(?:psc|unit) \d{1,5},? box \d{1,5})",
    rf"(?:(?:USS|USNS|USNV|USCGC) {_NAME},?[ \n]{{1,3}})?(?i:[adf]po a[aep]) \d{{5}}",
    rf"(?:the )?(?:corner|intersection) of {_LEADING_NUMBERS}{_NAME}(?: {_NUMBER})?\.? (?:and|&) "
    rf"{_LEADING_NUMBERS}{_NAME}",
)
_STREET_PATTERN = regex.compile(rf"(?<![\w$€£.-]){_LEADING_NUMBERS}(?:{'|'.join(_STREET_LINES)})")
# A name with a house number on either side. It needs a cue, or a location or postal code after it.
_CANDIDATE_PATTERN = regex.compile(
    rf"(?<![\w$€£.-])(?:{_LEADING_NUMBERS}(?P<name>{_NAME})(?: "
    rf"(?!{_STOP_WORD})\p{{Ll}}{{2,12}}\.?)??"
    rf",? "
    rf"(?P<number>{_NUMBER})|{_LEADING_NUMBERS}(?P<number>{_NUMBER}),? (?P<name>{_NAME}))"
)
_CUE_PATTERN = regex.compile(
    r"(?ri)(?:\baddress(?:es)?\b[^.\d\0]{0,30}|\b(?:li(?:ve[sd]?|ving)|resid\w+|located|situated"
    r"|stay\w*"
    r"|move[ds]?|moving|ship\w*|deliver\w*|sen[dt]|mail\w*|return\w*|meet|arrived?|grew up|drop\w*"
    r"|pick\w*|house|home|office|store|shop|restaurant)\b[^.\d\0]{0,24}\b(?:at|on|to|in"
    r"|from):?\s{1,3})"
)
_YEAR_PATTERN = regex.compile(r"(?:19|20)\d\d")
_ITEM = rf"(?:{_UNIT}|{_POSTAL_CODE}|{_NUMBER}|{_ORDINAL}|(?:{_CONNECTOR} ){{0,2}}{_WORD})"
_CONTINUATION_PATTERN = regex.compile(
    rf"(?P<gap>\.?,? {{0,2}}(?:\n[ ,]{{0,4}}){{1,2}}|\.?, {{0,2}}| {{1,2}})"
    rf"(?P<items>{_ITEM}(?: {{1,2}}(?:{_ITEM}|\({_NAME}\))){{0,7}})"
)
_LOWERCASE_TOWN_PATTERN = regex.compile(
    rf"(?:,? (?!{_STOP_WORD})[a-z]{{2,20}}){{1,4}} (?:\d{{4,5}}\b|{_POSTAL_CODE})"
)
_LOWERCASE_STREET_PATTERN = regex.compile(
    rf"(?<=\d,? )(?:\p{{L}}++ ){{1,3}}(?:{_SUFFIX}|(?={_UNIT}))"
    rf"|\b\p{{L}}{{3,30}}?{build_alternation('street_endings')}(?= \d)"
    rf"|(?<=\d|{_COMMON_SUFFIX})(?:,? ?\n {{0,4}}\p{{L}}++(?: \p{{L}}++){{0,2}}(?=[,\n]| \d"
    rf"|$)){{1,4}}"
)
_BARE_STREET_PATTERN = regex.compile(
    rf"\b(?:on|at) (?P<street>(?:{_WORD} ){{1,3}}{_COMMON_SUFFIX})"
)
_POSTAL_LINE_PATTERN = regex.compile(r"(?s)[,\n].*\b(?:\d{4,6}|\d{3} \d\d)\b")
_PREPOSITION_PATTERN = regex.compile(r"(?r)(?:\b(?:at|on|to|outside|near)|:)\s{1,3}")
_ITEM_END_PATTERN = regex.compile(r" {0,2}(?:[\n,.?!)]|$)")


def find_latin_addresses(
    text: str, people: list[Span], locations: list[Span]
) -> Iterator[tuple[int, int]]:
    """Yield the possibly overlapping addresses in `text`, given the model's entities."""
    if not regex.search(r"[^\P{L}\p{Hangul}]", text):
        return
    for match in _BARE_STREET_PATTERN.finditer(text):
        yield match.start("street"), _extend_address(text, match.end(), locations, people)
    if not regex.search(r"\d|(?:corner|intersection) of", text):
        return
    if text.islower():
        text = _capitalize_address_words(text, locations + people)
    for match in _STREET_PATTERN.finditer(text):
        yield match.start(), _extend_address(text, match.end(), locations, people)
    for match in _CANDIDATE_PATTERN.finditer(text):
        start = match.start()
        end = _extend_address(text, match.end(), locations, people)
        signals = (
            _POSTAL_LINE_PATTERN.search(text, match.end(), end),
            _overlaps_span(locations, match.end(), end),
            _overlaps_span(locations, *match.span("name")),
            _PREPOSITION_PATTERN.match(text, 0, start),
            "\n" in text[start:end],
            not match["name"].isascii(),
            regex.search(_UNIT, text, pos=start, endpos=end),
        )
        is_year = _YEAR_PATTERN.fullmatch(match["number"])
        signal_count = sum(map(bool, signals)) - bool(is_year)
        if signal_count >= _MIN_SIGNALS or _CUE_PATTERN.match(text, 0, start):
            yield start, end


def _capitalize_address_words(text: str, entities: list[Span]) -> str:
    """Capitalize the words of a lowercase `text` that are entities, or have an address's ending."""
    characters = list(text)
    ranges = [(span.start, span.end) for span in entities]
    ranges += [match.span() for match in _LOWERCASE_STREET_PATTERN.finditer(text)]
    for start, end in ranges:
        for word in regex.finditer(r"\p{L}+", text, pos=start, endpos=end):
            characters[word.start()] = word[0][0].upper()[0]
    return "".join(characters)


def _extend_address(text: str, end: int, locations: list[Span], people: list[Span]) -> int:
    """Return the end of the units, towns, regions and postal codes that follow `text[:end]`."""
    if town := _LOWERCASE_TOWN_PATTERN.match(text, end):
        return town.end()
    offset = end
    for _ in range(_MAX_CONTINUATIONS):
        match = _CONTINUATION_PATTERN.match(text, offset)
        if not match:
            break
        offset = match.end()
        has_number = regex.search(r"\d", match["items"])
        is_location = _overlaps_span(locations, *match.span("items"))
        is_person = _overlaps_span(people, *match.span("items"))
        is_next_line = match["gap"].count("\n") == 1
        is_complete = _ITEM_END_PATTERN.match(text, offset)
        if "\n" in match["gap"]:
            # After a blank line, one without evidence is included only if a later one is.
            is_included = is_location or (has_number and (is_complete or " " in match["items"]))
            is_included = is_included or (is_complete and is_next_line and not is_person)
        else:
            is_included = has_number or not is_person
        if is_included:
            end = offset
    return end - 1 if text[end - 1] == "." else end


def _overlaps_span(spans: list[Span], start: int, end: int) -> bool:
    index = bisect_left(spans, end, key=attrgetter("start"))
    return start < end and index > 0 and spans[index - 1].end > start
