"""Reading the JSON and CSV exports of annotation tools."""

import csv
import io
import json
import unicodedata
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqdemo.data.formats.reading import read_labeled_dataset
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.records import ClassifiedText, SentencePair, Span, TaggedText
from seqdemo.errors import UserError
from tests.samples import get_span_labels

TEXT = "Ann Lee saw Oslo"
PLAIN_TEXT = "It rains"
TRIPLES = [[0, 7, "PER"], [12, 16, "LOC"]]
ENTITY_RECORDS = [
    TaggedText(PLAIN_TEXT, []),
    TaggedText(TEXT, [Span(*triple) for triple in TRIPLES]),
]
TOKEN_TAGS = [(PLAIN_TEXT, ["O", "O"]), (TEXT, ["B-PER", "I-PER", "O", "B-LOC"])]
CLASSES = [("Rates rise again", "business"), ("Late goal wins it", "sport")]


def build_spans(*keys):
    return [dict(zip(keys, triple, strict=True)) for triple in TRIPLES]


def build_task(data, *annotations):
    return {"id": 1, "data": data, "annotations": list(annotations), "predictions": []}


def build_annotation(*values, control="label", **fields):
    return {"result": [{"from_name": control, "value": value} for value in values]} | fields


def build_region(start, end, label, text=TEXT):
    return {"start": start, "end": end, "text": text[start:end], "labels": [label]}


def format_csv(rows):
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()


REGIONS = [build_region(*triple) for triple in TRIPLES]
TRAINING_PAIRS = [[PLAIN_TEXT, {"entities": []}], [TEXT, {"entities": TRIPLES}]]
NIKL_SENTENCES = [
    {"form": PLAIN_TEXT, "NE": []},
    {"form": TEXT, "NE": build_spans("begin", "end", "label")},
]
ENTITY_EXPORTS = {
    "doccano.jsonl": [{"text": PLAIN_TEXT, "label": []}, {"text": TEXT, "label": TRIPLES}],
    "doccano-1.4.jsonl": [{"data": PLAIN_TEXT, "label": []}, {"data": TEXT, "label": TRIPLES}],
    "doccano-relations.jsonl": [
        {"text": PLAIN_TEXT, "entities": []},
        {"text": TEXT, "entities": build_spans("start_offset", "end_offset", "label")},
    ],
    "label-studio.json": [
        build_task({"body": PLAIN_TEXT}, build_annotation()),
        build_task({"body": TEXT}, build_annotation(*REGIONS, {"choices": ["travel"]})),
    ],
    "label-studio-min.json": [
        {"text": PLAIN_TEXT, "annotator": 1},
        {"text": TEXT, "names": REGIONS, "annotator": 1},
    ],
    "label-studio.csv": format_csv(
        [("annotator", "label", "text"), (1, "", PLAIN_TEXT), (1, json.dumps(REGIONS), TEXT)]
    ),
    "prodigy.jsonl": [
        {"text": PLAIN_TEXT, "tokens": [{"text": "It"}], "answer": "accept"},
        {"text": TEXT, "spans": build_spans("start", "end", "label"), "answer": "accept"},
    ],
    "spacy.json": TRAINING_PAIRS,
    "spacy.jsonl": TRAINING_PAIRS,
    "spacy-wrapped.json": {"classes": ["PER", "LOC"], "annotations": TRAINING_PAIRS},
    "spacy-docs.jsonl": [
        {"text": PLAIN_TEXT, "ents": [], "spans": {}},
        {"text": TEXT, "ents": build_spans("start", "end", "label"), "spans": {}},
    ],
    "pandas.csv": format_csv(
        [("text", "entities"), (PLAIN_TEXT, []), (TEXT, [*map(tuple, TRIPLES)])]
    ),
    "nikl.json": {"id": "N", "document": [{"sentence": NIKL_SENTENCES}]},
    "datasets.jsonl": [{"tokens": text.split(), "ner_tags": tags} for text, tags in TOKEN_TAGS],
    "datasets.csv": format_csv(
        [
            ("tokens", "ner_tags"),
            *(
                [str(cell).replace(",", "") for cell in (text.split(), tags)]
                for text, tags in TOKEN_TAGS
            ),
        ]
    ),
    "klue.jsonl": [
        {"sentence": PLAIN_TEXT, "tokens": [*PLAIN_TEXT], "ner_tags": ["O"] * 8},
        {
            "sentence": "<Ann Lee:PER> saw <Oslo:LOC>",
            "tokens": [*TEXT],
            "ner_tags": ["B-PER", *["I-PER"] * 6, *["O"] * 5, "B-LOC", *["I-LOC"] * 3],
        },
    ],
}
CLASS_EXPORTS = {
    "doccano": lambda text, label: {"text": text, "label": [label]},
    "label-studio": lambda text, label: build_task(
        {"text": text, "label": "imported"}, build_annotation({"choices": [label]}, control="kind")
    ),
    "label-studio-min": lambda text, label: {"text": text, "id": 1, "kind": label, "annotator": 1},
    "prodigy-binary": lambda text, label: {"text": text, "label": label, "answer": "accept"},
    "prodigy-choice": lambda text, label: {
        "text": text,
        "label": "imported",
        "accept": [label],
        "answer": "accept",
    },
    "spacy": lambda text, label: {"text": text, "cats": {"other": 0.0, label: 1.0}},
    "spacy-pairs": lambda text, label: [text, {"cats": {"other": False, label: True}}],
}


