"""The prediction function that every network interface calls, and the Gradio endpoint."""

from collections.abc import Sequence
from typing import Any

import gradio as gr

from seqdemo.data.records import ModelInput, get_input_texts
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import UserError
from seqdemo.inference.model import Model
from seqdemo.progress import ProgressCallback
from seqdemo.ui.auth import AccessPolicy
from seqdemo.ui.gradio_compat import raise_if_abandoned
from seqdemo.ui.page import check_length
from seqdemo.ui.scheduling import SHORT_TEXT

MAX_INPUT_COUNT = 10_000


def predict_records(
    model: Model, inputs: Sequence[ModelInput], progress: ProgressCallback
) -> list[dict[str, Any]]:
    """Return the JSON record of each of `inputs`.

    Raises:
        UserError: `inputs` exceeds a limit, or does not suit the model's task.
    """
    if len(inputs) > MAX_INPUT_COUNT:
        raise UserError("ui.too_many_inputs", count=len(inputs), limit=MAX_INPUT_COUNT)
    check_length([text for model_input in inputs for text in get_input_texts(model_input)])
    return [result.to_dict() for result in model.predict(inputs, progress)]


def add_gradio_endpoint(access: AccessPolicy) -> None:
    """Add `/predict` to the current `gr.Blocks`."""

    # The signature and docstring are published as the API's and the MCP tool's description.
    def predict(
        model: str, text: str, text2: str = "", request: gr.Request | None = None
    ) -> dict[str, Any]:
        """Find entities, parts of speech or a headline's topic, or compare two sentences.

        Args:
            model: ner, pos, headlines, similarity, or the name of another model.
            text: Korean or English text.
            text2: The second sentence for similarity; otherwise empty.
        """
        text2 = text2 or ""
        try:
            if not all(isinstance(argument, str) for argument in (model, text, text2)):
                raise UserError("ui.non_string_argument")
            loaded_model = access.load_model(model, request)
            is_pair = TASK_SPECS[loaded_model.card.task].takes_pairs or bool(text2.strip())
            model_input = (text, text2) if is_pair else text
            return predict_records(loaded_model, [model_input], raise_if_abandoned)[0]
        except UserError as error:
            raise gr.Error(str(error), print_exception=False) from None

    gr.api(predict, api_name="predict", concurrency_limit=SHORT_TEXT.concurrency_limit)
