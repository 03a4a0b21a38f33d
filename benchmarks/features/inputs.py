"""The inputs of each feature, in a small size and one a hundred times as large."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

MODEL_NAME = "headlines-en"  # the cheapest classifier, so that the overhead shows
SCALES = (1, 100)

_TABLE_ROW_COUNT = 20
_DOCUMENT_ROW_COUNT = 2  # for mentions and masking, which run a base-size tagger
_LABELS = {"b": "business", "t": "technology", "e": "entertainment", "m": "health"}


@dataclass(frozen=True)
class Sample:
    """The inputs of one size.

    Attributes:
        table_path: A CSV file of labeled headlines.
        documents_path: A shorter one.
        texts: The headlines in `table_path`.
        sentence: The text to explain, with a word for each unit of the scale.
    """

    table_path: Path
    documents_path: Path
    texts: list[str]
    sentence: str


def write_samples(data_directory: Path, output_directory: Path) -> list[Sample]:
    """Write a sample of the UCI headlines for each of `SCALES`."""
    corpus = pd.read_csv(data_directory / "uci-news/train.csv.gz", dtype=str, nrows=50_000)
    corpus = pd.DataFrame({"text": corpus["title"], "label": corpus["category"].map(_LABELS)})
    samples = []
    for scale in SCALES:
        table = corpus.sample(_TABLE_ROW_COUNT * scale, random_state=scale)
        table_path = output_directory / f"table-{scale}.csv"
        documents_path = output_directory / f"documents-{scale}.csv"
        table.to_csv(table_path, index=False)
        table[["text"]].head(_DOCUMENT_ROW_COUNT * scale).to_csv(documents_path, index=False)
        texts = table["text"].tolist()
        sentence = " ".join(" ".join(texts).split()[:scale])
        samples.append(Sample(table_path, documents_path, texts, sentence))
    return samples
