"""Prediction quality of the built-in models, on sentences written for these tests."""

from dataclasses import replace
from itertools import permutations
from statistics import fmean

import pytest

from seqdemo import load
from seqdemo.data.formats.reading import read_labeled_dataset
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.records import SentencePair
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.evaluation.evaluator import evaluate_model
from seqdemo.inference.loading import load_uncached_predictor
from seqdemo.inference.model import Model
from seqdemo.models.engines.factory import create_reference_engine
from seqdemo.models.registry import list_built_in_models, load_artifact
from seqdemo.tasks.registry import create_predictor
from tests.engines import FAST_ENGINES
from tests.paths import TEST_SETS_DIRECTORY
from tests.samples import get_span_labels

MIN_CONFIDENT_SCORE = 0.7
MAX_SIMILARITY_ERROR = 0.15  # between engines, on the 0–5 scale
KOREAN_TEXTS = [
    "최유리 교수는 2019년 5월 서울대학교에서 학생 30명을 가르쳤다.",
    "네이버는 내일 오전 10시 판교에서 새 서비스를 공개한다.",
    "프랑스 대통령이 지난주 일본을 방문해 총리와 회담했다.",
    "프로야구 두산, 연장 접전 끝에 5연승",
    "코스피 외국인 매도에 2% 하락 마감",
]
ENGLISH_TEXTS = [
    "Laura Chen joined Intel in March 2018 after six years in Dublin.",
    "The city council approved a $3 million budget on Tuesday.",
    "Researchers at Oxford University tested the vaccine on 400 adults.",
    "Pop star announces a world tour and a new album",
    "Central bank raises interest rates as inflation climbs",
]
ENTAILMENT_EXAMPLES = [
    ("아이들이 공원에서 축구를 하고 있다.", "아이들이 밖에서 놀고 있다.", "entailment"),
    ("방이 넓고 조용했어요.", "방이 좁고 시끄러웠어요.", "contradiction"),
    ("그는 어제 책을 샀다.", "그는 어제 동생에게 줄 소설책을 샀다.", "neutral"),
    ("Two dogs are running on a beach.", "Animals are outdoors.", "entailment"),
    ("A woman is reading.", "A woman is reading a letter from her son.", "neutral"),
    ("고양이가 소파에서 자고 있다.", "A cat is sleeping.", "entailment"),
    ("A man is playing the piano.", "남자가 수영을 하고 있다.", "contradiction"),
]


def test_korean_entities():
    assert get_span_labels(load("ner-ko")(KOREAN_TEXTS[0])) == [
        ("최유리", "PS"),
        ("2019년 5월", "DT"),
        ("서울대학교", "OG"),
        ("30명", "QT"),
    ]
    assert {("최유리", "PER"), ("교수", "CVL"), ("30명", "NUM")} <= set(
        get_span_labels(load("ner-ko-fine")(KOREAN_TEXTS[0]))
    )


def test_english_entities():
    assert get_span_labels(load("ner-en")(ENGLISH_TEXTS[0])) == [
        ("Laura Chen", "PERSON"),
        ("Intel", "ORG"),
        ("March 2018", "DATE"),
        ("six years", "DATE"),
        ("Dublin", "GPE"),
    ]


def test_korean_name_in_english_sentence():
    spans = get_span_labels(load("ner")("Our guest was 김하늘, who joined Intel last year."))
    assert spans[:2] == [("김하늘", "PERSON"), ("Intel", "ORG")]


def test_hangul_in_english_text_uses_korean_tagger():
    texts = [
        "It rained. 😀 Then Choi Yu-ri (최유리) ordered some 비빔밥 and wrote to 기아자동차.",
        "Laura Chen stayed at home.",
        "비가 왔다. I left my new phone from LG유플러스 on the train to 대구.",
    ]
    assert [get_span_labels(result) for result in load("ner")(texts)] == [
        [("Choi Yu-ri", "PERSON"), ("최유리", "PERSON"), ("기아자동차", "ORG")],
        [("Laura Chen", "PERSON")],
        [("LG유플러스", "ORG"), ("대구", "GPE")],
    ]


def test_pos_segments_sentences_and_words():
    result = load("pos")("Dr. Lee didn’t pay $3.50. She left!")
    assert [word for word, _ in get_span_labels(result)] == [
        "Dr.",
        "Lee",
        "did",
        "n’t",
        "pay",
        "$",
        "3.50",
        ".",
        "She",
        "left",
        "!",
    ]
    assert result.sentences == [(0, 25), (26, 35)]


def test_korean_words_have_morphemes():
    record = load("pos")("아이가 밥을 먹었다. 비가 온다.").to_dict()
    assert len(record["sentences"]) == 2
    verb = record["spans"][2]
    assert (verb["text"], verb["label"], verb["xpos"]) == ("먹었다", "VERB", "VV+EP+EF")
    assert verb["morphemes"][0] == {"form": "먹", "tag": "VV"}


