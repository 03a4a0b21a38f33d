"""Fitting a tagger's head to cached states before fine-tuning."""

import random
from dataclasses import replace

import torch

from seqdemo.data.records import Span
from seqdemo.models.registry import load_artifact
from seqdemo.training.callbacks import TrainingCallback
from seqdemo.training.config import TrainingConfig
from seqdemo.training.head_fit import fit_head
from seqdemo.training.loop import build_batches
from seqdemo.training.trainer import create_learner
from tests.samples import SAMPLE_RECORDS


def fit_and_list_changed_weights(learner, batches):
    weights = learner.network.trainable_weights
    initial = {name: tensor.detach().clone() for name, tensor in weights.items()}
    fit_head(learner, batches)
    assert all(tensor.requires_grad for tensor in weights.values())
    return [name for name, tensor in weights.items() if not torch.equal(tensor, initial[name])]


def create_learner_and_batches(base, records):
    config = TrainingConfig(batch_size=1, seed=1)  # seed 0 repeats the base's initial output layer
    learner = create_learner(
        "ner", "main", records, load_artifact(base), config, TrainingCallback(), None
    )
    return learner, build_batches(learner.build_examples(records), config, random.Random(0))


def test_head_fit_learns_new_labels_without_changing_encoder(tiny_models):
    renamed = [
        replace(
            record, spans=[Span(span.start, span.end, f"NEW-{span.label}") for span in record.spans]
        )
        for record in SAMPLE_RECORDS["ner"]
    ]
    learner, batches = create_learner_and_batches(tiny_models["ner"], 4 * renamed)
    labels = sorted({span.label for record in renamed for span in record.spans})
    assert learner.score(renamed, labels).main_score < 20

    changed = fit_and_list_changed_weights(learner, batches)
    assert all(name.startswith("head.") for name in changed)
    assert learner.score(renamed, labels).main_score > 80


def test_head_fit_is_discarded_if_held_out_loss_rises(tiny_models):
    learner, batches = create_learner_and_batches(tiny_models["ner"], SAMPLE_RECORDS["ner"])
    for [[window]] in batches[1:8]:  # the first is held out
        window["target"] = window["target"][:, ::-1].copy()
    assert fit_and_list_changed_weights(learner, batches[:8]) == []
