"""Streaming access to plain or gzipped files, with encoding detection and size limits."""

import codecs
import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import regex
from charset_normalizer import from_bytes

from seqdemo.errors import Message, UserError

MAX_FILE_BYTES = 500_000_000  # of a file that is loaded whole, and of one line of any file
BLOCK_BYTES = 2**20
SAMPLE_CHARACTERS = 20_000  # the length of the prefix on which a file's syntax is detected

SURROGATE_PATTERN = regex.compile(r"[\ud800-\udfff]")  # UTF-8 cannot encode these

_CANDIDATE_ENCODINGS = ["utf_8", "cp949", "cp1252"]
_MAX_CACHED_ENCODINGS = 16
_ASCII_BYTES = bytes(range(128))
_CONTROL_BYTES = bytes([*range(9), *range(14, 27)])  # other than whitespace and escapes
_MAX_CONTROL_BYTE_FRACTION = 0.04  # random bytes have twice as many


def get_format_suffix(path: Path) -> str:
    """Return the lowercase suffix of `path`, ignoring a final `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_binary(path: Path) -> Iterator[Any]:
    """Open `path` for reading, decompressing a `.gz` file. I/O errors become `UserError`."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        raise UserError("formats.read_failed", path=path, reason=reason) from error


def check_size(path: Path, max_bytes: int) -> None:
    """Raise `UserError` if the uncompressed size of `path` exceeds `max_bytes`."""
    with open_binary(path) as file:
        file.seek(max_bytes)
        if file.read(1):
            raise create_size_error(path, max_bytes)


def create_size_error(path: Path, max_bytes: int) -> UserError:
    """Return the error for a file that exceeds `max_bytes`."""
    return UserError("formats.file_too_large", path=path, megabytes=max_bytes // 10**6)


def check_writable_text(
    path: Path, row_number: int, text: str, forbidden_characters: str = ""
) -> None:
    """Raise `UserError` if `text` has NUL, a lone surrogate or one of `forbidden_characters`."""
    if match := regex.search(rf"[\0\ud800-\udfff{forbidden_characters}]", text):
        raise UserError(
            "formats.unsupported_character",
            row_number=row_number,
            character=ascii(match[0]),
            suffix=path.suffix,
        )


def _detect_binary_type(content: bytes) -> Message | None:
    """Return the name of the binary file type whose signature `content` starts with."""
    if content.startswith(b"%PDF-"):
        return Message("formats.type_pdf")
    if content.startswith((b"\x89PNG", b"\xff\xd8\xff", b"GIF8")):
        return Message("formats.type_image")
    if content.startswith(b"PK\x03\x04"):
        return Message("formats.type_zip")
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        return Message("formats.type_legacy_office")
    if content.startswith(b"\x1f\x8b"):
        return Message("formats.type_gzip")
    return None


def _get_file_version(path: Path) -> tuple[int, ...]:
    """Return a value that changes with the content of `path`."""
    with open_binary(path) as file:
        status = os.fstat(file.fileno())
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(maxsize=_MAX_CACHED_ENCODINGS)
def _detect_encoding(path: Path, version: tuple[int, ...]) -> str:
    """Return the encoding of the first block of `path` that is not plain ASCII.

    A file is opened several times to infer its layout. `version` is only part of the cache key.
    """
    with open_binary(path) as file:
        first_block = file.read(BLOCK_BYTES)
        block = first_block
        while block.isascii() and b"\0" not in block and (next_block := file.read(BLOCK_BYTES)):
            block = next_block
        block += file.read(BLOCK_BYTES)  # the first non-ASCII character may end its block
    if file_type := _detect_binary_type(first_block):
        raise UserError("formats.binary_file", path=path, file_type=file_type)
    if first_block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        if first_block.startswith(codecs.BOM_UTF32_LE):
            raise UserError("formats.not_text", path=path)
        return "utf_16"
    control_count = len(block) - len(block.translate(None, _CONTROL_BYTES))
    if control_count > 1 + _MAX_CONTROL_BYTE_FRACTION * len(block):
        raise UserError("formats.not_text", path=path)
    matches = from_bytes(_drop_stray_bytes(block), cp_isolation=_CANDIDATE_ENCODINGS, threshold=1)
    encodings = [match.encoding for match in matches]
    # Matches are sorted best first, but UTF-8 takes precedence: it is rarely valid by chance.
    return "utf_8_sig" if "utf_8" in encodings or not encodings else encodings[0]


def _drop_stray_bytes(block: bytes) -> bytes:
    """Remove the few invalid bytes that would rule out the encoding of the rest of `block`."""
    non_ascii_count = len(block.translate(None, _ASCII_BYTES))
    # EUC-KR is the part of cp949 that Western text does not match by chance.
    for encoding in ("utf_8", "euc_kr"):
        valid_bytes = block.decode(encoding, "ignore").encode(encoding)
        if 3 * (len(block) - len(valid_bytes)) <= non_ascii_count:
            return valid_bytes
    return block


def replace_undecoded_bytes(text: str) -> str:
    """Replace each lone surrogate in `text`, such as those from `read_lines`, with U+FFFD."""
    return SURROGATE_PATTERN.sub("\ufffd", text)


def read_lines(path: Path) -> Iterator[str]:
    """Yield each line with its CR, LF or CRLF. NUL and undecodable bytes become lone surrogates."""
    encoding = _detect_encoding(path, _get_file_version(path))
    with (
        open_binary(path) as binary_file,
        io.TextIOWrapper(binary_file, encoding, "surrogateescape", newline="") as text_file,
    ):
        for line in iter(partial(text_file.readline, MAX_FILE_BYTES), ""):
            if len(line) == MAX_FILE_BYTES:
                raise create_size_error(path, MAX_FILE_BYTES)
            yield line.replace("\0", "\udc80")


def read_first_lines(path: Path) -> list[str]:
    """Return the first lines of `path`, until their total length exceeds `BLOCK_BYTES`."""
    lines = []
    total_length = 0
    for line in read_lines(path):
        lines.append(line)
        total_length += len(line)
        if total_length > BLOCK_BYTES:
            break
    return lines
