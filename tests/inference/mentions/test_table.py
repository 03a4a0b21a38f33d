"""The grouping of variants, aliases, and the counts and sentences of each name."""

import pytest
import regex

from seqdemo.data.records import Span, TaggedText
from seqdemo.errors import UserError
from seqdemo.inference.mentions.aliases import ALIAS_SUFFIXES, Aliases
from seqdemo.inference.mentions.table import MentionCollector


def parse_document(markup):
    """Parse `<text:TYPE>` spans. A span without a type is a person."""
    text = ""
    spans = []
    for match in regex.finditer(r"<([^:>]+)(?::(\w+))?>|[^<]+", markup):
        if match[1]:
            spans.append(Span(len(text), len(text) + len(match[1]), match[2] or "PERSON"))
        text += match[1] or match[0]
    return TaggedText(text, spans)


def collect_mentions(*documents):
    collector = MentionCollector()
    for index, markup in enumerate(documents):
        collector.add(index, parse_document(markup))
    return collector


def count_names(collector, aliases=None):
    return {row.name: row.mention_count for row in collector.build(aliases).mentions}


@pytest.mark.parametrize(
    "spellings",
    [
        ["Nvidia", "NVIDIA", "Nvidia's", "NVIDIA Corp.", "Nvidia, Inc.", "Ｎｖｉｄｉａ’s"],
        ["삼성전자", "삼성 전자", "삼성전자(주)", "㈜삼성전자", "주식회사 삼성전자", "주)삼성전자"],
        ["Samsung Electronics", "Samsung Electronics Co., Ltd.", "Samsung\nElectronics"],
        ["United States", "the United States", "United States'"],
    ],
)
def test_spellings_count_as_one_name(spellings):
    collector = collect_mentions(*(f"<{spelling}:ORG>" for spelling in spellings))
    assert count_names(collector) == {spellings[0]: len(spellings)}


@pytest.mark.parametrize(
    ("documents", "expected"),
    [
        (["<Huang> spoke. <Jensen Huang> left, Mr. <Huang's> aide said."], {"Jensen Huang": 3}),
        (["<Jensen Huang>", "<Huang>"], {"Jensen Huang": 1, "Huang": 1}),
        (["<Ann Lee> met <Bob Lee>. <Lee> left."], {"Ann Lee": 1, "Bob Lee": 1, "Lee": 1}),
        (["<Ann Lee>, <Lee>", "<Bob Lee>, <Lee>"], {"Ann Lee": 2, "Bob Lee": 2}),
        (["Dr. <Ann Lee> met <Bob Lee>. <Dr. Lee> left."], {"Ann Lee": 2, "Bob Lee": 1}),
        (["<Lee Jae-yong> came. <Lee> left."], {"Lee Jae-yong": 2}),
        (["<Ann B. Lee>, <Ann Lee>, <Lee>, <Ann>"], {"Ann Lee": 4}),
        (["<Bob Ray> and <Bob Ray Jr.>"], {"Bob Ray": 1, "Bob Ray Jr.": 1}),
        (["<이재용> 회장이 왔다. <이> 회장은 <이 회장>"], {"이재용": 3}),
        (
            [
                "<이재용> 삼성전자 회장과 <이재명> 대표가 만났다. "
                "<이> 대표는 <이> 회장에게 <이> 대표의"
            ],
            {"이재명": 3, "이재용": 2},
        ),
        (["<이재용> 회장이 왔다. <이> 교수는"], {"이재용": 1, "이 교수": 1}),
        (["<김> 회장", "<김> 대표"], {"김 회장": 1, "김 대표": 1}),
        (["<젠슨 황> CEO와 <남궁민>이 왔다. <황> CEO와 <남궁> 씨는"], {"젠슨 황": 2, "남궁민": 2}),
        (["<Henry Ford> of <Ford:ORG> on <Monday:DATE>"], {"Henry Ford": 1, "Ford": 1}),
    ],
)
def test_partial_names_resolve_within_their_document(documents, expected):
    assert count_names(collect_mentions(*documents)) == expected


