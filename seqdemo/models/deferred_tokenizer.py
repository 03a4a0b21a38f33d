"""A Unigram tokenizer that starts without its whole vocabulary, whose trie takes 0.8 s to build.

Unigram segments a word into pieces that are substrings of it. A vocabulary of only the substrings
of a text therefore gives the same tokens, and is selected from a cached index in a millisecond.
"""

import io
import json
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tokenizers

from seqdemo.environment import IS_COMMAND, IS_SERVING
from seqdemo.errors import UserError
from seqdemo.models.checksums import compute_sha256
from seqdemo.models.disk_cache import compute_cache_key, load_cache_entry, store_cache_entry
from seqdemo.models.hub import ModelSource
from seqdemo.models.tokenization import (
    SubwordTokenizer,
    TokenizedBatch,
    TokenizedText,
    load_tokenizer,
)

_INDEX_FORMAT_VERSION = 1
# Past either limit, the whole vocabulary is loaded, since it then tokenizes much faster.
_MAX_CALL_CHARACTERS = 2000
_MAX_TEXT_COUNT = 200


class VocabularyIndex(NamedTuple):
    """A Unigram tokenizer, in arrays that load without parsing.

    Attributes:
        skeleton: The bytes of `tokenizer.json`, with only the pieces that every subset needs.
        required_indexes: The indexes of those pieces: the unknown token's, and that with the lowest
            score, from which the unknown token's penalty is derived.
        pieces: The UTF-8 pieces, sorted.
        ids: The token id of each of `pieces`.
        scores: The log probability of each of `pieces`.
        unknown_ids: As in `SubwordTokenizer`.
    """

    skeleton: np.ndarray
    required_indexes: np.ndarray
    pieces: np.ndarray
    ids: np.ndarray
    scores: np.ndarray
    unknown_ids: np.ndarray


class DeferredTokenizer(SubwordTokenizer):
    """Tokenizes the first short texts through `index`, and all others as `source` does."""

    def __init__(self, source: ModelSource, index: VocabularyIndex) -> None:
        self._source = source
        self._index = index
        self._skeleton = tokenizers.Tokenizer.from_buffer(index.skeleton.tobytes())
        self._remaining_text_count = _MAX_TEXT_COUNT
        super().__init__(self._skeleton)  # infers the templates
        del self._backend
        self.unknown_ids = set(index.unknown_ids.tolist())

    @cached_property
    def _backend(self) -> tokenizers.Tokenizer:  # type: ignore[override]
        self._remaining_text_count = 0
        return load_tokenizer(self._source)._backend

    def tokenize(self, text: str) -> TokenizedText:
        if self._can_defer([text]):
            return self._tokenize_with_subset([text])[0]
        return super().tokenize(text)

    def tokenize_batch(self, texts: list[str]) -> TokenizedBatch:
        if self._can_defer(texts):
            return TokenizedBatch.concatenate(self._tokenize_with_subset(texts))
        return super().tokenize_batch(texts)

    def encode_batch_ids(self, texts: list[str]) -> list[np.ndarray]:
        if self._can_defer(texts):
            return [tokens.ids for tokens in self._tokenize_with_subset(texts)]
        return super().encode_batch_ids(texts)

    def _can_defer(self, texts: list[str]) -> bool:
        is_within_count = len(texts) <= self._remaining_text_count
        return is_within_count and sum(map(len, texts)) <= _MAX_CALL_CHARACTERS

    def _tokenize_with_subset(self, texts: list[str]) -> list[TokenizedText]:
        self._remaining_text_count -= len(texts)  # a lost update only delays the full load
        index = self._index
        indexes = self._find_piece_indexes(texts)
        pieces = [piece.decode() for piece in index.pieces[indexes].tolist()]
        vocabulary = list(zip(pieces, index.scores[indexes].tolist(), strict=True))
        backend = tokenizers.Tokenizer(tokenizers.models.Unigram(vocabulary, unk_id=0))
        backend.normalizer = self._skeleton.normalizer
        backend.pre_tokenizer = self._skeleton.pre_tokenizer
        backend.post_processor = self._skeleton.post_processor
        ids = index.ids[indexes]
        encodings = (backend.encode(text, add_special_tokens=False) for text in texts)
        return [
            TokenizedText.from_offsets(ids[encoding.ids].tolist(), encoding.offsets)
            for encoding in encodings
        ]

    def _find_piece_indexes(self, texts: list[str]) -> list[int]:
        """Return the indexes of the required pieces, followed by those that occur in `texts`."""
        pieces = self._index.pieces
        normalize = self._skeleton.normalizer.normalize_str
        split_words = self._skeleton.pre_tokenizer.pre_tokenize_str
        words = {word for text in texts for word, _ in split_words(normalize(text))}
        substrings = {
            word[start:end].encode()
            for word in words
            for start in range(len(word))
            for end in range(start + 1, min(len(word), start + pieces.itemsize) + 1)
        }
        # A truncated candidate can only select an unnecessary piece.
        candidates = np.array(list(substrings), pieces.dtype)
        indexes = pieces.searchsorted(candidates).clip(max=len(pieces) - 1)
        found_indexes = indexes[pieces[indexes] == candidates].tolist()
        return list(dict.fromkeys([*self._index.required_indexes.tolist(), *found_indexes]))


