"""Knowledge distillation from larger teacher models."""

import random
from typing import Any, cast

import numpy as np

from recipes.common import predict_spans
from seqdemo.data.labels import collect_labels
from seqdemo.data.records import TaggedText
from seqdemo.models.card import ModelArtifact
from seqdemo.models.tokenization import Features
from seqdemo.progress import ignore_progress
from seqdemo.tasks.registry import create_predictor
from seqdemo.training import calibration
from seqdemo.training.callbacks import TrainingCallback
from seqdemo.training.config import TrainingConfig
from seqdemo.training.learner import EncoderLearner
from seqdemo.training.loop import TrainingSchedule, build_batches, fit
from seqdemo.training.objectives import Example
from seqdemo.training.rehearsal import compute_soft_targets
from seqdemo.training.trainer import add_trained_component, create_learner

_XLM_R_MASK_TOKEN_ID = 250_001


def select_uncertain_texts(tagger: ModelArtifact, texts: list[str], count: int) -> list[TaggedText]:
    """Return the `count` texts with the least confident spans, as unlabeled records.

    A teacher's predictions are most informative on these texts (uncertainty sampling).
    """

    def compute_uncertainty(prediction: TaggedText) -> float:
        total = sum(1 - cast(float, span.score) for span in prediction.spans)
        return total / len(prediction.text) ** 0.5

    ranked = sorted(predict_spans(tagger, texts), key=compute_uncertainty, reverse=True)
    return [TaggedText(prediction.text, []) for prediction in ranked[:count]]


def _mask_tokens(features: Features, mask_rate: float, rng: np.random.Generator) -> Features:
    """Mask each token with probability `mask_rate`, except the special token at each end."""
    is_masked = np.pad(rng.random(len(features["ids"]) - 2) < mask_rate, 1)
    return features | {"ids": np.where(is_masked, _XLM_R_MASK_TOKEN_ID, features["ids"])}


def _add_soft_targets(
    learner: EncoderLearner, teachers: list[ModelArtifact], examples: list[Example]
) -> list[Example]:
    """Set the target of each example to the teachers' mean probabilities."""
    inputs = [features for [features] in examples]
    engines = [
        create_predictor(teacher).components["main"].load(ignore_progress).engine
        for teacher in teachers
    ]
    logits_by_input = zip(*(engine.run(inputs) for engine in engines), strict=True)
    labeled_examples = []
    for features, teacher_logits in zip(inputs, logits_by_input, strict=True):
        targets = [
            compute_soft_targets(logits, learner.softmax_groups) for logits in teacher_logits
        ]
        labeled_examples.append([features | {"target": np.mean(targets, 0)}])
    return labeled_examples


def distill_model(
    student: ModelArtifact,
    teachers: list[ModelArtifact],
    unlabeled: list[Any],
    gold: list[Any],
    gold_sample_size: int,
    validation: list[Any],
    config: TrainingConfig,
    mask_rate: float = 0,
) -> ModelArtifact:
    """Train `student` on the mean probabilities of `teachers`, mixed with gold records.

    Args:
        student: The model to train further.
        teachers: Models with the same tokenizer and outputs as `student`.
        unlabeled: The records for which the teachers provide soft targets.
        gold: Labeled records, which are also used for calibration.
        gold_sample_size: The number of records sampled from `gold` in each epoch.
        validation: Held-out labeled records.
        config: The training settings.
        mask_rate: The fraction of the student's input tokens to mask, so that it does not rely on
            the most predictive token alone. A rate above 0 requires the XLM-R vocabulary.
    """
    labels = collect_labels(gold + validation)
    rng = random.Random(config.seed)
    mask_rng = np.random.default_rng(config.seed)
    learner = create_learner(
        student.card.task, "main", gold + validation, student, config, TrainingCallback(), None
    )
    soft_examples = _add_soft_targets(learner, teachers, learner.build_examples(unlabeled, rng))

    def build_epoch_batches(epoch: int) -> list[list[Example]]:
        gold_examples = learner.build_examples(rng.sample(gold, gold_sample_size), rng)
        examples = [
            [_mask_tokens(features, mask_rate, mask_rng)]
            for [features] in soft_examples + gold_examples
        ]
        return build_batches(examples, learner.training_config, rng)

    schedule = TrainingSchedule(
        component_name="main",
        epochs=config.epochs or 1,
        shards_per_epoch=1,
        get_shard=build_epoch_batches,
        compute_loss=learner.compute_loss,
        validate=lambda: learner.score(validation, labels).main_score,
    )
    trainer_state = fit(
        learner.network.trainable_weights, schedule, learner.training_config, TrainingCallback()
    )
    calibration.calibrate(learner, gold, validation)
    metadata = {
        "rows": len(unlabeled) + gold_sample_size,
        "validation_rows": len(validation),
        "validation": learner.score(validation, labels).scores,
    }
    return add_trained_component(student, learner, trainer_state, metadata)
