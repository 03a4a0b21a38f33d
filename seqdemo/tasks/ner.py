"""Named entity recognition: BIO decoding into spans that never split a Latin word or a number."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from seqdemo.data.entity_types import is_standard_type
from seqdemo.data.markup import find_addresses, find_list_numbers, find_punctuation_after_symbols
from seqdemo.data.records import Span, TaggedText
from seqdemo.data.tag_schemes import build_bio_tags, parse_tag
from seqdemo.progress import ProgressCallback, ignore_progress
from seqdemo.tasks import legacy_gazetteer
from seqdemo.tasks.base import MASKED_LOGIT
from seqdemo.tasks.characters import CharacterEncoding
from seqdemo.tasks.entity_decoding import Entities, EntityDecoder
from seqdemo.tasks.gazetteer import Entity, Gazetteer
from seqdemo.tasks.patterns import apply_patterns
from seqdemo.tasks.tagger import DecodedParagraph, ParagraphBatch, Tagger


class EntityTagger(Tagger):
    """Finds entities by tagging units, each an unsplittable word or number, or one character."""

    @cached_property
    def gazetteer(self) -> Gazetteer:
        """The taught names and sentences, which override the network."""
        component = self.components["main"]
        return Gazetteer.from_weights(component.weights, component.config.outputs)

    def predict(
        self, inputs: list[str], progress: ProgressCallback = ignore_progress
    ) -> list[TaggedText]:
        """Return a record for each text, with the entities that the card's patterns find."""
        return apply_patterns(self.card, super().predict(inputs, progress))

    @cached_property
    def _decoder(self) -> EntityDecoder:
        return EntityDecoder(self.components["main"].config)

    def decode(self, batch: ParagraphBatch, logits: np.ndarray) -> list[DecodedParagraph]:
        """Return the entities of each paragraph, and no sentences."""
        encoding = batch.encoding
        config = self.components["main"].config
        tag_logits = logits[:, : len(config.outputs)]
        name_logits = self._compute_name_logits(encoding)
        if name_logits is not None:
            tag_logits = tag_logits + name_logits
        if config.head != "pieces":  # a Hub model answers as in the transformers pipeline
            self._mask_markup(encoding, tag_logits, name_logits)
        entities = self._decoder.decode(encoding, tag_logits)
        if self.gazetteer.entries:
            sense_logits = logits[:, len(config.outputs) :]
            entities = self._apply_gazetteer(encoding, entities, sense_logits)

        paragraph_offsets = np.array(batch.offsets)[encoding.text_indexes[entities.starts]]
        offsets = encoding.get_offsets(entities.starts, entities.ends, paragraph_offsets)
        spans = [
            Span(start, end, label, score)
            for (start, end), label, score in zip(
                offsets, entities.labels, entities.scores, strict=True
            )
        ]
        return [(spans[start:end], []) for start, end in _group_by_text(entities, encoding)]

    def _compute_name_logits(self, encoding: CharacterEncoding) -> np.ndarray | None:
        """Return the logits of the legacy gazetteer, or None if the model has none."""
        weights = self.components["main"].weights
        if "names.keys" not in weights:
            return None
        return np.concatenate(
            [
                legacy_gazetteer.compute_logits(text, self._decoder.find_unit_starts(text), weights)
                for text in map(encoding.select_text, range(len(encoding.texts)))
            ]
        )

    def _mask_markup(
        self, encoding: CharacterEncoding, logits: np.ndarray, name_logits: np.ndarray | None
    ) -> None:
        """Rule out the standard entity types in URLs, mail addresses and list numbers, in place.

        With `excludes_punctuation`, they are also ruled out in the period of "8%." and the like. A
        user's own type, and a taught name in `name_logits`, remain possible.
        """
        config = self.components["main"].config
        ranges = [
            encoding.get_normalized_slice(offset + start, offset + end)
            for text, offset in zip(encoding.texts, encoding.text_offsets.tolist(), strict=False)
            for start, end in find_addresses(text) + find_list_numbers(text)
        ]
        if config.excludes_punctuation:
            offsets = find_punctuation_after_symbols(encoding.normalized_text)
            ranges += [encoding.get_normalized_slice(start, end) for start, end in offsets]
        if not ranges:
            return
        is_markup = np.zeros(len(logits), bool)
        for characters in ranges:
            is_markup[characters] = name_logits is None or not name_logits[characters].any(1).all()
        is_standard = [is_standard_type(parse_tag(output)[1]) for output in config.outputs]
        masked_cells = np.ix_(is_markup, is_standard)
        logits[masked_cells] = MASKED_LOGIT

    def _apply_gazetteer(
        self, encoding: CharacterEncoding, entities: Entities, sense_logits: np.ndarray
    ) -> Entities:
        """Return `entities` as the gazetteer overrides them in each text."""
        shifts = encoding.character_bounds[encoding.text_indexes[entities.starts]]
        starts = (entities.starts - shifts).tolist()
        ends = (entities.ends - shifts).tolist()
        predicted = list(map(Entity, starts, ends, entities.labels, entities.scores))
        results = []
        for index, (first, last) in enumerate(_group_by_text(entities, encoding)):
            characters = encoding.get_text_slice(index)
            results += [
                Entity(characters.start + start, characters.start + end, label, score)
                for start, end, label, score in self.gazetteer.apply(
                    encoding.texts[index], predicted[first:last], sense_logits[characters]
                )
            ]
        return Entities(
            np.array([entity.start for entity in results], np.int64),
            np.array([entity.end for entity in results], np.int64),
            [entity.label for entity in results],
            [entity.score for entity in results],
        )


def _group_by_text(entities: Entities, encoding: CharacterEncoding) -> Iterator[tuple[int, int]]:
    """Yield the range of `entities` that is in each text of `encoding`."""
    return pairwise(entities.starts.searchsorted(encoding.character_bounds).tolist())


def build_outputs(records: list[TaggedText]) -> list[str]:
    """Return the BIO tags for the entity types in `records`."""
    return build_bio_tags(sorted({span.label for record in records for span in record.spans}))


def build_targets(
    record: TaggedText, encoding: CharacterEncoding, output_indexes: dict[str, int]
) -> np.ndarray:
    """Return the index of each character's gold BIO tag, in an array of shape (characters, 1)."""
    targets = np.full((len(encoding.indexes), 1), output_indexes["O"])
    for span in record.spans:
        span_targets = targets[encoding.get_slice(span.start, span.end)]
        span_targets[:] = output_indexes[f"I-{span.label}"]
        span_targets[:1] = output_indexes[f"B-{span.label}"]
    return targets