def load_deferred_tokenizer(source: ModelSource) -> SubwordTokenizer:
    """Return a tokenizer that is equivalent to `load_tokenizer(source)`.

    Only an interactive process defers the vocabulary: a program expects no delay after a warm-up.
    """
    is_interactive = IS_COMMAND.is_set() or IS_SERVING.is_set()
    if not is_interactive or Path(source.name).is_dir():
        return load_tokenizer(source)
    try:
        key = _compute_index_key(source)
    except UserError:  # another file layout, or a failed download
        return load_tokenizer(source)
    arrays = load_cache_entry(key, _read_arrays)
    if arrays:
        return DeferredTokenizer(source, VocabularyIndex(**arrays))
    tokenizer = load_tokenizer(source)
    if arrays is None:
        index = build_vocabulary_index(tokenizer)
        buffer = io.BytesIO()
        np.savez(buffer, **(index._asdict() if index else {}))  # no arrays means unsupported
        store_cache_entry(_compute_index_key(source), buffer.getvalue())  # loading repairs a file
    return tokenizer


def _compute_index_key(source: ModelSource) -> str:
    sha256 = compute_sha256(source.fetch_file("tokenizer.json"))
    return compute_cache_key(sha256, tokenizers.__version__, _INDEX_FORMAT_VERSION)


def _read_arrays(path: Path) -> dict[str, np.ndarray]:
    with np.load(path) as archive:
        return dict(archive)


def build_vocabulary_index(tokenizer: SubwordTokenizer) -> VocabularyIndex | None:
    """Return the index of `tokenizer`, or None if a subset of its vocabulary is not equivalent."""
    # From the backend rather than the file, whose scores its parser may round differently.
    document = json.loads(tokenizer.to_json())
    model = document["model"]
    if (
        model["type"] != "Unigram"
        or model["byte_fallback"]
        or model["unk_id"] is None
        or not all(document[stage] for stage in ("normalizer", "pre_tokenizer", "post_processor"))
        or not all(token["special"] for token in document["added_tokens"])
    ):
        return None
    vocabulary = model["vocab"]
    pieces = np.array([piece.encode() for piece, _ in vocabulary])
    scores = np.array([score for _, score in vocabulary])
    ids = pieces.argsort(kind="stable")
    sorted_pieces = pieces[ids]
    has_duplicates = (sorted_pieces[1:] == sorted_pieces[:-1]).any()
    if has_duplicates or any("\0" in piece for piece, _ in vocabulary):  # numpy strips a final NUL
        return None
    required_ids = [model["unk_id"], scores.argmin()]
    skeleton_model = model | {"vocab": [vocabulary[id_] for id_ in required_ids], "unk_id": 0}
    skeleton = json.dumps(document | {"model": skeleton_model, "added_tokens": []})
    return VocabularyIndex(
        skeleton=np.frombuffer(skeleton.encode(), np.uint8),
        required_indexes=sorted_pieces.searchsorted(pieces[required_ids]),
        pieces=sorted_pieces,
        ids=ids,
        scores=scores[ids],
        unknown_ids=np.array(list(tokenizer.unknown_ids), np.int64),
    )
