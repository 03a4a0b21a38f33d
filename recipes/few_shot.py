"""Compute the reference embeddings of typed labels: python -m recipes.few_shot DATA"""

import sys
from collections import Counter, defaultdict
from dataclasses import asdict
from pathlib import Path

import numpy as np
import regex
from kiwipiepy import Kiwi
from safetensors.numpy import save_file

from recipes.topic_data import TopicRow, read_corpora
from seqdemo.data.language import LANGUAGE_NAMES
from seqdemo.data.topics import NEWS_TOPICS
from seqdemo.inference.loading import load_few_shot_encoders
from seqdemo.paths import ASSETS_DIRECTORY
from seqdemo.tasks.few_shot.encoders import REFERENCE_PATH, ReferenceEmbeddings, normalize_rows

# By corpus, the number of rows for each distinct set of candidate topics.
_ROW_COUNTS = {"ynat": 100, "recent-ko": 40, "huffpost": 50, "wikipedia": 30, "recent-en": 30}
_WORDS_PER_LANGUAGE = 150
_ASSIGNMENT_ROUNDS = 5
_ENGLISH_WORD_PATTERN = regex.compile(r"\b[a-z]{5,}\b")


def _sample_headlines(data_directory: Path) -> list[TopicRow]:
    corpora = read_corpora(data_directory)
    rows = []
    for name, row_count in _ROW_COUNTS.items():
        groups = defaultdict(list)
        for row in corpora[name].train:
            groups[row.candidates].append(row)
        rows += [row for group in groups.values() for row in group[:row_count]]
    return rows


def _list_frequent_words(texts: list[str]) -> list[str]:
    """Return the most frequent long English words and Korean nouns of `texts`."""
    english = Counter(word for text in texts for word in _ENGLISH_WORD_PATTERN.findall(text))
    korean = Counter(
        token.form
        for tokens in Kiwi(load_multi_dict=False).tokenize(texts)
        for token in tokens
        if token.tag == "NNG" and len(token.form) > 1
    )
    return [
        word for counts in (english, korean) for word, _ in counts.most_common(_WORDS_PER_LANGUAGE)
    ]


def compute_reference_embeddings(data_directory: Path) -> ReferenceEmbeddings:
    """Embed samples of headlines, sentences and words, and return their statistics."""
    embed_texts = load_few_shot_encoders().sentences.embed_texts
    rows = _sample_headlines(data_directory)
    sentences = []
    for language in LANGUAGE_NAMES:
        path = ASSETS_DIRECTORY / "rehearsal" / language / "sentences.txt"
        sentences += path.read_text(encoding="utf-8").splitlines()[::2]
    headline_embeddings = embed_texts([row.text for row in rows])
    sentence_embeddings = embed_texts(sentences)
    text_mean = (headline_embeddings.mean(0) + sentence_embeddings.mean(0)) / 2
    centered = np.vstack([headline_embeddings, sentence_embeddings]) - text_mean
    word_mean = embed_texts(_list_frequent_words([row.text for row in rows] + sentences)).mean(0)

    # Spherical k-means from the topics' names, with each row restricted to its candidate topics.
    is_candidate = np.array([[topic in row.candidates for topic in NEWS_TOPICS] for row in rows])
    centroids = embed_texts(list(NEWS_TOPICS)) - word_mean
    headlines = centered[: len(rows)]
    for _ in range(_ASSIGNMENT_ROUNDS):
        scores = np.where(is_candidate, headlines @ normalize_rows(centroids).T, -np.inf)
        topic_ids = scores.argmax(1)
        centroids = np.array(
            [headlines[topic_ids == index].mean(0) for index in range(len(NEWS_TOPICS))]
        )
    text_variance = np.array((centered**2).sum(1).mean())
    return ReferenceEmbeddings(text_mean, text_variance, word_mean, centroids + text_mean)


if __name__ == "__main__":
    save_file(asdict(compute_reference_embeddings(Path(sys.argv[1]))), REFERENCE_PATH)
