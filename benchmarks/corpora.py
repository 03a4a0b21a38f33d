"""The evaluation sets of the built-in models, and a reader for labeled corpora."""

import random
from pathlib import Path
from typing import Any, NamedTuple

from seqdemo.data.formats.reading import read_labeled_dataset
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.records import TaggedText

KONEC_PATH = "konec/gold.tsv.gz"
KLUE_NER_PATH = "klue-ner/eval.tsv.gz"
# Those two files have the same sentences, in the same order. All but this many final rows are
# training data of ner-ko-fine, from which ner-ko-18 and ner-fast descend.
KONEC_TEST_ROW_COUNT = 1000
WRITTEN_DIRECTORY = Path(__file__).parent / "written"  # model-written test sets


class EvaluationSet(NamedTuple):
    """A test file of a built-in model.

    Attributes:
        model_name: The built-in model.
        relative_path: The file's path in the data directory.
        metric: The key of the reported score in `MetricsReport.scores`.
        min_score: The lowest acceptable score.
    """

    model_name: str
    relative_path: str
    metric: str
    min_score: float

    @property
    def corpus(self) -> str:
        """The name of the corpus, which is its directory."""
        return self.relative_path.partition("/")[0]


EVALUATION_SETS = [
    EvaluationSet("ner-ko", KLUE_NER_PATH, "macro_f1", 88),
    EvaluationSet("ner-ko-fine", KONEC_PATH, "f1", 83),
    EvaluationSet("ner-en", "wikigold/eval.conll.gz", "f1", 86.5),
    EvaluationSet("ner-en", "uner-ewt/eval.iob2.gz", "f1", 80),
    EvaluationSet("ner-fast", "wikigold/eval.conll.gz", "f1", 78.1),
    EvaluationSet("ner-fast", "uner-ewt/eval.iob2.gz", "f1", 70),
    EvaluationSet("pos-en", "ud-english-ewt/eval.conllu.gz", "upos_f1", 97.4),
    EvaluationSet("pos-ko", "ud-korean-gsd/eval.conllu.gz", "upos_f1", 96.5),
    EvaluationSet("similarity", "snli/eval.csv.gz", "accuracy", 91.5),
    EvaluationSet("similarity", "klue-nli/eval.json.gz", "accuracy", 80),
    EvaluationSet("similarity", "stsb/eval.csv.gz", "spearman", 89),
    EvaluationSet("similarity", "korsts/eval.tsv.gz", "spearman", 85),
    EvaluationSet("similarity", "klue-sts/eval.csv.gz", "spearman", 87),
    EvaluationSet("headlines-en", "uci-news/eval.tsv.gz", "accuracy", 91.5),
    EvaluationSet("headlines-ko", "ynat/eval.csv.gz", "macro_f1", 84.5),
    EvaluationSet("sections-en", "csabstruct/eval.jsonl.gz", "accuracy", 68),
]


def read_records(path: Path, task: str) -> list[Any]:
    """Read the labeled records of `path`. Their type depends on `task`."""
    return read_labeled_dataset(path, ReadOptions(task)).records


def read_korean_test_records(data_directory: Path, relative_path: str) -> list[TaggedText]:
    """Read the rows of `KONEC_PATH` or `KLUE_NER_PATH` on which no built-in model was trained."""
    return read_records(data_directory / relative_path, "ner")[-KONEC_TEST_ROW_COUNT:]


def sample_rows[T](rows: list[T], max_count: int) -> list[T]:
    """Return a seeded random sample of at most `max_count` of `rows`."""
    return random.Random(0).sample(rows, min(max_count, len(rows)))
