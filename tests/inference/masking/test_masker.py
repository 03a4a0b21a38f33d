"""Consistent placeholders, and the user's adjustments."""

import pickle

import pytest

from seqdemo.errors import UserError
from seqdemo.inference.masking.scanning import scan_texts
from seqdemo.inference.masking.value_types import parse_mask_types


def mask_texts(*texts):
    masker = pickle.loads(pickle.dumps(scan_texts(texts, None)))
    return list(map(masker.mask_text, texts))


def test_formats_of_one_phone_number_share_a_placeholder():
    assert mask_texts("010-2345-6789, 010-9999-0000", "+82 10 2345 6789", "id1023456789") == [
        "[PHONE 1], [PHONE 2]",
        "[PHONE 1]",
        "id[PHONE 1]",
    ]


def test_name_parts_share_the_placeholder_of_the_full_name():
    assert mask_texts(
        "성명: 김민준\n민준이가 김 과장님을", "Name: Ada Quill\nQUILL's ada_quill.pdf"
    ) == [
        "성명: [PERSON 1]\n[PERSON 1]이가 [PERSON 1] 과장님을",
        "Name: [PERSON 2]\n[PERSON 2]'s [PERSON 2].pdf",
    ]


def test_shared_surname_refers_to_the_person_in_its_text():
    assert mask_texts("Dear Ada Quill, Ms. Quill", "Dear Bo Quill, Mr. Quill", "Quill") == [
        "Dear [PERSON 1], Ms. [PERSON 1]",
        "Dear [PERSON 2], Mr. [PERSON 2]",
        "[PERSON 3]",
    ]


def test_name_part_is_not_masked_as_an_ordinary_word():
    assert mask_texts(
        "Dear Will Ash, we will wash", "이름: 이수정\n수정 씨, 이 문서 수정 바람"
    ) == [
        "Dear [PERSON 1], we will wash",
        "이름: [PERSON 2]\n[PERSON 2] 씨, 이 문서 수정 바람",
    ]


def test_numbering_continues_after_existing_placeholders():
    assert mask_texts("[PHONE 2] or 010-2345-6789") == ["[PHONE 2] or [PHONE 3]"]


def test_name_is_masked_inside_a_value_of_an_unselected_type():
    text = "Dear Ada Quill, use ada.quill@example.com 010-2345-6789"
    masker = scan_texts([text], None, types=parse_mask_types("person, Phone"))
    assert masker.mask_text(text) == "Dear [PERSON 1], use [PERSON 1]@example.com [PHONE 1]"
    masker.select_types(["EMAIL"])
    assert masker.mask_text(text) == "Dear Ada Quill, use [EMAIL 1] 010-2345-6789"


def test_kept_and_added_values():
    text = "Dear Ada Quill, Ms. Quill met zed and Zed's zedonk."
    masker = scan_texts([text], None)
    masker.set_masked(0, False)
    assert masker.add_value(" zed", "PERSON").count == 2
    assert masker.mask_text(text) == (
        "Dear Ada Quill, Ms. Quill met [PERSON 2] and [PERSON 2]'s zedonk."
    )


@pytest.mark.parametrize(
    ("value", "code"),
    [("--", "empty_value"), ("absent", "value_not_found"), ("x" * 301, "value_too_long")],
)
def test_invalid_added_value_is_refused(value, code):
    with pytest.raises(UserError) as raised:
        scan_texts(["some text"], None).add_value(value, "PERSON")
    assert raised.value.code == f"masking.{code}"