@pytest.mark.parametrize(("filename", "content"), ENTITY_EXPORTS.items(), ids=ENTITY_EXPORTS)
def test_entity_exports_yield_same_records_and_texts(read_gold, read_inputs, filename, content):
    assert read_gold(filename, content).records == ENTITY_RECORDS
    assert read_inputs(filename, content) == [PLAIN_TEXT, TEXT]


@pytest.mark.parametrize("build_row", CLASS_EXPORTS.values(), ids=CLASS_EXPORTS)
def test_class_exports_yield_same_records_and_texts(read_gold, read_inputs, build_row):
    rows = [build_row(*example) for example in CLASSES]
    assert read_gold("a.jsonl", rows, "classify").records == [
        ClassifiedText(*example) for example in CLASSES
    ]
    assert read_inputs("a.jsonl", rows, "classify") == [text for text, _ in CLASSES]


def test_counts_rejected_prodigy_rows(read_gold):
    answers = ("accept", "reject", "ignore")
    rows = [{"text": answer, "label": "x", "answer": answer} for answer in answers]
    dataset = read_gold("a.jsonl", rows, "classify")
    assert dataset.records == [ClassifiedText("accept", "x")]
    assert dataset.skipped_rows == {"line 2": "rejected", "line 3": "rejected"}
    assert [(note.code, note.parameters["count"]) for note in dataset.notes] == [
        ("annotations.rejected_rows", 2)
    ]


def test_label_studio_gold_excludes_cancelled_annotations_and_predictions(read_gold):
    data = {"text": TEXT}
    person, location = map(build_annotation, REGIONS)
    tasks = [
        build_task(data, person, location | {"was_cancelled": True}),
        build_task(data, person | {"was_cancelled": True}),
        build_task(data) | {"predictions": [person]},
        build_task(data, person | {"ground_truth": True}, location),
        build_task(data, person, location),
    ]
    dataset = read_gold("a.json", tasks)
    assert [record.spans[0].label for record in dataset.records] == ["PER", "PER", "LOC"]
    assert dataset.skipped_rows == {"row 2": "rejected", "row 3": "no_label"}
    assert (dataset.notes[0].code, dataset.notes[0].parameters) == (
        "annotations.several_annotations",
        {"count": 2},
    )


def test_label_column_selects_label_studio_control(read_gold):
    results = [
        *build_annotation({"choices": ["sport"]}, control="topic")["result"],
        *build_annotation({"choices": ["glad"]}, control="mood")["result"],
    ]
    tasks = [build_task({"text": TEXT}, {"result": results})]
    with pytest.raises(UserError, match="sport, glad") as error_info:
        read_gold("a.json", tasks, "classify")
    assert error_info.value.parameters["reason"].code == "annotations.several_labels"
    assert read_gold("a.json", tasks, "classify", label_column="mood").records[0].label == "glad"


def test_rejects_spans_in_several_fields(read_gold):
    rows = [{"text": TEXT, "label": TRIPLES[:1], "entities": TRIPLES[1:]}]
    with pytest.raises(UserError, match="label, entities") as error_info:
        read_gold("a.jsonl", rows)
    assert error_info.value.code == "annotations.several_span_fields"
    [record] = read_gold("a.jsonl", rows, label_column="entities").records
    assert get_span_labels(record) == [("Oslo", "LOC")]


@pytest.mark.parametrize("fields", [{}, {"spans": []}, {"label": []}, {"marks": TRIPLES}])
def test_rejects_file_without_spans(read_gold, fields):
    with pytest.raises(UserError) as error_info:
        read_gold("a.jsonl", [{"text": TEXT} | fields])
    assert error_info.value.code == "annotations.no_spans"


def test_corrections_may_have_no_spans(write_file):
    path = write_file("a.jsonl", [{"text": TEXT, "spans": []}])
    dataset = read_labeled_dataset(path, ReadOptions("ner"), require_spans=False)
    assert dataset.records == [TaggedText(TEXT, [])]


