"""Identity, card, account and phone numbers. Shape or context suffices; no checksum is required."""

from collections.abc import Iterator

import regex
from stdnum import iban, luhn, numdb
from stdnum.kr import rrn

from seqdemo.data.phone_numbers import find_phone_numbers
from seqdemo.data.records import Span
from seqdemo.inference.masking.lexicon import build_alternation
from seqdemo.inference.masking.value_types import ACCOUNT, CARD, ID, PASSPORT, PHONE

_OTHER = "OTHER"  # the type of an order number and the like, which is not personal
_CONTEXT_CHARACTERS = 48
_DIGIT_COUNTS = {
    ID: range(6, 20),
    PASSPORT: range(6, 11),
    CARD: range(11, 20),
    ACCOUNT: range(6, 25),
    PHONE: range(7, 18),
}
_KOREAN_ACCOUNT_DIGIT_COUNTS = range(10, 17)

_SPACE = r"[ \n]{0,6}+"
_SEPARATOR = rf"{_SPACE}[-./·]?+{_SPACE}"
_START = r"(?<![\d+]|\d[-.])"
_END = r"(?!\d|[-.]\d)"
_HIDDEN_DIGIT = r"[\d*xX●○]"
_UNIT = (
    r"(?:[,:]\d{2,3}(?![\d-])|%|[만천억]? ?(?:원|달러)(?![가-힣]{2})|[만천억년월명개건]"
    r"(?![가-힣]{3})"
    r"| ?(?:won|dollars|euros|USD|KRW|EUR|kg|km)\b)"
)
_PREFILTER_PATTERN = regex.compile(r"\d(?:[^\d\0]{0,8}+\d){5}|[공영]일[공영]")
_REGISTRATION_PATTERN = regex.compile(
    rf"{_START}\d\d[ .]?(?:0\d|1[0-2])[ .]?[0-3]\d(?P<separator>{_SEPARATOR})"
    rf"\d(?:{_SPACE}{_HIDDEN_DIGIT}){{6}}{_END}"
    rf"|{_START}\d{{6}} ?(?P<separator>-) ?[1-8](?:\d{{6}})?{_END}"
)
_SOCIAL_SECURITY_PATTERN = regex.compile(
    rf"{_START}(?:[\d*xX]{{3}} ?-{_SPACE}[\d*xX]{{2}} ?-{_SPACE}\d{{4}}|\d{{3}} \d\d \d{{4}}(?! \d)"
    rf"|\d\d-\d\d-\d{{6}}-\d\d){_END}"  # the last is a Korean driver's license
)
_CARD_PATTERN = regex.compile(
    rf"{_START}(?:\d{{4}}(?:{_SEPARATOR}{_HIDDEN_DIGIT}{{4}}){{3}}(?:\d{{1,3}}|[ -]\d{{3}}"
    rf"(?![\d가-힣]))?"
    rf"|3\d{{3}}{_SEPARATOR}\d{{6}}{_SEPARATOR}\d{{4,5}}|\d{{12,19}}){_END}"
)
_IBAN_PATTERN = regex.compile(
    r"(?i)(?<![a-z\d])(?P<country>[a-z]{2}) ?\d\d(?:[ \n-]{0,6}+(?P<character>[a-z\d])){11,30}"
)
_PASSPORT_PATTERN = regex.compile(r"(?<![A-Za-z\d-])[MS](?:\d{8}|\d{3}[A-Z]\d{4})(?![A-Za-z\d])")
# A Korean mobile number that is spelled out or oddly separated, as in chat.
_DISGUISED_PHONE_PATTERN = regex.compile(
    r"[공영]일[공영](?:[-. ]{0,3}+[\d공영일이삼사오육칠팔구]){7,8}"
    r"|(?<!\d)01[016-9](?P<separator> ?[~_,*:|] ?)\d{3,4}(?P=separator)\d{4}(?!\d)"
)
_WRAP_AFTER_HYPHEN_PATTERN = regex.compile(r"(?<=\d- ?)\n")
# Digit groups. A group after a space is no quantity, and continues no hyphenated number.
_GROUP = r"(?:\(\+?\d{1,5}\) ?)?+[\d*]++"
_NUMBER_PATTERN = regex.compile(
    rf"(?<![A-Za-z\d$€£₩])(?:[A-Za-z]{{1,4}}-?|\+ ?)?(?=[\d(]){_GROUP}"
    rf"(?:(?:[A-Z]{{1,2}}|[./·]|\) ?|{_SPACE}-{_SPACE}|(?=\()){_GROUP}"
    rf"|(?<!-\d{{3,8}})[ \n]{{1,6}}+(?=\d\d|\(|\d )(?!\d++(?:{_UNIT}|[가-힣]"
    rf"(?<![로으이입은는을를가에와과번요야예인랑도라]))){_GROUP}){{0,16}}+"
    r"(?: ?(?:x|ext\.? ?)\d{1,5})?+"
)
_UNIT_PATTERN = regex.compile(_UNIT)
# Dates, times, years, decimals, IP addresses and amounts that spaces group.
_NON_IDENTIFIER_PATTERN = regex.compile(
    r"(?:(?:19|20)\d\d[-./ ]*[01]?\d[-./ ]*[0-3]?\d|[0-3]?\d[-./ ]+[0-3]?\d[-./ ]+(?:19|20)\d\d)"
    r"(?:[-T ]+\d\d?)?|(?:(?:1[5-9]|20)\d\d[-/ \n]*)+|\d+\.\d+|(?:[12]?\d?\d\.){3}[12]?\d?\d"
    r"|[1-9]\d{0,2}(?:[ .]\d00| 000|\.\d{3}(?=\.000))*[ .]000|\d+0 ?- ?\d+00"
)
_PHONE_SHAPE_PATTERN = regex.compile(
    r"(?s)[+(].*|0\d*+\D.*|\d++(?:[-.]\d{2,}+){2,}+(?:\D.*)?|\d{2,4}(?: \d{3,4}){2}|\d{3}-\d{4}"
    r"|0\d{8,10}|10(?!0{4})\d{8}|[2-9]\d\d[2-9]\d{6}(?<!0000)|\d\d(?: \d\d){3,4}"
)
_KOREAN_MOBILE_PATTERN = regex.compile(r"01[016-9]\d{7,8}")
_BANK = rf"은행|뱅크|증권|금고|{build_alternation('korean_banks')}(?=[ :(]{{0,3}}\d|\))"
_KEYWORDS = (
    rf"(?P<{ID}>주민 ?(?:등록|번호)|외국인 ?(?:등록)? ?(?:번호|증)|거소|면허|신분증|민번"
    r"|\b(?:ssn|social security|licen[cs]e|registration|national (?:id|insurance)|tax id|itin"
    r"|id (?:card|number|no))\b)"
    rf"|(?P<{PASSPORT}>여권|\bpassports?\b)"
    rf"|(?P<{CARD}>카드|\b(?:cards?|cc|visa|mastercard|amex|maestro)\b)"
    rf"|(?P<{ACCOUNT}>계좌|통장|입금|송금|이체|{_BANK}"
    r"|\b(?:accounts?|acct|a/c|iban|routing|sort code|bank|checking|savings)\b)"
    rf"|(?P<{PHONE}>전화|연락|휴대폰|핸드폰|폰|팩스|문자|직통|[내제] ?번호"
    r"|\b(?:tel|(?:tele|cell)?phone|mobile|cell|fax|call(?:ed|ing)?|dial|ring|text|sms|whatsapp"
    r"|messages?|reach(?:ed)?|contact|desk|office|(?:my|his|her|new|this) number)\b)"
    rf"|(?P<{_OTHER}>(?:주문|송장|사업자 ?(?:등록)?|예약|접수|승인|일련|상품|제품|사건|인증"
    rf"|우편) ?번호"
    r"|송장|학번|사번|코드|시리얼|모델명?|버전|금액|잔액"
    r"|\b(?:order|invoice|tracking|serial|ref|reference|booking|confirmation|ticket|case|model|isbn"
    r"|sku|version|barcode|zip|postal code|transaction|balance|amount|total)\b)"
)
_PRECEDING_KEYWORD_PATTERN = regex.compile(rf"(?ri){_KEYWORDS}")
_FOLLOWING_KEYWORD_PATTERN = regex.compile(rf"(?i)[^\d\0\n.,]{{0,10}}?(?:{_KEYWORDS})")
# What may stand between a number and a label that marks it as not personal.
_LABEL_GAP_PATTERN = regex.compile(r"(?i)(?:[\s:#.(은는이가]|number|no|id|code|is|was|번호)*+")


