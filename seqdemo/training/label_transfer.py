"""Transfer of a base model's labels to a dataset with other labels."""

from collections.abc import Mapping
from dataclasses import replace

from seqdemo.data.entity_types import find_coarsened_labels
from seqdemo.data.labels import collect_labels
from seqdemo.data.records import TaggedText
from seqdemo.data.tag_schemes import parse_tag
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.models.card import ModelArtifact, ModelCard
from seqdemo.models.label_matching import match_label
from seqdemo.models.registry import LANGUAGE_ROUTES, list_built_in_models
from seqdemo.models.serialization import read_card


def get_output_label(output: str, task: str) -> str:
    """Return the label of a head's `output`, or "" for O, XPOS tags and boundary outputs."""
    spec = TASK_SPECS[task]
    if spec.has_entities:
        return parse_tag(output)[1]
    if spec.has_word_tags:
        return output.removeprefix("upos:") if output.startswith("upos:") else ""
    return output


def find_unannotated_labels(labels: list[str], card: ModelCard) -> list[str]:
    """Return the model's labels that a dataset with `labels` never annotates."""
    annotated_labels = {*labels, *find_coarsened_labels(card.labels, labels)}
    return [label for label in card.labels if label not in annotated_labels]


def select_entity_base(default_base: str, language: str, records: list[TaggedText]) -> str:
    """Return the built-in tagger to start from, for `records` in `language`.

    This is the model of `ner` if `records` have one of its types that `default_base` lacks, as an
    export of its results does. Otherwise it is `default_base`.
    """
    routed_base = LANGUAGE_ROUTES["ner"][language]
    directories = list_built_in_models()
    default_card = read_card(directories[default_base])
    routed_labels = read_card(directories[routed_base]).labels
    has_missing_type = any(
        label.upper() in routed_labels and not match_label(label, default_card)
        for label in collect_labels(records)
    )
    return routed_base if has_missing_type else default_base


def rename_model_labels(artifact: ModelArtifact, mapping: Mapping[str, str]) -> ModelArtifact:
    """Return `artifact` with its labels and outputs renamed by `mapping`, and without aliases.

    An unmapped label whose name becomes that of another label gets the suffix "′".
    """
    card = artifact.card
    new_names = {name: f"{name}′" for name in mapping.values() if name in card.labels}
    new_names.update(mapping)

    def rename_output(output: str) -> str:
        label = get_output_label(output, card.task)
        if label not in new_names:
            return output
        if TASK_SPECS[card.task].has_entities:
            return f"{parse_tag(output)[0]}-{new_names[label]}"
        return output.removesuffix(label) + new_names[label]

    components = {
        name: replace(config, outputs=[rename_output(output) for output in config.outputs])
        for name, config in card.components.items()
    }
    labels = [new_names.get(label, label) for label in card.labels]
    return replace(artifact, card=replace(card, labels=labels, components=components, aliases={}))
