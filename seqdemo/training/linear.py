"""Training of linear models, with one SVM for each output group. It imports no torch."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count
from time import monotonic
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.svm import LinearSVC

from seqdemo.data.labels import collect_labels
from seqdemo.data.records import get_model_input
from seqdemo.data.task_spec import TASK_SPECS, OutputType
from seqdemo.evaluation.alignment import align_predictions
from seqdemo.evaluation.metrics import SCORERS
from seqdemo.models import linear
from seqdemo.models.card import ComponentConfig, ModelArtifact, ModelCard, Weights
from seqdemo.models.redaction import redact_features
from seqdemo.tasks import ner, pos
from seqdemo.tasks.base import log_softmax
from seqdemo.tasks.registry import create_predictor
from seqdemo.training.callbacks import TrainerState, TrainingCallback
from seqdemo.training.data_checks import detect_dataset_languages
from seqdemo.training.linear_examples import (
    LinearExample,
    build_boundary_examples,
    build_entity_examples,
    build_text_examples,
    build_word_examples,
)
from seqdemo.training.temperature_scaling import fit_logit_scales
from seqdemo.training.tfidf import build_tfidf_matrix, compute_idf

_MAX_WEIGHTS = 10_000_000  # beyond this, the rarest features are pruned
_MAX_UNPRUNED_ROWS = 50_000  # beyond this, a classifier prunes the features that occur once
_UNSEEN_OUTPUT_BIAS = -10
_PRIOR_SCALE = 2.0
_SCALE_BOUNDS = (0.3, 20)

_OutputBuilder = Callable[[Any], list[str]]
_ExampleBuilder = Callable[[Any, dict[str, int]], Iterator[list[LinearExample]]]
_BUILDERS: dict[OutputType, tuple[_OutputBuilder, _ExampleBuilder]] = {
    OutputType.TEXT_LABEL: (collect_labels, build_text_examples),
    OutputType.ENTITY_SPANS: (ner.build_outputs, build_entity_examples),
    OutputType.WORD_TAGS: (pos.build_outputs, build_word_examples),
}


def train_linear_model(
    name: str,
    task: str,
    train_records: list[Any],
    validation_records: list[Any],
    callback: TrainingCallback | None = None,
) -> ModelArtifact:
    """Fit a linear model on `train_records`, and calibrate and score it on `validation_records`."""
    callback = callback or TrainingCallback()
    start_time = monotonic()
    all_records = train_records + validation_records
    labels = collect_labels(all_records)
    callback.on_progress("prepare", 0)

    spec = TASK_SPECS[task]
    build_outputs, build_examples = _BUILDERS[spec.output_type]
    outputs = build_outputs(all_records)
    output_ids = {output: index for index, output in enumerate(outputs)}
    train_examples = build_examples(train_records, output_ids)
    weights = fit_svms("words", train_examples, len(outputs), use_tfidf=spec.has_text_label)
    _calibrate_weights(
        weights, list(chain.from_iterable(build_examples(validation_records, output_ids)))
    )
    if spec.has_word_tags:
        weights |= fit_svms("cuts", build_boundary_examples(train_records), output_count=2)
    weights = {
        key: weight.astype(np.float16) if weight.dtype.kind == "f" else weight
        for key, weight in weights.items()
    }
    components = {"main": ComponentConfig("", "linear", outputs)}
    card = ModelCard(name, task, labels, components, detect_dataset_languages(train_records))
    artifact = ModelArtifact(card, {"main": weights})

    inputs = [get_model_input(record) for record in validation_records]
    predictions = create_predictor(artifact).predict(inputs)
    predictions = align_predictions(validation_records, predictions, labels)
    report = SCORERS[task](validation_records, predictions)
    state = TrainerState(
        epoch=1,
        fraction_done=1,
        elapsed_seconds=monotonic() - start_time,
        is_finished=True,
        scores=[(1, report.main_score)],
    )
    callback.on_step("main", state)
    card.training["main"] = {
        "arch": "linear",
        "rows": len(train_records),
        "validation_rows": len(validation_records),
        "validation": report.scores,
        "minutes": round(state.elapsed_seconds / 60, 1),
        "summary": [
            {"layer": key, "parameters": weight.size, "trained": weight.size}
            for key, weight in weights.items()
            if key.endswith(".weight")
        ],
    }
    return artifact


def fit_svms(
    prefix: str, rows: Iterable[list[LinearExample]], output_count: int, use_tfidf: bool = False
) -> Weights:
    """Fit an SVM for each output group, on the features that occur in `rows`.

    Args:
        prefix: The prefix of the returned tensor names.
        rows: The training examples of each row.
        output_count: The number of outputs in all groups.
        use_tfidf: Whether to weight the features by TF-IDF.

    Returns:
        `PREFIX.names`, `PREFIX.buckets`, `PREFIX.weight`, `PREFIX.bias` and, with TF-IDF,
        `PREFIX.rarity` (the IDF).
    """
    vocabulary: dict[str, int] = defaultdict(count().__next__)
    feature_ids = array("i")
    example_offsets = array("i", [0])
    targets = []
    row_feature_ids = array("i")  # the distinct features of each distinct row
    row_hashes = set()
    for examples in rows:
        row_start = len(feature_ids)
        for features, gold_ids in examples:
            feature_ids.extend(map(vocabulary.__getitem__, features))
            example_offsets.append(len(feature_ids))
            targets.append(gold_ids)
        distinct_ids = frozenset(feature_ids[row_start:])
        if hash(distinct_ids) not in row_hashes:
            row_hashes.add(hash(distinct_ids))
            row_feature_ids.extend(distinct_ids)

    frequencies = np.bincount(feature_ids, minlength=len(vocabulary))
    min_frequency = 2 if use_tfidf and len(targets) > _MAX_UNPRUNED_ROWS else 1
    frequent_ids = np.argsort(-frequencies, kind="stable")[: _MAX_WEIGHTS // output_count]
    kept_ids = frequent_ids[frequencies[frequent_ids] >= min_frequency]
    row_counts = np.bincount(row_feature_ids, minlength=len(vocabulary))
    features = list(vocabulary)
    names, kept_columns, bucket_count = redact_features(
        [features[feature_id] for feature_id in kept_ids], row_counts[kept_ids]
    )
    columns = np.zeros(len(vocabulary), np.int32)  # column 0 is the unknown feature
    columns[kept_ids] = kept_columns
    indexes = columns[np.asarray(feature_ids)]
    matrix = sparse.csr_array(
        ((indexes > 0).astype(np.float32), indexes, np.asarray(example_offsets)),
        (len(targets), len(names)),
    )
    matrix.eliminate_zeros()
    weights = {
        f"{prefix}.names": linear.encode_feature_names(names),
        f"{prefix}.buckets": np.array([bucket_count]),
    }
    if use_tfidf:
        idf = compute_idf(np.bincount(matrix.indices, minlength=len(names)), len(targets))
        idf[0] = 0
        weights[f"{prefix}.rarity"] = idf.astype(np.float32)
        matrix = build_tfidf_matrix(matrix.indices, matrix.indptr, weights[f"{prefix}.rarity"])
    matrix.sum_duplicates()  # features of one example can share a bucket

    weight = np.zeros((len(names), output_count), np.float32)
    bias = np.full(output_count, _UNSEEN_OUTPUT_BIAS, np.float32)
    for group_targets in np.array(targets).T:
        is_labeled = group_targets >= 0
        classes = np.unique(group_targets[is_labeled])
        if len(classes) > 1:
            svm = _create_svm(use_tfidf).fit(matrix[is_labeled], group_targets[is_labeled])
            # A binary SVM has coefficients for the positive class only.
            signs = np.array([-1, 1]) if len(classes) == 2 else 1
            weight[:, classes] = svm.coef_.T * signs
            bias[classes] = svm.intercept_ * signs
        else:
            bias[classes] = 0
    return weights | {f"{prefix}.weight": weight, f"{prefix}.bias": bias}


def _create_svm(use_tfidf: bool) -> LinearSVC:
    if use_tfidf:
        return LinearSVC(C=0.3, dual=True, tol=0.1, random_state=0)
    # With dozens of tags, one joint fit is four times as fast as one-versus-rest.
    return LinearSVC(C=0.2, multi_class="crammer_singer", tol=0.5, random_state=0)


def _calibrate_weights(weights: Weights, examples: list[LinearExample]) -> None:
    """Scale `weights` in place, so that the SVM's margins are calibrated logits on `examples`."""
    model = linear.load_linear_model(weights)
    margins = [
        model.compute_contributions(np.array(model.svm.get_feature_ids(features), int)).sum(0)
        for features, _ in examples
    ]
    logits = np.array(margins) + weights["words.bias"]
    groups = []
    for group_targets in np.array([gold_ids for _, gold_ids in examples]).T:
        is_labeled = group_targets >= 0
        classes = np.unique(group_targets[is_labeled])
        if len(classes):
            is_gold = group_targets[is_labeled, None] == classes
            groups.append((logits[is_labeled][:, classes], is_gold))

    def compute_loss(scales: np.ndarray) -> float:
        log_likelihood = sum(
            log_softmax(scales[0] * group_logits)[is_gold].sum() for group_logits, is_gold in groups
        )
        return -float(log_likelihood)

    prior_scales = np.array([_PRIOR_SCALE])
    [scale] = fit_logit_scales(compute_loss, prior_scales, _SCALE_BOUNDS, method="bounded")
    weights["words.weight"] *= scale
    weights["words.bias"] *= scale
