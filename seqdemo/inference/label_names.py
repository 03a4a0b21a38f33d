"""The display names of one model's labels."""

from dataclasses import replace
from functools import cache

from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.i18n import Translator
from seqdemo.models.card import ModelCard
from seqdemo.models.registry import is_built_in, is_registered, list_built_in_models, read_cards

_TOPIC_TABLE = "topics"


def get_model_translator(translator: Translator, card: ModelCard) -> Translator:
    """Return a copy of `translator` that shows the topics that a user named as they were typed.

    Only a built-in classifier's topics keep their display names: in that model, and in a model
    that was trained from it and has all of them. Entity types and tags are codes of standard tag
    sets, so they keep their names in every model.
    """
    if TASK_SPECS[card.task].label_table != _TOPIC_TABLE:
        return translator
    names = translator.tables[_TOPIC_TABLE]
    if is_built_in(card.name):
        # A zero-shot classifier has no components.
        return translator if card.components else remove_topic_names(translator)
    if not is_registered(card.base_model):
        return remove_topic_names(translator)
    inherited_names = {
        topic: names[topic]
        for topics in _list_built_in_topic_sets()
        if topics.issubset(card.labels)
        for topic in topics
    }
    return replace(translator, tables=translator.tables | {_TOPIC_TABLE: inherited_names})


def remove_topic_names(translator: Translator) -> Translator:
    """Return a copy of `translator` that shows every topic unchanged, as for a user's file."""
    return replace(translator, tables=translator.tables | {_TOPIC_TABLE: {}})


@cache
def _list_built_in_topic_sets() -> list[frozenset[str]]:
    return [
        frozenset(card.labels)
        for card in read_cards(list_built_in_models())
        if TASK_SPECS[card.task].label_table == _TOPIC_TABLE
    ]
