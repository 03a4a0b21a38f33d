"""Silver similarity data: English sentence pairs of several genres, scored by a cross-encoder."""

import random
from pathlib import Path

import numpy as np
from scipy.special import expit

from recipes.common import (
    ENGLISH_MINI_LM,
    RecipeDirectories,
    read_sentence_pairs,
    read_tagged_texts,
)
from seqdemo.data.records import MAX_SIMILARITY, SentencePair
from seqdemo.models.card import ComponentConfig
from seqdemo.models.engines.cache import LazyComponent
from seqdemo.models.engines.factory import LoadedComponent, create_default_engine
from seqdemo.progress import ignore_progress
from seqdemo.tasks.classification import build_text_windows
from seqdemo.tasks.pair_windows import build_pair_windows

CROSS_ENCODER = "cross-encoder/stsb-roberta-base"
_MIN_TEXT_CHARACTERS = 20
_MAX_TEXT_CHARACTERS = 160
_MAX_CANDIDATE_TEXTS = 12_000
_NEIGHBOR_RANKS = (1, 1, 2, 5)  # sampled uniformly; rank 0 is the text itself


def _load_pretrained_component(config: ComponentConfig) -> LoadedComponent:
    return LazyComponent(config, {}, create_default_engine).load(ignore_progress)


def _mine_neighbor_pairs(texts: list[str], count: int, rng: random.Random) -> list[tuple[str, str]]:
    """Pair `count` texts with a near neighbor each, since random pairs would all score 0."""
    texts = sorted(
        {text for text in texts if _MIN_TEXT_CHARACTERS <= len(text) <= _MAX_TEXT_CHARACTERS}
    )
    texts = rng.sample(texts, min(len(texts), _MAX_CANDIDATE_TEXTS))
    embedder = _load_pretrained_component(ComponentConfig(ENGLISH_MINI_LM, "embedding", []))
    windows = (
        build_text_windows(text, embedder.tokenizer, embedder.max_tokens)[0] for text in texts
    )
    embeddings = np.array(list(embedder.engine.run(windows)))
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    rankings = np.argsort(-embeddings[:count] @ embeddings.T)
    return [
        (texts[index], texts[ranking[rng.choice(_NEIGHBOR_RANKS)]])
        for index, ranking in enumerate(rankings)
    ]


def _read_short_pairs(path: Path) -> list[tuple[str, str]]:
    pairs = [(record.sentence1, record.sentence2) for record in read_sentence_pairs(path)]
    return [pair for pair in pairs if max(map(len, pair)) <= _MAX_TEXT_CHARACTERS]


def build_silver_pairs(directories: RecipeDirectories, seed: int) -> list[SentencePair]:
    """Sample NLI pairs and nearest-neighbor pairs, and score them with `CROSS_ENCODER`."""
    rng = random.Random(seed)
    stsb_pairs = _read_short_pairs(directories.data / "stsb/train.csv.gz")
    treebank = read_tagged_texts(directories.data / "ud-english-ewt/train.conllu.gz", "pos")
    pairs = [
        *rng.sample(_read_short_pairs(directories.data / "snli/train.csv.gz"), 2500),
        *rng.sample(_read_short_pairs(directories.data / "mnli/train.csv.gz"), 3500),
        *_mine_neighbor_pairs([text for pair in stsb_pairs for text in pair], 3500, rng),
        *_mine_neighbor_pairs([record.text for record in treebank], 3500, rng),
    ]
    teacher = _load_pretrained_component(ComponentConfig(CROSS_ENCODER, "first", ["score"]))
    windows = (
        build_pair_windows(*pair, teacher.tokenizer, teacher.max_tokens)[0] for pair in pairs
    )
    scores = MAX_SIMILARITY * expit(np.concatenate(list(teacher.engine.run(windows))))
    return [
        SentencePair(*pair, similarity=score)
        for pair, score in zip(pairs, scores.tolist(), strict=True)
    ]
