"""Denoise the teacher labels from `label_english.py`, and calibrate a model trained on them."""

from dataclasses import replace
from statistics import fmean
from typing import cast

import regex

from recipes.common import predict_spans
from seqdemo.data.records import Span, TaggedText
from seqdemo.data.span_editing import find_overlapping_spans
from seqdemo.inference.loading import load_model
from seqdemo.models.card import ModelArtifact
from seqdemo.training.lora import OUTPUT_LAYER_WEIGHTS

SECOND_TEACHER = "dslim/bert-large-NER"
# Maps the types of both teachers to the CoNLL-2003 types on which they can be compared.
_COARSE_TYPES = {
    "PERSON": "PER",
    "PER": "PER",
    "ORG": "ORG",
    "GPE": "LOC",
    "LOC": "LOC",
    "FAC": "LOC",
}
_TRIMMED_TYPES = ("PERSON", "ORG", "GPE", "LOC", "FAC", "NORP", "EVENT", "PRODUCT", "LAW")
_LOGIT_SCALES = (1, 0.9, 0.8, 0.7)


def normalize_span_boundaries(text: str, span: Span) -> Span:
    """Convert OntoNotes span boundaries to the ones that users expect.

    OntoNotes includes a leading "the" and a possessive "'s" in names, and often excludes the
    currency symbol from amounts. Surrounding quotation marks are removed too.
    """
    start = span.start
    end = span.end
    if span.label == "MONEY" and (currency := regex.search(r"(?:US)?\p{Sc} ?$", text[:start])):
        start = currency.start()
    if quoted := regex.fullmatch(r'"*([^"]+)"*', text[start:end]):
        end = start + quoted.end(1)
        start += quoted.start(1)
    if span.label in _TRIMMED_TYPES:
        article = "the " if start else "The "
        if text[start:end].startswith(article):
            start += len(article)
        end = start + len(regex.sub(r"(?<=\S) ?['’]s$|(?<=s)['’]$", "", text[start:end]))
    return replace(span, start=start, end=end)


def _predict_with_second_teacher(texts: list[str]) -> list[TaggedText]:
    return cast(list[TaggedText], load_model(SECOND_TEACHER).predictor.predict(texts))


def _get_coarse_entities(
    spans: list[Span], overlapping: Span | None = None
) -> set[tuple[int, int, str]]:
    """Return (start, end, coarse type) for `spans`, or for those that overlap `overlapping`."""
    if overlapping:
        spans = find_overlapping_spans(spans, overlapping.start, overlapping.end)
    return {
        (span.start, span.end, _COARSE_TYPES[span.label])
        for span in spans
        if span.label in _COARSE_TYPES
    }


def _apply_majority_vote(
    record: TaggedText, student_spans: list[Span], second_teacher_spans: list[Span]
) -> TaggedText:
    """Use the student's labels wherever it agrees with the second teacher against `record`."""
    rejected = [
        span
        for span in record.spans
        if _get_coarse_entities(student_spans, span)
        == _get_coarse_entities(second_teacher_spans, span)
        != _get_coarse_entities([span])
    ]
    retained = [span for span in record.spans if span not in rejected]
    added = [
        Span(span.start, span.end, span.label)
        for span in student_spans
        if _get_coarse_entities([span]) == _get_coarse_entities(second_teacher_spans, span)
        and (span.label in _COARSE_TYPES or find_overlapping_spans(rejected, span.start, span.end))
        and not find_overlapping_spans(retained, span.start, span.end)
    ]
    return TaggedText(record.text, sorted(retained + added, key=lambda span: span.start))


def relabel_by_majority_vote(records: list[TaggedText], student: ModelArtifact) -> list[TaggedText]:
    """Let the second teacher decide where `student` disagrees with the labels of `records`.

    A student learns its teacher's systematic behavior but not its random errors, so their
    disagreements locate those errors.
    """
    student_spans = [
        [normalize_span_boundaries(prediction.text, span) for span in prediction.spans]
        for prediction in predict_spans(student, [record.text for record in records])
    ]
    disputed_indexes = [
        index
        for index, record in enumerate(records)
        if _get_coarse_entities(record.spans) != _get_coarse_entities(student_spans[index])
    ]
    predictions = _predict_with_second_teacher([records[index].text for index in disputed_indexes])
    relabeled = list(records)
    for index, prediction in zip(disputed_indexes, predictions, strict=True):
        relabeled[index] = _apply_majority_vote(
            records[index], student_spans[index], prediction.spans
        )
    return relabeled


def filter_by_proper_nouns(
    records: list[TaggedText], treebank: list[TaggedText]
) -> list[TaggedText]:
    """In sentences from `treebank`, drop the names that overlap no gold proper noun.

    On web text, the teacher relies too much on capitalization.
    """
    proper_nouns = {
        sentence.text: [word for word in sentence.spans if word.label == "PROPN"]
        for sentence in treebank
    }

    def is_valid_span(text: str, span: Span) -> bool:
        if text not in proper_nouns or span.label not in _COARSE_TYPES:
            return True
        return bool(find_overlapping_spans(proper_nouns[text], span.start, span.end))

    return [
        TaggedText(record.text, [span for span in record.spans if is_valid_span(record.text, span)])
        for record in records
    ]


def apply_temperature_scaling(
    student: ModelArtifact, validation: list[TaggedText]
) -> ModelArtifact:
    """Scale the logits so that the mean entity score matches the agreement with both teachers.

    A student calibrated on its first teacher alone is overconfident for any other annotator.
    """
    texts = [record.text for record in validation]
    weights = student.weights["main"]
    second_teacher_records = _predict_with_second_teacher(texts)

    def scale_logits(factor: float) -> ModelArtifact:
        output_weights = {name: factor * weights[name] for name in OUTPUT_LAYER_WEIGHTS}
        return replace(student, weights={"main": weights | output_weights})

    def compute_calibration_gap(artifact: ModelArtifact) -> float:
        gaps = []
        for prediction, *references in zip(
            predict_spans(artifact, texts), validation, second_teacher_records, strict=True
        ):
            for span in prediction.spans:
                if span.label not in _COARSE_TYPES:
                    continue
                entity = _get_coarse_entities([normalize_span_boundaries(prediction.text, span)])
                for reference in references:
                    is_match = entity <= _get_coarse_entities(reference.spans)
                    gaps.append(cast(float, span.score) - is_match)
        return abs(fmean(gaps))

    return min(map(scale_logits, _LOGIT_SCALES), key=compute_calibration_gap)
