"""The pages of a PDF, with text pages told from scanned ones. Only `pdf_worker` imports this."""

import math
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import pypdfium2 as pdfium
import regex
from pypdfium2 import raw

from seqdemo.data.documents.pdf_lines import Page, extract_lines
from seqdemo.data.normalization import has_words
from seqdemo.errors import UserError

_UNMAPPED_PATTERN = regex.compile(r"[\0\x01\x03-\x08\x0e-\x1f\ufffd-\uffff\p{Co}]")
_MAX_UNMAPPED_FRACTION = 0.5  # above it, the page's fonts have no Unicode mapping
_MAX_STAMP_CHARACTERS = 40  # a scanner app may add a page number or its name as text
_MIN_SCAN_AREA_FRACTION = 0.5
_MIN_OUTLINE_COUNT = 20  # of the paths on a page whose text was converted to outlines


def extract_pages(path: Path, max_pages: int) -> Iterator[Page]:
    """Yield each page of `path`. Raise `UserError` if it is encrypted or exceeds `max_pages`."""
    try:
        pdf = pdfium.PdfDocument(path)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UserError("documents.encrypted") from error
        raise
    with closing(pdf):
        pdf.init_forms()
        if len(pdf) > max_pages:
            raise UserError("documents.too_many_pages", count=len(pdf), limit=max_pages)
        for index in range(len(pdf)):
            yield _read_page(pdf, index)


def _read_page(pdf: Any, index: int) -> Page:
    if pdf.formenv:  # flattening moves the fields' values into the page's content
        with closing(pdf[index]) as page:
            page.flatten()
    with closing(pdf[index]) as page, closing(page.get_textpage()) as text_page:
        # Unlike `get_text_range`, this keeps each offset equal to PDFium's character index.
        code_points = (
            raw.FPDFText_GetUnicode(text_page.raw, offset)
            for offset in range(text_page.count_chars())
        )
        text = "".join(map(chr, code_points))
        visible_count = len("".join(text.split()))
        if len(_UNMAPPED_PATTERN.findall(text)) > _MAX_UNMAPPED_FRACTION * visible_count:
            return Page([], page.get_width(), is_scanned=True)
        lines = extract_lines(text_page, text)
        is_scanned = visible_count <= _MAX_STAMP_CHARACTERS and _is_image(page, has_words(text))
        return Page(lines, page.get_width(), is_scanned)


def _is_image(page: Any, has_text: bool) -> bool:
    """Return whether `page`, which has little or no text, shows its content as graphics."""
    images = list(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    if not has_text:
        outlines = islice(page.get_objects([raw.FPDF_PAGEOBJ_PATH]), _MIN_OUTLINE_COUNT)
        return bool(images) or len(list(outlines)) == _MIN_OUTLINE_COUNT
    boxes = [image.get_bounds() for image in images]
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return area >= _MIN_SCAN_AREA_FRACTION * math.prod(page.get_size())
