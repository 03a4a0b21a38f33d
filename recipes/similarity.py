"""Recipe for similarity: adapters for the 0–5 score, entailment and English entailment."""

import random
from dataclasses import replace

from recipes.common import (
    CC_BY_SA,
    KLUE_CITATION,
    RecipeDirectories,
    read_sentence_pairs,
    update_card,
)
from recipes.score_calibration import calibrate_score, read_calibration_data
from recipes.silver_pairs import CROSS_ENCODER, build_silver_pairs
from recipes.similarity_data import build_cross_lingual_pairs, split_scored_pairs
from recipes.weight_averaging import fine_tune_and_average
from seqdemo.data.records import SentencePair
from seqdemo.data.splits import split_validation
from seqdemo.evaluation.evaluator import evaluate_model
from seqdemo.inference.model import Model
from seqdemo.models.card import ModelArtifact
from seqdemo.models.registry import load_artifact
from seqdemo.tasks.registry import create_predictor
from seqdemo.training.config import TrainingConfig
from seqdemo.training.trainer import train_model

# XLM-R, fine-tuned to give a sentence and its translation the same embedding.
_SCORE_BASE = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
_ENTAILMENT_BASE = "joeddav/xlm-roberta-large-xnli"
_ENGLISH_ENTAILMENT_BASE = "cross-encoder/nli-deberta-v3-base"
_KOREAN_PAIR_PROBABILITY = 0.7
_DESCRIPTION = "Similarity from 0 to 5 and entailment, in Korean, English or one of each"
_LICENSE = (
    f"{CC_BY_SA}: commercial use is allowed, with credit and under this licence, but the encoder "
    "for Korean and Korean–English entailment learnt from XNLI (CC BY-NC 4.0), so treat those "
    "labels as non-commercial"
)
_DATASETS = [
    f"STS and NLI of {KLUE_CITATION}",
    "KorSTS (Ham et al. 2020), CC BY-SA 4.0",
    "STS Benchmark (Cer et al. 2017): scores CC BY-SA 4.0, texts under their sources' terms",
    "SNLI (Bowman et al. 2015), CC BY-SA 4.0; Bowman et al. 2020, CC BY-SA 3.0",
    f"Model-labelled by {CROSS_ENCODER} (Apache-2.0): sentences of those, of MultiNLI "
    "(Williams et al. 2018; OANC and CC licences) and of UD English EWT (CC BY-SA 4.0)",
    "SIB-200 (Adelani et al. 2024), on FLORES-200, CC BY-SA 4.0",
    "ParaKQC (Cho et al. 2020), CC BY-SA 4.0",
    "CLINC150 (Larson et al. 2019), CC BY",
    f"Entailment starts from {_ENTAILMENT_BASE} (MIT), which learnt from MultiNLI and XNLI "
    "(CC BY-NC 4.0)",
    f"English entailment starts from {_ENGLISH_ENTAILMENT_BASE} (Apache-2.0)",
]


def _share_tagger_tokenizer(artifact: ModelArtifact) -> ModelArtifact:
    """Reuse the tokenizer of ner-ko: both have XLM-R's vocabulary, and each copy takes 250 MB."""
    tagger = load_artifact("ner-ko").card.components["main"]
    [(component_name, component)] = artifact.card.components.items()
    component = replace(component, tokenizer=f"{tagger.encoder}@{tagger.revision}")
    return update_card(artifact, components={component_name: component})


def _sample_translation(
    english: SentencePair, korean: SentencePair, rng: random.Random
) -> SentencePair:
    """Return the Korean pair or, less often, a cross-lingual pair."""
    if rng.random() < _KOREAN_PAIR_PROBABILITY:
        return korean
    return rng.choice(build_cross_lingual_pairs(english, korean))


