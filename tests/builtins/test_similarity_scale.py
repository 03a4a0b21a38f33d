"""The scale of the built-in similarity score, on sentences written for these tests."""

from itertools import pairwise
from statistics import fmean

import pytest

from seqdemo import load
from seqdemo.data.records import DUPLICATE_THRESHOLD, SentencePair
from seqdemo.i18n import get_translator
from seqdemo.inference.record_rendering import render_pair

TRANSLATIONS = [
    (
        "폭설로 오늘 아침 항공편 절반이 취소됐다.",
        "Heavy snow cancelled half of this morning's flights.",
    ),
    ("영수증이 없으면 환불해 드릴 수 없습니다.", "We can't give you a refund without a receipt."),
    (
        "할머니는 매년 가을 직접 김치를 담그신다.",
        "My grandmother makes her own kimchi every autumn.",
    ),
    (
        "연구진은 잠이 부족하면 기억력이 떨어진다는 사실을 밝혀냈다.",
        "The researchers found that a lack of sleep impairs memory.",
    ),
    (
        "시의회는 낡은 다리를 철거하기로 했다.",
        "The city council decided to demolish the old bridge.",
    ),
]
PARAPHRASES = [
    ("내일 회의 몇 시에 시작해?", "내일 회의 시작 시간을 알려 주세요."),
    ("나갈 때 거실 불 좀 꺼 줘.", "외출하실 때는 거실 조명을 꺼 주세요."),
    ("이번 주말에 비가 올까요?", "이번 주말에 비 오는지 알려줘."),
    ("배송이 언제 되는지 궁금합니다.", "택배 언제 도착하나요?"),
    ("비밀번호를 잊어버렸어요.", "비밀번호가 기억나지 않습니다."),
]
CROSS_LINGUAL_CONTRADICTIONS = [
    ("박물관은 월요일에 문을 연다.", "The museum does not open on Mondays."),
    ("The team scored three goals.", "그 팀은 다섯 골을 넣었다."),
    ("She did not sign the contract.", "그녀는 계약서에 서명했다."),
    ("약을 하루 세 번 드세요.", "Take the medicine once a day."),
]


def compute_scores(pairs):
    return [pair.similarity for pair in load("similarity").get_embedder().predict(pairs)]


def test_translations_are_close_and_entailed():
    results = load("similarity")(TRANSLATIONS)
    assert fmean(pair.similarity for pair in results) >= 3.9
    assert {pair.label for pair in results} == {"entailment"}


def test_paraphrases_are_close():
    assert fmean(compute_scores(PARAPHRASES)) >= 3.7


@pytest.mark.parametrize("pairs", [TRANSLATIONS, PARAPHRASES])
def test_unrelated_pairs_score_under_one(pairs):
    assert fmean(compute_scores([(left[0], right[1]) for left, right in pairwise(pairs)])) < 1


def test_cross_lingual_contradictions():
    """The first pair is a known error of the entailment network."""
    results = load("similarity")(CROSS_LINGUAL_CONTRADICTIONS)
    assert max(pair.similarity for pair in results) < DUPLICATE_THRESHOLD
    assert {pair.label for pair in results[1:]} == {"contradiction"}


def test_verdict_of_low_scoring_entailment():
    html = render_pair(SentencePair("a", "b", 0.5, "entailment"), get_translator("en"))
    assert "follows from the first" in html
    assert "little" not in html
