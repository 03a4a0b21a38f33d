"""The patterns, without an entity model."""

import pytest

from seqdemo.inference.masking.scanning import scan_texts


def mask_text(text):
    return scan_texts([text], None).mask_text(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("번호는 ０１０－２３４５－６７８９입니다", "번호는 [PHONE 1]입니다"),
        ("010 - 2345 - 6789로 연락", "[PHONE 1]로 연락"),
        ("call (415) 555-\n> 0132 today", "call [PHONE 1] today"),
        ("900101-1234567은 제 번호", "[ID 1]은 제 번호"),
        ("등록번호 900101 -\n5234567", "등록번호 [ID 1]"),
        ("900101-1******", "[ID 1]"),
        ("SSN 000123456, or 123-45-6789", "SSN [ID 1], or [ID 2]"),
        (
            "여권 M123A4567이고 passport no. 533380006",
            "여권 [PASSPORT 1]이고 passport no. [PASSPORT 2]",
        ),
        ("4111-1111-1111-1112로 결제", "[CARD 1]로 결제"),
        ("use 378282246310005 now", "use [CARD 1] now"),
        ("신한 110-123-456789 3만원", "신한 [ACCOUNT 1] 3만원"),
        ("pay DE00 3704 0044 0532 0130 00 by May", "pay [ACCOUNT 1] by May"),
        ("메일은 a.b ＠ example.com이에요", "메일은 [EMAIL 1]이에요"),
        ("to jo@exam\nple.com. Thanks", "to [EMAIL 1]. Thanks"),
        ("to jo@example.com\nThanks", "to [EMAIL 1]\nThanks"),
        ("서울 마포구 월드컵로 12, 3동 405호로 보내요", "[ADDRESS 1]로 보내요"),
        ("경기 양주시 백석읍 오산리 12-3번지입니다", "[ADDRESS 1]입니다"),
        ("at 12 Elm St, Apt. 4, Salem, OR 97301. Please ring.", "at [ADDRESS 1]. Please ring."),
        ("Gartenstraße 5\n10115 Berlin\nThanks", "[ADDRESS 1]\nThanks"),
        ("성 명 : 홍 길 동", "성 명 : [PERSON 1]"),
        ("Dear Dr. O'Neil,", "Dear Dr. [PERSON 1],"),
        ("010ㅡ2345ㅡ6789, 010~9876~5432", "[PHONE 1], [PHONE 2]"),
        ("전화번호가 010-\n2345-6789로", "전화번호가 [PHONE 1]로"),
        ("전화:\n010-2345-\n6789\n", "전화:\n[PHONE 1]\n"),
        (
            "/t?to=jo%40example.com&last_name=quill&n=5%25",
            "/t?to=[EMAIL 1]&last_name=[PERSON 1]&n=5%25",
        ),
        ("성명: 김민준 /u/%EA%B9%80%EB%AF%BC%EC%A4%80", "성명: [PERSON 1] /u/[PERSON 1]"),
        (
            "call&nbsp;415&nbsp;555&nbsp;0132 &lt;jo&#64;example.com&gt;",
            "call&nbsp;[PHONE 1] &lt;[EMAIL 1]&gt;",
        ),
        (r"Hi\nName: Ren\u00e9e\n415-555-0132", r"Hi\nName: [PERSON 1]\n[PHONE 1]"),
        (r"Dear Nancy, see C:\nancy\a", r"Dear [PERSON 1], see C:\[PERSON 1]\a"),
        ("Dear 𝐀𝐝𝐚, call 415-555-013\ufe0f\u20e32\ufe0f\u20e3", "Dear [PERSON 1], call [PHONE 1]"),
        ("Name: Ada Quill <ada@example.com>", "Name: [PERSON 1] <[EMAIL 1]>"),
        (
            "[이하늘] [오전 9:01] 네\n오후 2:10, 봄이 : 네",
            "[[PERSON 1]] [오전 9:01] 네\n오후 2:10, [PERSON 2] : 네",
        ),
        ("김 민 수 귀하", "[PERSON 1] 귀하"),
    ],
)
def test_value_is_replaced_without_its_context(text, expected):
    assert mask_text(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "주문번호 2026-0311-4482, 금액 1,250,000원",
        "On 2026-02-11 at 14:30, order 4471-2209-18 cost $1204.50.",
        "The 2019-2020 season, version 10.2.14, host 192.168.10.200",
        "카드로 3번 결제했고 고객님께 문자로 2건 보냈어요. 전 대표님도 압니다.",
        "Dear Customer, follow @brand.store",
        "[PERSON 1] called [PHONE 2]",
    ],
)
def test_impersonal_text_is_unchanged(text):
    assert mask_text(text) == text


@pytest.mark.parametrize("unit", ["1", "1 ", "12-", "a@", "a.", "가로 1", "Aa 1 ", " ", "DE12"])
def test_long_repetitive_text_is_processed(unit):
    """A quadratic pattern would not finish."""
    text = f"{unit * (20_000 // len(unit))}; 010-2345-6789"
    assert mask_text(text).endswith("]")
