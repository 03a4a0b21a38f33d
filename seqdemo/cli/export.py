"""`seqdemo export`: export a model for ONNX Runtime or transformers."""

from argparse import Namespace

from seqdemo.cli.formatting import strip_control_characters
from seqdemo.cli.input_files import buffer_pipe, log_row_error, scan_input
from seqdemo.cli.progress_bar import show_progress_bar
from seqdemo.data.records import ModelInput
from seqdemo.errors import Message, UserError
from seqdemo.models.registry import LANGUAGE_ROUTES, load_artifact
from seqdemo.progress import ProgressCallback


def run_command(arguments: Namespace) -> None:
    """Export the model, and print how to use it."""
    if routes := LANGUAGE_ROUTES.get(arguments.model):
        raise UserError("cli.export_router", model=arguments.model, models=list(routes.values()))
    export_model = _export_onnx if arguments.export_format == "onnx" else _export_transformers
    with show_progress_bar() as progress:
        messages = export_model(arguments, progress)
    for message in messages:
        print(strip_control_characters(message))


def _export_onnx(arguments: Namespace, progress: ProgressCallback) -> list[Message]:
    from seqdemo.deployment.onnx_export.runtime_files import SCRIPT_FILENAME
    from seqdemo.deployment.onnx_export.workflow import export_onnx

    if arguments.input:
        raise UserError("export.input_needs_transformers", path=arguments.input)
    export_onnx(arguments.model, arguments.output_directory, progress)
    return [Message("cli.export_usage", script=arguments.output_directory / SCRIPT_FILENAME)]


def _export_transformers(arguments: Namespace, progress: ProgressCallback) -> list[Message]:
    inputs = _read_inputs(arguments, progress) if arguments.input else []
    from seqdemo.deployment.transformers_export.workflow import export_transformers

    report = export_transformers(arguments.model, arguments.output_directory, inputs, progress)
    usage = Message("export.transformers_usage", path=arguments.output_directory / "README.md")
    return [*report.list_messages(), usage]


def _read_inputs(arguments: Namespace, progress: ProgressCallback) -> list[ModelInput]:
    task = load_artifact(arguments.model).card.task
    inputs = []
    with buffer_pipe(arguments.input) as path:
        for row in scan_input(path, arguments, task, progress).read_rows():
            if row.error_message:
                log_row_error(row)
            elif row.model_input:
                inputs.append(row.model_input)
    if not inputs:
        raise UserError("export.empty_input", path=arguments.input)
    return inputs
