"""The predictor class of each task."""

from seqdemo.models.card import ModelArtifact
from seqdemo.models.engines.cache import LazyComponent
from seqdemo.models.engines.factory import EngineFactory, create_default_engine
from seqdemo.tasks.base import Predictor
from seqdemo.tasks.classification import Classifier
from seqdemo.tasks.ner import EntityTagger
from seqdemo.tasks.pos import PosTagger
from seqdemo.tasks.sections import SectionTagger
from seqdemo.tasks.similarity import SimilarityPredictor

PREDICTOR_CLASSES: dict[str, type[Predictor]] = {
    "ner": EntityTagger,
    "pos": PosTagger,
    "similarity": SimilarityPredictor,
    "classify": Classifier,
    "sections": SectionTagger,
}


def create_predictor(
    artifact: ModelArtifact, engine_factory: EngineFactory = create_default_engine
) -> Predictor:
    """Return a predictor for `artifact`. `engine_factory` builds each engine on first use."""
    components = {
        name: LazyComponent(config, artifact.weights.get(name, {}), engine_factory)
        for name, config in artifact.card.components.items()
    }
    return PREDICTOR_CLASSES[artifact.card.task](artifact.card, components)
