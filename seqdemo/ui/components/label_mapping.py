"""The menus that map each label of a file to a label of a model."""

from collections.abc import Collection, Mapping

import gradio as gr
from markupsafe import Markup
from pydantic import TypeAdapter

from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.i18n import Translator
from seqdemo.inference.rendering import render_note
from seqdemo.inference.templating import render_macro
from seqdemo.models.card import ModelCard
from seqdemo.ui.components.reports import format_model_label
from seqdemo.ui.events import EventContext
from seqdemo.ui.page import ComponentValues, create_html, load_script

_MAX_MAPPED_LABELS = 60
_DEFAULT_OPTION = ""  # selects the automatic match
_NO_TARGET_OPTION = " "  # maps a label to ""; no label is blank
_CHOICES_ADAPTER = TypeAdapter(dict[str, str])


class LabelMappingMenus:
    """A menu for each label of a file.

    The browser holds the user's choices as the value of `component`, so a handler that lists it as
    an input reads what is on screen, and new options never reset a choice.
    """

    def __init__(self, element_id: str, no_match_key: str, no_target_key: str) -> None:
        """Create hidden menus.

        Args:
            element_id: The component's id.
            no_match_key: The interface string of the default option of a label without a match.
            no_target_key: The interface string of the option that maps a label to "".
        """
        self.no_match_key = no_match_key
        self.no_target_key = no_target_key
        self.component = create_html(
            element_id,
            load_script("label_mapping"),
            value="{}",
            html_template="${menus}",
            menus="",
            visible=False,
        )

    def get_choices(self, context: EventContext) -> dict[str, str]:
        """Return every option other than the default that the user chose, by label."""
        choices = _CHOICES_ADAPTER.validate_json(context[self.component])
        return {label: option for label, option in choices.items() if option != _DEFAULT_OPTION}

    def get_mapping(
        self, context: EventContext, file_labels: list[str], cards: list[ModelCard]
    ) -> dict[str, str]:
        """Return the choices that the menus for `file_labels` and `cards` show, by file label."""
        if not _has_menus(file_labels, cards):
            return {}
        choices = self.get_choices(context)
        targets = {label: label for card in cards for label in card.labels}
        targets[_NO_TARGET_OPTION] = ""
        return {
            label: targets[choices[label]] for label in file_labels if choices.get(label) in targets
        }

    def show_menus(
        self,
        matches: Mapping[str, str | None],
        cards: list[ModelCard],
        translator: Translator,
        footnote: Markup | None = None,
    ) -> ComponentValues:
        """Return the update that offers the labels of `cards` for each label of a file.

        Args:
            matches: The automatic match of each of the file's labels, or None if it has none.
            cards: The models whose labels are offered.
            translator: Translates the options.
            footnote: Follows the menus.
        """
        html = Markup()
        if _has_menus(matches, cards):
            html = self._render_menus(matches, cards, translator)
        elif len(matches) > _MAX_MAPPED_LABELS:
            message = translator(
                "too_many_labels_to_map", count=len(matches), limit=_MAX_MAPPED_LABELS
            )
            html = render_note(message, "aside")
        html += footnote or Markup()
        return {self.component: gr.update(menus=html, visible=bool(html))}

    def hide_menus(self) -> ComponentValues:
        """Return the update that hides the menus. The choices are kept."""
        return {self.component: gr.update(visible=False)}

    def _render_menus(
        self, matches: Mapping[str, str | None], cards: list[ModelCard], translator: Translator
    ) -> Markup:
        target_names = {
            label: format_model_label(label, card, translator)
            for card in cards
            for label in card.labels
        }
        options_by_label = {}
        for label, match in matches.items():
            default_name = translator(self.no_match_key)
            if match in target_names:
                default_name = translator("proposed", choice=target_names[match])
            options = {_DEFAULT_OPTION: default_name} | target_names
            options[_NO_TARGET_OPTION] = translator(self.no_target_key)
            options_by_label[label] = options
        return render_macro(
            "training",
            "label_mapping",
            title=translator("mapping"),
            options_by_label=options_by_label,
        )


def _has_menus(file_labels: Collection[str], cards: list[ModelCard]) -> bool:
    if not cards or TASK_SPECS[cards[0].task].takes_pairs:
        return False
    return 0 < len(file_labels) <= _MAX_MAPPED_LABELS