def test_rows_have_counts_by_document_and_topic():
    collector = MentionCollector(["business", "sport", "type"])
    collector.add(0, parse_document("<NVIDIA:ORG> and <Nvidia:PRODUCT>"), "business")
    collector.add(2, parse_document("<Nvidia:ORG>"), "sport")
    assert list(collector.build().to_rows()) == [
        {"name": "Nvidia", "type": "ORG", "mentions": 3, "documents": 2}
        | {"variants": "Nvidia; NVIDIA", "business": 2, "sport": 1, "topic_type": 0}
    ]


def test_sentences_are_in_input_order_and_bounded():
    documents = ["It rose. Dr. <Ann Lee> spoke. Then <Lee> left.", "a " * 999 + "<Ann Lee>"]
    [mention] = collect_mentions(*documents).build().mentions
    sentences = list(mention.iterate_sentences(lambda index: parse_document(documents[index]).text))
    assert [sentence.text for sentence in sentences[:2]] == ["Dr. Ann Lee spoke.", "Then Lee left."]
    assert [text[start:end] for _, text, start, end in sentences] == ["Ann Lee", "Lee", "Ann Lee"]
    assert sentences[2].text == "…" + "a " * 150 + "Ann Lee"


@pytest.mark.parametrize("suffix", ALIAS_SUFFIXES)
def test_merges_and_splits_survive_a_file(tmp_path, suffix):
    collector = collect_mentions(
        "<Nvidia:ORG> <엔비디아> <엔비디아(주):ORG> <Apple:ORG> <Apple Corp:ORG> <@nv:ORG>",
        "<Ann Lee>, <Lee>",
    )
    aliases = Aliases()
    aliases.merge(["엔비디아", "@nv", "Nvidia"], "Nvidia")
    aliases.split("Apple Corp")
    aliases.split("Lee")
    aliases.merge(["Lee"], "Bob Lee")
    path = tmp_path / f"aliases{suffix}"
    aliases.write(path)
    expected = {"Nvidia": 4, "Apple": 1, "Apple Corp": 1, "Ann Lee": 1, "Bob Lee": 1}
    assert count_names(collector, aliases) == count_names(collector, Aliases.read(path)) == expected


def test_person_and_namesake_can_be_merged():
    collector = collect_mentions("<Ford> <Ford:ORG>")
    aliases = Aliases()
    assert len(collector.build(aliases).mentions) == 2
    aliases.merge(["Ford", "Ford"], "Ford")
    assert count_names(collector, aliases) == {"Ford": 2}


def test_merge_can_be_reversed_and_undone():
    collector = collect_mentions("<Nvidia:ORG> <엔비디아:ORG>")
    aliases = Aliases()
    aliases.merge(["엔비디아"], "Nvidia")
    aliases.merge(["Nvidia"], "엔비디아")
    assert count_names(collector, aliases) == {"엔비디아": 2}
    aliases.split("Nvidia")
    assert count_names(collector, aliases) == {"Nvidia": 1, "엔비디아": 1}
    assert not aliases


@pytest.mark.parametrize(
    "content",
    [
        "엔비디아,NV\nNV,NVIDIA\n".encode(),
        "Our aliases;\r\nName;Alias\r\nNVIDIA; 엔비디아 \r\n;\r\n".encode("cp949"),
    ],
)
def test_typed_alias_file(tmp_path, content):
    path = tmp_path / "aliases.csv"
    path.write_bytes(content)
    collector = collect_mentions("<Nvidia:ORG> <엔비디아:ORG>")
    assert count_names(collector, Aliases.read(path)) == {"NVIDIA": 2}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("a,b,\nb,a,", "cycle"),
        ("a,b,\nA,c,", "row 3: an earlier row"),
        ("a,,", "row 2: a row needs"),
        ("a,b,join", "'join' is unknown"),
    ],
)
def test_invalid_alias_file_is_refused(tmp_path, rows, expected):
    path = tmp_path / "aliases.csv"
    path.write_text(f"variant,name,action\n{rows}\n")
    with pytest.raises(UserError, match=expected):
        Aliases.read(path)


def test_empty_table_has_a_header(tmp_path):
    MentionCollector(["sport"]).build().write(tmp_path / "a.csv")
    header = (tmp_path / "a.csv").read_text("utf-8-sig")
    assert header == "name,type,mentions,documents,variants,sport\n"
