"""The files in a directory or zip archive. An entry's name never becomes a path on disk."""

import os
import shutil
import tempfile
import unicodedata
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

import regex

from seqdemo.data.documents.document import InputLimitError
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.formats.streams import MAX_FILE_BYTES
from seqdemo.errors import Message, UserError

ARCHIVE_SUFFIX = ".zip"
_MAX_ARCHIVE_DEPTH = 3
_ENCRYPTED_FLAG = 0x1
_UTF8_NAME_FLAG = 0x800
# Hidden files, Office's lock files, and the metadata that macOS and Windows add.
_METADATA_NAME_PATTERN = regex.compile(r"(?is)\..+|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini")


@dataclass(frozen=True)
class Entry:
    """One file of an input.

    Attributes:
        name: Its relative path, with forward slashes and without `..`.
        open: Returns a context in which the content is at a path with the suffix of `name`, or
            raises `UserError`.
        is_failed: Whether `open` is known to raise, whatever the suffix.
    """

    name: str
    open: Callable[[], AbstractContextManager[Path]]
    is_failed: bool = False


class EntryLister:
    """Lists the entries of one input, and enforces its file count and unpacked size beforehand."""

    def __init__(self, options: ReadOptions, excluded_paths: Collection[Path]) -> None:
        self._max_files = options.max_files
        self._max_archive_bytes = options.max_bytes or MAX_FILE_BYTES
        self._excluded_paths = {os.path.realpath(path) for path in excluded_paths}
        self._file_count = 0
        self._archive_bytes = 0
        self._archive: zipfile.ZipFile | None = None
        self._nested_archives = ExitStack()  # of their temporary copies

    def list_entries(self, path: Path) -> list[Entry]:
        """Return the entries of a directory, a zip archive or a single file, in name order.

        Raises:
            InputLimitError: There are too many files, or the archives unpack to too many bytes.
            UserError: `path` itself is an archive that cannot be opened.
        """
        if path.is_dir():
            return sorted(self._list_directory(path), key=_get_sort_key)
        if path.suffix.lower() == ARCHIVE_SUFFIX:
            return sorted(self._list_archive(path, "", 1), key=_get_sort_key)
        return [Entry(_decode_name(os.fsencode(path.name)), _wrap_path(path))]

    def close(self) -> None:
        """Close the archives. Their entries can no longer be opened."""
        self._close_archive()
        self._nested_archives.close()

    def _list_directory(self, root: Path) -> Iterator[Entry]:
        def get_name(path: Path) -> str:
            return _decode_name(os.fsencode(path.relative_to(root).as_posix()))

        errors: list[OSError] = []
        # `Path.walk` lists a symlink to a directory as a file, so no cycle is followed.
        for directory, directory_names, file_names in root.walk(on_error=errors.append):
            directory_names[:] = [name for name in directory_names if not _is_metadata(name)]
            for path in (directory / name for name in file_names if not _is_metadata(name)):
                if os.path.realpath(path) in self._excluded_paths:
                    continue
                if path.is_file():
                    yield from self._expand_entry(Entry(get_name(path), _wrap_path(path)), 0)
                else:
                    yield _create_failed_entry(get_name(path), Message("documents.not_a_file"))
        for error in errors:
            message = Message("documents.read_failed", reason=error.strerror)
            yield _create_failed_entry(get_name(Path(error.filename)), message)

    def _list_archive(self, path: Path, prefix: str, depth: int) -> list[Entry]:
        members = self._open_archive(path).infolist()
        # `zipfile` never yields more bytes than a member declares.
        self._archive_bytes += sum(member.file_size for member in members)
        if self._archive_bytes > self._max_archive_bytes:
            megabytes = self._max_archive_bytes // 10**6
            raise InputLimitError("documents.input_too_large", megabytes=megabytes)
        entries = []
        for member in members:
            name = _get_member_name(member)
            if name and not any(map(_is_metadata, name.split("/"))):
                entry = Entry(prefix + name, partial(self._extract_member, path, member, name))
                entries += self._expand_entry(entry, depth)
        return entries

    def _open_archive(self, path: Path) -> zipfile.ZipFile:
        """Return the archive at `path`. Only one is open at a time, as there may be thousands."""
        if self._archive is None or self._archive.filename != str(path):
            self._close_archive()
            with _wrap_archive_errors():
                self._archive = zipfile.ZipFile(path)
        return self._archive

    def _close_archive(self) -> None:
        if self._archive:
            self._archive.close()
        self._archive = None

    @contextmanager
    def _extract_member(self, path: Path, member: zipfile.ZipInfo, name: str) -> Iterator[Path]:
        if member.flag_bits & _ENCRYPTED_FLAG:
            raise UserError("documents.encrypted")
        archive = self._open_archive(path)
        with tempfile.TemporaryDirectory() as directory:
            suffix_match = regex.search(r"(?i)\.[a-z\d]{1,10}(?:\.gz)?$", name)
            copy_path = Path(directory, "entry" + (suffix_match[0] if suffix_match else ""))
            with (
                copy_path.open("wb") as copy,
                _wrap_archive_errors(),
                archive.open(member) as content,
            ):
                shutil.copyfileobj(content, copy)
            yield copy_path

    def _expand_entry(self, entry: Entry, depth: int) -> list[Entry]:
        """Return `entry`, or its own entries if it is an archive inside `depth` others."""
        self._count_file()
        if not entry.name.lower().endswith(ARCHIVE_SUFFIX):
            return [entry]
        if depth == _MAX_ARCHIVE_DEPTH:
            return [_create_failed_entry(entry.name, Message("documents.nested_archive"))]
        try:
            path = self._nested_archives.enter_context(entry.open())
            return self._list_archive(path, f"{entry.name}/", depth + 1)
        except InputLimitError:
            raise
        except UserError as error:
            return [_create_failed_entry(entry.name, error.message)]

    def _count_file(self) -> None:
        self._file_count += 1
        if self._file_count > self._max_files:
            raise InputLimitError("documents.too_many_files", limit=self._max_files)


