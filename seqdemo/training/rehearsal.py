"""Rehearsal: distillation from the base model on unlabeled text, which limits forgetting."""

import numpy as np
import torch

from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.tasks.base import log_softmax
from seqdemo.training.learner import EncoderLearner
from seqdemo.training.objectives import Example, compute_pair_similarity, get_softmax_groups


def add_teacher_targets(learner: EncoderLearner, examples: list[Example]) -> list[Example]:
    """Return `examples` with the base model's probabilities or similarities as their targets."""
    windows = [window for example in examples for window in example]
    teacher_outputs = list(learner.create_teacher().run(windows))
    if not learner.softmax_groups:
        embeddings = torch.from_numpy(np.array(teacher_outputs))
        similarities = compute_pair_similarity(embeddings, learner.config.cosine_power).numpy()
        targets = list(similarities.repeat(2)[:, None, None])
    else:
        teacher_groups = get_softmax_groups(learner.task, learner.base.config.outputs)
        targets = []
        for window, logits in zip(windows, teacher_outputs, strict=True):
            target = learner.reorder_outputs(compute_soft_targets(logits, teacher_groups).T).T
            if TASK_SPECS[learner.task].has_entities:
                # The teacher must not contradict a gold entity, so only O positions get a target.
                target *= window["target"][:, [learner.config.outputs.index("O")]]
            targets.append(target)
    target_iterator = iter(targets)
    return [
        [window | {"target": next(target_iterator)} for window in example] for example in examples
    ]


def compute_soft_targets(logits: np.ndarray, softmax_groups: list[list[int]]) -> np.ndarray:
    """Convert one window's logits to probabilities with shape (positions, outputs)."""
    logits = np.atleast_2d(logits)
    probabilities = np.zeros_like(logits)
    for columns in softmax_groups:
        probabilities[:, columns] = np.exp(log_softmax(logits[:, columns]))
    return probabilities
