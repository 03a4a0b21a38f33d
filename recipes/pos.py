"""Recipes for pos-en and pos-ko (Universal Dependencies), and for pos-ko-content."""

from dataclasses import replace

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from recipes.common import (
    KLUE_CITATION,
    ROBERTA,
    SHARE_ALIKE_LICENSE,
    XLM_R_LARGE,
    RecipeDirectories,
    predict_spans,
    read_sentence_pairs,
    read_tagged_texts,
    update_card,
)
from recipes.distillation import distill_model, select_uncertain_texts
from recipes.morpheme_features import add_morpheme_features
from recipes.weight_averaging import average_weights, fine_tune_and_average
from seqdemo.data.morphology import analyze_morphemes
from seqdemo.data.records import Span, TaggedText
from seqdemo.data.splits import split_validation
from seqdemo.data.task_spec import XLM_R
from seqdemo.models.card import ModelArtifact
from seqdemo.models.registry import load_artifact
from seqdemo.tasks.morphemes import group_morphemes_by_word
from seqdemo.tasks.pos import get_output_group
from seqdemo.training.config import TrainingConfig
from seqdemo.training.lora import OUTPUT_LAYER_WEIGHTS
from seqdemo.training.trainer import train_model

_PADDING_WORD = (("", ""),)  # one morpheme with an empty form and tag
# The exponent of the morpheme classifier's probabilities in their product with the tagger's.
_MORPHEME_CLASSIFIER_WEIGHT = 0.6


def train_english_model(directories: RecipeDirectories) -> ModelArtifact:
    """Train pos-en on UD English EWT."""
    dataset = read_tagged_texts(directories.data / "ud-english-ewt/train.conllu.gz", "pos")
    records, validation = split_validation(dataset, 300)
    config = TrainingConfig(epochs=5, learning_rate=8e-4, batch_tokens=512, rank=12, noise=0.5)
    return update_card(
        train_model("pos-en", "pos", records, validation, ROBERTA, config),
        description="English sentences and words, with UPOS and Penn tags",
        languages=["en"],
        license=SHARE_ALIKE_LICENSE,
        datasets=["Universal Dependencies English EWT, CC BY-SA 4.0"],
    )


def _extract_morpheme_features(record: TaggedText) -> list[dict[str, int]]:
    """Return the indicator features of each word, from Kiwi's (form, tag) morphemes."""
    starts = [span.start for span in record.spans]
    ends = [span.end for span in record.spans]
    words = group_morphemes_by_word(record.text, analyze_morphemes([record.text])[0], starts, ends)
    features = []
    for word, next_word in zip(words, [*words[1:], _PADDING_WORD], strict=True):
        tags = [tag for _, tag in word]
        _, next_tag = next_word[0]
        values = (
            word,
            tags,
            word[0],
            word[-1],
            tags[0],
            tags[-1],
            (tags[0], word[-1]),
            (tags, next_tag),
        )
        features.append({f"{index} {value}": 1 for index, value in enumerate(values)})
    return features


def _rescore_with_morphemes(
    predictions: list[TaggedText], gold: list[TaggedText]
) -> list[TaggedText]:
    """Resolve low-confidence tags with a classifier on Kiwi's morphemes, trained on `gold`.

    Kiwi's dictionary covers far more words than the treebank.
    """
    classifier = make_pipeline(DictVectorizer(), LogisticRegression(alpha=1 / 3, max_iter=100))
    classifier.fit(
        [features for record in gold for features in _extract_morpheme_features(record)],
        [span.label for record in gold for span in record.spans],
    )
    labels = classifier.classes_

    def rescore_span(span: Span, classifier_probabilities: np.ndarray) -> Span:
        confidence = span.score or 1
        tagger_scores = np.where(labels == span.label, confidence, (1 - confidence) / 2)
        scores = tagger_scores * classifier_probabilities**_MORPHEME_CLASSIFIER_WEIGHT
        return Span(span.start, span.end, str(labels[scores.argmax()]))

    rescored = []
    for record in predictions:
        probabilities = classifier.predict_proba(_extract_morpheme_features(record))
        rescored.append(replace(record, spans=list(map(rescore_span, record.spans, probabilities))))
    return rescored


