"""`seqdemo mentions`: count who and what a set of documents mentions."""

import logging
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from seqdemo.cli.input_files import buffer_pipe, log_row_error, scan_input
from seqdemo.cli.options import build_read_options, check_output_is_not_input
from seqdemo.cli.progress_bar import show_progress_bar
from seqdemo.data.formats.xlsx import write_workbook
from seqdemo.data.records import TaggedText
from seqdemo.data.spooling import Spool
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import Message, UserError
from seqdemo.file_io import check_writable
from seqdemo.i18n import get_translator
from seqdemo.inference.batch import combined
from seqdemo.inference.batch.input_table import ResultRow
from seqdemo.inference.batch.pipeline import predict_with_models
from seqdemo.inference.loading import load_model
from seqdemo.inference.mentions.aliases import Aliases
from seqdemo.inference.mentions.table import MentionCollector, check_mention_suffix, get_topic
from seqdemo.inference.mentions.workbook import SavedRows
from seqdemo.models.engines import distributed

log = logging.getLogger("seqdemo")

_DEFAULT_TAGGER = "ner"
_TOPIC_MODEL = "headlines"


def run_command(arguments: Namespace) -> None:
    """Write the mentions to `--output`. A workbook also gets the rows, with their predictions."""
    output_path = arguments.output
    check_mention_suffix(output_path)
    check_writable(output_path)
    check_output_is_not_input(output_path, arguments.input)
    check_output_is_not_input(output_path, arguments.aliases)
    aliases = Aliases.read(arguments.aliases) if arguments.aliases else None
    text_columns = build_read_options(arguments, _DEFAULT_TAGGER).text_columns
    rows: Iterable[dict[str, Any]]
    if not arguments.model and (saved := SavedRows.read(arguments.input, text_columns)):
        log.info("%s", Message("mentions.reusing_results", path=arguments.input))
        collector = saved.collector
        rows = saved.rows
    else:
        collector, rows = _analyze_input(arguments)
    if not distributed.is_main_process():
        return
    mentions = collector.build(aliases)
    if _is_workbook(output_path):
        sheets = {combined.MENTIONS_SHEET: mentions.to_rows(), combined.ROWS_SHEET: rows}
        write_workbook(sheets, output_path)
    else:
        mentions.write(output_path)


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def _analyze_input(arguments: Namespace) -> tuple[MentionCollector, Iterator[dict[str, Any]]]:
    """Run both models, and return the mentions and, for a workbook, the rows of its sheet."""
    tagger = load_model(arguments.model or _DEFAULT_TAGGER)
    if not TASK_SPECS[tagger.card.task].has_entities:
        raise UserError("mentions.not_a_tagger", model=tagger.card.name)
    classifier = load_model(_TOPIC_MODEL)
    collector = MentionCollector(classifier.card.labels)

    def collect_rows(row_groups: Iterable[list[ResultRow]]) -> Iterator[list[ResultRow]]:
        for index, (tagged, classified) in enumerate(row_groups):
            if isinstance(tagged.record, TaggedText):
                collector.add(index, tagged.record, get_topic(classified.record))
            else:
                log_row_error(tagged)
            if _is_workbook(arguments.output):
                yield [tagged, classified]

    with show_progress_bar() as progress, buffer_pipe(arguments.input) as path:
        other_paths = [arguments.aliases] if arguments.aliases else []
        table = scan_input(path, arguments, tagger.card.task, progress, other_paths)
        results = Spool(collect_rows(predict_with_models([tagger, classifier], table, progress)))
    translator = get_translator("en")
    analyses = [
        combined.Analysis("entities", tagger.card.task, (rows[0] for rows in results), translator),
        combined.Analysis(
            "topics", classifier.card.task, (rows[1] for rows in results), translator
        ),
    ]
    return collector, combined.build_tabular_rows(table, analyses)
