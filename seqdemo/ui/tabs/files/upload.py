"""The uploaded files as one input, and the report of how they were read."""

import shutil
import tempfile
import threading
import weakref
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from markupsafe import Markup

from seqdemo.data.documents.collection import SourceFile
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.errors import UserError
from seqdemo.i18n import Translator
from seqdemo.inference import rendering
from seqdemo.inference.batch.input_table import InputTable
from seqdemo.progress import ProgressCallback
from seqdemo.ui.events import localize_message
from seqdemo.ui.gradio_compat import get_upload_directory

_COLLECTION_NAME = "files"  # of the directory, which appears in titles and download names
_MAX_LISTED_FILES = 200


@dataclass(frozen=True)
class FileScan:
    """The metadata of an upload as read with `options`, or the error from reading it."""

    options: ReadOptions
    outcome: InputTable | UserError

    def render_report(self, translator: Translator) -> Markup:
        """Render the error, or else the row count, the reader's notes and a table of the files."""
        if isinstance(self.outcome, UserError):
            return rendering.render_note(localize_message(self.outcome, translator), "error")
        table = self.outcome
        if table.sources:
            return _render_sources(table, translator)
        notes = [localize_message(note, translator) for note in table.notes]
        row_count = translator("rows_found", count=table.row_count)
        return rendering.render_note(" ".join([row_count, *notes]))


class Upload:
    """One or more uploaded files. An uploaded file's path contains the hash of its content.

    Attributes:
        file_paths: The uploaded files.
        path: The only file, or else a directory with a link to each file.
        displayed_scan: The scan that the column menus describe. None until they describe this
            upload.
    """

    def __init__(self, file_paths: list[Path]) -> None:
        self.file_paths = file_paths
        self.path = file_paths[0] if len(file_paths) == 1 else self._link_files()
        self.displayed_scan: FileScan | None = None
        self._latest_scan: FileScan | None = None
        self._scan_lock = threading.Lock()  # concurrent events share one scan

    def scan_files(self, options: ReadOptions, progress: ProgressCallback) -> FileScan:
        """Read all files with `options`, unless the latest scan did."""
        with self._scan_lock:
            if self._latest_scan is None or self._latest_scan.options != options:
                outcome: InputTable | UserError
                try:
                    outcome = InputTable.scan(self.path, options, progress)
                except UserError as error:
                    progress("analyse", 0)  # raises again if the error was a cancellation
                    outcome = error.with_traceback(None)  # the frames refer to the files' rows
                self._latest_scan = FileScan(options, outcome)
            return self._latest_scan

    def _link_files(self) -> Path:
        """Hard-link the files into a directory that is deleted along with this object."""
        parent_directory = tempfile.mkdtemp(dir=get_upload_directory())
        weakref.finalize(self, shutil.rmtree, parent_directory, ignore_errors=True)
        directory = Path(parent_directory, _COLLECTION_NAME)
        directory.mkdir()
        for path in self.file_paths:
            _find_unused_path(directory, path.name).hardlink_to(path)
        return directory


def _find_unused_path(directory: Path, filename: str) -> Path:
    """Return `directory / filename`, with a number before the suffixes if that path exists."""
    stem, dot, suffixes = filename.partition(".")
    candidates = (
        directory / (filename if number == 1 else f"{stem} ({number}){dot}{suffixes}")
        for number in count(1)
    )
    return next(path for path in candidates if not path.exists())


def _render_sources(table: InputTable, translator: Translator) -> Markup:
    """Render each file's format, size and notes. Those with an error or a note come first."""
    sources = sorted(table.sources, key=lambda item: (not item.error_message, not item.notes))
    error_count = sum(bool(source.error_message) for source in sources)
    counts = [translator("files_read", count=len(sources) - error_count)]
    if error_count:
        counts.append(translator("rows_bad", count=error_count))
    html = rendering.render_note(" ".join(counts), "outdated" if error_count else "note")
    rows = [
        (source.name, source.format_name, _describe_source(source, translator))
        for source in sources[:_MAX_LISTED_FILES]
    ]
    header = map(translator, ("file_name", "format", "read_as"))
    html += rendering.render_table(header, rows, "sq-sources")
    if len(sources) > len(rows):
        caption = translator("shown_of_total", shown=len(rows), count=len(sources))
        html += rendering.render_note(caption, "aside")
    return html


def _describe_source(source: SourceFile, translator: Translator) -> str:
    if source.error_message:
        return rendering.render_note(localize_message(source.error_message, translator), "error")
    if source.layout:
        description = translator("read_as_table", count=source.row_count)
        if source.layout.header_row is not None:
            phrases = [localize_message(phrase, translator) for phrase in source.layout.describe()]
            description += f" ({', '.join(phrases)})"
    elif source.page_count:
        description = translator("read_as_pages", count=source.page_count)
    else:
        description = translator("read_as_document")
    return " ".join([description, *(localize_message(note, translator) for note in source.notes)])
