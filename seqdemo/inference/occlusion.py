"""Predictions for many copies of an input, each of which lacks one word or group of words."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from seqdemo.data.records import ClassifiedText, SentencePair
from seqdemo.models.engines.factory import Engine, LoadedComponent
from seqdemo.models.tokenization import Features
from seqdemo.progress import ProgressCallback
from seqdemo.tasks.base import Component, Predictor
from seqdemo.tasks.similarity import SimilarityPredictor

type Offsets = tuple[int, int]


def predict_text_occlusions(
    predictor: Predictor[str, ClassifiedText],
    text: str,
    groups: list[Offsets],
    progress: ProgressCallback,
) -> list[ClassifiedText]:
    """Return the record of `text`, followed by that of `text` without each of `groups`."""
    return predictor.predict([text, *_remove_each(text, groups)], progress)


def predict_pair_occlusions(
    predictor: SimilarityPredictor,
    pair: tuple[str, str],
    groups: list[list[Offsets]],
    progress: ProgressCallback,
) -> list[SentencePair]:
    """Return the record of `pair`, followed by that of `pair` without each of its texts' `groups`.

    A long pair is compared sentence by sentence, so a removal changes only some of its windows.
    The others run once.
    """
    first_text, second_text = pair
    pairs = [
        pair,
        *((text, second_text) for text in _remove_each(first_text, groups[0])),
        *((first_text, text) for text in _remove_each(second_text, groups[1])),
    ]
    components = {
        name: _DeduplicatingComponent(component) for name, component in predictor.components.items()
    }
    return SimilarityPredictor(predictor.card, components).predict(pairs, progress)


def _remove_each(text: str, groups: Iterable[Offsets]) -> list[str]:
    return [text[:start] + text[end:] for start, end in groups]


class _DeduplicatingComponent:
    """A view of `component` whose engine runs identical inputs once."""

    def __init__(self, component: Component) -> None:
        self.config = component.config
        self.weights = component.weights
        self._component = component

    def load(self, progress: ProgressCallback) -> LoadedComponent:
        loaded = self._component.load(progress)
        return replace(loaded, engine=_DeduplicatingEngine(loaded.engine))


@dataclass(frozen=True)
class _DeduplicatingEngine:
    engine: Engine

    def run(self, inputs: Iterable[Features]) -> Iterator[np.ndarray]:
        keyed_inputs = [
            (tuple(array.tobytes() for array in features.values()), features) for features in inputs
        ]
        unique_outputs = self.engine.run(dict(keyed_inputs).values())
        outputs_by_key = {}
        for key, _ in keyed_inputs:
            if key not in outputs_by_key:
                outputs_by_key[key] = next(unique_outputs)
            yield outputs_by_key[key]
