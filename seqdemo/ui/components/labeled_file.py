"""A file input for gold records, with the controls for how it is read."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import gradio as gr

from seqdemo.data.formats.reading import LabeledDataset, read_labeled_dataset
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.labels import collect_labels, rename_labels
from seqdemo.errors import UserError
from seqdemo.ui.components.column_selector import ColumnSelector
from seqdemo.ui.events import EventContext, Trigger
from seqdemo.ui.page import ComponentValues, Page


@dataclass(frozen=True)
class FileSelection:
    """A file and how to read it. Equal selections give equal records.

    Attributes:
        path: The uploaded file.
        options: The options that the menus show.
        class_names: The name of each integer label, by its decimal digits.
        replaces_file: Whether the controls still describe another file, so they must be reset.
    """

    path: Path
    options: ReadOptions
    class_names: dict[str, str] = field(default_factory=dict)
    replaces_file: bool = field(default=False, compare=False)

    def read_dataset(self, lenient: bool = False) -> LabeledDataset:
        """Read the file as `read_labeled_dataset` does, and name its integer labels."""
        dataset = read_labeled_dataset(
            self.path, self.options, lenient, self.class_names, require_spans=True
        )
        if not dataset.remaining_mapping:
            return dataset
        return replace(dataset, records=rename_labels(dataset.records, dataset.remaining_mapping))


class LabeledFileInput:
    """The column menus of the file input `file`, and a text box that names integer labels.

    Attributes:
        inputs: The components that `get_selection` reads.
        outputs: The components that the other methods update.
        option_triggers: Fire after the user may have changed how the file is read.
    """

    def __init__(self, page: Page, file: gr.File, id_prefix: str = "") -> None:
        self.file = file
        self.columns = ColumnSelector(page, id_prefix)
        self.class_names = page.create_component(
            gr.Textbox,
            {"label": "class_names", "placeholder": "class_names_example"},
            max_lines=1,
            visible=False,
            elem_id=f"{id_prefix}class_names",
        )
        self.inputs: list[Any] = [file, *self.columns.menus, self.class_names]
        self.outputs: list[Any] = [*self.columns.outputs, self.class_names]
        self.option_triggers: list[Trigger] = [
            *self.columns.change_triggers,
            self.class_names.blur,
            self.class_names.submit,
        ]

    def get_selection(
        self, context: EventContext, task: str, menus_path: Path | None
    ) -> FileSelection | None:
        """Return what is on screen, or None without a file.

        Args:
            context: Has the values of `inputs`.
            task: The task to read the file for.
            menus_path: The last file for which `read_file` was called, if any.

        Raises:
            UserError: A menu has an invalid value.
        """
        if not context[self.file]:
            return None
        path = Path(context[self.file])
        replaces_file = menus_path not in (None, path)
        options = self.columns.build_read_options(context, task, reset_selection=replaces_file)
        names = [] if replaces_file else (context[self.class_names] or "").split(",")
        class_names = {str(index): name.strip() for index, name in enumerate(names) if name.strip()}
        return FileSelection(path, options, class_names, replaces_file)

    def hide_controls(self) -> ComponentValues:
        """Return the updates that hide the controls. Their values are kept."""
        return self.columns.hide() | {self.class_names: gr.update(visible=False)}

    def read_file(
        self,
        context: EventContext,
        selection: FileSelection,
        read_dataset: Callable[[FileSelection], LabeledDataset],
        updates: ComponentValues,
    ) -> LabeledDataset:
        """Return `read_dataset(selection)`. Add the controls' `updates` even if it raises."""
        path = selection.path
        options = selection.options
        reset_selection = selection.replaces_file
        try:
            dataset = read_dataset(selection)
        except UserError as error:
            updates |= self._update_class_names(selection, "class_ids" in error.parameters)
            updates |= self.columns.update_after_error(
                error, context, path, options, reset_selection
            )
            raise
        labels = collect_labels(dataset.records)
        has_class_ids = bool(labels) and all(map(str.isdecimal, labels))
        updates |= self._update_class_names(selection, has_class_ids)
        updates |= self.columns.update_choices(
            context, path, options, dataset.layout, reset_selection
        )
        return dataset

    def _update_class_names(self, selection: FileSelection, has_class_ids: bool) -> ComponentValues:
        update = gr.update(visible=has_class_ids or bool(selection.class_names))
        if selection.replaces_file:
            update["value"] = ""
        return {self.class_names: update}
