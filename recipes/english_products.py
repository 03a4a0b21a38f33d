"""The last stage of ner-en, which adds products, works and recent names.

Few-NERD and WNUT-17 provide the products and works of their rows, and the model completes the
other types. `current_en.tsv` is model-written, and annotates all 18 types.
"""

import random
from dataclasses import replace
from itertools import accumulate

import regex

from recipes.common import (
    WRITTEN_DIRECTORY,
    RecipeDirectories,
    predict_spans,
    read_tagged_texts,
)
from recipes.corpus_files import read_lines
from recipes.distillation import distill_model
from recipes.mention_replacement import replace_mentions
from recipes.web_adaptation import sample_web_annotations
from recipes.weight_averaging import average_weights
from seqdemo.data.contact_patterns import merge_spans
from seqdemo.data.records import Span, TaggedText
from seqdemo.data.splits import split_validation
from seqdemo.models.card import ModelArtifact
from seqdemo.training.config import TrainingConfig

# The other fine types of art and product are mostly generic nouns, or ships and trains.
_CORPUS_LABELS_BY_TYPE = {
    "PRODUCT": "product product-car product-game product-software product-other product-airplane",
    "WORK_OF_ART": "creative-work art-film art-music art-writtenart art-broadcastprogram",
}
_TYPES_BY_CORPUS_LABEL = {
    label: entity_type
    for entity_type, labels in _CORPUS_LABELS_BY_TYPE.items()
    for label in labels.split()
}
_REPLACED_TYPES = ("PERSON", "ORG", "PRODUCT", "WORK_OF_ART", "EVENT")
_MAX_ROW_CHARACTERS = 130
_MAX_REHEARSAL_CHARACTERS = 160
_FEW_NERD_ROW_COUNT = 900
_WEB_ROW_COUNT = 1000
_WEB_VALIDATION_ROW_COUNT = 150
_WRITTEN_VALIDATION_ROW_COUNT = 60
_REHEARSAL_ROW_COUNT = 900
_MIN_ORGANIZATION_SCORE = 0.8
_ADDED_SPACE_PATTERN = regex.compile(r" (?=[,.;:!?)]|'s\b|n't\b)|(?<=\() ")
# Few-NERD writes an opening and a closing quotation mark alike.
_QUOTED_PATTERN = regex.compile(r"((?:``|'') ).+?( (?:``|''))")


def _detokenize_record(record: TaggedText) -> TaggedText:
    """Restore the usual spacing and quotation marks of a tokenized record."""
    characters = list(record.text)
    for match in _ADDED_SPACE_PATTERN.finditer(record.text):
        characters[match.start()] = ""
    for match in _QUOTED_PATTERN.finditer(record.text):
        for start, end in (match.span(1), match.span(2)):
            characters[start:end] = ['"', "", ""]
    offsets = [0, *accumulate(map(len, characters))]
    spans = [Span(offsets[span.start], offsets[span.end], span.label) for span in record.spans]
    return TaggedText("".join(characters), spans)


def _select_corpus_records(records: list[TaggedText], row_count: int) -> list[TaggedText]:
    """Sample short records that have a product or a work, with only the spans of those types."""
    selected = []
    for record in map(_detokenize_record, records):
        spans = [
            replace(span, label=_TYPES_BY_CORPUS_LABEL[span.label])
            for span in record.spans
            if span.label in _TYPES_BY_CORPUS_LABEL
        ]
        # In text with capitals, a lowercase product is a generic noun.
        has_generic_noun = any(record.text[span.start : span.end].islower() for span in spans)
        if spans and not has_generic_noun and len(record.text) <= _MAX_ROW_CHARACTERS:
            selected.append(TaggedText(record.text, spans))
    return random.Random(0).sample(selected, min(row_count, len(selected)))


def _complete_annotations(records: list[TaggedText], student: ModelArtifact) -> list[TaggedText]:
    """Add the predictions of `student` to `records`, which annotate only products and works.

    The corpora often label a maker or a broadcaster as its product, so a record is dropped if
    `student` tags one of its spans as ORG with at least `_MIN_ORGANIZATION_SCORE`.
    """
    completed = []
    predictions = predict_spans(student, [record.text for record in records])
    for record, prediction in zip(records, predictions, strict=True):
        organizations = {
            (span.start, span.end)
            for span in prediction.spans
            if span.label == "ORG" and (span.score or 0) >= _MIN_ORGANIZATION_SCORE
        }
        if organizations.isdisjoint((span.start, span.end) for span in record.spans):
            predicted_spans = [replace(span, score=None) for span in prediction.spans]
            completed.append(TaggedText(record.text, merge_spans(record.spans, predicted_spans)))
    return completed


def _sample_rehearsal_records(
    directories: RecipeDirectories, few_nerd: list[TaggedText]
) -> list[TaggedText]:
    """Return unlabeled news and Wikipedia sentences, on which the model keeps its predictions."""
    news = read_lines(directories.data / "english-news/wikinews.txt.gz")
    wikipedia = [
        record.text
        for record in few_nerd
        if any(span.label.startswith("organization") for span in record.spans)
        and not any(span.label.startswith(("art", "product")) for span in record.spans)
    ]
    rng = random.Random(0)
    return [
        TaggedText(text, [])
        for texts in (news, wikipedia)
        for text in rng.sample(
            [text for text in texts if 0 < len(text) <= _MAX_REHEARSAL_CHARACTERS],
            _REHEARSAL_ROW_COUNT // 2,
        )
    ]


def add_products_and_works(directories: RecipeDirectories, student: ModelArtifact) -> ModelArtifact:
    """Fine-tune `student` on products and works, with rehearsal of news and web text."""
    few_nerd = read_tagged_texts(directories.data / "few-nerd/train.conll.gz", "ner")
    wnut = read_tagged_texts(directories.data / "wnut17/train.conll.gz", "ner")
    corpus_records = _complete_annotations(
        _select_corpus_records(few_nerd, _FEW_NERD_ROW_COUNT)
        + _select_corpus_records(wnut, len(wnut)),
        student,
    )
    current, validation = split_validation(
        read_tagged_texts(WRITTEN_DIRECTORY / "current_en.tsv", "ner"),
        _WRITTEN_VALIDATION_ROW_COUNT,
    )
    web_records, web_validation = sample_web_annotations(
        directories, student, _WEB_ROW_COUNT, _WEB_VALIDATION_ROW_COUNT
    )
    gold = corpus_records + current + web_records
    gold += replace_mentions(current, _REPLACED_TYPES, 0.6)
    gold += replace_mentions(current, ("PRODUCT", "WORK_OF_ART"), 0.5, corpus_records)
    rehearsal = _sample_rehearsal_records(directories, few_nerd)
    config = TrainingConfig(
        epochs=1,
        learning_rate=3e-4,
        head_learning_rate=5e-4,
        batch_tokens=512,
        frozen_layers=4,
        noise=0.7,
        seed=3,
    )
    validation += web_validation
    tuned = distill_model(student, [student], rehearsal, gold, len(gold), validation, config)
    return average_weights(student, tuned, validation)
