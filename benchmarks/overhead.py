"""Time tagging without the network: python -m benchmarks.overhead DATA LOGITS_FILE

The engine returns the logits that the real network gave for the same windows. They are computed
once and kept in LOGITS_FILE. To measure another commit, copy this file into its `benchmarks/`.
"""

import pickle
import random
import statistics
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from benchmarks.timing import measure_seconds, read_news_sentences
from seqdemo.data.contact_patterns import CONTACT_LABELS
from seqdemo.inference.loading import load_uncached_predictor
from seqdemo.inference.model import Model
from seqdemo.models.card import ComponentConfig, Weights
from seqdemo.models.encoder import Encoder
from seqdemo.models.engines.factory import Engine, EngineFactory, create_default_engine
from seqdemo.models.registry import load_artifact
from seqdemo.models.tokenization import Features
from seqdemo.tasks.registry import create_predictor

_SENTENCE_COUNT = 600
_COPY_COUNT = 5  # of the sentences, in one timed list
_REPEAT_COUNT = 5

LogitStore = dict[bytes, np.ndarray]  # by the token ids of a window


class StoredLogitsEngine:
    """Returns the logits in `stores[config.encoder]`, and runs the network for a missing window."""

    def __init__(
        self,
        stores: dict[str, LogitStore],
        encoder: Encoder,
        config: ComponentConfig,
        weights: Weights,
    ) -> None:
        self._store = stores.setdefault(config.encoder, {})
        self._create_engine = partial(create_default_engine, encoder, config, weights)

    @cached_property
    def _engine(self) -> Engine:
        return self._create_engine()

    def run(self, inputs: Iterable[Features]) -> Iterator[np.ndarray]:
        """Yield the logits of each of `inputs`."""
        for features in inputs:
            key = features["ids"].tobytes()
            if key not in self._store:
                [self._store[key]] = self._engine.run([features])
            yield self._store[key]


def create_models(engine_factory: EngineFactory) -> dict[str, Model]:
    """Return the router `ner`, and one multilingual tagger with the same pattern labels."""
    artifact = load_artifact("ner-ko-18")
    card = replace(artifact.card, languages=["ko", "en"], pattern_labels=list(CONTACT_LABELS))
    return {
        "ner": Model(load_uncached_predictor("ner", engine_factory)),
        "one bilingual model": Model(
            create_predictor(replace(artifact, card=card), engine_factory)
        ),
    }


def main(data_directory: Path, logits_path: Path) -> None:
    """Print each model's speed and CPU time on a list, and its median time for one sentence."""
    sentences = random.Random(1).sample(read_news_sentences(data_directory), _SENTENCE_COUNT)
    stores = pickle.loads(logits_path.read_bytes()) if logits_path.exists() else {}
    for name, model in create_models(partial(StoredLogitsEngine, stores)).items():
        model(sentences)
        texts = sentences * _COPY_COUNT
        start_cpu_seconds = time.process_time()
        list_seconds = min(measure_seconds(model, texts) for _ in range(_REPEAT_COUNT))
        cpu_seconds = (time.process_time() - start_cpu_seconds) / (_REPEAT_COUNT * len(texts))
        latency = statistics.median(measure_seconds(model, text) for text in sentences)
        print(
            f"{name:20}{len(texts) / list_seconds:8,.0f} sentences/s,"
            f" {1000 * cpu_seconds:.3f} ms of CPU time each; one alone {1000 * latency:.3f} ms"
        )
    logits_path.write_bytes(pickle.dumps(stores))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
