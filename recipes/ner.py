"""Recipes for ner-ko (KLUE) and ner-en (the teacher labels from `label_english.py`)."""

import random
from dataclasses import replace

from recipes.common import (
    KLUE_CITATION,
    ROBERTA,
    SHARE_ALIKE_LICENSE,
    WRITTEN_ROWS_CREDIT,
    XLM_R_LARGE,
    RecipeDirectories,
    predict_spans,
    read_classified_texts,
    read_sentence_pairs,
    read_tagged_texts,
    run_cached_stage,
    update_card,
)
from recipes.distillation import distill_model, select_uncertain_texts
from recipes.english_products import add_products_and_works
from recipes.label_denoising import (
    SECOND_TEACHER,
    apply_temperature_scaling,
    filter_by_proper_nouns,
    normalize_span_boundaries,
    relabel_by_majority_vote,
)
from recipes.mention_replacement import replace_mentions
from recipes.morpheme_features import add_morpheme_features
from recipes.web_adaptation import adapt_to_web_text
from recipes.weight_averaging import average_weights, fine_tune_and_average
from seqdemo.data.records import TaggedText
from seqdemo.data.splits import split_validation
from seqdemo.data.task_spec import XLM_R
from seqdemo.models.card import ModelArtifact
from seqdemo.training.config import TrainingConfig
from seqdemo.training.trainer import train_model

_KLUE_TO_ONTONOTES = {"PS": "PERSON", "OG": "ORG", "LC": "GPE"}
_KLUE_NAME_TYPES = _KLUE_TO_ONTONOTES.keys()
_ONTONOTES_NAME_TYPES = _KLUE_TO_ONTONOTES.values()
_HARDEST_KLUE_TYPES = ("LC", "OG")


def _read_unlabeled_korean_texts(directories: RecipeDirectories) -> list[str]:
    nli_pairs = read_sentence_pairs(directories.data / "klue-nli/train.json.gz")
    treebank = read_tagged_texts(directories.data / "ud-korean-gsd/train.conllu.gz", "pos")
    sts_pairs = read_sentence_pairs(directories.data / "korsts/train.tsv.gz")
    headlines = read_classified_texts(directories.data / "ynat/train.csv.gz")[:25_000]
    texts = [pair.sentence1 for pair in nli_pairs]
    texts += [record.text for record in treebank]
    texts += [pair.sentence1 for pair in sts_pairs]
    texts += [record.text for record in headlines]
    return list(dict.fromkeys(texts))


def _distill_korean_model(
    directories: RecipeDirectories,
    student: ModelArtifact,
    records: list[TaggedText],
    validation: list[TaggedText],
) -> ModelArtifact:
    """Distill XLM-R large into `student` in three rounds, the last with morpheme features."""
    hard_records = [
        record
        for record in records
        if any(span.label in _HARDEST_KLUE_TYPES for span in record.spans)
    ]
    config = TrainingConfig(
        epochs=1, learning_rate=6e-4, batch_tokens=640, layers=18, frozen_layers=5, noise=0.3
    )
    teacher = train_model("teacher", "ner", records + hard_records, validation, XLM_R_LARGE, config)

    texts = _read_unlabeled_korean_texts(directories)
    unlabeled = select_uncertain_texts(student, texts, 18_000)
    config = TrainingConfig(
        epochs=1, learning_rate=5e-4, batch_tokens=1024, frozen_layers=2, noise=0.5, seed=2
    )
    round1 = distill_model(
        student, [student, teacher], unlabeled, records, 7000, validation, config
    )

    # Many unlabeled texts are headlines. Substituting their entities into KLUE's sentences
    # provides the same entities in prose.
    mention_sources = predict_spans(round1, [record.text for record in unlabeled[:12_000]])
    prose = replace_mentions(records, _KLUE_NAME_TYPES, 0.8, mention_sources)
    prose += [TaggedText(text, []) for text in texts[:12_500]]
    config = replace(config, learning_rate=7e-4, frozen_layers=0, seed=3)
    round2 = distill_model(round1, [teacher], prose, records, 4000, validation, config)

    config = replace(config, learning_rate=5e-4, seed=5)
    gold = records + replace_mentions(records, _KLUE_NAME_TYPES, 0.7)[::2]
    averaged = average_weights(student, round2, validation)
    morpheme_model = add_morpheme_features(averaged, gold, validation, config)

    # The model already fits the gold records, so it learns to use Kiwi's features from its errors
    # on other text.
    config = replace(config, seed=8)
    unlabeled += prose
    round3 = distill_model(
        morpheme_model, [teacher], unlabeled, records, 4000, validation, config, mask_rate=0.04
    )
    return average_weights(morpheme_model, round3, validation)


