"""Joining of hard-wrapped lines, and the layouts whose lines must stay apart."""

import textwrap
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqdemo.data.line_wrapping import crosses_hard_break, unwrap_lines
from seqdemo.data.normalization import find_paragraphs, normalize_text
from seqdemo.data.records import Span, TaggedText
from seqdemo.data.span_editing import find_enclosing_sentence, locate_phrase
from tests.samples import awkward_texts

ENGLISH = (
    "The board of Northern Rail met Gov. Maria Lopez in New Haven on May 15. She asked the "
    "United States Senate for a long-term plan, and Peter Van Dyke of Bank Street agreed to it."
)
KOREAN = (
    "지난주 한빛전자 대표가 부산에서 열린 회의에 참석했다. 그는 내년부터 공장을 옮기겠다고 밝혔다."
)


def get_paragraphs(text):
    unwrapped = unwrap_lines(text)
    return [normalize_text(unwrapped[start:end]).text for start, end in find_paragraphs(unwrapped)]


@pytest.mark.parametrize("width", range(24, 90, 5))
@pytest.mark.parametrize(("prefix", "newline"), [("", "\n"), ("> > ", "\r\n"), ("  ", " \r")])
def test_wrapped_english_is_one_paragraph(width, prefix, newline):
    text = (newline + prefix).join(textwrap.wrap(ENGLISH, width))
    assert get_paragraphs(prefix + text) == [prefix.lstrip() + ENGLISH]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("width", [16, 20, 26, 40])
def test_korean_wrapped_at_spaces_keeps_spaces(width, form):
    assert get_paragraphs(unicodedata.normalize(form, textwrap.fill(KOREAN, width))) == [KOREAN]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_korean_wrapped_inside_words_is_joined_without_spaces(form):
    text = (
        "지난주 한빛전자 대표가 부\n산에서 열린 회의에 참석했\n"
        "다. 그는 내년부터 공장을\n옮기겠다고 밝혔다."
    )
    assert get_paragraphs(unicodedata.normalize(form, text)) == [KOREAN]


@pytest.mark.parametrize(
    "lines",
    [
        ["Maria Lopez", "Peter van Dyke", "Ann Lee", "Martin King Jr."],
        ["maria lopez", "peter dyke", "ann lee"],
        ["Guests:", "Maria Lopez", "Bank of England", "Thanks for coming."],
        ["김민수 부장", "이영희 과장", "박지은", "감사합니다."],
        ["Best regards,", "Ann Lee", "Head of Sales", "Northern Rail Ltd.", "ann@example.com"],
        ["Oil prices fall again in Texas", "Lopez wins the vote in Ohio", "Apple opens a store"],
        ["국제 유가 사흘째 하락세 이어져", "프로야구 내일 전국에서 개막", "한빛전자 새 공장 착공"],
        ["From: Ann Lee and the team", "Subject: Visit to the plant."],
        ["1. Wash and cut all the onions", "2. Boil them in a large pot."],
        ["가. 양파를 깨끗이 씻어서 썬 다음", "나. 큰 냄비에 넣고 끓인다."],
        ["- wash and cut all the onions", "- boil them in a large pot."],
        ["Ann Lee\tleaves for Oslo", "Bob Ray\tstays in Rome."],
        ["> Can you come and see Ann", "Yes, and I will bring Bob."],
        ["Notes from the visit", "The board of Northern Rail met the governor in New Haven today."],
    ],
)
def test_list_lines_stay_apart(lines):
    assert unwrap_lines("\n".join(lines)) == "\u2029".join(lines)


def test_mail_without_blank_lines_keeps_greeting_and_signature():
    text = "\n".join(["Hi Tom,", textwrap.fill(ENGLISH, 70), "Best,", "Ann Lee", "Northern Rail"])
    assert get_paragraphs(text) == ["Hi Tom,", ENGLISH, "Best,", "Ann Lee", "Northern Rail"]


@pytest.mark.parametrize("sentence_count", [1, 4])
def test_korean_headline_stays_apart_from_its_article(sentence_count):
    sentence = "가온전자가 1조 2000억 원을 투자해 울산에 배터리 공장을 짓는다고 밝혔다."
    article = "가온전자, 울산에 배터리 공장 짓는다\n" + " ".join(sentence_count * [sentence])
    assert get_paragraphs(article) == article.splitlines()


def test_lowercase_line_continues_paragraph():
    text = "Title\r\nShe went to\r\nthe shop.\n\nlater"
    assert get_paragraphs(text) == ["Title", "She went to the shop.", "later"]


@given(st.lists(awkward_texts | st.sampled_from([ENGLISH[:40], KOREAN, "> and so."]), max_size=6))
def test_unwrapping_keeps_offsets_and_is_idempotent(lines):
    text = "\n".join(lines)
    unwrapped = unwrap_lines(text)
    assert unwrap_lines(unwrapped) == unwrapped
    for original, replacement in zip(text, unwrapped, strict=True):
        assert original == replacement or original.isspace() or original == ">"


def test_only_hard_break_is_crossed():
    text = "We had a long talk with Maria\nLopez about the new plant.\nAnn Lee\nBob Ray"
    assert not crosses_hard_break(text, text.index("Maria"), text.index(" about"))
    assert crosses_hard_break(text, text.index("Ann"), len(text))


def test_locates_phrase_across_quoted_break():
    text = "> We had a long talk with Maria\n> Lopez about the new plant."
    assert locate_phrase(text, "Maria Lopez", 0, []) == (text.index("Maria"), text.index(" about"))


@pytest.mark.parametrize("width", range(24, 90, 5))
def test_enclosing_sentence_is_unwrapped_as_in_its_context(width):
    text = textwrap.fill(ENGLISH, width)
    span = Span(text.index("United"), text.index("Senate") + len("Senate"), "ORG")
    start, end = find_enclosing_sentence(TaggedText(text, [span]), span.start, span.end)
    assert get_paragraphs(text[start:end]) in ([ENGLISH], [ENGLISH[ENGLISH.index("She") :]])
