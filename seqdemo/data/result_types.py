"""What a file is processed for: a task, or an operation on a list of texts."""

from enum import StrEnum

from seqdemo.data.task_spec import TASK_SPECS, OutputType


class ListOperation(StrEnum):
    """An operation that reads single texts, and scores pairs of them with a similarity model."""

    RANK = "rank"  # each text against a query
    DUPLICATES = "duplicates"  # each text against the most similar earlier one


ResultType = OutputType | ListOperation


def get_result_type(name: str) -> ResultType:
    """Return the output type of the task `name`, or the list operation `name`."""
    return TASK_SPECS[name].output_type if name in TASK_SPECS else ListOperation(name)


def get_output_type(result_type: ResultType) -> OutputType:
    """Return the output type of the records that `result_type` produces."""
    return OutputType.PAIR_RELATION if isinstance(result_type, ListOperation) else result_type
