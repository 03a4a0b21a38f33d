"""Entity tagging at an operating point that favors the recall of people."""

from functools import cached_property

import numpy as np

from seqdemo.data.entity_types import is_person_type
from seqdemo.data.records import Span
from seqdemo.data.tag_schemes import parse_tag
from seqdemo.inference.model import Model
from seqdemo.progress import ProgressCallback
from seqdemo.tasks.base import Predictor
from seqdemo.tasks.language_routing import LanguageRouter
from seqdemo.tasks.ner import EntityTagger
from seqdemo.tasks.tagger import DecodedParagraph, ParagraphBatch

# Added to the logits of the person tags: a missed name costs more than a masked word.
PERSON_LOGIT_BIASES = {"en": 2.5, "ko": 1.0}


class _PersonBiasedTagger(EntityTagger):
    def decode(self, batch: ParagraphBatch, logits: np.ndarray) -> list[DecodedParagraph]:
        return super().decode(batch, logits + self._logit_biases)

    @cached_property
    def _logit_biases(self) -> np.ndarray:
        outputs = self.components["main"].config.outputs
        is_person = [is_person_type(parse_tag(output)[1]) for output in outputs]
        bias = PERSON_LOGIT_BIASES["ko" if "ko" in self.card.languages else "en"]
        return np.where(is_person, bias, 0)


def tag_entities(model: Model, texts: list[str], progress: ProgressCallback) -> list[list[Span]]:
    """Return the entities of each of `texts`, with the loaded networks of the entity `model`."""
    return [record.spans for record in _add_person_bias(model.predictor).predict(texts, progress)]


def _add_person_bias(predictor: Predictor) -> Predictor:
    if isinstance(predictor, LanguageRouter):
        taggers = {language: _add_person_bias(item) for language, item in predictor.models.items()}
        return LanguageRouter(predictor.card.name, taggers)
    return _PersonBiasedTagger(predictor.card, predictor.components)
