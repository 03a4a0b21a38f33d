"""Hashed n-gram features."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from seqdemo.tasks import ngrams

BUCKET_COUNT = 1009
RNG = np.random.default_rng(0)
WEIGHTS = {
    "ngrams.rarity": RNG.uniform(1, 9, BUCKET_COUNT).astype(np.float16),
    "ngrams.weight": RNG.normal(size=(BUCKET_COUNT, 3)).astype(np.float16),
}


@given(
    st.lists(st.text("ab 가나.", max_size=12) | st.just("word " * 11_000), min_size=1, max_size=5)
)
def test_batch_logits_match_single_logits(texts):
    expected = [ngrams.compute_logits([text], WEIGHTS)[0] for text in texts]
    assert np.array_equal(ngrams.compute_logits(texts, WEIGHTS), expected)


def test_tfidf_is_unit_vector_over_distinct_ngrams():
    values, buckets, starts = ngrams.compute_tfidf(["a", "A, a!"], WEIGHTS["ngrams.rarity"])
    first_buckets, second_buckets = map(set, np.split(buckets, starts[1:]))
    expected_ngrams = ["a", " a", "a ", " a "]  # one word and three character n-grams
    assert len(first_buckets) == starts[1] == len(expected_ngrams)
    assert first_buckets < second_buckets
    assert np.allclose([vector @ vector for vector in np.split(values, starts[1:])], 1)
