"""Offset-preserving normalization, paragraph splitting and language detection."""

import unicodedata

import pytest
from hypothesis import given

from seqdemo.data.language import detect_language, split_by_language
from seqdemo.data.normalization import normalize_text
from tests.samples import awkward_texts


@given(awkward_texts)
def test_normalized_offsets_are_valid_and_sorted(text):
    normalized = normalize_text(text)
    assert len(normalized.text) == len(normalized.starts) == len(normalized.ends)
    offsets = zip(normalized.starts, normalized.ends, strict=True)
    assert all(0 <= start < end <= len(text) for start, end in offsets)
    assert list(normalized.starts) == sorted(normalized.starts)


def test_normalizes_composition_width_and_whitespace():
    normalized = normalize_text(unicodedata.normalize("NFD", "한글") + "\xa0３\u200b월\t’")
    assert normalized.text == "한글 3월 '"
    assert (normalized.starts[1], normalized.ends[1]) == (3, 6)


def test_flags_are_separate_graphemes():
    normalized = normalize_text("🇰🇷" * 30_000 + "🇺")
    assert normalized.starts.tolist() == [index // 2 * 2 for index in range(60_001)]


@pytest.mark.parametrize(
    ("text", "expected_language"),
    [
        ("Samsung 이재용 회장이 Seoul에서 말했다.", "ko"),
        ("Tim Cook met 이재용 at the plant.", "en"),
        ("東京でiPhoneを買いました", None),
        ("مرحبا", None),
        ("12345", None),
    ],
)
def test_detect_language(text, expected_language):
    assert detect_language(text) == expected_language


def test_language_segments_end_at_sentence_boundaries():
    assert split_by_language("1. Dr. 김은 U.S. 정부와 만났다. Then he left. 42") == [
        ("ko", "1. Dr. 김은 U.S. 정부와 만났다. "),
        ("en", "Then he left. 42"),
    ]


def test_list_number_joins_segment_of_its_line():
    assert split_by_language("1. Cut it\n2. 끓이기") == [("en", "1. Cut it\n"), ("ko", "2. 끓이기")]


@given(awkward_texts)
def test_language_segments_concatenate_to_text(text):
    assert "".join(segment for _, segment in split_by_language(text)) in (text, "")
