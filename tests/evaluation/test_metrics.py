"""Metrics and confidence intervals, checked against scikit-learn, seqeval and SciPy."""

import numpy as np
import pytest
from scipy.stats import bootstrap, pearsonr, spearmanr
from seqeval import metrics as seqeval_metrics
from sklearn import metrics as sklearn_metrics

from seqdemo.data.records import ClassifiedText, SentencePair, Span, TaggedText
from seqdemo.data.tag_schemes import build_bio_tags, decode_chunks
from seqdemo.evaluation.metrics import (
    get_label_pairs,
    score_entities,
    score_labels,
    score_pairs,
    score_pos_tags,
)
from seqdemo.evaluation.significance import compute_confidence_interval


def build_classified_texts(labels):
    return [ClassifiedText("", label) for label in labels]


def build_tagged_texts(tag_sequences):
    return [
        TaggedText("x" * len(tags), [Span(*chunk) for chunk in decode_chunks(tags)])
        for tags in tag_sequences
    ]


def build_scored_pairs(similarities):
    return [SentencePair("a", "b", similarity) for similarity in similarities]


def assert_label_scores_match(report, reference):
    for label, scores in report.labels.items():
        expected = [100 * reference[label][key] for key in ("f1-score", "precision", "recall")]
        expected.append(reference[label]["support"])
        assert list(scores.values()) == pytest.approx(expected, abs=0.01)
    expected_macro_f1 = 100 * reference["macro avg"]["f1-score"]
    assert report.scores["macro_f1"] == pytest.approx(expected_macro_f1, abs=0.02)


def test_label_scores_match_scikit_learn():
    gold, predicted = np.random.default_rng(0).choice(list("abc"), (2, 200)).tolist()
    gold[0] = "only gold"
    predicted[1] = "only predicted"
    report = score_labels(build_classified_texts(gold), build_classified_texts(predicted))
    reference = sklearn_metrics.classification_report(
        gold, predicted, output_dict=True, zero_division=0
    )
    assert_label_scores_match(report, reference)
    assert report.main_score == pytest.approx(100 * reference["accuracy"], abs=0.01)
    _, matrix = report.build_confusion_matrix()
    assert matrix == sklearn_metrics.confusion_matrix(gold, predicted).tolist()


def test_entity_scores_match_seqeval():
    rng = np.random.default_rng(0)
    tags = rng.choice(build_bio_tags(["PER", "LOC", "ORG"]), (100, 8))
    gold = tags.tolist()
    predicted = np.where(rng.random(tags.shape) < 0.2, tags[::-1], tags).tolist()
    report = score_entities(build_tagged_texts(gold), build_tagged_texts(predicted))
    reference = seqeval_metrics.classification_report(gold, predicted, output_dict=True)
    assert_label_scores_match(report, reference)
    assert report.main_score == pytest.approx(100 * reference["micro avg"]["f1-score"], abs=0.01)


def test_bootstrap_interval_is_close_to_scipy():
    rng = np.random.default_rng(1)
    baseline_correct = rng.random(400) < 0.7
    is_flipped = rng.random(400) < np.where(baseline_correct, 0.03, 0.3)
    candidate_correct = baseline_correct ^ is_flipped
    gold = build_classified_texts("a" * 400)
    baseline = build_classified_texts(np.where(baseline_correct, "a", "b"))
    candidate = build_classified_texts(np.where(candidate_correct, "a", "b"))
    interval = compute_confidence_interval(
        "classify", "accuracy", (gold, baseline), (gold, candidate)
    )
    differences = 100.0 * candidate_correct - 100.0 * baseline_correct
    reference = bootstrap([differences], np.mean, method="percentile", rng=rng)
    assert interval == pytest.approx(tuple(reference.confidence_interval), abs=0.6)


def test_correlations_with_ties_match_scipy():
    gold, predicted = np.random.default_rng(0).integers(0, 6, (2, 50)).tolist()
    report = score_pairs(build_scored_pairs(gold), build_scored_pairs(predicted))
    assert report.main_score == pytest.approx(100 * spearmanr(gold, predicted).statistic, abs=0.01)
    assert report.scores["pearson"] == pytest.approx(100 * pearsonr(gold, predicted)[0], abs=0.01)


def test_mean_absolute_error_is_in_score_points():
    report = score_pairs(build_scored_pairs([0, 2, 5]), build_scored_pairs([1, 2, 4.5]))
    assert report.scores["mae"] == 0.5


def test_entity_match_requires_offsets_and_type():
    gold = TaggedText("a b c", [Span(0, 1, "X"), Span(2, 3, "X"), Span(4, 5, "Y")])
    prediction = TaggedText("a b c", [Span(0, 1, "X"), Span(2, 5, "X")])
    expected = {"f1": 40, "precision": 50, "recall": 33.33, "macro_f1": 25}
    assert score_entities([gold], [prediction]).scores == expected
    expected_pairs = [("X", "X"), ("X", ""), ("Y", ""), ("", "X")]
    assert get_label_pairs("ner", gold, prediction) == expected_pairs


def test_pos_tags_are_scored_per_word():
    gold = TaggedText("a b", [Span(0, 1, "NOUN"), Span(2, 3, "NOUN")], [(0, 3)])
    prediction = TaggedText("a b", [Span(0, 1, "NOUN"), Span(2, 3, "VERB")], [(0, 3)])
    assert score_pos_tags([gold], [prediction]).scores == {"upos_f1": 50, "word_f1": 100}
