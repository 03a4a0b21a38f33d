"""Mail addresses, phone numbers and URLs as entities, from validated patterns."""

from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter

import regex

from seqdemo.data.markup import find_addresses
from seqdemo.data.phone_numbers import find_phone_numbers
from seqdemo.data.records import Span

CONTACT_LABELS = ("EMAIL", "PHONE", "URL")

_SCORE = 1.0  # a span without a score is a gold span
_BARE_SUFFIXES = "com|net|org|edu|gov|info|biz|io|ai|dev|app|shop|kr|uk|jp|cn|de|fr|eu|ca|au"
# Without a path, these suffixes also match file names and sentences that lack a space.
_PATH_SUFFIXES = rf"{_BARE_SUFFIXES}|(?!js|ts|py|md)[a-z]{{2}}|site|link|page|blog|store|xyz|news"
# A capitalized domain is a company's name, as "Amazon.com" is.
_BARE_DOMAIN_PATTERN = regex.compile(
    rf"(?<![\p{{Latin}}\d@._/-])(?:[a-z\d-]{{1,63}}+\.){{1,8}}(?:{_BARE_SUFFIXES})"
    r"(?![\p{Latin}\d@_(-]|\.[a-z\d])"
)
_BARE_SUFFIX_PATTERN = regex.compile(rf"\.(?:{_BARE_SUFFIXES})")
_MAIL_PATTERN = regex.compile(r"(?i)(?:mailto:|[^@]*\.\.)?[.%+-]*+(?P<address>[^@/:]++@[^@/]++)")
_URL_PATTERN = regex.compile(rf"(?i)[a-z]++://.|www\.[^.]++\.\w|[^/]+\.(?:{_PATH_SUFFIXES})/")
# Markdown emphasis, a tilde in chat, or a particle after the final slash. It is matched backward.
_URL_TRAILER_PATTERN = regex.compile(
    r"(?r)(?:(?<=/)(?:[을를은는이가와과에]|에서는?|으?로|입니다|이?에요|예요))?[*~]*"
)


def find_contact_spans(text: str) -> list[Span]:
    """Return the EMAIL, PHONE and URL spans of `text`, sorted and without overlaps.

    The time is linear in the length of `text`, which needs no letters and may be in any language.
    """
    spans = list(_classify_addresses(text))
    if _BARE_SUFFIX_PATTERN.search(text):
        domains = [
            Span(*match.span(), "URL", _SCORE) for match in _BARE_DOMAIN_PATTERN.finditer(text)
        ]
        spans = merge_spans(spans, domains)
    phones = [Span(start, end, "PHONE", _SCORE) for start, end in find_phone_numbers(text)]
    return merge_spans(spans, phones) if phones else spans


def merge_spans(primary: list[Span], secondary: list[Span]) -> list[Span]:
    """Return `primary` and the spans of `secondary` that overlap none of it. All are sorted."""

    def is_disjoint(span: Span) -> bool:
        index = bisect_right(primary, span.start, key=attrgetter("end"))
        return index == len(primary) or span.end <= primary[index].start

    return sorted([*primary, *filter(is_disjoint, secondary)], key=attrgetter("start"))


def _classify_addresses(text: str) -> Iterator[Span]:
    for start, end in find_addresses(text):
        if mail := _MAIL_PATTERN.fullmatch(text, start, end):
            yield Span(*mail.span("address"), "EMAIL", _SCORE)
        elif _URL_PATTERN.match(text, start, end):
            trailer = _URL_TRAILER_PATTERN.match(text, start, end)
            yield Span(start, trailer.start() if trailer else end, "URL", _SCORE)
