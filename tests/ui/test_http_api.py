"""The HTTP API under /v1."""

import json
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pytest

import seqdemo
from seqdemo.ui import scheduling
from seqdemo.ui.api import routes, schemas
from tests.ui.in_process_app import SENTENCE, serve_entity_model
from tests.waiting import TIMEOUT_SECONDS, wait_until

PASSWORD = "비밀 번호"
OWNER = {"Authorization": f"Bearer {PASSWORD}".encode()}


def call_api(url, path, body=None, headers=None):
    """Return the status and the parsed body of the response."""
    content = json.dumps(body).encode() if isinstance(body, dict) else body
    try:
        response = urlopen(Request(f"{url.rstrip('/')}/v1/{path}", content, headers or {}))
    except HTTPError as error:
        response = error
    with response:
        is_json = response.headers.get_content_type() == "application/json"
        return response.status, json.load(response) if is_json else None


@pytest.fixture(scope="module")
def public_url(tiny_models):
    with serve_entity_model(tiny_models["ner"], password=PASSWORD) as blocks:
        yield blocks.local_url


@pytest.mark.parametrize("task", ["ner", "pos", "classify", "similarity"])
def test_records_match_python_api_and_schema(public_url, tiny_models, task):
    inputs = [SENTENCE, "", "😀 서울에 왔다."]
    if task == "similarity":
        inputs = [(text, SENTENCE) for text in inputs]
    body = {"model": tiny_models[task], "inputs": inputs}
    expected = [result.to_dict() for result in seqdemo.load(tiny_models[task])(inputs)]
    assert call_api(public_url, "predict", body, OWNER) == (200, {"results": expected})
    schemas.PredictResponse(results=expected)


def test_local_caller_sends_one_text_without_token(url):
    status, body = call_api(url, "predict", {"model": "ner", "inputs": SENTENCE})
    assert (status, [record["text"] for record in body["results"]]) == (200, [SENTENCE])
    other_site = {"Origin": "https://other.example"}
    assert call_api(url, "predict", {"model": "ner", "inputs": []}, other_site)[0] == 403


@pytest.mark.parametrize(
    ("fields", "expected_status", "expected_code"),
    [
        ({"model": "nre"}, 404, "ui.cannot_load_model"),
        ({"model": "a\0"}, 422, "ui.invalid_request"),
        ({"inputs": [5]}, 422, "ui.invalid_request"),
        ({"text": "a"}, 422, "ui.invalid_request"),
        ({"inputs": [["a", "b"]]}, 422, "inference.expected_text"),
        ({"inputs": ["a" * 150_001] * 2}, 413, "ui.text_too_long"),
        ({"inputs": [""] * 10_001}, 413, "ui.too_many_inputs"),
        ({"inputs": "\ud800"}, 400, "ui.invalid_json"),
    ],
)
def test_error_status(public_url, tiny_models, fields, expected_status, expected_code):
    body = {"model": tiny_models["ner"], "inputs": "a"} | fields
    status, error = call_api(public_url, "predict", body, OWNER)
    assert (status, error["code"]) == (expected_status, expected_code)


def test_private_models_require_bearer_token(public_url, tiny_models, home):
    shutil.copytree(tiny_models["classify"], home / "models/mine")
    body = {"model": "mine", "inputs": SENTENCE}
    assert call_api(public_url, "predict", body)[0] == 403
    assert call_api(public_url, "predict", body, {"Authorization": "Bearer guess"})[0] == 401
    assert call_api(public_url, "predict", body, OWNER)[0] == 200
    assert call_api(public_url, "models") == (200, {"models": []})
    models = call_api(public_url, "models", headers=OWNER)[1]["models"]
    assert {"ner", "similarity", "mine"} <= {model["name"] for model in models}


def test_openapi_document_lists_both_routes(public_url):
    _, document = call_api(public_url, "openapi.json")
    assert list(document["paths"]) == ["/v1/predict", "/v1/models"]


def test_long_call_blocks_no_short_one_and_stops_on_disconnect(
    public_url, tiny_models, monkeypatch
):
    has_started = threading.Event()
    has_stopped = threading.Event()
    predict_records = routes.predict_records

    def predict_until_abandoned(model, inputs, progress):
        if inputs != [SENTENCE]:
            has_started.set()
            try:
                wait_until(lambda: progress("predicting", 0))
            finally:
                has_stopped.set()
        return predict_records(model, inputs, progress)

    monkeypatch.setattr(routes, "predict_records", predict_until_abandoned)
    monkeypatch.setattr(scheduling, "MAX_QUEUE_SIZE", 1)
    long_body = {"model": tiny_models["ner"], "inputs": "a" * 50_000}
    content = json.dumps(long_body)
    head = f"POST /v1/predict HTTP/1.1\r\nHost: a\r\nContent-Length: {len(content)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", urlsplit(public_url).port)) as client:
        client.sendall(f"{head}{content}".encode())
        assert has_started.wait(TIMEOUT_SECONDS)
        assert call_api(public_url, "predict", long_body)[0] == 503
        assert call_api(public_url, "predict", long_body | {"inputs": SENTENCE})[0] == 200
        assert not has_stopped.is_set()
    assert has_stopped.wait(TIMEOUT_SECONDS / 2)


def test_concurrent_calls_get_their_own_results(public_url, tiny_models):
    bodies = [{"model": tiny_models["ner"], "inputs": f"Ann paid {count}."} for count in range(20)]
    with ThreadPoolExecutor(len(bodies)) as executor:
        responses = executor.map(lambda body: call_api(public_url, "predict", body)[1], bodies)
    texts = [response["results"][0]["text"] for response in responses]
    assert texts == [body["inputs"] for body in bodies]
