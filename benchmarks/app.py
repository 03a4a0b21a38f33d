"""Measure the wait for each first result: python -m benchmarks.app [--memory]

Each measurement starts a new process. Run it twice, as the first run fills the cache of graphs.
"""

import argparse
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page

from benchmarks.harness import (
    find_free_port,
    open_browser,
    open_tab,
    post_prediction,
    run_server,
    wait_for_element,
    wait_for_server,
)
from benchmarks.timing import measure_seconds, run_cli
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.models.registry import list_built_in_models, read_cards

_SENTENCES = {
    "en": "Ann Lee moved to Oslo in May.",
    "ko": "정부는 3월부터 서울에서 새 제도를 시행한다.",
}
_RESULT_SELECTORS = {
    "entities": "#entities-answer mark",
    "pos": "#pos-answer .sq-chip",
    "similarity": "#similarity-answer .sq-bars",  # entailment, which may follow the score
    "headlines": "#headlines-answer [data-testid=result]",
}
_MAX_IDLE_CPU_PERCENT = 20
_CLICK_COUNT = 9
_CLICK_INTERVAL_MS = 1000  # for the previous sentence's live update to end
_CLICK_LATENCY_SCRIPT = Path(__file__).with_name("measure_click_latency.js")


def _report_commands() -> None:
    print(f"seqdemo --help: {measure_seconds(run_cli, '--help'):.2f} s")
    for name in ("ner", "pos", "headlines", "similarity"):
        for language, sentence in _SENTENCES.items():
            texts = [sentence, sentence] if name == "similarity" else [sentence]
            seconds = measure_seconds(run_cli, "predict", name, *texts)
            print(f"seqdemo predict {name}, {language}: {seconds:.2f} s")


@contextmanager
def _launch_app(browser: Browser, language: str, tab: str) -> Iterator[tuple[Page, psutil.Popen]]:
    port = find_free_port()
    with run_server(port) as server, browser.new_page(locale=language) as page:
        wait_for_server(port, server)
        page.goto(f"http://127.0.0.1:{port}#tab={tab}")
        yield page, server


def _report_launch(browser: Browser) -> None:
    start_time = time.perf_counter()
    with _launch_app(browser, "en", "overview") as (page, _):
        wait_for_element(page, "#overview-text1")
        print(f"launch to the page: {time.perf_counter() - start_time:.2f} s")
        wait_for_element(page, "#overview-answer [data-part=topic]")
        print(f"launch to its first result: {time.perf_counter() - start_time:.2f} s")


def _wait_until_idle(server: psutil.Popen) -> None:
    """Block until the work of the previous tab, such as an explanation, has ended."""
    while server.cpu_percent(interval=0.3) > _MAX_IDLE_CPU_PERCENT:
        pass


def _report_tabs(browser: Browser, language: str) -> None:
    """Time each tab's example, starting from a tab that loads no model."""
    with _launch_app(browser, language, "files") as (page, server):
        wait_for_element(page, "#files-form select")
        for tab, selector in _RESULT_SELECTORS.items():
            _wait_until_idle(server)
            start_time = time.perf_counter()
            open_tab(page, tab)
            wait_for_element(page, selector)
            print(f"tab {tab}, {language}: {time.perf_counter() - start_time:.2f} s")
        _report_click_latency(page, language)


def _report_click_latency(page: Page, language: str) -> None:
    """Print the median time from a click until a new sentence's entities are rendered."""
    open_tab(page, "entities")
    seconds = []
    for index in range(_CLICK_COUNT):
        page.wait_for_timeout(_CLICK_INTERVAL_MS)
        page.locator("#entities-text1 textarea").fill(f"{_SENTENCES[language]} ({index})")
        seconds.append(page.evaluate(_CLICK_LATENCY_SCRIPT.read_text(encoding="utf-8")))
    print(f"a later sentence, {language}: {1000 * statistics.median(seconds):.0f} ms")


def _report_memory() -> None:
    port = find_free_port()
    with run_server(port) as server:
        wait_for_server(port, server)
        for card in read_cards(list_built_in_models()):
            takes_pairs = TASK_SPECS[card.task].takes_pairs
            texts = list(_SENTENCES.values()) * 101  # enough to load each whole vocabulary
            inputs = [(text, text) for text in texts] if takes_pairs else texts
            post_prediction(port, card.name, inputs)
        print(f"all built-ins: {server.memory_info().rss / 1e9:.2f} GB resident")


def main() -> None:
    """Print the times of the commands, the launch and the tabs, or else the server's memory."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory", action="store_true", help="load every built-in instead")
    if parser.parse_args().memory:
        _report_memory()
        return
    _report_commands()
    with open_browser() as browser:
        for language in _SENTENCES:
            _report_tabs(browser, language)
        _report_launch(browser)


if __name__ == "__main__":
    main()
