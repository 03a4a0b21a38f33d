"""Recipe for `headlines`: eleven topics in both languages, trained with partial labels."""

import logging
import random
from dataclasses import replace

import numpy as np
from scipy import special

from recipes.common import (
    KLUE_CITATION,
    SHARE_ALIKE_LICENSE,
    RecipeDirectories,
    run_cached_stage,
    update_card,
)
from recipes.topic_adapter import train_final_adapter, train_initial_adapter
from recipes.topic_data import NOT_NEWS, Corpus, TopicRow, read_corpora
from recipes.topic_ngrams import build_candidate_mask, fit_ngrams
from seqdemo.data.augmentation import add_typos
from seqdemo.data.topics import NEWS_TOPICS, UCI_ALIASES, YNAT_ALIASES
from seqdemo.models.card import ModelArtifact
from seqdemo.progress import ignore_progress
from seqdemo.tasks import ngrams
from seqdemo.tasks.classification import compute_mean_outputs, decode_classification
from seqdemo.tasks.registry import create_predictor
from seqdemo.training.lora import OUTPUT_LAYER_WEIGHTS
from seqdemo.training.temperature_scaling import fit_logit_scales

logger = logging.getLogger("seqdemo")

_SCALE_BOUNDS = (0.05, 10)
_TYPO_RATE = 0.3  # per word
_DATASETS = [
    f"YNAT of {KLUE_CITATION}",
    "News Aggregator (Gasparetti, UCI), CC BY 4.0",
    "News Category Dataset (Misra), CC BY 4.0",
    "Wikipedia's Current events portal, CC BY-SA 4.0",
    "SIB-200 (Adelani et al.), CC BY-SA 4.0",
    "CLINC150 (Larson et al. 2019), CC BY",
    "ParaKQC (Cho et al. 2020), CC BY-SA 4.0",
    "Headlines and other text, written and labelled by a model for the project",
]


def _build_typo_corpus(corpora: dict[str, Corpus]) -> Corpus:
    """Return a misspelled copy of every second training row."""
    rng = random.Random(0)
    rows = [row for corpus in corpora.values() for row in corpus.train[::2]]
    return Corpus([row._replace(text=add_typos(row.text, _TYPO_RATE, rng)) for row in rows], [])


def _fit_scales(member_logits: np.ndarray, is_candidate: np.ndarray) -> np.ndarray:
    """Return a scale for each model along the last axis of `member_logits`."""

    def compute_loss(scales: np.ndarray) -> float:
        probabilities = special.softmax(member_logits @ scales, 1)
        return float(-np.log((probabilities * is_candidate).sum(1)).sum())

    return fit_logit_scales(compute_loss, np.ones(member_logits.shape[-1]), _SCALE_BOUNDS)


def _score_validation(
    rows: list[TopicRow], outputs: list[str], logits: np.ndarray
) -> dict[str, float]:
    """Return the accuracy on news, and the unsure rates on news and on other text, in percent."""
    is_news = np.array([NOT_NEWS not in row.candidates for row in rows])
    records = [
        decode_classification(row.text, outputs, row_logits)
        for row, row_logits in zip(rows, logits, strict=True)
    ]
    is_correct = np.array(
        [record.label in row.candidates for row, record in zip(rows, records, strict=True)]
    )
    is_unsure = np.array([record.unsure for record in records])
    outcomes = {
        "accuracy": is_correct[is_news],
        "news_unsure": is_unsure[is_news],
        "not_news_unsure": is_unsure[~is_news],
    }
    return {name: round(100 * float(values.mean()), 2) for name, values in outcomes.items()}


def _add_ngrams(adapter: ModelArtifact, corpora: dict[str, Corpus]) -> ModelArtifact:
    """Return `adapter` with an n-gram model and scaled logits. `NOT_NEWS` becomes unnamed."""
    config = adapter.card.components["main"]
    ngram_weights = fit_ngrams(corpora | {"typos": _build_typo_corpus(corpora)}, config.outputs)
    rows = [row for corpus in corpora.values() for row in corpus.validation]
    texts = [row.text for row in rows]
    component = create_predictor(adapter).components["main"].load(ignore_progress)
    encoder_logits = np.array(list(compute_mean_outputs(component, texts, ignore_progress)))
    member_logits = np.stack([encoder_logits, ngrams.compute_logits(texts, ngram_weights)], -1)
    is_candidate = build_candidate_mask(rows, config.outputs)
    scales = _fit_scales(member_logits, is_candidate)
    logger.info("Scales of the encoder and the n-grams: %s", scales)

    weights = adapter.weights["main"] | ngram_weights
    weight_scales = dict.fromkeys(OUTPUT_LAYER_WEIGHTS, scales[0]) | {"ngrams.weight": scales[1]}
    for name, scale in weight_scales.items():
        weights[name] = (scale * weights[name]).astype(np.float16)
    outputs = ["" if output == NOT_NEWS else output for output in config.outputs]
    metadata = adapter.card.training["main"] | {
        "validation_rows": len(rows),
        "validation": _score_validation(rows, outputs, member_logits @ scales),
    }
    ngram_size = sum(array.size for array in ngram_weights.values())
    metadata["summary"] = [
        *metadata["summary"],
        {"layer": "n-grams", "parameters": ngram_size, "trained": ngram_size},
    ]
    card = replace(
        adapter.card,
        labels=list(NEWS_TOPICS),
        components={"main": replace(config, outputs=outputs)},
        training={"main": metadata},
    )
    return ModelArtifact(card, {"main": weights})


def train_bilingual_model(directories: RecipeDirectories) -> ModelArtifact:
    """Train `headlines`. Both stages of the adapter are cached in the work directory."""
    corpora = read_corpora(directories.data)
    initial = run_cached_stage(
        directories, "headlines-stage1", lambda: train_initial_adapter(corpora)
    )
    adapter = run_cached_stage(
        directories, "headlines-stage2", lambda: train_final_adapter(initial, corpora)
    )
    return update_card(
        _add_ngrams(adapter, corpora),
        description="Topics of Korean and English news",
        languages=["ko", "en"],
        aliases=UCI_ALIASES | YNAT_ALIASES,
        license=SHARE_ALIKE_LICENSE,
        datasets=_DATASETS,
    )
