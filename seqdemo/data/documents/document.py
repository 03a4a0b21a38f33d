"""The result of every document reader, and the limits that the readers enforce."""

from dataclasses import dataclass, field

from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.formats.streams import MAX_FILE_BYTES
from seqdemo.errors import Message, UserError

# Of one document's text and markup, without its images. A parsed tree takes about 10 times as much.
MAX_MARKUP_BYTES = 50_000_000
PARAGRAPH_SEPARATOR = "\n\n"
CELL_SEPARATOR = " | "


@dataclass(frozen=True)
class Document:
    """The content of a document file.

    Attributes:
        text: Its text in reading order, with a blank line between paragraphs.
        page_count: The number of pages, or None if the format has no fixed pages.
        notes: Notices about content that could not be read. They do not name the file.
    """

    text: str
    page_count: int | None = None
    notes: list[Message] = field(default_factory=list)


class InputLimitError(UserError):
    """A limit on the whole input is exceeded, so its remaining files are not read either."""


class ReadLimits:
    """The limits of one input, which all of its files share.

    Attributes:
        max_pages: The maximum page count of one PDF.
        max_file_bytes: The maximum unpacked size of one file.
    """

    def __init__(self, options: ReadOptions) -> None:
        self.max_pages = options.max_pages
        self.max_file_bytes = options.max_bytes or MAX_FILE_BYTES
        self._max_total_bytes = options.max_bytes
        self._total_bytes = 0

    def check_file_size(self, byte_count: int) -> None:
        """Raise `UserError` if one file's `byte_count` exceeds `max_file_bytes`."""
        _check_size(byte_count, self.max_file_bytes)

    def check_markup_size(self, byte_count: int) -> None:
        """Raise `UserError` if one document's text and markup of `byte_count` exceed the limit."""
        _check_size(byte_count, min(self.max_file_bytes, MAX_MARKUP_BYTES))

    def reserve_markup(self, byte_count: int) -> None:
        """Account for the `byte_count` of one document's text and markup, before it is parsed."""
        self.check_markup_size(byte_count)
        self.reserve_bytes(byte_count)

    def reserve_bytes(self, byte_count: int) -> None:
        """Add `byte_count` to the input's total, and raise `InputLimitError` above the limit."""
        self._total_bytes += byte_count
        if self._max_total_bytes and self._total_bytes > self._max_total_bytes:
            raise InputLimitError(
                "documents.input_too_large", megabytes=self._max_total_bytes // 10**6
            )


def _check_size(byte_count: int, max_bytes: int) -> None:
    if byte_count > max_bytes:
        raise UserError("documents.too_large", megabytes=max_bytes // 10**6)
