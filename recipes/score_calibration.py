"""The last stage of the similarity score: a low-rank projection and three cosine-to-score curves.

The adapter learns from STS corpora alone, where close pairs share most of their words. It then
scores free translations and paraphrases too low, and separates requests of one intent. This stage
corrects that on the adapter's embeddings, so it needs no backward pass through the encoder.
"""

import random
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from recipes.common import update_card
from recipes.similarity_data import (
    ScoredPairs,
    read_text_groups,
    read_translations,
    split_held_out,
)
from seqdemo.data.records import MAX_SIMILARITY, SentencePair
from seqdemo.models.architecture import EMBEDDING_PROJECTION_RANK
from seqdemo.models.card import PROJECTED_EMBEDDING_HEAD, ModelArtifact, Weights
from seqdemo.models.engines.cache import LazyComponent
from seqdemo.models.engines.factory import create_default_engine
from seqdemo.tasks.score_curves import CURVE_NAMES, count_korean_texts
from seqdemo.tasks.similarity import SimilarityPredictor

_KNOT_COSINES = torch.tensor([0, 0.2, 0.35, 0.5, 0.6, 0.7, 0.78, 0.85, 0.92, 1])
# The least score per unit of cosine on each segment. A flat one would have no inverse, and a flat
# top would put pairs that differ in a detail over the duplicate threshold.
_MIN_SLOPES = torch.tensor([1, 1, 1, 1, 1, 3, 3.5, 3.5, 4.5])
_PARALLEL_PAIR_COUNT = 500
_KLUE_PAIR_COUNT = 1400
_PARAPHRASES_PER_GROUP = 5
_STEP_COUNT = 200
_BATCH_PAIRS = 96
_PROJECTION_LEARNING_RATE = 4e-3
_CURVE_LEARNING_RATE = 0.04
_HUBER_DELTA = 0.3
_CONTRASTIVE_SCALE = 20
_MIN_EQUIVALENT_SCORE = 4.5
_MAX_UNRELATED_SCORE = 0.5
_LOSS_WEIGHTS = {
    "stsb": 1.0,
    "korsts": 1.0,
    "klue-sts": 2.0,
    "cross-lingual": 1.0,
    "translations": 0.7,
    "paraphrases": 0.85,
    "unrelated": 1.0,
    "drift": 800.0,
    "intent-retrieval": 0.35,
    "projection-norm": 0.003,
}

type _TextPair = tuple[str, str]


@dataclass(frozen=True)
class CalibrationData:
    """The rows of this stage.

    Attributes:
        scored: Pairs with human scores, by the name of their loss.
        translations: Korean–English pairs.
        paraphrases: Groups of texts with one meaning.
        intents: Groups of requests with one intent, whose details can differ.
    """

    scored: dict[str, list[SentencePair]]
    translations: list[_TextPair]
    paraphrases: list[list[str]]
    intents: list[list[str]]

    def list_texts(self) -> list[str]:
        """Return each distinct text."""
        pairs = [
            (pair.sentence1, pair.sentence2) for pairs in self.scored.values() for pair in pairs
        ]
        groups = (*pairs, *self.translations, *self.paraphrases, *self.intents)
        return list(dict.fromkeys(text for group in groups for text in group))


def read_calibration_data(data_directory: Path, pairs: ScoredPairs) -> CalibrationData:
    """Return a sample of `pairs`, and the other corpora's training rows less the held-out ones."""
    pairs = ScoredPairs(
        pairs.stsb[:_PARALLEL_PAIR_COUNT],
        pairs.korsts[:_PARALLEL_PAIR_COUNT],
        random.Random(0).sample(pairs.klue_sts, _KLUE_PAIR_COUNT),
    )
    translations = read_translations(data_directory / "sib200/train.csv.gz")
    paraphrases = read_text_groups(data_directory / "parakqc/train.csv.gz", "group")
    intents = read_text_groups(data_directory / "clinc150/train.csv.gz", "label")
    return CalibrationData(
        pairs.group_by_corpus(),
        split_held_out(translations)[0],
        [paraphrases[key][:_PARAPHRASES_PER_GROUP] for key in split_held_out(paraphrases)[0]],
        [intents[key] for key in split_held_out(intents)[0]],
    )


