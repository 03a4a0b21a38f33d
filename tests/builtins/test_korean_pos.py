"""The built-in Korean tagger that tags a word by its content morpheme."""

import seqdemo
from seqdemo.i18n import get_translator
from seqdemo.inference.word_rendering import render_sentences
from seqdemo.models.registry import load_artifact
from seqdemo.models.serialization import read_artifact, write_artifact


def test_korean_words_take_their_content_tag():
    result = seqdemo.load("pos")("저녁에 동생과 부산에서 운동했다. 고양이가생선을먹는다")
    tags = {result.text[span.start : span.end]: span.label for span in result.spans}
    assert tags == {
        "저녁에": "NOUN",
        "동생과": "NOUN",
        "부산에서": "PROPN",
        "운동했다": "VERB",
        ".": "PUNCT",
        "고양이가": "NOUN",
        "생선을": "NOUN",
        "먹는다": "VERB",
    }
    html = render_sentences(result.record, get_translator("ko"))
    assert ">생선<small>명사</small>" in html
    assert ">을<small>조사</small>" in html
    assert "JKB" not in html


def test_copy_of_shared_weights_is_self_contained(tmp_path):
    write_artifact(load_artifact("pos-ko-content"), tmp_path / "copy")
    assert "pos-ko" not in (tmp_path / "copy/card.json").read_text().replace("pos-ko-content", "")
    expected = load_artifact("pos-ko").weights["main"].keys()
    assert read_artifact(tmp_path / "copy").weights["main"].keys() == expected