def train_korean_model(directories: RecipeDirectories) -> ModelArtifact:
    """Train ner-ko on KLUE NER, then with mention replacement, then by distillation."""
    dataset = read_tagged_texts(directories.data / "klue-ner/train.jsonl.gz", "ner")
    records, validation = split_validation(dataset, 600)
    config = TrainingConfig(epochs=3, learning_rate=7e-4, frozen_layers=2, noise=0.7)
    stage1 = train_model("ner-ko", "ner", records, validation, XLM_R, config)

    config = TrainingConfig(
        epochs=1, learning_rate=5e-4, batch_tokens=1024, frozen_layers=2, seed=1
    )
    augmented = replace_mentions(records, _KLUE_NAME_TYPES, 0.7)
    stage2 = fine_tune_and_average(stage1, records + augmented, validation, config)
    return update_card(
        _distill_korean_model(directories, stage2, records, validation),
        description="Korean named entities, 6 types",
        languages=["ko"],
        license=SHARE_ALIKE_LICENSE,
        datasets=[
            f"NER of {KLUE_CITATION}; its NLI and YNAT texts, model-labelled",
            "Universal Dependencies Korean GSD and KorSTS (Ham et al. 2020), CC BY-SA 4.0, "
            "model-labelled",
        ],
    )


def _prepare_english_splits(
    directories: RecipeDirectories,
) -> tuple[list[TaggedText], list[TaggedText]]:
    """Return the denoised training and validation splits of the teacher-labeled corpus."""
    dataset = [
        TaggedText(
            record.text, [normalize_span_boundaries(record.text, span) for span in record.spans]
        )
        for record in read_tagged_texts(directories.work / "english.jsonl", "ner")
    ]
    records, validation = split_validation(dataset, 800)
    config = TrainingConfig(epochs=1, learning_rate=1e-3, layers=8)
    voter = train_model("voter", "ner", records, validation, XLM_R, config)
    records = relabel_by_majority_vote(records, voter)
    treebank = read_tagged_texts(directories.data / "ud-english-ewt/train.conllu.gz", "pos")
    return filter_by_proper_nouns(records, treebank), filter_by_proper_nouns(validation, treebank)


def _read_klue_with_ontonotes_labels(directories: RecipeDirectories) -> list[TaggedText]:
    return [
        TaggedText(
            record.text,
            [replace(span, label=_KLUE_TO_ONTONOTES.get(span.label, "")) for span in record.spans],
        )
        for record in read_tagged_texts(directories.data / "klue-ner/train.jsonl.gz", "ner")
    ]


def _train_on_teacher_labels(directories: RecipeDirectories) -> ModelArtifact:
    """Train on teacher labels, adapt the model to web text and calibrate it."""
    records, validation = _prepare_english_splits(directories)
    # An English encoder tokenizes Hangul as bytes, and has to learn that these can form a name.
    korean_records = _read_klue_with_ontonotes_labels(directories)
    code_mixed = replace_mentions(
        random.Random(0).sample(records, 1200), _ONTONOTES_NAME_TYPES, 0.5, korean_records
    )
    augmented = replace_mentions(records, _ONTONOTES_NAME_TYPES, 0.4)[::2]
    records += code_mixed
    # With all 12 layers, the model would miss its target of 10 times the baselines' speed.
    config = TrainingConfig(epochs=1, learning_rate=8e-4, batch_tokens=768, layers=10)
    stage1 = train_model("ner-en", "ner", records, validation, ROBERTA, config)

    config = replace(config, learning_rate=5e-4, frozen_layers=0, seed=1)
    stage2 = fine_tune_and_average(stage1, records + augmented, validation, config)
    stage3 = adapt_to_web_text(directories, stage2, records)
    return apply_temperature_scaling(stage3, validation)


def train_english_model(directories: RecipeDirectories) -> ModelArtifact:
    """Train ner-en. The stages before that of products and works are cached together."""
    base = run_cached_stage(
        directories, "ner-en-stage3", lambda: _train_on_teacher_labels(directories)
    )
    artifact = add_products_and_works(directories, base)
    return update_card(
        artifact,
        components={"main": replace(artifact.card.components["main"], excludes_punctuation=True)},
        description="English named entities, the 18 OntoNotes types",
        languages=["en"],
        license=SHARE_ALIKE_LICENSE,
        datasets=[
            f"Model-labelled by spaCy's en_core_web_trf (Explosion) and {SECOND_TEACHER}, both "
            "MIT, on the texts below",
            "Wikinews, CC BY 2.5; Global Voices, CC BY 3.0; Voice of America, public domain",
            "Universal Dependencies English EWT, CC BY-SA 4.0",
            "Wikipedia premises of Bowman et al. 2020, CC BY-SA 3.0",
            "MultiNLI (Williams et al. 2018), OANC and CC licences",
            "News Aggregator (Gasparetti, UCI), CC BY 4.0",
            f"Korean names from NER of {KLUE_CITATION}",
            "The names in EWT, and chat, reviews and mail written for the project, model-labelled",
            "Products and works of Few-NERD (Ding et al. 2021), CC BY-SA 4.0, and of WNUT-17 "
            "(Derczynski et al. 2017), CC BY 4.0",
            WRITTEN_ROWS_CREDIT,
        ],
    )
