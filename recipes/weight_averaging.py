"""Weight averaging of a model and its fine-tuned version, which tends to outperform both."""

from typing import Any

import numpy as np

from recipes.common import update_card
from seqdemo.evaluation.evaluator import evaluate_model
from seqdemo.inference.model import Model
from seqdemo.models.card import ModelArtifact
from seqdemo.tasks.registry import create_predictor
from seqdemo.training.config import TrainingConfig
from seqdemo.training.trainer import train_model


def fine_tune_and_average(
    base: ModelArtifact, records: list[Any], validation: list[Any], config: TrainingConfig
) -> ModelArtifact:
    """Fine-tune `base` on `records`, and average the resulting weights with those of `base`."""
    fine_tuned = train_model(base.card.name, base.card.task, records, validation, base, config)
    return average_weights(base, fine_tuned, validation)


def average_weights(
    base: ModelArtifact, fine_tuned: ModelArtifact, validation: list[Any]
) -> ModelArtifact:
    """Average the weights of two training stages of a single-component model.

    Returns:
        The averaged model. Its card has the total epochs and minutes of both stages, and its
        scores on `validation`.
    """
    [(component_name, fine_tuned_weights)] = fine_tuned.weights.items()
    # `base` has no weights for the layers that were frozen in its stage only.
    base_weights = fine_tuned_weights | base.weights[component_name]
    mean_weights = {
        name: ((array.astype(np.float32) + base_weights[name]) / 2).astype(np.float16)
        for name, array in fine_tuned_weights.items()
    }
    averaged = ModelArtifact(fine_tuned.card, {component_name: mean_weights})

    base_metadata = base.card.training[component_name]
    metadata = dict(fine_tuned.card.training[component_name])
    for key in ("epochs", "minutes"):
        metadata[key] = round(base_metadata[key] + metadata[key], 2)
    metadata |= {"best_epoch": None, "best_score": None}  # they describe `fine_tuned` only
    metadata["validation"] = evaluate_model(Model(create_predictor(averaged)), validation).scores
    return update_card(averaged, training={component_name: metadata})
