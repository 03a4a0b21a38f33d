"""Choices of a model dropdown, whose values are references."""

from collections.abc import Iterable

from seqdemo.i18n import Translator
from seqdemo.models.registry import get_model_name

type Choices = list[tuple[str, str]]


def include_selected_models(
    choices: Choices, selected_references: Iterable[str | None], translator: Translator
) -> Choices:
    """Add the selected user models that `choices` lacks, or the dropdown would show their ids."""
    offered_references = {reference for _, reference in choices}
    return choices + [
        (name or translator("deleted_model_choice"), reference)
        for reference in selected_references
        if reference
        and reference not in offered_references
        and (name := get_model_name(reference)) != reference
    ]
