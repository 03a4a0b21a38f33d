"""The encoder of the `headlines` model: a LoRA adapter, trained with a partial-label loss."""

import logging
import math
import random
from dataclasses import replace

from scipy import special

from recipes.topic_data import NOT_NEWS, Corpus, TopicRow
from recipes.topic_ngrams import build_candidate_mask, fit_ngrams
from seqdemo.data.records import ClassifiedText
from seqdemo.data.topics import NEWS_TOPICS
from seqdemo.models.card import ModelArtifact, ModelCard
from seqdemo.models.registry import load_artifact
from seqdemo.tasks import ngrams
from seqdemo.training.callbacks import TrainingCallback
from seqdemo.training.config import TrainingConfig
from seqdemo.training.loop import TrainingSchedule, build_batches, fit
from seqdemo.training.objectives import Example
from seqdemo.training.trainer import add_trained_component, create_learner

logger = logging.getLogger("seqdemo")

_OUTPUTS = [*NEWS_TOPICS, NOT_NEWS]
_LAYER_COUNT = 8
_ROWS_PER_SHARD = 1000
_INITIAL_CONFIG = TrainingConfig(
    epochs=1,
    learning_rate=1e-3,
    head_learning_rate=2e-3,
    batch_tokens=512,
    frozen_layers=3,
    noise=0.4,
)
_FINAL_CONFIG = replace(_INITIAL_CONFIG, learning_rate=7e-4, head_learning_rate=1e-3, seed=1)
# The rows taken from each corpus. The base model has already been trained on ynat and recent-ko.
_INITIAL_ROW_COUNTS = {
    "ynat": 1800,
    "uci-news": 3000,
    "huffpost": 4000,
    "wikipedia": 400,
    "sib200-en": 100,
    "sib200-ko": 100,
    "recent-en": 2200,
    "recent-ko": 1000,
    "clinc150": 150,
    "parakqc": 100,
    "topics-en": 370,
    "topics-ko": 1300,
    "not-news": 310,
}
# The second stage takes the hardest of twice as many rows, none of which the first stage had.
_HARD_ROW_COUNTS = {
    "ynat": 900,
    "uci-news": 1000,
    "huffpost": 600,
    "recent-en": 300,
    "recent-ko": 500,
    "clinc150": 60,
    "parakqc": 40,
}
_POOL_SIZE_MULTIPLIER = 2
# It also takes every row of these corpora.
_COMPLETE_CORPORA = ("dailies-ko", "dailies-en", "topics-ko", "topics-en", "not-news")


def _load_truncated_base() -> ModelArtifact:
    """Return the lowest `_LAYER_COUNT` layers of headlines-ko, without its head."""
    base = load_artifact("headlines-ko")
    component = replace(base.card.components["main"], head="", outputs=[], layer_count=_LAYER_COUNT)
    prefixes = tuple(f"{layer}." for layer in range(_LAYER_COUNT))
    weights = {
        name: array for name, array in base.weights["main"].items() if name.startswith(prefixes)
    }
    return ModelArtifact(replace(base.card, components={"main": component}), {"main": weights})


def _train_stage(
    base: ModelArtifact, rows: list[TopicRow], config: TrainingConfig
) -> ModelArtifact:
    """Return an uncalibrated classifier with an output for each topic and for `NOT_NEWS`.

    A row's candidates are merged outputs, so its loss is the negative log of their total
    probability.
    """
    label_records = [ClassifiedText("news", output) for output in _OUTPUTS]
    callback = TrainingCallback()
    learner = create_learner("classify", "main", label_records, base, config, callback, None)
    rng = random.Random(config.seed)
    rows = rng.sample(rows, len(rows))
    shard_count = math.ceil(len(rows) / _ROWS_PER_SHARD)

    def build_shard(shard_index: int) -> list[list[Example]]:
        logger.info("Shard %d of %d", shard_index + 1, shard_count)
        examples = []
        for text, candidates in rows[shard_index::shard_count]:
            examples += learner.build_examples(
                [ClassifiedText(text, min(candidates))], rng, merged_outputs=candidates
            )
        return build_batches(examples, config, rng)

    schedule = TrainingSchedule(
        component_name="main",
        epochs=1,
        shards_per_epoch=shard_count,
        get_shard=build_shard,
        compute_loss=learner.compute_loss,
        validate=lambda: 0,  # a constant score selects the last weights
    )
    state = fit(learner.network.trainable_weights, schedule, learner.training_config, callback)
    logger.info("Training losses: %s", [loss for _, loss in state.losses[::5]])
    untrained = ModelArtifact(ModelCard("headlines", "classify", [], {}), {})
    return add_trained_component(untrained, learner, state, {"rows": len(rows)})


def _select_initial_corpora(corpora: dict[str, Corpus]) -> dict[str, Corpus]:
    return {
        name: Corpus(corpora[name].train[:row_count], [])
        for name, row_count in _INITIAL_ROW_COUNTS.items()
    }


def _select_hard_rows(corpora: dict[str, Corpus]) -> list[TopicRow]:
    """Return the unseen rows whose candidates an n-gram model of the first stage scores lowest."""
    weights = fit_ngrams(_select_initial_corpora(corpora), _OUTPUTS)
    rows = []
    for name, row_count in _HARD_ROW_COUNTS.items():
        start = _INITIAL_ROW_COUNTS[name]
        pool = corpora[name].train[start : start + _POOL_SIZE_MULTIPLIER * row_count]
        logits = ngrams.compute_logits([row.text for row in pool], weights)
        scores = (special.softmax(logits, 1) * build_candidate_mask(pool, _OUTPUTS)).sum(1)
        rows += [pool[index] for index in scores.argsort()[:row_count]]
    return rows


def train_initial_adapter(corpora: dict[str, Corpus]) -> ModelArtifact:
    """Run the first stage, which starts from headlines-ko, on a random sample of the corpora."""
    rows = [row for corpus in _select_initial_corpora(corpora).values() for row in corpus.train]
    return _train_stage(_load_truncated_base(), rows, _INITIAL_CONFIG)


def train_final_adapter(initial: ModelArtifact, corpora: dict[str, Corpus]) -> ModelArtifact:
    """Run the second stage, on hard rows and on the rows that distinguish all eleven topics."""
    rows = _select_hard_rows(corpora)
    rows += [row for name in _COMPLETE_CORPORA for row in corpora[name].train]
    return _train_stage(initial, rows, _FINAL_CONFIG)
