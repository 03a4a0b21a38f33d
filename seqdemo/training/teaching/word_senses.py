"""The sense layer, which tells a word's use as a name from its ordinary use.

Two corrections show no ordinary use of their name. So the layer is fitted on bundled pairs of
sentences, which use other common words in both ways.
"""

from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np

from seqdemo.data.records import TaggedText
from seqdemo.models.architecture import SENSE_LAYER
from seqdemo.models.card import Weights
from seqdemo.tasks.gazetteer import pool_name_and_context
from seqdemo.tasks.tagger import Tagger
from seqdemo.training.rehearsal_texts import read_rehearsal_lines
from seqdemo.training.teaching.features import encode_paragraphs
from seqdemo.training.teaching.problem import TeachingProblem
from seqdemo.training.teaching.solver import standardize

_CONTEXT_SCALE = 2.0
_RIDGE_PENALTY = 0.5  # relative to a row's mean squared norm


class SenseExample(NamedTuple):
    """A `text` that uses a common word, from `start` to `end`, as a name or not."""

    text: str
    start: int
    end: int
    is_name: bool


def read_sense_examples(languages: list[str]) -> Iterator[SenseExample]:
    """Yield the bundled examples. Each line has a word, and a template for each of its uses."""
    for line in read_rehearsal_lines("word_senses.tsv", languages):
        word, *templates = line.split("\t")
        for template, is_name in zip(templates, (True, False), strict=True):
            start = template.index("{}")
            yield SenseExample(template.format(word), start, start + len(word), is_name)


def fit_sense_layer(problem: TeachingProblem[TaggedText]) -> Weights:
    """Return the layer's tensors: an output for a name's characters, and one for its context's."""
    examples = list(read_sense_examples(problem.languages))
    texts = [example.text for example in examples]
    paragraphs = encode_paragraphs(cast(Tagger, problem.predictor), problem.component, texts)
    _, _, scale = standardize(np.concatenate([item.features for item in paragraphs]))
    scales = np.array([scale, scale / _CONTEXT_SCALE])
    pooled = []
    signs = []
    for item in paragraphs:
        example = examples[item.paragraph.text_index]
        word = item.get_slice(example.start, example.end)
        pooled.append(pool_name_and_context(item.features, word.start, word.stop))
        signs.append(1 if example.is_name else -1)
    mean = np.mean(pooled, 0)
    rows = ((np.array(pooled) - mean) / scales).reshape(len(signs), -1)
    kernel = rows @ rows.T
    penalty = _RIDGE_PENALTY * kernel.diagonal().mean() * np.eye(len(signs))
    direction = np.linalg.solve(kernel + penalty, signs) @ rows
    direction /= np.mean(rows @ direction * signs)  # the two uses then score 1 and -1 on average
    weight = (direction.reshape(scales.shape) / scales).astype(np.float32)
    return {f"{SENSE_LAYER}.weight": weight, f"{SENSE_LAYER}.bias": -(weight * mean).sum(1)}
