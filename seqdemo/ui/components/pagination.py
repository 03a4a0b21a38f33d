"""The division of a list into pages of a fixed size."""

from dataclasses import dataclass
from math import ceil
from typing import Self


@dataclass(frozen=True)
class Pagination:
    """One page of a list. An empty list has one page.

    Attributes:
        page_index: The page's 0-based index.
        page_count: The number of pages.
        item_slice: Selects the page's items from the list.
    """

    page_index: int
    page_count: int
    item_slice: slice

    @classmethod
    def create(cls, item_count: int, page_size: int, page_index: int) -> Self:
        """Return the page at `page_index`, which is clamped to the existing pages."""
        page_count = max(1, ceil(item_count / page_size))
        page_index = max(0, min(page_index, page_count - 1))
        start = page_index * page_size
        return cls(page_index, page_count, slice(start, start + page_size))
