"""The tag of a Korean word's content morpheme, and word boundaries in unspaced text."""

import pytest

from seqdemo.data.morphology import analyze_morphemes
from seqdemo.tasks.content_morphemes import find_unspaced_word_starts, get_content_tag


@pytest.mark.parametrize(
    ("analysis", "expected"),
    [
        ("한강/NNP 에서/JKB", "PROPN"),
        ("친구/NNG 와/JKB", "NOUN"),
        ("공부/NNG 하/XSV 었/EP 다/EF", "VERB"),
        ("깨끗/XR 하/XSA ㄴ/ETM", "ADJ"),
        ("깨끗/XR 히/XSA", "ADV"),
        ("학생/NNG 이/VCP 다/EF", "NOUN"),
        ("먹/VV 어/EC 보/VX 다/EF", "VERB"),
        ("우리/NP 들/XSN 의/JKG", "PRON"),
        ("3/SN 명/NNB 이/JKS", "NOUN"),
        ("500/SN 억/NR", "NUM"),
        ("KTX/SL 를/JKO", "PROPN"),
        ("5/SN GB/SL", "NOUN"),
        ("에서/JKB", "ADP"),
        ("이/VCP 다/EF", "AUX"),
        ("?/SF", "PUNCT"),
        ("뷁/NA", "X"),
    ],
)
def test_content_tag(analysis, expected):
    assert get_content_tag(tuple(tuple(pair.split("/")) for pair in analysis.split())) == expected


@pytest.mark.parametrize(
    "expected",
    ["나는 학교에 갔다가 너무 배고파서 밥 먹었어", "못했다", "먹어보았는데", "대한상공회의소에서"],
)
def test_unspaced_text_is_split_into_words(expected):
    text = expected.replace(" ", "")
    starts = [0, *find_unspaced_word_starts(text, analyze_morphemes([text])[0])]
    words = [text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    assert words == expected.split()
