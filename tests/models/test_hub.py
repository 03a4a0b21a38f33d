"""Downloads from a mock Hub, cache lookups, and the errors of both."""

import errno
import json
import socket
import subprocess
import sys
import threading
from contextvars import ContextVar
from pathlib import Path

import pytest
from huggingface_hub import constants, try_to_load_from_cache

import seqdemo
from seqdemo.errors import Message, UserError, format_message
from seqdemo.models import hub
from seqdemo.models.hub import DownloadError
from seqdemo.models.tokenization import load_tokenizer
from tests.hub import COMMIT_HASH

TOKEN = "hf_secret"
LEGACY_TOKENIZER_FILES = {
    "config.json": json.dumps({"model_type": "bert"}).encode(),
    "vocab.txt": b"[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\nhello\n",
}
DOWNLOAD_SCRIPT = """
from seqdemo.models.hub import ModelSource
from seqdemo.models.tokenization import load_tokenizer
from huggingface_hub import HfApi

print(ModelSource("some/model").fetch_file("config.json").name)
print(open(HfApi().hf_hub_download("some/model", "model.zip")).read())  # as HubSync does
print(load_tokenizer(ModelSource("some/model")).tokenize("hello").ids)
"""
CACHED_PREDICTION_SCRIPT = """
import sys
import seqdemo

seqdemo.load("headlines-en")("Stocks fall")
print(*sys.modules)
"""


def set_endpoint(monkeypatch, url):
    monkeypatch.setattr(constants, "ENDPOINT", url)
    template = url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)


@pytest.fixture
def mock_hub(hub, monkeypatch):
    """The mock Hub with one model, a token, and no delay between retries."""
    hub.files["some/model"] = dict(LEGACY_TOKENIZER_FILES)
    monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", lambda seconds: None)
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    yield hub
    load_tokenizer.cache_clear()


def run_script(script):
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)


def get_download_error():
    with pytest.raises(DownloadError) as raised:
        hub.ModelSource("some/model").fetch_file("config.json")
    assert raised.value.code == "models.download_failed"
    assert raised.value.reason in str(raised.value)
    assert TOKEN not in str(raised.value)
    return raised.value


def test_downloads_succeed_with_oversized_timeouts(mock_hub, monkeypatch):
    mock_hub.files["some/model"]["model.zip"] = b"archive"
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "1500000000")
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1500000000")
    assert run_script(DOWNLOAD_SCRIPT).split() == ["config.json", "archive", "[6]"]


@pytest.mark.parametrize("status_code", [403, 503])
def test_download_error_names_http_status(mock_hub, status_code):
    mock_hub.error_status = status_code
    assert get_download_error().reason == f"the server returned HTTP {status_code}"


def test_download_error_names_connection_failure(mock_hub, monkeypatch):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))  # bound but not listening, so connections are refused
        set_endpoint(monkeypatch, f"http://127.0.0.1:{server.getsockname()[1]}")
        assert get_download_error().reason == "the network connection failed (ConnectError)"


def test_gated_model_is_not_reported_as_missing(mock_hub):
    mock_hub.gated.add("some/model")
    with pytest.raises(UserError, match="Accept its conditions") as raised:
        hub.ModelSource("some/model").fetch_file("config.json")
    assert raised.value.code == "models.gated_model"


def test_download_error_names_offline_mode(mock_hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert get_download_error().reason == "offline mode is enabled (HF_HUB_OFFLINE)"


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "the disk is full (ENOSPC)"),
        (OverflowError(f"Bearer {TOKEN}"), "OverflowError was raised"),
    ],
)
def test_download_error_names_local_failure(mock_hub, monkeypatch, error, expected):
    def raise_error(*args, **kwargs):
        raise error

    monkeypatch.setattr("huggingface_hub.file_download.http_get", raise_error)
    assert get_download_error().reason == expected


@pytest.mark.parametrize("is_config_cached", [False, True])
def test_load_tokenizer_reports_download_error(mock_hub, is_config_cached):
    source = hub.ModelSource("some/model")
    if is_config_cached:
        source.fetch_file("config.json")
    mock_hub.error_status = 403
    with pytest.raises(DownloadError, match=r"tokenizer\.json .* HTTP 403"):
        load_tokenizer(source)


def test_cached_legacy_tokenizer_loads_offline(mock_hub, monkeypatch):
    source = hub.ModelSource("some/model")
    for filename in LEGACY_TOKENIZER_FILES:
        source.fetch_file(filename)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert load_tokenizer(source).tokenize("hello").ids.tolist() == [6]


@pytest.mark.parametrize("revision", [None, "main", COMMIT_HASH])
def test_cache_lookup_matches_huggingface_hub(mock_hub, monkeypatch, revision):
    hub.ModelSource("some/model").fetch_file("config.json")
    expected = try_to_load_from_cache("some/model", "config.json", revision=revision)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", None)  # a download would fail
    assert hub.ModelSource("some/model", revision).fetch_file("config.json") == Path(expected)


@pytest.mark.parametrize(
    ("name", "revision"),
    [
        ("some--model", None),
        ("some/model", "2" * 40),
        ("some/model", f"../snapshots/{COMMIT_HASH}"),
    ],
)
def test_cache_lookup_misses_other_names_and_revisions(mock_hub, name, revision):
    hub.ModelSource("some/model").fetch_file("config.json")
    assert hub.ModelSource(name, revision)._find_cached_file("config.json") is None


def test_cached_prediction_does_not_import_http_client():
    seqdemo.load("headlines-en")("Stocks fall")  # fills the Hub cache
    modules = set(run_script(CACHED_PREDICTION_SCRIPT).split())
    assert "tokenizers" in modules
    assert not modules & {"huggingface_hub.file_download", "httpx", "httpx2", "filelock"}


def test_wrap_hub_errors_is_translated_and_omits_exception_text():
    operation = Message("models.reason_exception", error_type="Upload")  # any message will do
    with pytest.raises(UserError) as raised, hub.wrap_hub_errors(operation):
        raise ConnectionError(f"Bearer {TOKEN}")
    error = raised.value
    assert error.code == "models.hub_operation_failed"
    assert operation in str(error)
    assert "the network connection failed (ConnectionError)" in str(error)
    assert TOKEN not in str(error)
    assert "네트워크 연결에 실패했습니다" in format_message(error.code, error.parameters, "ko")


def test_cancelling_callback_neither_aborts_nor_blocks_downloads(mock_hub):
    def cancel_work(stage, fraction):
        raise RuntimeError("cancelled")

    source = hub.ModelSource("some/model")
    assert source.fetch_file("config.json", cancel_work).is_file()
    thread = threading.Thread(target=source.fetch_file, args=["vocab.txt"], daemon=True)
    thread.start()
    thread.join(30)
    assert not thread.is_alive()


def test_download_progress_keeps_caller_context_across_threads(monkeypatch):
    request_id = ContextVar("request_id", default=None)
    progress_calls = []

    def download_file(name, filename, tqdm_class, **options):
        bars = [tqdm_class(total=10), tqdm_class(total=10)]
        for bar, completed in zip(bars, (6, 2), strict=True):
            bar.n = completed
            thread = threading.Thread(target=bar.refresh)
            thread.start()
            thread.join()
        return filename

    def record_progress(stage, fraction):
        progress_calls.append((request_id.get(), stage, fraction))

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download_file)
    request_id.set("request-1")
    hub.ModelSource("someone/model").fetch_file("weights", record_progress)
    assert progress_calls[2:4] == [("request-1", "download", 0.6)] * 2
