"""Score `pos` on KLUE DP's morphemes: python -m benchmarks.korean_pos DATA"""

import gzip
import sys
from pathlib import Path

import regex

import seqdemo
from seqdemo.tasks.content_morphemes import get_content_tag

_NOUN_AND_PARTICLE_PATTERN = regex.compile(r"(NN[GP]\+)+(XSN\+)?J\w+(\+J\w+)*")


def read_gold_words(path: Path) -> list[list[tuple[str, str]]]:
    """Return each sentence as pairs of a space-delimited word and its Sejong tags."""
    blocks = gzip.decompress(path.read_bytes()).decode().strip().split("\n\n")
    sentences = [
        [line.split("\t") for line in block.splitlines() if not line.startswith("##")]
        for block in blocks
    ]
    return [[(row[1], row[3]) for row in rows] for rows in sentences if rows]


def main() -> None:
    """Print the share of noun-and-particle words that are nouns, and the agreement with gold."""
    sentences = read_gold_words(Path(sys.argv[1]) / "klue-dp/eval.tsv.gz")
    results = seqdemo.load("pos")([" ".join(word for word, _ in words) for words in sentences])
    is_noun = []
    is_correct = []
    for words, result in zip(sentences, results, strict=True):
        labels_by_start = {span.start: span.label for span in result.spans}
        offset = 0
        for word, tags in words:
            label = labels_by_start.get(offset)
            offset += len(word) + 1
            if _NOUN_AND_PARTICLE_PATTERN.fullmatch(tags):
                is_noun.append(label in ("NOUN", "PROPN"))
            if word.isalpha() and "SL" not in tags:
                gold_label = get_content_tag(tuple(("", tag) for tag in tags.split("+")))
                is_correct.append(label == gold_label)
    print(f"Noun-and-particle words as nouns: {sum(is_noun) / len(is_noun):.1%} of {len(is_noun)}")
    print(f"Gold content tag: {sum(is_correct) / len(is_correct):.1%} of {len(is_correct)} words")


if __name__ == "__main__":
    main()
