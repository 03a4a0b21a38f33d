"""The original tagger's answers, and their projection from characters onto tokens."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from seqdemo.data.records import Span
from seqdemo.data.tag_schemes import build_bio_tags, parse_tag
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.models.card import ModelArtifact, ModelCard
from seqdemo.progress import ProgressCallback, create_progress_counter
from seqdemo.tasks.base import run_windows
from seqdemo.tasks.characters import CharacterEncoding
from seqdemo.tasks.pos import get_output_group
from seqdemo.tasks.registry import create_predictor
from seqdemo.tasks.tagger import Tagger

_BEGIN_PENALTY = 2.0


@dataclass(frozen=True)
class TaggedExample:
    """A one-line `text` with the original's `spans`, and its `logits` for `encoding`."""

    text: str
    encoding: CharacterEncoding
    logits: np.ndarray
    spans: list[Span]


def tag_texts(
    artifact: ModelArtifact, texts: list[str], progress: ProgressCallback
) -> list[TaggedExample]:
    """Run the original on the one-line `texts`, and omit those that it does not accept."""
    tagger = cast(Tagger, create_predictor(artifact))
    component = tagger.components["main"].load(progress)
    advance_progress = create_progress_counter(progress, len(texts))
    examples = []
    for batch, outputs in run_windows(
        component,
        tagger.encode_batches(texts, component.tokenizer),
        lambda batch: batch.encoding.build_windows(component.tokenizer, component.max_tokens),
        lambda batch, fraction: advance_progress(fraction * len(batch.text_indexes)),
    ):
        logits = np.concatenate(outputs)
        decoded = tagger.decode(batch, logits.copy())
        for index, paragraph in batch.split_paragraphs():
            text = texts[paragraph.text_index]
            spans, _ = decoded[index]
            text_logits = logits[batch.encoding.get_text_slice(index)]
            examples.append(TaggedExample(text, paragraph.encoding, text_logits, spans))
    return examples


class TokenLabels:
    """The stock head's labels: BIO tags for an entity tagger, and otherwise UPOS tags."""

    def __init__(self, card: ModelCard) -> None:
        outputs = card.components["main"].outputs
        self._has_entities = TASK_SPECS[card.task].has_entities
        if self._has_entities:
            tags = list(map(parse_tag, outputs))
            self.names = build_bio_tags(list(dict.fromkeys(name for _, name in tags if name)))
            self._columns = [_find_output(tags, *parse_tag(name)) for name in self.names]
        else:
            self._columns, self.names = get_output_group(outputs, "upos")

    def build_targets(
        self, example: TaggedExample, offsets: list[tuple[int, int]]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the original's logits for each token, and a mask of its correct labels.

        Args:
            example: The original's answer.
            offsets: The (start, end) in its text of each token, without the special ones.
        """
        starts, ends = np.array(offsets).reshape(-1, 2).T
        encoding = example.encoding
        characters = np.searchsorted(encoding.ends, starts, "right").clip(
            max=len(encoding.ends) - 1
        )
        logits = example.logits[characters][:, self._columns]
        if self._has_entities:
            # Without Viterbi, a stray B would split an entity. So I names the type, as in IOB1.
            logits[:, 2::2] = np.logaddexp(logits[:, 1::2], logits[:, 2::2])
            logits[:, 1::2] -= _BEGIN_PENALTY
        is_correct = np.zeros(logits.shape, bool)
        is_correct[:, 0] = True
        previous_end = -1
        previous_label = ""
        for span in example.spans:
            indexes = np.flatnonzero((starts < span.end) & (ends > span.start))
            if not len(indexes):
                continue
            is_correct[indexes] = False
            if not self._has_entities:
                is_correct[indexes, self.names.index(span.label)] = True
                continue
            begin_column = self.names.index(f"B-{span.label}")
            is_correct[indexes, begin_column + 1] = True
            # The pipeline also starts an entity at an I tag, unless it follows the same type.
            is_adjacent = indexes[0] == previous_end and span.label == previous_label
            is_correct[indexes[0], begin_column : begin_column + 2] = True, not is_adjacent
            previous_end = int(indexes[-1]) + 1
            previous_label = span.label
        return logits - logits.mean(1, keepdims=True), is_correct


def _find_output(tags: list[tuple[str, str]], prefix: str, entity_type: str) -> int:
    """Return the index of the tag, or else of any tag of its type, as a scheme may lack B."""
    if (prefix, entity_type) in tags:
        return tags.index((prefix, entity_type))
    return next((index for index, (_, name) in enumerate(tags) if name == entity_type), 0)
