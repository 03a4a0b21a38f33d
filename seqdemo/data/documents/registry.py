"""The document format registry. A new format needs one reader and one row in `_FORMATS`."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from seqdemo.data.documents import pdf, text_formats, word_processors
from seqdemo.data.documents.document import Document, ReadLimits
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.errors import Message, UserError


@dataclass(frozen=True)
class DocumentFormat:
    """One document format.

    Attributes:
        suffixes: The lowercase suffixes that select it.
        display_name: Its name in every language.
        reader: Extracts a file's content. A `UserError` from it need not name the file, and any
            other exception means that the file is damaged.
    """

    suffixes: tuple[str, ...]
    display_name: str
    reader: Callable[[Path, ReadLimits], Document]

    def read(self, path: Path, limits: ReadLimits) -> Document:
        """Return the content of `path` in NFC, or raise `UserError` with the cause alone."""
        try:
            limits.check_file_size(byte_count := path.stat().st_size)
            if not byte_count:
                raise UserError("documents.no_text")
            document = self.reader(path, limits)
        except UserError:
            raise
        except (FileNotFoundError, PermissionError) as error:
            raise UserError("documents.read_failed", reason=error.strerror) from error
        except ImportError:
            raise
        except Exception as error:  # the parsers raise many types on invalid content
            raise UserError("documents.damaged", format=self.display_name) from error
        if not document.text.strip():
            raise UserError("documents.no_text")
        return replace(document, text=unicodedata.normalize("NFC", document.text))


_FORMATS = (
    DocumentFormat((".pdf",), "PDF", pdf.read_pdf),
    DocumentFormat((".docx",), "DOCX", word_processors.read_docx),
    DocumentFormat((".hwpx",), "HWPX", word_processors.read_hangul),
    DocumentFormat((".hwp",), "HWP", word_processors.read_hangul),
    DocumentFormat((".html", ".htm", ".xhtml"), "HTML", text_formats.read_html),
    DocumentFormat((".md", ".markdown"), "Markdown", text_formats.read_markdown),
    DocumentFormat((".txt",), "TXT", text_formats.read_text),
)
DOCUMENT_FORMATS_BY_SUFFIX = {
    suffix: document_format for document_format in _FORMATS for suffix in document_format.suffixes
}
DOCUMENT_SUFFIXES = list(DOCUMENT_FORMATS_BY_SUFFIX)


def read_document(path: Path, options: ReadOptions) -> Document:
    """Return the content of one document, within the limits of `options`.

    Raises:
        UserError: The file is unsupported, scanned, encrypted, damaged, empty or too large. The
            message names the file, as the notes of the result do.
    """
    try:
        document_format = DOCUMENT_FORMATS_BY_SUFFIX.get(path.suffix.lower())
        if document_format is None:
            raise UserError("documents.unsupported", suffixes=DOCUMENT_SUFFIXES)
        document = document_format.read(path, ReadLimits(options))
        options.check_text_length([document.text])
    except UserError as error:
        raise UserError("documents.about_file", path=path, message=error.message) from error
    notes = [Message("documents.about_file", path=path, message=note) for note in document.notes]
    return replace(document, notes=notes)
