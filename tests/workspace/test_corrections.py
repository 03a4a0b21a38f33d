"""The correction store, and the span editing that produces corrections."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqdemo.data.records import ClassifiedText, Span, TaggedText
from seqdemo.data.span_editing import (
    find_enclosing_sentence,
    locate_phrase,
    replace_spans,
    snap_selection,
    splice_sentence,
)
from seqdemo.data.spans import slice_tagged_text
from seqdemo.data.stored_json import dump_stored
from seqdemo.errors import UserError
from seqdemo.workspace.corrections import OWNER_CORRECTIONS, BrowserCorrectionStore, Correction
from seqdemo.workspace.problems import list_storage_problems
from seqdemo.workspace.reset import reset_workspace, restore_latest_backup
from tests.samples import awkward_texts, get_span_labels

# With the model "m", both inputs have the CRC-32 that earlier versions used as the id.
COLLIDING_RECORDS = [ClassifiedText("gnyijstj", "a"), ClassifiedText("etislvlf", "a")]
COLLIDING_CRC = "d511b18f"


def test_file_store_keeps_corrections_with_equal_crc():
    for record in COLLIDING_RECORDS:
        OWNER_CORRECTIONS.add("classify", "m", record)
    OWNER_CORRECTIONS.merge(OWNER_CORRECTIONS.list_all())
    assert OWNER_CORRECTIONS.list_for_model("m") == COLLIDING_RECORDS
    OWNER_CORRECTIONS.remove(OWNER_CORRECTIONS.list_all()[0].id)
    assert OWNER_CORRECTIONS.list_for_model("m") == COLLIDING_RECORDS[1:]


def test_browser_entry_under_crc_key_survives_collision_and_can_be_removed():
    stored, added = (Correction("classify", ["m"], record) for record in COLLIDING_RECORDS)
    store = BrowserCorrectionStore()
    store.load_from_browser([{"format": 3, "key": COLLIDING_CRC} | dump_stored(stored)])
    store.add("classify", "m", added.record)
    assert list(store.changes) == [added.id]
    store.remove(stored.id)
    assert store.changes == {added.id: {"format": 3} | dump_stored(added), COLLIDING_CRC: None}


def test_new_correction_replaces_only_that_of_same_model():
    original = ClassifiedText("text \ud83d", "a")
    replacement = ClassifiedText("text \ud83d", "b")
    OWNER_CORRECTIONS.add("classify", "base", original)
    OWNER_CORRECTIONS.share_with_model("base", "taught")
    OWNER_CORRECTIONS.add("classify", "taught", replacement)
    assert OWNER_CORRECTIONS.list_for_model("base") == [original]
    assert OWNER_CORRECTIONS.list_for_model("taught") == [replacement]
    OWNER_CORRECTIONS.remove(OWNER_CORRECTIONS.list_all()[0].id)
    assert [correction.record for correction in OWNER_CORRECTIONS.list_all()] == [replacement]


def test_concurrent_additions_are_all_stored():
    def add_correction(index):
        OWNER_CORRECTIONS.add("classify", "m", ClassifiedText(str(index), "a"))

    with ThreadPoolExecutor(8) as executor:
        list(executor.map(add_correction, range(24)))
    assert len(OWNER_CORRECTIONS.list_all()) == 24


def test_damaged_file_is_named_and_kept_and_blocks_nothing(home):
    OWNER_CORRECTIONS.add("classify", "m", ClassifiedText("old", "a"))
    path = home / "corrections.json"
    truncated = path.read_bytes()[:-20]
    path.write_bytes(truncated)
    assert OWNER_CORRECTIONS.list_all() == []
    assert [problem.parameters["path"] for problem in list_storage_problems()] == [path]

    reset_workspace([])
    assert list_storage_problems() == []
    restore_latest_backup()
    [problem] = list_storage_problems()
    assert problem.parameters["path"].read_bytes() == truncated

    path.write_bytes(truncated)
    OWNER_CORRECTIONS.add("classify", "m", ClassifiedText("new", "a"))
    assert OWNER_CORRECTIONS.list_for_model("m") == [ClassifiedText("new", "a")]
    kept_paths = [problem.parameters["path"] for problem in list_storage_problems()]
    assert [kept_path.read_bytes() for kept_path in kept_paths] == [truncated, truncated]


def test_file_in_newer_format_is_not_replaced(home):
    home.mkdir()
    path = home / "corrections.json"
    path.write_text('{"format": 99}')
    with pytest.raises(UserError, match=path.name) as raised:
        OWNER_CORRECTIONS.add("classify", "m", ClassifiedText("text", "a"))
    assert raised.value.code == "core.newer_format"
    assert path.read_text() == '{"format": 99}'


def test_merge_keeps_corrections_of_models_that_have_no_newer_one():
    first, second = ClassifiedText("first", "a"), ClassifiedText("second", "a")
    revised = ClassifiedText("second", "b")
    for record in (first, revised):
        OWNER_CORRECTIONS.add("classify", "base", record)
    OWNER_CORRECTIONS.merge(
        [Correction("classify", ["base", "old-taught"], record) for record in (first, second)]
    )
    assert OWNER_CORRECTIONS.list_for_model("base") == [first, revised]
    assert OWNER_CORRECTIONS.list_for_model("old-taught") == [second, first]


@pytest.mark.parametrize(
    ("start", "end", "adjustments", "expected"),
    [
        (3, 6, (0, 0), "Oslo"),
        (1, 7, (0, 0), "Oslo"),
        (7, 9, (0, 1), "서울에"),
        (7, 9, (-1, -1), "Oslo 서"),
    ],
)
def test_selection_snaps_to_words_or_syllables(start, end, adjustments, expected):
    text = "😀 Oslo 서울에"
    assert text[slice(*snap_selection(text, start, end, adjustments))] == expected


def test_locate_phrase_skips_partial_and_annotated_matches():
    assert locate_phrase("Annex: Ann met Ann", "Ann", 0, [Span(7, 10, "PER")]) == (15, 18)


@given(awkward_texts, st.integers(0, 60), st.integers(1, 9))
def test_span_edit_preserves_text_and_other_spans(text, offset, length):
    record = TaggedText(f"{text} Mr. X. Bo", [Span(len(text) + 5, len(text) + 10, "OLD")])
    if selection := snap_selection(text, offset, offset + length):
        start, end = selection
        sentence_start, sentence_end = find_enclosing_sentence(record, start, end)
        sentence = slice_tagged_text(record, sentence_start, sentence_end)
        span = Span(start - sentence_start, end - sentence_start, "NEW")
        edited_sentence = replace_spans(sentence, span.start, span.end, span)
        edited = splice_sentence(record, sentence_start, edited_sentence)
        assert edited.text == record.text
        assert get_span_labels(edited) == [(text[start:end], "NEW"), ("X. Bo", "OLD")]
