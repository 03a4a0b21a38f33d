"""Alignment of a model's predictions with a file's labels and annotation conventions."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import regex

from seqdemo.data.entity_types import find_coarsened_labels, get_canonical_type, get_comparable_type
from seqdemo.data.labels import collect_labels, rename_labels
from seqdemo.data.language import detect_language
from seqdemo.data.records import Span, TaggedText
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.data.topics import get_topic_fallbacks
from seqdemo.errors import Message, UserError
from seqdemo.evaluation.label_mapping import rename_gold_labels, resolve_mapping
from seqdemo.evaluation.metrics import SCORERS, MetricsReport
from seqdemo.models.card import ModelCard

# Group 1 is an entity without its leading "the" and its trailing "'s".
_BARE_ENTITY_PATTERN = regex.compile(r"(?is)(?:the\s+)?(.+?)(?:\s*['’]s)?")
_WORD_SUFFIX_PATTERN = regex.compile(r"\S*")
_WORD_PREFIX_PATTERN = regex.compile(r"(?r)\S*")
_MIN_WHOLE_WORD_SPANS = 10
_MAX_LISTED_FILE_LABELS = 8


@dataclass(frozen=True)
class LabelAlignment:
    """How one model is scored on one file. It is built before prediction, to fail early.

    Attributes:
        card: The model's card, with its labels renamed by the mapping.
        gold: The file's records, with the model's label names.
        prediction_mapping: New names for predicted labels. An empty name drops the label.
        shared_types: The entity types that the file and every model have. None if their tag sets
            are the same.
        notes: Notices for the report.
    """

    card: ModelCard
    gold: list[Any]
    prediction_mapping: dict[str, str]
    shared_types: set[str] | None
    notes: list[Message]

    @classmethod
    def create(
        cls,
        card: ModelCard,
        compared_cards: list[ModelCard],
        gold: list[Any],
        mapping: Mapping[str, str],
    ) -> Self:
        """Align the labels of `gold` with those of a model.

        Args:
            card: The model to score.
            compared_cards: The models that it is compared with.
            gold: The file's records.
            mapping: New names for labels of the file or the models. An empty name drops the label.

        Raises:
            UserError: The models' tasks differ, `mapping` is invalid, or nothing can be scored.
        """
        for other in compared_cards:
            if other.task != card.task:
                raise UserError("evaluation.different_tasks", model=card.name, other=other.name)
        spec = TASK_SPECS[card.task]
        cards = [card, *compared_cards]
        file_labels = collect_labels(gold)
        model_labels = [label for model_card in cards for label in model_card.labels]
        mapping = resolve_mapping(mapping, file_labels, model_labels)
        # A dropped tag is dropped from the predictions too, or it would be a false positive.
        prediction_mapping = {
            source: target
            for source, target in mapping.items()
            if source not in file_labels or (not target and spec.is_token_level)
        }
        cards = [_rename_card_labels(model_card, prediction_mapping) for model_card in cards]
        card = cards[0]
        gold = rename_gold_labels(card, gold, mapping)
        gold_labels = collect_labels(gold)
        prediction_mapping = get_topic_fallbacks(card.labels, gold_labels) | prediction_mapping
        if spec.has_entities:
            shared_types = _find_shared_types(cards, set(gold_labels))
            return cls(card, gold, prediction_mapping, shared_types, [])
        if not gold:
            raise UserError("evaluation.no_rows_after_mapping")
        notes = []
        unknown_labels = [label for label in gold_labels if label not in card.labels]
        if unknown_labels and (spec.has_text_label or spec.has_sentence_labels):
            if unknown_labels == gold_labels:
                raise _create_no_shared_labels_error(card, unknown_labels)
            notes.append(Message("evaluation.unknown_labels", labels=unknown_labels))
        return cls(card, gold, prediction_mapping, None, notes)

    def score_predictions(
        self, predictions: list[Any]
    ) -> tuple[MetricsReport, list[Any], list[Any]]:
        """Score `predictions`, which has one record for each of `self.gold`.

        Returns:
            The report, and the gold and predicted records as they were compared.

        Raises:
            UserError: The model predicts nothing that the file annotates.
        """
        gold = self.gold
        predictions = rename_labels(predictions, self.prediction_mapping)
        if TASK_SPECS[self.card.task].has_word_tags and self._has_fine_tags(predictions):
            return self._score_fine_tags(predictions)
        entity_notes: list[Message] = []
        if TASK_SPECS[self.card.task].has_entities:
            gold, predictions, entity_notes = self._align_entities(predictions)
        report = SCORERS[self.card.task](gold, predictions)
        if not report.scores:
            raise UserError("evaluation.label_kind_mismatch", model=self.card.name)
        return replace(report, notes=[*self.notes, *entity_notes]), gold, predictions

    def _has_fine_tags(self, predictions: list[TaggedText]) -> bool:
        """Return whether the file's tags are the model's XPOS tags, such as Penn's or Sejong's.

        Raises:
            UserError: They are neither its XPOS tags nor its labels.
        """
        gold_tags = [span.label for record in self.gold for span in record.spans]
        labels = set(self.card.labels)
        fine_tags = {span.xpos for record in predictions for span in record.spans}
        label_count = sum(tag in labels for tag in gold_tags)
        fine_tag_count = sum(tag in fine_tags for tag in gold_tags)
        if not label_count and not fine_tag_count:
            raise _create_no_shared_labels_error(self.card, set(gold_tags))
        return fine_tag_count > label_count

    def _score_fine_tags(
        self, predictions: list[TaggedText]
    ) -> tuple[MetricsReport, list[Any], list[Any]]:
        predictions = _map_spans(
            predictions, lambda text, span: Span(span.start, span.end, span.xpos or span.label)
        )
        report = SCORERS[self.card.task](self.gold, predictions)
        scores = {"xpos_f1": report.main_score, "word_f1": report.scores["word_f1"]}
        notes: list[str] = [*self.notes, Message("evaluation.fine_tags")]
        return replace(report, scores=scores, notes=notes), self.gold, predictions

    def _align_entities(
        self, predictions: list[TaggedText]
    ) -> tuple[list[TaggedText], list[TaggedText], list[Message]]:
        """Return comparable gold and predicted records, and a note for each adjustment."""
        gold = self.gold
        gold_labels = collect_labels(gold)
        notes = []
        # A pattern type is mentioned only if it was predicted, as most files have none.
        matched_labels = set(self.card.pattern_labels) & set(collect_labels(predictions))
        if unannotated := {*self.card.optional_labels, *matched_labels} - set(gold_labels):
            count = sum(span.label in unannotated for row in predictions for span in row.spans)
            predictions = rename_labels(predictions, dict.fromkeys(unannotated, ""))
            notes.append(
                Message("evaluation.unannotated_types", labels=sorted(unannotated), count=count)
            )
        if has_whole_word_spans(gold):
            predictions = _map_spans(predictions, widen_to_words)
            notes.append(Message("evaluation.widened_spans"))
        shared_types = self.shared_types
        if shared_types is None:
            return gold, predictions, notes
        file_types = set(map(get_canonical_type, gold_labels))

        def normalize_span(text: str, span: Span) -> Span | None:
            match = _BARE_ENTITY_PATTERN.fullmatch(text, span.start, span.end)
            entity_type = get_comparable_type(span.label, file_types)
            if not match or entity_type not in shared_types:
                return None
            return Span(*match.span(1), entity_type, span.score)

        notes.append(Message("evaluation.different_tag_sets", types=sorted(shared_types)))
        return _map_spans(gold, normalize_span), _map_spans(predictions, normalize_span), notes


def align_predictions(gold: list[Any], predictions: list[Any], labels: list[str]) -> list[Any]:
    """Convert predicted entities to the conventions of `gold`, whose types are `labels`.

    `gold` is not filtered, so a type that the model lacks lowers recall. Predictions other than
    entities are returned unchanged.
    """
    if not gold or not isinstance(gold[0], TaggedText) or gold[0].sentences is not None:
        return predictions
    coarse_labels = find_coarsened_labels(collect_labels(predictions), labels)

    def convert_span(text: str, span: Span) -> Span | None:
        if span.label in labels:
            return span
        coarse_label = coarse_labels.get(span.label)
        return replace(span, label=coarse_label) if coarse_label else None

    if has_whole_word_spans(gold):
        predictions = _map_spans(predictions, widen_to_words)
    return _map_spans(predictions, convert_span)


def widen_to_words(text: str, span: Span) -> Span:
    """Extend both ends of `span` to the nearest whitespace in `text`."""
    prefix = _WORD_PREFIX_PATTERN.match(text, 0, span.start)
    suffix = _WORD_SUFFIX_PATTERN.match(text, span.end)
    start = prefix.start() if prefix else span.start
    end = suffix.end() if suffix else span.end
    return replace(span, start=start, end=end)


def has_whole_word_spans(gold: list[TaggedText]) -> bool:
    """Return whether the Korean spans of `gold` cover whole words, particles included.

    In a dataset that excludes particles, about half of all Korean spans end inside a word.
    """
    is_whole_word = [
        widen_to_words(record.text, span) == span
        for record in gold
        if detect_language(record.text) == "ko"
        for span in record.spans
    ]
    return len(is_whole_word) >= _MIN_WHOLE_WORD_SPANS and all(is_whole_word)


def _rename_card_labels(card: ModelCard, mapping: Mapping[str, str]) -> ModelCard:
    labels = [mapping.get(label, label) for label in card.labels]
    return replace(card, labels=[label for label in labels if label])


def _create_no_shared_labels_error(card: ModelCard, file_labels: Iterable[str]) -> UserError:
    return UserError(
        "evaluation.no_shared_labels",
        file_labels=sorted(file_labels)[:_MAX_LISTED_FILE_LABELS],
        model=card.name,
        model_labels=card.labels,
    )


def _find_shared_types(cards: list[ModelCard], file_labels: set[str]) -> set[str] | None:
    """Return the canonical types of the file and every model, or None for a common tag set."""
    if all(_is_same_tag_set(card, file_labels) for card in cards):
        return None
    file_types = set(map(get_canonical_type, file_labels))
    shared_types = set(file_types)
    for card in cards:
        shared_types &= {get_comparable_type(label, file_types) for label in card.labels}
        if not shared_types:
            raise _create_no_shared_labels_error(card, file_labels)
    return shared_types


def _is_same_tag_set(card: ModelCard, file_labels: set[str]) -> bool:
    # The file's LOC covers several of the model's types if only the model has GPE.
    has_coarser_location = (
        "LOC" in file_labels and "GPE" in card.labels and "GPE" not in file_labels
    )
    return file_labels <= set(card.labels) and not has_coarser_location


def _map_spans(
    records: list[TaggedText], convert_span: Callable[[str, Span], Span | None]
) -> list[TaggedText]:
    """Apply `convert_span` to every span, and drop those for which it returns None."""
    return [
        TaggedText(
            record.text,
            [converted for span in record.spans if (converted := convert_span(record.text, span))],
        )
        for record in records
    ]
