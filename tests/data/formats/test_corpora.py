"""Reading the token-level layouts of published corpora, and writing valid CoNLL-U."""

import re
import unicodedata

import pytest

from seqdemo.data.formats.inline_spans import parse_inline_spans
from seqdemo.data.formats.reading import read_labeled_dataset
from seqdemo.data.formats.registry import write_rows
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.records import Span, TaggedText, parse_record
from tests.samples import get_span_labels

TEXTS = ["김 민수 왔다", "부산 좋다"]
SPANS = [[("김 민수", "PS")], [("부산", "LC")]]
WORD_LINES = "김\tB-PS\n민수\tI-PS\n왔다\tO\n\n부산\tB-LC\n좋다\tO\n"
CORPORA = {
    "words.tsv": WORD_LINES,
    "words.txt": WORD_LINES.replace("\t", " "),
    "words.testa": WORD_LINES.replace("\t", " NN "),
    "header.tsv": f"word\ttag\n{WORD_LINES}",
    "bare-i.txt": WORD_LINES.replace("I-PS", "I"),
    "klue.tsv": "## 컬럼명 : CHAR\tNE_TAG\n## id-0\t<김 민수:PS> 왔다\n"
    "김\tB-PS\n \tI-PS\n민\tI-PS\n수\tI-PS\n \tO\n왔\tO\n다\tO\n\n"
    "## id-1\t<부산:LC> 좋다\n부\tB-LC\n산\tI-LC\n \tO\n좋\tO\n다\tO\n",
    "kmounlp.txt": "## 1\n## 김 민수 왔다\n## <김 민수:PS> 왔다\n"
    "김\t김\tNNP\tB-PS\n_\t_\t_\tI-PS\n민수\t민수\tNNP\tI-PS\n_\t_\t_\tO\n"
    "왔\t오+았\tVV+EP\tO\n다\t다\tEF\tO\n\n"
    "부산\t부산\tNNP\tB-LC\n_\t_\t_\tO\n좋\t좋\tVA\tO\n다\t다\tEF\tO\n",
    "kobert.tsv": "김 민수 왔다\tPS-B PS-I O\n부산 좋다\tLC-B O\n",
    "kobert-header.csv": "text,labels\n김 민수 왔다,B-PS I-PS O\n부산 좋다,B-LC O\n",
    "first-id.csv": "Sentence #,Word,POS,Tag\nSentence: 1,김,N,B-PS\n,민수,N,I-PS\n,왔다,V,O\n"
    "Sentence: 2,부산,N,B-LC\n,좋다,V,O\n",
    "every-id.csv": "sentence_id,words,labels\n0,김,B-PS\n0,민수,I-PS\n0,왔다,O\n"
    "1,부산,B-LC\n1,좋다,O\n",
}
KOREAN_WORDS = TaggedText(
    "비가 + 왔다",
    [
        Span(0, 2, "NOUN", xpos="NNG+JKS", morphemes=(("비", "NNG"), ("가", "JKS"))),
        Span(3, 4, "SYM", xpos="SW", morphemes=(("+", "SW"),)),
        Span(5, 7, "VERB", xpos="VV+EF", morphemes=(("오", "VV"), ("았다", "EF"))),
    ],
    [(0, 7)],
)


@pytest.mark.parametrize(("filename", "content"), CORPORA.items(), ids=CORPORA)
def test_corpora_yield_same_records_and_texts(read_gold, read_inputs, filename, content):
    records = read_gold(filename, content).records
    assert [record.text for record in records] == TEXTS
    assert [*map(get_span_labels, records)] == SPANS
    assert read_inputs(filename, content) == TEXTS


@pytest.mark.parametrize(
    ("filename", "content", "expected_texts"),
    [
        ("a.tsv", "text\tlabel\nGood\tO\nBad\tX\n", ["Good", "Bad"]),
        ("a.txt", "Plan B\nVitamin C\n", ["Plan B", "Vitamin C"]),
        ("a.csv", "text,word,label\nIt is a bank,bank,river\n", ["It is a bank"]),
    ],
)
def test_tables_of_short_texts_are_not_joined(read_inputs, filename, content, expected_texts):
    assert read_inputs(filename, content) == expected_texts


