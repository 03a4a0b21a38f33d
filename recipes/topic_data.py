"""The corpora of the `headlines` model, with partial labels.

No corpus distinguishes all eleven topics, so each source label maps to a set of candidate topics.
"""

import random
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import regex

from recipes.common import WRITTEN_DIRECTORY, read_classified_texts
from recipes.corpus_files import read_rows
from seqdemo.data.splits import split_validation

NOT_NEWS = "none"  # becomes the classifier's unnamed output
YNAT_VALIDATION_COUNT = 1500

# Each table maps a source label to its space-separated candidates. Other labels' rows are omitted.
_YNAT_TOPICS = {
    "IT과학": "technology science",
    "경제": "business",
    "사회": "society health weather",
    "생활문화": "lifestyle entertainment weather health",
    "세계": "world weather",
    "스포츠": "sport",
    "정치": "politics",
}
_UCI_TOPICS = {"b": "business", "t": "technology science", "e": "entertainment", "m": "health"}
_HUFFPOST_TOPICS = {
    "ARTS & CULTURE": "lifestyle entertainment",
    "BUSINESS": "business",
    "CRIME": "society",
    "EDUCATION": "society politics",
    "ENTERTAINMENT": "entertainment",
    "ENVIRONMENT": "weather science society",
    "FOOD & DRINK": "lifestyle",
    "HEALTHY LIVING": "health lifestyle",
    "HOME & LIVING": "lifestyle",
    "MONEY": "business",
    "POLITICS": "politics world society",
    "SCIENCE": "science health",
    "SPORTS": "sport",
    "STYLE & BEAUTY": "lifestyle entertainment",
    "TECH": "technology",
    "THE WORLDPOST": "world politics weather",
    "TRAVEL": "lifestyle",
    "U.S. NEWS": "society weather politics health",
    "WORLD NEWS": "world politics weather",
}
_WIKIPEDIA_TOPICS = {
    "Armed conflicts and attacks": "world",
    "Arts and culture": "entertainment lifestyle society",
    "Business and economy": "business",
    "Disasters and accidents": "weather society",
    "Health and environment": "health weather science",
    "International relations": "world",
    "Law and crime": "society politics world",
    "Politics and elections": "politics",
    "Science and technology": "science technology",
    "Sports": "sport",
}
_SIB_TOPICS = {
    "entertainment": "entertainment lifestyle",
    "geography": "science lifestyle weather",
    "health": "health",
    "politics": "politics world society",
    "science/technology": "science technology",
    "sports": "sport",
    "travel": "lifestyle",
}
# The labels of headlines-en's model-written rows.
_WRITTEN_ENGLISH_TOPICS = {
    "business": "business",
    "crime": "society",
    "election": "politics",
    "entertainment": "entertainment",
    "health": "health",
    "politics": "politics",
    "sport": "sport",
    "technology": "technology science",
    "war": "world",
    "weather": "weather society",
}
_MAX_HEADLINES_PER_STORY = 6
_VALIDATION_STORY_COUNT = 200
_VALIDATION_FRACTION = 0.1
_MAX_VALIDATION_COUNT = 200
_SENTENCE_CASE_FRACTION = 0.7
_COMMA_FRACTION = 0.3
_QUOTATION_FRACTION = 0.3
_TAG_FRACTION = 0.1
_TAGS = ("[단독]", "[속보]", "[종합]", "[포토]", "[인터뷰]", "[현장]")  # none implies a topic
_WORD_PATTERN = regex.compile(r"(?<= )\p{L}+")  # any word but the first


class TopicRow(NamedTuple):
    """A text, and the outputs of which one is its true label."""

    text: str
    candidates: frozenset[str]


class Corpus(NamedTuple):
    """The shuffled rows of one source."""

    train: list[TopicRow]
    validation: list[TopicRow]


