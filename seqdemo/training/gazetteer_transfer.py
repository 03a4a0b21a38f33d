"""Transfer of a tagger's gazetteers to a model that is taught or fine-tuned from it."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from seqdemo.data.records import TaggedText
from seqdemo.data.tag_schemes import parse_tag
from seqdemo.models.card import Weights
from seqdemo.models.tokenization import get_tokenizer_source, load_tokenizer
from seqdemo.tasks import legacy_gazetteer
from seqdemo.tasks.characters import CharacterEncoding
from seqdemo.tasks.entity_decoding import find_unit_starts
from seqdemo.tasks.gazetteer import ENTRIES_TENSOR, TENSOR_PREFIXES, EntryKind, Gazetteer, Match
from seqdemo.training.base_model import BaseComponent


class LabeledParagraph(NamedTuple):
    """A text's `encoding`, and the `labels` of its gold entities by their character ranges."""

    encoding: CharacterEncoding
    labels: dict[tuple[int, int], str]

    @classmethod
    def from_record(cls, record: TaggedText, encoding: CharacterEncoding) -> Self:
        """Locate the spans of `record` in the `encoding` of its text."""
        slices = ((encoding.get_slice(span.start, span.end), span.label) for span in record.spans)
        return cls(encoding, {(item.start, item.stop): label for item, label in slices})

    def get_label(self, start: int, end: int) -> str | None:
        """Return the range's label, "" if it has none, or None if it is part of another entity."""
        if label := self.labels.get((start, end)):
            return label
        overlaps = any(left < end and start < right for left, right in self.labels)
        return None if overlaps else ""


def transfer_gazetteers(
    base: BaseComponent, outputs: list[str], records: list[TaggedText]
) -> Weights:
    """Return the gazetteer tensors of `base` for a tagger with `outputs`, trained on `records`."""
    weights = {
        name: base.weights[name] for name in base.weights if name.startswith(TENSOR_PREFIXES)
    }
    if not weights:
        return {}
    tokenizer = load_tokenizer(get_tokenizer_source(base.config))
    paragraphs = (
        LabeledParagraph.from_record(record, CharacterEncoding.from_text(record.text, tokenizer))
        for record in records
    )
    return prune_gazetteers(weights, base.config.outputs, outputs, paragraphs)


def prune_gazetteers(
    weights: Weights,
    old_outputs: list[str],
    new_outputs: list[str],
    paragraphs: Iterable[LabeledParagraph],
) -> Weights:
    """Return `weights` with gazetteers for `new_outputs`, less what `paragraphs` contradict.

    A name that the data labels differently depends on its context, which the network must learn.
    """
    gazetteer = Gazetteer.from_weights(weights, old_outputs)
    contradicted = set()
    legacy_keys = weights.get("names.keys", np.zeros((0, 3), int))
    legacy_labels = []
    if len(legacy_keys):
        begin_tags = weights["names.weight"][:, :, 0].argmax(0)
        legacy_labels = [parse_tag(old_outputs[tag])[1] for tag in begin_tags]
    new_labels = {parse_tag(output)[1] for output in new_outputs}
    is_legacy_kept = np.array([label in new_labels for label in legacy_labels], bool)
    for paragraph in paragraphs:
        encoding = paragraph.encoding
        for match in gazetteer.find_matches(encoding.normalized_text):
            if _is_contradicted(match, paragraph):
                contradicted.update(match.entries)
        unit_starts = find_unit_starts(encoding)
        for index, name in legacy_gazetteer.find_occurrences(encoding, legacy_keys, unit_starts):
            is_legacy_kept[index] &= (
                paragraph.get_label(name.start, name.stop) == legacy_labels[index]
            )
    pruned = dict(weights)
    if ENTRIES_TENSOR in weights:
        entries = (entry for entry in gazetteer.entries if entry not in contradicted)
        pruned |= Gazetteer(entries).to_weights(new_outputs)
    if len(legacy_keys):
        selection = np.equal.outer(new_outputs, old_outputs).astype(np.float32)
        pruned["names.keys"] = legacy_keys[is_legacy_kept]
        pruned["names.weight"] = np.tensordot(
            selection, weights["names.weight"][:, is_legacy_kept], 1
        )
    return pruned


def _is_contradicted(match: Match, paragraph: LabeledParagraph) -> bool:
    start, end, entries = match
    if entries[0].kind == EntryKind.CATALOG:  # the user listed it, whatever its context
        return False
    if entries[0].kind == EntryKind.NAME:
        return paragraph.get_label(start, end) not in (None, entries[0].label)
    gold = {item for item in paragraph.labels.items() if start <= item[0][0] < end}
    return gold != {
        ((start + entry.start, start + entry.end), entry.label) for entry in entries if entry.label
    }
