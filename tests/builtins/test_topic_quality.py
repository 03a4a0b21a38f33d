"""Prediction quality of `headlines`, on text that is not in its training data."""

from statistics import fmean

import pytest

from seqdemo import load
from seqdemo.data.formats.reading import read_labeled_dataset
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.topics import NEWS_TOPICS
from tests.paths import TEST_SETS_DIRECTORY

NOT_NEWS_PATH = TEST_SETS_DIRECTORY / "not-news.tsv"
# An English and a Korean headline for each topic.
HEADLINES = {
    "politics": (
        "Opposition leader calls for an early election",
        "야당, 총리 해임 건의안 국회 제출",
    ),
    "world": ("Troops cross the border as peace talks collapse", "우크라이나 동부 전선 교전 격화"),
    "business": ("Retailer's profit doubles and its shares jump", "은행 대출금리 석 달째 상승"),
    "technology": ("Messaging app adds encrypted video calls", "새 태블릿 출시…AI 필기 기능 탑재"),
    "science": ("Telescope finds rings around a dwarf planet", "천문학자들, 가장 오래된 별 관측"),
    "health": ("Too much salt raises stroke risk, doctors warn", "고혈압 환자, 겨울철 혈압 관리법"),
    "sport": ("Striker's hat-trick seals the league title", "여자 배구 대표팀, 태국 꺾고 4강"),
    "entertainment": ("Actor joins the cast of a hit sitcom", "인기 걸그룹, 다음 달 신곡으로 컴백"),
    "lifestyle": ("Six cozy soups to cook this winter", "봄에 걷기 좋은 섬 여행지 세 곳"),
    "society": ("Burglar jailed for a string of break-ins", "편의점 강도 20대, 하루 만에 검거"),
    "weather": ("Gales and heavy rain to hit the coast tonight", "내일 아침 영하권 추위…중부 눈"),
}
ARTICLES = {
    "business": (
        "The carmaker reported a sharp fall in quarterly profit on Thursday. Sales in Europe "
        "were weaker than analysts had expected, and higher steel prices cut into its margins. "
        "The company lowered its forecast for the year, and its shares closed 6% down."
    ),
    "sport": (
        "부산이 어제 열린 홈경기에서 인천을 3대 2로 이겼다. 전반에 두 골을 먼저 내줬지만 후반 들어 "
        "교체 선수들이 잇따라 득점했다. 감독은 경기 뒤 선수들이 끝까지 포기하지 않았다고 말했다."
    ),
}


@pytest.mark.parametrize("language_index", [0, 1], ids=["en", "ko"])
def test_each_topic_is_predicted(language_index):
    results = load("headlines")([HEADLINES[topic][language_index] for topic in NEWS_TOPICS])
    assert tuple(result.label for result in results) == NEWS_TOPICS
    assert sum(result.unsure for result in results) <= 1


def test_articles_have_topics():
    results = load("headlines")(list(ARTICLES.values()))
    assert [result.label for result in results if not result.unsure] == list(ARTICLES)


def test_text_that_is_not_news_is_unsure():
    records = read_labeled_dataset(NOT_NEWS_PATH, ReadOptions("classify")).records
    results = load("headlines")([record.text for record in records[::2]])
    assert fmean(result.unsure for result in results) >= 0.9
