"""The windows of long pairs: their coverage, their cost, and how their scores are combined."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqdemo.models.hub import ModelSource
from seqdemo.models.tokenization import load_tokenizer
from seqdemo.tasks.classification import tokenize_texts
from seqdemo.tasks.pair_windows import Claim, build_claims, build_pair_windows, combine_scores

PAIR_SPECIAL_TOKENS = 3
SCORES = {
    "e": {"entailment": 0.8, "neutral": 0.1, "contradiction": 0.1},
    "n": {"entailment": 0.1, "neutral": 0.8, "contradiction": 0.1},
    "c": {"entailment": 0.1, "neutral": 0.1, "contradiction": 0.8},
}


@pytest.fixture(scope="module")
def tokenizer(encoder):
    return load_tokenizer(ModelSource(encoder))


def build_all_windows(pair, tokenizer, max_tokens):
    claims = build_claims(pair, list(tokenize_texts(pair, tokenizer)), tokenizer, max_tokens)
    return [window for claim in claims for window in claim.decisive_windows + claim.other_windows]


def generate_text(seed, sentence_count, word_count):
    rng = random.Random(seed)
    words = (rng.choices("abcdefghijklmnop", k=word_count) for _ in range(sentence_count))
    return " ".join(f"{' '.join(sentence_words)}." for sentence_words in words)


@given(first_length=st.integers(1, 200), second_length=st.integers(1, 200))
def test_windows_reach_end_of_both_texts(tokenizer, first_length, second_length):
    max_tokens = 40
    pair = ("a " * first_length + "y", "b " * second_length + "z")
    windows = build_all_windows(pair, tokenizer, max_tokens)
    assert max(len(window["ids"]) for window in windows) <= max_tokens + PAIR_SPECIAL_TOKENS
    end_ids = set(tokenizer.tokenize("y z").ids)
    assert any(end_ids <= set(window["ids"]) for window in windows)


@pytest.mark.parametrize(
    ("premise_shape", "hypothesis_shape"),
    [((400, 10), (400, 10)), ((2, 2000), (1000, 4)), ((1000, 4), (1, 120)), ((1, 4), (400, 10))],
)
def test_window_tokens_are_proportional_to_pair_length(tokenizer, premise_shape, hypothesis_shape):
    pair = (generate_text(0, *premise_shape), generate_text(1, *hypothesis_shape))
    pair_tokens = sum(map(len, tokenize_texts(pair, tokenizer)))
    windows = build_all_windows(pair, tokenizer, 500)
    assert sum(len(window["ids"]) for window in windows) <= 10 * pair_tokens


def test_training_window_pairs_changed_sentence_with_its_source(tokenizer):
    context = generate_text(0, 20, 10)
    [window] = build_pair_windows(f"{context} x y z.", f"x y w z. {context}", tokenizer, 500)
    [expected] = build_pair_windows("x y z.", "x y w z.", tokenizer, 500)
    assert window["ids"].tolist() == expected["ids"].tolist()


@pytest.mark.parametrize(
    ("labels_by_claim", "expected_label"),
    [
        ([("n", "ce")], "e"),
        ([("n", "cn")], "n"),
        ([("c", "nn")], "c"),
        ([("e", ""), ("n", "")], "n"),
        ([("e", ""), ("n", ""), ("c", "")], "c"),
    ],
)
def test_combine_scores(labels_by_claim, expected_label):
    claims = [Claim(list(decisive), list(others)) for decisive, others in labels_by_claim]
    scores = (SCORES[label] for labels in labels_by_claim for label in "".join(labels))
    assert combine_scores(claims, scores) == SCORES[expected_label]
