"""Label Studio's full JSON export, whose tasks are flattened to the rows of its JSON-MIN export."""

from typing import Any

from seqdemo.data.formats.field_paths import Fields, select_values
from seqdemo.data.formats.rows import ReadOptions

# The fields that JSON-MIN and CSV add to a task's data and annotation, by normalized name.
METADATA_KEYS = frozenset(
    ("id", "annotator", "annotationid", "createdat", "updatedat", "leadtime", "agreement")
)
_ANNOTATION_PATHS = ("annotations.*", "completions.*")  # the latter before version 1.0
_CLASS_PATHS = ("choices.*", "rating", "number")


def is_task(cells: Fields) -> bool:
    """Return whether `cells` has the structure of a task."""
    return isinstance(cells.get("data"), dict)


def flatten_task(task: Fields, options: ReadOptions) -> Fields:
    """Return the fields of the task's data, followed by its own fields and its gold labels.

    The labels are those of the ground-truth annotation, or else of the last one. A model's
    predictions are never gold.
    """
    cells: Fields = task["data"] | task
    if not options.labeled or not task.keys() & {"annotations", "completions"}:
        return cells
    default_key = "spans" if options.expects_spans else "label"
    annotations = get_accepted_annotations(task)
    if not annotations:
        was_cancelled = bool(_get_annotations(task) or task.get("cancelled_annotations"))
        return cells | {default_key: "", "was_cancelled": was_cancelled}

    annotation = max(reversed(annotations), key=lambda item: bool(item.get("ground_truth")))
    labels_by_control: dict[str, list[Any]] = {}
    for result in select_values(annotation, "result.*"):
        for value in select_values(result, "value"):
            if labels := _get_result_labels(value, options):
                control_name = str(result.get("from_name", default_key))
                labels_by_control.setdefault(control_name, []).extend(labels)
    cells |= labels_by_control | {"annotator": annotation.get("completed_by") or "unknown"}
    if not options.label_column:
        cells[default_key] = [label for labels in labels_by_control.values() for label in labels]
    return cells


def get_accepted_annotations(task: Fields) -> list[Fields]:
    """Return the annotations that were neither skipped nor rejected in review."""
    return [
        annotation
        for annotation in _get_annotations(task)
        if not annotation.get("was_cancelled") and annotation.get("last_action") != "rejected"
    ]


def _get_annotations(task: Fields) -> list[Fields]:
    return [
        annotation
        for path in _ANNOTATION_PATHS
        for annotation in select_values(task, path)
        if isinstance(annotation, dict)
    ]


def _get_result_labels(value: Any, options: ReadOptions) -> list[Any]:
    """Return the span or the classes in a result's `value`, whichever the task expects."""
    if not isinstance(value, dict):
        return []
    if options.expects_spans:
        return [value] if "labels" in value else []
    if "start" in value:  # an attribute of one span, not of the text
        return []
    return [label for path in _CLASS_PATHS for label in select_values(value, path)]
