"""Load test during a file analysis and a training job: python -m benchmarks.load DATA [SECONDS]"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np
import psutil
from playwright.sync_api import Page

import seqdemo
from benchmarks.harness import (
    find_free_port,
    open_browser_page,
    open_tab,
    run_server,
    submit_file,
    wait_for_first_result,
    wait_for_server,
)
from benchmarks.timing import CLI_COMMAND, read_news_sentences
from seqdemo.ui.scheduling import MAX_QUEUE_SIZE

_CLIENT_COUNT = 50
_CLIENT_CASE_STRIDE = 7  # so that concurrent clients send different requests
_DEFAULT_DURATION_SECONDS = 300
_MEMORY_SAMPLE_COUNT = 10
_LARGE_FILE_ROW_COUNT = 100_000
_MODEL_NAMES = ("ner", "pos", "headlines")
# The server treats a request through a proxy as a visitor's.
_VISITOR_HEADERS = {"X-Forwarded-For": "203.0.113.9"}


class _RequestCase(NamedTuple):
    model_name: str
    text: str
    expected_record: object


async def _run_client(
    url: str, cases: list[_RequestCase], case_index: int, deadline: float, latencies: list[float]
) -> int:
    """Send requests back to back until `deadline`, and append their durations to `latencies`.

    Returns:
        The number of requests that failed or returned an unexpected record.
    """
    error_count = 0
    # The server has no TLS, so `verify=False` only saves each client from loading certificates.
    async with httpx.AsyncClient(
        base_url=url, headers=_VISITOR_HEADERS, timeout=60, verify=False
    ) as client:
        while (start_time := time.monotonic()) <= deadline:
            case = cases[case_index % len(cases)]
            case_index += 1
            try:
                payload = {"data": [case.model_name, case.text, ""]}
                submission = await client.post("/call/predict", json=payload)
                response = await client.get(f"/call/predict/{submission.json()['event_id']}")
                if json.loads(response.text.rpartition("data: ")[2]) != [case.expected_record]:
                    error_count += 1
            except (httpx.HTTPError, KeyError, ValueError):
                error_count += 1
            latencies.append(time.monotonic() - start_time)
    return error_count


async def _run_load_test(
    url: str, cases: list[_RequestCase], duration_seconds: float, server: psutil.Popen
) -> None:
    latencies: list[float] = []
    deadline = time.monotonic() + duration_seconds
    clients = asyncio.gather(
        *(
            _run_client(url, cases, _CLIENT_CASE_STRIDE * index, deadline, latencies)
            for index in range(_CLIENT_COUNT)
        )
    )
    memory_samples = []
    for _ in range(_MEMORY_SAMPLE_COUNT):
        await asyncio.sleep(duration_seconds / _MEMORY_SAMPLE_COUNT)
        memory = server.memory_info()
        # Memory-mapped embeddings belong to the page cache, so shared memory is excluded.
        private_bytes = memory.rss - getattr(memory, "shared", 0)
        memory_samples.append(f"{private_bytes / 1e9:.2f}")
    error_count = sum(await clients)
    median, p95 = np.percentile(latencies, [50, 95])
    print(
        f"{len(latencies):,} requests, {error_count} errors; median {median:.2f} s, p95 {p95:.2f} s"
    )
    print("memory without mapped files over time (GB):", *memory_samples)


async def _saturate_queue(url: str, text: str) -> None:
    """Submit twice the queue's capacity, and print how quickly the excess is rejected."""
    async with httpx.AsyncClient(base_url=url, headers=_VISITOR_HEADERS, timeout=60) as client:
        responses = [
            await client.post("/call/predict", json={"data": ["ner", text, ""]})
            for _ in range(2 * MAX_QUEUE_SIZE)
        ]
    rejection_seconds = [
        response.elapsed.total_seconds()
        for response in responses
        if response.status_code == HTTPStatus.SERVICE_UNAVAILABLE
    ]
    print(
        f"{len(rejection_seconds)} of {len(responses)} long texts rejected with 503, "
        f"within {max(rejection_seconds):.2f} s"
    )


def _start_file_analysis(page: Page, url: str, path: Path) -> None:
    page.goto(f"{url}#tab=entities")
    wait_for_first_result(page)
    for tab_name in ("pos", "headlines", "entities"):  # opening a tab loads its model
        open_tab(page, tab_name)
        page.wait_for_timeout(5000)
    submit_file(page, "entities", path)


def main(data_directory: Path, duration_seconds: float, home_directory: Path) -> None:
    """Start the app, a training job and a file analysis, then run the load tests."""
    sentences = read_news_sentences(data_directory)
    cases = [
        _RequestCase(name, text, seqdemo.load(name)(text).to_dict())
        for text in sentences[:200]
        for name in _MODEL_NAMES
    ]
    large_file = home_directory / "large.txt"
    large_file.write_text("\n".join((sentences * 20)[:_LARGE_FILE_ROW_COUNT]), encoding="utf-8")
    port = find_free_port()
    url = f"http://127.0.0.1:{port}"
    api_url = f"{url}/gradio_api"
    dataset_path = str(data_directory / "ynat/train.csv.gz")
    trainer = psutil.Popen(
        [*CLI_COMMAND, "train", "classify", dataset_path, "--name", "m", "--epochs", "9"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        # Playwright runs an event loop in this thread, so the clients need another thread.
        with (
            run_server(port) as server,
            open_browser_page() as page,
            ThreadPoolExecutor(1) as executor,
        ):
            wait_for_server(port, server)
            _start_file_analysis(page, url, large_file)
            load_test = _run_load_test(api_url, cases, duration_seconds, server)
            executor.submit(asyncio.run, load_test).result()
            print("file progress:", page.locator("#files-progress").inner_text())
            print("training job running:", trainer.poll() is None)
            long_text = " ".join(sentences[:100])
            executor.submit(asyncio.run, _saturate_queue(api_url, long_text)).result()
    finally:
        trainer.kill()


if __name__ == "__main__":
    duration = float(sys.argv[2]) if sys.argv[2:] else _DEFAULT_DURATION_SECONDS
    with tempfile.TemporaryDirectory() as temporary_directory:
        os.environ["SEQDEMO_HOME"] = temporary_directory
        main(Path(sys.argv[1]), duration, Path(temporary_directory))
