"""Korean road-name and lot-number addresses, with their building, floor and unit."""

from collections.abc import Iterator

import regex

from seqdemo.inference.masking.lexicon import build_alternation

_CONTEXT_CHARACTERS = 20

_GAP = r"[ \n]{0,6}+"
_PROVINCE = rf"{build_alternation('korean_provinces')}(?:특별자치[시도]|특별시|광역시|시|도)?"
_DISTRICT = r"(?:[가-힣]{1,5}[시군구]|[가-힣]{1,5}[읍면])"
_POSTAL_CODE = r"(?:\(?(?:우\)? ?)?\d{5}\)?|\[\d{5}\])"
_AREA = rf"(?:{_POSTAL_CODE}{_GAP})?(?:{_PROVINCE}{_GAP})?(?:{_DISTRICT}{_GAP}){{0,4}}"
_NEIGHBORHOOD = r"[가-힣]{1,6}(?:\d{0,2}[동리]|\d가)"
_ROAD = rf"[가-힣][가-힣\d.]{{0,11}}(?<!으)[로길](?:{_GAP}\d{{1,4}}[가-힣]?{_GAP}길)?"
_COUNTER = build_alternation("korean_counters")
_NUMBER = (
    rf"(?:산 ?|지하 ?)?\d{{1,5}}+(?: ?-{_GAP}\d{{1,4}}+)?+(?:번지|(?![\d%:~]|[,.]\d{{3}}|\.\d"
    rf"|{_COUNTER}|[A-Za-z]))"
)
_UNIT = (
    rf"(?:제? ?(?:\d{{1,4}}|[A-Za-z가나다라마바]) ?[동관]{_GAP}(?:\d{{1,2}}층{_GAP})?B?\d{{1,4}}+"
    rf"(?: ?호|(?!{_COUNTER}))"
    rf"|(?:지하 ?|B)?\d{{1,3}} ?층(?:{_GAP}B?\d{{1,4}} ?호)?|B?\d{{1,4}}(?:-\d{{1,4}})? ?호(?!선)"
    r"|\d{1,4}동|\d{1,4}-\d{3,4}(?![\d-]))"
)
# A word that ends in a particle or an ending is part of the sentence.
_BUILDING_WORD = (
    r"(?!주소|배송지)(?:[가-힣A-Za-z][가-힣A-Za-z\d]{0,19}|\d{1,2}(?:단지|차))"
    r"(?<![은는을를에요고며다의]|에서|으로|인데|저희|우리)"
)
_BUILDING_TYPE = build_alternation("korean_buildings")
_NAMED_BUILDING = rf"(?:[가-힣A-Za-z\d]{{1,15}} ?)?{_BUILDING_TYPE}"
_DETAILS = (
    rf"(?:,?{_GAP}\([가-힣\d]{{1,8}}[동가리](?:, ?[^()\n\0]{{1,30}})?\)"
    rf"|,?{_GAP}(?:{_BUILDING_WORD}{_GAP}){{0,3}}?{_UNIT}"
    rf"|,?{_GAP}(?:{_BUILDING_WORD} ?)?{_BUILDING_TYPE}){{0,4}}"
)
_STREET_PATTERN = regex.compile(
    rf"(?:(?<![가-힣\d])|(?={_PROVINCE}))(?P<area>{_AREA})(?:{_NEIGHBORHOOD} (?={_ROAD}))?"
    rf"(?P<street>{_ROAD}|{_NEIGHBORHOOD}|사서함){_GAP}(?P<number>{_NUMBER}호?)"
    rf"(?P<details>{_DETAILS})"
)
_APARTMENT_PATTERN = regex.compile(
    rf"(?<![가-힣A-Za-z\d]){_AREA}(?:{_NEIGHBORHOOD} )?"
    rf"(?:(?:{_BUILDING_WORD} ?)?(?:\d{{1,2}}(?:단지|차) ?)?"
    rf"(?:\d{{1,4}}|[A-Za-z가나다라]) ?[동관]{_GAP}\d{{1,4}} ?호|{_NAMED_BUILDING}{_GAP}{_UNIT})"
)
_NUMBER_ENDING_PATTERN = regex.compile(
    r"\d\D?\d*[가-힣]?[길로]$|대로$(?<!그대로|제대로|[은는한던]대로)|..길$"
)
_KEYWORD_PATTERN = regex.compile(r"주소|배송지|거주|소재|살[고아]|사는|자택|위치|이사|보내|배달|댁")
_PREFILTER_PATTERN = regex.compile(r"[로길동리가함관][ \n산지하]{0,8}\d|\d ?[호층동]")


def find_korean_addresses(text: str) -> Iterator[tuple[int, int]]:
    """Yield the offsets of the addresses in `text`. They may overlap."""
    if not _PREFILTER_PATTERN.search(text):
        return
    for match in _STREET_PATTERN.finditer(text):
        # "로" is also a particle and "리" ends many nouns, so a street and a number do not suffice.
        context_start = max(0, match.start() - _CONTEXT_CHARACTERS)
        if (
            match["area"]
            or match["details"]
            or regex.search(r"-|번지", match["number"])
            or _NUMBER_ENDING_PATTERN.search(match["street"])
            or _KEYWORD_PATTERN.search(text, context_start, match.end() + _CONTEXT_CHARACTERS)
        ):
            yield match.span()
    yield from (match.span() for match in _APARTMENT_PATTERN.finditer(text))
