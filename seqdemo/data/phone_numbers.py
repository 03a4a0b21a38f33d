"""Detection of phone numbers by their shape, their context and the national numbering plans."""

from collections.abc import Iterator

import regex

from seqdemo.data.line_wrapping import FILLER, unwrap_lines

_MIN_DIGITS = 7
_MAX_DIGITS = 15  # the limit of E.164
_MIN_SUBSCRIBER_DIGITS = 4
_MAX_WORDS = 6  # "+33 1 23 45 67 89"
_CONTEXT_CHARACTERS = 32

_HYPHEN = r"[\p{Pd}−]"
_SPACE = rf"[\p{{Zs}}{FILLER}]"
_GROUP = r"(?:\(\+?\d{1,4}\)|\d++\)?+(?=[\p{Zs}]?\d)|\d++)"
_WORD = rf"[+＋]?{_GROUP}(?:(?:\.|{_SPACE}*+{_HYPHEN}{_SPACE}*+|(?<=\))|(?=\()){_GROUP})*+"
# Digit groups with their separators. The capture group holds each space-separated word.
_SEQUENCE_PATTERN = regex.compile(rf"(?P<word>{_WORD})(?:{_SPACE}{{1,4}}+(?P<word>{_WORD}))*+")
_PREFILTER_PATTERN = regex.compile(r"\d(?:\W{0,6}+\d){6}")
_WRAPPED_PATTERN = regex.compile(rf"[\d)]{_HYPHEN}? ?\r?\n[> ]*+\d")
_EXTENSION_PATTERN = regex.compile(r"(?i),? ?(?:ext\.? ?|x)\d{1,5}\b")

# The neighbors that make a number part of a code, a price or a measurement.
_CODE_PREFIX_PATTERN = regex.compile(
    rf"(?<=[\p{{Latin}}\p{{Sc}}_=]|\p{{Sc}} |\d[,:]|\p{{Lu}}{_HYPHEN})(?<!(?i:tel|fax){_HYPHEN}?)"
)
_UNIT_SUFFIX_PATTERN = regex.compile(
    rf"[\p{{Latin}}%_]|[,:]\d{{2,3}}(?![\d.-])|{_HYPHEN}\p{{Lu}}"
    r"|[원년명개건엔억]| (?:원|달러|만 ?원)(?:[을이에은의]|\b)| (?:won|dollars|euros|USD|KRW)\b"
)
# The last keyword before a number says whether it is a phone number or another identifier.
_KEYWORD_PATTERN = regex.compile(
    r"(?ri)(?P<phone>\b(?:tel|(?:tele|cell ?)?phone|mobile|cell|fax|call(?:ed|ing)?|dial|hotline"
    r"|whatsapp|(?:text|reach|contact) (?:me|us|him|her|them)|my number)\b"
    r"|전화|연락|휴대폰|핸드폰|팩스|문의|센터|대표 ?번호|[내제] 번호|[☎☏📞])"
    r"|(?:\b(?:order|invoice|tracking|account|acct|serial|reference|ref|booking|confirmation|ticket"
    r"|case|card|licen[cs]e|passport|policy|part|model|isbn|sku|ssn|id|zip|code)\b"
    r"(?:\W{1,3}(?:number|no|id|code|is|was)\b){0,3}"
    r"|(?:주문|송장|계좌|등록|사업자|예약|접수|승인|카드|일련|상품|제품|고객|회원|인증|우편|사건)"
    r" ?번호[은는이가]?|(?:송장|계좌|학번|사번|코드)[은는이가]?|은행|뱅크|농협)(?=\W*$)"
)
_PHONE_SUFFIX_PATTERN = regex.compile(r"번?(?:으?로|에)? ?(?:전화|연락|문의|문자)")

# These shapes are matched after each separator has been normalized to a hyphen.
_DATE_PATTERN = regex.compile(
    r"(?:(?:19|20)\d\d-?[01]?\d-?[0-3]?\d|[0-3]?\d-[0-3]?\d-(?:19|20)\d\d)(?:-\d\d?){0,3}"
    r"|(?:19|20)\d\d-(?:19|20)\d\d"
)
_NORTH_AMERICAN_PATTERN = regex.compile(r"(?:1-)?[2-9]\d\d-\d{3}-\d{4}")
_KOREAN_PATTERN = regex.compile(r"0\d{1,3}-\d{3,4}-\d{4}|01\d-?\d{7,8}|82-\d\d?-\d{3,4}-\d{4}")
_KOREAN_SERVICE_PATTERN = regex.compile(r"(1[568]\d\d)-(\d{4})")
_BRITISH_PATTERN = regex.compile(r"0\d{2,4}-\d{3,4}-?\d{3,4}")
_MAX_YEAR = 2100
_ROUND_NUMBER = 100


