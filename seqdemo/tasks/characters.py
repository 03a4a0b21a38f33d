"""Character-level encoding for taggers: the alignment of characters, tokens and offsets."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Self

import numpy as np
import regex

from seqdemo.data.line_wrapping import FILLER, unwrap_lines
from seqdemo.data.morphology import MorphemeAnalysis, analyze_morphemes
from seqdemo.data.normalization import (
    find_value_changes,
    get_code_points,
    get_joined_offsets,
    normalize_texts,
)
from seqdemo.models.card import CHARACTER_HEADS
from seqdemo.models.tokenization import Features, TokenizedText, Tokenizer
from seqdemo.tasks.character_windows import build_character_windows

WINDOW_TOKENS = 128

# No lowercase or caseless letter, and at least three runs of uppercase letters.
_ALL_CAPS_PATTERN = regex.compile(r"(?=[^\p{Ll}\p{Lo}]*+\Z)(?:\P{Lu}*+\p{Lu}++){3}")
# A word with a hyphen at a soft line break.
_HYPHENATED_PATTERN = regex.compile(rf"\b(\p{{L}}++)[-\u2010]{FILLER}++(\p{{Ll}}++)")


def _remove_hyphenation(unwrapped_text: str, tokenizer: Tokenizer) -> str:
    """Replace the hyphen of "infor-mation" with filler, but keep that of "well-known".

    Two parts are one word if they have fewer tokens when joined than as separate words.
    """

    def replace_hyphen(match: regex.Match[str]) -> str:
        left, right = match.groups()
        joined, separate = tokenizer.encode_batch_ids([f" {left}{right}", f" {left} {right}"])
        is_one_word = len(joined) < len(separate)
        return left + right.rjust(len(match[0]) - len(left), FILLER) if is_one_word else match[0]

    if FILLER not in unwrapped_text:
        return unwrapped_text
    return _HYPHENATED_PATTERN.sub(replace_hyphen, unwrapped_text)


def _lowercase_all_caps(text: str) -> str:
    """Lowercase all-caps text, which splits into very short tokens and has no case information."""
    if _ALL_CAPS_PATTERN.match(text) and len(text.lower()) == len(text):
        return text.lower()
    return text


def _align_tokens(tokens: TokenizedText, offsets: np.ndarray, length: int, head: str) -> np.ndarray:
    """Return the index of the token at each of `offsets`, in a text of `length` characters."""
    # A standalone word-start marker ("▁") has the same offsets as the token after it. A character
    # head reads that token, which is more informative. A Hub model was trained on the marker.
    if head in CHARACTER_HEADS:
        return np.bincount(tokens.starts, minlength=length).cumsum()[offsets] - 1
    return np.bincount(tokens.ends, minlength=length).cumsum()[offsets]


@dataclass(frozen=True)
class CharacterEncoding:
    """One or more texts, joined by spaces and aligned with their tokens.

    The arrays from `indexes` to `token_indexes` have one entry per non-space character. Those from
    `text_offsets` on have one per text, followed by the value that another text would have.

    Attributes:
        texts: The texts that were tokenized, each on its own.
        normalized_text: `texts`, joined by spaces.
        code_points: Those of `normalized_text`, including its spaces.
        indexes: The character's index in `normalized_text`.
        text_indexes: The index of its text in `texts`.
        starts: Its start offset in the original of that text.
        ends: Its end offset in the original of that text.
        after_space: Whether it follows a space or starts a text.
        token_indexes: The index of its token in `tokens`.
        text_offsets: The text's offset in `normalized_text`.
        character_bounds: The index of its first character.
        token_bounds: The index of its first token.
        tokens: The tokens of all texts, with offsets in `normalized_text`.
        analyses: The morphological analysis of each text; empty unless `head` is "morphemes".
        head: The name of the head that the encoding is for.
    """

    texts: list[str]
    normalized_text: str
    code_points: np.ndarray
    indexes: np.ndarray
    text_indexes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    after_space: np.ndarray
    token_indexes: np.ndarray
    text_offsets: np.ndarray
    character_bounds: np.ndarray
    token_bounds: np.ndarray
    tokens: TokenizedText
    analyses: list[MorphemeAnalysis]
    head: str

    @classmethod
    def from_text(cls, text: str, tokenizer: Tokenizer, head: str = "characters") -> Self:
        """Encode one text for `head`."""
        return cls.from_texts([text], tokenizer, head)

    @classmethod
    def from_texts(cls, originals: list[str], tokenizer: Tokenizer, head: str) -> Self:
        """Encode one or more texts for `head`. No text affects the encoding of another."""
        texts, starts, ends = normalize_texts(
            [_remove_hyphenation(unwrap_lines(text), tokenizer) for text in originals]
        )
        if head in CHARACTER_HEADS:
            texts = list(map(_lowercase_all_caps, texts))
        normalized_text = " ".join(texts)
        code_points = get_code_points(normalized_text)
        indexes = (code_points != ord(" ")).nonzero()[0]
        text_offsets = get_joined_offsets(texts)
        character_bounds = indexes.searchsorted(text_offsets)
        text_indexes = np.arange(len(texts)).repeat(character_bounds[1:] - character_bounds[:-1])

        tokens, token_counts = tokenizer.tokenize_batch(texts)
        shifts = text_offsets[:-1].repeat(token_counts)
        tokens = TokenizedText(tokens.ids, tokens.starts + shifts, tokens.ends + shifts)
        token_bounds = np.array([0, *accumulate(token_counts)])
        # A tokenizer can drop characters, which then belong to the nearest token of their text.
        token_indexes = _align_tokens(tokens, indexes, len(normalized_text), head)
        np.minimum(token_indexes, (token_bounds[1:] - 1)[text_indexes], out=token_indexes)
        np.maximum(token_indexes, token_bounds[text_indexes], out=token_indexes)
        return cls(
            texts=texts,
            normalized_text=normalized_text,
            code_points=code_points,
            indexes=indexes,
            text_indexes=text_indexes,
            starts=starts[indexes],
            ends=ends[indexes],
            after_space=find_value_changes(indexes - np.arange(len(indexes))),
            token_indexes=token_indexes,
            text_offsets=text_offsets,
            character_bounds=character_bounds,
            token_bounds=token_bounds,
            tokens=tokens,
            analyses=analyze_morphemes(texts) if head == "morphemes" else [[] for _ in texts],
            head=head,
        )

    def select_text(self, index: int) -> "CharacterEncoding":
        """Return the encoding of `texts[index]` alone."""
        if len(self.texts) == 1:
            return self
        text = self.texts[index]
        offset = self.text_offsets[index]
        characters = self.get_text_slice(index)
        tokens = slice(*self.token_bounds[index : index + 2].tolist())
        return CharacterEncoding(
            texts=[text],
            normalized_text=text,
            code_points=self.code_points[offset : offset + len(text)],
            indexes=self.indexes[characters] - offset,
            text_indexes=np.zeros(characters.stop - characters.start, np.int64),
            starts=self.starts[characters],
            ends=self.ends[characters],
            after_space=self.after_space[characters],
            token_indexes=self.token_indexes[characters] - tokens.start,
            text_offsets=np.array([0, len(text) + 1]),
            character_bounds=np.array([0, characters.stop - characters.start]),
            token_bounds=np.array([0, tokens.stop - tokens.start]),
            tokens=TokenizedText(
                self.tokens.ids[tokens],
                self.tokens.starts[tokens] - offset,
                self.tokens.ends[tokens] - offset,
            ),
            analyses=[self.analyses[index]],
            head=self.head,
        )

    @property
    def analysis(self) -> MorphemeAnalysis:
        """The morphological analysis of the only text."""
        [analysis] = self.analyses
        return analysis

    @property
    def is_continuation(self) -> np.ndarray:
        """Whether each character continues a user-perceived character, such as an emoji."""
        is_continuation = np.zeros(len(self.starts) + 1, bool)
        is_continuation[1:-1] = self.starts[1:] == self.starts[:-1]
        is_continuation[self.character_bounds] = False
        return is_continuation[:-1]

    @property
    def is_token_start(self) -> np.ndarray:
        """Whether each character is the first of its token or of its text."""
        return find_value_changes(self.token_indexes + self.text_indexes)

    def build_windows(
        self, tokenizer: Tokenizer, max_tokens: int = WINDOW_TOKENS
    ) -> list[Features]:
        """Return windows whose tokens overlap, but which label each character once, in order.

        No window spans two texts. A window has at most `max_tokens` tokens besides the special
        ones, and never more than `WINDOW_TOKENS`. `seqdemo.tasks` documents the feature keys.
        """
        return build_character_windows(self, tokenizer, min(max_tokens, WINDOW_TOKENS))

    def get_text_slice(self, index: int) -> slice:
        """Return the range of the characters of `texts[index]`."""
        return slice(*self.character_bounds[index : index + 2].tolist())

    def get_slice(self, start: int, end: int) -> slice:
        """Return the range of characters between two offsets in the original of the only text."""
        return slice(*np.searchsorted(self.starts, [start, end]).tolist())

    def get_normalized_slice(self, start: int, end: int) -> slice:
        """Return the range of characters between offsets `start` and `end` of `normalized_text`."""
        return slice(*np.searchsorted(self.indexes, [start, end]).tolist())

    def get_offsets(
        self,
        start_indexes: np.ndarray,
        end_indexes: np.ndarray | None = None,
        offset: int | np.ndarray = 0,
    ) -> list[tuple[int, int]]:
        """Convert character ranges to (start, end) offsets in the originals of their texts.

        Args:
            start_indexes: The first character of each range.
            end_indexes: The exclusive end of each range; by default, the start of the next.
            offset: Added to the results: one value for all ranges, or one for each.
        """
        if end_indexes is None:
            end_indexes = np.append(start_indexes, len(self.indexes))[1:]
        starts = self.starts[start_indexes] + offset
        ends = self.ends[end_indexes - 1] + offset
        return list(zip(starts.tolist(), ends.tolist(), strict=True))
