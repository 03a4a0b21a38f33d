"""Failure reasons of runs: derived from an exception, and stored in a translatable form."""

import errno
import json
import logging
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

import regex

from seqdemo.errors import Message, UserError
from seqdemo.file_io import write_bytes_atomically

log = logging.getLogger(__name__)

_MAX_DETAIL_CHARACTERS = 300
_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
# The allocation failures that torch, ONNX Runtime, oneDNN, the dynamic loader and `threading`
# report without an exception type of their own.
_ALLOCATION_FAILURE_PATTERN = regex.compile(
    r"\b(out of|not enough|(can't|cannot|failed to) allocate) memory\b|bad.alloc|_ALLOC_FAILED"
    r"|failed to map segment|can't start new thread|could not create a primitive$",
    regex.IGNORECASE,
)
# The messages of these exceptions quote data, such as a label or a text.
_DATA_ERROR_TYPES = (ValueError, LookupError, TypeError, AttributeError, AssertionError)


def describe_exception(error: Exception) -> Message:
    """Return the failure reason for `error`. Unless the cause is certain, log its traceback."""
    if isinstance(error, UserError):
        return error.message
    error_number = error.errno if isinstance(error, OSError) else None
    if isinstance(error, OSError) and error_number in _DISK_FULL_ERRNOS:
        return Message("jobs.disk_full", detail=error.strerror)
    detail = f"{type(error).__name__}: {str(error)[:_MAX_DETAIL_CHARACTERS]}"
    if isinstance(error, MemoryError) or error_number == errno.ENOMEM:
        return Message("jobs.out_of_memory", detail=detail)
    log.error("The run failed.", exc_info=error)
    may_be_allocation = not error_number and not isinstance(error, _DATA_ERROR_TYPES)
    if may_be_allocation and _ALLOCATION_FAILURE_PATTERN.search(str(error)):
        return Message("jobs.out_of_memory", detail=detail)
    return Message("jobs.unexpected_error", detail=detail)


def describe_dead_worker(log_path: Path) -> Message:
    """Return the failure reason of a worker that exited without recording one."""
    log_text = log_path.read_text("utf-8", "replace") if log_path.exists() else ""
    reason = Message("jobs.worker_killed")
    if lines := log_text.strip().splitlines():
        last_line = lines[-1][:_MAX_DETAIL_CHARACTERS]
        return Message("jobs.reason_with_log_line", reason=reason, line=last_line)
    return reason


def write_failure_reason(path: Path, reason: str) -> None:
    """Store the code and parameters of `reason` at `path`. A plain string removes the file."""
    path.unlink(missing_ok=True)
    if isinstance(reason, Message):
        content = json.dumps({"text": reason, "message": _encode_value(reason)})
        with suppress(OSError):  # on a full disk, the English text in run.json suffices
            write_bytes_atomically(path, content.encode())


def read_failure_reason(path: Path, english_text: str) -> Message:
    """Return the message stored at `path`.

    The result wraps `english_text` instead if the file is missing or invalid, has a code that this
    version does not know, or describes an earlier failure (an older version resumed the run).
    """
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        stored = json.loads(path.read_bytes())
        if stored["text"] == english_text:
            return _decode_message(stored["message"])
    return Message("jobs.untranslated_reason", text=english_text)


def _encode_value(value: object) -> object:
    if isinstance(value, Message | UserError):
        parameters = {name: _encode_value(item) for name, item in value.parameters.items()}
        return {"code": value.code, "parameters": parameters}
    if isinstance(value, PurePath):
        return {"path": str(value)}
    if isinstance(value, set | frozenset):
        return _encode_value(sorted(value))
    if isinstance(value, list | tuple):
        return [_encode_value(item) for item in value]
    return value if isinstance(value, int | float | None) else str(value)


def _decode_message(fields: dict[str, Any]) -> Message:
    parameters = {name: _decode_value(value) for name, value in fields["parameters"].items()}
    return Message(fields["code"], **parameters)


def _decode_value(value: object) -> object:
    if isinstance(value, dict):
        return Path(value["path"]) if "path" in value else _decode_message(value)
    if isinstance(value, list):
        return [_decode_value(item) for item in value]
    return value
