"""The `Predictor` base class, and the windowed inference loop that all tasks share."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Generic, Protocol

import numpy as np
from typing_extensions import TypeVar  # Python 3.12 has no type parameter defaults

from seqdemo.data.language import has_supported_sentence, is_written_in
from seqdemo.data.normalization import has_words
from seqdemo.data.records import ModelInput, Record
from seqdemo.models.card import ComponentConfig, ModelCard, Weights
from seqdemo.models.engines.factory import LoadedComponent
from seqdemo.models.tokenization import Features
from seqdemo.progress import ProgressCallback, ignore_progress
from seqdemo.tasks.characters import CharacterEncoding

MASKED_LOGIT = -1e4  # rules an output out, and stays finite in sums

# A bare `Predictor` is one whose task is known only at run time.
InputT = TypeVar("InputT", bound=ModelInput, default=Any)
RecordT = TypeVar("RecordT", bound=Record, default=Any)


class Component(Protocol):
    """One network of a model, which is loaded on first use."""

    config: ComponentConfig
    weights: Weights

    def load(self, progress: ProgressCallback) -> LoadedComponent:
        """Return the network's tokenizer and engine, downloading the encoder if necessary."""


class Predictor(ABC, Generic[InputT, RecordT]):
    """Encodes inputs for a model's components, and decodes their outputs into records.

    Attributes:
        card: The model's metadata.
        components: The model's networks, by name.
        rows_per_chunk: How many rows of a file are passed to one `predict` call.
        accepts_both_languages: Whether a monolingual model processes both Korean and English.
    """

    rows_per_chunk = 512
    accepts_both_languages = True

    def __init__(self, card: ModelCard, components: Mapping[str, Component]) -> None:
        self.card = card
        self.components = components

    @abstractmethod
    def predict(
        self, inputs: list[InputT], progress: ProgressCallback = ignore_progress
    ) -> list[RecordT]:
        """Return one record for each input, in order."""

    def select_components(self, gold: list[RecordT]) -> "Predictor[InputT, RecordT]":
        """Return a predictor with only the components whose outputs `gold` can evaluate."""
        return self

    def accepts_text(self, text: str) -> bool:
        """Return whether `text` has words in a supported language. Other text gets no labels."""
        if not self.card.languages:
            return has_words(text)
        has_script = self.accepts_both_languages or is_written_in(text, self.card.languages)
        return has_script and has_supported_sentence(text)

    def get_token_offsets(self, text: str) -> list[tuple[int, int]]:
        """Return the (start, end) offsets in `text` of the encoder's subword tokens."""
        component = self.components["main"]
        tokenizer = component.load(ignore_progress).tokenizer
        encoding = CharacterEncoding.from_text(text, tokenizer, component.config.head)
        start_indexes = np.flatnonzero(encoding.is_token_start & ~encoding.is_continuation)
        return encoding.get_offsets(start_indexes)


def run_windows[Item](
    component: LoadedComponent,
    items: Iterable[Item],
    build_windows: Callable[[Item], list[Features]],
    on_window: Callable[[Item, float], None] = lambda item, fraction: None,
) -> Iterator[tuple[Item, list[np.ndarray]]]:
    """Run `component` on the windows of each item, and yield the item with their outputs.

    Items are encoded and yielded while the engine runs, so memory use is independent of their
    number.

    Args:
        component: The network to run.
        items: The inputs, which are consumed lazily.
        build_windows: Returns the features of an item's windows, at least one.
        on_window: Called after each window with its item and the fraction of the item it covers.
    """
    pending: deque[tuple[Item, int]] = deque()

    def generate_windows() -> Iterator[Features]:
        for item in items:
            windows = build_windows(item)
            pending.append((item, len(windows)))
            yield from windows

    outputs: list[np.ndarray] = []
    for output in component.engine.run(generate_windows()):
        item, window_count = pending[0]
        outputs.append(output)
        on_window(item, 1 / window_count)
        if len(outputs) == window_count:
            pending.popleft()
            yield item, outputs
            outputs = []


def log_softmax(logits: np.ndarray) -> np.ndarray:
    """Return log probabilities over the last axis."""
    shifted = logits - logits.max(-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(-1, keepdims=True)))


def compute_probabilities(labels: list[str], logits: np.ndarray) -> dict[str, float]:
    """Return the softmax of the vector `logits`, by label."""
    values = logits.tolist()  # for so few values, plain Python is several times as fast as numpy
    max_logit = max(values)
    exponentials = [math.exp(value - max_logit) for value in values]
    total = sum(exponentials)
    return {
        label: round(value / total, 6) for label, value in zip(labels, exponentials, strict=True)
    }
