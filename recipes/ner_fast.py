"""Recipe for ner-fast: one convolutional student of both models of `ner`.

The student is a stack of convolutions over XLM-R's embeddings. At equal training time, that scores
12 points more than three layers of multilingual MiniLM, and 4 more than with MiniLM's embeddings.
"""

import random
from dataclasses import replace
from typing import NamedTuple

import regex

from recipes.common import (
    KLUE_CITATION,
    SHARE_ALIKE_LICENSE,
    WRITTEN_DIRECTORY,
    WRITTEN_ROWS_CREDIT,
    RecipeDirectories,
    predict_spans,
    read_tagged_texts,
)
from recipes.konec_projection import project_entity_list
from recipes.korean_names import replace_korean_names
from recipes.korean_ontonotes import exclude_postpositions, widen_numeric_spans
from recipes.mention_replacement import replace_mentions
from recipes.student_training import StudentTrainer
from recipes.teacher_labels import read_teacher_labels
from seqdemo.data.contact_patterns import CONTACT_LABELS
from seqdemo.data.records import Span, TaggedText
from seqdemo.evaluation.metrics import score_entities
from seqdemo.models.card import CONVOLUTION_HEAD, ModelArtifact, ModelCard
from seqdemo.models.engines.cache import fetch_encoder
from seqdemo.models.registry import load_artifact
from seqdemo.progress import ignore_progress


class _Epoch(NamedTuple):
    """The teacher-labeled text counts of an epoch, and its final fraction of the learning rate."""

    english_count: int
    korean_count: int
    end_rate: float


# Later epochs have more texts, so that another process can label them during the earlier ones.
_EPOCHS = (
    _Epoch(30_000, 0, 1),
    _Epoch(36_000, 0, 0.8),
    _Epoch(40_000, 6_000, 0.42),
    _Epoch(46_000, 6_000, 0),
)
_VALIDATION_ROW_COUNTS = {"en": 800, "ko": 400}  # the first of the teacher-labeled texts
_CODE_MIXED_ROW_COUNT = 500
_REPLACED_TYPES = ("PERSON", "ORG", "GPE", "LOC", "FAC", "PRODUCT", "WORK_OF_ART")
_REPLACED_ROW_FRACTION = 0.3
_REPLACEMENT_RATE = 0.6
_FEW_NERD_PATTERNS_BY_TYPE = {
    "PERSON": "person-.*",
    "ORG": "organization-(?!religion).*",
    "GPE": "location-GPE",
    "LOC": "location-(bodiesofwater|mountain|island)",
    "FAC": "building-(airport|hotel|sportsfacility|theater)|location-road.*",
    "PRODUCT": "product-(car|game|software|airplane)",
    "WORK_OF_ART": "art-(film|music|writtenart|broadcastprogram)",
}
_PLAIN_NAME_PATTERN = regex.compile(r"\p{Lu}[^,()`]*")


def _read_few_nerd_names(
    directories: RecipeDirectories, excluded: list[TaggedText]
) -> list[TaggedText]:
    """Return Few-NERD's names under the OntoNotes types, but none from the texts of `excluded`."""
    excluded_texts = {record.text for record in excluded}
    return [
        TaggedText(name, [Span(0, len(name), entity_type)])
        for record in read_tagged_texts(directories.data / "few-nerd/train.conll.gz", "ner")
        if record.text not in excluded_texts
        for span in record.spans
        if _PLAIN_NAME_PATTERN.fullmatch(name := record.text[span.start : span.end])
        for entity_type, pattern in _FEW_NERD_PATTERNS_BY_TYPE.items()
        if regex.fullmatch(pattern, span.label)
    ]


def _augment_mentions(
    records: list[TaggedText], names: list[TaggedText], rng: random.Random
) -> list[TaggedText]:
    """Return `records`, some with their names replaced by others of `records` or `names`."""
    kept: list[TaggedText] = []
    replaced: list[TaggedText] = []
    for record in rng.sample(records, len(records)):
        has_name = any(span.label in _REPLACED_TYPES for span in record.spans)
        is_replaced = has_name and rng.random() < _REPLACED_ROW_FRACTION
        (replaced if is_replaced else kept).append(record)
    return kept + replace_mentions(replaced, _REPLACED_TYPES, _REPLACEMENT_RATE, records + names)


