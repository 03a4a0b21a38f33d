"""Convert tokens with one tag each to a text with spans."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self

from seqdemo.data.line_wrapping import FILLER, unwrap_lines
from seqdemo.data.tag_schemes import decode_chunks, parse_tag

TokenSpan = tuple[int, int, dict[str, Any]]  # start index, exclusive end index, span attributes

_UNTYPED_TAGS = ("B", "I")
_DEFAULT_ENTITY_TYPE = "ENTITY"  # of a file that has only the tags B, I and O


@dataclass(frozen=True)
class TagScheme:
    """How the tags of one file encode spans.

    Attributes:
        has_prefixes: Whether tags have a prefix or suffix such as B or I.
        is_chunked: Whether a span can cover several tokens. If not, each token is a span.
        is_untyped: Whether the only tags are B, I and O.
    """

    has_prefixes: bool
    is_chunked: bool
    is_untyped: bool

    @classmethod
    def detect(cls, tags: list[str], has_word_tags: bool) -> Self:
        """Return the scheme of a sample of `tags`."""
        is_untyped = not has_word_tags and set(tags) <= {"O", *_UNTYPED_TAGS}
        has_prefixes = has_scheme_prefixes(tags)
        is_chunked = has_prefixes or is_untyped or (not has_word_tags and "O" in tags)
        return cls(has_prefixes, is_chunked, is_untyped)

    def find_invalid_tag(self, tags: list[str]) -> int | None:
        """Return the index of the first tag that lacks the prefix that the file's others have."""
        if not self.has_prefixes:
            return None
        tags = self._complete_tags(tags)
        return next((index for index, tag in enumerate(tags) if parse_tag(tag)[1] == tag), None)

    def decode(self, tags: list[str]) -> list[TokenSpan]:
        """Return the spans of one sentence's `tags`."""
        if not self.is_chunked:
            return [(index, index + 1, {"label": tag}) for index, tag in enumerate(tags)]
        chunks = decode_chunks(self._complete_tags(tags))
        return [(start, end, {"label": label}) for start, end, label in chunks]

    def _complete_tags(self, tags: list[str]) -> list[str]:
        """Replace an empty tag with O, and give a bare I the type of the previous tag."""
        completed_tags = []
        previous_type = ""
        for tag in tags:
            if self.is_untyped and tag in _UNTYPED_TAGS:
                completed_tags.append(f"{tag}-{_DEFAULT_ENTITY_TYPE}")
            elif tag == "I" and previous_type:
                completed_tags.append(f"I-{previous_type}")
            else:
                completed_tags.append(tag or "O")
            previous_type = parse_tag(completed_tags[-1])[1]
        return completed_tags


def has_scheme_prefixes(tags: Iterable[str]) -> bool:
    """Return whether most tags with a type have a prefix or suffix such as B or I."""
    typed_tags = [tag for tag in tags if tag not in ("", "I") and parse_tag(tag)[0] != "O"]
    return 2 * sum(parse_tag(tag)[1] != tag for tag in typed_tags) > len(typed_tags)


def join_tokens(tokens: Sequence[str]) -> str:
    """Join words with spaces. Characters among which are spaces are joined without more."""
    is_character_level = " " in tokens and all(len(token) <= 1 for token in tokens)
    return ("" if is_character_level else " ").join(tokens)


def covers_text(words: Iterable[str], text: str) -> bool:
    """Return whether `words` spell `text`, apart from whitespace."""
    return "".join(text.split()) == "".join("".join(words).split())


def locate_spans(
    text: str, words: list[str], token_spans: list[TokenSpan]
) -> list[dict[str, Any]] | None:
    """Return `token_spans` with offsets into `text`, or None if it lacks one of `words`.

    A span of whitespace tokens alone is omitted.
    """
    offsets = _align_words(text, words) or _align_normalized_words(text, words)
    if len(offsets) != len(words):
        return None
    return [
        {"start": offsets[start_index][0], "end": offsets[end_index - 1][1]} | attributes
        for start_index, end_index, attributes in token_spans
        if any(map(str.strip, words[start_index:end_index]))
    ]


def _align_words(text: str, words: list[str]) -> list[tuple[int, int]]:
    """Return the offsets of `words` in `text`, or an empty list if one is missing."""
    offsets = []
    end = 0
    for word in map(str.strip, words):
        start = text.find(word, end)
        if start < 0:
            return []
        end = start + len(word)
        offsets.append((start, end))
    return offsets


def _align_normalized_words(text: str, words: list[str]) -> list[tuple[int, int]]:
    """Align `words` with a `text` that wraps inside them, or is in another normalization form."""
    fragments = [*map(_decompose, unwrap_lines(text))]
    boundaries = list(accumulate(map(len, fragments), initial=0))
    # A removed character repeats a boundary. A word starts at its last copy, and ends at its first.
    return [
        (bisect_right(boundaries, start) - 1, bisect_left(boundaries, end))
        for start, end in _align_words("".join(fragments), [*map(_decompose, words)])
    ]


def _decompose(text: str) -> str:
    return unicodedata.normalize("NFD", text.replace(FILLER, ""))
