"""Detection of URLs, mail addresses and list numbers."""

import pytest

from seqdemo.data.markup import find_addresses, find_list_numbers


@pytest.mark.parametrize(
    "address",
    [
        "https://example.com/a-b/2024?id=15&x=y#top",
        "HTTP://EXAMPLE.COM:8080/",
        "WWW.example.co.kr",
        "example.com/news/1",
        "https://example.org/wiki/Rome_(city)",
        "https://example.org/wiki/2024년_서울/a",
        "Ann.Lee+news@mail.example.com",
    ],
)
@pytest.mark.parametrize("template", ["See {}.", "({}), or", "<{}>", '"{}"!', "주소는{} 입니다"])
def test_address_excludes_surrounding_punctuation(address, template):
    text = template.format(address)
    assert [text[start:end] for start, end in find_addresses(text)] == [address]


@pytest.mark.parametrize("address", ["https://example.com/?id=15", "kim@example.com"])
def test_address_excludes_particle(address):
    assert find_addresses(f"{address}에서 봤다") == [(0, len(address))]


@pytest.mark.parametrize(
    "text", ["Amazon.com and/or eBay", "3.5/5.0", "U.S./Korea", "@ann", "3@1.50"]
)
def test_finds_no_address_in_prose(text):
    assert find_addresses(text) == []


@pytest.mark.parametrize(
    ("paragraph", "expected_numbers"),
    [
        ("2. 3개를 넣는다", ["2."]),
        ("1.재료 손질", ["1."]),
        ("(12) Boil", ["(12)"]),
        ("① 재료", ["①"]),
        ("1) Cut 5) of them 2) Boil", ["1)", "2)"]),
        ("3.5 million people", []),
        ("3. 15. 회의", []),
        ("2024. A good year", []),
        ("42.", []),
        ("He was 1. She was 2.", []),
    ],
)
def test_find_list_numbers(paragraph, expected_numbers):
    assert [paragraph[start:end] for start, end in find_list_numbers(paragraph)] == expected_numbers
