"""Cross-encoder windows for a premise and a hypothesis of any length.

Entailment models are trained on single sentences, and find a premise of four sentences neutral
even to one of them. So each sentence of a long hypothesis, a claim, is compared with the sentences
of the premise that share its rare tokens. The cost is linear in the length of the pair.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from seqdemo.data.line_wrapping import unwrap_lines
from seqdemo.models.tokenization import Features, Tokenizer, split_into_windows
from seqdemo.tasks.classification import tokenize_texts
from seqdemo.tasks.sections import split_sentences

# A pair that fits in one window is not split if it is within either of these limits.
_MAX_UNSPLIT_TOKENS = 64  # of both texts together
_MAX_UNSPLIT_SENTENCES = 2  # of each text
_MIN_SENTENCE_TOKENS = 4  # a shorter sentence is joined to the next one
_MAX_SENTENCE_TOKENS = 128
# The claims share a budget of this many times the pair's tokens, and at least the minimum.
_BUDGET_FACTOR = 2
_MIN_BUDGET_TOKENS = 2048
_MAX_INDEX_LOOKUPS = 1_000_000  # for a pair; the most frequent tokens are ignored to stay below it
_MIN_OVERLAP = 0.2  # the IDF-weighted fraction of a claim's tokens that makes a sentence a match


@dataclass(frozen=True)
class Claim:
    """The windows that compare a part of the hypothesis with parts of the premise.

    Attributes:
        decisive_windows: Those of the parts that are about the claim, the best match first.
        other_windows: Those of other parts. They can only entail the claim, since the models
            often label unrelated sentences as contradictions.
    """

    decisive_windows: list[Features]
    other_windows: list[Features]


def build_pair_windows(
    premise: str, hypothesis: str, tokenizer: Tokenizer, max_tokens: int
) -> list[Features]:
    """Return the best-matching window of each claim, for training."""
    pair = (premise, hypothesis)
    claims = build_claims(pair, list(tokenize_texts(pair, tokenizer)), tokenizer, max_tokens)
    return [claim.decisive_windows[0] for claim in claims]


def build_claims(
    pair: tuple[str, str], pair_ids: Sequence[np.ndarray], tokenizer: Tokenizer, max_tokens: int
) -> list[Claim]:
    """Return the claims of a (premise, hypothesis) `pair` whose token ids are `pair_ids`.

    A short pair is one claim with one window. A sentence that the premise contains verbatim is
    skipped. If all are, the only claim compares the first sentence with itself.
    """
    token_count = sum(map(len, pair_ids))
    is_short = token_count <= _MAX_UNSPLIT_TOKENS or all(
        len(split_sentences(text)) <= _MAX_UNSPLIT_SENTENCES for text in pair
    )
    if is_short and token_count <= max_tokens:
        return [Claim([_build_features(pair_ids[0], pair_ids[1], tokenizer)], [])]

    sentence_tokens = min(_MAX_SENTENCE_TOKENS, max_tokens // 2)
    premise, hypothesis = (_tokenize_sentences(text, tokenizer, sentence_tokens) for text in pair)
    premise_keys = {ids.tobytes() for ids in premise}
    claim_indexes = [
        index for index, ids in enumerate(hypothesis) if ids.tobytes() not in premise_keys
    ]
    if not claim_indexes:
        return [Claim([_build_features(hypothesis[0], hypothesis[0], tokenizer)], [])]

    search = _PremiseSearch(premise, _MAX_INDEX_LOOKUPS // max(1, len(pair_ids[1])))
    budget = max(_MIN_BUDGET_TOKENS, _BUDGET_FACTOR * token_count) // len(claim_indexes)
    claims = []
    for index in claim_indexes:
        ids = hypothesis[index]
        position = (index + 0.5) / len(hypothesis)
        passage_tokens = min(max_tokens - len(ids), budget + len(ids))
        decisive, others = (
            [_build_features(passage[:passage_tokens], ids, tokenizer) for passage in passages]
            for passages in search.find_passages(ids, position, budget, passage_tokens)
        )
        claims.append(Claim(decisive, others))
    return claims


def combine_scores(
    claims: list[Claim], window_scores: Iterator[dict[str, float]]
) -> dict[str, float]:
    """Return the scores of the window that decides the pair, given those of all windows in order.

    The pair is a contradiction if any claim is, and an entailment only if every claim is.
    """
    claim_scores = []
    for claim in claims:
        decisive = [next(window_scores) for _ in claim.decisive_windows]
        others = [next(window_scores) for _ in claim.other_windows]
        claim_scores.append(
            _find_strongest(decisive + others, "entailment")
            or _find_strongest(decisive, "contradiction")
            or decisive[0]
        )
    return (
        _find_strongest(claim_scores, "contradiction")
        or _find_strongest(claim_scores, "neutral")
        or min(claim_scores, key=lambda scores: scores["entailment"])
    )


def _find_strongest(candidates: list[dict[str, float]], label: str) -> dict[str, float] | None:
    """Return the candidate that predicts `label` with the highest probability, if any does."""
    matches = (scores for scores in candidates if scores[label] == max(scores.values()))
    return max(matches, key=lambda scores: scores[label], default=None)


class _PremiseSearch:
    """An inverted index over the token ids of a premise's `sentences`.

    A token that occurs in more than `max_frequency` sentences is not looked up.
    """

    def __init__(self, sentences: list[np.ndarray], max_frequency: int) -> None:
        self._sentences = sentences
        self._ids = np.concatenate(sentences)
        self._max_frequency = max_frequency
        self._postings = defaultdict[int, list[int]](list)
        for index, ids in enumerate(sentences):
            for token_id in set(ids.tolist()):
                self._postings[token_id].append(index)

    def find_passages(
        self, claim_ids: np.ndarray, position: float, budget: int, passage_tokens: int
    ) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Return the token ids of a claim's decisive passages, and of its other passages.

        Args:
            claim_ids: The claim's token ids.
            position: Its relative position in the hypothesis, from 0 to 1.
            budget: No further passage is added once the windows have this many tokens.
            passage_tokens: The maximum length of a passage.
        """
        sentences = self._sentences
        overlaps = self._compute_overlaps(claim_ids)
        aligned_index = int(position * len(sentences))
        ranking = sorted(overlaps, key=lambda index: (-overlaps[index], abs(index - aligned_index)))
        contexts = []
        if ranking and overlaps[ranking[0]] >= _MIN_OVERLAP:
            best_index = ranking[0]
            decisive = [sentences[best_index]]
            # A claim can depend on the sentence's neighbors, or on the second-best match.
            contexts.append(np.concatenate(sentences[max(0, best_index - 1) : best_index + 2]))
            contexts.append(np.concatenate([sentences[index] for index in sorted(ranking[:2])]))
            ranking = ranking[1:]
        else:  # a paraphrase or a translation, which is assumed to keep the order of the premise
            passage_count = math.ceil(len(self._ids) / passage_tokens)
            if len(self._ids) <= budget:
                decisive = np.array_split(self._ids, passage_count)
            else:
                start = max(0, int(position * len(self._ids)) - passage_tokens // 2)
                decisive = [self._ids[start : start + passage_tokens]]

        unmatched_indexes = (index for index in range(len(sentences)) if index not in overlaps)
        remaining_sentences = (sentences[index] for index in chain(ranking, unmatched_indexes))
        budget -= sum(len(passage) + len(claim_ids) for passage in decisive)
        others = []
        for passage in chain(contexts, remaining_sentences):
            if budget <= 0:
                break
            others.append(passage)
            budget -= len(passage) + len(claim_ids)
        return decisive, others

    def _compute_overlaps(self, claim_ids: np.ndarray) -> dict[int, float]:
        """Return the IDF-weighted fraction of the claim's tokens in each sentence that has any."""
        weights = defaultdict[int, float](float)
        total_weight = 0.0
        for token_id in set(claim_ids.tolist()):
            indexes = self._postings.get(token_id, [])
            weight = math.log(1 + len(self._sentences) / max(1, len(indexes)))
            total_weight += weight
            if len(indexes) <= self._max_frequency:
                for index in indexes:
                    weights[index] += weight
        return {index: weight / total_weight for index, weight in weights.items()}


def _tokenize_sentences(text: str, tokenizer: Tokenizer, max_tokens: int) -> list[np.ndarray]:
    """Return the token ids of each sentence, of which a long one is split at `max_tokens`."""
    text = unwrap_lines(text)
    texts = [text[start:end] for start, end in split_sentences(text)] or [text]
    sentences: list[np.ndarray] = []
    for ids in tokenize_texts(texts, tokenizer):
        if sentences and len(sentences[-1]) < _MIN_SENTENCE_TOKENS:
            ids = np.concatenate([sentences.pop(), ids])
        sentences += split_into_windows(ids, max_tokens)
    return sentences


def _build_features(
    first_ids: np.ndarray, second_ids: np.ndarray, tokenizer: Tokenizer
) -> Features:
    features = tokenizer.build_inputs(first_ids, second_ids)
    shared_ids = set(first_ids.tolist()) & set(second_ids.tolist())
    is_shared = np.array([token_id in shared_ids for token_id in features["ids"].tolist()])
    is_second = features["positions"] > tokenizer.prefix_length + len(first_ids)
    return features | {"marks": 2 * is_second + is_shared}
