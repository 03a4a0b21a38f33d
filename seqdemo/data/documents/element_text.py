"""The text of an XML or HTML tree, in reading order. A `Vocabulary` describes each format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import regex

from seqdemo.data.documents.document import CELL_SEPARATOR, PARAGRAPH_SEPARATOR

_WHITESPACE_PATTERN = regex.compile(r"[ \t\r\n\f]+")
_LINE_BREAK_PATTERN = regex.compile(r" *\n *")


@dataclass(frozen=True)
class Vocabulary:
    """The role of a format's elements, by local name.

    Attributes:
        blocks: Elements that start and end a paragraph.
        cells: Table cells.
        text_elements: Elements whose character data is text, verbatim. None for HTML, in which
            all character data is text and whitespace collapses.
        characters: The text that each empty element stands for, such as a line break.
        floating: Footnotes, text boxes and the like, which follow the paragraph that anchors them.
        ignored: Elements whose content is not part of the text.
    """

    blocks: frozenset[str]
    cells: frozenset[str]
    text_elements: frozenset[str] | None
    characters: Mapping[str, str]
    floating: frozenset[str] = frozenset()
    ignored: frozenset[str] = frozenset()


@dataclass
class _Flow:
    """The paragraphs collected from one element: the root, a table cell or a floating one."""

    paragraphs: list[str] = field(default_factory=list)
    fragments: list[str] = field(default_factory=list)
    floating_paragraphs: list[str] = field(default_factory=list)

    def end_paragraph(self) -> list[str]:
        """Close the current paragraph, and return all paragraphs."""
        if text := _LINE_BREAK_PATTERN.sub("\n", "".join(self.fragments)).strip():
            self.paragraphs.append(text)
        self.paragraphs += self.floating_paragraphs
        self.fragments = []
        self.floating_paragraphs = []
        return self.paragraphs

    def add_cell(self, paragraphs: list[str]) -> None:
        """Append a table cell to the current paragraph, which is its row."""
        if paragraphs and any(map(str.strip, self.fragments)):
            self.fragments = ["".join(self.fragments).rstrip(), CELL_SEPARATOR]
        self.fragments.append(PARAGRAPH_SEPARATOR.join(paragraphs))


def extract_element_text(root: Any, vocabulary: Vocabulary) -> str:
    """Return the text under `root`, an lxml or ElementTree element. A table row is a paragraph."""
    flow = _Flow()
    _collect_text(root, vocabulary, flow, is_preformatted=False)
    return PARAGRAPH_SEPARATOR.join(flow.end_paragraph())


def _collect_text(element: Any, vocabulary: Vocabulary, flow: _Flow, is_preformatted: bool) -> None:
    if not isinstance(element.tag, str):  # a comment or a processing instruction
        return
    name = element.tag.rpartition("}")[2]
    if name in vocabulary.ignored:
        return
    is_preformatted = is_preformatted or name == "pre"
    has_own_flow = name in vocabulary.cells or name in vocabulary.floating
    inner_flow = _Flow() if has_own_flow else flow

    def add_text(text: str | None) -> None:
        if text and vocabulary.text_elements is None:
            collapsed_text = text if is_preformatted else _WHITESPACE_PATTERN.sub(" ", text)
            if not is_preformatted and "".join(inner_flow.fragments[-1:]).endswith(" "):
                collapsed_text = collapsed_text.removeprefix(" ")
            if collapsed_text:
                inner_flow.fragments.append(collapsed_text)
        elif text and name in (vocabulary.text_elements or ()):
            inner_flow.fragments.append(text)

    if name in vocabulary.characters:
        flow.fragments.append(vocabulary.characters[name])
    if name in vocabulary.blocks:
        flow.end_paragraph()
    add_text(element.text)
    for child in element:
        _collect_text(child, vocabulary, inner_flow, is_preformatted)
        add_text(child.tail)
    if name in vocabulary.cells:
        flow.add_cell(inner_flow.end_paragraph())
    elif name in vocabulary.floating:
        flow.floating_paragraphs += inner_flow.end_paragraph()
    elif name in vocabulary.blocks:
        flow.end_paragraph()
