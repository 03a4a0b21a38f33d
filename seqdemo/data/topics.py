"""The topics of the built-in `headlines` model, and their relation to coarser label sets."""

from collections.abc import Iterable

from seqdemo.data.records import ClassifiedText, Record

NEWS_TOPICS = (
    "politics",
    "world",
    "business",
    "technology",
    "science",
    "health",
    "sport",
    "entertainment",
    "lifestyle",
    "society",
    "weather",
)

# The labels of the News Aggregator and of YNAT, and the topic that is closest to each.
UCI_ALIASES = {"b": "business", "t": "technology", "e": "entertainment", "m": "health"}
YNAT_ALIASES = {
    "정치": "politics",
    "세계": "world",
    "경제": "business",
    "IT과학": "technology",
    "스포츠": "sport",
    "생활문화": "lifestyle",
    "사회": "society",
}
# For the topics of each corpus, the one that includes a topic that the corpus lacks.
_FALLBACKS_BY_TOPIC_SET = {
    frozenset(UCI_ALIASES.values()): {"science": "technology", "lifestyle": "entertainment"},
    frozenset(YNAT_ALIASES.values()): {
        "science": "technology",
        "health": "society",
        "entertainment": "lifestyle",
        "weather": "lifestyle",
    },
}
# Two related topics often share the probability, so this is below the threshold of `unsure`.
_MIN_SHOWN_TOPIC_PROBABILITY = 0.4


def is_unsure_news(record: Record) -> bool:
    """Return whether `record` scores all of `NEWS_TOPICS`, and none highly enough to show.

    These topics cover all news, so the text is either very ambiguous or not news.
    """
    return (
        isinstance(record, ClassifiedText)
        and record.unsure
        and all(topic in record.scores for topic in NEWS_TOPICS)
        and max(record.scores.values()) < _MIN_SHOWN_TOPIC_PROBABILITY
    )


def get_topic_fallbacks(model_labels: Iterable[str], gold_labels: Iterable[str]) -> dict[str, str]:
    """Return the gold label under which to score each predicted topic that is finer than the gold.

    The result is empty unless `model_labels` has all of `NEWS_TOPICS`, and `gold_labels` are
    exactly the topics of the News Aggregator or of YNAT.
    """
    if not set(model_labels).issuperset(NEWS_TOPICS):
        return {}
    return _FALLBACKS_BY_TOPIC_SET.get(frozenset(gold_labels), {})