def has_long_number(text: str) -> bool:
    """Return whether `text` may have one of the numbers that this module finds."""
    return _PREFILTER_PATTERN.search(text) is not None


def find_formatted_numbers(text: str) -> Iterator[Span]:
    """Yield the numbers whose shape identifies their type. They may overlap."""
    yield from _find_ibans(text)
    for match in _REGISTRATION_PATTERN.finditer(text):
        is_certain = "-" in match["separator"] or rrn.is_valid(_get_digits(match[0]))
        overriding_types = (ACCOUNT,) if is_certain else (ACCOUNT, CARD, _OTHER)
        if _find_keyword_type(text, match) not in overriding_types:
            yield Span(*match.span(), ID)
    for match in _CARD_PATTERN.finditer(text):
        digits = _get_digits(match[0])
        is_formatted = match[0] != digits or (len(digits) in (15, 16) and digits[0] in "34569")
        if _NON_IDENTIFIER_PATTERN.fullmatch(match[0]) or _UNIT_PATTERN.match(text, match.end()):
            continue
        label = _find_keyword_type(text, match)
        is_valid = luhn.is_valid(digits)
        if (label in (None, CARD, PHONE) and (is_formatted or (is_valid and label != PHONE))) or (
            label == _OTHER and is_formatted and is_valid
        ):
            yield Span(*match.span(), CARD)
    for pattern, value_type in (
        (_SOCIAL_SECURITY_PATTERN, ID),
        (_PASSPORT_PATTERN, PASSPORT),
        (_DISGUISED_PHONE_PATTERN, PHONE),
    ):
        for match in pattern.finditer(text):
            if _find_keyword_type(text, match) != _OTHER:
                yield Span(*match.span(), value_type)


