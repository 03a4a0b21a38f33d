"""Calibration of a trained neural component, with the n-gram SVM that a classifier adds to it."""

import math
from typing import Any

import numpy as np
import torch

from seqdemo.data.chunking import chunk_by_length
from seqdemo.data.records import ClassifiedText
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.models.architecture import TAUGHT_OUTPUT_WEIGHTS
from seqdemo.models.card import Weights
from seqdemo.models.tokenization import Features
from seqdemo.tasks import ngrams
from seqdemo.training.learner import Learner
from seqdemo.training.lora import OUTPUT_LAYER_WEIGHTS
from seqdemo.training.objectives import compute_cross_entropy
from seqdemo.training.temperature_scaling import fit_logit_scales
from seqdemo.training.tfidf import build_tfidf_matrix, compute_idf

_MAX_NGRAM_WEIGHTS = 2**20
_MAX_BUCKETS_PER_RECORD = 50
_SCALE_BOUNDS = (0.1, 10)
_MAX_TARGETS = 10_000  # texts, or a tagger's characters; enough to fit one or two scales


def calibrate(learner: Learner, train_records: list[Any], validation_records: list[Any]) -> None:
    """Scale the learner's output layer in place, so that its probabilities match its accuracy.

    An encoder-based classifier also gets an n-gram SVM, fitted on `train_records`, whose logits are
    added to the network's with a scale of their own. A regression component is left unchanged.
    """
    if not learner.softmax_groups:
        return
    examples = [
        (record, window)
        for record in validation_records
        for [window] in learner.build_examples([record])
    ]
    target_count = sum(len(window["target"]) for _, window in examples)
    examples = examples[:: math.ceil(target_count / _MAX_TARGETS)]
    windows = [window for _, window in examples]
    member_logits = [np.vstack(list(learner.component.engine.run(windows)))]
    has_ngrams = TASK_SPECS[learner.task].has_text_label and bool(learner.config.encoder)
    if has_ngrams:
        learner.weights = fit_ngrams(train_records, learner.config.outputs)
        texts = [record.text for record, _ in examples]
        member_logits.append(ngrams.compute_logits(texts, learner.weights))
    scales = _fit_ensemble_scales(learner, member_logits, windows)
    weights = learner.network.trainable_weights
    for name in weights.keys() & {*OUTPUT_LAYER_WEIGHTS, *TAUGHT_OUTPUT_WEIGHTS}:
        weights[name] *= scales[0]
    if has_ngrams:
        learner.weights["ngrams.weight"] *= scales[1]


def fit_ngrams(records: list[ClassifiedText], labels: list[str]) -> Weights:
    """Fit a linear SVM on hashed TF-IDF n-grams. Its errors complement the encoder's.

    Returns:
        The IDF by bucket, and the weights with shape (buckets, labels).
    """
    from sklearn.svm import LinearSVC  # slow to import, and only classifiers need it

    bucket_limit = min(_MAX_NGRAM_WEIGHTS // len(labels), _MAX_BUCKETS_PER_RECORD * len(records))
    bucket_count = bucket_limit | 1  # an odd modulus for the hashes
    bucket_chunks = []
    row_length_chunks = []
    for texts in chunk_by_length(record.text for record in records):
        chunk_buckets, row_lengths = ngrams.hash_ngrams(texts, bucket_count)
        bucket_chunks.append(chunk_buckets.astype(np.int32))
        row_length_chunks.append(row_lengths)
    buckets = np.concatenate(bucket_chunks)
    row_offsets = np.cumsum(np.concatenate([[0], *row_length_chunks]), dtype=np.int32)
    idf = compute_idf(np.bincount(buckets, minlength=bucket_count), len(records)).astype(np.float16)
    label_ids = [labels.index(str(record.label)) for record in records]
    svm = LinearSVC(C=0.2, fit_intercept=False, tol=0.01, random_state=0)
    svm.fit(build_tfidf_matrix(buckets, row_offsets, idf), label_ids)
    # A binary SVM has coefficients for the positive class only.
    weight = np.concatenate([-svm.coef_, svm.coef_]) if len(labels) == 2 else svm.coef_
    return {"ngrams.rarity": idf, "ngrams.weight": np.ascontiguousarray(weight.T)}


def _fit_ensemble_scales(
    learner: Learner, member_logits: list[np.ndarray], windows: list[Features]
) -> np.ndarray:
    """Return a scale for each member's logits, fitted to the validation loss of their sum."""
    logits = torch.from_numpy(np.stack(member_logits, -1)).double()
    target = torch.from_numpy(np.vstack([window["target"] for window in windows]))
    merged_mask = torch.from_numpy(windows[0]["merged_mask"])

    def compute_loss(scales: np.ndarray) -> float:
        scaled_logits = logits @ torch.from_numpy(scales)
        loss = compute_cross_entropy(learner.softmax_groups, scaled_logits, target, merged_mask)
        return loss.item()

    prior_scales = np.ones(len(member_logits))
    return fit_logit_scales(compute_loss, prior_scales, _SCALE_BOUNDS, loss_divisor=len(target))