def _read_unlabeled_korean_texts(directories: RecipeDirectories) -> list[str]:
    ner_records = read_tagged_texts(directories.data / "klue-ner/train.jsonl.gz", "ner")
    nli_pairs = read_sentence_pairs(directories.data / "klue-nli/train.json.gz")
    return [record.text for record in ner_records] + sorted({pair.sentence1 for pair in nli_pairs})


def train_korean_model(directories: RecipeDirectories) -> ModelArtifact:
    """Train pos-ko on UD Korean GSD, with self-training, distillation and morpheme features."""
    dataset = read_tagged_texts(directories.data / "ud-korean-gsd/train.conllu.gz", "pos")
    records, validation = split_validation(dataset, 200)
    config = TrainingConfig(
        epochs=4, learning_rate=1e-3, batch_tokens=512, rank=12, layers=8, noise=0.3
    )
    stage1 = train_model("pos-ko", "pos", records, validation, XLM_R, config)

    texts = _read_unlabeled_korean_texts(directories)
    silver = _rescore_with_morphemes(predict_spans(stage1, texts[::2]), records)
    config = replace(config, epochs=1, learning_rate=7e-4, frozen_layers=0, noise=0.5, seed=1)
    stage2 = train_model("pos-ko", "pos", silver + 2 * records, validation, stage1, config)

    config = replace(config, epochs=2, learning_rate=4e-4, seed=2)
    stage3 = fine_tune_and_average(stage2, records, validation, config)

    config = TrainingConfig(
        epochs=4, learning_rate=7e-4, batch_tokens=512, layers=18, frozen_layers=2, noise=0.3
    )
    teachers = [stage3, train_model("teacher", "pos", records, validation, XLM_R_LARGE, config)]
    config = TrainingConfig(
        epochs=1, learning_rate=6e-4, batch_tokens=768, rank=12, frozen_layers=0, noise=0.3, seed=3
    )
    unlabeled = select_uncertain_texts(stage3, texts, 14_000)
    stage4 = distill_model(stage3, teachers, unlabeled, records, len(records), validation, config)

    config = replace(config, epochs=2, learning_rate=5e-4, batch_tokens=512, seed=5)
    averaged = average_weights(stage3, stage4, validation)
    return update_card(
        add_morpheme_features(averaged, records, validation, config),
        description="Korean sentences and words with UPOS tags, and Kiwi's morphemes with Sejong "
        "tags",
        languages=["ko"],
        license=SHARE_ALIKE_LICENSE,
        datasets=[
            "Universal Dependencies Korean GSD, CC BY-SA 4.0",
            f"Sentences of NER and NLI of {KLUE_CITATION}, model-labelled",
        ],
    )


def build_korean_content_model(directories: RecipeDirectories) -> ModelArtifact:
    """Derive pos-ko-content from the shipped pos-ko, whose other tensors it shares.

    The network still finds sentences and words. Its tag outputs are zeroed, so that the content
    morpheme decides until teaching gives them weights.
    """
    base = load_artifact("pos-ko")
    config = base.card.components["main"]
    tag_columns, _ = get_output_group(config.outputs, "upos")
    weights = {name: base.weights["main"][name].copy() for name in OUTPUT_LAYER_WEIGHTS}
    for tensor in weights.values():
        tensor[tag_columns] = 0
    config = replace(config, tags_by_content_morpheme=True, shared_weights=base.card.name)
    card = replace(
        base.card,
        name="pos-ko-content",
        components={"main": config},
        description="Korean words with the UPOS tag of their content morpheme, and Kiwi's "
        "morphemes with Sejong tags",
        training={},
        scores={},
    )
    return ModelArtifact(card, {"main": weights})
