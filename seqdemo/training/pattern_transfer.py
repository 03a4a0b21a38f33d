"""Transfer of the pattern types (EMAIL, PHONE, URL) to a model that is taught or trained."""

from dataclasses import replace

from seqdemo.data.contact_patterns import CONTACT_LABELS, find_contact_spans
from seqdemo.data.records import Span, TaggedText
from seqdemo.models.card import ModelArtifact, ModelCard
from seqdemo.models.registry import LANGUAGE_ROUTES
from seqdemo.tasks.patterns import compute_exception_key


def enable_router_patterns(base: ModelArtifact) -> ModelArtifact:
    """Return `base` with the patterns of `ner` if that routes to it, and otherwise unchanged."""
    if base.card.name not in LANGUAGE_ROUTES["ner"].values():
        return base
    return replace(base, card=_set_patterns(base.card, list(CONTACT_LABELS), []))


def remove_pattern_spans(records: list[TaggedText], card: ModelCard) -> list[TaggedText]:
    """Return `records` without the spans that the patterns of `card` find, which need no output."""
    if not card.pattern_labels:
        return records
    stripped_records = []
    for record in records:
        matches = set(map(_remove_score, _find_matches(record, card)))
        spans = [span for span in record.spans if _remove_score(span) not in matches]
        stripped_records.append(replace(record, spans=spans))
    return stripped_records


def inherit_patterns(
    artifact: ModelArtifact, base_card: ModelCard, labels: list[str], corrections: list[TaggedText]
) -> ModelArtifact:
    """Return `artifact` with those pattern types of `base_card` that are among `labels`.

    A match that `corrections` remove, resize or retype becomes an exception, and a match that they
    confirm stops being one.
    """
    pattern_labels = [label for label in base_card.pattern_labels if label in labels]
    if not pattern_labels:
        return artifact
    exceptions = set(base_card.pattern_exceptions)
    for record in corrections:
        gold_spans = set(map(_remove_score, record.spans))
        for match in _find_matches(record, base_card):
            update = exceptions.discard if _remove_score(match) in gold_spans else exceptions.add
            update(compute_exception_key(record.text, match))
    return replace(artifact, card=_set_patterns(artifact.card, pattern_labels, sorted(exceptions)))


def _set_patterns(card: ModelCard, pattern_labels: list[str], exceptions: list[str]) -> ModelCard:
    labels = list(dict.fromkeys(card.labels + pattern_labels))
    return replace(
        card, labels=labels, pattern_labels=pattern_labels, pattern_exceptions=exceptions
    )


def _find_matches(record: TaggedText, card: ModelCard) -> list[Span]:
    return [span for span in find_contact_spans(record.text) if span.label in card.pattern_labels]


def _remove_score(span: Span) -> Span:
    return replace(span, score=None)