@pytest.mark.parametrize("has_span_text", [True, False])
@pytest.mark.parametrize(
    ("text", "start", "is_converted"),
    [
        ("😀😀 이수진이 왔다", 5, True),
        ("😀😀 이수진이 왔다", 3, False),
        ("네\r\n또\r\n이수진이 왔다", 4, True),
        ("네\r\n또\r\n이수진이 왔다", 6, False),
        ("이수진이 왔다 😀", 0, False),
        ("😀😀😀😀 어제도 이수진이 왔다", 9, False),
    ],
)
def test_converts_offsets_to_code_points(read_gold, text, start, is_converted, has_span_text):
    span = {"start": start, "end": start + 3, "labels": ["PS"]}
    if has_span_text:
        span["text"] = "이수진"
    dataset = read_gold("a.jsonl", [{"text": text, "label": [span]}])
    assert get_span_labels(dataset.records[0]) == [("이수진", "PS")]
    assert [note.code for note in dataset.notes] == (
        ["annotations.converted_offsets"] if is_converted else []
    )


@pytest.mark.parametrize("end", [3, 7])
def test_offsets_into_decomposed_text(read_gold, end):
    text = unicodedata.normalize("NFD", "이수진이 어제 왔다")
    [record] = read_gold("a.jsonl", [{"text": text, "label": [[0, end, "PS"]]}]).records
    assert record.spans == [Span(0, 7, "PS")]


def test_rejects_span_whose_text_matches_no_offset_unit(read_gold):
    span = {"start": 4, "end": 7, "text": "Ann", "label": "PER"}
    with pytest.raises(UserError) as error_info:
        read_gold("a.jsonl", [{"text": "😀 Ann saw Oslo", "spans": [span]}])
    assert error_info.value.parameters["reason"].code == "formats.span_text_mismatch"


def test_mapping_names_integer_tags(read_gold):
    rows = [{"tokens": TEXT.split(), "ner_tags": [1, 2, 0, 3]}]
    with pytest.raises(UserError, match="0, 1, 2, 3") as error_info:
        read_gold("a.jsonl", rows)
    assert error_info.value.code == "annotations.unnamed_tags"
    mapping = {"0": "O", "1": "B-PER", "2": "I-PER", "3": "B-LOC", "LOC": "GPE"}
    dataset = read_gold("a.jsonl", rows, mapping=mapping)
    assert dataset.records == ENTITY_RECORDS[1:]
    assert dataset.remaining_mapping == {"LOC": "GPE"}


def test_mapping_names_integer_pair_labels(read_gold):
    rows = [{"premise": "a", "hypothesis": "b", "label": label} for label in (0, 2, -1)]
    dataset = read_gold("a.jsonl", rows, "similarity", {"0": "entailment", "2": "contradiction"})
    assert [pair.label for pair in dataset.records] == ["entailment", "contradiction"]


def test_rejects_tag_count_mismatch(read_gold):
    rows = [{"tokens": ["a", "b"], "tags": tags} for tags in (["B-X", "O"], ["O"])]
    with pytest.raises(UserError, match="line 2: it has 2 tokens but 1 tags"):
        read_gold("a.jsonl", rows)


def test_reads_nested_pair_score(read_gold):
    rows = [{"sentence1": "a", "sentence2": "b", "labels": {"label": 3.4, "binary-label": 1}}]
    assert read_gold("a.json", rows, "similarity").records == [SentencePair("a", "b", 3.4)]


@pytest.mark.parametrize(
    ("scores", "expected_scores"),
    [([0.88, 0.0, 1.0], [4.4, 0.0, 5.0]), ([0.88, 1.2], [0.88, 1.2]), ([0.5], [0.5])],
)
def test_scales_scores_between_0_and_1(read_gold, scores, expected_scores):
    rows = [{"sentence1": "a", "sentence2": "b", "score": score} for score in scores]
    dataset = read_gold("a.jsonl", rows, "similarity")
    assert [pair.similarity for pair in dataset.records] == expected_scores
    assert bool(dataset.notes) == (scores != expected_scores)


def test_own_low_scores_are_not_scaled(read_gold):
    pairs = [SentencePair("a", "b", 0.2), SentencePair("a", "c", 0.9)]
    assert read_gold("a.jsonl", [pair.to_dict() for pair in pairs], "similarity").records == pairs


FIELD_NAMES = "text spans label tokens tags data annotations result value cats start end".split()
JSON_VALUES = st.recursive(
    st.none() | st.integers(-1, 9) | st.floats() | st.sampled_from(["", "B-X", "😀 a\r\nb"]),
    lambda values: (
        st.lists(values, max_size=3) | st.dictionaries(st.sampled_from(FIELD_NAMES), values)
    ),
    max_leaves=8,
)


@given(fields=st.dictionaries(st.sampled_from(FIELD_NAMES), JSON_VALUES, max_size=3))
def test_any_json_yields_records_or_user_error(tmp_path_factory, fields):
    path = tmp_path_factory.getbasetemp() / "arbitrary.json"
    path.write_text(json.dumps([fields, {"text": TEXT} | fields]))
    for task in ("ner", "pos", "classify", "sections"):
        with suppress(UserError):
            assert read_labeled_dataset(path, ReadOptions(task), lenient=True).records
