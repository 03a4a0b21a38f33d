"""The page's examples show what their titles promise, with the default models."""

import json
import re

import pytest

from seqdemo import load
from seqdemo.data.topics import is_unsure_news
from seqdemo.inference.overview.analysis import OverviewModels, analyze_text
from seqdemo.paths import ASSETS_DIRECTORY
from tests.paths import PROJECT_DIRECTORY

EXAMPLES = json.loads((ASSETS_DIRECTORY / "examples.json").read_bytes())
# The topic or None for no news, the counts of two names, and one of the first three key words.
OVERVIEWS = {
    "배터리 공장": ("business", {"가온전자": 3, "박서연": 2}, "전고체 배터리"),
    "야구": ("sport", {"김도윤": 4, "이준서": 2}, "끝내기 홈런"),
    "Battery plant": ("business", {"Norvane": 3, "Laura Chen": 2}, "solid-state batteries"),
    "Marathon": ("sport", {"Amara Okoye": 4, "Hana Sato": 2}, "course record"),
    "한국어 + English": ("weather", {"부산": 1, "Busan": 1}, "typhoon"),
    "Not news": (None, {"Kevin Park": 2, "Maria": 1}, "slides"),
}
ENTITIES = {
    "회사 소식": "박서연/PERSON, 3월 12일/DATE, 오후 2시/TIME, 부산/GPE, 현대자동차/ORG, "
    "500억 원/MONEY, Friday/DATE, Daniel Okafor/PERSON, Microsoft/ORG, Seattle/GPE, Seoul/GPE, "
    "$40 million/MONEY",
    "역사": "윤동주/PERSON, 1942년/DATE, 일본/GPE, 도쿄/GPE, 교토/GPE",
    "메신저": "민지/PERSON, 내일/DATE, 7시/TIME, 강남역/FAC, 준호/PERSON",
    "Business mail": "Maria/PERSON, Siemens/ORG, Toronto/GPE, May 4/DATE, 9:30 am/TIME, "
    "Kevin Park/PERSON, kevin@example.com/EMAIL, 15%/PERCENT",
    "History": "Marie Curie/PERSON, Warsaw/GPE, Paris/GPE, 1891/DATE, University of Paris/ORG, "
    "almost 30 years/DATE",
    "lower case": "sarah connor/PERSON, google/ORG, new york/GPE, last week/DATE",
}
WORD_TAGS = {
    "일상": "한강에서/PROPN 자전거를/NOUN 탔다/VERB 정말/ADV 좋았어요/ADJ",
    "같은 글자, 다른 품사": "나는/PRON 나는/VERB 새를/NOUN",
    "One word, two roles": "book/VERB book/NOUN 'll/AUX",
    "News": "Dr./PROPN 's/PART n't/PART charge/VERB",
}
# The label, and the range of the score.
PAIRS = {
    "비슷한 말": ("entailment", 3.5, 5),
    "반대말": ("contradiction", 0, 3),
    "Same meaning": ("entailment", 4, 5),
    "One way only": ("entailment", 2, 4),
    "Opposites": ("contradiction", 2, 4),
    "한국어 + English": ("entailment", 4, 5),
}
TOPICS = {
    "경제": ["business"],
    "여러 제목": ["politics", "sport", "technology", "weather", "entertainment", None],
    "Health": ["health"],
    "Several headlines": ["business", "technology", "entertainment", "science", "sport", None],
}


def parametrize_examples(tab):
    return pytest.mark.parametrize(
        ("title", "texts"), [(example["title"], example["texts"]) for example in EXAMPLES[tab]]
    )


def list_labeled_texts(result):
    return [f"{result.text[span.start : span.end]}/{span.label}" for span in result.spans]


def get_shown_topic(record):
    if is_unsure_news(record):
        return None
    return f"{record.label} (unsure)" if record.unsure else record.label


@parametrize_examples("overview")
def test_overview_example(title, texts):
    topic, name_counts, keyword = OVERVIEWS[title]
    *_, overview = analyze_text(texts[0], OverviewModels(*map(load, ("headlines", "ner", "pos"))))
    assert get_shown_topic(overview.topic) == topic
    assert name_counts.items() <= {(row.name, row.mention_count) for row in overview.mentions}
    assert keyword in [text for text, _ in overview.keywords[:3]]


@parametrize_examples("entities")
def test_entities_example(title, texts):
    assert ", ".join(list_labeled_texts(load("ner")(texts[0]))) == ENTITIES[title]


@parametrize_examples("pos")
def test_pos_example(title, texts):
    assert set(WORD_TAGS[title].split()) <= set(list_labeled_texts(load("pos")(texts[0])))


@parametrize_examples("similarity")
def test_similarity_example(title, texts):
    label, min_score, max_score = PAIRS[title]
    result = load("similarity")(*texts)
    assert result.label == label
    assert min_score <= result.similarity <= max_score


@parametrize_examples("headlines")
def test_headlines_example(title, texts):
    results = load("headlines")(texts[0].splitlines())
    assert [get_shown_topic(result.record) for result in results] == TOPICS[title]


def test_examples_are_not_training_rows():
    paths = (PROJECT_DIRECTORY / "recipes/written").glob("*.tsv")
    rows = "".join(path.read_text("utf-8") for path in paths)
    rows = re.sub(r"<|:\w+>", "", rows)  # the markup of entities
    # Other lines, such as "Thanks,", are too short to belong to any one text.
    lines = {
        line
        for examples in EXAMPLES.values()
        for example in examples
        for line in "\n".join(example["texts"]).splitlines()
        if len(line) > 12
    }
    assert [line for line in lines if line in rows] == []
