"""Masking of the errors that abort reading, with the built-in entity model."""

from pathlib import Path

import pytest

from seqdemo.errors import UserError
from seqdemo.inference.masking.error_masking import mask_errors
from seqdemo.inference.masking.value_types import MASK_TYPES


def test_quoted_cells_and_file_name_are_masked():
    cells = ["Called\nPeter Novak", "010-2345-6789", "refund"]
    with pytest.raises(UserError) as caught, mask_errors(MASK_TYPES):
        raise UserError(
            "formats.invalid_column_number",
            path=Path("calls/Laura_Chen.csv"),
            number="9",
            column_count=len(cells),
            first_row=[*map(repr, cells)],
        )
    assert caught.value.code == "formats.invalid_column_number"
    assert "calls/[PERSON 1].csv" in str(caught.value)
    assert "['Called [PERSON 2]', '[PHONE 1]', 'refund']" in str(caught.value)
