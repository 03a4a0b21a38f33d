"""The buttons that fill a panel's text boxes with an example."""

import gradio as gr

from seqdemo.inference.templating import render_macro
from seqdemo.ui.gradio_compat import get_event_payload
from seqdemo.ui.page import PRIVATE_EVENT_WITHOUT_PROGRESS, ComponentValues, Page, load_script


class ExampleButtons:
    """The examples of the panel `name`, as one component, since each one adds to the load time.

    Attributes:
        on_filled: The trigger that fires after an example has filled `text_inputs`.
    """

    def __init__(self, page: Page, name: str, text_inputs: list[gr.Textbox]) -> None:
        examples = page.get_examples(name)
        titles = [example["title"] for example in examples]
        texts_by_index = {str(index): example["texts"] for index, example in enumerate(examples)}
        buttons = page.create_localized_html(
            lambda translator: render_macro(
                "analysis", "examples", titles=titles, translator=translator
            ),
            js_on_load=load_script("dispatch_actions"),
            elem_id=f"{name}-example-buttons",
            elem_classes="panel-examples",
        )

        def fill_text_boxes(event: gr.EventData) -> ComponentValues:
            index = get_event_payload(event).get("index", "")
            texts = texts_by_index.get(index, examples[0]["texts"])
            return dict(zip(text_inputs, texts, strict=True))

        self.on_filled = buttons.click(
            fill_text_boxes,
            None,
            text_inputs,
            trigger_mode="always_last",
            **PRIVATE_EVENT_WITHOUT_PROGRESS,
        ).then
