"""The text of each document format, and the cause given for a file that cannot be read."""

import io
import zipfile

import docx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hwpx import HwpxDocument
from hwpx.hwp5.cfb import CompoundFile, build_compound_file, read_all_streams

from seqdemo.errors import UserError
from tests.documents import SCANNED_PAGE, build_pdf, build_zip, save_docx, write_document

SUFFIXES = [".pdf", ".docx", ".hwpx", ".hwp", ".html", ".md", ".txt"]
PARAGRAPHS = ["이재용 회장은 서울에서 발표했다.", "Jensen Huang said 1 < 2 & left."]


def get_cause(read_content, name, content, **options):
    with pytest.raises(UserError, match=name) as raised:
        read_content(name, content, **options)
    return raised.value.parameters["message"].code


def build_document(tmp_path, suffix, paragraphs=PARAGRAPHS):
    return write_document(tmp_path / f"built{suffix}", paragraphs).read_bytes()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_yields_the_same_text(read_content, tmp_path, suffix):
    document = read_content(f"A{suffix.upper()}", build_document(tmp_path, suffix))
    assert (document.text, document.notes) == ("\n\n".join(PARAGRAPHS), [])


def test_docx_has_tables_text_boxes_and_notes_in_order(read_content):
    document = docx.Document()
    text_box = "<w:txbxContent><w:p><w:r><w:t>Box</w:t></w:r></w:p></w:txbxContent>"
    compatibility = 'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
    paragraph = document.add_paragraph("Sam")._p
    for xml in [
        f"<w:r {nsdecls('w')}><mc:AlternateContent {compatibility}><mc:Choice>{text_box}"
        f"</mc:Choice><mc:Fallback>{text_box}</mc:Fallback></mc:AlternateContent></w:r>",
        f"<w:del {nsdecls('w')}><w:r><w:delText>uel</w:delText></w:r></w:del>",
        f"<w:ins {nsdecls('w')}><w:r><w:t>sung</w:t></w:r></w:ins>",
    ]:
        paragraph.append(parse_xml(xml))
    table = document.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Merged"
    table.cell(1, 0).text = "Ann"
    table.cell(1, 1).add_table(1, 1).cell(0, 0).text = "Nested"
    document.add_paragraph("End")
    document.sections[0].header.paragraphs[0].text = "Header"
    footnotes = f"<w:footnotes {nsdecls('w')}><w:p><w:r><w:t>Note</w:t></w:r></w:p></w:footnotes>"
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, footnotes.encode())
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    paragraphs = read_content("a.docx", save_docx(document)).text.split("\n\n")
    assert paragraphs == ["Samsung", "Box", "Merged", "Ann | Nested", "End", "Note", "Header"]


