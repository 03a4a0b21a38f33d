"""Builders of document files, through the libraries that write each format."""

import html
import io
import zipfile

import docx
from hwpx import HwpxDocument
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

KOREAN_FONT = "HYSMyeongJo-Medium"
SCANNED_PAGE = None

pdfmetrics.registerFont(UnicodeCIDFont(KOREAN_FONT))


def build_pdf(*pages, **canvas_options):
    """Return a PDF. A page is `SCANNED_PAGE`, or a list of lines: a text, or (x, y, text)."""
    content = io.BytesIO()
    canvas = Canvas(content, pagesize=(595, 842), **canvas_options)
    for page in pages:
        if page is SCANNED_PAGE:
            canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 595, 842)
        for index, line in enumerate(page or []):
            x, y, text = (72, 770 - 14 * index, line) if isinstance(line, str) else line
            canvas.setFont("Helvetica" if text.isascii() else KOREAN_FONT, 11)
            canvas.drawString(x, y, text)
        canvas.showPage()
    canvas.save()
    return content.getvalue()


def save_docx(document):
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


def build_zip(members):
    """Return a zip archive of `members`, a dict of texts or bytes by name."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def write_document(path, paragraphs):
    """Write `paragraphs` in the format that the suffix of `path` selects, and return `path`."""
    match path.suffix:
        case ".pdf":
            lines = [(72, 770 - 40 * index, text) for index, text in enumerate(paragraphs)]
            path.write_bytes(build_pdf(lines))
        case ".docx" | ".hwp" | ".hwpx":
            is_word = path.suffix == ".docx"
            document = docx.Document() if is_word else HwpxDocument.new()
            for text in paragraphs:
                document.add_paragraph(text)
            (document.save if is_word else document.save_to_path)(str(path))
        case ".html":
            path.write_text("".join(f"<p>{html.escape(text)}" for text in paragraphs), "utf-8")
        case _:
            path.write_text("\n\n".join(paragraphs), "utf-8")
    return path
