"""Training objectives: the head, outputs, examples and loss of each component."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqdemo.data.augmentation import (
    augment_case,
    augment_spacing,
    augment_spelling,
    pack_sentences,
)
from seqdemo.data.labels import collect_labels
from seqdemo.data.records import (
    ENTAILMENT_LABELS,
    ClassifiedText,
    SentencePair,
    TaggedText,
)
from seqdemo.data.spans import get_majority_label
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.models.card import ComponentConfig
from seqdemo.models.tokenization import Features, Tokenizer
from seqdemo.tasks import ner, pos
from seqdemo.tasks.characters import CharacterEncoding
from seqdemo.tasks.classification import build_text_windows
from seqdemo.tasks.pair_windows import build_pair_windows
from seqdemo.tasks.score_curves import convert_to_target
from seqdemo.tasks.sections import EncodedDocument

# Windows that must be in the same batch: one, or two for the sentences of a scored pair. Each has a
# `target` with shape (positions, outputs): probabilities, or zeros at an unlabeled position.
Example = list[Features]

_ENTITY_PACKED_FRACTION = 0.2
_POS_PACKED_FRACTION = 0.5
_MASKED_LOG_PROBABILITY = -1e4


@dataclass(frozen=True)
class EncodingContext:
    """The settings with which records are encoded as examples.

    Attributes:
        tokenizer: The component's tokenizer.
        max_tokens: The maximum length of a window.
        config: The component's configuration.
        output_ids: The index of each output.
        rng: The source of shuffling and augmentation.
        noise: Scales the probability of augmentation.
    """

    tokenizer: Tokenizer
    max_tokens: int
    config: ComponentConfig
    output_ids: dict[str, int]
    rng: random.Random
    noise: float

    def augment_case(self, text: str) -> str:
        """Return `text`, with its letter case changed at random."""
        return augment_case(text, self.rng, self.noise)

    def build_target(self, gold_ids: np.ndarray) -> np.ndarray:
        """Return a multi-hot target from each position's gold output ids, where -1 is none."""
        # Id -1 selects the extra column, which is then removed.
        target = np.zeros((len(gold_ids), len(self.output_ids) + 1), np.float32)
        np.put_along_axis(target, gold_ids, 1, axis=1)
        return target[:, :-1]

    def build_label_target(self, label: str | None) -> np.ndarray:
        """Return the target of a text with `label`, or zeros if `label` is not an output."""
        return self.build_target(np.array([[self.output_ids.get(label or "", -1)]]))


@dataclass(frozen=True)
class Objective:
    """What one component learns.

    Attributes:
        head: The name of its default head.
        build_outputs: Returns the head's output names for a list of records.
        build_examples: Encodes a list of records.
    """

    head: str
    build_outputs: Callable[[Any], list[str]]
    build_examples: Callable[[Any, EncodingContext], Iterator[Example]]


def _attach_targets(windows: list[Features], target: np.ndarray) -> Iterator[Example]:
    """Yield an example for each of a text's consecutive windows, with its rows of `target`."""
    for window in windows:
        window_target, target = np.split(target, [len(window["piece"])])
        yield [window | {"target": window_target}]


def _build_tagging_examples(
    records: list[TaggedText],
    context: EncodingContext,
    build_gold_ids: Callable[[TaggedText, CharacterEncoding, dict[str, int]], np.ndarray],
    packed_fraction: float,
) -> Iterator[Example]:
    augmented = [replace(record, text=context.augment_case(record.text)) for record in records]
    for record in pack_sentences(augmented, context.rng, packed_fraction):
        encoding = CharacterEncoding.from_text(record.text, context.tokenizer, context.config.head)
        target = context.build_target(build_gold_ids(record, encoding, context.output_ids))
        if context.config.head == "pieces":  # this head predicts one tag per token
            target[~encoding.is_token_start] = 0
        windows = encoding.build_windows(context.tokenizer, context.max_tokens)
        yield from _attach_targets(windows, target)


def _build_entity_examples(
    records: list[TaggedText], context: EncodingContext
) -> Iterator[Example]:
    shuffled = context.rng.sample(records, len(records))
    augmented = [augment_spacing(record, context.rng, context.noise) for record in shuffled]
    return _build_tagging_examples(augmented, context, ner.build_targets, _ENTITY_PACKED_FRACTION)


def _build_pos_examples(records: list[TaggedText], context: EncodingContext) -> Iterator[Example]:
    # The records stay in order, so that packed sentences have natural boundaries to learn.
    return _build_tagging_examples(records, context, pos.build_targets, _POS_PACKED_FRACTION)


