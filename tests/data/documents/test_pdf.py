"""Paragraphs, tables and scanned pages of a PDF."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate

from seqdemo.errors import UserError
from tests.documents import SCANNED_PAGE, build_pdf

OPENING = "The board met on Monday, and after a long and heated debate it decided to call"


@pytest.mark.parametrize(
    ("line_end", "next_line", "expected"),
    [
        ("Jensen", "Huang again.", "Jensen Huang again."),
        ("Micro-", "soft again.", "Microsoft again."),
        ("NVI-", "DIA again.", "NVIDIA again."),
        ("Coca-", "Cola again.", "Coca-Cola again."),
        ("Lee Jae-", "yong again.", "Lee Jae-yong again."),
        ("Seoul-", "based banks.", "Seoul-based banks."),
        ("Ing-", "wen, as Ing-wen asked.", "Ing-wen, as Ing-wen asked."),
        ("010-", "1234-5678.", "010-1234-5678."),
    ],
)
def test_english_line_break_cuts_no_name(read_content, line_end, next_line, expected):
    page = [f"{OPENING} {line_end}", next_line]
    paragraphs = read_content("a.pdf", build_pdf(page, page)).text.split("\n\n")
    assert paragraphs == [f"{OPENING} {expected}"] * 2


@pytest.mark.parametrize("keeps_spaces", [True, False])
def test_korean_line_break_cuts_no_name(read_content, keeps_spaces):
    lines = [
        "지난달 서울에서 열린 반도체 전시회에 참석한 여러 기업 가운데 삼성전",
        "자는 새로운 메모리를 공개했고 행사장을 찾은 이재용 회장은 미국에서 온 ",
        "손님들과 만나 앞으로의 협력 방안을 오랫동안 논의했으며 이어서 엔비",
        "디아의 전시관도 둘러봤다.",
    ]
    content = build_pdf(lines if keeps_spaces else list(map(str.strip, lines)))
    assert read_content("a.pdf", content).text == "".join(lines)


def test_paragraph_continues_past_footer_and_header(read_content):
    first_page = [f"{OPENING} Ann and", f"{OPENING} Jensen", (290, 30, "Page 1")]
    second_page = [(72, 810, "Annual report"), (72, 760, "Huang again.")]
    document = read_content("a.pdf", build_pdf(first_page, second_page))
    paragraph = f"{OPENING} Ann and {OPENING} Jensen Huang again."
    assert document.text.split("\n\n") == [paragraph, "Page 1", "Annual report"]
    assert document.page_count == 2


def test_paragraph_continues_in_next_column(read_content):
    left = [
        "The board met on Monday and",
        "after a long debate it chose to",
        "call its old friend Mr Jensen",
    ]
    right = [
        "Huang, who answered at once",
        "and said that he would come to",
        "the next meeting in Seoul.",
    ]
    lines = [
        (x, 770 - 14 * index, text)
        for x, column in [(72, left), (320, right)]
        for index, text in enumerate(column)
    ]
    assert read_content("a.pdf", build_pdf(lines)).text == " ".join(left + right)


def test_table_cells_and_short_lines_stay_apart(read_content):
    table = [(72, 770, "Ann Lee"), (200, 770, "Oslo"), (72, 756, "Bob Ray"), (200, 756, "Rome")]
    signature = [(72, 600, "Jensen Huang"), (72, 586, "Nvidia")]
    paragraphs = read_content("a.pdf", build_pdf(table + signature)).text.split("\n\n")
    assert paragraphs == ["Ann Lee | Oslo", "Bob Ray | Rome", "Jensen Huang\nNvidia"]


def test_footnote_number_is_not_part_of_a_name(read_content):
    content = io.BytesIO()
    paragraph = Paragraph("Jensen Huang<super>1</super> spoke of the Galaxy24.")
    SimpleDocTemplate(content).build([paragraph])
    assert read_content("a.pdf", content.getvalue()).text == "Jensen Huang 1 spoke of the Galaxy24."


def test_inferred_space_between_scripts_is_removed(read_content):
    content = build_pdf([(72, 700, "SK"), (89, 700, "텔레콤 발표")])
    assert read_content("a.pdf", content).text == "SK텔레콤 발표"


def test_form_field_value_is_read(read_content):
    content = io.BytesIO()
    canvas = Canvas(content)
    canvas.drawString(72, 700, "Applicant")
    canvas.acroForm.textfield(name="applicant", value="Ann Lee", x=72, y=600)
    canvas.save()
    assert read_content("a.pdf", content.getvalue()).text == "Applicant\n\nAnn Lee"


def test_partly_scanned_file_lists_its_unread_pages(read_content):
    document = read_content("a.pdf", build_pdf(["Ann"], SCANNED_PAGE, [], SCANNED_PAGE))
    [note] = document.notes
    assert (document.text, note.parameters["message"].parameters["pages"]) == ("Ann", [2, 4])


def test_page_limit(read_content):
    with pytest.raises(UserError, match="3 pages, and the limit is 2"):
        read_content("a.pdf", build_pdf(["a"], ["b"], ["c"]), max_pages=2)


def test_concurrent_reads_return_their_own_text(read_content):
    contents = [build_pdf(*[[f"Document {index}."]] * 3) for index in range(16)]
    with ThreadPoolExecutor(8) as executor:
        documents = executor.map(read_content, (f"{index}.pdf" for index in range(16)), contents)
    expected = ["\n\n".join([f"Document {index}."] * 3) for index in range(16)]
    assert [document.text for document in documents] == expected
