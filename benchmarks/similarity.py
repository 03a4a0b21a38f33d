"""Measure the similarity scale and ranking: python -m benchmarks.similarity DATA [MODEL]"""

import argparse
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np

from recipes.common import read_sentence_pairs
from recipes.similarity_data import (
    ScoredPairs,
    read_text_groups,
    read_translations,
    split_held_out,
)
from seqdemo.data.records import DUPLICATE_THRESHOLD
from seqdemo.evaluation.metrics import get_similarity_pairs, score_pairs
from seqdemo.inference.loading import load_model
from seqdemo.inference.model import Model
from seqdemo.tasks.similarity import SimilarityPredictor

_MIN_EQUIVALENT_SCORE = 4
_PARAPHRASES_PER_GROUP = 4
_TOP_RESULT_COUNT = 5


def measure_scored_pairs(embedder: SimilarityPredictor, data_directory: Path) -> None:
    """Print each STS set's metrics, and the human scores of the pairs found to be duplicates."""
    corpora = ScoredPairs(
        read_sentence_pairs(data_directory / "stsb/eval.csv.gz"),
        read_sentence_pairs(data_directory / "korsts/eval.tsv.gz"),
        read_sentence_pairs(data_directory / "klue-sts/eval.csv.gz"),
    ).group_by_corpus()
    # One call embeds each text once, though the cross-lingual pairs repeat them.
    inputs = [(pair.sentence1, pair.sentence2) for gold in corpora.values() for pair in gold]
    all_predictions = iter(embedder.predict(inputs))
    for name, gold in corpora.items():
        predictions = [next(all_predictions) for _ in gold]
        gold_scores, scores = get_similarity_pairs(gold, predictions).T
        is_equivalent = gold_scores[scores >= DUPLICATE_THRESHOLD] >= _MIN_EQUIVALENT_SCORE
        print(
            f"{name}: {score_pairs(gold, predictions).scores}; {len(is_equivalent)} duplicates, "
            f"{is_equivalent.mean():.1%} with a human score of {_MIN_EQUIVALENT_SCORE} or more"
        )


def _print_scores(name: str, embedder: SimilarityPredictor, pairs: list[tuple[str, str]]) -> None:
    scores = np.array([pair.similarity for pair in embedder.predict(pairs)])
    print(
        f"{name}: {len(pairs)} pairs, mean {scores.mean():.2f}, {(scores < 1).mean():.1%} under 1"
    )


def measure_translations(model: Model, data_directory: Path) -> None:
    """Print the scores of translations, and of each sentence with the next one's translation."""
    translations = read_translations(data_directory / "sib200/eval.csv.gz")
    # The language of the premise alternates.
    results = model([pair[::-1] if index % 2 else pair for index, pair in enumerate(translations)])
    scores = np.array([result.similarity for result in results])
    is_close = scores >= _MIN_EQUIVALENT_SCORE
    is_entailed = np.array([result.label == "entailment" for result in results])
    print(
        f"translations: mean {scores.mean():.2f}, close {is_close.mean():.1%}, "
        f"entailed {is_entailed.mean():.1%}, both {(is_close & is_entailed).mean():.1%}"
    )
    unrelated = [(korean, english) for (korean, _), (_, english) in pairwise(translations)]
    _print_scores("unrelated Korean–English", model.get_embedder(), unrelated)


def measure_paraphrases(embedder: SimilarityPredictor, data_directory: Path) -> None:
    """Print the scores of Korean requests within a paraphrase group, and between groups."""
    groups = read_text_groups(data_directory / "parakqc/eval.csv.gz", "group").values()
    pairs = [pair for group in groups for pair in combinations(group[:_PARAPHRASES_PER_GROUP], 2)]
    _print_scores("paraphrases", embedder, pairs)
    _print_scores("unrelated Korean", embedder, list(pairwise(group[0] for group in groups)))


def measure_ranking(name: str, embedder: SimilarityPredictor, data_directory: Path) -> None:
    """Rank all other requests by each one, and print how many top results have its intent."""
    groups = read_text_groups(data_directory / "clinc150/eval.csv.gz", "label")
    del groups["oos"]
    intents = np.array([intent for intent, texts in groups.items() for _ in texts])
    scores = embedder.compute_similarity_matrix(
        [text for texts in groups.values() for text in texts]
    )
    np.fill_diagonal(scores, -1)
    top_indexes = np.argsort(-scores, kind="stable")[:, :_TOP_RESULT_COUNT]
    is_match = intents[top_indexes] == intents[:, None]
    _, held_out = split_held_out(
        read_text_groups(data_directory / "clinc150/train.csv.gz", "label")
    )
    for subset, rows in (("all", is_match), ("held-out", is_match[np.isin(intents, held_out)])):
        print(
            f"ranking by {name}, {len(rows)} queries of {subset} intents: "
            f"P@1 {rows[:, 0].mean():.1%}, P@{_TOP_RESULT_COUNT} {rows.mean():.1%}"
        )


def main() -> None:
    """Print every measurement for one model."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", nargs="?", default="similarity")
    arguments = parser.parse_args()
    model = load_model(arguments.model)
    embedder = model.get_embedder()
    measure_translations(model, arguments.data)
    measure_paraphrases(embedder, arguments.data)
    measure_ranking("the model", embedder, arguments.data)
    measure_ranking("the bare encoder", embedder.pretrained_embedder, arguments.data)
    measure_scored_pairs(embedder, arguments.data)


if __name__ == "__main__":
    main()