def test_headline_topics():
    results = load("headlines")(KOREAN_TEXTS[3:] + ENGLISH_TEXTS[3:])
    assert [result.label for result in results] == [
        "sport",
        "business",
        "entertainment",
        "business",
    ]


@pytest.mark.parametrize("model_name", ["ner-en", "ner-ko", "headlines-en", "headlines-ko"])
def test_out_of_domain_score(model_name):
    model = load(model_name)
    path = TEST_SETS_DIRECTORY / f"{model_name}.tsv"
    gold = read_labeled_dataset(path, ReadOptions(model.card.task)).records
    assert evaluate_model(model, gold).main_score > 92.5


def test_off_topic_headlines_are_unsure():
    with (TEST_SETS_DIRECTORY / "headline-subjects.tsv").open(encoding="utf-8") as file:
        rows = [line.rstrip().split("\t") for line in file][1:]
    model = load("headlines-en")
    off_topic = model([text for topic, text in rows if topic not in model.card.labels])
    on_topic = model([text for topic, text in rows if topic in model.card.labels])
    assert fmean(result.unsure for result in off_topic) >= 0.7
    assert fmean(result.unsure for result in on_topic) <= 0.15
    assert sum(on_topic[0].scores.values()) == pytest.approx(1, abs=1e-4)


def test_zero_shot_classification():
    texts = [
        "Heavy snow is expected tonight",
        "축구 대표팀, 결승전에서 승리",
        "How to bake soft bread",
    ]
    labels = ["weather", "스포츠", "cooking"]
    assert [result.label for result in load("headlines", labels)(texts)] == labels


def test_abstract_sections():
    text = (
        "Street maps are costly to keep up to date. In this paper we aim to draw them from bus "
        "routes alone. We cluster the traces and join the clusters with a graph network. "
        "Experiments in three cities show that our maps have 20% fewer errors."
    )
    labels = [label for _, label in get_span_labels(load("sections-en")(text))]
    assert labels == ["background", "objective", "method", "result"]


def test_entailment_accuracy():
    gold = [
        SentencePair(premise, hypothesis, label=label)
        for premise, hypothesis, label in ENTAILMENT_EXAMPLES
    ]
    assert evaluate_model(load("similarity"), gold).scores["accuracy"] > 80


def test_unrelated_sentences_are_neutral():
    pairs = [*permutations(ENGLISH_TEXTS[:3], 2), *permutations(KOREAN_TEXTS[:3], 2)]
    assert [pair.label for pair in load("similarity")(pairs)].count("neutral") >= len(pairs) - 1


def test_cross_lingual_similarity():
    translation, unrelated = load("similarity")(
        [
            ("기차가 늦게 도착했다.", "The train arrived late."),
            ("기차가 늦게 도착했다.", "I like apples."),
        ]
    )
    assert translation.similarity > 4
    assert unrelated.similarity < 1.5


@pytest.mark.parametrize("engine_factory", FAST_ENGINES)
@pytest.mark.parametrize("model_name", list_built_in_models())
def test_fast_engine_matches_reference_engine(model_name, engine_factory):
    """Rounding may flip low-confidence spans; `benchmarks.accuracy --plain` measures the cost."""
    artifact = load_artifact(model_name)
    task_spec = TASK_SPECS[artifact.card.task]
    if task_spec.takes_pairs:
        inputs = [(premise, hypothesis) for premise, hypothesis, _ in ENTAILMENT_EXAMPLES]
    else:
        inputs = KOREAN_TEXTS if "ko" in model_name else ENGLISH_TEXTS
    expected_records = create_predictor(artifact, create_reference_engine).predict(inputs)
    predictor = load_uncached_predictor(model_name, engine_factory)

    if task_spec.has_entities:
        for expected, actual in zip(expected_records, predictor.predict(inputs), strict=True):
            assert get_confident_entities(expected) <= set(get_span_labels(actual))
            assert get_confident_entities(actual) <= set(get_span_labels(expected))
        assert any(record.spans for record in expected_records)
    else:
        assert evaluate_model(Model(predictor), expected_records).main_score >= 99.5
    if task_spec.takes_pairs:  # the main score covers only the entailment label
        similarities = [pair.similarity for pair in predictor.predict(inputs)]
        expected_similarities = [pair.similarity for pair in expected_records]
        assert None not in expected_similarities
        assert similarities == pytest.approx(expected_similarities, abs=MAX_SIMILARITY_ERROR)


def get_confident_entities(record):
    spans = [span for span in record.spans if span.score >= MIN_CONFIDENT_SCORE]
    return set(get_span_labels(replace(record, spans=spans)))
