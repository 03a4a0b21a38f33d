"""Validation of a user's label mapping, and its application to gold records."""

from collections.abc import Mapping

from seqdemo.data.entity_types import get_canonical_type
from seqdemo.data.labels import collect_labels, get_record_labels, rename_labels
from seqdemo.data.records import Record
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import UserError
from seqdemo.models.card import ModelCard
from seqdemo.models.label_matching import match_label, match_label_by_name


def resolve_mapping(
    mapping: Mapping[str, str], file_labels: list[str], model_labels: list[str]
) -> dict[str, str]:
    """Return `mapping` with each label spelled as the file or a model spells it.

    Case is ignored. A source is a label of the file or, if the file lacks it, of a model. An empty
    target drops the source.

    Raises:
        UserError: A source or a target is a label of neither the file nor a model.
    """
    resolved: dict[str, str] = {}
    for source, target in mapping.items():
        sources = _find_spellings(source, file_labels) or _find_spellings(source, model_labels)
        targets = _find_spellings(target, ["", *model_labels, *file_labels])
        if not sources or not targets:
            raise UserError(
                "evaluation.invalid_mapping",
                source=source,
                target=target,
                file_labels=file_labels,
                model_labels=list(dict.fromkeys(model_labels)),
            )
        resolved |= dict.fromkeys(sources, targets[0])
    return resolved


def rename_gold_labels(
    card: ModelCard, gold: list[Record], mapping: Mapping[str, str]
) -> list[Record]:
    """Return `gold` with the model's label names, without the records left with nothing to score.

    Args:
        card: The model to score.
        gold: The file's records.
        mapping: The result of `resolve_mapping`.
    """
    new_names = {
        label: _select_gold_label(card, label, mapping.get(label, label))
        for label in collect_labels(gold)
    }
    records = rename_labels(gold, new_names)
    spec = TASK_SPECS[card.task]
    if spec.has_entities or spec.takes_pairs:
        return records
    return [record for record in records if get_record_labels(record)]


def _find_spellings(label: str, candidates: list[str]) -> list[str]:
    """Return `label` if it is a candidate, and otherwise the candidates that differ in case."""
    if label in candidates:
        return [label]
    return [candidate for candidate in candidates if candidate.casefold() == label.casefold()]


def _select_gold_label(card: ModelCard, file_label: str, target: str) -> str:
    """Return the name under which `file_label`, mapped to `target`, is scored for one model."""
    if not target:
        return ""
    # The target may belong to another compared model. This model then keeps the file's label.
    if name_match := match_label_by_name(target, card) or match_label_by_name(file_label, card):
        return name_match
    synonym = match_label(target, card)
    if synonym is None:
        return target
    # A synonym such as PER for PERSON shows that the file uses another tag set. It keeps its own
    # code, so that `LabelAlignment` still restricts scoring to the shared entity types.
    code = target.upper()
    return code if get_canonical_type(code) == get_canonical_type(synonym) else synonym
