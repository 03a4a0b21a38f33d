"""Writing of input files, and reading of a directory's contents."""

from pathlib import Path

from seqdemo.data.formats.registry import write_rows


def write_records(records, path):
    """Write `records` in the format of the suffix of `path`."""
    write_rows((record.to_dict() for record in records), path)


def read_files(directory):
    """Return the content of every file under `directory`, by relative path."""
    return {
        path.relative_to(directory).as_posix(): path.read_bytes()
        for path in Path(directory).rglob("*")
        if path.is_file()
    }
