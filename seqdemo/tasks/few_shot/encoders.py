"""Frozen encoders that are shared by all few-shot classifiers, and the reference embeddings."""

import hashlib
import threading
from collections import OrderedDict
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from safetensors.numpy import load_file

from seqdemo.models.engines.cache import LazyComponent
from seqdemo.models.engines.factory import create_default_engine
from seqdemo.paths import ASSETS_DIRECTORY
from seqdemo.progress import ProgressCallback, ignore_progress
from seqdemo.tasks.base import Component, Predictor
from seqdemo.tasks.classification import compute_mean_outputs

REFERENCE_PATH = ASSETS_DIRECTORY / "few_shot" / "reference.safetensors"
_MAX_CACHED_EMBEDDINGS = 8192


class FrozenEncoder:
    """A `component` with the head "embedding", and an LRU cache that makes a refit fast."""

    def __init__(self, component: Component) -> None:
        self.component = component
        self._embeddings: OrderedDict[bytes, np.ndarray] = OrderedDict()  # by hash of the text
        self._lock = threading.Lock()

    def embed_texts(
        self, texts: list[str], progress: ProgressCallback = ignore_progress
    ) -> np.ndarray:
        """Return the unnormalized embeddings of `texts`, of shape (texts, dimensions)."""
        keys = [hashlib.sha256(text.encode(errors="replace")).digest() for text in texts]
        with self._lock:
            found = {key: self._embeddings[key] for key in keys if key in self._embeddings}
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in found}
        if missing:
            embeddings = compute_mean_outputs(
                self.component.load(progress), list(missing.values()), progress
            )
            found |= {
                key: row.astype(np.float32) for key, row in zip(missing, embeddings, strict=True)
            }
        with self._lock:
            for key, embedding in found.items():
                self._embeddings[key] = embedding
                self._embeddings.move_to_end(key)
            while len(self._embeddings) > _MAX_CACHED_EMBEDDINGS:
                self._embeddings.popitem(last=False)
        return np.array([found[key] for key in keys])


class FewShotEncoders:
    """The encoders on which a few-shot classifier's head is fitted.

    Attributes:
        sentences: The pretrained sentence encoder.
        topic_model: The built-in `headlines` model.
    """

    def __init__(self, sentence_encoder: Component, topic_model: Predictor) -> None:
        self.sentences = FrozenEncoder(sentence_encoder)
        self.topic_model = topic_model

    @cached_property
    def topics(self) -> FrozenEncoder:
        """The encoder of `topic_model`, with its adapter and without its head."""
        main = self.topic_model.components["main"]
        config = replace(main.config, head="embedding", outputs=[])
        return FrozenEncoder(LazyComponent(config, main.weights, create_default_engine))


@dataclass(frozen=True)
class ReferenceEmbeddings:
    """Statistics of the sentence encoder's embeddings, from `recipes/few_shot.py`.

    Attributes:
        text_mean: The mean embedding of sentences and headlines.
        text_variance: Their mean squared distance from `text_mean`, as a scalar array.
        word_mean: The mean embedding of single words, which differs from that of sentences.
        topic_means: The mean embedding of the headlines of each of `NEWS_TOPICS`.
    """

    text_mean: np.ndarray
    text_variance: np.ndarray
    word_mean: np.ndarray
    topic_means: np.ndarray


@cache
def load_reference_embeddings() -> ReferenceEmbeddings:
    """Read the statistics from `REFERENCE_PATH`."""
    return ReferenceEmbeddings(**load_file(REFERENCE_PATH))


def normalize_rows(matrix: np.ndarray) -> np.ndarray:
    """Return `matrix` with L2-normalized rows."""
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
