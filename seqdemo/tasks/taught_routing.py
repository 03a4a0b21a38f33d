"""Language routing for a model that was taught from a language route."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace

from seqdemo.models.card import ModelCard
from seqdemo.tasks.base import Predictor
from seqdemo.tasks.gazetteer import EntryKind, Gazetteer
from seqdemo.tasks.language_routing import LanguageRouter
from seqdemo.tasks.ner import EntityTagger


class TaughtRouter(LanguageRouter):
    """Routes to the taught model of `card`, and to the models of its other languages."""

    def __init__(self, card: ModelCard, models: Mapping[str, Predictor[str]]) -> None:
        super().__init__(card.name, _share_catalogs(models))
        exceptions = {key for model in models.values() for key in model.card.pattern_exceptions}
        self.card = replace(
            card,
            labels=self.card.labels,
            languages=self.card.languages,
            aliases=self.card.aliases,
            pattern_exceptions=sorted(exceptions),
        )


def _share_catalogs(models: Mapping[str, Predictor[str]]) -> dict[str, Predictor[str]]:
    """Give each entity tagger the listed names of all, as a name occurs in either language."""
    taggers = {key: copy(model) for key, model in models.items() if isinstance(model, EntityTagger)}
    entries = (entry for tagger in taggers.values() for entry in tagger.gazetteer.entries)
    catalog = [entry for entry in entries if entry.kind == EntryKind.CATALOG]
    for tagger in taggers.values():
        tagger.gazetteer = Gazetteer(catalog + tagger.gazetteer.entries)
    return {**models, **taggers}