def test_word_spans_does_not_make_conll_a_table(read_gold):
    [record] = read_gold("a.tsv", "It\tO\nspans\tO\nOslo\tB-LOC\n").records
    assert get_span_labels(record) == [("Oslo", "LOC")]


def test_untyped_tags_form_entities(read_gold):
    [record] = read_gold("a.conll", "Ann B\nLee I\nsaw O\n").records
    assert get_span_labels(record) == [("Ann Lee", "ENTITY")]


@pytest.mark.parametrize("row_count", [2, 300])
def test_pos_column_is_neither_lemmas_nor_heads(read_gold, read_inputs, row_count):
    tags = [f"NNG+{'J' * (index % 20 + 1)}+{'K' * (index // 20 + 1)}" for index in range(row_count)]
    content = "## 칼럼명 : INDEX\tWORD_FORM\tLEMMA\tPOS\tHEAD\tDEPREL\n" + "".join(
        f"## id\t비가 왔다\n1\t비가\t비 가\t{tag}\t2\tNP\n2\t왔다\t오 았 다\tVV+EP+EF\t0\tVP\n\n"
        for tag in tags
    )
    record = read_gold("a.tsv", content, "pos").records[0]
    assert get_span_labels(record) == [("비가", "NNG+J+K"), ("왔다", "VV+EP+EF")]
    assert read_inputs("a.tsv", content, "pos") == ["비가 왔다"] * row_count


def test_word_rows_have_pos_tags(read_gold):
    record = read_gold("a.csv", CORPORA["first-id.csv"], "pos").records[1]
    assert get_span_labels(record) == [("부산", "N"), ("좋다", "V")]


def test_morphemes_round_trip(read_gold, tmp_path):
    assert parse_record(KOREAN_WORDS.to_dict()) == KOREAN_WORDS
    assert read_gold("a.jsonl", [KOREAN_WORDS.to_dict()], "pos").records == [KOREAN_WORDS]
    path = tmp_path / "a.conllu"
    write_rows([({}, KOREAN_WORDS)], path)
    assert read_labeled_dataset(path, ReadOptions("pos")).records == [KOREAN_WORDS]


def test_conllu_is_composed_and_restores_decomposed_text(tmp_path):
    text = unicodedata.normalize("NFD", "눈이 온다")
    spans = [Span(0, text.index(" "), "NOUN"), Span(text.index(" ") + 1, len(text), "VERB")]
    record = TaggedText(text, spans, [(0, len(text))])
    path = tmp_path / "a.conllu"
    write_rows([({"file": text}, record)], path)
    content = path.read_text("utf-8")
    assert unicodedata.is_normalized("NFC", content)
    assert "# text = 눈이 온다\n" in content
    assert read_labeled_dataset(path, ReadOptions("pos")).records == [record]


def test_conllu_joins_words_that_wrap(tmp_path):
    text = "어제 새로 입사한 김민\n수 과장은 오늘 삼성전\n자에서 회의를 마쳤다."
    spans = [Span(*match.span(), "X") for match in re.finditer(r"[^ ]+", text)]
    record = TaggedText(text, spans, [(0, len(text))])
    path = tmp_path / "a.conllu"
    write_rows([({}, record)], path)
    assert "\n4\t김민수\t" in path.read_text("utf-8")
    assert read_labeled_dataset(path, ReadOptions("pos")).records == [record]


@pytest.mark.parametrize("unit", ["time:now ", "a:b", "<", "<a:1", ":"])
def test_long_inline_text_without_annotations_is_unchanged(unit):
    text = unit * 200_000  # quadratic matching would exceed the suite's timeout
    assert parse_inline_spans(text, require_all_words=False) == (text, [])
