"""Model cards for transformers models, derived from their `config.json`."""

from seqdemo.data.records import ENTAILMENT_LABELS
from seqdemo.data.tag_schemes import UPOS_TAGS, parse_tag
from seqdemo.errors import UserError
from seqdemo.models.card import ComponentConfig, ModelCard
from seqdemo.models.encoder import load_encoder_config
from seqdemo.models.hub import ModelSource, get_commit_hash

_PLACEHOLDER_LABEL = "LABEL_0"  # transformers' default name for the first label


class UntrainedEncoderError(UserError):
    """The model has no usable classification head. It can be fine-tuned, but cannot predict."""


def build_transformers_card(name: str) -> ModelCard:
    """Return a card for the Hub id or directory `name`, inferring the task from head and labels.

    Raises:
        UntrainedEncoderError: The model is not a single-label classifier with named labels.
        UserError: Its `config.json` is unavailable or invalid.
    """
    source = ModelSource(name)
    config = load_encoder_config(source)
    config_path = source.fetch_file("config.json")
    try:
        architecture = "".join(config.get("architectures") or [])
        id_to_label = config.get("id2label") or {"0": _PLACEHOLDER_LABEL}
        labels = [str(id_to_label[str(index)]) for index in range(len(id_to_label))]
    except (ValueError, KeyError, AttributeError) as error:
        raise UserError("models.invalid_config", model=name) from error
    if not architecture.endswith(("ForTokenClassification", "ForSequenceClassification")):
        raise UntrainedEncoderError("models.no_trained_head", model=name)
    is_multi_label = config.get("problem_type") == "multi_label_classification"
    if _PLACEHOLDER_LABEL in labels or len(labels) < 2 or is_multi_label:
        raise UntrainedEncoderError("models.unsupported_labels", model=name)

    is_tagger = architecture.endswith("ForTokenClassification")

    def create_card(
        task: str, task_labels: list[str], outputs: list[str], component_name: str = "main"
    ) -> ModelCard:
        head = "pieces" if is_tagger else "first"
        component = ComponentConfig(name, head, outputs, revision=get_commit_hash(config_path))
        return ModelCard(name, task, task_labels, {component_name: component})

    if is_tagger:
        upos_label_count = len(set(labels) & set(UPOS_TAGS))
        if upos_label_count > len(labels) / 2:
            return create_card("pos", labels, [f"upos:{label}" for label in labels])
        entity_types = sorted({parse_tag(label)[1] for label in labels} - {""})
        return create_card("ner", entity_types, labels)
    lowercased_labels = [label.lower() for label in labels]
    if set(lowercased_labels) == set(ENTAILMENT_LABELS):
        return create_card("similarity", list(ENTAILMENT_LABELS), lowercased_labels, "entailment")
    return create_card("classify", labels, labels)
