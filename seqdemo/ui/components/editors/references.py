"""The reference under which a correction is stored: a model's, or that of a set of typed topics."""

from seqdemo.data.language import split_by_language
from seqdemo.data.records import Record, SentencePair
from seqdemo.errors import UserError
from seqdemo.i18n import Translator
from seqdemo.inference.label_names import get_model_translator, remove_topic_names
from seqdemo.inference.model import Model
from seqdemo.models.registry import (
    find_model_directory,
    get_model_name,
    get_model_reference,
    get_routes,
    is_built_in,
    read_cards,
)
from seqdemo.tasks.few_shot.classifier import FewShotClassifier
from seqdemo.tasks.few_shot.typed_labels import TypedLabels

# No model's name can contain a colon. The prefix is stored in corrections.
_TOPICS_PREFIX = "topics:"


def get_correction_reference(selected_reference: str, model: Model) -> str:
    """Return the reference for corrections of the predictions of `model`.

    Typed topics replace the model in the picker, `selected_reference`, so each set of topics has
    its own reference.
    """
    if isinstance(model.predictor, FewShotClassifier):
        return get_topics_reference(model.predictor.typed_labels)
    return get_model_reference(selected_reference)


def get_topics_reference(labels: TypedLabels) -> str:
    """Return the reference of a set of typed topics, whatever their order and examples."""
    return _TOPICS_PREFIX + ",".join(sorted(labels.names))


def get_typed_topics(reference: str) -> list[str]:
    """Return the typed topics of `reference`. A model's reference has none."""
    if not reference.startswith(_TOPICS_PREFIX):
        return []
    return reference.removeprefix(_TOPICS_PREFIX).split(",")


def describe_reference(reference: str, translator: Translator) -> str:
    """Return the current name of the model `reference`, or a description if it has none."""
    if topics := get_typed_topics(reference):
        return translator("typed_topics", topics=", ".join(topics))
    return get_model_name(reference) or translator("deleted_model")


def get_label_translator(reference: str, translator: Translator) -> Translator:
    """Return the translator for the labels of `reference`. A user's topics are shown as typed."""
    if is_built_in(reference):
        return translator
    directory = None if get_typed_topics(reference) else find_model_directory(reference)
    cards = read_cards({reference: directory}) if directory else []
    return get_model_translator(translator, cards[0]) if cards else remove_topic_names(translator)


def _get_routes(reference: str) -> dict[str, str]:
    return {} if get_typed_topics(reference) else get_routes(reference)


def list_routed_models(reference: str) -> list[str]:
    """Return the models to which `reference` routes, or itself if it is no language router."""
    routes = _get_routes(reference)
    return list(routes.values()) if routes else [reference]


def resolve_routed_model(reference: str, record: Record, offset: int = 0) -> str:
    """Return the model to which `reference` routes the character at `offset` in `record`.

    A `reference` that is not a language router is returned unchanged.

    Raises:
        UserError: If the text has no language to route by.
    """
    models_by_language = _get_routes(reference)
    if not models_by_language or isinstance(record, SentencePair):
        return reference
    segment_end = 0
    for language, segment in split_by_language(record.text):
        segment_end += len(segment)
        if offset < segment_end:
            return models_by_language[language]
    raise UserError("analysis.unsupported_language")
