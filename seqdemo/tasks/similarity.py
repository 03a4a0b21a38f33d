"""Sentence pairs: a bi-encoder predicts similarity, and a cross-encoder predicts entailment."""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import batched
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from seqdemo.data.language import is_written_in
from seqdemo.data.normalization import has_words
from seqdemo.data.records import ENTAILMENT_LABELS, SentencePair
from seqdemo.models.engines.cache import LazyComponent
from seqdemo.models.engines.factory import create_default_engine
from seqdemo.progress import (
    ProgressCallback,
    create_progress_counter,
    ignore_progress,
    scale_progress,
)
from seqdemo.tasks.base import Predictor, compute_probabilities, run_windows
from seqdemo.tasks.classification import compute_mean_outputs, tokenize_texts
from seqdemo.tasks.pair_windows import build_claims, combine_scores
from seqdemo.tasks.score_curves import convert_to_scores, count_korean_texts

_VECTORS_PER_BLOCK = 256  # bounds the cosine matrix of the nearest-neighbor search
_MASKED_COSINE = -2  # lower than any cosine
_PRETRAINED_POOLING_HEADS = ("embedding", "first-embedding", "max-embedding")  # have no weights


def select_entailment_component(pair: tuple[str, ...], component_names: Container[str]) -> str:
    """Return "entailment-en" if it exists and `pair` is all English, and otherwise "entailment"."""
    is_english = all(
        is_written_in(text, ["en"]) and not is_written_in(text, ["ko"]) for text in pair
    )
    return "entailment-en" if is_english and "entailment-en" in component_names else "entailment"


class TextEmbedding(NamedTuple):
    """A text's L2-normalized `vector`. `korean_count` is 1 if the text is Korean, and else 0."""

    vector: np.ndarray
    korean_count: int


def _search_predecessors(
    embeddings: dict[int, TextEmbedding], candidates: list[int]
) -> Iterator[tuple[int, int, float]]:
    """Yield each index that follows one of `candidates`, its nearest such one, and their cosine."""
    if not candidates:
        return
    candidate_indexes = np.array(candidates)
    matrix = np.array([embeddings[index].vector for index in candidates])
    later_indexes = (index for index in embeddings if index > candidates[0])
    for indexes in batched(later_indexes, _VECTORS_PER_BLOCK):
        block = np.array([embeddings[index].vector for index in indexes])
        start, end = candidate_indexes.searchsorted([indexes[0], indexes[-1]])
        # Rounding makes identical rows tie, so that `argmax` selects the first.
        cosines = (block @ matrix[:end].T).round(5)
        cosines[:, start:][np.less_equal.outer(indexes, candidates[start:end])] = _MASKED_COSINE
        for row, column in enumerate(cosines.argmax(1)):
            yield indexes[row], candidates[column], float(cosines[row, column])


