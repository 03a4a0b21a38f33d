"""Model loading by name or reference, with a process-wide cache."""

import threading
from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import cast

from seqdemo.errors import UserError
from seqdemo.inference.model import Model
from seqdemo.models.card import ModelArtifact, Weights
from seqdemo.models.disk_cache import BuiltInWeights
from seqdemo.models.engines.factory import EngineFactory, create_default_engine
from seqdemo.models.registry import (
    LANGUAGE_ROUTES,
    find_model_directory,
    get_routes,
    is_built_in,
    load_artifact,
    resolve_model_name,
)
from seqdemo.models.serialization import CARD_FILENAME
from seqdemo.tasks.base import Predictor
from seqdemo.tasks.few_shot.classifier import FewShotClassifier
from seqdemo.tasks.few_shot.encoders import FewShotEncoders
from seqdemo.tasks.few_shot.typed_labels import LabelsArgument, TypedLabels
from seqdemo.tasks.language_routing import LanguageRouter
from seqdemo.tasks.registry import create_predictor
from seqdemo.tasks.similarity import SimilarityPredictor
from seqdemo.tasks.taught_routing import TaughtRouter

_MAX_CACHED_MODELS = 16
_MAX_CACHED_FEW_SHOT_MODELS = 8
_HEADLINE_MODELS = ("headlines", "headlines-ko", "headlines-en")

# One lock per model name, so that a slow download blocks no other model.
_load_locks: dict[str, threading.Lock] = {}


def load_model(name: str, labels: LabelsArgument | None = None) -> Model:
    """Return the shared instance of a model. Its encoder is downloaded on first use.

    Args:
        name: A built-in or user model's name or reference, a directory, or a Hub id.
        labels: For a headlines model, the labels that replace its own. See `TypedLabels.parse`.

    Raises:
        UserError: `name` is unknown, or `labels` is invalid or unsupported by the model.
    """
    name = resolve_model_name(name)
    if labels is not None:
        if name not in _HEADLINE_MODELS:
            raise UserError("inference.custom_labels_unsupported", model=name)
        return load_few_shot_model(TypedLabels.parse(labels), name)
    directory = find_model_directory(name)
    with _load_locks.setdefault(name, threading.Lock()):
        version = None
        if directory:
            version = (directory.resolve(), (directory / CARD_FILENAME).stat().st_mtime_ns)
        return _load_cached_model(name, version)


@lru_cache(maxsize=_MAX_CACHED_FEW_SHOT_MODELS)
def load_few_shot_model(labels: TypedLabels, name: str = "headlines") -> Model:
    """Return the classifier of `labels`, which is fitted on first use. `name` is for display."""
    return Model(FewShotClassifier(name, load_few_shot_encoders(), labels))


@cache
def load_few_shot_encoders() -> FewShotEncoders:
    """Return the encoders of few-shot classifiers. Each is downloaded on first use."""
    similarity = cast(SimilarityPredictor, load_model("similarity").predictor)
    sentence_encoder = similarity.pretrained_embedder.components["score"]
    return FewShotEncoders(sentence_encoder, load_model("headlines").predictor)


@lru_cache(maxsize=_MAX_CACHED_MODELS)
def _load_cached_model(name: str, version: tuple[Path, int] | None) -> Model:
    """`version` is only part of the cache key, so that an overwritten model is reloaded."""
    return Model(_create_routed_predictor(name, create_default_engine, _load_route_target))


def _load_route_target(reference: str) -> Predictor:
    """Return a model without its own routes. A built-in one has none, and so can be shared."""
    if is_built_in(reference):
        return load_model(reference).predictor
    return _create_unrouted_predictor(reference, create_default_engine)


def _create_unrouted_predictor(name: str, engine_factory: EngineFactory) -> Predictor:
    artifact = load_artifact(name)
    if is_built_in(name):  # `BuiltInWeights` allows the disk cache to store the graph
        weights: dict[str, Weights] = {
            key: BuiltInWeights(tensors) for key, tensors in artifact.weights.items()
        }
        artifact = ModelArtifact(artifact.card, weights)
    return create_predictor(artifact, engine_factory)


def _create_routed_predictor(
    name: str, engine_factory: EngineFactory, load_target: Callable[[str], Predictor]
) -> Predictor:
    """Return the predictor of `name`. `load_target` loads each model that it routes to."""
    if routes := LANGUAGE_ROUTES.get(name):
        models = {language: load_target(target) for language, target in routes.items()}
        return LanguageRouter(name, models)
    predictor = _create_unrouted_predictor(name, engine_factory)
    card = predictor.card
    if not card.routes or not (routes := get_routes(name)):
        return predictor
    models = {
        language: load_target(target) if language in card.routes else predictor
        for language, target in routes.items()
    }
    return TaughtRouter(card, models)


def load_uncached_predictor(name: str, engine_factory: EngineFactory) -> Predictor:
    """Return a new, unshared predictor for the model `name`, with engines from `engine_factory`."""
    load_target = partial(_create_unrouted_predictor, engine_factory=engine_factory)
    return _create_routed_predictor(name, engine_factory, load_target)
