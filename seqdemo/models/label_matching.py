"""Matching of a dataset's labels to a model's labels."""

from collections.abc import Callable

from seqdemo.data.entity_types import get_canonical_type
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.models.card import ModelCard


def match_label(label: str, card: ModelCard) -> str | None:
    """Return the model's label for a dataset's `label`, or None if the model has none.

    A match by name comes first. An entity type also matches its synonyms: `per` matches `PS`.
    """
    name_match = match_label_by_name(label, card)
    if name_match or not TASK_SPECS[card.task].has_entities:
        return name_match
    return _match_normalized(label, card, lambda name: get_canonical_type(name.upper()))


def match_label_by_name(label: str, card: ModelCard) -> str | None:
    """Return the model's label that has `label` as its alias or name, ignoring case.

    An exact alias comes first, because it records how the model's training file was mapped.
    """
    if label in card.aliases:
        return card.aliases[label]
    if label in card.labels:
        return label
    return _match_normalized(label, card, str.casefold)


def match_labels(labels: list[str], card: ModelCard) -> dict[str, str]:
    """Map `labels` to the model's labels for training, and omit those without a match.

    A label of the model maps to itself even if it is also an alias, because corrections are
    written with the model's labels.
    """
    return {
        label: model_label
        for label in labels
        if (model_label := label if label in card.labels else match_label(label, card))
    }


def _match_normalized(label: str, card: ModelCard, normalize: Callable[[str], str]) -> str | None:
    labels_by_key = {normalize(alias): name for alias, name in card.aliases.items()}
    labels_by_key |= {normalize(name): name for name in card.labels}
    return labels_by_key.get(normalize(label))
