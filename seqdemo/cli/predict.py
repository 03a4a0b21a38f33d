"""`seqdemo predict`: analyze a text, a sentence pair or files."""

from argparse import Namespace

from seqdemo.cli.options import check_input_arguments
from seqdemo.cli.predict_text import print_prediction
from seqdemo.errors import UserError
from seqdemo.inference.loading import load_model
from seqdemo.models.engines import distributed


def run_command(arguments: Namespace) -> None:
    """Write the predictions to `--output`, or print them."""
    model = load_model(arguments.model, arguments.labels)  # first: MODEL may hold the text
    check_input_arguments(arguments)
    if not arguments.input and (arguments.query is not None or arguments.duplicates is not None):
        raise UserError("cli.search_requires_input")
    if arguments.input or arguments.output:
        # Deferred, so that one text does not wait for the readers and writers to be imported.
        from seqdemo.cli.predict_rows import write_result_rows

        write_result_rows(model, arguments)
    elif distributed.is_main_process():
        print_prediction(model, arguments)
