"""The per-session state of the Files tab."""

from dataclasses import dataclass, field
from pathlib import Path

from markupsafe import Markup

from seqdemo.i18n import Translator
from seqdemo.inference import rendering
from seqdemo.inference.mentions.aliases import Aliases
from seqdemo.ui.tabs.files.analyses import AnalysisSettings
from seqdemo.ui.tabs.files.results import FileResults
from seqdemo.ui.tabs.files.review_queue import ReviewQueue
from seqdemo.ui.tabs.files.upload import FileScan, Upload


@dataclass
class FilesState:
    """One session's Files tab. Handlers mutate it in place.

    Attributes:
        upload: The selected files.
        settings: The latest values of the controls.
        results: The latest results for `upload`, possibly with other settings.
        reviewed_analysis: The name of the analysis that the user chose to review.
        language: The language of the form on screen.
        timed_scan: The scan that `seconds_by_model` describes.
        seconds_by_model: The times that the form shows for the entity models, if any.
        may_show_results: False once the page is known to show no results.
        aliases: The merged and split names. They also apply to later uploads.
    """

    upload: Upload | None = None
    settings: AnalysisSettings | None = None
    results: FileResults | None = None
    reviewed_analysis: str = ""
    language: str = "en"
    timed_scan: FileScan | None = None
    seconds_by_model: dict[str, float] | None = None
    may_show_results: bool = True
    aliases: Aliases = field(default_factory=Aliases)

    def select_files(self, file_paths: list[Path]) -> None:
        """Set `upload`, and discard the results if they belong to other files."""
        if file_paths != (self.upload.file_paths if self.upload else []):
            self.upload = None  # in case the new files cannot be linked
            self.results = None
            self.upload = Upload(file_paths) if file_paths else None

    @property
    def displayed_scan(self) -> FileScan | None:
        """The scan that the page describes."""
        return self.upload.displayed_scan if self.upload else None

    @property
    def review_queues(self) -> dict[str, ReviewQueue]:
        """The queue of each analysis that has rows to review, by name."""
        return self.results.review_queues if self.results else {}

    @property
    def review_queue(self) -> ReviewQueue | None:
        """The queue of `reviewed_analysis`, or else the first one."""
        queues = self.review_queues
        return queues.get(self.reviewed_analysis) or next(iter(queues.values()), None)

    def render_outdated_note(self, translator: Translator) -> Markup:
        """Render which controls have changed since the analysis. It is empty if none has."""
        if not self.results or not self.settings:
            return Markup()
        changes = self.results.settings.list_changes(self.settings)
        if not changes:
            return Markup()
        message = translator(
            "file_results_outdated",
            changes=", ".join(map(translator, changes)),
            model=self.results.describe_models(translator),
        )
        return rendering.render_note(message, "outdated")
