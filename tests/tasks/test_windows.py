"""Splitting of long inputs into encoder windows."""

from operator import length_hint

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from seqdemo.models.hub import ModelSource
from seqdemo.models.tokenization import load_tokenizer
from seqdemo.tasks.characters import CharacterEncoding
from seqdemo.tasks.classification import tokenize_texts

TEXT_SPECIAL_TOKENS = 2


@given(
    words=st.lists(st.sampled_from(["a", "Rome", "부산에서", "1,2"]), min_size=1, max_size=90),
    max_tokens=st.integers(8, 64),
)
def test_windows_map_each_character_to_its_token_once(encoder, words, max_tokens):
    tokenizer = load_tokenizer(ModelSource(encoder))
    encoding = CharacterEncoding.from_text(" ".join(words), tokenizer)
    windows = encoding.build_windows(tokenizer, max_tokens)
    assert max(len(window["ids"]) for window in windows) <= max_tokens + TEXT_SPECIAL_TOKENS
    token_ids = np.concatenate([window["ids"][window["piece"]] for window in windows])
    assert list(token_ids) == list(encoding.tokens.ids[encoding.token_indexes])


def test_giant_unknown_token_is_split_into_bounded_windows(encoder):
    tokenizer = load_tokenizer(ModelSource(encoder))
    encoding = CharacterEncoding.from_text("a" * 30_000, tokenizer)
    character_counts = [len(window["piece"]) for window in encoding.build_windows(tokenizer)]
    assert len(encoding.tokens.ids) == 1
    assert sum(character_counts) == 30_000
    assert max(character_counts) <= 1024


def test_long_texts_are_tokenized_lazily_in_order(encoder):
    tokenizer = load_tokenizer(ModelSource(encoder))
    texts = iter(["a " * length for length in range(10_000, 10_007)])
    ids = tokenize_texts(texts, tokenizer)
    assert len(next(ids)) == 10_000
    assert length_hint(texts) == 4
    assert list(map(len, ids)) == list(range(10_001, 10_007))
