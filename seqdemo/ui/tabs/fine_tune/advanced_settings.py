"""The Advanced section of the training form: the architecture and the hyperparameters."""

from typing import Any

import gradio as gr

from seqdemo.errors import UserError
from seqdemo.i18n import Translator
from seqdemo.models.card import ARCHITECTURES, ENCODERLESS_ARCHITECTURES
from seqdemo.training.config import TRAINING_MODES, TrainingConfig
from seqdemo.ui.events import EventContext
from seqdemo.ui.page import Page

_NUMERIC_SETTINGS = ("epochs", "learning_rate", "batch_size", "patience", "seed", "max_minutes")
_FLOAT_SETTINGS = ("learning_rate", "max_minutes")


class AdvancedSettings:
    """The inputs of a `TrainingConfig`.

    Attributes:
        inputs: The components that `build_config` reads.
        commit_triggers: Fire when the user has finished editing one of them.
    """

    def __init__(self, page: Page) -> None:
        with page.create_component(
            gr.Accordion, {"label": "advanced"}, open=False, elem_id="advanced"
        ):
            self.architecture = page.create_component(
                gr.Radio,
                {"label": "arch", "choices": _get_architecture_choices},
                value=TrainingConfig().arch,
                elem_id="arch",
            )
            self.mode = page.create_component(
                gr.Radio,
                {"label": "training_mode", "choices": _get_mode_choices},
                value=TRAINING_MODES[0],
                elem_id="mode",
            )
            with gr.Row():
                self.textboxes = {name: _create_textbox(page, name) for name in _NUMERIC_SETTINGS}
        self.inputs = [self.architecture, self.mode, *self.textboxes.values()]
        self.commit_triggers = [self.architecture.input, self.mode.input]
        for textbox in self.textboxes.values():
            self.commit_triggers += [textbox.blur, textbox.submit]

    def has_encoder(self, context: EventContext) -> bool:
        """Return whether the selected architecture starts from a base model."""
        return context[self.architecture] not in ENCODERLESS_ARCHITECTURES

    def build_config(self, context: EventContext) -> TrainingConfig:
        """Return the configuration on screen. Raise `UserError` if a value is invalid."""
        settings: dict[str, Any] = {"mode": context[self.mode], "arch": context[self.architecture]}
        for name, textbox in self.textboxes.items():
            if text := (context[textbox] or "").strip():
                settings[name] = _parse_setting(name, text, context.translator)
        return TrainingConfig(**settings)


def _create_textbox(page: Page, name: str) -> gr.Textbox:
    """Create a text box for the setting `name`, as an empty `gr.Number` reads as 0."""
    default = getattr(TrainingConfig(), name)

    def get_placeholder(translator: Translator) -> str:
        if default is not None:
            return str(default)
        return translator("no_limit" if name == "max_minutes" else "automatic")

    return page.create_component(
        gr.Textbox,
        {
            "label": lambda translator: translator.get_name("settings", name),
            "placeholder": get_placeholder,
        },
        max_lines=1,
        min_width=120,
        elem_id=name,
    )


def _get_architecture_choices(translator: Translator) -> list[tuple[str, str]]:
    return [(translator.get_description("architectures", name), name) for name in ARCHITECTURES]


def _get_mode_choices(translator: Translator) -> list[tuple[str, str]]:
    return [(translator(f"mode_{mode}"), mode) for mode in TRAINING_MODES]


def _parse_setting(name: str, text: str, translator: Translator) -> float:
    try:
        return float(text) if name in _FLOAT_SETTINGS else int(text)
    except ValueError:
        setting = translator.get_name("settings", name)
        if name in _FLOAT_SETTINGS:
            raise UserError("ui.invalid_number", setting=setting, value=text) from None
        raise UserError("ui.invalid_integer", setting=setting, value=text) from None
