"""Validation of typed labels and their examples."""

import unicodedata

import pytest

from seqdemo.errors import UserError
from seqdemo.tasks.few_shot.typed_labels import MAX_EXAMPLES, MAX_LABELS, TypedLabels


def test_labels_are_normalized_and_deduplicated():
    decomposed = unicodedata.normalize("NFD", "배송")
    assert TypedLabels.parse(f" late  fee,,{decomposed}，배송").names == ("late fee", "배송")


def test_mapping_accepts_lists_single_texts_and_no_examples():
    labels = TypedLabels.parse({"a": [" one ", "", "one"], "b": "two", "c": None, 4: ["four"]})
    assert labels.names == ("a", "b", "c", "4")
    assert labels.all_examples == {"one": "a", "two": "b", "four": "4"}


def test_corrections_override_examples_and_add_labels():
    labels = TypedLabels.parse({"a": ["one"], "b": []}).with_corrections({"one": "c"})
    assert labels.all_names == ["a", "b", "c"]
    assert labels.all_examples == {"one": "c"}


@pytest.mark.parametrize(
    ("labels", "expected_code"),
    [
        ("only", "inference.invalid_labels"),
        (["a", "!!"], "inference.invalid_labels"),
        ([f"a{index}" for index in range(MAX_LABELS + 1)], "inference.invalid_labels"),
        ({"a": ["same"], "b": ["same"]}, "few_shot.conflicting_example"),
        ({"a": [1], "b": []}, "few_shot.invalid_example"),
        ({"a": [], "b": [], " ": ["text"]}, "few_shot.invalid_example"),
        ({"a": map(str, range(MAX_EXAMPLES + 1)), "b": []}, "few_shot.too_many_examples"),
    ],
)
def test_invalid_labels_are_rejected(labels, expected_code):
    with pytest.raises(UserError) as error:
        TypedLabels.parse(labels)
    assert error.value.code == expected_code
