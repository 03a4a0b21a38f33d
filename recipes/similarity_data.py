"""Training rows of the similarity score, and readers of the translation and paraphrase corpora."""

import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from recipes.common import read_sentence_pairs
from recipes.corpus_files import read_rows
from seqdemo.data.records import SentencePair
from seqdemo.data.splits import split_validation

_VALIDATION_PAIRS_PER_CORPUS = 400
_HELD_OUT_STRIDE = 5


@dataclass(frozen=True)
class ScoredPairs:
    """Pairs with human scores. `korsts[i]` is the translation of `stsb[i]`."""

    stsb: list[SentencePair]
    korsts: list[SentencePair]
    klue_sts: list[SentencePair]

    def group_by_corpus(self) -> dict[str, list[SentencePair]]:
        """Return the pairs by corpus name, with the Korean–English ones as "cross-lingual"."""
        cross_lingual = [
            pair
            for english, korean in zip(self.stsb, self.korsts, strict=True)
            for pair in build_cross_lingual_pairs(english, korean)
        ]
        return {
            "stsb": self.stsb,
            "korsts": self.korsts,
            "klue-sts": self.klue_sts,
            "cross-lingual": cross_lingual,
        }


def build_cross_lingual_pairs(english: SentencePair, korean: SentencePair) -> list[SentencePair]:
    """Return the two pairs that have one sentence of `english` and one of its translation."""
    return [
        replace(korean, sentence1=english.sentence1),
        replace(english, sentence1=korean.sentence1),
    ]


def split_held_out[T](items: Iterable[T]) -> tuple[list[T], list[T]]:
    """Return the items to fit, and every fifth one, which is held out to measure generalization."""
    fitted = list(items)
    held_out = fitted[::_HELD_OUT_STRIDE]
    del fitted[::_HELD_OUT_STRIDE]
    return fitted, held_out


def split_scored_pairs(data_directory: Path, rng: random.Random) -> tuple[ScoredPairs, ScoredPairs]:
    """Return the training and the validation pairs of the three STS training files."""
    stsb = read_sentence_pairs(data_directory / "stsb/train.csv.gz")
    korsts = read_sentence_pairs(data_directory / "korsts/train.tsv.gz")
    klue_sts = read_sentence_pairs(data_directory / "klue-sts/train.csv.gz")
    order = rng.sample(range(len(stsb)), len(stsb))
    stsb = [stsb[index] for index in order]
    korsts = [korsts[index] for index in order]
    count = _VALIDATION_PAIRS_PER_CORPUS
    klue_training, klue_validation = split_validation(klue_sts, count)
    return (
        ScoredPairs(stsb[count:], korsts[count:], klue_training),
        ScoredPairs(stsb[:count], korsts[:count], klue_validation),
    )


def read_translations(path: Path) -> list[tuple[str, str]]:
    """Return the (Korean, English) pairs of a SIB-200 file."""
    return [(row["korean"], row["english"]) for row in read_rows(path)]


def read_text_groups(path: Path, group_column: str) -> dict[str, list[str]]:
    """Return the texts of a CSV file, by their value in `group_column`."""
    groups = defaultdict(list)
    for row in read_rows(path):
        groups[row[group_column]].append(row["text"])
    return dict(groups)
