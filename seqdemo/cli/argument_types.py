"""Parsers of numeric option values. Each raises `ArgumentTypeError` for an invalid `text`."""

from argparse import ArgumentTypeError

from seqdemo.data.records import MAX_SIMILARITY
from seqdemo.errors import Message


def parse_minutes(text: str) -> float:
    """Return a positive duration."""
    minutes = _parse_number(text)
    if not minutes > 0:  # also rejects NaN
        raise ArgumentTypeError(Message("cli.expected_positive", value=text))
    return minutes


def parse_similarity(text: str) -> float:
    """Return a score from 0 to `MAX_SIMILARITY`."""
    similarity = _parse_number(text)
    if not 0 <= similarity <= MAX_SIMILARITY:
        raise ArgumentTypeError(
            Message("cli.expected_similarity", value=text, maximum=MAX_SIMILARITY)
        )
    return similarity


def parse_row_number(text: str) -> int:
    """Return a 1-based row number, or 0 for no row."""
    if not text.isdecimal():
        raise ArgumentTypeError(Message("tables.expected_row_number", value=text))
    return int(text)


def parse_count(text: str) -> int:
    """Return a non-negative integer."""
    if not text.isdecimal():
        raise ArgumentTypeError(Message("cli.expected_count", value=text))
    return int(text)


def _parse_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ArgumentTypeError(Message("cli.expected_number", value=text)) from None
