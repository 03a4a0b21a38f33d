"""Incremental analysis of one text by a classifier, an entity tagger and a word tagger."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import batched
from typing import NamedTuple, cast

from seqdemo.data.language import find_sentence_boundaries, split_by_language
from seqdemo.data.line_wrapping import unwrap_lines
from seqdemo.data.normalization import normalize_text
from seqdemo.data.records import ClassifiedText, TaggedText
from seqdemo.data.spans import join_tagged_texts
from seqdemo.inference.attribution import MAX_EXPLANATION_CHARACTERS
from seqdemo.inference.mentions.table import Mention, MentionCollector
from seqdemo.inference.model import Model
from seqdemo.inference.overview.keywords import Keyword, rank_keywords
from seqdemo.inference.overview.noun_phrases import find_noun_phrases
from seqdemo.inference.overview.word_ranks import is_foreign_text
from seqdemo.progress import ProgressCallback, ignore_progress

MAX_KEYWORDS = 10
PASSAGE_CHARACTERS = 2000
MAX_SAMPLED_PASSAGES = 6  # for key words, and for the provisional names of a longer text

_PASSAGES_PER_BATCH = 8


class OverviewModels(NamedTuple):
    """The model of each analysis, or None to omit that analysis."""

    classifier: Model | None = None
    entity_tagger: Model | None = None
    word_tagger: Model | None = None


@dataclass(frozen=True)
class Overview:
    """The parts that are ready. The others are None.

    Attributes:
        text: The whole text.
        is_foreign: Whether the text is in Latin letters but not in English. It has no key words.
        topic: The classification of the text's start, as one line.
        is_topic_partial: Whether that line omits the rest of the text.
        entities: The first passage with its entities.
        mentions: The names in the passages that were read, most frequent first.
        keywords: The key words.
        is_sampled: Whether they are from only some of the passages.
        tagged_fraction: The fraction of the passages that `mentions` covers.
    """

    text: str
    is_foreign: bool = False
    topic: ClassifiedText | None = None
    is_topic_partial: bool = False
    entities: TaggedText | None = None
    mentions: list[Mention] | None = None
    keywords: list[Keyword] | None = None
    is_sampled: bool = False
    tagged_fraction: float = 0


def split_passages(text: str, max_length: int) -> Iterator[str]:
    """Yield one or more parts of at most `max_length` characters, which concatenate to `text`.

    A part ends after a sentence in its second half, or else after a space there, if there is one.
    """
    boundaries = find_sentence_boundaries(text)
    start = 0
    while len(text) - start > max_length:
        middle = start + max_length // 2
        limit = start + max_length
        end = boundaries[bisect_right(boundaries, limit) - 1]
        if end <= middle:
            end = text.rfind(" ", middle, limit) + 1 or limit
        yield text[start:end]
        start = end
    yield text[start:]


def analyze_text(
    text: str, models: OverviewModels, progress: ProgressCallback = ignore_progress
) -> Iterator[Overview]:
    """Yield the empty overview of `text`, and then a fuller one after each call of a model.

    Only the names need the whole text, so the time of the other parts is bounded.

    Args:
        text: Any text.
        models: The models to run.
        progress: Receives the progress of each call of a model, and may raise to stop it.
    """
    unwrapped_text = unwrap_lines(text)
    passages = list(split_passages(unwrapped_text, PASSAGE_CHARACTERS))
    sample_size = min(len(passages), MAX_SAMPLED_PASSAGES)
    sampled_indexes = [number * len(passages) // sample_size for number in range(sample_size)]
    sample = [passages[index] for index in sampled_indexes]
    records = [TaggedText(passage, []) for passage in passages]
    overview = Overview(
        text, is_foreign=_is_foreign_sample(sample), is_sampled=sample_size < len(passages)
    )
    yield overview

    def tag_entities(tagger: Model, indexes: list[int]) -> None:
        results = tagger.predict([passages[index] for index in indexes], progress)
        for index, result in zip(indexes, results, strict=True):
            records[index] = cast(TaggedText, result.record)

    def count_mentions() -> list[Mention]:
        collector = MentionCollector()
        collector.add(0, join_tagged_texts(records))
        return collector.build().mentions

    if models.classifier:
        lead, is_partial = _extract_lead(unwrapped_text)
        topic = cast(ClassifiedText, models.classifier(lead, progress=progress).record)
        overview = replace(overview, topic=topic, is_topic_partial=is_partial)
        yield overview
    if models.entity_tagger:
        tag_entities(models.entity_tagger, sampled_indexes)
        overview = replace(
            overview,
            entities=replace(records[0], text=text[: len(passages[0])]),
            mentions=count_mentions(),
            tagged_fraction=sample_size / len(passages),
        )
        yield overview
    if models.word_tagger:
        results = models.word_tagger.predict([] if overview.is_foreign else sample, progress)
        phrases = (
            phrase
            for index, result in zip(sampled_indexes, results, strict=False)
            for phrase in find_noun_phrases(cast(TaggedText, result.record), records[index].spans)
        )
        overview = replace(overview, keywords=rank_keywords(phrases, MAX_KEYWORDS))
        yield overview
    if models.entity_tagger and overview.is_sampled:
        remaining_indexes = sorted(set(range(len(passages))) - set(sampled_indexes))
        tagged_count = sample_size
        for indexes in batched(remaining_indexes, _PASSAGES_PER_BATCH):
            tag_entities(models.entity_tagger, list(indexes))
            tagged_count += len(indexes)
            mentions = count_mentions() if tagged_count == len(passages) else overview.mentions
            yield replace(overview, mentions=mentions, tagged_fraction=tagged_count / len(passages))


def _extract_lead(unwrapped_text: str) -> tuple[str, bool]:
    """Return the first sentences as a line that is short enough to explain, and if more follow."""
    lead, *rest = split_passages(unwrapped_text.strip(), MAX_EXPLANATION_CHARACTERS)
    return " ".join(normalize_text(lead).text.split()), bool(rest)


def _is_foreign_sample(sample: list[str]) -> bool:
    text = " ".join(sample)
    is_latin = all(language == "en" for language, _ in split_by_language(text))
    return is_latin and is_foreign_text(text)
