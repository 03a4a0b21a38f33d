"""Matching of typed labels to the topics of the built-in `headlines` model."""

from collections import Counter

import numpy as np
import regex

from seqdemo.data.language import LANGUAGE_NAMES
from seqdemo.data.topics import NEWS_TOPICS
from seqdemo.i18n import get_translator
from seqdemo.progress import ProgressCallback
from seqdemo.tasks.few_shot.encoders import FrozenEncoder, load_reference_embeddings, normalize_rows

_CONJUNCTION_PATTERN = regex.compile(r"[·ㆍ/&+]|\s(?:and|및)\s")
_SYNONYM_COSINE = 0.8
# From this cosine with a topic's name, a label matches if it also resembles the topic's headlines.
_RELATED_COSINE = 0.6


def format_label_name(label: str) -> str:
    """Return the text that is embedded for `label`, which may be an identifier such as pay_bill."""
    return " ".join(label.replace("_", " ").split()) or label


def _split_name(name: str) -> list[str]:
    """Return the lowercase parts of a name such as "Science & technology"."""
    parts = _CONJUNCTION_PATTERN.split(format_label_name(name).lower())
    return [part.strip() for part in parts if part.strip()] or [name]


def match_topics(
    labels: list[str], encoder: FrozenEncoder, progress: ProgressCallback
) -> np.ndarray:
    """Return which of `NEWS_TOPICS` each label means, as a boolean matrix (labels, topics).

    A label matches only if each of its parts does. A topic that several labels match, as with
    "baseball" and "football", cannot tell them apart, so none of them matches.

    Args:
        labels: The typed labels, in any language.
        encoder: The sentence encoder.
        progress: Receives the progress of its download.
    """
    topic_ids_by_name = {
        part: topic_id
        for topic_id, topic in enumerate(NEWS_TOPICS)
        for language in LANGUAGE_NAMES
        for name in (topic, get_translator(language).get_name("topics", topic))
        for part in _split_name(name)
    }
    names = normalize_rows(encoder.embed_texts(list(topic_ids_by_name), progress))
    name_topic_ids = list(topic_ids_by_name.values())
    reference = load_reference_embeddings()
    topic_directions = normalize_rows(reference.topic_means - reference.text_mean)

    def find_topic_id(embedding: np.ndarray) -> int | None:
        cosines = names @ embedding / np.linalg.norm(embedding)
        topic_id = name_topic_ids[cosines.argmax()]
        is_nearest = (topic_directions @ (embedding - reference.word_mean)).argmax() == topic_id
        min_cosine = _RELATED_COSINE if is_nearest else _SYNONYM_COSINE
        return topic_id if cosines.max() >= min_cosine else None

    parts_by_label = list(map(_split_name, labels))
    embeddings = iter(encoder.embed_texts([part for parts in parts_by_label for part in parts]))
    topic_ids_by_label = [
        {find_topic_id(next(embeddings)) for _ in parts} for parts in parts_by_label
    ]
    label_counts = Counter(topic_id for ids in topic_ids_by_label for topic_id in ids)
    matches = np.zeros((len(labels), len(NEWS_TOPICS)), bool)
    for row, topic_ids in zip(matches, topic_ids_by_label, strict=True):
        if all(topic_id is not None and label_counts[topic_id] == 1 for topic_id in topic_ids):
            row[np.array(list(topic_ids))] = True
    return matches
