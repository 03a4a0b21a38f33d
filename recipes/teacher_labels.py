"""Text in both languages, with the entities that the teachers of ner-fast find in it."""

import math
import random
from itertools import batched
from pathlib import Path

from recipes.common import RecipeDirectories, read_tagged_texts
from recipes.corpus_files import read_column, read_lines
from seqdemo.data.formats.json_records import format_json_line
from seqdemo.data.records import TaggedText
from seqdemo.file_io import write_bytes_atomically
from seqdemo.models.registry import LANGUAGE_ROUTES, load_artifact
from seqdemo.tasks.registry import create_predictor

_SHARD_TEXT_COUNT = 2000
_MIN_TEXT_WORDS = 3
_MAX_TEXT_WORDS = 60


def _read_texts(path: Path, task: str) -> list[str]:
    return [record.text for record in read_tagged_texts(path, task)]


def _mix_sources(sources: list[tuple[list[str], int]]) -> list[str]:
    """Sample the given number of distinct texts from each source, and shuffle them together."""
    rng = random.Random(0)
    mixture = []
    for texts, count in sources:
        candidates = sorted(
            {text for text in texts if _MIN_TEXT_WORDS <= len(text.split()) <= _MAX_TEXT_WORDS}
        )
        mixture += rng.sample(candidates, min(count, len(candidates)))
    rng.shuffle(mixture)
    return mixture


def _read_english_texts(data_directory: Path) -> list[str]:
    return _mix_sources(
        [
            (_read_texts(data_directory / "few-nerd/train.conll.gz", "ner"), 20_000),
            (read_column(data_directory / "wiki-nli/train.csv.gz", "sentence1"), 12_000),
            (read_column(data_directory / "wiki-current-events/train.csv.gz", "text"), 7_000),
            (read_lines(data_directory / "english-news/wikinews.txt.gz"), 10_000),
            (read_lines(data_directory / "english-news/global-voices.txt.gz"), 4_000),
            (read_lines(data_directory / "english-news/voa.txt.gz"), 3_000),
            (read_column(data_directory / "uci-news/train.csv.gz", "title"), 6_000),
            (read_column(data_directory / "huffpost/train.csv.gz", "text"), 3_000),
            (_read_texts(data_directory / "ud-english-ewt/train.conllu.gz", "pos"), 5_000),
            (_read_texts(data_directory / "wnut17/train.conll.gz", "ner"), 2_000),
        ]
    )


def _read_korean_texts(data_directory: Path) -> list[str]:
    return _mix_sources([(read_column(data_directory / "ynat/train.csv.gz", "title"), 40_000)])


_TEXT_READERS = {"en": _read_english_texts, "ko": _read_korean_texts}


def read_teacher_labels(
    directories: RecipeDirectories, language: str, text_count: int
) -> list[TaggedText]:
    """Return the first `text_count` texts in `language`, labeled by the model that `ner` uses.

    The labels are cached in shards, in `labels-LANGUAGE` under the work directory.
    """
    paths = [
        directories.work / f"labels-{language}" / f"{index:03}.jsonl"
        for index in range(math.ceil(text_count / _SHARD_TEXT_COUNT))
    ]
    if not all(path.exists() for path in paths):
        teacher = create_predictor(load_artifact(LANGUAGE_ROUTES["ner"][language]))
        shards = batched(_TEXT_READERS[language](directories.data), _SHARD_TEXT_COUNT)
        for path, texts in zip(paths, shards, strict=False):
            if not path.exists():
                lines = [format_json_line(row.to_dict()) for row in teacher.predict(list(texts))]
                path.parent.mkdir(parents=True, exist_ok=True)
                write_bytes_atomically(path, "\n".join(lines).encode())
    return [record for path in paths for record in read_tagged_texts(path, "ner")][:text_count]
