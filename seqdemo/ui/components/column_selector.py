"""A preview of an uploaded file's layout, and dropdowns that override each inferred choice."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gradio as gr
from markupsafe import Markup

from seqdemo.data.formats.registry import FILE_FORMATS
from seqdemo.data.formats.rows import LayoutError, ReadOptions, TableLayout, format_text_column
from seqdemo.data.formats.streams import get_format_suffix, replace_undecoded_bytes
from seqdemo.errors import UserError
from seqdemo.i18n import Translator, get_translator
from seqdemo.inference.rendering import truncate_text
from seqdemo.inference.templating import render_macro
from seqdemo.ui.events import EventContext, Trigger, update_or_hide
from seqdemo.ui.page import (
    MAX_TEXT_CHARACTERS,
    MAX_UPLOAD_BYTES,
    MAX_UPLOAD_ROWS,
    PRIVATE_EVENT_WITHOUT_PROGRESS,
    ComponentValues,
    Page,
    create_html,
)

_MAX_SAMPLE_CHARACTERS = 24  # of the cells that are shown beside a column's or a row's name
_MAX_PREVIEW_CELL_CHARACTERS = 60
_MAX_PREVIEW_COLUMNS = 12  # a later column is shown only if it is selected
_MAX_ROW_NUMBER_DIGITS = 7
_FORMAT_NAMES = {file_format.suffix: file_format.display_name for file_format in FILE_FORMATS}


def apply_upload_limits(options: ReadOptions) -> ReadOptions:
    """Return `options` with the size limits for a file that any visitor may upload."""
    return replace(
        options,
        max_bytes=MAX_UPLOAD_BYTES,
        max_rows=MAX_UPLOAD_ROWS,
        max_row_characters=MAX_TEXT_CHARACTERS,
    )


@dataclass(frozen=True)
class _DisplayedFile:
    """The file that the selector shows, which a change of language renders again."""

    path: Path
    options: ReadOptions
    layout: TableLayout


class ColumnSelector:
    """Shows how a file is read, and overrides its format, sheet, header row and columns.

    The first choice of each dropdown is the inferred one. The methods take
    `reset_selection=True` for a new file, which discards the current selections.

    Attributes:
        menus: The dropdowns, to use as event inputs.
        change_triggers: Fire after the user may have changed a selection.
        outputs: The components that the methods update.
    """

    def __init__(self, page: Page, id_prefix: str = "") -> None:
        def create_dropdown(key: str, **options: Any) -> gr.Dropdown:
            return page.create_component(
                gr.Dropdown,
                {"label": key},
                allow_custom_value=True,
                elem_id=id_prefix + key,
                **options,
            )

        with gr.Column(visible=False) as self.container:
            with gr.Row():
                self.format = create_dropdown("format")
                self.sheet = create_dropdown("sheet")
                self.header_row = create_dropdown("header_row")
            with gr.Row():
                self.text = create_dropdown("text_column")
                self.second_text = create_dropdown("second_column")
                self.more_texts = create_dropdown("more_columns", multiselect=True)
                self.label = create_dropdown("label_column")
            self.preview = create_html(f"{id_prefix}table-preview")
        self._displayed_file = gr.State(None)
        self.menus = [
            *(self.format, self.sheet, self.header_row),
            *(self.text, self.second_text, self.more_texts, self.label),
        ]
        # A multiselect fires no `input` when it is cleared, or edited with Backspace.
        self.change_triggers: list[Trigger] = [
            menu.change if menu.multiselect else menu.input for menu in self.menus
        ]
        self.outputs = [self.container, self.preview, self._displayed_file, *self.menus]
        page.on_language_change(
            self._translate_choices,
            [page.language, self._displayed_file],
            [self.preview, *self.menus],
            **PRIVATE_EVENT_WITHOUT_PROGRESS,
        )

    def build_read_options(
        self, context: EventContext, task: str, labeled: bool = True, reset_selection: bool = False
    ) -> ReadOptions:
        """Return the options to read the file for `task`, from the current selections.

        Raises:
            UserError: The header row that the user typed is not a number.
        """
        options = ReadOptions(task, labeled)
        if reset_selection:
            return options
        if options.takes_pairs:
            other_columns = [context[self.second_text] or ""]
        else:
            other_columns = context[self.more_texts] or []
        header_row = context[self.header_row] or ""
        if header_row and not (
            header_row.isdecimal() and len(header_row) <= _MAX_ROW_NUMBER_DIGITS
        ):
            raise UserError("tables.expected_row_number", value=header_row)
        return replace(
            options,
            format=context[self.format] or None,
            sheet=context[self.sheet] or None,
            header_row=int(header_row) if header_row else None,
            text_column=format_text_column([context[self.text] or "", *other_columns]),
            label_column=context[self.label] or None,
        )

    def hide(self) -> ComponentValues:
        """Return the update that hides the selector."""
        return {self.container: gr.update(visible=False), self._displayed_file: None}

    def update_after_error(
        self,
        error: Exception,
        context: EventContext,
        path: Path,
        options: ReadOptions,
        reset_selection: bool,
    ) -> ComponentValues:
        """Return the updates after a failed read, which another format or layout may resolve."""
        layout = error.layout if isinstance(error, LayoutError) else TableLayout()
        updates = self.update_choices(context, path, options, layout, reset_selection)
        if layout.columns and options.labeled:
            updates[self.label]["visible"] = True
        return updates

    def update_choices(
        self,
        context: EventContext,
        path: Path,
        options: ReadOptions,
        layout: TableLayout,
        reset_selection: bool,
    ) -> ComponentValues:
        """Return the updates that preview `layout`, and offer its sheets, rows and columns."""
        displayed_file = _DisplayedFile(path, options, layout)
        updates = self._build_translated_updates(displayed_file, context.translator)
        has_columns = bool(layout.columns)
        # Inline spans and CoNLL-U have no label column.
        has_label_column = bool(layout.label) or not options.expects_token_tags
        is_conll = layout.header_row is None and all(map(str.isdecimal, layout.columns))
        can_join = has_columns and not is_conll and not options.expects_spans
        # A selection that is in effect stays visible, so that it can be undone.
        visibilities = {
            self.format: True,
            self.sheet: len(layout.sheets) > 1
            or (layout.sheets and not layout.sheet)
            or options.sheet,
            self.header_row: layout.header_row is not None or options.header_row is not None,
            self.text: has_columns or options.text_column,
            self.second_text: options.takes_pairs and (has_columns or options.text_column),
            self.more_texts: not options.takes_pairs and (can_join or options.joins_texts),
            self.label: options.labeled
            and ((has_columns and has_label_column) or options.label_column),
        }
        for menu, is_visible in visibilities.items():
            updates[menu]["visible"] = bool(is_visible)
            if not menu.multiselect:
                updates[menu]["value"] = "" if reset_selection else context[menu] or ""
            elif reset_selection and context[menu]:  # even an equal list would fire `change`
                updates[menu]["value"] = []
        return updates | {
            self.container: gr.update(visible=True),
            self._displayed_file: displayed_file,
        }

    def _translate_choices(
        self, language: str, displayed_file: _DisplayedFile | None
    ) -> ComponentValues:
        if displayed_file is None:
            return {self.preview: gr.skip()}
        return self._build_translated_updates(displayed_file, get_translator(language))

    def _build_translated_updates(
        self, displayed_file: _DisplayedFile, translator: Translator
    ) -> ComponentValues:
        """Return the updates of the preview, and of each dropdown's choices."""
        path = displayed_file.path
        options = displayed_file.options
        layout = displayed_file.layout
        columns = {name: _describe_column(name, layout, translator) for name in layout.columns}
        header_rows = {"0": translator("no_header")} | {
            str(row.number): _describe_row(row.number, row.cells, translator)
            for row in layout.preview
        }
        formats = _FORMAT_NAMES | {"": path.suffix}
        sheets = {name: name for name in layout.sheets}
        first_column, second_column, *_ = *layout.texts, None, None
        first_selection, second_selection, *_ = *options.text_columns, None
        # By dropdown: display names by value, the value in effect, and the user's selection.
        menu_contents: dict[gr.Dropdown, tuple[dict[str, str], str | None, str | int | None]] = {
            self.format: (formats, get_format_suffix(path), options.format),
            self.sheet: (sheets, layout.sheet, options.sheet),
            self.header_row: (header_rows, str(layout.header_row), options.header_row),
            self.text: (columns, first_column, first_selection),
            self.second_text: (columns, second_column, second_selection),
            self.label: (columns, layout.label, options.label_column),
        }
        updates: ComponentValues = {
            self.preview: update_or_hide(_render_preview(layout, translator)),
            self.more_texts: gr.update(choices=[(name, value) for value, name in columns.items()]),
        }
        for menu, (names, current_value, selection) in menu_contents.items():
            default_name = translator("automatic")
            if selection in (None, "") and (inferred_name := names.get(current_value or "")):
                default_name = translator("proposed", choice=inferred_name)
            choices = [(name, value) for value, name in names.items() if value]
            updates[menu] = gr.update(choices=[(default_name, ""), *choices])
        return updates


