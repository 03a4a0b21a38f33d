"""The input side of an analysis panel: text boxes, examples and the model picker."""

from typing import Any, ClassVar

import gradio as gr

from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import UserError
from seqdemo.i18n import Translator
from seqdemo.inference.model import Model
from seqdemo.models.registry import get_model_name, get_model_reference
from seqdemo.ui.components.document_input import DocumentInput
from seqdemo.ui.components.example_buttons import ExampleButtons
from seqdemo.ui.components.link_fields import LinkFields
from seqdemo.ui.components.model_picker import ModelPicker
from seqdemo.ui.components.panel_layout import create_button_row
from seqdemo.ui.components.panel_state import PanelInput
from seqdemo.ui.events import Trigger
from seqdemo.ui.page import (
    MAX_TEXT_CHARACTERS,
    ComponentValues,
    LocalizedValue,
    Page,
    create_html,
)

_MAX_VISIBLE_LINES = 14


class PanelForm:
    """The inputs of a panel. A subclass calls the `add_*` methods in layout order.

    Attributes:
        name: The prefix of the panel's element ids, and the key of its examples.
        task: The panel's primary task.
        tasks: All tasks whose models the panel accepts.
        submit_key: The interface string of the submit button.
        text_fields: The link field of each of `text_inputs`.
        text_inputs: The text boxes with the model's input.
        model_options: Text boxes that, with `picker`, determine the model.
        picker: The model picker, which the panels of one tab share.
    """

    name: ClassVar[str]
    task: ClassVar[str]
    submit_key: ClassVar[str] = "analyse"
    text_fields: ClassVar[tuple[str, ...]] = ("text", "text2")

    submit_button: gr.Button
    details: gr.Accordion | None = None

    def __init__(self, page: Page, picker: ModelPicker | None = None) -> None:
        tab = TASK_SPECS[self.task].tab
        self.page = page
        self.tasks = tuple(spec.name for spec in TASK_SPECS.values() if spec.tab == tab)
        self.picker = picker or ModelPicker(page, tab)
        self.model_dropdown = self.picker.dropdown
        self.text_inputs: list[gr.Textbox] = []
        self.model_options: list[gr.Textbox] = []
        self._text_boxes_by_field: dict[str, gr.Textbox] = {}
        self._examples = page.get_examples(self.name)
        self._example_triggers: list[Trigger] = []

    @property
    def model_inputs(self) -> list[gr.Dropdown | gr.Textbox]:
        """The components whose values `load_model` reads."""
        return [self.model_dropdown, *self.model_options]

    def add_text_input(self, label: LocalizedValue, line_count: int) -> None:
        """Add a text box, prefilled from the first example."""
        index = len(self.text_inputs)
        text_input = self._create_text_box(
            self.text_fields[index],
            {"label": label},
            value=self._examples[0]["texts"][index],
            lines=line_count,
            max_lines=max(line_count, _MAX_VISIBLE_LINES),
            elem_id=f"{self.name}-text{index + 1}",
        )
        self.text_inputs.append(text_input)

    def add_model_option(self, link_field: str, label: str, placeholder: str) -> gr.Textbox:
        """Add a one-line text box that determines the model, with the interface strings' keys."""
        text_box = self._create_text_box(
            link_field,
            {"label": label, "placeholder": placeholder},
            max_lines=1,
            elem_id=f"{self.name}-{link_field}",
        )
        self.model_options.append(text_box)
        return text_box

    def add_buttons(self, *extra_buttons: gr.Button) -> None:
        """Add the submit button, `extra_buttons`, and those that open a file or an example."""
        with create_button_row():
            self.submit_button = self.page.create_button(
                self.submit_key, f"{self.name}-go", variant="primary"
            )
            for button in extra_buttons:
                button.render()
            DocumentInput(self.page, self.name, self.text_inputs)
        if len(self._examples) > 1:
            buttons = ExampleButtons(self.page, self.name, self.text_inputs)
            self._example_triggers.append(buttons.on_filled)

    def add_options(self) -> gr.Accordion:
        """Add the collapsed section with the model picker. Return it, for further options."""
        with self._create_accordion("options", "options") as options:
            self.model_dropdown.render()
        return options

    def create_html(self, suffix: str, js_on_load: str | None = None, **options: Any) -> gr.HTML:
        """Create an HTML component with the element id `{name}-{suffix}`."""
        return create_html(f"{self.name}-{suffix}", js_on_load, **options)

    def create_details_accordion(self, label_key: str = "details") -> gr.Accordion:
        """Create the collapsed section that the link field `details` opens."""
        self.details = self._create_accordion(label_key, "details")
        return self.details

    def get_initial_texts(self, language: str, fields: LinkFields) -> dict[gr.Textbox, str]:
        """Return the texts in `fields`, or else those of the default example of `language`."""
        text_boxes = self._text_boxes_by_field
        if text_boxes.keys() & fields.values.keys():
            return {text_box: fields.get_text(name) for name, text_box in text_boxes.items()}
        for example in self._examples:
            if example.get("opens") == language:
                return dict(zip(self.text_inputs, example["texts"], strict=True))
        return {}

    def get_model_choices(self, translator: Translator, owner: bool) -> list[tuple[str, str]]:
        """Return the picker's (display name, reference) pairs. The `owner` gets all models."""
        return self.picker.get_choices(translator, owner)

    def bind_model_list(self, *triggers: Trigger) -> None:
        """Refresh the picker on each of `triggers`."""
        self.picker.bind_refresh(*triggers)

    def get_model_reference(self, values: ComponentValues) -> str:
        """Return the reference of the selected model."""
        return get_model_reference(self.picker.get_selection(values))

    def has_typed_topics(self, values: ComponentValues) -> bool:
        """Return whether typed topics or examples replace the selected model."""
        return any((values[option] or "").strip() for option in self.model_options)

    def read_input(self, values: ComponentValues) -> PanelInput:
        """Return the form's contents from the `values` of `text_inputs` and `model_inputs`.

        A text over the limit is truncated, as it is refused, yet stays in the session's state.
        """

        def read_text(text_box: gr.Textbox) -> str:
            return (values[text_box] or "")[: MAX_TEXT_CHARACTERS + 1]

        return PanelInput(
            texts=list(map(read_text, self.text_inputs)),
            options=list(map(read_text, self.model_options)),
            model_reference=self.get_model_reference(values),
            model_name=get_model_name(self.picker.get_selection(values)) or "",
        )

    def load_model(self, values: ComponentValues, request: gr.Request) -> Model:
        """Load the selected model.

        Raises:
            UserError: If `request` may not use it, it fails to load, or its task is not in `tasks`.
        """
        selection = self.picker.get_selection(values)
        model = self.page.access.load_model(selection, request)
        if model.card.task not in self.tasks:
            raise UserError("analysis.wrong_task", model=get_model_name(selection))
        return model

    def _create_text_box(
        self, link_field: str, localized_properties: dict[str, LocalizedValue], **options: Any
    ) -> gr.Textbox:
        """Create a text box. read_fields.js finds the name `link_field` in its CSS class."""
        text_box = self.page.create_component(
            gr.Textbox, localized_properties, elem_classes=f"field-{link_field}", **options
        )
        self._text_boxes_by_field[link_field] = text_box
        return text_box

    def _create_accordion(self, label_key: str, id_suffix: str) -> gr.Accordion:
        return self.page.create_component(
            gr.Accordion, {"label": label_key}, open=False, elem_id=f"{self.name}-{id_suffix}"
        )
