"""Add Kiwi's morphological analysis as an input feature of a trained Korean tagger."""

from dataclasses import replace

from recipes.distillation import distill_model
from recipes.weight_averaging import average_weights
from seqdemo.data.records import TaggedText
from seqdemo.models.card import ModelArtifact
from seqdemo.models.engines.cache import fetch_encoder
from seqdemo.progress import ignore_progress
from seqdemo.training.config import TrainingConfig
from seqdemo.training.lora import initialize_head

_MASK_RATE = 0.08


def add_morpheme_features(
    tagger: ModelArtifact,
    records: list[TaggedText],
    validation: list[TaggedText],
    config: TrainingConfig,
) -> ModelArtifact:
    """Switch `tagger` to the `morphemes` head, and train it on `records`.

    The new embedding tables are zero-initialized. The tagger already fits `records`, so input
    tokens are masked to make it depend on the new features.
    """
    component = replace(tagger.card.components["main"], head="morphemes")
    encoder = fetch_encoder(component, ignore_progress)
    weights = initialize_head(encoder, component, 0) | tagger.weights["main"]
    base = ModelArtifact(replace(tagger.card, components={"main": component}), {"main": weights})
    trained = distill_model(
        base,
        teachers=[],
        unlabeled=[],
        gold=records,
        gold_sample_size=len(records),
        validation=validation,
        config=config,
        mask_rate=_MASK_RATE,
    )
    return average_weights(base, trained, validation)
