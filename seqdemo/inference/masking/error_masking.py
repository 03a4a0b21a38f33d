"""Masking of an error that aborts reading an input. Such an error may quote cells or file names."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import regex

from seqdemo.errors import UserError
from seqdemo.inference.loading import load_model
from seqdemo.inference.masking.cells import iterate_texts, map_texts
from seqdemo.inference.masking.scanning import MASKING_MODEL, scan_quotations

_ESCAPE_PATTERN = regex.compile(r"\\(?:[nrt]|x\w{2}|u\w{4})")


@contextmanager
def mask_errors(types: Iterable[str]) -> Iterator[None]:
    """Raise a `UserError` of the block again, with the values of `types` in it masked."""
    try:
        yield
    except UserError as error:
        message = map_texts(error, _replace_escapes)
        quotations = [text for text, _ in iterate_texts(message)]
        masker = scan_quotations(quotations, load_model(MASKING_MODEL), types)
        raise UserError(error.code, **map_texts(message, masker.mask_text).parameters) from None


def _replace_escapes(text: str) -> str:
    """Replace each escape in a `repr` with a space, as it would run into the next word."""
    return _ESCAPE_PATTERN.sub(" ", text) if text.startswith(("'", '"')) else text
