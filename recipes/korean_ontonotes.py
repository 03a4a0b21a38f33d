"""Recipe for ner-ko-18: the 18 OntoNotes types in Korean, starting from ner-ko-fine.

Stage 1 trains on KLUE's sentences with KoNEC's entities projected onto them. Stage 2 mixes more
of them with model-written rows that have recent names, and with copies that have other names.
"""

import random
from collections import Counter
from dataclasses import replace

import regex

from recipes.common import (
    KLUE_CITATION,
    SHARE_ALIKE_LICENSE,
    WRITTEN_DIRECTORY,
    WRITTEN_ROWS_CREDIT,
    RecipeDirectories,
    read_tagged_texts,
    run_cached_stage,
    update_card,
)
from recipes.konec_projection import TEMPORAL_TYPES, project_entity_list
from recipes.korean_names import replace_korean_names
from seqdemo.data.records import Span, TaggedText
from seqdemo.data.span_editing import find_overlapping_spans
from seqdemo.data.splits import split_validation
from seqdemo.data.tag_schemes import build_bio_tags, parse_tag
from seqdemo.models.card import ModelArtifact
from seqdemo.models.registry import load_artifact
from seqdemo.training.config import TrainingConfig
from seqdemo.training.lora import OUTPUT_LAYER_WEIGHTS
from seqdemo.training.trainer import train_model

_NAME = "ner-ko-18"
_PROJECTED_VALIDATION_ROW_COUNT = 120
_WRITTEN_VALIDATION_ROW_COUNT = 250
_STAGE1_ROW_COUNT = 4000
_STAGE2_PROJECTED_ROW_COUNT = 2400
_AUGMENTED_COPY_COUNT = 5
# Each type's output rows are initialized from those of this type of ner-ko-fine.
_SOURCE_TYPES = {
    "CARDINAL": "NUM",
    "DATE": "DAT",
    "EVENT": "EVT",
    "FAC": "AFW",
    "GPE": "LOC",
    "LANGUAGE": "CVL",
    "LAW": "CVL",
    "LOC": "LOC",
    "MONEY": "NUM",
    "NORP": "CVL",
    "ORDINAL": "NUM",
    "ORG": "ORG",
    "PERCENT": "NUM",
    "PERSON": "PER",
    "PRODUCT": "AFW",
    "QUANTITY": "NUM",
    "TIME": "TIM",
    "WORK_OF_ART": "AFW",
}
_NUMERIC_TYPES = ("CARDINAL", "MONEY", "PERCENT", "QUANTITY")
_MODIFIER_PREFIX_PATTERN = regex.compile(r"(?r)\b약 ")
_MODIFIER_SUFFIX_PATTERN = regex.compile(r" ?(?:가량|정도|이상(?![하한해했])|이하|미만)")
_TEMPORAL_SUFFIX_PATTERN = regex.compile(r" ?[께경전후](?=에|부터|\b)")
# KoNEC includes postpositions in a span, whereas OntoNotes excludes the equivalent prepositions.
_POSTPOSITION_PATTERNS = {
    **dict.fromkeys(TEMPORAL_TYPES, regex.compile(r"(?: ?동안| ?만|째)$")),
    **dict.fromkeys((*_NUMERIC_TYPES, "ORDINAL"), regex.compile(r"(?:부터|까지|쯤)$")),
}


def _transfer_output_rows(base: ModelArtifact) -> ModelArtifact:
    """Return `base` with an output layer for the 18 types, copied from the related KoNEC types."""
    config = base.card.components["main"]
    outputs = build_bio_tags(list(_SOURCE_TYPES))
    source_indexes = [
        config.outputs.index(f"{prefix}-{_SOURCE_TYPES[label]}" if label else "O")
        for prefix, label in map(parse_tag, outputs)
    ]
    weights = base.weights["main"]
    output_layer = {name: weights[name][source_indexes] for name in OUTPUT_LAYER_WEIGHTS}
    components = {"main": replace(config, outputs=outputs)}
    card = replace(base.card, labels=list(_SOURCE_TYPES), components=components)
    return ModelArtifact(card, {"main": weights | output_layer})


def _select_informative_records(
    records: list[TaggedText], row_count: int, seed: int
) -> list[TaggedText]:
    """Sample `row_count` records, preferring short ones with rare types and rare mentions."""
    rng = random.Random(seed)
    type_counts = Counter(span.label for record in records for span in record.spans)
    mention_counts = Counter(
        record.text[span.start : span.end] for record in records for span in record.spans
    )

    def draw_sort_key(record: TaggedText) -> float:
        rarity = sum(
            type_counts[span.label] ** -0.8
            * mention_counts[record.text[span.start : span.end]] ** -0.2
            for span in record.spans
        )
        weight = (rarity + 2 / len(records)) / (len(record.text) + 20)
        return rng.expovariate(weight**2)

    return sorted(records, key=draw_sort_key)[:row_count]


