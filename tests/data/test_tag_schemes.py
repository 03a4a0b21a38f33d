"""Tag scheme parsing and constrained decoding."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqdemo.data.tag_schemes import build_bio_tags, decode_chunks, viterbi_decode


@pytest.mark.parametrize(
    "tags",
    [
        "B-PER I-PER B-PER O B-LOC",
        "I-PER I-PER B-PER O I-LOC",
        "B-PER E-PER S-PER O S-LOC",
        "B-PER L-PER U-PER O U-LOC",
        "PER_B PER_I PER_B - LOC_B",
    ],
)
def test_tag_schemes_decode_to_same_chunks(tags):
    assert decode_chunks(tags.split()) == [(0, 2, "PER"), (2, 3, "PER"), (4, 5, "LOC")]


@given(st.integers(0, 10**6), st.integers(1, 4))
def test_viterbi_matches_exhaustive_search(seed, length):
    tags = build_bio_tags(["A", "B"])
    scores = np.random.default_rng(seed).normal(size=(length, len(tags)))

    def is_valid_path(path):
        transitions = pairwise(["O", *(tags[index] for index in path)])
        return all(tag[0] != "I" or previous[2:] == tag[2:] for previous, tag in transitions)

    valid_paths = filter(is_valid_path, product(range(len(tags)), repeat=length))
    best_path = max(valid_paths, key=lambda path: scores[range(length), path].sum())
    assert tuple(viterbi_decode(scores, np.array([length]))) == best_path


@given(st.integers(0, 10**6), st.lists(st.integers(1, 6), min_size=2, max_size=5))
def test_viterbi_decodes_concatenated_sequences_independently(seed, lengths):
    rng = np.random.default_rng(seed)
    sequences = [rng.normal(size=(length, 5)) for length in lengths]
    expected = [viterbi_decode(scores, np.array([len(scores)])) for scores in sequences]
    path = viterbi_decode(np.concatenate(sequences), np.array(lengths))
    assert path.tolist() == np.concatenate(expected).tolist()
