"""Routing of each segment of a text to its language's model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from seqdemo.data.contact_patterns import CONTACT_LABELS
from seqdemo.data.language import split_by_language
from seqdemo.data.line_wrapping import unwrap_lines
from seqdemo.data.records import TaggedText
from seqdemo.data.spans import join_tagged_texts
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.models.card import ModelCard
from seqdemo.progress import ProgressCallback, ignore_progress, scale_progress
from seqdemo.tasks.base import Predictor
from seqdemo.tasks.hangul_names import HangulNameTagger
from seqdemo.tasks.patterns import apply_patterns


class LanguageRouter(Predictor[str, TaggedText]):
    """Combines monolingual taggers of one task. Its labels are the union of theirs.

    A router of entity taggers also finds mail addresses, phone numbers and URLs by pattern.

    Attributes:
        models: The predictors, by language code.
    """

    def __init__(self, name: str, models: Mapping[str, Predictor[str]]) -> None:
        cards = [model.card for model in models.values()]
        aliases = {alias: label for card in cards for alias, label in card.aliases.items()}
        task = cards[0].task
        self._task_spec = TASK_SPECS[task]
        pattern_labels = list(CONTACT_LABELS) if self._task_spec.has_entities else []
        model_labels = [label for card in cards for label in card.labels]
        labels = list(dict.fromkeys(model_labels + pattern_labels))
        card = ModelCard(
            name, task, labels, {}, list(models), aliases, pattern_labels=pattern_labels
        )
        super().__init__(card, {})
        self.models = dict(models)
        if self._task_spec.has_entities:
            self.models["en"] = HangulNameTagger(models["en"], models["ko"])

    def predict(
        self, inputs: list[str], progress: ProgressCallback = ignore_progress
    ) -> list[TaggedText]:
        """Predict the segments of each language in one batch, and merge them per text."""
        segments_by_text = [split_by_language(unwrap_lines(text)) for text in inputs]
        all_segments = [segment for segments in segments_by_text for segment in segments]
        total_length = sum(map(len, inputs))
        processed_length = 0
        predictions = {}
        for language, model in self.models.items():
            texts = [text for text_language, text in all_segments if text_language == language]
            if not texts:
                continue
            length = sum(map(len, texts))
            model_progress = scale_progress(
                progress, processed_length / total_length, length / total_length
            )
            predictions[language] = iter(model.predict(texts, model_progress))
            processed_length += length
        records: list[Any] = [
            self._merge_records(text, [next(predictions[language]) for language, _ in segments])
            for text, segments in zip(inputs, segments_by_text, strict=True)
        ]
        return list(apply_patterns(self.card, records))

    def get_token_offsets(self, text: str) -> list[tuple[int, int]]:
        """Return the token offsets of each segment under its language's tokenizer."""
        token_offsets = []
        offset = 0
        for language, segment in split_by_language(unwrap_lines(text)):
            token_offsets += [
                (offset + start, offset + end)
                for start, end in self.models[language].get_token_offsets(segment)
            ]
            offset += len(segment)
        return token_offsets

    def _merge_records(self, text: str, records: list[TaggedText]) -> TaggedText:
        if len(records) == 1 and records[0].text == text:
            return records[0]
        if records:
            return replace(join_tagged_texts(records), text=text)
        return TaggedText(text, [], [] if self._task_spec.has_word_tags else None)
