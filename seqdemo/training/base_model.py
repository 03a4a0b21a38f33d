"""Selection of the components that a dataset trains, and of their initial weights."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

from seqdemo.data.records import SentencePair, get_input_texts, get_model_input
from seqdemo.models.card import ComponentConfig, ModelArtifact, Weights
from seqdemo.tasks.similarity import select_entailment_component

BaseModelSource = ModelArtifact | str  # a trained model, or the name of an encoder without a head


@dataclass(frozen=True)
class BaseComponent:
    """The component that training starts from.

    Attributes:
        config: Its configuration. An encoder without a head has no outputs.
        weights: Its adapter and head weights.
        is_same_task: Whether it was trained for the same task, under the same component name.
    """

    config: ComponentConfig
    weights: Weights = field(default_factory=dict)
    is_same_task: bool = False


def get_base_for_task(base: BaseModelSource, task: str) -> ModelArtifact | None:
    """Return `base` if it is a trained model of `task`, and otherwise None."""
    return base if isinstance(base, ModelArtifact) and base.card.task == task else None


def group_records_by_component(records: list[Any], base: BaseModelSource) -> dict[str, list[Any]]:
    """Return the records that train each component, by component name.

    A sentence pair with both a similarity and an entailment label trains two components.
    """
    if not records or not isinstance(records[0], SentencePair):
        return {"main": records}
    base_components = base.card.components if isinstance(base, ModelArtifact) else {}
    records_by_component = defaultdict(list)
    for pair in records:
        if pair.similarity is not None:
            records_by_component["score"].append(replace(pair, label=None))
        if pair.label is not None:
            texts = get_input_texts(get_model_input(pair))
            component_name = select_entailment_component(texts, base_components)
            records_by_component[component_name].append(replace(pair, similarity=None))
    return dict(records_by_component)


def get_base_component(
    base: BaseModelSource, task: str, component_name: str, layer_count: int | None = None
) -> BaseComponent:
    """Return the component of `base` from which `component_name` is initialized.

    If `base` has no component of that name, its first component provides the encoder.
    `layer_count` truncates an encoder without a head, and is ignored for a trained model.
    """
    if isinstance(base, str):
        return BaseComponent(ComponentConfig(base, "", [], layer_count))
    components = base.card.components
    base_name = component_name if component_name in components else next(iter(components))
    is_same_task = base.card.task == task and base_name == component_name
    return BaseComponent(components[base_name], base.weights.get(base_name, {}), is_same_task)
