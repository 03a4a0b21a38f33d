"""Robustness of the built-in models to unusual casing, Unicode, length and language."""

import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

from seqdemo import load
from tests.samples import get_span_labels

KOREAN_SENTENCE = "이수진이 삼성전자에서 제주도로 출장을 갔다."


def predict_span_texts(text, model_name="ner"):
    return [span_text for span_text, _ in get_span_labels(load(model_name)(text))]


def test_entities_are_whole_words():
    text = "Wojciech Szczęsny joined Fiorentina."
    assert predict_span_texts(text) == ["Wojciech Szczęsny", "Fiorentina"]


def test_monetary_amount_is_one_span():
    assert ("$1,250.75", "MONEY") in get_span_labels(load("ner")("It cost $1,250.75 on 3.4.2021."))


@pytest.mark.parametrize("model_name", ["ner", "ner-ko-fine"])
def test_entities_exclude_particles(model_name):
    assert predict_span_texts(KOREAN_SENTENCE, model_name) == ["이수진", "삼성전자", "제주도"]


@pytest.mark.parametrize("convert_case", [str, str.lower, str.upper, str.title])
def test_entities_are_case_insensitive(convert_case):
    result = load("ner")(convert_case("Barack Obama visited Paris"))
    assert get_span_labels(result) == [
        (convert_case("Barack Obama"), "PERSON"),
        (convert_case("Paris"), "GPE"),
    ]


def test_finds_entity_after_3000_words():
    text = "and so the work went on as it had before " * 300 + "until Angela Merkel spoke."
    span = load("ner")(text).spans[-1]
    assert (span.start, span.end, span.label) == (len(text) - 20, len(text) - 7, "PERSON")


def test_offsets_with_emoji_and_unusual_whitespace():
    text = "😀👩‍👩‍👧 Tim\xa0Cook  flew to\tBerlin.\r\n\r\nAngela Merkel waited."
    assert predict_span_texts(text) == ["Tim\xa0Cook", "Berlin", "Angela Merkel"]


def test_offsets_with_compatibility_characters():
    text = "ㅋㅋ ㈜한빛 ３월 … ﬁnal 김민수가 부산에 갔다."
    assert {"３월", "김민수", "부산"} <= set(predict_span_texts(text))
    assert "".join(predict_span_texts(text, "pos")) == text.replace(" ", "")


@pytest.mark.parametrize("model_name", ["ner", "pos"])
def test_decomposed_hangul_matches_composed(model_name):
    decomposed = get_span_labels(load(model_name)(unicodedata.normalize("NFD", KOREAN_SENTENCE)))
    recomposed = [(unicodedata.normalize("NFC", text), label) for text, label in decomposed]
    assert recomposed == get_span_labels(load(model_name)(KOREAN_SENTENCE))


def test_sentences_are_routed_by_language():
    entities = get_span_labels(
        load("ner")("Samsung 이재용 회장이 Seoul에서 말했다. Then Tim Cook replied.")
    )
    assert {("이재용", "PERSON"), ("Seoul", "GPE"), ("Tim Cook", "PERSON")} <= set(entities)


@pytest.mark.parametrize(
    "text", ["東京に行きました。", "ذهبت إلى القاهرة", "12345", "", " \n\t", "?!"]
)
@pytest.mark.parametrize(
    "model_name", ["ner", "ner-ko", "ner-en", "pos", "headlines", "headlines-en"]
)
def test_unsupported_text_has_no_predictions(model_name, text):
    result = load(model_name)(text)
    assert not result.to_dict().get("spans")
    assert result.to_dict().get("label") is None
    assert not text.strip() or "Korean and English" in result.note()


def test_pos_disambiguates_verb_and_noun():
    tags = [span.xpos for span in load("pos")("I can house you in my house.").spans]
    assert tags == "PRP MD VB PRP IN PRP$ NN .".split()


def test_negation_is_contradiction():
    assert load("similarity")("The shop is open.", "The shop is not open.").label == "contradiction"


def test_classifies_misspelled_headline():
    assert load("headlines")("Aple unviels new iphnoe").label == "technology"


def test_concurrent_predictions_match_batch():
    texts = [f"{KOREAN_SENTENCE} Ann paid {amount} dollars." for amount in range(20)]
    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(load("ner"), texts)) == load("ner")(texts)
