"""Measure masking: recall by type, and the share of other words that are kept.

Usage: python -m benchmarks.masking DATA_DIRECTORY [--presidio PYTHON] [--development]

A value counts as masked only if all of its letters and digits are, under any placeholder. Each
text is masked on its own. `--development` scores the sets that the rules were developed on, and
lists their errors. PYTHON is the interpreter of an environment with presidio-analyzer.
"""

import json
import subprocess
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path

import regex

from benchmarks.corpora import WRITTEN_DIRECTORY
from recipes.corpus_files import read_lines
from seqdemo.data.records import Span, TaggedText
from seqdemo.inference.loading import load_model
from seqdemo.inference.masking.scanning import MASKING_MODEL, scan_texts

type Ranges = list[tuple[int, int]]

_MARKUP_PATTERN = regex.compile(r"\{(?P<type>[A-Z]+)\|(?P<value>[^}]*)\}")
_WORD_PATTERN = regex.compile(r"[\p{L}\p{N}]+")
_PRESIDIO_TYPES = {
    "PERSON": "PERSON",
    "STREET_ADDRESS": "ADDRESS",
    "PHONE_NUMBER": "PHONE",
    "EMAIL_ADDRESS": "EMAIL",
    "US_SSN": "ID",
    "US_DRIVER_LICENSE": "ID",
    "CREDIT_CARD": "CARD",
    "IBAN_CODE": "ACCOUNT",
}
_NUMBER_TYPES = ("EMAIL", "PHONE", "ID", "PASSPORT", "CARD", "ACCOUNT")


def read_written_records(name: str) -> list[TaggedText]:
    r"""Read a file with one text a line, `\n` for a line break and `{TYPE|value}` for a value."""
    records = []
    for line in (WRITTEN_DIRECTORY / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        text = line.replace("\\n", "\n")
        spans = []
        while match := _MARKUP_PATTERN.search(text):
            spans.append(Span(match.start(), match.start() + len(match["value"]), match["type"]))
            text = text[: match.start()] + match["value"] + text[match.end() :]
        records.append(TaggedText(text, spans))
    return records


def read_presidio_synth(data_directory: Path) -> list[TaggedText]:
    """Read the corpus. Its other labels, such as GPE and ZIP_CODE, count as other words."""
    rows = map(json.loads, read_lines(data_directory / "presidio-synth/eval.jsonl.gz"))
    return [
        TaggedText(
            row["text"],
            [
                Span(span["start"], span["end"], _PRESIDIO_TYPES[span["label"]])
                for span in row["spans"]
                if span["label"] in _PRESIDIO_TYPES
            ],
        )
        for row in rows
    ]


def find_masked_ranges(text: str) -> Ranges:
    """Return the ranges of `text` that seqdemo replaces."""
    masked = scan_texts([text], load_model(MASKING_MODEL)).mask_texts([text])[text]
    return [(start, end) for start, end, _ in masked.replacements]


def run_presidio(python: Path, texts: list[str]) -> list[Ranges]:
    """Return the ranges that Presidio reports in each of `texts`."""
    command = [python, Path(__file__).with_name("presidio_baseline.py")]
    output = subprocess.check_output(command, input=json.dumps(texts), text=True)
    return json.loads(output)


def print_scores(
    name: str, records: list[TaggedText], predictions: list[Ranges], lists_errors: bool
) -> None:
    """Print the recall of each type, and the share of the words outside all values that is kept."""
    totals = Counter[str]()
    hits = Counter[str]()
    for record, ranges in zip(records, predictions, strict=True):
        text = record.text
        masked = {index for start, end in ranges for index in range(start, end)}
        other_text = list(text)
        outcomes = []
        for span in record.spans:
            indexes = range(span.start, span.end)
            is_masked = all(index in masked for index in indexes if text[index].isalnum())
            outcomes.append((span.label, text[span.start : span.end], is_masked))
            other_text[span.start : span.end] = " " * len(indexes)
        outcomes += [
            ("other words kept", word[0], masked.isdisjoint(range(*word.span())))
            for word in _WORD_PATTERN.finditer("".join(other_text))
        ]
        for label, value, is_correct in outcomes:
            for group in [label, "mail and all numbers"] if label in _NUMBER_TYPES else [label]:
                totals[group] += 1
                hits[group] += is_correct
            if lists_errors and not is_correct:
                print(f"  {label}: {value!r} in {text!r}")
    print(name)
    for group, total in sorted(totals.items()):
        print(f"  {group:22}{hits[group] / total:7.1%}  {hits[group]}/{total}", flush=True)


def main() -> None:
    """Score each set."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--presidio", type=Path, metavar="PYTHON")
    parser.add_argument("--development", action="store_true")
    arguments = parser.parse_args()
    if arguments.development:
        datasets = {
            name: read_written_records(name) for name in ("masking-dev-en", "masking-dev-ko")
        }
    else:
        datasets = {
            "presidio-synth": read_presidio_synth(arguments.data_directory),
            "masking-ko": read_written_records("masking-ko"),
        }
    for name, records in datasets.items():
        texts = [record.text for record in records]
        print_scores(name, records, list(map(find_masked_ranges, texts)), arguments.development)
        if arguments.presidio:
            predictions = run_presidio(arguments.presidio, texts)
            print_scores(f"{name}, Presidio", records, predictions, lists_errors=False)


if __name__ == "__main__":
    main()
