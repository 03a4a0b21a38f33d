"""Rank the most frequent words of each language: python -m recipes.word_ranks DATA"""

import gzip
import sys
from collections import Counter
from pathlib import Path

from recipes.common import read_classified_texts, read_sentence_pairs, read_tagged_texts
from seqdemo.data.morphology import analyze_morphemes
from seqdemo.inference.overview.word_ranks import (
    LATIN_WORD_PATTERN,
    RANKED_WORD_COUNT,
    WORD_RANKS_DIRECTORY,
)

_HEADLINE_STRIDE = 4  # all headlines would outweigh the sentences


def count_english_words(data_directory: Path) -> Counter[str]:
    """Count the words of news and mixed prose that occur in lowercase, which omits names."""
    pairs = read_sentence_pairs(data_directory / "mnli/train.csv.gz")
    texts = list({pair.sentence1: None for pair in pairs})
    for path in sorted((data_directory / "english-news").glob("*.txt.gz")):
        texts.append(gzip.decompress(path.read_bytes()).decode())
    return Counter(filter(str.islower, LATIN_WORD_PATTERN.findall(" ".join(texts))))


def count_korean_morphemes(data_directory: Path) -> Counter[str]:
    """Count the morphemes of news, reviews and headlines, except names, numbers and symbols."""
    sentences = read_tagged_texts(data_directory / "klue-ner/train.jsonl.gz", "ner")
    headlines = read_classified_texts(data_directory / "ynat/train.csv.gz")[::_HEADLINE_STRIDE]
    texts = [record.text for record in sentences] + [record.text for record in headlines]
    return Counter(
        form
        for analysis in analyze_morphemes(texts)
        for _, _, form, tag in analysis
        if form.isalpha() and not tag.startswith(("NNP", "S"))
    )


if __name__ == "__main__":
    for language, count_words in (("en", count_english_words), ("ko", count_korean_morphemes)):
        counts = count_words(Path(sys.argv[1])).most_common(RANKED_WORD_COUNT)
        lines = "".join(f"{word}\n" for word, _ in counts)
        (WORD_RANKS_DIRECTORY / f"{language}.txt").write_text(lines, encoding="utf-8")