def find_phone_numbers(text: str) -> list[tuple[int, int]]:
    """Return the offsets of the phone numbers in `text`, in time linear in its length."""
    if not _PREFILTER_PATTERN.search(text):
        return []
    if _WRAPPED_PATTERN.search(text):
        text = unwrap_lines(text)
    return [
        offsets
        for sequence in _SEQUENCE_PATTERN.finditer(text)
        if len(sequence[0]) >= _MIN_DIGITS
        for offsets in _search_sequence(text, sequence.spans("word"))
    ]


def _search_sequence(text: str, words: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Yield the phone numbers among consecutive numeric `words`, preferring the longest."""
    index = 0
    follows_rejected = False
    while index < len(words):
        start = words[index][0]
        candidates = [(start, end) for _, end in words[index : index + _MAX_WORDS]]
        # Bare digits after a rejected word continue a card number or a table row.
        if follows_rejected and text[slice(*words[index])].isdecimal():
            candidates = []
        # A number that its numbering plan confirms outranks a longer one that is only plausible.
        ranks = [_rank_candidate(text, *offsets) for offsets in candidates]
        best_rank, word_count = max(
            zip(ranks, range(1, len(ranks) + 1), strict=True), default=(0, 0)
        )
        follows_rejected = not best_rank
        if best_rank:
            end = candidates[word_count - 1][1]
            extension = _EXTENSION_PATTERN.match(text, end)
            yield start, extension.end() if extension else end
        index += word_count if best_rank else 1


def _rank_candidate(text: str, start: int, end: int) -> int:
    """Return 2 if `text[start:end]` is a valid phone number, 1 if it is a plausible one, or 0."""
    candidate = text[start:end]
    groups = regex.findall(r"\d+", candidate)
    if not _MIN_DIGITS <= sum(map(len, groups)) <= _MAX_DIGITS:
        return 0
    has_unit = _UNIT_SUFFIX_PATTERN.match(text, end) and not _EXTENSION_PATTERN.match(text, end)
    if has_unit or _CODE_PREFIX_PATTERN.match(text, start):
        return 0
    is_decimal = len(groups) == 2 and "." in candidate
    if is_decimal:
        return 0
    shape = "-".join(f"{int(group):0{len(group)}}" for group in groups)  # in ASCII digits
    if candidate.lstrip("(").startswith(("+", "＋")):
        return _rank_in_region(f"+{shape}", None)

    keyword = _KEYWORD_PATTERN.search(text, max(0, start - _CONTEXT_CHARACTERS), start)
    if (keyword and not keyword["phone"]) or _DATE_PATTERN.fullmatch(shape):
        return 0
    has_keyword = bool(keyword or _PHONE_SUFFIX_PATTERN.match(text, end))
    if _KOREAN_PATTERN.fullmatch(shape):
        rank = _rank_in_region(shape, "KR")
        if rank == 2 or shape.startswith("010-"):
            return rank
    if _NORTH_AMERICAN_PATTERN.fullmatch(shape):
        rank = _rank_in_region(shape, "US")
        if rank == 2 or has_keyword or not candidate.replace(" ", "").isdecimal():
            return rank
    if _BRITISH_PATTERN.fullmatch(shape) and " " in candidate and _rank_in_region(shape, "GB") == 2:
        return 2
    service = _KOREAN_SERVICE_PATTERN.fullmatch(shape)
    if service and _rank_in_region(shape, "KR") == 2:
        first, second = map(int, service.groups())
        is_range = first < second and (second <= _MAX_YEAR or second % _ROUND_NUMBER == 0)
        return 2 if has_keyword or not (is_range or " " in candidate) else 0
    if not has_keyword:
        return 0
    if len(groups) == 1:  # without separators, a keyword alone does not rule out an amount
        return 2 if any(_rank_in_region(shape, region) == 2 for region in ("KR", "US")) else 0
    if len(groups) == 2:
        return int(len(groups[-1]) >= _MIN_SUBSCRIBER_DIGITS and candidate != " ".join(groups))
    return int(len(groups[-1]) > 1)


def _rank_in_region(number: str, region: str | None) -> int:
    """Return 2 if `number` is assigned in `region`, 1 if only its length is right, or 0."""
    import phonenumbers  # deferred, as most texts have no candidate

    try:
        parsed = phonenumbers.parse(number, region)
    except phonenumbers.NumberParseException:
        return 0
    is_complete = (
        phonenumbers.is_possible_number_with_reason(parsed)
        == phonenumbers.ValidationResult.IS_POSSIBLE
    )
    return 2 if phonenumbers.is_valid_number(parsed) else int(is_complete)