def _create_failed_entry(name: str, message: Message) -> Entry:
    def raise_error() -> AbstractContextManager[Path]:
        raise UserError(message.code, **message.parameters)

    return Entry(name, raise_error, is_failed=True)


@contextmanager
def _wrap_archive_errors() -> Iterator[None]:
    try:
        yield
    except NotImplementedError as error:
        raise UserError("documents.unsupported_compression") from error
    except (FileNotFoundError, PermissionError) as error:
        raise UserError("documents.read_failed", reason=error.strerror) from error
    except Exception as error:  # each decompressor has its own error type
        raise UserError("documents.damaged", format="zip") from error


def _get_member_name(member: zipfile.ZipInfo) -> str:
    """Return the relative name of `member`, or "" if it is a directory."""
    name = member.filename
    if not member.flag_bits & _UTF8_NAME_FLAG:
        with suppress(UnicodeEncodeError):  # the name came from a Unicode extra field
            name = _decode_name(name.encode("cp437"))
    name = regex.sub(r"^[A-Za-z]:", "", unicodedata.normalize("NFC", name).replace("\\", "/"))
    if name.endswith("/"):
        return ""
    return "/".join(part for part in name.split("/") if part not in ("", ".", ".."))


def _decode_name(name: bytes) -> str:
    """Decode a file name from macOS or Linux, from Korean Windows, or else from Western Windows."""
    # EUC-KR is the part of cp949 that Western names do not match by chance.
    for encoding in ("utf_8", "euc_kr"):
        with suppress(UnicodeDecodeError):
            return unicodedata.normalize("NFC", name.decode(encoding))
    with suppress(UnicodeDecodeError):
        if regex.search(r"\p{Hangul}{2}", korean_name := name.decode("cp949")):
            return korean_name
    return name.decode("cp437")


def _is_metadata(name: str) -> bool:
    return _METADATA_NAME_PATTERN.fullmatch(name) is not None


def _get_sort_key(entry: Entry) -> tuple[str, ...]:
    return PurePosixPath(entry.name).parts


def _wrap_path(path: Path) -> Callable[[], AbstractContextManager[Path]]:
    """Return the opener of an entry that is already a file."""
    return lambda: nullcontext(path)
