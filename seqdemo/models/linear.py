"""Feature extraction and inference for the linear SVMs. Feature strings are stored in models."""

import sys
import zlib
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import regex

from seqdemo.data.caching import cache_short_strings
from seqdemo.data.normalization import UNIT_PATTERN
from seqdemo.models.card import Weights
from seqdemo.models.tokenization import Features, TokenizedText, Tokenizer

Bounds = list[tuple[int, int]]  # the start and end offset of each word

HASHED_FEATURE_PREFIX = "#"  # no extracted feature starts with it

_WORD_PATTERN = regex.compile(r"\w+")
_SHAPE_SYMBOLS = [(r"\p{Lu}+", "X"), (r"\p{Ll}+", "x"), (r"\p{Lo}+", "가"), (r"\d+", "0")]
_MAX_SHAPE_CHARACTERS = 8
_CONTEXT_CHARACTERS = 4  # on each side of a candidate word boundary
# The slices of a candidate's context that are n-gram features. The boundary is at index 4.
_NGRAM_SLICES = [(3, 4), (4, 5), (3, 5), (2, 5), (3, 6), (1, 4), (4, 7), (2, 6), (0, 5), (4, 8)]
_TOKEN_START_FLAG = 1  # in the input feature "place"
_FORCED_LOGIT = 50  # outweighs any learned logit


def extract_text_features(text: str) -> list[str]:
    """Return the distinct unigrams and bigrams of `text`.

    Non-ASCII words add character bigrams, as a Korean word consists of several morphemes.
    """
    words = _WORD_PATTERN.findall(text.lower())
    word_bigrams = map(" ".join, pairwise(words))
    character_bigrams = [
        f"…{left}{right}…" for word in words if not word.isascii() for left, right in pairwise(word)
    ]
    return list(dict.fromkeys([*words, *word_bigrams, *character_bigrams]))


@cache_short_strings(50_000)
def _get_word_shape(word: str) -> str:
    for pattern, symbol in _SHAPE_SYMBOLS:
        word = regex.sub(pattern, symbol, word)
    return word[:_MAX_SHAPE_CHARACTERS]


def extract_word_features(text: str, bounds: Bounds) -> list[list[str]]:
    """Return a fixed-length feature list per word, starting with the word and its neighbors."""
    padding = ["", ""]
    words = [*padding, *(text[start:end] for start, end in bounds), *padding]
    lowercased = [word.lower() for word in words]
    shapes = list(map(_get_word_shape, words))
    features = []
    for index, (start, end) in enumerate(bounds, len(padding)):
        previous, current, following = lowercased[index - 1 : index + 2]
        has_space_before = text[start - 1 : start] == " "
        has_space_after = text[end : end + 1] == " "
        features.append(
            [
                f"word={words[index]}",
                f"before={previous}",
                f"after={following}",
                f"any case={current}",
                f"two before={lowercased[index - 2]}",
                f"two after={lowercased[index + 2]}",
                f"with before={previous} {current}",
                f"with after={current} {following}",
                f"between={previous} _ {following}",
                *(f"first {length}={current[:length]}" for length in (1, 2, 3)),
                *(f"last {length}={current[-length:]}" for length in (1, 2, 3, 4)),
                f"end of before={previous[-3:]}",
                f"end of after={following[-3:]}",
                f"shape={shapes[index]}",
                f"shapes={shapes[index - 1]} {shapes[index]} {shapes[index + 1]}",
                f"spaces={has_space_before:d}{has_space_after:d} {shapes[index]}",
            ]
        )
    return features


def find_boundary_candidates(text: str) -> dict[int, str]:
    """Return the context of each offset between two non-space characters, by offset."""
    padding = " " * _CONTEXT_CHARACTERS
    padded_text = padding + text + padding
    return {
        offset: padded_text[offset : offset + 2 * _CONTEXT_CHARACTERS]
        for offset in range(1, len(text))
        if " " not in text[offset - 1 : offset + 1]
    }


def extract_boundary_features(context: str) -> list[str]:
    """Return the character n-gram and shape features of a candidate boundary's `context`."""
    lowercased = context.lower()
    shapes = "".join(map(_get_word_shape, context))
    ngrams = [f"{start}{lowercased[start:end]}" for start, end in _NGRAM_SLICES]
    return [*ngrams, f"<{shapes[3:5]}", f">{shapes[2:6]}"]


def hash_feature(feature: str, bucket_count: int) -> str:
    """Return the stored name of a rare `feature`: one of `bucket_count` hash buckets."""
    return f"{HASHED_FEATURE_PREFIX}{zlib.crc32(feature.encode()) % bucket_count}"


def encode_feature_names(names: Iterable[str]) -> np.ndarray:
    """Return `names` as newline-separated UTF-8 bytes. Normalized text has no line breaks."""
    return np.frombuffer("\n".join(names).encode(), np.uint8).copy()


