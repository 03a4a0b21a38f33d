"""Detection of mail addresses, phone numbers and URLs."""

import pytest

from seqdemo.data.contact_patterns import find_contact_spans


def find_values(text):
    return [(text[span.start : span.end], span.label) for span in find_contact_spans(text)]


@pytest.mark.parametrize(
    ("template", "number"),
    [
        ("{}", "010-1234-5678"),
        ("{}", "01012345678"),
        ("{}", "０１０－１２３４－５６７８"),
        ("{}로 주세요", "010.9876.5432"),
        ("김민수 {} 3시 이후", "010 2345 6789"),
        ("사무실({})입니다", "02-123-4567"),
        ("사무실 {}", "02)3456-7890"),
        ("사무실 {}", "(031) 8053-0179"),
        ("2024 {}", "070-4123-5678"),
        ("주문번호 20240315-001, 연락처 {}", "010-2222-3333"),
        ("대리운전 {}", "1588-1234"),
        ("고객센터 {}", "1600-2000"),
        ("Seoul office: {}.", "+82 10-1234-5678"),
        ("{} 24 hours a day", "+44 (0)20 7946 0958"),
        ("Paris {}", "+33 1 42 68 53 00"),
        ("Ann, {}, Boston", "(415) 555-0123"),
        ("Ann {}", "555-123-4567"),
        ("Try {} now", "1-800-555-0199 ext. 12"),
        ("Ann {}", "212.555.0147x89"),
        ("London {}", "020 7946 0958"),
        ("Call me at {}.", "555-0123"),
        ("Tel:{}", "4155550123"),
        ("About my order, please call {}", "415-555-0123"),
    ],
)
def test_finds_phone_number(template, number):
    assert find_values(template.format(number)) == [(number, "PHONE")]


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-15 10:30, 2024.03.15, 03-15-2024, 02.03.2024",
        "전화 상담은 2024-03-15 14시에 했다",
        "문의하신 금액은 15881234원, 1,588,1234 또는 1500-3000원",
        "It cost $4155550123, or 212 555 014 euros, up +1.2345678",
        "주문번호 010-1234-5678",
        "Order number: 415-555-0123",
        "Invoice #212-555-0147 and INV-415-555-0123",
        "국민은행 010-2345-6789, 계좌 110-123-456789",
        "사업자등록번호 123-45-67890, 900101-1234567",
        "4111 0101 2345 6789 and 4111-1111-1111-1111",
        "Elizabeth (1533-1603), 1600-1700, 1800-2500 calories",
        "192.168.100.200, ISBN 978-0-306-40615-7, 123-45-6789",
        "The scores were 250 110 1200 and 4155550123",
        "The call lasted from 1200 1500 2",
        "Node.js/React, report.pdf, main.py, and/or Amazon.com, @user, https://",
    ],
)
def test_ignores_other_numbers_and_names(text):
    assert find_values(text) == []


@pytest.mark.parametrize(
    ("template", "value", "label"),
    [
        ("{}으로 보내 주세요", "min.su+a@example.co.kr", "EMAIL"),
        ("메일은{}입니다.", "01012345678@example.com", "EMAIL"),
        ("<mailto:{}>", "O'Neil@Example.COM", "EMAIL"),
        ("write to...{}.", "josé@example.org", "EMAIL"),
        ("{}에서 확인", "https://example.com/a?tel=010-1234-5678", "URL"),
        ("{}에서 확인", "https://example.com/", "URL"),
        ("{} 참고", "https://example.com/wiki/서울", "URL"),
        ("(see {}).", "www.example.com", "URL"),
        ("**{}**", "example.ly/3xYz", "URL"),
        ("{}에 접속", "shop.example.co.kr", "URL"),
    ],
)
def test_address_excludes_particles_and_punctuation(template, value, label):
    assert find_values(template.format(value)) == [(value, label)]


def test_adjacent_and_wrapped_phone_numbers():
    assert find_values("010-1234-5678 02-123-4567/010-2222-3333") == [
        ("010-1234-5678", "PHONE"),
        ("02-123-4567", "PHONE"),
        ("010-2222-3333", "PHONE"),
    ]
    text = (
        "If the parcel has not arrived by then, you can ring our office on (415)\n"
        "555-0123 and ask for the manager of the warehouse, who will look for it."
    )
    assert find_values(text) == [("(415)\n555-0123", "PHONE")]
