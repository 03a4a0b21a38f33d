"""Fixtures that run the app in a subprocess and open it in Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.paths import PROJECT_DIRECTORY
from tests.ui.browser_actions import DOWNLOAD_TIMEOUT_MS

STARTUP_TIMEOUT_SECONDS = 120
ACTION_TIMEOUT_MS = 60_000
NO_GPU_ARGUMENTS = ["--disable-gpu", "--disable-software-rasterizer"]

expect.set_options(timeout=ACTION_TIMEOUT_MS)


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for_port(port, process):
    """Wait until `port` accepts connections, `process` exits, or the timeout expires."""
    deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
    while time.monotonic() < deadline and process.poll() is None:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)


@contextmanager
def run_app(home, **variables):
    """Run app.py with the additional environment `variables`, and yield its URL."""
    port = find_free_port()
    defaults = {"GRADIO_SERVER_PORT": str(port), "SEQDEMO_HOME": str(home)}
    environment = os.environ | defaults | variables
    command = [sys.executable, "app.py"]
    with subprocess.Popen(command, cwd=PROJECT_DIRECTORY, env=environment) as process:
        try:
            wait_for_port(port, process)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


@pytest.fixture(scope="session")
def app_home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="session")
def url(app_home):
    """The URL of the app that all tests share."""
    with run_app(app_home) as app_url:
        yield app_url


@pytest.fixture
def isolated_app_url(url, app_home, home, monkeypatch):
    """The shared app's URL. The test uses the app's home directory, which is deleted afterwards."""
    monkeypatch.setenv("SEQDEMO_HOME", str(app_home))
    yield url
    shutil.rmtree(app_home, ignore_errors=True)


@pytest.fixture
def start(home):
    """A function that starts another app with additional environment variables."""
    with ExitStack() as stack:
        yield lambda **variables: stack.enter_context(run_app(home, **variables))


def launch_chromium(browser_type, *arguments):
    """Launch the executable in CHROMIUM, or else the headless shell, which takes less CPU time."""
    executable = (
        os.environ.get("CHROMIUM")
        or shutil.which("chromium-headless-shell")
        or shutil.which("chromium")
    )
    assert executable, "The page's tests need chromium on PATH, or its path in CHROMIUM."
    return browser_type.launch(
        executable_path=shutil.which(executable), args=[*NO_GPU_ARGUMENTS, *arguments]
    )


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright.chromium)


@pytest.fixture
def open_page(browser):
    """A function that opens a tab. A script error or a request to another host fails the test."""
    violations = []

    def open_page(url, locale="en-US", tab="entities", link_fields=None, **options):
        def check_request(request):
            if not request.url.startswith((url, "data:", "blob:")):
                violations.append(request.url)

        page = browser.new_context(locale=locale, **options).new_page()
        page.on("pageerror", lambda error: violations.append(error))
        page.on("request", check_request)
        page.set_default_timeout(ACTION_TIMEOUT_MS)
        page.set_default_navigation_timeout(DOWNLOAD_TIMEOUT_MS)
        fragment = urlencode({"tab": tab} | (link_fields or {}))
        page.goto(url if tab == "overview" else f"{url}#{fragment}")
        first_result = page.locator(f"#{tab}-answer").locator("mark, .sq-error").first
        expect(first_result).to_be_visible(timeout=DOWNLOAD_TIMEOUT_MS)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert violations == []


@pytest.fixture
def page(open_page, url):
    return open_page(url)