def _train_score_model(directories: RecipeDirectories) -> ModelArtifact:
    rng = random.Random(0)
    training_pairs, validation_pairs = split_scored_pairs(directories.data, rng)
    validation = validation_pairs.klue_sts + validation_pairs.stsb
    records = list(training_pairs.klue_sts)
    for english, korean in zip(training_pairs.stsb, training_pairs.korsts, strict=True):
        records += [english, _sample_translation(english, korean, rng)]

    config = TrainingConfig(
        epochs=1, learning_rate=5e-4, batch_tokens=1024, rank=12, frozen_layers=3
    )
    augmented = records + build_silver_pairs(directories, seed=0)
    stage1 = train_model("similarity", "similarity", augmented, validation, _SCORE_BASE, config)

    config = replace(config, learning_rate=4e-4, seed=1)
    stage2 = fine_tune_and_average(stage1, records, validation, config)

    augmented = rng.sample(records, len(records) // 3) + build_silver_pairs(directories, seed=1)
    stage3 = fine_tune_and_average(stage2, augmented, validation, replace(config, seed=2))
    return _share_tagger_tokenizer(stage3)


def _train_entailment_model(directories: RecipeDirectories) -> ModelArtifact:
    """Fine-tune on KLUE NLI.

    The base model was not trained on Korean pairs, and misclassifies many neutral ones as
    entailment.
    """
    dataset = read_sentence_pairs(directories.data / "klue-nli/train.json.gz")
    records, validation = split_validation(dataset, 500)
    config = TrainingConfig(
        epochs=1, learning_rate=4e-4, head_learning_rate=1e-4, rank=8, frozen_layers=18
    )
    records = random.Random(0).sample(records, 8000)
    base = _share_tagger_tokenizer(load_artifact(_ENTAILMENT_BASE))
    return train_model("similarity", "similarity", records, validation, base, config)


def _train_english_entailment_model(directories: RecipeDirectories) -> ModelArtifact:
    """Fine-tune on English NLI pairs, and on unrelated sentences labeled as neutral.

    The base model was trained on SNLI and MultiNLI. It is overconfident, and predicts contradiction
    for unrelated sentences, since SNLI treats both sentences as captions of the same image.
    """
    rng = random.Random(0)
    dataset = rng.sample(read_sentence_pairs(directories.data / "snli/train.csv.gz"), 3000)
    dataset += rng.sample(read_sentence_pairs(directories.data / "wiki-nli/train.csv.gz"), 1500)
    texts = [pair.sentence2 for pair in read_sentence_pairs(directories.data / "mnli/train.csv.gz")]
    for _ in range(1000):
        premise, hypothesis = rng.sample(texts, 2)
        dataset.append(SentencePair(premise, hypothesis, label="neutral"))
    records, validation = split_validation(dataset, 1000)
    config = TrainingConfig(
        epochs=1, learning_rate=2e-4, head_learning_rate=3e-5, rank=8, frozen_layers=9, noise=0
    )
    base = load_artifact(_ENGLISH_ENTAILMENT_BASE)
    return train_model("similarity", "similarity", records, validation, base, config)


def train_bilingual_model(directories: RecipeDirectories) -> ModelArtifact:
    """Train the three components separately, and merge them into one model."""
    entailment_model = _train_entailment_model(directories)
    # Each component's name, the model it is taken from, and its name in that model.
    sources = [
        ("score", _train_score_model(directories), "score"),
        ("entailment", entailment_model, "entailment"),
        ("entailment-en", _train_english_entailment_model(directories), "entailment"),
    ]
    weights = {name: model.weights[source_name] for name, model, source_name in sources}
    components = {name: model.card.components[source_name] for name, model, source_name in sources}
    training = {name: model.card.training[source_name] for name, model, source_name in sources}
    artifact = update_card(
        ModelArtifact(entailment_model.card, weights), components=components, training=training
    )
    return _finish_model(artifact, directories)


def recalibrate_shipped_model(directories: RecipeDirectories) -> ModelArtifact:
    """Run the last stage alone, on the adapters of the shipped model."""
    return _finish_model(load_artifact("similarity"), directories)


def _finish_model(artifact: ModelArtifact, directories: RecipeDirectories) -> ModelArtifact:
    """Fit the score's projection and curves, validate the score, and complete the card."""
    training_pairs, validation_pairs = split_scored_pairs(directories.data, random.Random(0))
    artifact = calibrate_score(artifact, read_calibration_data(directories.data, training_pairs))
    validation = validation_pairs.klue_sts + validation_pairs.stsb
    report = evaluate_model(Model(create_predictor(artifact)), validation)
    training = artifact.card.training
    return update_card(
        artifact,
        training=training | {"score": training["score"] | {"validation": report.scores}},
        description=_DESCRIPTION,
        languages=["ko", "en"],
        license=_LICENSE,
        datasets=_DATASETS,
    )
