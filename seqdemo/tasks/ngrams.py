"""A linear model over hashed word and character n-grams, for rare names and misspellings."""

import zlib
from itertools import pairwise

import numpy as np
import regex

from seqdemo.data.chunking import chunk_by_length
from seqdemo.data.normalization import find_value_changes, get_code_points, normalize_text
from seqdemo.models.card import Weights

_WORD_PATTERN = regex.compile(r"\w+")
_MAX_NGRAM_CHARACTERS = 5
_HASH_BASE = 1_000_003
_HASH_MODULUS = 2**31 - 1


def hash_ngrams(texts: list[str], bucket_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Hash each text's word unigrams and bigrams, and its character 2-grams to 5-grams.

    Returns:
        The distinct buckets of each text, concatenated, and their count per text (at least 1).
    """
    words_by_text = [_WORD_PATTERN.findall(normalize_text(text).text.lower()) for text in texts]
    word_ngrams = [[*words, *map(" ".join, pairwise(words))] for words in words_by_text]
    padded_texts = [f" {' '.join(words)} " for words in words_by_text]
    text_indexes = np.arange(len(texts))
    code_points = get_code_points("".join(padded_texts))
    character_text_indexes = text_indexes.repeat(list(map(len, padded_texts)))

    word_hashes = [zlib.crc32(ngram.encode()) for ngrams in word_ngrams for ngram in ngrams]
    hashes = [np.array(word_hashes, np.int64)]
    # The texts in which each n-gram starts and ends. One that crosses two texts is dropped.
    start_text_indexes = [text_indexes.repeat(list(map(len, word_ngrams)))]
    end_text_indexes = start_text_indexes.copy()
    rolling_hashes = code_points
    for shift in range(1, _MAX_NGRAM_CHARACTERS):
        rolling_hashes = (rolling_hashes[:-1] * _HASH_BASE + code_points[shift:]) % _HASH_MODULUS
        hashes.append(rolling_hashes)
        start_text_indexes.append(character_text_indexes[:-shift])
        end_text_indexes.append(character_text_indexes[shift:])

    ngram_text_indexes = np.concatenate(start_text_indexes)
    keys = ngram_text_indexes * bucket_count + np.concatenate(hashes) % bucket_count
    keys = keys[ngram_text_indexes == np.concatenate(end_text_indexes)]
    keys.sort()
    unique_keys = keys[find_value_changes(keys)]  # np.unique is much slower
    bucket_text_indexes, buckets = np.divmod(unique_keys, bucket_count)
    return buckets, np.bincount(bucket_text_indexes)


def compute_tfidf(texts: list[str], idf: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the L2-normalized binary TF-IDF vectors of `texts`, in compressed sparse row form.

    Args:
        texts: The texts to vectorize.
        idf: The inverse document frequency of each bucket.

    Returns:
        The nonzero values, their buckets, and the index at which each text's values start.
    """
    buckets, counts = hash_ngrams(texts, len(idf))
    values = idf[buckets].astype(np.float32)
    starts = counts.cumsum() - counts
    norms = np.sqrt(np.add.reduceat(values * values, starts))
    return values / norms.repeat(counts), buckets, starts


def compute_logits(texts: list[str], weights: Weights) -> np.ndarray:
    """Return logits of shape (texts, outputs). The tensor `ngrams.rarity` holds the IDF."""
    logits = []
    for chunk in chunk_by_length(texts):
        values, buckets, starts = compute_tfidf(chunk, weights["ngrams.rarity"])
        bucket_weights = weights["ngrams.weight"].take(buckets, 0).astype(np.float32)
        logits.append(np.add.reduceat(values[:, None] * bucket_weights, starts))
    return np.concatenate(logits)


def add_logits(logits: np.ndarray, texts: list[str], weights: Weights) -> None:
    """Add the n-gram logits of `texts` to `logits` in place, if `weights` have an n-gram model."""
    if "ngrams.weight" in weights:
        logits += compute_logits(texts, weights)
