"""Parity of the deferred tokenizer with the whole vocabulary."""

import threading

import numpy as np
import pytest
from hypothesis import example, given, strategies

from seqdemo.models import deferred_tokenizer
from seqdemo.models.deferred_tokenizer import DeferredTokenizer, load_deferred_tokenizer
from seqdemo.models.hub import ModelSource
from seqdemo.models.registry import load_artifact
from seqdemo.models.tokenization import get_tokenizer_source, load_tokenizer


@pytest.fixture(scope="module", autouse=True)
def command_process():
    is_command = threading.Event()
    is_command.set()
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(deferred_tokenizer, "IS_COMMAND", is_command)
        yield


@pytest.fixture(scope="module", params=["score", "entailment-en"])
def source(request):
    source = get_tokenizer_source(load_artifact("similarity").card.components[request.param])
    load_deferred_tokenizer(source)  # builds the index
    return source


def list_tokens(tokens):
    return [tokens.ids.tolist(), tokens.starts.tolist(), tokens.ends.tolist()]


@given(text=strategies.text() | strategies.text("the quick 서울에서는0.", max_size=60))
@example(text="</s> <mask>a<unk> [MASK] 𠀀𠀁 a\0b ｆｕｌｌ ㈜ 00000 .....  \n internationalization")
def test_subset_gives_identical_tokens(source, text):
    tokenizer = load_deferred_tokenizer(source)
    expected = load_tokenizer(source).tokenize(text)
    assert list_tokens(tokenizer.tokenize(text)) == list_tokens(expected)
    assert tokenizer.encode_batch_ids([text, "Oslo"])[0].tolist() == expected.ids.tolist()
    assert "_backend" not in vars(tokenizer)


def test_long_input_loads_whole_vocabulary(source):
    tokenizer = load_deferred_tokenizer(source)
    reference = load_tokenizer(source)
    assert isinstance(tokenizer, DeferredTokenizer)
    pair = (np.array([7, 8]), np.array([9]))
    np.testing.assert_equal(tokenizer.build_inputs(*pair), reference.build_inputs(*pair))
    texts = ["Kim lives in 서울."] * 300
    expected_tokens, expected_counts = reference.tokenize_batch(texts)
    tokens, token_counts = tokenizer.tokenize_batch(texts)
    assert (list_tokens(tokens), token_counts) == (list_tokens(expected_tokens), expected_counts)
    assert "_backend" in vars(tokenizer)


def test_wordpiece_has_no_index(encoder):
    assert deferred_tokenizer.build_vocabulary_index(load_tokenizer(ModelSource(encoder))) is None
