"""The built-in models on real documents: wrapped lines, addresses, lists and long pairs."""

import textwrap

import pytest

from seqdemo import load
from seqdemo.data.entity_types import STANDARD_TYPES, get_canonical_type
from tests.samples import get_span_labels

MAIL = (
    "Next week we will have a visit from Laura Bennett, who is flying in from Los Angeles with "
    "two partners of Morgan Stanley and will then go on to Hong Kong."
)
REPORT_SENTENCES = [
    "The city council met on Tuesday to discuss the budget for next year.",
    "Several residents complained about the state of the roads.",
    "The new library is open on Sundays.",
    "A local bakery donated bread to the school fair.",
    "Heavy rain flooded two streets near the harbor.",
    "The mayor promised to hire more bus drivers.",
]
KOREAN_REPORT_SENTENCES = [
    "시의회는 화요일에 내년 예산을 논의했다.",
    "여러 주민이 도로 상태에 불만을 나타냈다.",
    "새 도서관은 일요일에도 문을 연다.",
    "동네 빵집이 학교 축제에 빵을 기부했다.",
    "폭우로 항구 근처의 도로 두 곳이 물에 잠겼다.",
    "시장은 버스 기사를 더 뽑겠다고 약속했다.",
]


def predict_spans(model_name, text):
    return get_span_labels(load(model_name)(text))


def remove_layout(spans):
    return [("".join(text.replace(">", "").split()), label) for text, label in spans]


@pytest.mark.parametrize("model_name", ["ner", "ner-en", "pos"])
@pytest.mark.parametrize("width", [41, 50, 78])
@pytest.mark.parametrize("line_break", ["\n", "\r\n  "])
def test_wrapped_mail_is_tagged_as_unwrapped(model_name, width, line_break):
    text = line_break.join(textwrap.wrap(MAIL, width))
    result = load(model_name)(text)
    assert result.text == text
    assert remove_layout(get_span_labels(result)) == remove_layout(predict_spans(model_name, MAIL))


@pytest.mark.parametrize("model_name", ["ner", "ner-ko-fine", "pos"])
def test_korean_wrapped_inside_words_is_tagged_as_unwrapped(model_name):
    text = (
        "지난달 새로 입사한 김민\n수 과장은 어제 오후 삼성전\n"
        "자에서 회의를 마치고 제주\n도로 떠났다."
    )
    expected = predict_spans(model_name, text.replace("\n", ""))
    assert remove_layout(predict_spans(model_name, text)) == remove_layout(expected)


def test_wrapped_latin_line_stays_in_korean_sentence():
    text = (
        "김민수 과장은 어제 오후 회의에서 만난\nMorgan Stanley Asia Limited Seoul\n"
        "지점의 직원들과 함께 부산으로 떠났다."
    )
    assert load("ner-ko-18")(text).note() is None
    assert predict_spans("ner", text) == predict_spans("ner-ko-18", text)


def test_hyphenated_word_is_one_word_but_compound_is_not():
    words = [
        word for word, _ in predict_spans("pos", "We need infor-\nmation on the long-\nterm plan.")
    ]
    assert words == ["We", "need", "infor-\nmation", "on", "the", "long", "-", "term", "plan", "."]


@pytest.mark.parametrize(
    "names", [["Laura Bennett", "Tom Hardy", "Maria Lopez"], ["김민수", "이영희", "박지성"]]
)
def test_name_list_has_one_entity_per_line(names):
    assert [name for name, _ in predict_spans("ner", "\n".join(names))] == names


@pytest.mark.parametrize("address", ["https://www.samsung.com/seoul/2024/03", "tim.cook@apple.com"])
@pytest.mark.parametrize(
    ("template", "name"),
    [
        ("김민수는 {} 주소를 썼다.", "김민수"),
        ("김민수는 {}으로 보냈다.", "김민수"),
        ("Ann Lee uses {}.", "Ann Lee"),
    ],
)
def test_address_is_one_word_and_one_entity(address, template, name):
    text = template.format(address)
    assert [entity for entity, _ in predict_spans("ner", text)] == [name, address]
    assert dict(predict_spans("pos", text))[address] in ("NOUN", "PROPN", "SYM", "X")


@pytest.mark.parametrize(
    ("text", "expected_entities"),
    [
        ("1. 채소 씻기\n2. 국물 내기", []),
        ("1) 채소 씻기 2) 양파 3개 넣기", ["3개"]),
        ("1. Wash the leeks\n2. 국물 내기\n3. Call Ann Lee", ["Ann Lee"]),
    ],
)
def test_list_numbers_are_not_entities(text, expected_entities):
    assert [entity for entity, _ in predict_spans("ner", text)] == expected_entities


def test_standard_types_are_those_of_builtin_taggers():
    labels = load("ner-en").card.labels + load("ner-ko-fine").card.labels
    assert set(map(get_canonical_type, labels)) == STANDARD_TYPES


@pytest.mark.parametrize(
    ("sentences", "phrase", "negated_phrase"),
    [
        (REPORT_SENTENCES, "is open", "is not open"),
        (KOREAN_REPORT_SENTENCES, "연다", "열지 않는다"),
    ],
)
def test_long_premise_entails_own_sentence_and_contradicts_negation(
    sentences, phrase, negated_phrase
):
    premise = " ".join(sentences[:2] * 8 + sentences + sentences[3:] * 8)
    hypotheses = [sentences[2], premise, premise.replace(phrase, negated_phrase)]
    results = load("similarity")([(premise, hypothesis) for hypothesis in hypotheses])
    assert [result.label for result in results] == ["entailment", "entailment", "contradiction"]


@pytest.mark.parametrize(
    ("hypothesis", "expected_label"),
    [
        ("There was a downpour.", "entailment"),
        ("The library is closed on Sundays.", "contradiction"),
        ("The mayor has two children.", "neutral"),
    ],
)
def test_long_premise_with_reworded_hypothesis(hypothesis, expected_label):
    assert load("similarity")(" ".join(REPORT_SENTENCES), hypothesis).label == expected_label


@pytest.mark.parametrize("text", ["雨が降っています。", "東京でiPhoneを買いました", "12345"])
def test_unsupported_pair_has_note_and_no_prediction(text):
    result = load("similarity")(text, text)
    assert (result.similarity, result.label, result.scores) == (None, None, {})
    assert "Korean and English" in result.note()


@pytest.mark.parametrize("model_name", ["ner-en", "pos", "headlines-en"])
def test_japanese_with_latin_name_has_note_and_no_prediction(model_name):
    result = load(model_name)("東京でiPhoneを買いました")
    assert not result.to_dict().get("spans")
    assert result.to_dict().get("label") is None
    assert "Korean and English" in result.note()
