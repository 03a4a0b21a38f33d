"""Recipes for headlines-ko (KLUE YNAT) and headlines-en (UCI News Aggregator)."""

import random
from collections import defaultdict
from dataclasses import replace
from statistics import fmean

import numpy as np
import pandas as pd
from scipy.special import logit

from recipes.common import (
    ENGLISH_MINI_LM,
    KLUE_CITATION,
    SHARE_ALIKE_LICENSE,
    WRITTEN_DIRECTORY,
    XLM_R_LARGE,
    RecipeDirectories,
    read_classified_texts,
    update_card,
)
from recipes.distillation import distill_model
from recipes.off_topic import add_off_topic_output
from recipes.topic_data import YNAT_VALIDATION_COUNT
from seqdemo.data.labels import collect_labels
from seqdemo.data.records import ClassifiedText
from seqdemo.data.splits import split_validation
from seqdemo.data.task_spec import XLM_R
from seqdemo.data.topics import UCI_ALIASES
from seqdemo.models.card import ModelArtifact
from seqdemo.tasks import ngrams
from seqdemo.training.calibration import fit_ngrams
from seqdemo.training.config import TrainingConfig
from seqdemo.training.trainer import train_model

_SOCIETY_LABEL = "사회"
_SOCIETY_TARGET_PRIOR = 0.41
# On the validation split, this fraction of the prior correction yields nearly the full gain at the
# target prior, and costs 0.5 points at the training prior.
_PRIOR_CORRECTION_FRACTION = 0.75

_VALIDATION_STORY_COUNT = 200
_MAX_HEADLINES_PER_STORY = 100
_OVERSAMPLED_HEADLINES_PER_STORY = 60
_MAX_STORY_REPEATS = 4

_KOREAN_INITIAL_CONFIG = TrainingConfig(
    epochs=1, learning_rate=5e-4, rank=8, frozen_layers=3, noise=0.3
)
_KOREAN_CONTINUED_CONFIG = replace(
    _KOREAN_INITIAL_CONFIG,
    learning_rate=4e-4,
    head_learning_rate=5e-4,
    batch_tokens=1024,
    noise=0.7,
    seed=1,
)


def _correct_society_prior(artifact: ModelArtifact, training_prior: float) -> ModelArtifact:
    """Shift the bias of 사회, which is 4 times as frequent in YNAT's dev set as in training."""
    weights = artifact.weights["main"]
    bias = weights["head.out.bias"].copy()
    shift = _PRIOR_CORRECTION_FRACTION * (logit(_SOCIETY_TARGET_PRIOR) - logit(training_prior))
    bias[artifact.card.components["main"].outputs.index(_SOCIETY_LABEL)] += shift
    return replace(artifact, weights={"main": weights | {"head.out.bias": bias}})


