"""Editors for the label of a whole text, and for the label or score of a sentence pair."""

from dataclasses import replace
from typing import Any

from markupsafe import Markup

from seqdemo.data.records import ENTAILMENT_LABELS, MAX_SIMILARITY, ClassifiedText, SentencePair
from seqdemo.errors import UserError
from seqdemo.i18n import Translator
from seqdemo.inference.rendering import truncate_text
from seqdemo.inference.templating import render_macro
from seqdemo.ui.components.editors.base import MAX_QUOTED_CHARACTERS, Editor

_SIMILARITY_CHOICES = range(int(MAX_SIMILARITY) + 1)


class TopicEditor(Editor[ClassifiedText]):
    """Assigns an existing or a new label to a text."""

    def handle_action(self, payload: dict[str, str], translator: Translator) -> bool:
        label = self._parse_label(payload, translator)
        if not label:
            raise UserError("analysis.topic_required")
        self.record = ClassifiedText(self.record.text, label)
        self.corrections.add(self.task, self.model_reference, self.record)
        return True

    def _render_fields(self, cancel_button: Markup, translator: Translator) -> Markup:
        return render_macro(
            "editors",
            "topic_editor",
            text=truncate_text(self.record.text, MAX_QUOTED_CHARACTERS),
            label_buttons=self._render_label_buttons(self.record.label, translator),
            cancel_button=cancel_button,
            translator=translator,
        )


class PairEditor(Editor[SentencePair]):
    """Corrects either the entailment label or the similarity score of a pair."""

    def handle_action(self, payload: dict[str, str], translator: Translator) -> bool:
        changes: dict[str, Any]
        if payload.get("label") in ENTAILMENT_LABELS:
            changes = {"label": payload["label"]}
        else:
            changes = {"similarity": float(payload["score"])}
        # The correction holds only what the user set, now or earlier, and no predicted value.
        sentences = self.record.sentence1, self.record.sentence2
        stored_pair = self.corrections.find_record(self.model_reference, sentences)
        correction = replace(stored_pair or SentencePair(*sentences), **changes)
        self.record = replace(self.record, **changes)
        self.corrections.add(self.task, self.model_reference, correction)
        return True

    def _render_fields(self, cancel_button: Markup, translator: Translator) -> Markup:
        label = self.record.label
        return render_macro(
            "editors",
            "pair_editor",
            label_buttons=self._render_label_buttons(label, translator) if label else "",
            scores=() if self.record.similarity is None else _SIMILARITY_CHOICES,
            cancel_button=cancel_button,
            translator=translator,
        )
