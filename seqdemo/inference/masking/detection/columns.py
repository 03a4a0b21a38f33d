"""Cells that hold one value, whose type the name of their column gives."""

import regex

from seqdemo.data.caching import cache_short_strings
from seqdemo.data.records import Span
from seqdemo.inference.masking.folding import build_key, fold_text
from seqdemo.inference.masking.lexicon import build_alternation, get_words
from seqdemo.inference.masking.value_types import (
    ACCOUNT,
    ADDRESS,
    CARD,
    ID,
    PASSPORT,
    PERSON,
    PHONE,
)

_NUMBER = r"(?:number|num|no|번호)?"
_ROLE = build_alternation("english_roles", "korean_roles")
_QUALIFIER = rf"(?:{_ROLE}|billing|shipping|delivery|legal|preferred|display|parent)"
# The parts of a column name's key that imply no type: a form's question, and a final number.
_BOILERPLATE_PATTERN = regex.compile(
    r"^(?:whatis|whats|(?:please)?enter)?your|^(?:귀하|본인)의?|\d*(?:value)?$"
    r"|[을를은는이가]?(?:입력|적어|기입|기재|작성|알려|남겨|써주|무엇|어떻게).*"
)
# Matched against the rest of the key.
_COLUMN_PATTERNS = {
    ID: (
        rf".*(?:ssn|rrn|socialsecurity|nationalid|licen[cs]e|주민(?:등록)?|외국인등록"
        rf"|면허){_NUMBER}"
    ),
    PASSPORT: rf".*(?:passport|여권){_NUMBER}",
    CARD: rf".*(?:card|카드){_NUMBER}|cc{_NUMBER}",
    ACCOUNT: rf".*(?:iban|account|acct|계좌){_NUMBER}",
    PHONE: (
        rf"(?:.*(?:phone|mobile|fax|전화|연락처|휴대폰|핸드폰|팩스)|tel|cell|hp|contact){_NUMBER}"
    ),
    ADDRESS: r"(?!.*(?:mail|ip|web|mac|url|메일|홈페이지|사이트))"
    r".*(?:address(?:line)?|addr|street|주소지?|배송지|거주지)",
    PERSON: rf"(?:{_QUALIFIER}s?){{0,2}}"
    r"(?:(?:full|first|last|middle|given|family|maiden|sur)?name|이름|성명|성함)"
    rf"|(?:nameof(?:the)?)?{_ROLE}명?|성|(?:영문|한글)(?:이름|성명|명)",
}
_COMPILED_PATTERNS = {name: regex.compile(pattern) for name, pattern in _COLUMN_PATTERNS.items()}
_NUMBER_CELL_PATTERN = regex.compile(r"[A-Za-z+(]{0,4}(?:[-.() ]{0,3}+[A-Z]{0,4}+[\d*]){6,34}")
_CELL_PATTERNS = {
    PERSON: regex.compile(
        r"\p{Hangul}(?: ?\p{Hangul}){0,4}"
        r"|[^\P{L}\p{Hangul}]++(?:(?:[-']|[.,]? |\.)[^\P{L}\p{Hangul}]++){0,5}\.?"
    ),
    ADDRESS: regex.compile(r"(?s)(?=.*\p{L})(?=.*[\d ])[^@\0]{4,200}+"),
}
_HONORIFIC_PATTERN = regex.compile(rf"(?r)(?<=..) ?(?:{build_alternation('korean_titles')}?님|씨)$")
_EMPTY_VALUES = get_words("empty_values", "english_roles", "korean_roles")
_MEASURE_COLUMN_PATTERN = regex.compile(
    r"(?i)order|invoice|tracking|serial|ticket|sku|isbn|barcode|amount|price|total|time|date|(?:\b"
    r"|_)id$"
    r"|주문|송장|일련|상품|접수|바코드|금액|가격|합계|일시|날짜"
)
_COMMON_COLUMN_NAMES = get_words("column_names")
# Unlike "card" or "전화", these are labels and never the values of a column of categories.
_FORM_LABEL_PATTERN = regex.compile(r"(?i)(?:number|ssn|name|번 *호|연락처|이 *름|성 *[명함])\W*$")
_MAX_FORM_LABEL_WORDS = 3
_MAX_COLUMN_CHARACTERS = 60


@cache_short_strings(1024)
def get_column_type(column: str) -> str | None:
    """Return the type of the values in a column with the name `column`, if that implies one."""
    if len(column) > _MAX_COLUMN_CHARACTERS:
        return None
    key = build_key(regex.sub(r"(?<=.)\(.*\)", "", fold_text(column).text))
    key = _BOILERPLATE_PATTERN.sub("", key)
    return next((name for name, item in _COMPILED_PATTERNS.items() if item.fullmatch(key)), None)


def is_common_column_name(name: str) -> bool:
    """Return whether the folded `name` is a usual header, which the model may take for a person."""
    value_type = get_column_type(name)
    if value_type == PERSON or (value_type and name.isalpha()):
        return True
    return regex.sub(r" ?\d{1,3}$", "", name.strip().lower()) in _COMMON_COLUMN_NAMES


def select_cell_label(column: str, previous_text: str) -> str:
    """Return `column`, or else the folded text of the previous cell if that is a form's label."""
    is_form_label = (
        len(previous_text) <= _MAX_COLUMN_CHARACTERS
        and _FORM_LABEL_PATTERN.search(previous_text)
        and len(previous_text.split()) <= _MAX_FORM_LABEL_WORDS
        and get_column_type(previous_text)
    )
    return previous_text if is_form_label and not get_column_type(column) else column


def is_impersonal_number(text: str, column: str) -> bool:
    """Return whether the cell `text` is a bare number in a column of orders, amounts or times."""
    return text.isdecimal() and bool(_MEASURE_COLUMN_PATTERN.search(column))


def classify_cell(text: str, column: str) -> Span | None:
    """Return the span of the whole cell `text`, if it can be one value of its `column`'s type."""
    value_type = get_column_type(column)
    if not value_type or build_key(text) in _EMPTY_VALUES:
        return None
    value = text.strip()
    if value_type == PERSON:
        value = _HONORIFIC_PATTERN.sub("", value)
    if not _CELL_PATTERNS.get(value_type, _NUMBER_CELL_PATTERN).fullmatch(value):
        return None
    start = text.index(value)
    return Span(start, start + len(value), value_type)
