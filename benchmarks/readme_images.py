"""Remake the README's screenshot and animation: python -m benchmarks.readme_images

The images are in docs/, so that neither the wheel nor a deployed Space contains them.
"""

import io
import os
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page

from benchmarks.harness import find_free_port, open_browser_page, run_server, wait_for_server
from tests.ui.browser_actions import DOWNLOAD_TIMEOUT_MS, select_text, submit_texts

_OUTPUT_DIRECTORY = Path(__file__).parents[1] / "docs"
_SETTLE_MS = 800  # for late updates and transitions
_NEW_TYPE = "System"
# The English steps of docs/demo.md: each sentence, and the name that the model misses in it.
_CORRECTIONS = {
    "Did you check blue heron for the report?": "blue heron",
    "Dana says that red falcon is down again.": "red falcon",
}
_TEST_SENTENCE = "Log the invoices in green otter, not in blue heron."


def _capture_frame(page: Page) -> Image.Image:
    page.wait_for_timeout(_SETTLE_MS)
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def _save_screenshot(page: Page) -> None:
    page.set_viewport_size({"width": 1440, "height": 745})
    page.locator("[data-part=keywords] li").first.wait_for()
    _capture_frame(page).save(_OUTPUT_DIRECTORY / "screenshot.png", optimize=True)


def _save_teaching_animation(page: Page) -> None:
    page.set_viewport_size({"width": 1100, "height": 760})
    page.get_by_role("tab", name="Entities").click()
    frames: list[tuple[Image.Image, int]] = []  # with each one's duration in milliseconds
    for sentence, name in _CORRECTIONS.items():
        answer = submit_texts(page, "entities", sentence)
        answer.get_by_text(name).wait_for()
        frames.append((_capture_frame(page), 1400))
        select_text(page, name)
        page.locator(".sq-editor [name=new]").fill(_NEW_TYPE)
        frames.append((_capture_frame(page), 1600))
        page.keyboard.press("Enter")
        answer.locator("mark", has_text=_NEW_TYPE).wait_for()
        frames.append((_capture_frame(page), 1200))
    page.locator("#entities-teach").hover()
    frames.append((_capture_frame(page), 1200))
    page.locator("#entities-teach").click()
    page.locator("#tab-entities .sq-active-model").wait_for()
    answer = submit_texts(page, "entities", _TEST_SENTENCE)
    answer.locator("mark", has_text="green otter").wait_for()
    page.evaluate("scrollTo(0, 0)")
    frames.append((_capture_frame(page), 4000))
    images, durations = zip(*frames, strict=True)
    path = _OUTPUT_DIRECTORY / "teaching.gif"
    images[0].save(path, save_all=True, append_images=images[1:], duration=durations, loop=0)


def main() -> None:
    """Start the app with an empty home directory, and record it."""
    port = find_free_port()
    with tempfile.TemporaryDirectory() as home_directory:
        os.environ["SEQDEMO_HOME"] = home_directory
        with run_server(port) as server, open_browser_page() as page:
            wait_for_server(port, server)
            page.set_default_timeout(DOWNLOAD_TIMEOUT_MS)
            page.goto(f"http://127.0.0.1:{port}")
            _save_screenshot(page)
            _save_teaching_animation(page)


if __name__ == "__main__":
    main()
