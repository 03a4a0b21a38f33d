"""Documents that are stored as text: plain text, Markdown and HTML."""

from pathlib import Path

import regex

from seqdemo.data.documents.document import PARAGRAPH_SEPARATOR, Document, ReadLimits
from seqdemo.data.documents.element_text import Vocabulary, extract_element_text
from seqdemo.data.formats.streams import read_lines, replace_undecoded_bytes
from seqdemo.errors import Message, UserError

_HTML_VOCABULARY = Vocabulary(
    blocks=frozenset(
        """address article aside blockquote body button caption center dd details div dl dt fieldset
        figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main ol p pre section
        summary table tr ul""".split()
    ),
    cells=frozenset(["td", "th"]),
    text_elements=None,
    characters={"br": "\n"},
    ignored=frozenset("iframe nav noscript rp rt script select style svg template title".split()),
)
# The position between a word and a superscript number, which would become part of a name.
_FOOTNOTE_MARK_PATTERN = regex.compile(
    r"(?i)(?<=\p{L}{3}|\p{Hangul})(?=(?:<a\b[^<>]*>)?<sup\b[^<>]*>(?:<a\b[^<>]*>)?\d)"
)
_FRONT_MATTER_PATTERN = regex.compile(r"(?s)\A---\n(\w+:.*?)\n---\n")
_MAX_MARKDOWN_DEPTH = 100  # at this nesting level, the parser discards the rest of the document


def read_text(path: Path, limits: ReadLimits) -> Document:
    """Read a text file as one document. Undecodable bytes become U+FFFD, with a note."""
    limits.reserve_markup(path.stat().st_size)
    content = "".join(read_lines(path)).replace("\r\n", "\n").replace("\r", "\n")
    text = replace_undecoded_bytes(content)
    return Document(text.strip(), notes=[] if text == content else [Message("documents.bad_bytes")])


def read_html(path: Path, limits: ReadLimits) -> Document:
    """Read a page's title and body, without its scripts, styles and navigation menus."""
    source = read_text(path, limits)
    return Document(_extract_html_text(source.text), notes=source.notes)


def read_markdown(path: Path, limits: ReadLimits) -> Document:
    """Read the text that CommonMark with tables renders. Front matter is kept verbatim."""
    from markdown_it import MarkdownIt

    source = read_text(path, limits)
    markdown = _FRONT_MATTER_PATTERN.sub(r"~~~\n\1\n~~~\n", source.text)
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_MARKDOWN_DEPTH})
    tokens = parser.enable(["table", "strikethrough"]).parse(markdown)
    if any(token.level + 1 >= _MAX_MARKDOWN_DEPTH for token in tokens):
        raise UserError("documents.damaged", format="Markdown")
    html = parser.renderer.render(tokens, parser.options, {})
    # CommonMark leaves the markers of `**(주)한빛**은`, where punctuation meets a particle.
    text = regex.sub(r"\*\*(\S[^*\n]*)\*\*(?=\p{Hangul})", r"\1", _extract_html_text(html))
    return Document(text, notes=source.notes)


def _extract_html_text(html: str) -> str:
    from lxml import etree

    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    html = _FOOTNOTE_MARK_PATTERN.sub(" ", html)
    # The parser would drop whatever follows these end tags, which browsers display.
    root = etree.fromstring(regex.sub(r"(?i)</(?:body|html)\s*>", "", html).encode(), parser)
    if parser.error_log.filter_from_fatals():
        raise UserError("documents.damaged", format="HTML")
    if root is None:
        return ""
    text = extract_element_text(root, _HTML_VOCABULARY)
    title = " ".join((root.findtext("head/title") or "").split())
    # A title usually repeats the main heading, often with the site's name.
    heading = " ".join(str(root.xpath("string(//h1)")).split())
    if not title or title in text or (heading and heading in title):
        return text
    return title + PARAGRAPH_SEPARATOR + text