def _train_on_projection(records: list[TaggedText], validation: list[TaggedText]) -> ModelArtifact:
    base = _transfer_output_rows(load_artifact("ner-ko-fine"))
    config = TrainingConfig(
        epochs=1,
        learning_rate=8e-4,
        head_learning_rate=3e-3,
        batch_tokens=448,
        frozen_layers=4,
        noise=0.5,
    )
    selected = _select_informative_records(records, _STAGE1_ROW_COUNT, seed=0)
    return train_model(_NAME, "ner", selected, validation, base, config)


def exclude_postpositions(record: TaggedText) -> TaggedText:
    """Remove the trailing postposition from each temporal or numeric span of `record`."""
    spans = []
    for span in record.spans:
        pattern = _POSTPOSITION_PATTERNS.get(span.label)
        postposition = pattern and pattern.search(record.text, span.start + 1, span.end)
        spans.append(replace(span, end=postposition.start()) if postposition else span)
    return TaggedText(record.text, spans)


def widen_numeric_spans(record: TaggedText) -> TaggedText:
    """Extend the numeric spans of a written record over their modifiers, as KoNEC does."""
    spans = []
    for span in record.spans:
        widened = span
        if span.label in (*TEMPORAL_TYPES, *_NUMERIC_TYPES):
            prefix = _MODIFIER_PREFIX_PATTERN.match(record.text, 0, span.start)
            suffix = _MODIFIER_SUFFIX_PATTERN.match(record.text, span.end)
            if span.label in TEMPORAL_TYPES:
                suffix = suffix or _TEMPORAL_SUFFIX_PATTERN.match(record.text, span.end)
            start = prefix.start() if prefix else span.start
            widened = Span(start, suffix.end() if suffix else span.end, span.label)
        is_free = find_overlapping_spans(record.spans, widened.start, widened.end) == [span]
        spans.append(widened if is_free else span)
    return TaggedText(record.text, spans)


def _train_on_current_text(base: ModelArtifact, projected: list[TaggedText]) -> ModelArtifact:
    dataset = read_tagged_texts(WRITTEN_DIRECTORY / "current_ko.tsv", "ner")
    written, validation = split_validation(
        list(map(widen_numeric_spans, dataset)), _WRITTEN_VALIDATION_ROW_COUNT
    )
    records = written + _select_informative_records(projected, _STAGE2_PROJECTED_ROW_COUNT, seed=1)
    records += replace_korean_names(written * _AUGMENTED_COPY_COUNT, 0.9)
    # `ner` also takes the Hangul names of English sentences from this model.
    english = read_tagged_texts(WRITTEN_DIRECTORY / "current_en.tsv", "ner")
    records += replace_korean_names(english[::2], 0.6)
    config = TrainingConfig(
        epochs=1,
        learning_rate=8e-4,
        head_learning_rate=2e-3,
        batch_tokens=448,
        frozen_layers=4,
        noise=0.5,
        seed=1,
    )
    return train_model(_NAME, "ner", records, validation, base, config)


def train_korean_model(directories: RecipeDirectories) -> ModelArtifact:
    """Train ner-ko-18. Its first stage is cached in the work directory."""
    projected, validation = split_validation(
        list(map(exclude_postpositions, project_entity_list(directories))),
        _PROJECTED_VALIDATION_ROW_COUNT,
    )
    stage1 = run_cached_stage(
        directories, f"{_NAME}-stage1", lambda: _train_on_projection(projected, validation)
    )
    stage2 = _train_on_current_text(stage1, projected)
    return update_card(
        stage2,
        components={"main": replace(stage2.card.components["main"], pools_location_types=True)},
        description="Korean named entities, the 18 OntoNotes types",
        languages=["ko"],
        license=SHARE_ALIKE_LICENSE,
        datasets=[
            f"NER of {KLUE_CITATION}: its sentences and spans, labelled from KoNEC's entity list",
            "KoNEC (korean-named-entity/konec), CC BY-SA 4.0: its entity list, and 1,300 gold "
            "sentences through ner-ko-fine, from which training starts",
            WRITTEN_ROWS_CREDIT,
        ],
    )
