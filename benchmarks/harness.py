"""Server and browser helpers for the benchmarks that drive the web app."""

import json
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.timing import CLI_COMMAND

_STARTUP_TIMEOUT_SECONDS = 180
_POLL_INTERVAL_MILLISECONDS = 20


def find_free_port() -> int:
    """Return an unused port on the loopback interface."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def run_server(port: int) -> Iterator[psutil.Popen]:
    """Start `seqdemo serve` without waiting for it, and kill it on exit."""
    server = psutil.Popen([*CLI_COMMAND, "serve", "--port", str(port)], stdout=subprocess.DEVNULL)
    try:
        yield server
    finally:
        server.kill()


def wait_for_server(port: int, server: subprocess.Popen[bytes] | psutil.Popen) -> None:
    """Block until `port` accepts connections. Exit on timeout, or if `server` has ended."""
    deadline = time.monotonic() + _STARTUP_TIMEOUT_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    sys.exit(f"The server exited, or did not open port {port} in {_STARTUP_TIMEOUT_SECONDS} s.")


def post_prediction(port: int, model_name: str, inputs: Sequence[object]) -> None:
    """Send `inputs` to `/v1/predict`, and read the response. An error status raises."""
    body = json.dumps({"model": model_name, "inputs": inputs}).encode()
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST", "/v1/predict", body)
        if "results" not in (response := json.load(connection.getresponse())):
            raise RuntimeError(f"The server responded with {response}.")


@contextmanager
def open_browser() -> Iterator[Browser]:
    """Yield headless Chromium."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def open_browser_page() -> Iterator[Page]:
    """Yield a blank page in headless Chromium."""
    with open_browser() as browser:
        yield browser.new_page()


def open_tab(page: Page, name: str) -> None:
    """Click the tab whose name in the settings is `name`."""
    page.locator(f"#tab-{name}-button").click()


def wait_for_element(page: Page, selector: str, text: str = "") -> None:
    """Block until `selector` is visible and contains `text`. A locator polls too rarely to time."""
    page.wait_for_function(
        """([selector, text]) => [...document.querySelectorAll(selector)].some(
            (element) => element.checkVisibility() && element.textContent.includes(text))""",
        arg=[selector, text],
        polling=_POLL_INTERVAL_MILLISECONDS,
        timeout=1000 * _STARTUP_TIMEOUT_SECONDS,
    )


def wait_for_first_result(page: Page) -> None:
    """Block until the Entities tab shows the result for its initial example."""
    wait_for_element(page, "#entities-answer mark")


def submit_file(page: Page, analysis: str, path: Path) -> None:
    """Upload `path` on the Files tab, and start the analysis whose checkbox is named `analysis`."""
    open_tab(page, "files")
    page.locator("#files-form [name=entities]").uncheck()
    page.locator(f"#files-form [name={analysis}]").check()
    page.locator("#files-upload input").set_input_files(path)
    page.locator("#files-sources").wait_for()
    page.locator("#files-go").click()