class LinearWeights:
    """One SVM, stored in `weights` under `prefix`.

    Feature 0 has an empty name and zero weights, and represents features unseen in training. If
    `PREFIX.buckets` is present, rare features are named by `hash_feature`.
    """

    def __init__(self, weights: Weights, prefix: str = "words") -> None:
        self.feature_names = weights[f"{prefix}.names"].tobytes().decode().split("\n")
        self.weight = weights[f"{prefix}.weight"]
        self.bias = weights[f"{prefix}.bias"].astype(np.float32)
        self._feature_ids = {name: index for index, name in enumerate(self.feature_names)}
        self._bucket_count = int(weights.get(f"{prefix}.buckets", [0])[0])

    def get_feature_ids(self, features: list[str]) -> list[int]:
        """Return the id of each feature, or 0 for an unknown one."""
        ids = self._feature_ids
        if not (bucket_count := self._bucket_count):
            return [ids.get(feature, 0) for feature in features]
        return [
            ids.get(feature) or ids.get(hash_feature(feature, bucket_count), 0)
            for feature in features
        ]

    def compute_logits(self, ids: np.ndarray) -> np.ndarray:
        """Return the logits for each row of binary feature `ids`."""
        return self.weight[ids].sum(-2, dtype=np.float32) + self.bias


class LinearClassifier(Tokenizer):
    """A TF-IDF text classifier. It is both tokenizer and engine: its tokens are feature ids."""

    max_window_tokens = sys.maxsize
    max_tokens = sys.maxsize

    def __init__(self, weights: Weights) -> None:
        self.svm = LinearWeights(weights)
        self._idf = weights["words.rarity"].astype(np.float32)

    def tokenize(self, text: str) -> TokenizedText:
        ids = self.svm.get_feature_ids(extract_text_features(text))
        return TokenizedText.from_offsets(ids, [(0, len(text))] * len(ids))

    def compute_contributions(self, ids: np.ndarray) -> np.ndarray:
        """Return each feature's contribution to each logit, with shape (features, outputs)."""
        idf = self._idf[ids]
        tf_idf = idf / (np.linalg.norm(idf) or 1)
        return self.svm.weight[ids] * tf_idf[:, None]

    def run(self, inputs: Iterable[Features]) -> Iterator[np.ndarray]:
        """Yield the logits of each input."""
        for features in inputs:
            yield self.compute_contributions(features["ids"]).sum(0) + self.svm.bias


class LinearTagger(Tokenizer):
    """A word tagger. It is both tokenizer and engine: each token is a row of feature ids.

    A part-of-speech model has a second SVM, which segments the text into words.
    """

    max_tokens = sys.maxsize

    def __init__(self, weights: Weights) -> None:
        self.svm = LinearWeights(weights)
        self._segmenter = LinearWeights(weights, "cuts") if "cuts.names" in weights else None

    def tokenize(self, text: str) -> TokenizedText:
        bounds = self._segment_words(text)
        ids = list(map(self.svm.get_feature_ids, extract_word_features(text, bounds)))
        return TokenizedText.from_offsets(ids, bounds)

    def compute_contributions(self, ids: np.ndarray) -> np.ndarray:
        """Return each feature's contribution to each logit."""
        return self.svm.weight[ids]

    def run(self, inputs: Iterable[Features]) -> Iterator[np.ndarray]:
        """Yield the logits of each input, with one row per character."""
        for features in inputs:
            logits = self.svm.compute_logits(features["ids"])[features["piece"]]
            if self._segmenter:  # output 0 means that no word starts at the character
                starts_word = features["place"] & _TOKEN_START_FLAG
                logits[:, 0] = np.where(starts_word, -_FORCED_LOGIT, _FORCED_LOGIT)
            yield logits

    def _segment_words(self, text: str) -> Bounds:
        if not self._segmenter:
            return [match.span() for match in UNIT_PATTERN.finditer(text)]
        offsets = [offset for match in regex.finditer("[^ ]+", text) for offset in match.span()]
        if candidates := find_boundary_candidates(text):
            features = map(extract_boundary_features, candidates.values())
            ids = np.array(list(map(self._segmenter.get_feature_ids, features)))
            is_boundary = self._segmenter.compute_logits(ids).argmax(1) == 1
            boundaries = np.array(list(candidates))[is_boundary].tolist()
            # A boundary ends one word and starts the next.
            offsets = sorted(offsets + boundaries + boundaries)
        return list(zip(offsets[::2], offsets[1::2], strict=True))


def load_linear_model(weights: Weights) -> LinearClassifier | LinearTagger:
    """Return a classifier if `weights` include IDF values, and otherwise a tagger."""
    return LinearClassifier(weights) if "words.rarity" in weights else LinearTagger(weights)
