"""Label English text with the 18 OntoNotes types, using spaCy's en_core_web_trf as the teacher.

This script runs in a separate spaCy environment, so it must not import seqdemo:

    python -m recipes.label_english DATA OUTPUT.jsonl
"""

import json
import random
import sys
from pathlib import Path

import spacy
import torch

from recipes.corpus_files import read_column, read_lines

_MAX_TEXT_WORDS = 80
_CONLLU_TEXT_PREFIX = "# text = "


def _sample_texts(texts: list[str], word_budget: int) -> list[str]:
    """Sample distinct texts until their total word count reaches `word_budget`."""
    candidates = sorted({text for text in texts if 0 < len(text.split()) <= _MAX_TEXT_WORDS})
    random.Random(0).shuffle(candidates)
    sample = []
    while candidates and word_budget > 0:
        sample.append(candidates.pop())
        word_budget -= len(sample[-1].split())
    return sample


def _sample_corpus(data_directory: Path) -> list[str]:
    """Mix several genres: a model trained on news alone fails on email and encyclopedia text."""
    web_texts = [
        line.removeprefix(_CONLLU_TEXT_PREFIX)
        for line in read_lines(data_directory / "ud-english-ewt/train.conllu.gz")
        if line.startswith(_CONLLU_TEXT_PREFIX)
    ]
    sources = [
        (read_lines(data_directory / "english-news/wikinews.txt.gz"), 130_000),
        (read_lines(data_directory / "english-news/global-voices.txt.gz"), 110_000),
        (read_lines(data_directory / "english-news/voa.txt.gz"), 60_000),
        (read_column(data_directory / "wiki-nli/train.csv.gz", "sentence1"), 260_000),
        (read_column(data_directory / "mnli/train.csv.gz", "sentence1"), 70_000),
        (read_column(data_directory / "uci-news/train.csv.gz", "title"), 50_000),
        (web_texts, 180_000),
    ]
    return [text for texts, word_budget in sources for text in _sample_texts(texts, word_budget)]


def main(data_directory: Path, output_path: Path) -> None:
    """Write the teacher's entities for a sample of the corpora to `output_path`, as JSON Lines."""
    teacher = spacy.load("en_core_web_trf", enable=["transformer", "ner"])
    texts = sorted(_sample_corpus(data_directory), key=len)  # sorting minimizes padding
    with output_path.open("w", encoding="utf-8") as file, torch.autocast("cpu", torch.bfloat16):
        for doc in teacher.pipe(texts, batch_size=32):
            spans = [
                {"start": entity.start_char, "end": entity.end_char, "label": entity.label_}
                for entity in doc.ents
            ]
            print(json.dumps({"text": doc.text, "spans": spans}), file=file)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
