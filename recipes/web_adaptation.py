"""Adapt ner-en to email, chat and reviews, where its teachers rely on capitalization.

`web_names.tsv` and `typed_names.tsv` are model-labeled, independently of the teachers. The former
has entity offsets for the sentences of the UD English EWT training file. Its column `other` holds
an alternative label, and "-" means no entity.
"""

import random
from collections import defaultdict

from recipes.common import (
    WRITTEN_DIRECTORY,
    RecipeDirectories,
    predict_spans,
    read_tagged_texts,
)
from recipes.corpus_files import read_rows
from recipes.distillation import distill_model
from recipes.mention_replacement import replace_mentions
from recipes.weight_averaging import average_weights
from seqdemo.data.records import Span, TaggedText
from seqdemo.data.span_editing import find_overlapping_spans
from seqdemo.models.card import ModelArtifact
from seqdemo.training.config import TrainingConfig

_ANNOTATED_TYPES = {"PERSON", "ORG", "GPE", "LOC", "FAC", "PRODUCT", "EVENT", "WORK_OF_ART", "LAW"}
# A document repeats its entities, so validation holds out blocks of consecutive sentences.
_SENTENCES_PER_BLOCK = 100
_VALIDATION_BLOCK_INTERVAL = 8
_EMPTY_ROW_RATE = 0.3  # the sampling rate of the treebank's many sentences without a name


def _add_unannotated_types(records: list[TaggedText], student: ModelArtifact) -> list[TaggedText]:
    """Add the predictions of `student` for the types that the files do not annotate."""
    predictions = predict_spans(student, [record.text for record in records])
    completed = []
    for record, prediction in zip(records, predictions, strict=True):
        predicted_spans = [
            Span(span.start, span.end, span.label)
            for span in prediction.spans
            if span.label not in _ANNOTATED_TYPES
            and not find_overlapping_spans(record.spans, span.start, span.end)
        ]
        spans = sorted(record.spans + predicted_spans, key=lambda span: span.start)
        completed.append(TaggedText(record.text, spans))
    return completed


def _read_annotations(
    texts: list[str], label_column: str
) -> tuple[list[TaggedText], list[TaggedText]]:
    """Return the training and validation splits of `texts`, annotated from `web_names.tsv`."""
    spans_by_sentence = defaultdict(list)
    for row in read_rows(WRITTEN_DIRECTORY / "web_names.tsv"):
        label = row[label_column] or row["label"]
        if label != "-":
            span = Span(int(row["start"]), int(row["end"]), label)
            spans_by_sentence[int(row["sentence"])].append(span)

    # Only the first occurrence of a repeated sentence is annotated.
    first_indexes = {text: index for index, text in reversed(list(enumerate(texts)))}
    records: list[TaggedText] = []
    validation: list[TaggedText] = []
    for text, index in first_indexes.items():
        is_held_out = index // _SENTENCES_PER_BLOCK % _VALIDATION_BLOCK_INTERVAL == 0
        split = validation if is_held_out else records
        split.append(TaggedText(text, spans_by_sentence[index]))
    return records, validation


def sample_web_annotations(
    directories: RecipeDirectories, student: ModelArtifact, row_count: int, validation_count: int
) -> tuple[list[TaggedText], list[TaggedText]]:
    """Return `row_count` training and `validation_count` validation records, for a later stage."""
    treebank = read_tagged_texts(directories.data / "ud-english-ewt/train.conllu.gz", "pos")
    records, validation = _read_annotations([record.text for record in treebank], "label")
    rng = random.Random(0)
    records = [record for record in records if record.spans or rng.random() < _EMPTY_ROW_RATE]
    records += read_tagged_texts(WRITTEN_DIRECTORY / "typed_names.tsv", "ner")
    return (
        _add_unannotated_types(rng.sample(records, row_count), student),
        _add_unannotated_types(rng.sample(validation, validation_count), student),
    )


def adapt_to_web_text(
    directories: RecipeDirectories, student: ModelArtifact, previous_records: list[TaggedText]
) -> ModelArtifact:
    """Fine-tune `student` on the web text annotations.

    Training on both labels of an ambiguous entity lowers the model's confidence in it.
    Self-distillation on a sample of `previous_records` preserves its predictions on other text.
    """
    treebank = read_tagged_texts(directories.data / "ud-english-ewt/train.conllu.gz", "pos")
    texts = [record.text for record in treebank]
    primary, validation = _read_annotations(texts, "label")
    alternative, _ = _read_annotations(texts, "other")
    synthetic = read_tagged_texts(WRITTEN_DIRECTORY / "typed_names.tsv", "ner")
    entity_records = [record for record in primary + alternative if record.spans]
    gold = _add_unannotated_types(primary + synthetic + entity_records + synthetic, student)
    gold += replace_mentions(gold[: len(primary) + len(synthetic)], _ANNOTATED_TYPES, 0.6)

    treebank_texts = set(texts)
    rehearsal = [
        TaggedText(record.text, [])
        for record in previous_records
        if record.text not in treebank_texts
    ]
    rehearsal = random.Random(0).sample(rehearsal, len(rehearsal) // 3)
    config = TrainingConfig(epochs=2, learning_rate=5e-4, batch_tokens=768, frozen_layers=0, seed=2)
    validation = _add_unannotated_types(validation, student)
    adapted = distill_model(student, [student], rehearsal, gold, len(gold), validation, config)
    return average_weights(student, adapted, validation)
