"""The argument parser. It imports no heavy library, so that `--help` is fast."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import NoReturn

from seqdemo.cli.argument_types import (
    parse_count,
    parse_minutes,
    parse_row_number,
    parse_similarity,
)
from seqdemo.data.records import DUPLICATE_THRESHOLD
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import UserError
from seqdemo.inference.masking.value_types import MASK_TYPES

_MODEL_HELP = "a built-in model, a model that you trained, a directory, or a Hub id"
_INPUT_HELP = (
    "a table, a text file, a document (PDF, DOCX, HWP, HWPX, HTML or Markdown), "
    "or a directory or zip archive of them"
)


class _UserErrorParser(ArgumentParser):
    """Raises `UserError` on invalid arguments, instead of printing the usage and exiting."""

    def error(self, message: str) -> NoReturn:
        raise UserError("cli.invalid_arguments", detail=message, command=self.prog)


def parse_arguments(argv: list[str] | None) -> Namespace:
    """Return the parsed `argv`. Its `command` is the name of a module in `seqdemo.cli`."""
    arguments, extras = _build_parser().parse_known_args(argv)
    if extras:  # argparse would refer to the main parser's help, which lists no options
        raise UserError("cli.unexpected_arguments", values=extras, command=arguments.command)
    return arguments


def _build_parser() -> ArgumentParser:
    parser = _UserErrorParser(prog="seqdemo", description="Korean and English text analysis.")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_arguments in (
        ("serve", "start the web interface", _add_serve_arguments),
        ("models", "list the built-in and trained models", _add_json_option),
        ("predict", "analyze a text, a sentence pair or files", _add_predict_arguments),
        ("mentions", "count who and what documents mention", _add_mentions_arguments),
        ("mask", "replace personal data with placeholders", _add_mask_arguments),
        ("evaluate", "score models on a labeled file", _add_evaluate_arguments),
        ("train", "train a model on a labeled file", _add_train_arguments),
        ("teach", "update a copy of a model with a few corrections", _add_teach_arguments),
        ("runs", "list the training runs and their states", _add_json_option),
        ("resume", "resume a run from its checkpoint", _add_resume_arguments),
        ("export", "export a model for ONNX Runtime or transformers", _add_export_arguments),
        ("download", "download all encoders for offline use", _add_download_arguments),
        ("deploy", "create or update a Hugging Face Space", _add_deploy_arguments),
    ):
        description = f"{summary[0].upper()}{summary[1:]}."
        add_arguments(subparsers.add_parser(name, help=summary, description=description))
    return parser


def _add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the output as JSON")


def _add_name_option(parser: ArgumentParser) -> None:
    parser.add_argument("--name", required=True, help="the name of the new model")


def _add_settings_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--settings",
        type=Path,
        metavar="FILE",
        help="the settings file (default: seqdemo.toml in the current directory, if it exists)",
    )


def _add_table_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("table options", "By default, the layout is inferred.")
    group.add_argument(
        "--text-column",
        metavar="NAME",
        help="a table's text column, by name or number; A,B gives the two sentences of a pair, "
        "or several columns to read as one text",
    )
    group.add_argument(
        "--label-column",
        metavar="NAME",
        help="a table's label column, by name or number, or its number in a CoNLL file",
    )
    group.add_argument(
        "--header-row",
        type=parse_row_number,
        metavar="N",
        help="the number of a table's header row, from 1; 0 for none",
    )
    group.add_argument(
        "--sheet", metavar="NAME", help="a workbook's sheet (default: the first with a table)"
    )


def _add_serve_arguments(parser: ArgumentParser) -> None:
    _add_settings_option(parser)
    parser.add_argument("--host", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument(
        "--port", type=int, help="the port to listen on (default: the first free one from 7860)"
    )
    parser.add_argument("--share", action="store_true", help="also create a public Gradio link")


def _add_predict_arguments(parser: ArgumentParser) -> None:
    _add_table_options(parser)
    parser.add_argument("model", metavar="MODEL", help=_MODEL_HELP)
    parser.add_argument("text", metavar="TEXT", nargs="?", help="the text to analyze")
    parser.add_argument("text2", metavar="TEXT2", nargs="?", help="the second sentence of a pair")
    parser.add_argument("--input", type=Path, metavar="PATH", help=_INPUT_HELP)
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help="a .jsonl, .json, .csv, .tsv, .xlsx, .parquet, .conll or .conllu file, "
        "or an .html report",
    )
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument(
        "--labels", metavar="A,B,…", help="the labels for zero-shot classification of headlines"
    )
    modes.add_argument("--query", metavar="TEXT", help="rank the input rows by similarity to TEXT")
    modes.add_argument(
        "--duplicates",
        type=parse_similarity,
        nargs="?",
        const=DUPLICATE_THRESHOLD,
        metavar="SCORE",
        help="find rows whose similarity to an earlier row is at least SCORE "
        "(0 to 5, default: %(const)s)",
    )
    parser.add_argument(
        "--why", action="store_true", help="include each word's contribution to the prediction"
    )


def _add_mentions_arguments(parser: ArgumentParser) -> None:
    _add_table_options(parser)
    parser.add_argument("input", metavar="PATH", type=Path, help=_INPUT_HELP)
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        required=True,
        help="a .csv, .tsv, .jsonl, .json or .parquet file; or an .xlsx file, which also has the "
        "rows, and can be passed as PATH to apply other aliases without running the models",
    )
    parser.add_argument("--model", help="the entity model (default: ner)")
    parser.add_argument(
        "--aliases",
        type=Path,
        metavar="FILE",
        help="a table of names to merge or split, with the columns variant, name and action",
    )


def _add_mask_arguments(parser: ArgumentParser) -> None:
    _add_table_options(parser)
    parser.add_argument("text", metavar="TEXT", nargs="?", help="the text to mask")
    parser.add_argument("--input", type=Path, metavar="PATH", help=_INPUT_HELP)
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help="a .csv, .tsv, .xlsx, .jsonl or .json file for all columns, or .txt for the texts",
    )
    parser.add_argument(
        "--types", metavar="A,B,…", help=f"any of {', '.join(MASK_TYPES)} (default: all)"
    )


def _add_evaluate_arguments(parser: ArgumentParser) -> None:
    _add_table_options(parser)
    parser.add_argument("models", metavar="MODEL", nargs="+", help=_MODEL_HELP)
    parser.add_argument("file", metavar="FILE", type=Path, help="the labeled dataset")
    _add_json_option(parser)
    parser.add_argument(
        "--map",
        action="append",
        default=[],
        metavar="LABEL=OTHER",
        help="rename a label of the file or of the model; an empty OTHER drops the label",
    )
    parser.add_argument(
        "--errors", type=parse_count, default=0, metavar="N", help="show N mispredicted rows"
    )


def _add_train_arguments(parser: ArgumentParser) -> None:
    _add_table_options(parser)
    parser.add_argument("task", metavar="TASK", choices=list(TASK_SPECS), help="%(choices)s")
    parser.add_argument("file", metavar="FILE", type=Path, help="the labeled dataset")
    _add_name_option(parser)
    parser.add_argument("--base", metavar="MODEL", help="the model or Hub encoder to start from")
    parser.add_argument(
        "--arch", help="the architecture: transformer (default), bilstm-head, char-cnn or linear"
    )
    parser.add_argument(
        "--eval", type=Path, metavar="FILE", help="a test set to score before and after training"
    )
    parser.add_argument(
        "--max-minutes", type=parse_minutes, metavar="M", help="the time limit of training"
    )
    parser.add_argument(
        "--map",
        action="append",
        default=[],
        metavar="LABEL=BASE_LABEL",
        help="map a label of the file to one of the base model; an empty BASE_LABEL adds it as new",
    )
    parser.add_argument(
        "--drop-types",
        action="store_true",
        help="drop the base tagger's labels that the file lacks (the default without --base)",
    )
    parser.add_argument(
        "--mode", help="adapter (default), full, or gradual (the head first, then all layers)"
    )
    for option, description in (
        ("--epochs", "the maximum number of epochs"),
        ("--batch-size", "the number of examples per batch"),
        ("--patience", "stop after N epochs without a better validation score"),
        ("--seed", "the random seed"),
    ):
        parser.add_argument(option, type=int, metavar="N", help=description)
    parser.add_argument(
        "--learning-rate", type=float, metavar="RATE", help="the peak learning rate"
    )


def _add_teach_arguments(parser: ArgumentParser) -> None:
    _add_table_options(parser)
    parser.add_argument("model", metavar="MODEL", help=_MODEL_HELP)
    parser.add_argument("file", metavar="FILE", type=Path, nargs="?", help="the corrected rows")
    parser.add_argument(
        "--names", metavar="FILE", type=Path, help="a list with a name and its aliases on each line"
    )
    parser.add_argument("--type", metavar="TYPE", help="the entity type of the listed names")
    _add_name_option(parser)


def _add_resume_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="NAME", help="the run's model name or id")


def _add_export_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=_MODEL_HELP)
    parser.add_argument(
        "output_directory", metavar="DIR", type=Path, help="the directory to create"
    )
    parser.add_argument(
        "--format",
        dest="export_format",
        choices=("onnx", "transformers"),
        default="onnx",
        help="onnx gives the same answers with a script; transformers loads in a stock pipeline, "
        "or in sentence-transformers (default: onnx)",
    )
    parser.add_argument(
        "--input",
        type=Path,
        metavar="FILE",
        help="typical texts, on which --format transformers fits its head and measures agreement",
    )
    _add_table_options(parser)
    parser.set_defaults(output=None)


def _add_download_arguments(parser: ArgumentParser) -> None:
    _add_settings_option(parser)
    parser.add_argument(
        "--to", type=Path, metavar="DIR", help="also copy the files to DIR, for another machine"
    )


def _add_deploy_arguments(parser: ArgumentParser) -> None:
    _add_settings_option(parser)
    parser.add_argument("space", metavar="OWNER/NAME", help="the Space's id")
    parser.add_argument(
        "--dry-run", type=Path, metavar="DIR", help="write the Space's files to DIR; upload nothing"
    )
    parser.add_argument(
        "--public", action="store_true", help="make the Space public (default: private)"
    )
    parser.add_argument("--hardware", help="the Space's hardware, such as zero-a10g for ZeroGPU")
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        help="include a model that you trained, as the default of its tab",
    )
