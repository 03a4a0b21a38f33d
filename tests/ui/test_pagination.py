"""Pagination of lists and of long tagged texts."""

from hypothesis import given
from hypothesis import strategies as st

from seqdemo.data.records import Span, TaggedText
from seqdemo.data.spans import join_tagged_texts
from seqdemo.ui.components.pagination import Pagination
from seqdemo.ui.components.span_panel import paginate_record


@given(st.text("ab .\n", max_size=80), st.integers(1, 9), st.integers(1, 30))
def test_pagination_is_lossless_and_splits_no_span(text, span_length, page_size):
    starts = range(0, len(text) - span_length, span_length + 2)
    record = TaggedText(text, [Span(start, start + span_length, "X") for start in starts])
    pages = paginate_record(record, page_size)
    assert join_tagged_texts(pages) == record
    assert all(
        0 <= span.start < span.end <= len(page.text) for page in pages for span in page.spans
    )


def test_page_index_is_clamped():
    assert Pagination.create(25, 10, 7) == Pagination(2, 3, slice(20, 30))
    assert Pagination.create(0, 10, -1) == Pagination(0, 1, slice(0, 10))