@pytest.mark.parametrize("suffix", [".hwp", ".hwpx"])
def test_hangul_has_tables_text_boxes_and_notes_in_order(read_content, tmp_path, suffix):
    document = HwpxDocument.new()
    paragraph = document.add_paragraph("삼성")
    paragraph.add_footnote("각주")
    paragraph.add_run("전자")
    table = document.add_table(1, 2)
    table.set_cell_text(0, 0, "김철수")
    table.set_cell_text(0, 1, "이영희")
    document.shapes.add_rectangle().set_draw_text("글상자")
    document.tracking.delete(document.add_paragraph("지운 끝"), match="지운 ")
    path = tmp_path / f"built{suffix}"
    document.save_to_path(path)
    paragraphs = read_content("a.hwp", path.read_bytes()).text.split("\n\n")
    assert paragraphs == ["삼성전자", "각주", "김철수 | 이영희", "글상자", "끝"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp949", "utf-16"])
def test_html_has_visible_text_only(read_content, encoding):
    html = """<html><head><meta charset="euc-kr"><title>속보</title><style>p {}</style></head>
        <body><nav>메뉴</nav><script>var a</script><p><b>삼성</b>전자 &amp; <!-- 주석 -->
        <a href="x"> 카카오</a><br>다음 줄<table><tr><td>김철수</td> <td>서울</td></tr></table>
        <ul><li>하나<sup>1</sup><li>둘</ul></body></html>끝"""
    paragraphs = read_content("a.html", html.encode(encoding)).text.split("\n\n")
    assert paragraphs == [
        "속보",
        "삼성전자 & 카카오\n다음 줄",
        "김철수 | 서울",
        "하나 1",
        "둘",
        "끝",
    ]


def test_markdown_has_no_markup(read_content):
    markdown = "# Title\n\n**(주)한빛**은 [Ann\nLee](a.md)\n\n|A|B|\n|-|-|\n|`x`|y|\n\n    a\n    b"
    paragraphs = read_content("a.md", markdown).text.split("\n\n")
    assert paragraphs == ["Title", "(주)한빛은 Ann Lee", "A | B", "x | y", "a\nb"]


def test_deeply_nested_markdown_is_read_whole_or_refused(read_content):
    def build_outline(depth):
        return "".join(f"{'  ' * level}- item\n" for level in range(depth)) + "\nEnd"

    assert read_content("a.md", build_outline(12)).text.split() == ["item"] * 12 + ["End"]
    assert get_cause(read_content, "a.md", build_outline(60)) == "documents.damaged"


def test_stray_byte_is_replaced_with_a_note(read_content):
    document = read_content("a.txt", "삼성전자가 발표했다.".encode() + b"\xff")
    assert document.text == "삼성전자가 발표했다.\ufffd"
    assert [note.parameters["message"].code for note in document.notes] == ["documents.bad_bytes"]


@pytest.mark.parametrize("suffix", SUFFIXES[:4])
def test_damaged_file_is_refused(read_content, tmp_path, suffix):
    content = build_document(tmp_path, suffix)
    for damaged_content in [content[: len(content) // 3], b"plain text", build_zip({"a": "b"})]:
        assert get_cause(read_content, f"a{suffix}", damaged_content) == "documents.damaged"
    assert get_cause(read_content, f"a{suffix}", b"") == "documents.no_text"


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("a.pdf", build_pdf(["Ann"], encrypt="password"), "documents.encrypted"),
        ("a.pdf", build_pdf(SCANNED_PAGE, []), "documents.scanned"),
        ("a.pdf", build_pdf([]), "documents.no_text"),
        ("a.docx", build_compound_file([("EncryptedPackage", b"x")]), "documents.encrypted"),
        ("a.docx", build_compound_file([("WordDocument", b"x")]), "documents.legacy_word"),
        ("a.hwp", b"HWP Document File V3.00", "documents.legacy_hwp"),
        (
            "a.hwpx",
            build_zip({"META-INF/manifest.xml": "<odf:encryption-data/>"}),
            "documents.encrypted",
        ),
        ("a.html", "<script>a()</script>", "documents.no_text"),
        ("a.pptx", "x", "documents.unsupported"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_file_is_named_with_its_cause(read_content, name, content, code):
    assert get_cause(read_content, name, content) == code


@pytest.mark.parametrize(
    ("flag", "code"), [(0x2, "documents.encrypted"), (0x4, "documents.hwp_distribution")]
)
def test_protected_hwp_is_named_with_its_cause(read_content, tmp_path, flag, code):
    streams = dict(read_all_streams(CompoundFile(build_document(tmp_path, ".hwp"))))
    header = bytearray(streams["FileHeader"])
    header[36] |= flag
    content = build_compound_file([*(streams | {"FileHeader": bytes(header)}).items()])
    assert get_cause(read_content, "a.hwp", content) == code


@pytest.mark.parametrize("suffix", SUFFIXES[1:4])
def test_size_limit_applies_to_unpacked_content(read_content, tmp_path, suffix):
    content = build_document(tmp_path, suffix, ["가" * 60_000] * 20)
    assert len(content) < 100_000
    assert get_cause(read_content, f"a{suffix}", content, max_bytes=10**6) == "documents.too_large"


def test_docx_with_missing_image_is_read(read_content, tmp_path):
    with zipfile.ZipFile(io.BytesIO(build_document(tmp_path, ".docx"))) as archive:
        members = {name: archive.read(name) for name in archive.namelist() if "jpeg" not in name}
    assert read_content("a.docx", build_zip(members)).text == "\n\n".join(PARAGRAPHS)