def find_labeled_numbers(text: str) -> Iterator[Span]:
    """Yield the numbers that follow a keyword such as "passport", except for phone numbers."""
    for match in _find_identifiers(text):
        digits = _get_digits(match[0])
        label = _find_keyword_type(text, match)
        if label not in _DIGIT_COUNTS or label == PHONE or len(digits) not in _DIGIT_COUNTS[label]:
            continue
        is_phone = match[0][0] in "+(" or _KOREAN_MOBILE_PATTERN.fullmatch(digits)
        if not is_phone and not find_phone_numbers(match[0]):
            yield Span(*match.span(), label)


def find_valid_phone_numbers(text: str) -> Iterator[Span]:
    """Yield the phone numbers that the entity model's patterns accept."""
    unwrapped_text = _WRAP_AFTER_HYPHEN_PATTERN.sub(" ", text)
    return (Span(*offsets, PHONE) for offsets in find_phone_numbers(unwrapped_text))


def find_plausible_numbers(
    text: str, unblanked_text: str, column_type: str | None
) -> Iterator[Span]:
    """Yield the remaining numbers that may be personal, by their shape, a keyword or the column."""
    is_korean = regex.search(r"\p{Hangul}", unblanked_text)
    for match in _find_identifiers(text):
        digits = _get_digits(match[0])
        label = _find_keyword_type(text, match)
        if label == _OTHER:
            continue
        if _KOREAN_MOBILE_PATTERN.fullmatch(digits):
            label = PHONE
        elif not label and (keyword := _FOLLOWING_KEYWORD_PATTERN.match(text, match.end())):
            label = keyword.lastgroup
        label = label or column_type
        if label in _DIGIT_COUNTS and len(digits) in _DIGIT_COUNTS[label]:
            yield Span(*match.span(), label)
        elif match[0][0].isalpha():
            continue
        elif is_korean and len(digits) in _KOREAN_ACCOUNT_DIGIT_COUNTS and match[0][0] not in "+(":
            yield Span(*match.span(), ACCOUNT)
        elif len(digits) in _DIGIT_COUNTS[PHONE] and _PHONE_SHAPE_PATTERN.fullmatch(match[0]):
            yield Span(*match.span(), PHONE)


def _find_identifiers(text: str) -> Iterator[regex.Match[str]]:
    for match in _NUMBER_PATTERN.finditer(text):
        is_long = len(match[0]) >= _DIGIT_COUNTS[ID].start
        is_quantity = _UNIT_PATTERN.match(text, match.end())
        if is_long and not is_quantity and not _NON_IDENTIFIER_PATTERN.fullmatch(match[0]):
            yield match


def _find_ibans(text: str) -> Iterator[Span]:
    """Yield each IBAN that has its country's length, and a valid checksum or mostly digits."""
    for match in _IBAN_PATTERN.finditer(text, overlapped=True):
        [(_, properties), *_] = numdb.get("iban").info(match["country"].upper())
        length = sum(map(int, regex.findall(r"\d+", properties.get("bban", ""))))
        ends = match.ends("character")
        if 0 < length <= len(ends):
            start = match.start()
            end = ends[length - 1]
            number = "".join(text[start:end].split())
            ends_at_boundary = not regex.match(r"[A-Za-z\d]", text, pos=end)
            is_prose = not number.isupper() and number != text[start:end]
            is_mostly_digits = 2 * len(_get_digits(number)) > len(number)
            if (ends_at_boundary and is_mostly_digits and not is_prose) or iban.is_valid(number):
                yield Span(start, end, ACCOUNT)


def _find_keyword_type(text: str, number: regex.Match[str]) -> str | None:
    """Return the type that the nearest keyword before `number` names."""
    start = number.start()
    keyword = _PRECEDING_KEYWORD_PATTERN.search(
        text, max(0, start - _CONTEXT_CHARACTERS), number.end()
    )
    if keyword is None:
        return None
    label = next(name for name, word in keyword.groupdict().items() if word)
    if label == _OTHER and not _LABEL_GAP_PATTERN.fullmatch(text, keyword.end(), start):
        return None
    return label


def _get_digits(number: str) -> str:
    return "".join(filter(str.isdecimal, number))
