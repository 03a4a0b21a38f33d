"""Row locations."""

import pytest

from seqdemo.data.formats.rows import create_line_location, create_row_location
from seqdemo.errors import Message


@pytest.mark.parametrize(
    ("create_location", "code", "expected_text"),
    [
        (create_line_location, "formats.line_location", "line 1200"),
        (create_row_location, "formats.row_location", "row 1200"),
    ],
)
def test_location_fast_path_matches_message(create_location, code, expected_text):
    location = create_location(1200)
    expected = Message(code, number=1200)
    assert location == expected == expected_text
    assert vars(location) == vars(expected)