def _build_classification_examples(
    records: list[ClassifiedText], context: EncodingContext
) -> Iterator[Example]:
    for record in records:
        text = augment_spelling(context.augment_case(record.text), context.rng, context.noise)
        for window in build_text_windows(text, context.tokenizer, context.max_tokens):
            yield [window | {"target": context.build_label_target(record.label)}]


def _build_section_examples(
    records: list[TaggedText], context: EncodingContext
) -> Iterator[Example]:
    for record in records:
        document = EncodedDocument.from_text(record.text, context.tokenizer, context.max_tokens)
        labels = [
            get_majority_label(record, *document.sentences[index])
            for index in document.sentence_indexes
        ]
        gold_ids = np.array([context.output_ids.get(label, -1) for label in labels], int)
        yield from _attach_targets(document.windows, context.build_target(gold_ids[:, None]))


def _build_entailment_examples(
    records: list[SentencePair], context: EncodingContext
) -> Iterator[Example]:
    for pair in records:
        for window in build_pair_windows(
            pair.sentence1, pair.sentence2, context.tokenizer, context.max_tokens
        ):
            yield [window | {"target": context.build_label_target(pair.label)}]


def _build_similarity_examples(
    records: list[SentencePair], context: EncodingContext
) -> Iterator[Example]:
    for pair in records:
        texts = (pair.sentence1, pair.sentence2)
        similarity = convert_to_target(context.config, pair.similarity or 0, texts)
        target = np.array([[similarity]], np.float32)
        windows_by_sentence = [
            build_text_windows(text, context.tokenizer, context.max_tokens) for text in texts
        ]
        # The shorter sentence's windows are repeated to match the longer one's.
        example_count = max(map(len, windows_by_sentence))
        for index in range(example_count):
            yield [
                windows[index * len(windows) // example_count] | {"target": target}
                for windows in windows_by_sentence
            ]


_ENTAILMENT_OBJECTIVE = Objective(
    "pair", lambda records: list(ENTAILMENT_LABELS), _build_entailment_examples
)
# Keyed by task and component name.
OBJECTIVES = {
    ("ner", "main"): Objective("characters", ner.build_outputs, _build_entity_examples),
    ("pos", "main"): Objective("characters", pos.build_outputs, _build_pos_examples),
    ("classify", "main"): Objective("mean", collect_labels, _build_classification_examples),
    ("sections", "main"): Objective("sections", collect_labels, _build_section_examples),
    ("similarity", "score"): Objective("embedding", lambda records: [], _build_similarity_examples),
    ("similarity", "entailment"): _ENTAILMENT_OBJECTIVE,
    ("similarity", "entailment-en"): _ENTAILMENT_OBJECTIVE,
}


def get_softmax_groups(task: str, outputs: list[str]) -> list[list[int]]:
    """Return the output indexes of each softmax. Only word tagging has more than one softmax."""
    if not TASK_SPECS[task].has_word_tags:
        return [list(range(len(outputs)))] if outputs else []
    groups = (pos.get_output_group(outputs, name)[0] for name in ("starts", "upos", "xpos"))
    return [columns for columns in groups if columns]


def compute_pair_similarity(embeddings: Tensor, cosine_power: int) -> Tensor:
    """Return the signed power of the cosine of rows 2i and 2i + 1, where 1 is the top score."""
    cosines = functional.cosine_similarity(embeddings[::2], embeddings[1::2])
    return cosines.sign() * cosines.abs() ** cosine_power


def compute_cross_entropy(
    softmax_groups: list[list[int]], logits: Tensor, target: Tensor, merged_mask: Tensor
) -> Tensor:
    """Return the sum of each softmax group's mean cross-entropy.

    Args:
        softmax_groups: The output indexes of each softmax.
        logits: The network's output, with as many elements as `target`.
        target: The gold probabilities. A row's sum is its weight in the mean.
        merged_mask: Marks outputs that the data does not distinguish. Each of them is scored by
            their total probability.
    """
    loss = torch.zeros((), device=logits.device)
    for columns in softmax_groups:
        is_merged = merged_mask[..., columns]
        log_probabilities = logits.view_as(target)[..., columns].log_softmax(-1)
        masked = log_probabilities.masked_fill(~is_merged, _MASKED_LOG_PROBABILITY)
        merged_log_probability = masked.logsumexp(-1, keepdim=True)
        group_target = target[..., columns]
        loss_sum = -(
            group_target * merged_log_probability.where(is_merged, log_probabilities)
        ).sum()
        loss = loss + loss_sum / group_target.sum().clamp_min(1)
    return loss
