"""Compare POST /v1/predict with the Python API: python -m benchmarks.http_api DATA"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

import seqdemo
from benchmarks.harness import find_free_port, run_server, wait_for_server
from benchmarks.timing import measure_seconds, read_news_sentences

_MODEL_NAME = "ner"
_CLIENT_COUNT = 50
_SINGLE_CALL_COUNT = 100
_SENTENCE_COUNT = 500
_LONG_TEXT_COUNT = 3
_LONG_TEXT_CHARACTERS = 299_000


def send_request(connection: HTTPConnection, text: str) -> None:
    """Send a request for `text`, without reading the response."""
    connection.request("POST", "/v1/predict", json.dumps({"model": _MODEL_NAME, "inputs": text}))


def time_request(connection: HTTPConnection, text: str) -> float:
    """Return the seconds from sending `text` to its complete, successful response."""
    start_time = time.perf_counter()
    send_request(connection, text)
    response = connection.getresponse()
    if "results" not in json.load(response):
        sys.exit(f"The server responded with status {response.status}.")
    return time.perf_counter() - start_time


def time_model(inputs: str | list[str]) -> float:
    """Return the seconds that the Python API takes for `inputs`."""
    return measure_seconds(seqdemo.load(_MODEL_NAME), inputs)


def measure_throughput(port: int, sentences: list[str]) -> float:
    """Return the sentences per second of concurrent clients that each send one at a time."""

    def run_client(client_index: int) -> None:
        connection = HTTPConnection("127.0.0.1", port)
        for sentence in sentences[client_index::_CLIENT_COUNT]:
            time_request(connection, sentence)

    start_time = time.perf_counter()
    with ThreadPoolExecutor(_CLIENT_COUNT) as executor:
        list(executor.map(run_client, range(_CLIENT_COUNT)))
    return len(sentences) / (time.perf_counter() - start_time)


def main(data_directory: Path) -> None:
    """Print the overhead per call, the throughput, and the latency beside long texts."""
    corpus = read_news_sentences(data_directory)
    sentences = [line for line in corpus if 40 < len(line) < 200][:_SENTENCE_COUNT]
    long_text = "\n".join(corpus)[:_LONG_TEXT_CHARACTERS]
    port = find_free_port()
    with run_server(port) as server:
        time_model(sentences[0])
        wait_for_server(port, server)
        connection = HTTPConnection("127.0.0.1", port)
        time_request(connection, sentences[0])
        timings = [
            (time_model(sentence), time_request(connection, sentence))
            for sentence in sentences[:_SINGLE_CALL_COUNT]
        ]
        python_seconds, http_seconds = map(median, zip(*timings, strict=True))
        print(
            f"One sentence: Python {python_seconds * 1e3:.1f} ms, HTTP {http_seconds * 1e3:.1f} ms"
        )

        python_rate = len(sentences) / time_model(sentences)
        http_rate = measure_throughput(port, sentences)
        print(f"Sentences/s: a list {python_rate:.1f}, {_CLIENT_COUNT} clients {http_rate:.1f}")

        long_connections = [HTTPConnection("127.0.0.1", port) for _ in range(_LONG_TEXT_COUNT)]
        for long_connection in long_connections:
            send_request(long_connection, long_text)
        connection = HTTPConnection("127.0.0.1", port)
        latencies = [time_request(connection, text) for text in sentences[:_SINGLE_CALL_COUNT]]
        print(f"Beside long texts: median {median(latencies):.3f} s, max {max(latencies):.3f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
