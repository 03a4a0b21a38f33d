"""The results of all selected analyses of an upload, and their export."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path

from markupsafe import Markup

from seqdemo.errors import UserError
from seqdemo.i18n import Translator
from seqdemo.inference.batch.combined import Analysis, get_combined_suffixes, write_analyses
from seqdemo.inference.batch.input_table import InputTable
from seqdemo.inference.masking.rows import MASKED_SUFFIXES, mask_row, mask_table, write_masked_rows
from seqdemo.inference.masking.scanning import MASKING_MODEL
from seqdemo.inference.templating import render_macro
from seqdemo.ui.components.editors.references import describe_reference, get_label_translator
from seqdemo.ui.tabs.files.analyses import AnalysisSettings
from seqdemo.ui.tabs.files.analysis_result import AnalysisResult
from seqdemo.ui.tabs.files.file_masking import FileMasking
from seqdemo.ui.tabs.files.mention_browser import MentionBrowser
from seqdemo.ui.tabs.files.review_queue import ReviewQueue

DEFAULT_EXPORT_FORMAT = ".xlsx"
_MENTIONS_EXPORT_FORMAT = "mentions.csv"
_MAX_FILE_STEM_CHARACTERS = 80


@dataclass(frozen=True)
class FileResults:
    """The outcome of one run.

    Attributes:
        table: The input.
        settings: The settings of the run.
        analyses: The result of each analysis, by name.
        review_queues: By name, the queue of each analysis that has rows to review.
        mentions: The mention table, if it was selected.
        masking: The personal data, if masking was selected. Every export is then masked.
        run_id: Tells these results from those of another run.
    """

    table: InputTable
    settings: AnalysisSettings
    analyses: dict[str, AnalysisResult]
    review_queues: dict[str, ReviewQueue]
    mentions: MentionBrowser | None
    masking: FileMasking | None
    run_id: str = field(default_factory=secrets.token_hex)

    def describe_models(self, translator: Translator) -> str:
        """Return the current names of the models that made the results."""
        references = dict.fromkeys(result.model_reference for result in self.analyses.values())
        if self.masking:
            references[MASKING_MODEL] = None
        return ", ".join(describe_reference(reference, translator) for reference in references)

    def render_summaries(self, translator: Translator) -> Markup:
        """Render each analysis's summary and first rows, and the rows that could not be read."""
        sections: list[Markup] = []
        for name, result in self.analyses.items():
            model_name = describe_reference(result.model_reference, translator)
            body = result.render_summary(translator) + result.render_preview(translator)
            if not sections:  # every analysis has the same invalid rows
                body += result.render_errors(translator)
            section = render_macro(
                "files",
                "analysis_summary",
                title=translator(f"analysis_{name}"),
                caption=f"{_describe_input(self.table, translator)} · {model_name}",
                body=body,
            )
            sections.append(section)
        return Markup().join(sections)

    def list_export_formats(self, translator: Translator) -> dict[str, str]:
        """Return the display name of each format that `export` accepts."""
        operations = [result.operation for result in self.analyses.values()]
        suffixes = get_combined_suffixes(operations) if operations else MASKED_SUFFIXES
        formats = {suffix: translator.get_name("formats", suffix) for suffix in suffixes}
        if self.mentions:
            formats[_MENTIONS_EXPORT_FORMAT] = translator("mentions_only")
        return formats

    def export(self, export_format: str, output_directory: Path, translator: Translator) -> Path:
        """Write all results in `export_format`, and return the file's path.

        Raises:
            UserError: The format cannot hold these results.
        """
        if export_format not in self.list_export_formats(translator):
            raise UserError("analysis.invalid_export_format", format=export_format)
        masker = self.masking.masker if self.masking else None
        table = mask_table(masker, self.table) if masker else self.table
        stem = table.path.name.partition(".")[0][:_MAX_FILE_STEM_CHARACTERS]
        mention_table = self.mentions.get_table() if self.mentions else None
        if mention_table and export_format == _MENTIONS_EXPORT_FORMAT:
            path = output_directory / f"{stem}-{export_format}"
            mention_table.write(path)
            return path
        path = output_directory / f"{stem}-{'masked' if masker else 'results'}{export_format}"
        if masker and not self.analyses:
            write_masked_rows(masker, self.table, path)
            return path
        analyses = [
            Analysis(
                name,
                result.operation,
                (mask_row(masker, row) if masker else row for row in result.stream_rows()),
                get_label_translator(result.model_reference, translator),
            )
            for name, result in self.analyses.items()
        ]
        title = f"{_describe_input(table, translator)} · {self.describe_models(translator)}"
        write_analyses(table, analyses, path, title, mention_table)
        return path


def _describe_input(table: InputTable, translator: Translator) -> str:
    """Return the file's name, or the number of files if there are several."""
    if len(table.sources) > 1:
        return translator("file_count", count=len(table.sources))
    return table.path.name
