"""The frozen features of a component, and an engine that predicts from them in numpy."""

import threading
import zlib
from collections.abc import Iterable, Iterator, MutableMapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from seqdemo.models.architecture import (
    EMBEDDING_HEADS,
    FEATURES_FLAG,
    MEMORY_KEY_LAYER,
    MEMORY_VALUE_LAYER,
    SENSE_LAYER,
    TAUGHT_LAYER,
)
from seqdemo.models.card import ComponentConfig, Weights
from seqdemo.models.engines.cache import LazyComponent
from seqdemo.models.engines.factory import LoadedComponent, create_default_engine
from seqdemo.models.tokenization import Features
from seqdemo.progress import ProgressCallback, ignore_progress
from seqdemo.tasks.characters import CharacterEncoding
from seqdemo.tasks.classification import build_text_windows
from seqdemo.tasks.gazetteer import TENSOR_PREFIXES
from seqdemo.tasks.tagger import Paragraph, Tagger

FeatureStore = MutableMapping[bytes, np.ndarray]  # by the inputs of a window

_MAX_CACHED_NETWORKS = 3  # the components of one similarity model
# The tensors that have no effect on the features.
_OUTPUT_PREFIXES = ("head.out.", TAUGHT_LAYER, SENSE_LAYER, *TENSOR_PREFIXES, "taught.")


@dataclass(frozen=True)
class FrozenNetwork:
    """A component without its output layers. A model and those taught from it have equal ones.

    Attributes:
        fingerprint: Identifies the encoder and the weights.
        component: Returns features instead of outputs.
        rehearsal_features: The features of the bundled texts, which are computed once.
        lock: Held while `rehearsal_features` is filled.
    """

    fingerprint: tuple[object, ...]
    component: LazyComponent = field(compare=False)
    rehearsal_features: FeatureStore = field(default_factory=dict, compare=False)
    lock: threading.Lock = field(default_factory=threading.Lock, compare=False)


def get_frozen_network(config: ComponentConfig, weights: Weights) -> FrozenNetwork:
    """Return the shared frozen network of the component with `config` and `weights`."""
    frozen = {name: weights[name] for name in weights if not name.startswith(_OUTPUT_PREFIXES)}
    checksums = frozenset((name, zlib.crc32(array.tobytes())) for name, array in frozen.items())
    fingerprint = (repr(replace(config, outputs=[])), checksums)
    component = LazyComponent(config, frozen | {FEATURES_FLAG: np.zeros(0)}, create_default_engine)
    return _intern_network(FrozenNetwork(fingerprint, component))


@lru_cache(maxsize=_MAX_CACHED_NETWORKS)
def _intern_network(network: FrozenNetwork) -> FrozenNetwork:
    """Return the first cached network that equals `network`."""
    return network


@dataclass
class CachedComponent:
    """A `Component` and `Engine` that applies the output layers of `weights` to stored features.

    A predictor can thus try other output layers without building a graph or running the encoder.
    """

    config: ComponentConfig
    weights: Weights
    network: FrozenNetwork
    store: FeatureStore

    def load(self, progress: ProgressCallback = ignore_progress) -> LoadedComponent:
        """Return the network's tokenizer, with this object as the engine."""
        return replace(self.network.component.load(progress), engine=self)

    def run(self, inputs: Iterable[Features]) -> Iterator[np.ndarray]:
        """Yield what the complete network would return for each of `inputs`."""
        return map(self.compute_outputs, self.compute_features(inputs))

    def compute_features(self, windows: Iterable[Features]) -> Iterator[np.ndarray]:
        """Yield the float16 features of each of `windows`. The encoder runs on the new ones."""
        windows = list(windows)
        keys = [b"".join(array.tobytes() for array in window.values()) for window in windows]
        missing = {
            key: window for key, window in zip(keys, windows, strict=True) if key not in self.store
        }
        engine = self.network.component.load(ignore_progress).engine
        results = engine.run(list(missing.values()))
        for key in keys:
            if missing.pop(key, None) is not None:
                self.store[key] = next(results).astype(np.float16)
            yield self.store[key]

    def compute_text_features(self, texts: list[str]) -> np.ndarray:
        """Return a row of features for each of `texts`: the mean over the text's windows."""
        loaded = self.load()
        windows = (build_text_windows(text, loaded.tokenizer, loaded.max_tokens) for text in texts)
        return np.array(
            [np.mean(list(self.compute_features(group)), 0, np.float32) for group in windows]
        )

    def compute_outputs(self, features: np.ndarray) -> np.ndarray:
        """Return the outputs for `features`, as `architecture.forward` computes them."""
        features = features.astype(np.float32)
        layers = self._output_layers

        def apply_layer(name: str, inputs: np.ndarray = features) -> np.ndarray:
            weight = layers[f"{name}.weight"]
            return inputs[..., -weight.shape[1] :] @ weight.T + layers[f"{name}.bias"]

        outputs = features if self.config.head in EMBEDDING_HEADS else apply_layer("head.out")
        if f"{TAUGHT_LAYER}.weight" in layers:
            outputs = outputs + apply_layer(TAUGHT_LAYER)
        if f"{MEMORY_KEY_LAYER}.weight" in layers:
            from scipy.special import ndtr  # deferred, as scipy is slow to import

            similarities = apply_layer(MEMORY_KEY_LAYER)
            outputs = outputs + apply_layer(MEMORY_VALUE_LAYER, similarities * ndtr(similarities))
        if f"{SENSE_LAYER}.weight" in layers:
            outputs = np.concatenate([outputs, apply_layer(SENSE_LAYER)], -1)
        return outputs

    def compute_logits(self, features: np.ndarray) -> np.ndarray:
        """Return one column for each of `config.outputs`."""
        return self.compute_outputs(features)[..., : len(self.config.outputs)]

    @cached_property
    def _output_layers(self) -> Weights:
        return {
            name: array.astype(np.float32)
            for name, array in self.weights.items()
            if name.startswith(("head.out.", TAUGHT_LAYER, SENSE_LAYER))
        }


class EncodedParagraph(NamedTuple):
    """A paragraph, and the features of each of its characters."""

    paragraph: Paragraph
    features: np.ndarray

    @property
    def encoding(self) -> CharacterEncoding:
        """The paragraph's characters."""
        return self.paragraph.encoding

    def get_slice(self, start: int, end: int) -> slice:
        """Return the characters between two offsets of the whole text. It may be empty."""
        return self.encoding.get_slice(start - self.paragraph.offset, end - self.paragraph.offset)


def encode_paragraphs(
    tagger: Tagger, component: CachedComponent, texts: list[str]
) -> list[EncodedParagraph]:
    """Return the paragraphs of `texts`, in the windows that `tagger` predicts from."""
    loaded = component.load()
    batches = list(tagger.encode_batches(texts, loaded.tokenizer))
    windows = [
        batch.encoding.build_windows(loaded.tokenizer, loaded.max_tokens) for batch in batches
    ]
    window_features = component.compute_features(chain.from_iterable(windows))
    paragraphs = []
    for batch, batch_windows in zip(batches, windows, strict=True):
        features = np.concatenate([next(window_features) for _ in batch_windows])
        paragraphs += [
            EncodedParagraph(paragraph, features[batch.encoding.get_text_slice(index)])
            for index, paragraph in batch.split_paragraphs()
        ]
    return paragraphs
