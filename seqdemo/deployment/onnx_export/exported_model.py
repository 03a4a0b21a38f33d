"""Loading of an ONNX export. This module is copied into it, with everything that it imports."""

import json
import threading
from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import tokenizers

from seqdemo.data.records import Record, SentencePair, TaggedText
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.models.card import ComponentConfig, ModelCard, Weights
from seqdemo.models.engines.factory import LoadedComponent
from seqdemo.models.tokenization import Features, SubwordTokenizer
from seqdemo.progress import ProgressCallback
from seqdemo.tasks.base import Predictor
from seqdemo.tasks.registry import PREDICTOR_CLASSES
from seqdemo.tasks.taught_routing import TaughtRouter

EXPORTED_CARD_FILENAME = "card.json"
# `max_tokens` by component, and under `routes`, the subdirectory of each language's model.
SETTINGS_FILENAME = "export.json"


class ExportedEngine:
    """Runs an exported graph, one input at a time."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        # Fused operators would round differently from the app's engine.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])

    def run(self, inputs: Iterable[Features]) -> Iterator[np.ndarray]:
        """Yield the head's output for each of `inputs`, in order."""
        names = [graph_input.name for graph_input in self._session.get_inputs()]
        for features in inputs:
            input_feed = {name: features[name][None].astype(np.int64) for name in names}
            yield self._session.run(None, input_feed)[0][0]


class ExportedComponent:
    """The component `name` in `directory`. `weights` has the tensors that are outside its graph."""

    def __init__(
        self, directory: Path, name: str, config: ComponentConfig, max_tokens: int
    ) -> None:
        self.config = config
        with np.load(directory / f"{name}.npz") as arrays:
            self.weights: Weights = dict(arrays)
        self._graph_path = directory / f"{name}.onnx"
        self._tokenizer_path = directory / f"{name}.tokenizer.json"
        self._max_tokens = max_tokens
        self._loaded: LoadedComponent | None = None
        self._lock = threading.Lock()

    def load(self, progress: ProgressCallback) -> LoadedComponent:
        """Return the tokenizer and the engine, which are built on first use."""
        with self._lock:
            if self._loaded is None:
                backend = tokenizers.Tokenizer.from_buffer(self._tokenizer_path.read_bytes())
                engine = ExportedEngine(self._graph_path)
                self._loaded = LoadedComponent(SubwordTokenizer(backend), engine, self._max_tokens)
            return self._loaded


def _parse_dataclass[T](stored_type: type[T], stored_values: dict[str, Any]) -> T:
    """Like `parse_stored`, but without validation, as an export runs without pydantic."""
    dataclass_type: Any = stored_type
    get_key = dataclass_type.__pydantic_config__["alias_generator"]
    names = {get_key(field.name): field.name for field in fields(dataclass_type)}
    return stored_type(**{names[key]: value for key, value in stored_values.items()})


def load_exported_predictor(directory: Path) -> Predictor:
    """Return the predictor of the export in `directory`."""
    card = _parse_dataclass(
        ModelCard, json.loads((directory / EXPORTED_CARD_FILENAME).read_bytes())
    )
    settings = json.loads((directory / SETTINGS_FILENAME).read_bytes())
    stored_configs: dict[str, Any] = card.components
    components = {}
    for name, stored_config in stored_configs.items():
        config = card.components[name] = _parse_dataclass(ComponentConfig, stored_config)
        components[name] = ExportedComponent(directory, name, config, settings["max_tokens"][name])
    predictor = PREDICTOR_CLASSES[card.task](card, components)
    if not settings["routes"]:
        return predictor
    models = {
        language: load_exported_predictor(directory / subdirectory) if subdirectory else predictor
        for language, subdirectory in settings["routes"].items()
    }
    return TaughtRouter(card, models)


def predict_summary(predictor: Predictor, texts: tuple[str, ...]) -> Any:
    """Return the script's short form of the prediction for one input, which consists of `texts`."""
    spec = TASK_SPECS[predictor.card.task]
    expected_count = 2 if spec.takes_pairs else 1
    if not spec.has_sentence_labels and len(texts) != expected_count:
        raise TypeError(f"Expected {expected_count} text(s), but got {len(texts)}.")
    record: Record = predictor.predict([texts if spec.takes_pairs else "\n\n".join(texts)])[0]
    if isinstance(record, TaggedText):
        if spec.has_sentence_labels:
            return [span.label for span in record.spans]
        return [(record.text[span.start : span.end], span.label) for span in record.spans]
    if isinstance(record, SentencePair) and record.similarity is not None:
        return {"similarity": record.similarity} | record.scores
    return record.scores
