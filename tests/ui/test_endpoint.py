"""The /predict endpoint."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.request import urlopen

import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError

import seqdemo
from seqdemo.ui.auth import is_loopback


def call_predict(url, *arguments, headers=None):
    client = Client(url, headers=headers, verbose=False, analytics_enabled=False)
    return client.predict(*arguments, api_name="/predict")


def test_endpoint_matches_python_api(url):
    text = "😀 Tim Cook이 서울에 왔다."
    assert (
        call_predict(url, "ner", text, "")
        == call_predict(url, "ner", text)
        == seqdemo.load("ner")(text).to_dict()
    )
    assert call_predict(url, "similarity", "비가 온다.", "비가 온다.")["similarity"] == 5


def test_concurrent_requests_get_correct_results(url):
    client = Client(url, verbose=False, analytics_enabled=False)
    texts = [f"Ann paid {amount} dollars." for amount in range(20)]
    with ThreadPoolExecutor(len(texts)) as executor:
        records = list(
            executor.map(lambda text: client.predict("ner", text, "", api_name="/predict"), texts)
        )
    assert records == [result.to_dict() for result in seqdemo.load("ner")(texts)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("nothing", "a"), "no model"),
        (("ner", "a", "b"), "one text"),
        (("ner", "a" * 300_001), "limit"),
        (("ner", 5), "strings"),
    ],
)
def test_invalid_arguments_are_reported(url, arguments, message):
    with pytest.raises(AppError, match=message):
        call_predict(url, *arguments)


def test_predict_is_sole_endpoint_and_analytics_are_disabled(url):
    assert list(json.load(urlopen(f"{url}/gradio_api/info"))["named_endpoints"]) == ["/predict"]
    assert json.load(urlopen(f"{url}/config"))["analytics_enabled"] is False


def test_private_models_require_owner(url, tiny_models):
    assert call_predict(url, tiny_models["classify"], "Ann sings")["label"] == "music"
    with pytest.raises(AppError, match="Visitors can use"):
        call_predict(
            url, tiny_models["classify"], "Ann sings", headers={"X-Forwarded-For": "203.0.113.9"}
        )


def test_is_loopback():
    hosts = [
        "localhost",
        "127.0.0.1",
        "[::1]",
        "0.0.0.0",
        "::",
        "192.168.0.2",
        "localhost.example.org",
    ]
    assert list(filter(is_loopback, hosts)) == hosts[:3]
