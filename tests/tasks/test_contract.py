"""The contract that every task's predictor satisfies."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given

import seqdemo
from seqdemo.data.formats.reading import read_labeled_dataset
from seqdemo.data.formats.registry import get_writable_suffixes, write_rows
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.records import get_model_input
from seqdemo.data.task_spec import OutputType
from seqdemo.evaluation.evaluator import evaluate_model
from tests.samples import SAMPLE_RECORDS, awkward_texts, get_span_labels

EXPECTED_FIELDS = {
    "ner": ["text", "spans"],
    "sections": ["text", "spans"],
    "pos": ["text", "spans", "sentences"],
    "similarity": ["sentence1", "sentence2", "similarity", "label", "scores"],
    "classify": ["text", "label", "scores", "unsure"],
}
parametrize_tasks = pytest.mark.parametrize("task", SAMPLE_RECORDS)


def get_sample_inputs(task):
    return [get_model_input(record) for record in SAMPLE_RECORDS[task]]


@parametrize_tasks
def test_saved_model_fits_training_data(tiny_models, task):
    scores = evaluate_model(seqdemo.load(tiny_models[task]), SAMPLE_RECORDS[task]).scores
    assert scores.pop("mae", 0) < 0.2
    assert min(scores.values()) >= 90


@parametrize_tasks
def test_result_has_json_and_html_representations(tiny_models, task):
    result = seqdemo.load(tiny_models[task])(get_sample_inputs(task)[0])
    assert list(json.loads(json.dumps(result.to_dict()))) == EXPECTED_FIELDS[task]
    assert "Ann" in result._repr_html_()


@parametrize_tasks
@pytest.mark.parametrize("suffix", get_writable_suffixes(OutputType.TEXT_LABEL))
def test_exported_predictions_load_as_labeled_dataset(tiny_models, task, suffix, tmp_path):
    model = seqdemo.load(tiny_models[task])
    path = tmp_path / f"predictions{suffix}"
    write_rows((result.to_dict() for result in model(get_sample_inputs(task))), path)
    records = read_labeled_dataset(path, ReadOptions(task)).records
    assert evaluate_model(model, records).main_score == 100


@parametrize_tasks
def test_concurrent_predictions_match_sequential(tiny_models, task):
    model = seqdemo.load(tiny_models[task])
    inputs = get_sample_inputs(task) * 5
    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(model, inputs)) == [model(model_input) for model_input in inputs]


@parametrize_tasks
def test_empty_batch_returns_no_results(tiny_models, task):
    assert seqdemo.load(tiny_models[task])([]) == []


@pytest.mark.parametrize(
    ("task", "model_input", "expected_code", "expected_value"),
    [
        ("ner", None, "inference.expected_text", "None"),
        ("ner", [1], "inference.expected_text", "1"),
        ("ner", b"x", "inference.expected_text", "b'x'"),
        ("classify", [("a", "b")], "inference.expected_text", "('a', 'b')"),
        ("similarity", "one", "inference.expected_pair", "'one'"),
    ],
)
def test_rejects_wrong_input_type(tiny_models, task, model_input, expected_code, expected_value):
    with pytest.raises(seqdemo.UserError) as raised:
        seqdemo.load(tiny_models[task])(model_input)
    assert raised.value.code == expected_code
    assert expected_value in str(raised.value)


@given(text=awkward_texts)
def test_spans_are_ordered_and_words_cover_text(tiny_models, text):
    results = {task: seqdemo.load(tiny_models[task])(text) for task in ("ner", "pos")}
    for result in results.values():
        span_offsets = [offset for span in result.spans for offset in (span.start, span.end)]
        offsets = [0, *span_offsets, len(text)]
        assert result.text == text
        assert offsets == sorted(offsets)
        assert all(span_text.strip() for span_text, _ in get_span_labels(result))
    tagged_text = "".join(word for word, _ in get_span_labels(results["pos"]))
    assert sum(map(str.isalnum, tagged_text)) == sum(map(str.isalnum, text))


@given(text=awkward_texts)
def test_scores_sum_to_one_unless_unlabeled(tiny_models, text):
    for result in (
        seqdemo.load(tiny_models["classify"])(text),
        seqdemo.load(tiny_models["similarity"])(text, "Ann"),
    ):
        assert sum(result.scores.values()) == pytest.approx(1 if result.label else 0, abs=1e-4)


def test_long_text_is_not_truncated(tiny_models):
    text = "Ann sings " * 300
    classifier = seqdemo.load(tiny_models["classify"])
    pair_model = seqdemo.load(tiny_models["similarity"])
    assert classifier(text + "Bob runs " * 900).scores["sport"] > classifier(text).scores["sport"]
    extended_text = text + "Oslo 2020 " * 300
    assert pair_model(text, extended_text).similarity < pair_model(text, text).similarity
