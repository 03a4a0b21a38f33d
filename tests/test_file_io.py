"""Atomic writes."""

import subprocess
import sys

import pytest

from seqdemo import file_io
from seqdemo.file_io import write_atomically, write_directory_atomically


def test_failed_file_write_keeps_the_old_content(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(RuntimeError), write_atomically(path) as temporary_path:
        temporary_path.write_text("partial")
        raise RuntimeError
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.csv", "old")]


def test_failed_directory_rename_keeps_the_old_content(tmp_path):
    directory = tmp_path / "model"
    directory.mkdir()
    (directory / "card.json").write_text("old")
    with (
        pytest.raises(FileNotFoundError),
        write_directory_atomically(directory, overwrite=True) as new_directory,
    ):
        new_directory.rmdir()  # makes the final rename fail
    assert (directory / "card.json").read_text() == "old"
    assert list(tmp_path.iterdir()) == [directory]


def test_directory_is_replaced_only_with_overwrite(tmp_path):
    def write_model(filename, **options):
        with write_directory_atomically(tmp_path / "model", **options) as directory:
            (directory / filename).touch()

    write_model("first")
    with pytest.raises(OSError):
        write_model("second")
    assert [path.name for path in tmp_path.glob("*/*")] == ["first"]
    write_model("third", overwrite=True)
    assert [path.name for path in tmp_path.glob("*/*")] == ["third"]


@pytest.mark.parametrize("has_unnamed_files", [True, False])
def test_replaced_file_keeps_its_mode_and_symlink(tmp_path, monkeypatch, has_unnamed_files):
    if not has_unnamed_files:
        monkeypatch.setattr(file_io, "_open_unnamed_file", lambda directory: None)
    target, link = tmp_path / "target.txt", tmp_path / "link.csv"
    target.write_text("old")
    target.chmod(0o600)
    link.symlink_to(target)
    with write_atomically(link) as temporary_path:
        assert temporary_path.suffix == ".csv"
        assert temporary_path.stat().st_mode & 0o777 == 0o600
        temporary_path.write_text("new")
    assert (link.is_symlink(), target.read_text()) == (True, "new")
    assert target.stat().st_mode & 0o777 == 0o600
    assert len(list(tmp_path.iterdir())) == 2


KILLED_WRITER_SCRIPT = """
import os, pathlib, sys
from seqdemo.file_io import write_atomically

with write_atomically(pathlib.Path(sys.argv[1])) as path:
    path.write_text("partial")
    os.kill(os.getpid(), 9)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has unnamed files")
def test_killed_writer_leaves_no_partial_copy(tmp_path):
    command = [sys.executable, "-c", KILLED_WRITER_SCRIPT, tmp_path / "out.csv"]
    assert subprocess.run(command).returncode == -9
    assert list(tmp_path.iterdir()) == []
