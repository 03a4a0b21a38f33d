"""The bundled, unlabeled texts on which a model rehearses its base's predictions."""

import random
from itertools import batched
from typing import Any

from seqdemo.data.language import LANGUAGE_NAMES
from seqdemo.data.records import ClassifiedText, SentencePair, TaggedText
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.paths import ASSETS_DIRECTORY

_SENTENCES_PER_DOCUMENT = 5


def read_rehearsal_lines(filename: str, languages: list[str]) -> list[str]:
    """Return the lines of the bundled file `filename` in `languages`, or in all if it is empty."""
    directory = ASSETS_DIRECTORY / "rehearsal"
    paths = (directory / language / filename for language in languages or LANGUAGE_NAMES)
    return [line for path in paths for line in path.read_text(encoding="utf-8").splitlines()]


def sample_rehearsal_records(
    task: str, languages: list[str], max_lines: int, rng: random.Random
) -> list[Any]:
    """Return unlabeled records from the bundled text in `languages`, or in all if it is empty."""
    spec = TASK_SPECS[task]
    lines = read_rehearsal_lines(spec.rehearsal_filename, languages)
    lines = rng.sample(lines, min(max_lines, len(lines)))
    if spec.takes_pairs:
        return [SentencePair(*line.partition("\t")[::2]) for line in lines]
    if spec.has_text_label:
        return [ClassifiedText(line, None) for line in lines]
    if spec.has_sentence_labels:
        lines = [" ".join(sentences) for sentences in batched(lines, _SENTENCES_PER_DOCUMENT)]
    return [TaggedText(line, []) for line in lines]
