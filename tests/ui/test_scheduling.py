"""The order, cancellation and memory limits of calls, on a running server."""

import json
import threading
from contextlib import ExitStack
from dataclasses import dataclass, field

import httpx
import pytest
from playwright.sync_api import expect

import seqdemo
from seqdemo.tasks.tagger import Tagger
from seqdemo.ui import middleware, retention, scheduling
from seqdemo.ui.scheduling import LONG_TEXT
from tests.ui.browser_actions import submit_texts
from tests.ui.file_actions import get_field, open_files_tab, upload_files
from tests.ui.in_process_app import SENTENCE, serve_entity_model
from tests.waiting import TIMEOUT_SECONDS, wait_until

LONG_INPUT = "Bob saw Rome. " * 1500
MCP_HEADERS = {"accept": "application/json, text/event-stream"}


@dataclass
class PredictionGate:
    """Keeps predictions of `LONG_INPUT` reporting progress until `release` is set."""

    release: threading.Event = field(default_factory=threading.Event)
    started: list = field(default_factory=list)
    stopped: list = field(default_factory=list)


@pytest.fixture(scope="module")
def model(tiny_models):
    return tiny_models["ner"]


@pytest.fixture(scope="module")
def blocks(model):
    with serve_entity_model(model) as blocks:
        yield blocks


@pytest.fixture
def client(blocks):
    """A client of the API. After the test, the server has no call left."""
    base_url = f"{blocks.local_url}gradio_api"
    limits = httpx.Limits(max_connections=None)
    with httpx.Client(base_url=base_url, timeout=TIMEOUT_SECONDS, limits=limits) as client:
        yield client
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(retention, "BUFFER_TTL_SECONDS", 0)
        wait_until(lambda: not blocks._queue.event_ids_to_events)


@pytest.fixture
def gate(monkeypatch):
    gate = PredictionGate()
    predict = Tagger.predict

    def predict_after_release(tagger, inputs, progress):
        if len(inputs[0]) > len(LONG_INPUT) / 2:
            gate.started.append(inputs)
            try:
                while not gate.release.wait(0.01):
                    progress("analyse", 0)
            finally:
                gate.stopped.append(inputs)
        return predict(tagger, inputs, progress)

    monkeypatch.setattr(Tagger, "predict", predict_after_release)
    yield gate
    gate.release.set()


def post_call(client, model, text):
    return client.post("/call/predict", json={"data": [model, text, ""]})


def get_result_path(response):
    return f"/call/predict/{response.json()['event_id']}"


def parse_last_event(response):
    return json.loads(response.read().decode().rpartition("\ndata: ")[2])


def open_http_call(client, model, text):
    return client.stream("GET", get_result_path(post_call(client, model, text)))


