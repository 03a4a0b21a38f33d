"""`seqdemo teach`: update a copy of a model with a few corrections, or with a list of names."""

from argparse import Namespace

from seqdemo.cli.formatting import format_record, strip_control_characters
from seqdemo.cli.input_files import read_training_dataset
from seqdemo.cli.progress_bar import show_progress_bar
from seqdemo.data.formats.streams import read_lines
from seqdemo.errors import Message, UserError
from seqdemo.evaluation.comparison import TrainingComparison
from seqdemo.i18n import get_translator
from seqdemo.inference.loading import load_model
from seqdemo.models.registry import find_model_directory
from seqdemo.training.teaching.catalog import Catalog
from seqdemo.training.teaching.estimate import cross_validate, describe_estimate
from seqdemo.training.teaching.workflow import teach_model


def run_command(arguments: Namespace) -> None:
    """Teach and store the model, and print what changed."""
    if bool(arguments.names) != bool(arguments.type) or not (arguments.file or arguments.names):
        raise UserError("teaching.input_required")
    task = load_model(arguments.model).card.task
    records = []
    if arguments.file:
        dataset = read_training_dataset(arguments.file, arguments, task, require_spans=False)
        records = dataset.records
    catalog = None
    if arguments.names:
        catalog = Catalog.parse(arguments.type, "\n".join(read_lines(arguments.names)))
    with show_progress_bar() as progress:
        result = teach_model(arguments.name, arguments.model, records, catalog, progress=progress)
    path = find_model_directory(arguments.name)
    print(Message("cli.model_saved", name=arguments.name, path=path))
    if catalog:
        print(strip_control_characters(catalog.describe()))
    if result.comparison:
        _print_comparison(result.comparison)
        estimate = describe_estimate(cross_validate(result.teacher), get_translator("en"))
        print(strip_control_characters(estimate))


def _print_comparison(comparison: TrainingComparison) -> None:
    translator = get_translator("en")
    for outcome, examples in comparison.examples.items():
        if outcome == "still_right":
            continue
        for _, before, after in examples:
            print(f"\n{translator(outcome)}")
            print(f"before: {format_record(before)}")
            print(f"after:  {format_record(after)}")
    print(f"\n{comparison.format_summary(translator)}")