def _split_by_difficulty(
    records: list[ClassifiedText],
) -> tuple[list[ClassifiedText], list[ClassifiedText]]:
    """Return the hard and the easy half, by the out-of-fold margin of an n-gram classifier."""
    margins = np.zeros(len(records))
    for fold in (0, 1):
        weights = fit_ngrams(records[1 - fold :: 2], collect_labels(records))
        texts = [record.text for record in records[fold::2]]
        sorted_logits = np.sort(ngrams.compute_logits(texts, weights))
        fold_margins = sorted_logits[:, -1] - sorted_logits[:, -2]
        margins[fold::2] = fold_margins
    ranked = [records[index] for index in margins.argsort()]
    return ranked[: len(records) // 2], ranked[len(records) // 2 :]


def _splice_headlines(records: list[ClassifiedText]) -> list[ClassifiedText]:
    """Join the first half of each headline to the second half of a random one.

    These unlabeled mixtures sample a teacher's decision boundaries.
    """
    headlines = [record.text.split() for record in records]
    shuffled = random.Random(0).sample(headlines, len(headlines))
    return [
        ClassifiedText(" ".join(left[: len(left) // 2] + right[len(right) // 2 :]), None)
        for left, right in zip(headlines, shuffled, strict=True)
    ]


def _train_on_recent_korean_headlines(
    base: ModelArtifact, records: list[ClassifiedText], validation: list[ClassifiedText]
) -> ModelArtifact:
    """Add synthetic headlines about the 2020s, which YNAT's training set barely covers."""
    recent = read_classified_texts(WRITTEN_DIRECTORY / "recent_ko.tsv")
    # Oversample the other topics, so that 사회 has about the same frequency as in YNAT.
    recent += 2 * [record for record in recent if record.label != _SOCIETY_LABEL]
    config = replace(_KOREAN_CONTINUED_CONFIG, frozen_layers=2, seed=5)
    return train_model("headlines-ko", "classify", records + recent, validation, base, config)


def train_korean_model(directories: RecipeDirectories) -> ModelArtifact:
    """Train headlines-ko on YNAT, then by distillation, then on recent synthetic headlines."""
    dataset = read_classified_texts(directories.data / "ynat/train.csv.gz")
    records, validation = split_validation(dataset, YNAT_VALIDATION_COUNT)
    stage1 = train_model(
        "headlines-ko", "classify", records, validation, XLM_R, _KOREAN_INITIAL_CONFIG
    )
    stage2 = train_model(
        "headlines-ko", "classify", records, validation, stage1, _KOREAN_CONTINUED_CONFIG
    )

    hard_records, easy_records = _split_by_difficulty(records)
    config = replace(
        _KOREAN_CONTINUED_CONFIG, batch_tokens=768, layers=20, frozen_layers=6, noise=0.3, seed=0
    )
    teacher_records = 2 * hard_records + easy_records[::3]
    teacher = train_model("teacher", "classify", teacher_records, validation, XLM_R_LARGE, config)

    config = replace(_KOREAN_CONTINUED_CONFIG, learning_rate=5e-4, frozen_layers=2, seed=2)
    unlabeled = hard_records + _splice_headlines(hard_records) + easy_records[::4]
    stage3 = distill_model(stage2, [teacher], unlabeled, records, 3000, validation, config)
    stage4 = _train_on_recent_korean_headlines(stage3, records, validation)
    training_prior = fmean(record.label == _SOCIETY_LABEL for record in records)
    return update_card(
        _correct_society_prior(stage4, training_prior),
        description="Topics of Korean news headlines",
        languages=["ko"],
        license=SHARE_ALIKE_LICENSE,
        datasets=[
            f"YNAT of {KLUE_CITATION}",
            "Headlines written and labelled by a model for the project",
        ],
    )


def _read_uci_stories(directories: RecipeDirectories) -> list[list[ClassifiedText]]:
    """Return the distinct headlines, grouped by news story."""
    table = pd.read_csv(directories.data / "uci-news/train.csv.gz", dtype=str, na_filter=False)
    stories = defaultdict(list)
    for title, category, story_id in table.drop_duplicates("title").itertuples(index=False):
        stories[story_id].append(ClassifiedText(title, UCI_ALIASES[category]))
    return list(stories.values())


def _oversample_story(story: list[ClassifiedText]) -> list[ClassifiedText]:
    """Repeat the headlines of a short story, so that long stories do not dominate training."""
    repeat_count = max(1, min(_MAX_STORY_REPEATS, _OVERSAMPLED_HEADLINES_PER_STORY // len(story)))
    return story[:_MAX_HEADLINES_PER_STORY] * repeat_count


def train_english_model(directories: RecipeDirectories) -> ModelArtifact:
    """Train headlines-en on the News Aggregator in three stages, and add an off-topic output."""
    stories = _read_uci_stories(directories)
    # The headlines of a story are near-duplicates, so whole stories are held out.
    stories = random.Random(0).sample(stories, len(stories))
    validation = [record for story in stories[:_VALIDATION_STORY_COUNT] for record in story[::4]]
    train_stories = stories[_VALIDATION_STORY_COUNT:]
    records = [record for story in train_stories for record in story[:_MAX_HEADLINES_PER_STORY]]
    # `max_minutes` limits the records that the encoder sees. The n-gram model is fitted on all.
    config = TrainingConfig(
        epochs=1, learning_rate=1e-3, batch_tokens=2048, rank=32, max_minutes=12
    )
    stage1 = train_model("headlines-en", "classify", records, validation, ENGLISH_MINI_LM, config)

    records = [record for story in train_stories for record in _oversample_story(story)]
    config = replace(config, learning_rate=7e-4, frozen_layers=0, seed=1)
    stage2 = train_model("headlines-en", "classify", records, validation, stage1, config)

    # All News Aggregator headlines date from 2014.
    records += 6 * read_classified_texts(WRITTEN_DIRECTORY / "recent_en.tsv")
    config = replace(config, learning_rate=5e-4, seed=2)
    stage3 = train_model("headlines-en", "classify", records, validation, stage2, config)

    on_topic_texts = [record.text for story in train_stories for record in story[-2:]]
    return update_card(
        add_off_topic_output(stage3, on_topic_texts, [record.text for record in validation]),
        description="Topics of English news headlines",
        languages=["en"],
        aliases=UCI_ALIASES,
        license="CC BY 4.0: commercial use is allowed, with credit",
        datasets=[
            "News Aggregator (Gasparetti, UCI), CC BY 4.0",
            "Headlines on and off its topics, written and labelled by a model for the project",
        ],
    )