def open_mcp_call(client, model, text):
    parameters = {"name": "predict", "arguments": {"model": model, "text": text}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": parameters}
    return client.stream("POST", "/mcp/", json=body, headers=MCP_HEADERS)


@pytest.mark.parametrize("open_call", [open_http_call, open_mcp_call])
def test_sentence_overtakes_long_texts_which_stop_on_disconnect(
    blocks, client, model, gate, open_call, monkeypatch
):
    waiting_count = 45  # with the running calls, more than Starlette has threads
    monkeypatch.setattr(scheduling, "MAX_QUEUE_SIZE", waiting_count)
    with ExitStack() as streams:
        for _ in range(LONG_TEXT.concurrency_limit):
            streams.enter_context(open_call(client, model, LONG_INPUT))
        wait_until(lambda: len(gate.started) == LONG_TEXT.concurrency_limit)
        with ExitStack() as waiting_streams:
            for _ in range(waiting_count):
                waiting_streams.enter_context(open_call(client, model, LONG_INPUT))
            wait_until(lambda: len(blocks._queue) == waiting_count)
            assert post_call(client, model, LONG_INPUT).status_code == 503
            for text, expected in [
                (SENTENCE, "LOC"),
                (SENTENCE * 99, "LOC"),
                ("a" * 10**6, "limit"),
            ]:
                with open_call(client, model, text) as response:
                    assert expected in response.read().decode()
            assert gate.stopped == []
        wait_until(lambda: len(blocks._queue) == 0)
    wait_until(lambda: not blocks._queue.event_ids_to_events)
    assert len(gate.stopped) == len(gate.started) == LONG_TEXT.concurrency_limit


def test_long_text_runs_only_once_its_result_is_requested(client, model, gate):
    gate.release.set()
    paths = [get_result_path(post_call(client, model, LONG_INPUT)) for _ in range(4)]
    with open_http_call(client, model, SENTENCE) as response:
        assert parse_last_event(response) == [seqdemo.load(model)(SENTENCE).to_dict()]
    assert gate.started == []
    [record] = parse_last_event(client.get(paths[-1]))
    assert record["text"] == LONG_INPUT
    assert len(gate.started) == 1


def test_cancel_route_stops_running_call(client, model, gate):
    event_id = post_call(client, model, LONG_INPUT).json()["event_id"]
    [listener] = [
        listener
        for listener in client.get(client.base_url.join("/config")).json()["dependencies"]
        if listener["api_name"] == "predict"
    ]
    with client.stream("GET", f"/call/predict/{event_id}"):
        wait_until(lambda: gate.started)
        body = {"session_hash": event_id, "event_id": event_id, "fn_index": listener["id"]}
        client.post("/cancel", json=body)
        wait_until(lambda: gate.stopped)


def test_queued_inputs_are_bounded_in_bytes(blocks, client, model, monkeypatch):
    monkeypatch.setattr(scheduling, "MAX_QUEUE_BYTES", 1_000_000)
    monkeypatch.setattr(retention, "CONNECT_TIMEOUT_SECONDS", TIMEOUT_SECONDS)
    text = "a" * 100_000  # held as the raw body, and as the parsed value, which counts twice
    status_codes = [post_call(client, model, text).status_code for _ in range(6)]
    assert status_codes == [200] * 3 + [503] * 3
    monkeypatch.setattr(retention, "CONNECT_TIMEOUT_SECONDS", 0)
    assert post_call(client, model, text).status_code == 200  # replaces an abandoned call
    assert len(blocks._queue) == 3


def test_unfetched_results_are_bounded_in_bytes_and_time(blocks, client, model, monkeypatch):
    queue = blocks._queue
    session_ids = set(blocks.state_holder.session_data)
    event_ids = [post_call(client, model, SENTENCE * 50).json()["event_id"] for _ in range(12)]
    wait_until(lambda: not queue.event_ids_to_events)
    assert set(blocks.state_holder.session_data) == session_ids
    result_bytes = queue.buffers[event_ids[0]].size_bytes
    assert result_bytes > len(json.dumps(seqdemo.load(model)(SENTENCE * 50).to_dict()))
    monkeypatch.setattr(retention, "MAX_BUFFERED_BYTES", 3.5 * result_bytes)
    wait_until(lambda: len(queue.buffers.keys() & event_ids) == 3)
    [record] = parse_last_event(
        client.get(f"/call/predict/{min(queue.buffers.keys() & event_ids)}")
    )
    assert record["text"] == SENTENCE * 50
    monkeypatch.setattr(retention, "BUFFER_TTL_SECONDS", 0)
    monkeypatch.setattr(retention, "CONNECT_TIMEOUT_SECONDS", 0)
    wait_until(lambda: not queue.buffers and not queue.pending_event_ids_session)


def test_request_bodies_are_bounded(client, model, monkeypatch):
    assert client.post("/call/predict", json={"data": [[]] * 300_000}).status_code == 413
    assert (
        client.post(
            "/queue/join", json={"data": [], "fn_index": 0, "session_hash": "a" * 999}
        ).status_code
        == 400
    )
    monkeypatch.setattr(middleware, "_MAX_IN_FLIGHT_BYTES", 150_000)
    assert post_call(client, model, "a" * 200_000).status_code == 503
    assert [post_call(client, model, "a" * 100_000).status_code for _ in range(2)] == [200, 200]
    monkeypatch.setattr(middleware, "_MAX_IN_FLIGHT_BYTES", 0)
    assert post_call(client, model, SENTENCE).status_code == 200


def test_closing_page_stops_its_text_and_file(blocks, gate, open_page, tmp_path):
    page = open_page(blocks.local_url)
    path = tmp_path / "rows.txt"
    path.write_text(LONG_INPUT)
    open_files_tab(page)
    upload_files(page, path)
    page.locator("#files-go").click()
    expect(page.locator("#files-cancel")).to_be_visible()
    page.get_by_role("tab", name="Entities").click()
    submit_texts(page, "entities", LONG_INPUT)
    wait_until(lambda: page.title() and len(gate.started) >= 2)
    page.close()
    wait_until(lambda: len(gate.stopped) == len(gate.started))
    wait_until(lambda: not blocks._queue.event_ids_to_events)


def test_errors_follow_language_and_inputs_and_eviction_is_reported(
    blocks, open_page, tmp_path, monkeypatch
):
    page = open_page(blocks.local_url)
    note = page.locator("#files-note")
    open_files_tab(page)
    page.locator("#files-go").click()
    expect(note).to_have_text("Choose a file first.")
    page.get_by_text("한국어", exact=True).click()
    expect(page.locator("#files-go")).to_contain_text("파일")
    expect(note).to_have_text("먼저 파일을 고르세요.")
    page.get_by_text("English", exact=True).click()
    expect(note).to_have_text("Choose a file first.")
    get_field(page, "mentions").check()
    expect(note).to_be_hidden()

    sessions = blocks.state_holder.session_data
    wait_until(lambda: not blocks._queue.event_ids_to_events)
    wait_until(lambda: next(reversed(sessions.values())).usage.size_bytes > 0)
    with monkeypatch.context() as patch:
        patch.setattr(retention, "OPEN_SESSION_TTL_SECONDS", 0)
        patch.setattr(retention, "CLOSED_SESSION_TTL_SECONDS", 0)
        wait_until(lambda: not any(session.state_data for session in list(sessions.values())))
    path = tmp_path / "rows.txt"
    path.write_text(SENTENCE)
    page.locator("#files-upload input").set_input_files(path)
    expect(page.get_by_text("removed from the server's memory")).to_be_visible()