def _create_card() -> ModelCard:
    teacher_card = load_artifact("ner-ko-18").card
    config = replace(
        teacher_card.components["main"], head=CONVOLUTION_HEAD, excludes_punctuation=True
    )
    return ModelCard(
        "ner-fast",
        "ner",
        [*teacher_card.labels, *CONTACT_LABELS],
        {"main": config},
        languages=["ko", "en"],
        description="Korean and English named entities, the types of ner; faster and less accurate",
        license=SHARE_ALIKE_LICENSE,
        datasets=[
            "Model-labelled by ner-en: Few-NERD (Ding et al. 2021), whose names are also used, "
            "Wikipedia's Current events and Universal Dependencies English EWT, CC BY-SA 4.0; "
            "Wikipedia premises of Bowman et al. 2020, CC BY-SA 3.0; Wikinews, CC BY 2.5; Global "
            "Voices, CC BY 3.0; Voice of America, public domain; News Aggregator (Gasparetti, "
            "UCI), News Category Dataset (Misra) and WNUT-17 (Derczynski et al. 2017), CC BY 4.0",
            f"NER of {KLUE_CITATION}: its sentences and spans, labelled from the entity list of "
            "KoNEC (korean-named-entity/konec), CC BY-SA 4.0; its YNAT headlines, model-labelled "
            "by ner-ko-18",
            WRITTEN_ROWS_CREDIT,
        ],
        pattern_labels=list(CONTACT_LABELS),
    )


def _read_labels(directories: RecipeDirectories, language: str, count: int) -> list[TaggedText]:
    records = read_teacher_labels(directories, language, count)
    return list(map(exclude_postpositions, records)) if language == "ko" else records


def _validate_student(directories: RecipeDirectories, student: ModelArtifact) -> dict[str, float]:
    """Return the network's agreement with the teachers, whose labels have no pattern types."""
    validation = [
        record
        for language, row_count in _VALIDATION_ROW_COUNTS.items()
        for record in _read_labels(directories, language, row_count)
    ]
    network = replace(student, card=replace(student.card, pattern_labels=[]))
    predictions = predict_spans(network, [record.text for record in validation])
    return score_entities(validation, predictions).scores


class _TrainingData:
    """The labeled records of both languages, which are augmented anew for each epoch."""

    def __init__(self, directories: RecipeDirectories) -> None:
        self._directories = directories
        self._projected = list(map(exclude_postpositions, project_entity_list(directories)))
        self._english_names = _read_few_nerd_names(
            directories, _read_labels(directories, "en", _VALIDATION_ROW_COUNTS["en"])
        )
        self._english_written = read_tagged_texts(WRITTEN_DIRECTORY / "current_en.tsv", "ner")
        korean_written = read_tagged_texts(WRITTEN_DIRECTORY / "current_ko.tsv", "ner")
        self._korean_written = list(map(widen_numeric_spans, korean_written))

    def build_records(self, epoch: _Epoch, rng: random.Random) -> list[TaggedText]:
        """Return the records of `epoch`."""
        english, korean = (
            _read_labels(self._directories, language, count)[_VALIDATION_ROW_COUNTS[language] :]
            for language, count in (("en", epoch.english_count), ("ko", epoch.korean_count))
        )
        korean += self._projected + self._korean_written
        records = _augment_mentions(english, self._english_names, rng)
        records += _augment_mentions(korean, [], rng)
        code_mixed = rng.sample(english, _CODE_MIXED_ROW_COUNT)
        records += replace_mentions(code_mixed, _REPLACED_TYPES, _REPLACEMENT_RATE, korean)
        # The written rows are the only ones with recent names, so they are used twice.
        english_written, korean_written = (
            rng.sample(written, len(written))
            for written in (self._english_written, self._korean_written)
        )
        records += english_written
        records += replace_mentions(english_written, _REPLACED_TYPES, _REPLACEMENT_RATE)
        return records + replace_korean_names(korean_written, _REPLACEMENT_RATE)


def train_bilingual_model(directories: RecipeDirectories) -> ModelArtifact:
    """Train ner-fast. The teachers' labels and the last epoch are cached in the work directory."""
    card = _create_card()
    config = card.components["main"]
    trainer = StudentTrainer(
        fetch_encoder(config, ignore_progress), config, directories.work / "ner-fast.checkpoint"
    )
    data = _TrainingData(directories)
    start_rates = [1, *(epoch.end_rate for epoch in _EPOCHS)]
    for index in range(trainer.epoch_count, len(_EPOCHS)):
        records = data.build_records(_EPOCHS[index], random.Random(index))
        trainer.train_epoch(records, start_rates[index], _EPOCHS[index].end_rate)
    student = ModelArtifact(card, {"main": trainer.export_weights()})
    metadata = {
        "epochs": len(_EPOCHS),
        "validation_rows": sum(_VALIDATION_ROW_COUNTS.values()),
        "validation": _validate_student(directories, student),
    }
    return replace(student, card=replace(card, training={"main": metadata}))
