"""The base class of correction editors."""

import unicodedata
from abc import ABC, abstractmethod
from dataclasses import dataclass

from markupsafe import Markup

from seqdemo.data.labels import get_record_labels
from seqdemo.data.records import Record
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import UserError
from seqdemo.i18n import Translator
from seqdemo.inference.loading import load_model
from seqdemo.inference.rendering import render_button, truncate_text
from seqdemo.models.label_matching import match_labels
from seqdemo.ui.components.editors.references import get_label_translator, get_typed_topics
from seqdemo.workspace.corrections import CorrectionStore

MAX_QUOTED_CHARACTERS = 200  # of the text that an editor's prompt quotes
_MAX_LABEL_CHARACTERS = 40


@dataclass
class Editor[RecordT: Record](ABC):
    """The state of one open correction form.

    Attributes:
        corrections: The store that receives the correction.
        task: The task of the model.
        model_reference: The model or typed topics to correct. It is never a language router.
        record: The displayed record. Saving a correction replaces it.
    """

    corrections: CorrectionStore
    task: str
    model_reference: str
    record: RecordT

    def render_form(self, translator: Translator, closable: bool = True) -> Markup:
        """Render the form, with a Cancel button if `closable`."""
        cancel_button = render_button(translator("cancel"), do="cancel") if closable else Markup()
        return self._render_fields(cancel_button, translator)

    @abstractmethod
    def handle_action(self, payload: dict[str, str], translator: Translator) -> bool:
        """Apply the `payload` of a button in the form. Return whether it saved a correction.

        Raises:
            UserError: If the form's input is invalid.
        """

    def has_unsaved_edit(self, payload: dict[str, str]) -> bool:
        """Return whether the form, with the input values in `payload`, has something to save."""
        return bool(payload.get("new", "").strip())

    @abstractmethod
    def _render_fields(self, cancel_button: Markup, translator: Translator) -> Markup: ...

    def _get_label_names(self, translator: Translator) -> dict[str, str]:
        """Return the display name of each label of the model, and of its earlier corrections."""
        reference = self.model_reference
        labels = get_typed_topics(reference) or list(load_model(reference).card.labels)
        for record in self.corrections.list_for_model(reference):
            labels += get_record_labels(record)
        translator = get_label_translator(reference, translator)
        label_table = TASK_SPECS[self.task].label_table
        return {label: translator.get_name(label_table, label) for label in labels}

    def _render_label_buttons(self, current_label: str | None, translator: Translator) -> Markup:
        names = list(self._get_label_names(translator).items())
        if TASK_SPECS[self.task].is_token_level:  # the order of their codes looks arbitrary
            names.sort(key=lambda item: item[1].casefold())
        return Markup().join(
            render_button(name, "sq-label", pressed=label == current_label, label=label)
            for label, name in names
        )

    def _parse_label(self, payload: dict[str, str], translator: Translator) -> str | None:
        """Return the clicked or typed label, if any.

        A typed name resolves to the existing label that has it as its code, alias or display name,
        whatever its case. Otherwise a second spelling would become a second label.
        """
        if "label" in payload:
            return payload["label"]
        name = unicodedata.normalize("NFC", " ".join(payload.get("new", "").split()))
        if not name:
            return None
        if len(name) > _MAX_LABEL_CHARACTERS or not any(map(str.isalpha, name)):
            raise UserError(
                "analysis.invalid_label",
                label=truncate_text(name, _MAX_LABEL_CHARACTERS),
                max_length=_MAX_LABEL_CHARACTERS,
            )
        return self._find_label(name, translator) or name

    def _find_label(self, name: str, translator: Translator) -> str | None:
        if not get_typed_topics(self.model_reference):
            card = load_model(self.model_reference).card
            if model_label := match_labels([name], card).get(name):
                return model_label
        key = name.casefold()
        for label, display_name in self._get_label_names(translator).items():
            if key in (label.casefold(), display_name.casefold()):
                return label
        # The corrections of a router's two models are exported and fine-tuned on together.
        other_labels = (
            label
            for correction in self.corrections.list_for_tasks(self.task)
            for label in get_record_labels(correction.record)
        )
        return next((label for label in other_labels if label.casefold() == key), None)
