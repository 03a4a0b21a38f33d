"""A batch of texts is tagged exactly as its texts are one by one."""

import zlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from seqdemo.data.chunking import map_with_prefetch
from seqdemo.data.normalization import UNIT_PATTERN, find_unit_continuations, get_code_points
from seqdemo.data.tag_schemes import build_bio_tags
from seqdemo.models.card import ComponentConfig, ModelArtifact, ModelCard
from seqdemo.tasks import tagger
from seqdemo.tasks.pos import BOUNDARY_OUTPUTS
from seqdemo.tasks.registry import create_predictor

OUTPUTS = {
    "ner": build_bio_tags(["PERSON", "GPE", "LOC"]),
    "pos": [*BOUNDARY_OUTPUTS, "upos:NOUN", "upos:VERB"],
}
FRAGMENTS = [
    *["Ann", "Rome", "부산에서", "NEW YORK CITY", "1,2", "3.", "1) ", "a@b.com", "infor-\nmation"],
    *[" ", " ", "\n", "\n\n", "\u0301", "\u200b", "\ufffd", "👩‍👧", "a " * 70],
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), max_size=6).map("".join)


class RandomLogitsEngine:
    """Returns logits that are seeded by all features of a window, and that favor the output 0."""

    def __init__(self, encoder, config, weights):
        self.output_count = len(config.outputs)

    def run(self, inputs):
        for features in inputs:
            seed = zlib.crc32(b"".join(array.tobytes() for array in features.values()))
            shape = (len(features["ids"]), self.output_count)
            token_logits = np.random.default_rng(seed).normal(0, 4, shape).astype(np.float32)
            token_logits[:, 0] += 5
            yield token_logits[features["piece"]]


def create_tagger(encoder, task, head):
    config = ComponentConfig(encoder, head, OUTPUTS[task], pools_location_types=True)
    card = ModelCard("random", task, [], {"main": config})
    if task == "ner":
        card = replace(card, pattern_labels=["EMAIL"])
    return create_predictor(ModelArtifact(card, {}), RandomLogitsEngine)


@pytest.mark.parametrize(
    ("task", "head"),
    [("ner", "characters"), ("ner", "pieces"), ("ner", "morphemes"), ("pos", "characters")],
)
def test_batch_equals_single_texts(encoder, task, head):
    predictor = create_tagger(encoder, task, head)

    @settings(max_examples=25, derandomize=True, deadline=None)
    @given(st.lists(TEXTS, min_size=2, max_size=6))
    # Paragraphs without characters or without tokens, in the middle and at the end.
    @example(["Ann\n\n\u200b\n\n\ufffd", "", "Rome\n\n\ufffd\n\n\u200b"])
    def check_texts(texts):
        assert predictor.predict(texts) == [predictor.predict([text])[0] for text in texts]

    check_texts()


def test_results_and_progress_span_several_batches(encoder, monkeypatch):
    predictor = create_tagger(encoder, "ner", "characters")
    texts = [f"Ann saw Rome {index} times.\n\nAnn sings." for index in range(12)]
    expected = predictor.predict(texts)
    assert any(record.spans for record in expected)
    monkeypatch.setattr(tagger, "_MAX_PARAGRAPHS_PER_BATCH", 5)
    fractions = []
    assert predictor.predict(texts, lambda stage, fraction: fractions.append(fraction)) == expected
    assert len(fractions) == 2 * len(texts)
    assert fractions == sorted(fractions)
    assert fractions[-1] > 0.9


def test_prefetch_is_bounded_and_propagates_errors():
    items = iter([1, 2, 0, 4, 5, 6])
    results = map_with_prefetch(lambda item: 2 // item, items)
    assert [next(results), next(results)] == [2, 1]
    with pytest.raises(ZeroDivisionError):
        next(results)
    assert list(items) == [6]


@given(st.text("aÉяλ1٣.,-한漢 \u0301"))
def test_unit_continuations_match_unit_pattern(text):
    expected = [
        index
        for unit in UNIT_PATTERN.finditer(text)
        for index in range(unit.start() + 1, unit.end())
    ]
    assert np.flatnonzero(find_unit_continuations(get_code_points(text))).tolist() == expected
