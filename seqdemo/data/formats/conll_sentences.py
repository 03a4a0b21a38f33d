"""The sentence blocks and comments that CoNLL and CoNLL-U have in common."""

import json
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import regex

from seqdemo.data.formats.json_records import format_json_line
from seqdemo.data.formats.rows import SourceRow, create_line_location
from seqdemo.data.formats.streams import read_lines
from seqdemo.data.formats.token_tags import TokenSpan, covers_text, locate_spans
from seqdemo.errors import Message

_TEXT_PREFIX = "# text = "
# Extensions that seqdemo writes: the exact text as JSON, where a "# text" line cannot hold it,
# and a marker for a sentence that belongs to the same text as the previous one.
_WHOLE_TEXT_PREFIX = "# whole_text = "
SAME_TEXT_COMMENT = "# same_text = yes"

# "#" can also be a token, in which case the line ends with a tag.
_COMMENT_PATTERN = regex.compile(r"##? (?!(?:\S+ ){0,2}(?:O|[BIESLU]-\S+) *$)|#[^\t ]*$|# ?\w+ = ")


@dataclass
class ConllSentence:
    """One block of token lines, with the values of its comments.

    Attributes:
        line_number: The 1-based line number of its first token.
        text: The value of its `# text` comment.
        whole_text: The value of its `# whole_text` comment.
        is_continuation: Whether it belongs to the same text as the previous sentence.
        notes: Its `##` comments, among which Korean corpora put the text.
        tokens: The cells of each token line.
        has_token_ids: Whether the first column numbers the tokens from 1, before a word and a tag.
    """

    line_number: int = 0
    text: str | None = None
    whole_text: str | None = None
    is_continuation: bool = False
    notes: list[str] = field(default_factory=list)
    tokens: list[list[str]] = field(default_factory=list)
    has_token_ids: bool = False

    def add_token(self, line_number: int, cells: list[str]) -> None:
        """Append the `cells` of the token at `line_number`."""
        has_id = len(cells) > 2 and cells[0] == str(len(self.tokens) + 1)
        self.has_token_ids = has_id and (self.has_token_ids or not self.tokens)
        self.line_number = self.line_number or line_number
        self.tokens.append(cells)

    def parse_comment(self, comment: str) -> None:
        """Store the value of `comment`, if it is a recognized one."""
        self.is_continuation |= comment == SAME_TEXT_COMMENT
        if comment.startswith("## "):
            self.notes.append(comment[3:].rpartition("\t")[2].strip())  # KLUE puts an ID first
        if comment.startswith(_TEXT_PREFIX):
            self.text = comment.removeprefix(_TEXT_PREFIX).strip()
        if comment.startswith(f'{_WHOLE_TEXT_PREFIX}"'):
            with suppress(ValueError):
                self.whole_text = json.loads(comment.removeprefix(_WHOLE_TEXT_PREFIX))

    def build_row(
        self, words: list[str], separators: list[str], token_spans: list[TokenSpan]
    ) -> SourceRow:
        """Return a row whose spans have character offsets.

        Args:
            words: The tokens, which are aligned with the text in the comments.
            separators: The whitespace after each word. It is used to rebuild the text if the
                comments have none that matches.
            token_spans: Spans as indexes into `words`.
        """
        pairs = zip(words, [*separators[:-1], ""], strict=True)
        rebuilt_text = "".join(word + separator for word, separator in pairs)
        texts = [self.whole_text] if self.whole_text else []
        texts += [text for text in (self.text, *self.notes) if text and covers_text(words, text)]
        for text in [*texts[:2], rebuilt_text]:
            if (spans := locate_spans(text, words, token_spans)) is not None:
                break
        location = create_line_location(self.line_number)
        return SourceRow(location, {"text": text, "spans": spans}, {"text": text})

    def build_error_row(self, error_message: Message) -> SourceRow:
        """Return a row that reports `error_message` at this sentence."""
        location = Message("formats.sentence_location", number=self.line_number)
        return SourceRow(location, {}, {}, error_message)


def read_sentences(path: Path) -> Iterator[ConllSentence]:
    """Yield each sentence of the file `path`."""
    return parse_sentences(read_lines(path))


def parse_sentences(lines: Iterable[str]) -> Iterator[ConllSentence]:
    """Yield each sentence. One ends at a blank line, or where the token IDs restart from 1."""
    sentence = ConllSentence()
    for line_number, raw_line in enumerate(chain(lines, [""]), 1):
        line = raw_line.rstrip("\r\n")
        if _COMMENT_PATTERN.match(line):
            sentence.parse_comment(line)
            continue
        if "\t" in line:
            cells = [cell.strip() for cell in line.rstrip().split("\t")]
        else:
            cells = line.split()
        is_separator = not line.strip() or cells[0] == "-DOCSTART-"
        ids_restart = len(cells) > 2 and cells[0] == "1" and sentence.has_token_ids
        if sentence.tokens and (is_separator or ids_restart):
            yield sentence
            sentence = ConllSentence()
        if not is_separator:
            sentence.add_token(line_number, cells)


def format_text_comments(sentence_text: str, whole_text: str | None = None) -> list[str]:
    """Return the `# text` comment, and a `# whole_text` comment if `whole_text` differs from it."""
    single_line = unicodedata.normalize("NFC", " ".join(sentence_text.split()))
    comments = [f"{_TEXT_PREFIX}{single_line}"]
    if whole_text is not None and whole_text != single_line:
        comments.append(f"{_WHOLE_TEXT_PREFIX}{format_json_comment(whole_text)}")
    return comments


def format_json_comment(value: Any) -> str:
    """Serialize `value` so that it survives the NFC normalization that CoNLL-U requires."""
    line = format_json_line(value)
    return line if unicodedata.is_normalized("NFC", line) else json.dumps(value, default=str)