def _describe_column(name: str, layout: TableLayout, translator: Translator) -> str:
    is_number = name.isdecimal() and not layout.header_row
    display_name = translator("column", number=name) if is_number else name
    sample_cell = truncate_text(layout.columns[name], _MAX_SAMPLE_CHARACTERS)
    return replace_undecoded_bytes(
        f"{display_name} ({sample_cell})" if sample_cell else display_name
    )


def _describe_row(number: int, cells: list[str], translator: Translator) -> str:
    sample = truncate_text(", ".join(filter(None, cells)), _MAX_SAMPLE_CHARACTERS)
    return translator("row_choice", number=number, cells=sample)


def _render_preview(layout: TableLayout, translator: Translator) -> Markup:
    """Render the first rows, marking the header, the unread rows and the selected columns."""
    if not layout.preview:
        return Markup()
    names = list(layout.columns)
    roles = {names.index(name): translator("text_role") for name in layout.texts}
    if layout.label:
        roles[names.index(layout.label)] = translator("label_role")
    width = max(len(row.cells) for row in layout.preview)
    indexes = sorted({*range(min(width, _MAX_PREVIEW_COLUMNS)), *roles})
    rows = []
    for number, cells, _ in layout.preview:
        shown_cells = [cells[index] if index < len(cells) else "" for index in indexes]
        rows.append(
            (number, [truncate_text(cell, _MAX_PREVIEW_CELL_CHARACTERS) for cell in shown_cells])
        )
    return render_macro(
        "table_preview",
        "preview",
        roles=[roles.get(index) for index in indexes],
        rows=rows,
        header_row=layout.header_row,
        hidden_column_count=max(0, width - len(indexes)),
        translator=translator,
    )
