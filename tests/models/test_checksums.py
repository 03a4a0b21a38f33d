"""A damaged file in the Hub cache is detected and downloaded again."""

import hashlib
import os

import pytest
from huggingface_hub import constants

from seqdemo.errors import UserError
from seqdemo.models import checksums
from seqdemo.models.encoder import Encoder
from seqdemo.models.hub import ModelSource
from seqdemo.models.tokenization import load_tokenizer
from tests.files import read_files

SOURCE = ModelSource("some/encoder")


@pytest.fixture
def weights_path(hub, encoder):
    hub.files[SOURCE.name] = read_files(encoder)
    yield Encoder.fetch(SOURCE).path
    load_tokenizer.cache_clear()


def zero_last_bytes(path):
    status = path.stat()
    path.write_bytes(path.read_bytes()[:-4000] + bytes(4000))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def truncate_file(path):
    os.truncate(path, 100)


@pytest.mark.parametrize("damage", [zero_last_bytes, truncate_file])
def test_damaged_weights_are_downloaded_again(weights_path, damage):
    expected = weights_path.read_bytes()
    damage(weights_path)
    assert Encoder.fetch(SOURCE).path.read_bytes() == expected


def test_damaged_tokenizer_is_downloaded_again(weights_path):
    truncate_file(SOURCE.fetch_file("tokenizer.json"))
    assert len(load_tokenizer(SOURCE).tokenize("Ann").ids) == 3


def test_damaged_weights_are_reported_offline(weights_path, monkeypatch):
    zero_last_bytes(weights_path)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match="offline mode") as raised:
        Encoder.fetch(SOURCE)
    assert raised.value.code == "models.damaged_cached_file"


def test_xet_layout_is_hashed_by_one_process_only(weights_path, tmp_path, monkeypatch):
    expected = hashlib.sha256(weights_path.read_bytes()).hexdigest()
    blob = weights_path.resolve()
    blob.symlink_to(blob.rename(tmp_path / ("ab" * 32)))
    Encoder.fetch(SOURCE, expected)
    checksums._load_or_compute_sha256.cache_clear()  # as in a new process
    monkeypatch.setattr(hashlib, "file_digest", None)
    assert checksums.get_published_sha256(Encoder.fetch(SOURCE, expected).path) == expected