def _read_csv(data_directory: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(data_directory / name / "train.csv.gz", dtype=str, na_filter=False)


def _read_written_rows(filename: str) -> list[tuple[str, str]]:
    """Return the text and label of each row of a model-written file, whose label is first."""
    rows = read_rows(WRITTEN_DIRECTORY / filename)
    return [(text, label) for label, text in map(dict.values, rows)]


def _map_labels(rows: Iterable[tuple[str, str]], topics: dict[str, str]) -> list[TopicRow]:
    """Return the distinct texts whose label is a key of `topics`, shuffled."""
    mapped = [
        TopicRow(text, frozenset(topics[label].split(" ")))
        for text, label in dict(rows).items()
        if label in topics and text.strip()
    ]
    return random.Random(0).sample(mapped, len(mapped))


def _split_rows(rows: Iterable[tuple[str, str]], topics: dict[str, str]) -> Corpus:
    mapped = _map_labels(rows, topics)
    validation_count = min(_MAX_VALIDATION_COUNT, round(_VALIDATION_FRACTION * len(mapped)))
    return Corpus(mapped[validation_count:], mapped[:validation_count])


def _insert_punctuation(title: str, rng: random.Random) -> str:
    """Return `title` with a comma, quotation marks and a tag, each inserted at random.

    YNAT has none of these, so they would otherwise predict the topics of the written rows.
    """
    words = title.split()
    if rng.random() < _COMMA_FRACTION:
        words[0] += ","
    if rng.random() < _QUOTATION_FRACTION:
        start, end = sorted(rng.choices(range(len(words)), k=2))
        opening, closing = rng.choice([('"', '"'), ("'", "'"), ("“", "”"), ("‘", "’")])
        words[start] = opening + words[start]
        words[end] += closing
    if rng.random() < _TAG_FRACTION:
        words.insert(0, rng.choice(_TAGS))
    return " ".join(words)


def _read_ynat(data_directory: Path) -> Corpus:
    """Validate on rows that headlines-ko, the base model, also held out."""
    dataset = read_classified_texts(data_directory / "ynat/train.csv.gz")
    train, validation = (
        _map_labels(((record.text, str(record.label)) for record in records), _YNAT_TOPICS)
        for records in split_validation(dataset, YNAT_VALIDATION_COUNT)
    )
    rng = random.Random(0)
    return Corpus(
        [row._replace(text=_insert_punctuation(row.text, rng)) for row in train],
        validation[:_MAX_VALIDATION_COUNT],
    )


def _read_uci(data_directory: Path) -> Corpus:
    """Hold out whole stories, since the headlines of a story are near-duplicates."""
    table = _read_csv(data_directory, "uci-news").sample(frac=1, random_state=0)
    stories = random.Random(0).sample(sorted(set(table.story)), _VALIDATION_STORY_COUNT)
    is_held_out = table.story.isin(stories)
    train, validation = (
        _map_labels(zip(part.title, part.category, strict=True), _UCI_TOPICS)
        for part in (
            table[~is_held_out].groupby("story").head(_MAX_HEADLINES_PER_STORY),
            table[is_held_out].groupby("story").head(1),
        )
    )
    return Corpus(train, validation)


def _convert_to_sentence_case(titles: Iterable[str], reference_texts: Iterable[str]) -> list[str]:
    """In most `titles`, lowercase the words that are usually lowercase in `reference_texts`."""
    counts = Counter(word for text in reference_texts for word in _WORD_PATTERN.findall(text))
    rng = random.Random(0)

    def restore_case(match: regex.Match[str]) -> str:
        word = match[0]
        return word.lower() if counts[word.lower()] > counts[word] else word

    return [
        _WORD_PATTERN.sub(restore_case, title) if rng.random() < _SENTENCE_CASE_FRACTION else title
        for title in titles
    ]


def _read_requests(data_directory: Path, name: str) -> Corpus:
    """Read requests to a voice assistant, which are not news."""
    table = _read_csv(data_directory, name)
    if "group" in table:  # the rows of a group are paraphrases
        table = table.drop_duplicates("group")
    return _split_rows(((text, "request") for text in table.text), {"request": NOT_NEWS})


def _read_written_corpus(filename: str) -> Corpus:
    """Read a model-written file whose labels are already space-separated candidates."""
    rows = _read_written_rows(filename)
    return _split_rows(rows, {label: label for _, label in rows})


def read_corpora(data_directory: Path) -> dict[str, Corpus]:
    """Return the rows of each source, by name."""
    wikipedia = _read_csv(data_directory, "wiki-current-events")
    huffpost = _read_csv(data_directory, "huffpost")
    titles = _convert_to_sentence_case(
        huffpost.text, [*wikipedia.text, *_read_csv(data_directory, "uci-news").title[::4]]
    )
    sib = _read_csv(data_directory, "sib200")
    written_english = [
        row
        for filename in ("recent_en.tsv", "on_topic.tsv", "off_topic.tsv")
        for row in _read_written_rows(filename)
    ]
    return {
        "ynat": _read_ynat(data_directory),
        "uci-news": _read_uci(data_directory),
        "huffpost": _split_rows(zip(titles, huffpost.label, strict=True), _HUFFPOST_TOPICS),
        "wikipedia": _split_rows(wikipedia.itertuples(index=False), _WIKIPEDIA_TOPICS),
        # The same seed gives both languages the same split, so no translation leaks.
        "sib200-en": _split_rows(zip(sib.english, sib.topic, strict=True), _SIB_TOPICS),
        "sib200-ko": _split_rows(zip(sib.korean, sib.topic, strict=True), _SIB_TOPICS),
        "recent-en": _split_rows(written_english, _WRITTEN_ENGLISH_TOPICS),
        "recent-ko": _split_rows(_read_written_rows("recent_ko.tsv"), _YNAT_TOPICS),
        "clinc150": _read_requests(data_directory, "clinc150"),
        "parakqc": _read_requests(data_directory, "parakqc"),
        "topics-en": _read_written_corpus("topics_en.tsv"),
        "topics-ko": _read_written_corpus("topics_ko.tsv"),
        "dailies-en": _read_written_corpus("topics_dailies_en.tsv"),
        "dailies-ko": _read_written_corpus("topics_dailies_ko.tsv"),
        "not-news": _read_written_corpus("not_news.tsv"),
    }