class SimilarityPredictor(Predictor[tuple[str, str], SentencePair]):
    """Has a `score` component, an `entailment` one, or both, and optionally `entailment-en`."""

    def predict(
        self, inputs: list[tuple[str, str]], progress: ProgressCallback = ignore_progress
    ) -> list[SentencePair]:
        """Return a record for each pair. It has no predictions unless both are accepted."""
        records = [SentencePair(*pair) for pair in inputs]
        accepted_indexes = [
            index for index, pair in enumerate(inputs) if all(map(self.accepts_text, pair))
        ]
        if accepted_indexes and "score" in self.components:
            texts = [text for index in accepted_indexes for text in inputs[index]]
            embeddings = self.embed(texts, progress)
            similarities = self._convert_to_scores(
                (embeddings[::2] * embeddings[1::2]).sum(1),
                [count_korean_texts(inputs[index]) for index in accepted_indexes],
            )
            for index, similarity in zip(accepted_indexes, similarities.tolist(), strict=True):
                records[index] = replace(records[index], similarity=similarity)
        for name in ("entailment", "entailment-en"):
            if name not in self.components:
                continue
            indexes = [
                index
                for index in accepted_indexes
                if select_entailment_component(inputs[index], self.components) == name
            ]
            if not indexes:
                continue
            pairs = [inputs[index] for index in indexes]
            predictions = self._predict_entailment(name, pairs, progress)
            for index, scores in zip(indexes, predictions, strict=True):
                label = max(scores, key=scores.__getitem__)
                records[index] = replace(records[index], label=label, scores=scores)
        return records

    def select_components(self, gold: list[SentencePair]) -> "SimilarityPredictor":
        """Keep `score` if `gold` has similarity scores, and the others if it has labels."""
        has_scores = any(pair.similarity is not None for pair in gold)
        has_labels = any(pair.label for pair in gold)
        components = {
            name: component
            for name, component in self.components.items()
            if (has_scores if name == "score" else has_labels)
        }
        return SimilarityPredictor(self.card, components)

    @cached_property
    def pretrained_embedder(self) -> "SimilarityPredictor":
        """The encoder of the `score` component, without its adapter.

        The adapter learns to separate sentences on one topic, which degrades the similarity of
        related words and topics.
        """
        config = self.components["score"].config
        if config.head not in _PRETRAINED_POOLING_HEADS:
            config = replace(config, head="embedding")
        component = LazyComponent(config, {}, create_default_engine)
        return SimilarityPredictor(self.card, {"score": component})

    def embed(self, texts: list[str], progress: ProgressCallback = ignore_progress) -> np.ndarray:
        """Return L2-normalized embeddings, of shape (texts, dimensions)."""
        unique_texts = list(dict.fromkeys(texts))
        component = self.components["score"].load(progress)
        prompt = self.components["score"].config.prompt
        inputs = [prompt + text for text in unique_texts]
        outputs = compute_mean_outputs(component, inputs, progress)
        outputs_by_text = dict(zip(unique_texts, outputs, strict=True))
        embeddings = np.array([outputs_by_text[text] for text in texts])
        return np.asarray(embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True))

    def embed_or_none(
        self, texts: list[str], progress: ProgressCallback = ignore_progress
    ) -> list[TextEmbedding | None]:
        """Return the embedding of each text, or None for a text without words."""
        accepted_texts = list(filter(has_words, texts))
        vectors = iter(self.embed(accepted_texts, progress) if accepted_texts else [])
        return [
            TextEmbedding(next(vectors), count_korean_texts([text])) if has_words(text) else None
            for text in texts
        ]

    def score_against_query(
        self, query: str, texts: list[str], progress: ProgressCallback = ignore_progress
    ) -> list[float | None]:
        """Return each text's 0–5 similarity to `query`, or None for a text without words."""
        [query_vector] = self.embed([query], scale_progress(progress, 0, 0))
        query_korean_count = count_korean_texts([query])

        def compute_score(embedding: TextEmbedding) -> float:
            korean_count = query_korean_count + embedding.korean_count
            return float(self._convert_to_scores(embedding.vector @ query_vector, korean_count))

        return [
            None if embedding is None else compute_score(embedding)
            for embedding in self.embed_or_none(texts, progress)
        ]

    def compute_similarity_matrix(
        self, texts: list[str], progress: ProgressCallback = ignore_progress
    ) -> np.ndarray:
        """Return the pairwise 0–5 similarity scores of `texts`."""
        vectors = self.embed(texts, progress)
        counts = [count_korean_texts([text]) for text in texts]
        return self._convert_to_scores(vectors @ vectors.T, np.add.outer(counts, counts))

    def find_nearest_previous(
        self, embeddings: list[TextEmbedding | None]
    ) -> list[tuple[int, float] | None]:
        """Return the index and 0–5 score of each embedding's best-scoring predecessor, or None."""
        by_index = {index: item for index, item in enumerate(embeddings) if item is not None}
        # The score is monotonic in the cosine only within one language, so each is searched apart.
        matches = defaultdict[int, list[tuple[float, float, int]]](list)
        for korean_count in (0, 1):
            candidates = [
                index for index, item in by_index.items() if item.korean_count == korean_count
            ]
            for index, neighbor_index, cosine in _search_predecessors(by_index, candidates):
                pair_korean_count = korean_count + by_index[index].korean_count
                score = float(self._convert_to_scores(np.array(cosine), pair_korean_count))
                matches[index].append((score, cosine, neighbor_index))
        neighbors: list[tuple[int, float] | None] = [None] * len(embeddings)
        for index, row_matches in matches.items():
            score, _, neighbor_index = max(row_matches)
            neighbors[index] = (neighbor_index, score)
        return neighbors

    def _convert_to_scores(self, cosines: np.ndarray, korean_counts: ArrayLike) -> np.ndarray:
        return convert_to_scores(self.components["score"].config, cosines, korean_counts)

    def _predict_entailment(
        self, component_name: str, pairs: list[tuple[str, str]], progress: ProgressCallback
    ) -> list[dict[str, float]]:
        labels = self.components[component_name].config.outputs
        component = self.components[component_name].load(progress)
        advance_progress = create_progress_counter(progress, len(pairs))
        ids = tokenize_texts((text for pair in pairs for text in pair), component.tokenizer)
        claims_by_pair = (
            build_claims(pair, pair_ids, component.tokenizer, component.max_tokens)
            for pair, pair_ids in zip(pairs, batched(ids, 2), strict=True)
        )
        predictions = []
        for claims, outputs in run_windows(
            component,
            claims_by_pair,
            lambda claims: [
                window
                for claim in claims
                for window in claim.decisive_windows + claim.other_windows
            ],
            lambda claims, fraction: advance_progress(fraction),
        ):
            zero_scores = dict.fromkeys(ENTAILMENT_LABELS, 0.0)
            scores = (zero_scores | compute_probabilities(labels, logits) for logits in outputs)
            predictions.append(combine_scores(claims, scores))
        return predictions
