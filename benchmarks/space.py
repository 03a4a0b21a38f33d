"""Start a Space locally, as the Hub would: python -m benchmarks.space DIRECTORY VENV [USER]

DIRECTORY is the output of `seqdemo deploy --dry-run`. VENV is a Python 3.12 environment, with or
without pip, into which the Space's requirements are installed. When running as root, pass a USER
who can read both, and the directory in HF_HOME.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib import metadata
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.harness import (
    find_free_port,
    open_browser_page,
    open_tab,
    submit_file,
    wait_for_element,
    wait_for_first_result,
    wait_for_server,
)

_UPLOAD_ROW_COUNT = 1200  # enough for a ZeroGPU Space to request a GPU
_RESULT_SELECTORS_BY_TAB = {
    "pos": "#pos-answer .sq-chip",
    "similarity": "#similarity-answer .sq-score",
    "headlines": "#headlines-answer td",
    "fine-tune": "#fine-tune-closed p",
    "models": "#model-list td",
}


class MockDeviceApiHandler(BaseHTTPRequestHandler):
    """A mock of the ZeroGPU device API that never has a GPU available."""

    def do_POST(self) -> None:
        """Accept the startup report, and reject every other request."""
        print("  ZeroGPU request:", self.path.partition("?")[0])
        is_startup = "startup" in self.path
        self.send_response(HTTPStatus.OK if is_startup else HTTPStatus.SERVICE_UNAVAILABLE)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    def log_message(self, *_: object) -> None:
        """Suppress the access log."""


def _exercise_tabs(page: Page, url: str, upload_path: Path) -> None:
    """Print the time to each tab's first result, and that of a file analysis."""
    page.goto(f"{url}#tab=entities")
    page.locator("#entities-go").wait_for()
    start_time = time.monotonic()
    wait_for_first_result(page)
    seconds_by_tab = {"entities": round(time.monotonic() - start_time, 2)}
    for tab_name, selector in _RESULT_SELECTORS_BY_TAB.items():
        start_time = time.monotonic()
        open_tab(page, tab_name)
        wait_for_element(page, selector)
        seconds_by_tab[tab_name] = round(time.monotonic() - start_time, 2)
    print("  seconds to the first result:", json.dumps(seconds_by_tab))
    submit_file(page, "topics", upload_path)
    start_time = time.monotonic()
    wait_for_element(page, "#files-summary", upload_path.name)
    print(f"  {_UPLOAD_ROW_COUNT:,} rows analyzed in {time.monotonic() - start_time:.1f} s")


def _run_space(
    space_directory: Path,
    python: Path,
    user: str | None,
    home_directory: Path,
    extra_environment: dict[str, str],
) -> None:
    port = find_free_port()
    environment = {
        "HOME": str(home_directory),
        "PATH": os.defpath,
        "HF_HOME": os.environ["HF_HOME"],
        "HF_HUB_OFFLINE": "1",
        "SPACE_ID": "someone/demo",
        "SYSTEM": "spaces",
        "CPU_CORES": "2",
        "GRADIO_SERVER_NAME": "0.0.0.0",
        "GRADIO_SERVER_PORT": str(port),
        "GRADIO_TEMP_DIR": str(home_directory / "gradio"),
        **extra_environment,
    }
    upload_path = home_directory / "rows.txt"
    upload_path.write_text("Oil prices fall again\n" * _UPLOAD_ROW_COUNT)
    start_time = time.monotonic()
    server = subprocess.Popen([python, "app.py"], cwd=space_directory, env=environment, user=user)
    try:
        wait_for_server(port, server)
        print(f"  started in {time.monotonic() - start_time:.0f} s")
        with open_browser_page() as page:
            _exercise_tabs(page, f"http://127.0.0.1:{port}", upload_path)
    finally:
        server.kill()


def _install_requirements(python: Path, space_directory: Path) -> None:
    # The Hub installs with pip, which an environment created by uv does not have.
    subprocess.run([python, "-m", "ensurepip"], check=True, stdout=subprocess.DEVNULL)
    requirements = str(space_directory / "requirements.txt")
    hub_packages = [f"gradio[oauth,mcp]=={metadata.version('gradio')}", "uvicorn", "spaces"]
    subprocess.run(
        [python, "-m", "pip", "install", "-q", "-r", requirements, *hub_packages], check=True
    )


def main(space_directory: Path, venv_directory: Path, user: str | None) -> None:
    """Install the Space's requirements, then run it as a CPU Space and as a ZeroGPU Space."""
    python = venv_directory / "bin" / "python"
    _install_requirements(python, space_directory)
    device_api = HTTPServer(("127.0.0.1", 0), MockDeviceApiHandler)
    threading.Thread(target=device_api.serve_forever, daemon=True).start()
    zero_gpu_environment = {
        "SPACES_ZERO_GPU": "true",
        "SPACES_ZERO_DEVICE_API_URL": f"http://127.0.0.1:{device_api.server_port}",
    }
    for hardware, extra_environment in (("CPU", {}), ("ZeroGPU", zero_gpu_environment)):
        print(hardware, flush=True)
        with tempfile.TemporaryDirectory() as home_directory:
            if user:
                shutil.chown(home_directory, user)
            _run_space(space_directory, python, user, Path(home_directory), extra_environment)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3] if sys.argv[3:] else None)
