"""The two ways to fit a head: on the sentence encoder, or from the `headlines` model's own."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import ClassVar

import numpy as np
from scipy import sparse, special

from seqdemo.data.language import LANGUAGE_NAMES
from seqdemo.data.topics import NEWS_TOPICS
from seqdemo.models.card import ModelArtifact, ModelCard
from seqdemo.paths import ASSETS_DIRECTORY
from seqdemo.progress import ProgressCallback
from seqdemo.tasks import ngrams
from seqdemo.tasks.few_shot.encoders import (
    FewShotEncoders,
    FrozenEncoder,
    load_reference_embeddings,
    normalize_rows,
)
from seqdemo.tasks.few_shot.linear_head import LinearHead, TextFeatures, enforce_examples
from seqdemo.tasks.few_shot.topic_matching import format_label_name, match_topics

_FOLD_COUNT = 5
_MAX_NGRAM_WEIGHTS = 2**21
_MAX_BUCKETS = 2**16
_NGRAM_WEIGHT = 0.3  # of the cosine of n-grams, relative to that of embeddings
_TOPIC_TO_NAME_RATIO = 2  # of the weights of a matched topic's mean headline and of a name

# Without examples: the mean score of a text's own label, and the scale from scores to logits.
_PRIOR_SCORE = 0.3
_PRIOR_SCALE = 12.0
_PRIOR_EXAMPLE_COUNT = 2  # the weight of `_PRIOR_SCORE`
_SCALE_PRIOR_WEIGHT = 5
_CANDIDATE_SCALES = np.geomspace(4, 40, 25)
# "None of the labels" scores this fraction of the mean score of a text's own label.
_REJECTION_FRACTION = 0.6
_HEADLINE_SAMPLE_STRIDE = 10


@dataclass(frozen=True)
class FitSettings:
    """The hyperparameters of a fit. The defaults are those of typed labels.

    Attributes:
        shrinkage: The multiple of the identity that is added to the within-label scatter matrix.
        name_weight: The number of examples that a label's name counts as.
        enforces_examples: Whether the head must predict every example's label.
    """

    shrinkage: float = 1.0
    name_weight: float = 2.0
    enforces_examples: bool = True


def assign_folds(label_ids: np.ndarray) -> np.ndarray:
    """Return a fold for each example, so that each label's examples are spread evenly."""
    return label_ids.argsort(kind="stable").argsort() % _FOLD_COUNT


