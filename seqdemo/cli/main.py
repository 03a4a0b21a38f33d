"""The command-line entry point. A command's module is imported only after parsing succeeds."""

import atexit
import gc
import io
import logging
import os
import sys
from pkgutil import resolve_name

from seqdemo.cli.parser import parse_arguments
from seqdemo.environment import IS_COMMAND
from seqdemo.errors import UserError

_EXIT_USER_ERROR = 2
_EXIT_INTERRUPTED = 130  # 128 + SIGINT


def main(argv: list[str] | None = None) -> int:
    """Run the command in `argv`, by default the process's arguments, and return its exit code."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows has a legacy code page
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    _configure_logging()
    IS_COMMAND.set()
    atexit.register(gc.freeze)  # skips the final garbage collections, which take 0.1 s
    try:
        arguments = parse_arguments(argv)
        run_command = resolve_name(f"seqdemo.cli.{arguments.command}:run_command")
        run_command(arguments)
    except UserError as error:
        print(f"seqdemo: {error}", file=sys.stderr)
        return _EXIT_USER_ERROR
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, closed the pipe. Keep the flush at exit from failing again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _configure_logging() -> None:
    log = logging.getLogger("seqdemo")
    log.handlers = [logging.StreamHandler()]
    log.propagate = False
    log.setLevel(logging.INFO)
