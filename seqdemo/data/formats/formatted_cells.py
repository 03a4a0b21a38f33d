"""The text of a workbook's numbers and dates. Unlike Excel's display, it is never rounded."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Self

import regex

from seqdemo.data.caching import cache_short_strings

type CellValue = int | float | date | time | timedelta

# A quoted or escaped literal, a bracketed code, padding, or any other character.
_TOKEN_PATTERN = regex.compile(r'"[^"]*"|\\.|\[[^\]]*\]|[_*].|.', regex.S)
_DIGIT_PLACEHOLDERS = ("0", "#", "?")
_SIGNIFICANT_DIGITS = 15  # Excel's precision
# Conditions, exponents, fractions, text, General, and scaling by thousands.
_UNSUPPORTED_TOKEN_PATTERN = regex.compile(r"\[[<>=].*|[Ee/@]")


class FormattedCell(str):
    """The text of a cell, with the value and the number format that restore it in a workbook."""

    value: CellValue
    number_format: str

    @classmethod
    def from_value(cls, value: CellValue, number_format: str) -> Self:
        """Create the cell that shows `value` in `number_format`. Dates are in ISO 8601."""
        if isinstance(value, int | float):
            cell = cls(_format_number(value, number_format))
        elif isinstance(value, datetime) and value.time() == time() and "h" not in number_format:
            cell = cls(value.date())
        else:
            cell = cls(value)
        cell.value = value
        cell.number_format = number_format
        return cell


@cache_short_strings(256)
def _parse_sections(number_format: str) -> list[list[str]]:
    """Return the tokens of the sections for positive numbers, negative numbers and zero."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN_PATTERN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _get_literal(token: str) -> str:
    if token.startswith("[$"):  # a currency symbol and a locale
        return token[2:-1].partition("-")[0]
    if token.startswith(("[", "_", "*")):
        return ""
    return token.strip('"') if token.startswith('"') else token[-1]


def _format_number(value: float, number_format: str) -> str:
    sections = _parse_sections(number_format)
    has_negative_section = value < 0 and len(sections) > 1
    tokens = sections[1] if has_negative_section else sections[0]
    indexes = [index for index, token in enumerate(tokens) if token in _DIGIT_PLACEHOLDERS]
    number = Decimal(
        f"{abs(value):.{_SIGNIFICANT_DIGITS}g}" if isinstance(value, float) else abs(value)
    )
    if not indexes or not number.is_finite():
        return str(value)
    start = indexes[0] - (tokens[indexes[0] - 1 : indexes[0]] == ["."])
    end = indexes[-1] + 1
    if tokens[end : end + 1] == [","] or any(map(_UNSUPPORTED_TOKEN_PATTERN.fullmatch, tokens)):
        return str(value)
    digit_tokens = tokens[start:end]
    point_index = digit_tokens.index(".") if "." in digit_tokens else len(digit_tokens)
    integer, _, fraction = f"{number * 100 ** tokens.count('%'):f}".partition(".")
    fraction = fraction.rstrip("0").ljust(digit_tokens[point_index:].count("0"), "0")
    digits = _format_integer(integer, digit_tokens[:point_index])
    prefix = "".join(map(_get_literal, tokens[:start]))
    suffix = "".join(map(_get_literal, tokens[end:]))
    # A section may mark a negative number by color alone.
    sign = "-" if value < 0 and not (has_negative_section and {*"-("} & {*prefix}) else ""
    return f"{sign}{prefix}{digits}{'.' if fraction else ''}{fraction}{suffix}".strip()


def _format_integer(digits: str, tokens: list[str]) -> str:
    """Fill the placeholders in `tokens` from the right, as for `000-0000-0000`."""
    digits = digits.zfill(tokens.count("0"))
    if "," in tokens:
        return regex.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", digits)
    text = ""
    for token in reversed(tokens):
        if token in _DIGIT_PLACEHOLDERS:
            text = digits[-1:] + text
            digits = digits[:-1]
        else:
            text = _get_literal(token) + text
    return digits + text