def split_folds(fold_ids: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the training and the held-out indexes of each fold."""
    for fold_id in np.unique(fold_ids):
        yield np.flatnonzero(fold_ids != fold_id), np.flatnonzero(fold_ids == fold_id)


class FitMethod(ABC):
    """Fits heads to subsets of some examples, which are embedded once.

    Attributes:
        encoder: The frozen encoder under the head.
        idf: The weight of each n-gram bucket.
        features: The features of the examples.
        label_ids: The index of each example's label.
        name: The method's name in a model card.
    """

    name: ClassVar[str]

    def __init__(
        self,
        encoder: FrozenEncoder,
        idf: np.ndarray,
        texts: list[str],
        label_ids: np.ndarray,
        progress: ProgressCallback,
    ) -> None:
        self.encoder = encoder
        self.idf = idf
        self.features = TextFeatures.from_texts(texts, encoder.embed_texts(texts, progress), idf)
        self.label_ids = label_ids

    def fit(self, settings: FitSettings, indexes: np.ndarray | None = None) -> LinearHead:
        """Return the head for the examples at `indexes`, by default all of them."""
        indexes = np.arange(len(self.label_ids)) if indexes is None else indexes
        head = self._fit_initial_head(settings, indexes)
        if not (settings.enforces_examples and len(indexes)):
            return head
        features = self.features.select_rows(indexes)
        return enforce_examples(head, features, self.label_ids[indexes], *self._get_moments())

    def fit_artifact(self, card: ModelCard, settings: FitSettings) -> ModelArtifact:
        """Return a classifier of all examples, with the labels and languages of `card`."""
        component = self.encoder.component
        config = replace(component.config, head="mean", outputs=[*card.labels, ""], cosine_power=1)
        training = {"method": self.name, "rows": len(self.label_ids), **asdict(settings)}
        card = replace(card, components={"main": config}, training={"main": training})
        weights = component.weights | self.fit(settings).to_weights(self.idf)
        return ModelArtifact(card, {"main": weights})

    @abstractmethod
    def _fit_initial_head(self, settings: FitSettings, indexes: np.ndarray) -> LinearHead: ...

    @abstractmethod
    def _get_moments(self) -> tuple[np.ndarray, float]:
        """Return the mean embedding of ordinary text, and its mean squared distance from it."""


class PrototypeMethod(FitMethod):
    """Scores a text by its cosine with each label's prototype, in whitened embedding space.

    A prototype is the weighted mean of a label's examples, its name and its matched topics. As in
    shrinkage LDA, whitening suppresses the directions in which the examples of one label vary.
    """

    name = "prototypes"

    def __init__(
        self,
        encoder: FrozenEncoder,
        labels: list[str],
        topic_matches: np.ndarray,
        texts: list[str],
        label_ids: np.ndarray,
        progress: ProgressCallback,
    ) -> None:
        names = list(map(format_label_name, labels))
        idf = _compute_idf(names + texts, min(_MAX_BUCKETS, _MAX_NGRAM_WEIGHTS // len(labels)) | 1)
        super().__init__(encoder, idf, texts, label_ids, progress)
        reference = load_reference_embeddings()
        self._mean = reference.text_mean
        self._deviation = float(reference.text_variance) ** 0.5
        name_vectors = normalize_rows(encoder.embed_texts(names) - reference.word_mean)
        self._names = TextFeatures.from_texts(names, name_vectors, idf)
        topic_weights = topic_matches / topic_matches.sum(1, keepdims=True).clip(1)
        self._topic_vectors = topic_weights @ (reference.topic_means - self._mean) / self._deviation
        self._has_topic = topic_matches.any(1)
        self._has_word = np.array([any(map(str.isalpha, name)) for name in names])
        embeddings = self.features.embeddings.reshape(len(texts), len(self._mean))
        self._vectors = (embeddings - self._mean) / self._deviation
        self._calibrations: dict[tuple[float, float], tuple[float, float]] = {}

    def _get_moments(self) -> tuple[np.ndarray, float]:
        return self._mean, self._deviation**2

    def _fit_initial_head(self, settings: FitSettings, indexes: np.ndarray) -> LinearHead:
        key = (settings.shrinkage, settings.name_weight)
        if key not in self._calibrations:
            self._calibrations[key] = self._calibrate_scores(settings)
        scale, rejection_score = self._calibrations[key]
        scorer = self._fit_scorer(settings, indexes)
        return LinearHead(
            scale * np.pad(scorer.weight, ((0, 0), (0, 1))),
            scale * np.pad(scorer.bias, (0, 1), constant_values=rejection_score),
            scale * np.pad(scorer.ngram_weight, ((0, 0), (0, 1))),
        )

    def _fit_scorer(self, settings: FitSettings, indexes: np.ndarray) -> LinearHead:
        """Return a head without the last output, in which a prototype scores about 1."""
        vectors = self._vectors[indexes]
        label_ids = self.label_ids[indexes]
        names = self._names.embeddings
        membership = np.eye(len(names), dtype=np.float32)[label_ids].T
        counts = membership.sum(1)
        # Examples also share their domain, which would attract the texts of labels without any.
        example_weight = float(np.mean(counts > 0))
        name_weights = np.where(counts > 0, settings.name_weight * self._has_word, 1)[:, None]
        topic_weights = _TOPIC_TO_NAME_RATIO * name_weights * self._has_topic[:, None]
        sums = (
            example_weight * membership @ vectors
            + name_weights * names
            + topic_weights * self._topic_vectors
        )
        prototypes = sums / (example_weight * counts[:, None] + name_weights + topic_weights)
        prototypes = prototypes.astype(np.float32)

        name_residuals = (names - prototypes)[counts * name_weights[:, 0] > 0]
        residuals = np.vstack([vectors - prototypes[label_ids], name_residuals])
        identity = np.eye(len(self._mean), dtype=np.float32)
        scatter = residuals.T @ residuals + settings.shrinkage * identity
        directions = np.linalg.solve(scatter, prototypes.T)
        norms = np.sqrt((prototypes.T * directions).sum(0))
        weight = directions / (norms * norms.mean() * self._deviation)

        ngram_sums = example_weight * sparse.csr_array(membership) @ self.features.ngrams[indexes]
        ngram_sums += self._names.ngrams
        ngram_scales = _NGRAM_WEIGHT / np.sqrt((ngram_sums * ngram_sums).sum(1))
        ngram_weight = ngram_sums.multiply(ngram_scales[:, None]).T.astype(np.float32).toarray("C")
        return LinearHead(weight, -self._mean @ weight, ngram_weight)

    def _calibrate_scores(self, settings: FitSettings) -> tuple[float, float]:
        """Return the logit scale and the score of "none", from the examples' out-of-fold scores."""
        scores = np.zeros((len(self.label_ids), len(self._has_topic)))
        for train_indexes, test_indexes in split_folds(assign_folds(self.label_ids)):
            scorer = self._fit_scorer(settings, train_indexes)
            scores[test_indexes] = scorer.compute_logits(self.features.select_rows(test_indexes))
        gold_total = scores[np.arange(len(scores)), self.label_ids].sum()
        prior_total = _PRIOR_EXAMPLE_COUNT * _PRIOR_SCORE
        mean_score = (gold_total + prior_total) / (len(scores) + _PRIOR_EXAMPLE_COUNT)
        typical_score = max(mean_score, _PRIOR_SCORE)  # corrections score untypically low

        def compute_loss(scale: float) -> float:
            loss = special.logsumexp(scale * scores, 1).sum() - scale * gold_total
            return loss + _SCALE_PRIOR_WEIGHT * np.log(scale / _PRIOR_SCALE) ** 2

        return float(min(_CANDIDATE_SCALES, key=compute_loss)), _REJECTION_FRACTION * typical_score


class TopicMethod(FitMethod):
    """Reuses the outputs of the `headlines` model, if every label means some of its topics."""

    name = "topics"

    def __init__(
        self,
        encoders: FewShotEncoders,
        topic_matches: np.ndarray,
        texts: list[str],
        label_ids: np.ndarray,
        progress: ProgressCallback,
    ) -> None:
        self._topic_card = encoders.topic_model.card
        weights = encoders.topics.component.weights
        super().__init__(encoders.topics, weights["ngrams.rarity"], texts, label_ids, progress)
        outputs = self._topic_card.components["main"].outputs
        topic_counts = topic_matches.sum(1)
        # The mean of several topics' logits, plus the log of their count, approximates their union.
        selection = np.zeros((len(outputs), len(topic_matches) + 1), np.float32)
        selection[list(map(outputs.index, NEWS_TOPICS)), :-1] = topic_matches.T / topic_counts
        selection[outputs.index(""), -1] = 1
        self._head = LinearHead(
            weights["head.out.weight"].T @ selection,
            weights["head.out.bias"] @ selection + np.log([*topic_counts, 1], dtype=np.float32),
            weights["ngrams.weight"] @ selection,
        )

    def fit_artifact(self, card: ModelCard, settings: FitSettings) -> ModelArtifact:
        """The model contains the adapter of `headlines`, so it inherits its license and credits."""
        card = replace(card, license=self._topic_card.license, datasets=self._topic_card.datasets)
        return super().fit_artifact(card, settings)

    def _fit_initial_head(self, settings: FitSettings, indexes: np.ndarray) -> LinearHead:
        return self._head

    def _get_moments(self) -> tuple[np.ndarray, float]:
        headlines = []
        for language in LANGUAGE_NAMES:
            path = ASSETS_DIRECTORY / "rehearsal" / language / "headlines.txt"
            headlines += path.read_text(encoding="utf-8").splitlines()[::_HEADLINE_SAMPLE_STRIDE]
        embeddings = self.encoder.embed_texts(headlines)
        return embeddings.mean(0), float(embeddings.var(0).sum())


def create_methods(
    encoders: FewShotEncoders,
    labels: list[str],
    examples: list[tuple[str, str]],
    progress: ProgressCallback,
) -> Iterator[FitMethod]:
    """Yield each method that applies to `labels`, the preferred one first.

    Args:
        encoders: The shared encoders.
        labels: The distinct labels.
        examples: Pairs of a text and its label.
        progress: Receives the progress of downloading an encoder and of embedding `examples`.
    """
    texts = [text for text, _ in examples]
    label_ids = np.array([labels.index(label) for _, label in examples], int)
    matches = match_topics(labels, encoders.sentences, progress)
    if matches.any(1).all():
        yield TopicMethod(encoders, matches, texts, label_ids, progress)
    yield PrototypeMethod(encoders.sentences, labels, matches, texts, label_ids, progress)


def _compute_idf(texts: list[str], bucket_count: int) -> np.ndarray:
    buckets, _ = ngrams.hash_ngrams(texts, bucket_count)
    text_counts = np.bincount(buckets, minlength=bucket_count)
    return np.log(np.e * (1 + len(texts)) / (1 + text_counts)).astype(np.float16)
