"""Recipe for ner-ko-fine: KoNEC's 14 types, from 1,500 gold sentences and an entity list.

The list has the surface form, type and frequency of each entity in KLUE's training sentences, but
no offsets. A teacher trained on the gold sentences selects which occurrences of a form to label.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recipes.common import (
    KLUE_CITATION,
    SHARE_ALIKE_LICENSE,
    RecipeDirectories,
    read_tagged_texts,
    update_card,
)
from recipes.konec_projection import find_occurrences, read_fine_type_counts
from seqdemo.data.entity_types import get_coarse_konec_type
from seqdemo.data.records import Span, TaggedText
from seqdemo.data.span_editing import find_overlapping_spans
from seqdemo.models.card import ModelArtifact
from seqdemo.models.serialization import read_artifact
from seqdemo.progress import ignore_progress
from seqdemo.tasks.base import log_softmax, run_windows
from seqdemo.tasks.characters import CharacterEncoding
from seqdemo.tasks.registry import create_predictor
from seqdemo.training.config import TrainingConfig
from seqdemo.training.trainer import train_model

_GOLD_ROW_COUNT = 1500  # the remaining 1,000 are the test set
_VALIDATION_ROW_COUNT = 200
_TOP_SILVER_ROW_COUNT = 6000
_RANDOM_SILVER_ROW_COUNT = 5000
_KLUE_TO_KONEC = {"PS": "PER", "LC": "LOC", "OG": "ORG", "DT": "DAT", "TI": "TIM", "QT": "NUM"}
_KLUE_MATCH_BONUS = 3.0  # added to the score of a candidate that KLUE also annotates

EntityCounts = dict[str, Counter[str]]  # surface form -> entity type -> frequency


class _Candidate(NamedTuple):
    """An occurrence of a listed entity."""

    score: float
    record_index: int
    form: str
    span: Span


def _read_gold_records(directories: RecipeDirectories) -> list[TaggedText]:
    records = read_tagged_texts(directories.data / "konec/gold.tsv.gz", "ner")
    return [
        TaggedText(
            record.text,
            [replace(span, label=get_coarse_konec_type(span.label)) for span in record.spans],
        )
        for record in records[:_GOLD_ROW_COUNT]
    ]


def _read_entity_counts(directories: RecipeDirectories) -> EntityCounts:
    entity_counts: EntityCounts = defaultdict(Counter)
    for form, fine_type_counts in read_fine_type_counts(directories).items():
        for fine_type, count in fine_type_counts.items():
            entity_counts[form][get_coarse_konec_type(fine_type)] += count
    return dict(entity_counts)


def _predict_log_probabilities(
    teacher: ModelArtifact, records: list[TaggedText]
) -> Iterator[tuple[CharacterEncoding, np.ndarray]]:
    """Yield each record's encoding and the log probabilities of each character's tags."""
    component = create_predictor(teacher).components["main"]
    loaded = component.load(ignore_progress)
    encodings = (
        CharacterEncoding.from_text(record.text, loaded.tokenizer, component.config.head)
        for record in records
    )
    for encoding, window_logits in run_windows(
        loaded, encodings, lambda encoding: encoding.build_windows(loaded.tokenizer)
    ):
        yield encoding, log_softmax(np.concatenate(window_logits))


def _find_listed_spans(text: str, entity_counts: EntityCounts) -> Iterator[Span]:
    for start, end in find_occurrences(text, entity_counts):
        for label in entity_counts[text[start:end]]:
            yield Span(start, end, label)


def _score_span(log_probabilities: np.ndarray, characters: slice, begin_tag_index: int) -> float:
    """Score the hypothesis that exactly `characters` form one entity of a given type."""
    inside_tag_index = begin_tag_index + 1
    tag_indexes = [begin_tag_index] + [inside_tag_index] * (characters.stop - characters.start - 1)
    tag_scores = log_probabilities[np.arange(characters.start, characters.stop), tag_indexes]
    continuation_probability = 0.0
    if characters.stop < len(log_probabilities):
        continuation_probability = np.exp(log_probabilities[characters.stop, inside_tag_index])
    # 1.001 keeps the logarithm finite at probability 1.
    end_score = np.log(1.001 - continuation_probability)
    return float(tag_scores[0] + tag_scores.mean() + end_score)


def _score_candidates(
    records: list[TaggedText], entity_counts: EntityCounts, teacher: ModelArtifact
) -> Iterator[_Candidate]:
    tags = teacher.card.components["main"].outputs
    predictions = zip(records, _predict_log_probabilities(teacher, records), strict=True)
    for record_index, (record, (encoding, log_probabilities)) in enumerate(predictions):
        klue_spans = {(span.start, span.end, _KLUE_TO_KONEC[span.label]) for span in record.spans}
        for span in _find_listed_spans(record.text, entity_counts):
            characters = encoding.get_slice(span.start, span.end)
            if characters.start >= characters.stop:
                continue
            score = _score_span(log_probabilities, characters, tags.index(f"B-{span.label}"))
            if (span.start, span.end, span.label) in klue_spans:
                score += _KLUE_MATCH_BONUS
            yield _Candidate(score, record_index, record.text[span.start : span.end], span)


def _label_occurrences(
    records: list[TaggedText], entity_counts: EntityCounts, teacher: ModelArtifact
) -> list[TaggedText]:
    """Greedily assign the listed entities to non-overlapping occurrences in `records`.

    A form that occurs no more often than it is listed is an entity at every occurrence. These are
    assigned first, longest first. The rest follow by descending score, up to their listed counts.
    """
    candidates = list(_score_candidates(records, entity_counts, teacher))
    occurrence_counts = Counter((candidate.form, candidate.span.label) for candidate in candidates)

    def get_priority(candidate: _Candidate) -> tuple[int, float]:
        occurrence_count = occurrence_counts[candidate.form, candidate.span.label]
        is_unambiguous = occurrence_count <= entity_counts[candidate.form].total()
        return (len(candidate.form) if is_unambiguous else 0), candidate.score

    remaining_counts = {form: Counter(counts) for form, counts in entity_counts.items()}
    spans_by_record: list[list[Span]] = [[] for _ in records]
    for _, record_index, form, span in sorted(candidates, key=get_priority, reverse=True):
        assigned = spans_by_record[record_index]
        is_disjoint = not find_overlapping_spans(assigned, span.start, span.end)
        if is_disjoint and remaining_counts[form][span.label] > 0:
            remaining_counts[form][span.label] -= 1
            assigned.append(span)
    return [
        TaggedText(record.text, sorted(spans, key=lambda span: span.start))
        for record, spans in zip(records, spans_by_record, strict=True)
    ]


def _count_new_type_spans(record: TaggedText) -> int:
    return sum(span.label not in _KLUE_TO_KONEC.values() for span in record.spans)


def train_korean_model(directories: RecipeDirectories) -> ModelArtifact:
    """Train ner-ko-fine from the ner-ko model in the work directory."""
    gold = _read_gold_records(directories)
    records = gold[:-_VALIDATION_ROW_COUNT]
    validation = gold[-_VALIDATION_ROW_COUNT:]
    config = TrainingConfig(
        epochs=3,
        learning_rate=5e-4,
        head_learning_rate=4e-3,
        batch_tokens=384,
        frozen_layers=2,
        noise=0,
    )
    base = read_artifact(directories.work / "ner-ko")
    teacher = train_model("teacher", "ner", records, validation, base, config)

    klue_records = read_tagged_texts(directories.data / "klue-ner/train.jsonl.gz", "ner")
    ranked = _label_occurrences(klue_records, _read_entity_counts(directories), teacher)
    # The base is ner-ko, so records with types that KLUE lacks are the most informative.
    ranked.sort(key=_count_new_type_spans, reverse=True)
    silver = ranked[:_TOP_SILVER_ROW_COUNT]
    silver += random.Random(0).sample(ranked[_TOP_SILVER_ROW_COUNT:], _RANDOM_SILVER_ROW_COUNT)
    config = TrainingConfig(
        epochs=1, learning_rate=6e-4, batch_tokens=640, frozen_layers=2, noise=0.7
    )
    return update_card(
        train_model("ner-ko-fine", "ner", silver + records, validation, teacher, config),
        description="Korean named entities, 14 types",
        languages=["ko"],
        license=SHARE_ALIKE_LICENSE,
        datasets=[
            "KoNEC (korean-named-entity/konec), CC BY-SA 4.0: 1,300 gold sentences, and its "
            "entity list",
            f"NER of {KLUE_CITATION}: its sentences and spans, model-labelled with KoNEC's listed "
            "entities",
        ],
    )