class _ScoreHead(torch.nn.Module):
    """The projection and the curves, on fixed `embeddings` by text."""

    def __init__(self, embeddings: dict[str, np.ndarray]) -> None:
        super().__init__()
        self._text_indexes = {text: index for index, text in enumerate(embeddings)}
        self._embeddings = torch.from_numpy(np.array(list(embeddings.values()), np.float32))
        self._korean_counts = torch.tensor([count_korean_texts([text]) for text in embeddings])
        size = self._embeddings.shape[1]
        self.reduce = torch.nn.Parameter(torch.randn(EMBEDDING_PROJECTION_RANK, size) / size**0.5)
        self.expand = torch.nn.Parameter(torch.zeros(size, EMBEDDING_PROJECTION_RANK))
        rise_logits = _KNOT_COSINES.square().diff().log()
        self.rise_logits = torch.nn.Parameter(rise_logits.repeat(len(CURVE_NAMES), 1))

    def compute_rises(self) -> Tensor:
        """Return the score that each curve gains on each segment. Each row sums to the maximum."""
        min_rises = _MIN_SLOPES * _KNOT_COSINES.diff()
        return min_rises + (MAX_SIMILARITY - min_rises.sum()) * self.rise_logits.softmax(1)

    def forward(self, pairs: list[_TextPair]) -> tuple[Tensor, Tensor]:
        """Return the cosines and the scores of every first text against every second text."""
        indexes = self._get_indexes(pairs)
        vectors = self._embeddings[indexes]
        first, second = functional.normalize(
            vectors + vectors @ self.reduce.T @ self.expand.T, dim=-1
        )
        cosines = first @ second.T
        first_counts, second_counts = self._korean_counts[indexes]
        fractions = ((cosines[..., None] - _KNOT_COSINES[:-1]) / _KNOT_COSINES.diff()).clamp(0, 1)
        curve_indexes = (first_counts[:, None] + second_counts)[..., None]
        scores = (fractions @ self.compute_rises().T).gather(2, curve_indexes)
        return cosines, scores[..., 0]

    def compute_adapter_cosines(self, pairs: list[_TextPair]) -> Tensor:
        """Return the cosine of each pair without the projection."""
        return self._embeddings[self._get_indexes(pairs)].prod(0).sum(1)

    def _get_indexes(self, pairs: list[_TextPair]) -> Tensor:
        return torch.tensor([[self._text_indexes[text] for text in pair] for pair in pairs]).T

    def export_weights(self) -> Weights:
        """Return the tensors of `PROJECTED_EMBEDDING_HEAD`."""
        weights = {}
        for name, matrix in (("reduce", self.reduce), ("expand", self.expand)):
            weights[f"head.{name}.weight"] = matrix.detach().half().numpy()
            weights[f"head.{name}.bias"] = np.zeros(len(matrix), np.float16)
        return weights

    def export_curves(self) -> dict[str, list[list[float]]]:
        """Return the value of `ComponentConfig.score_curves`."""
        knot_scores = functional.pad(self.compute_rises().cumsum(1), (1, 0))
        return {
            name: torch.stack([_KNOT_COSINES, scores], 1).double().round(decimals=3).tolist()
            for name, scores in zip(CURVE_NAMES, knot_scores, strict=True)
        }


def _sample_pairs(groups: list[list[str]], rng: random.Random) -> list[_TextPair]:
    """Return two texts from each group of a random batch."""
    samples = (rng.sample(group, 2) for group in rng.sample(groups, _BATCH_PAIRS))
    return [(first, second) for first, second in samples]


def _compute_losses(
    head: _ScoreHead, data: CalibrationData, rng: random.Random
) -> dict[str, Tensor]:
    """Return each loss of `_LOSS_WEIGHTS` on a random batch."""
    losses = {}
    drifts = []
    for name, pairs in data.scored.items():
        batch = rng.sample(pairs, _BATCH_PAIRS)
        texts = [(pair.sentence1, pair.sentence2) for pair in batch]
        cosines, scores = head(texts)
        if name != "cross-lingual":
            drifts.append(cosines.diag() - head.compute_adapter_cosines(texts))
        gold = torch.tensor([pair.similarity for pair in batch], dtype=torch.float32)
        losses[name] = functional.smooth_l1_loss(scores.diag(), gold, beta=_HUBER_DELTA)
    _, translation_scores = head(rng.sample(data.translations, _BATCH_PAIRS))
    _, paraphrase_scores = head(_sample_pairs(data.paraphrases, rng))
    intent_cosines, _ = head(_sample_pairs(data.intents, rng))
    is_unrelated = ~torch.eye(_BATCH_PAIRS, dtype=torch.bool)
    return losses | {
        # The adapter has seen the scored pairs, so their scores alone would let the head overfit.
        "drift": torch.cat(drifts).square().mean(),
        "translations": (_MIN_EQUIVALENT_SCORE - translation_scores.diag()).relu().mean(),
        "paraphrases": (_MIN_EQUIVALENT_SCORE - paraphrase_scores.diag()).relu().mean(),
        "unrelated": (translation_scores[is_unrelated] - _MAX_UNRELATED_SCORE).relu().mean(),
        "intent-retrieval": functional.cross_entropy(
            _CONTRASTIVE_SCALE * intent_cosines, torch.arange(_BATCH_PAIRS)
        ),
        # The squared Frobenius norm of the product of the two factors.
        "projection-norm": ((head.reduce @ head.reduce.T) * (head.expand.T @ head.expand)).sum(),
    }


def calibrate_score(artifact: ModelArtifact, data: CalibrationData) -> ModelArtifact:
    """Return `artifact` with a new projection and new curves in its `score` component."""
    torch.manual_seed(0)
    rng = random.Random(0)
    components = artifact.card.components
    config = replace(components["score"], head="embedding")
    adapter = LazyComponent(config, artifact.weights["score"], create_default_engine)
    texts = data.list_texts()
    embeddings = SimilarityPredictor(artifact.card, {"score": adapter}).embed(texts)
    head = _ScoreHead(dict(zip(texts, embeddings, strict=True)))
    optimizer = torch.optim.Adam(
        [
            {"params": [head.reduce, head.expand], "lr": _PROJECTION_LEARNING_RATE},
            {"params": [head.rise_logits], "lr": _CURVE_LEARNING_RATE},
        ]
    )
    scheduler = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, _STEP_COUNT)
    for _ in range(_STEP_COUNT):
        losses = _compute_losses(head, data, rng)
        optimizer.zero_grad()
        torch.autograd.backward([_LOSS_WEIGHTS[name] * loss for name, loss in losses.items()])
        optimizer.step()
        scheduler.step()
    config = replace(config, head=PROJECTED_EMBEDDING_HEAD, score_curves=head.export_curves())
    weights = artifact.weights | {"score": artifact.weights["score"] | head.export_weights()}
    return update_card(
        replace(artifact, weights=weights), components=components | {"score": config}
    )
