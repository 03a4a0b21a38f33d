"""Reading of the training and test files into the splits of a run."""

from contextlib import suppress
from dataclasses import dataclass, replace

from seqdemo.data.formats.reading import LabeledDataset
from seqdemo.data.formats.rows import TableLayout
from seqdemo.data.labels import collect_labels
from seqdemo.data.records import Record
from seqdemo.errors import UserError
from seqdemo.training.jobs import plans
from seqdemo.ui.components.labeled_file import FileSelection


@dataclass(frozen=True)
class TrainingData:
    """The validated records of a run.

    Attributes:
        task: A key of `TASK_SPECS`.
        dataset_name: The training file's name without its suffixes.
        labels: The distinct labels of `train_records`.
        train_records: The training split.
        validation_records: The held-out split.
        test_records: The records of the optional test file.
    """

    task: str
    dataset_name: str
    labels: list[str]
    train_records: list[Record]
    validation_records: list[Record]
    test_records: list[Record]


def split_datasets(
    training_file: FileSelection, dataset: LabeledDataset, test_dataset: LabeledDataset | None
) -> TrainingData:
    """Split `dataset`, the content of `training_file`. Raise `UserError` if it is unsuitable."""
    train_records, validation_records = plans.split_records(dataset.records)
    return TrainingData(
        task=training_file.options.task,
        dataset_name=training_file.path.name.partition(".")[0],
        labels=collect_labels(train_records),
        train_records=train_records,
        validation_records=validation_records,
        test_records=test_dataset.records if test_dataset else [],
    )


def read_test_dataset(
    training_file: FileSelection, training_layout: TableLayout, test_file: FileSelection
) -> LabeledDataset:
    """Read `test_file` with its own format, sheet and header row.

    The user's class names for `training_file` are the default. So are the user's columns, if the
    test file has columns of those names.
    """
    test_file = replace(test_file, class_names=test_file.class_names or training_file.class_names)
    options = test_file.options
    shared_options = replace(
        options,
        text_column=options.text_column or training_file.options.text_column,
        label_column=options.label_column or training_file.options.label_column,
    )
    if shared_options != options:
        with suppress(UserError):
            dataset = replace(test_file, options=shared_options).read_dataset()
            # A column number would also be accepted by a file whose columns have names.
            has_texts = options.text_column or dataset.layout.texts == training_layout.texts
            has_label = options.label_column or dataset.layout.label == training_layout.label
            if has_texts and has_label:
                return dataset
    return test_file.read_dataset()
