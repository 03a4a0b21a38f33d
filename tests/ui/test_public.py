"""Access control of a public app that has settings, a password and private data."""

import asyncio
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import pytest
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

import seqdemo
from seqdemo.data.records import ClassifiedText
from seqdemo.training.config import TrainingConfig
from seqdemo.training.jobs import plans
from seqdemo.training.jobs.runs import Run, RunStatus
from seqdemo.ui import middleware
from seqdemo.ui.auth import COOKIE_NAME, AccessPolicy
from seqdemo.workspace.corrections import OWNER_CORRECTIONS
from seqdemo.workspace.settings import AppSettings
from tests.files import read_files
from tests.samples import SAMPLE_RECORDS
from tests.ui.browser_actions import open_tab, submit_texts
from tests.ui.conftest import run_app
from tests.ui.file_actions import analyze_text, click_button, get_field, open_files_tab

PASSWORD = "correct 말 battery"
SETTINGS = """
title = "<b>Acme</b>"
logo = "logo.svg"
tabs = ["entities", "headlines", "fine-tune", "models"]
warm = false
[models]
headlines = "published"
[examples.headlines]
Song = "Ann sings"
"""


@pytest.fixture(scope="module")
def public_app(tmp_path_factory, tiny_models, encoder):
    """The URL and home directory. Every private name and text contains "confidential"."""
    home = tmp_path_factory.mktemp("public")
    for name in ("published", "target", "confidential"):
        shutil.copytree(tiny_models["classify"], home / "models" / name)
    (home / "logo.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
    (home / "seqdemo.toml").write_text(SETTINGS)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("SEQDEMO_HOME", str(home))
        OWNER_CORRECTIONS.add(
            "classify", "published", ClassifiedText("confidential words", "music")
        )
        plan = plans.plan_fine_tuning(
            "confidential-run",
            "classify",
            encoder,
            SAMPLE_RECORDS["classify"],
            [],
            [],
            TrainingConfig(),
        )
        Run.create(plan).write_status(RunStatus(plan.job, "stopped", 1))
    variables = {"SEQDEMO_SETTINGS": str(home / "seqdemo.toml"), "SEQDEMO_PASSWORD": PASSWORD}
    with run_app(home, SPACE_ID="someone/demo", **variables) as url:
        yield url, home


def test_low_disk_space_blocks_visitor_uploads(monkeypatch):
    access = AccessPolicy(True, AppSettings(), PASSWORD)
    app = middleware.SecurityMiddleware(PlainTextResponse("accepted"), access)
    owner_headers = {"cookie": f"{COOKIE_NAME}={access.create_session()}"}
    for free_bytes, expected_status in ((10**12, 200), (10**6, 507)):
        monkeypatch.setattr(
            shutil, "disk_usage", lambda path, free=free_bytes: SimpleNamespace(free=free)
        )
        assert TestClient(app).post("/gradio_api/upload").status_code == expected_status
        assert TestClient(app).post("/gradio_api/upload", headers=owner_headers).status_code == 200


def call_all_listeners(client, text, payload):
    """Call each listener with `text` in every text input. Return the config and all responses."""
    config = client.get("/config").json()
    components = {component["id"]: component for component in config["components"]}

    def get_input_value(component):
        if component["type"] in ("textbox", "dropdown"):
            return [text] if component["props"].get("multiselect") else text
        return None if component["type"] == "state" else component["props"].get("value")

    listeners = [listener for listener in config["dependencies"] if listener["backend_fn"]]
    for listener in listeners:
        data = [get_input_value(components[component_id]) for component_id in listener["inputs"]]
        body = {"fn_index": listener["id"], "data": data, "event_data": payload}
        client.post("/gradio_api/queue/join", json=body | {"session_hash": "visitor"})
    responses = ""
    while responses.count('"process_completed"') < len(listeners):
        responses += client.get("/gradio_api/queue/data?session_hash=visitor").text
    return json.dumps(config) + responses


def test_visitor_cannot_read_or_change_owner_data(public_app):
    url, home = public_app
    files_before = read_files(home)
    [run] = (home / "runs").iterdir()
    payload = {"model": "target", "run": run.name, "label": "music", "value": "", "remove": "x"}
    with httpx.Client(base_url=url, timeout=60, cookies={"seqdemo-owner": "guess"}) as visitor:
        for action in ("delete", "aside"):
            responses = call_all_listeners(visitor, "target", payload | {"do": action})
            assert "confidential" not in responses
            assert PASSWORD not in responses
            assert str(home) not in responses
        assert "need a sign-in" in responses
        assert "Visitors can use these models" in responses
        assert visitor.get(f"/gradio_api/file={home}/corrections.json").status_code == 403
        assert visitor.get("/gradio_api/deep_link?session_hash=visitor").status_code == 404
        oversized_file = {"files": ("a.txt", b"a" * 51_000_000)}
        assert visitor.post("/gradio_api/upload", files=oversized_file).status_code == 413
    assert read_files(home) == files_before


def test_visitor_corrections_stay_in_browser(public_app, open_page, tmp_path):
    url, home = public_app
    files_before = read_files(home)
    page = open_page(url)
    expect(page.locator("h1")).to_have_text("<b>Acme</b>")
    expect(page.locator("#masthead img")).to_have_js_property("naturalWidth", 9)
    expect(page.get_by_role("tab")).to_have_text(
        ["Entities", "Headlines", "Files", "Fine-tune", "Models"]
    )
    open_tab(page, "Headlines", "#headlines-answer td")
    expect(page.locator("#headlines-answer td")).to_contain_text(["Ann sings", "music"])
    page.locator("#headlines-answer").get_by_role("button", name="Edit").click()
    page.locator(".sq-editor").get_by_role("button", name="sport").click()
    expect(page.locator("#headlines-teaching")).to_contain_text("in this browser alone")
    page.wait_for_function("JSON.stringify(localStorage).includes('Ann sings')")
    page.reload()
    open_tab(page, "Headlines", "#headlines-corrections td")
    expect(page.locator("#headlines-corrections tbody tr")).to_contain_text(["Ann sings → sport"])
    expect(page.locator("#headlines-teach")).to_be_hidden()
    open_files_tab(page, "topics")
    expect(get_field(page, "topics_model").locator("option")).to_have_text(["published"])
    analyze_text(page, tmp_path / "a.txt", "Kim votes")
    click_button(page, "files-review-steps", "Accept")
    page.wait_for_function("JSON.stringify(localStorage).includes('Kim votes')")
    expect(page.locator("#files-review-send")).to_be_hidden()
    other_page = open_page(url)
    open_tab(other_page, "Headlines", "#headlines-answer td")
    expect(other_page.locator("#headlines-teaching")).to_be_hidden()
    assert read_files(home) == files_before


def test_owner_sign_in_and_sign_out(public_app, open_page):
    url, _ = public_app
    page = open_page(url)
    open_tab(page, "Fine-tune", "#fine-tune-closed p")
    page.get_by_label("Owner's password").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.locator("#sign-in")).to_contain_text("not the password")
    page.get_by_label("Owner's password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("#storage")).to_contain_text("lost when this Space restarts")
    open_tab(page, "Fine-tune", "#run-list td")
    expect(page.locator("#run-list")).to_contain_text("confidential-run")
    [cookie] = page.context.cookies()
    assert cookie["httpOnly"]
    with page.expect_navigation():
        page.get_by_role("button", name="Sign out").click()
    page.context.add_cookies([cookie])
    page.reload()
    open_tab(page, "Fine-tune", "#fine-tune-closed p")
    open_tab(page, "Entities", "#entities-go")
    expect(submit_texts(page, "entities", "Ann is in Oslo.")).to_contain_text("Oslo")


def test_session_requires_password_and_same_origin():
    access = AccessPolicy(True, AppSettings(), "secret")
    with ThreadPoolExecutor(2) as executor:  # Playwright's event loop occupies this thread
        attempts = [
            access.verify_password(b"secre"),
            AccessPolicy(True, AppSettings()).verify_password(b""),
        ]
        assert list(executor.map(asyncio.run, attempts)) == [False, False]
    headers = {"host": "demo.example", "cookie": f"seqdemo-owner={access.create_session()}"}
    assert access.has_owner_rights(headers | {"origin": "http://demo.example"})
    assert not access.has_owner_rights(headers | {"origin": "http://other.example"})
    assert not access.has_owner_rights(headers | {"sec-fetch-site": "same-site"})


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "https://example.org"}, {"Origin": "http://127.0.0.1:1"}, {"Host": "example.org"}],
)
def test_local_app_rejects_cross_site_requests(url, headers):
    body = {"data": ["ner", "Ann", ""]}
    assert (
        httpx.post(f"{url}/gradio_api/call/predict", json=body, headers=headers).status_code == 403
    )
    assert httpx.get(url).headers["X-Frame-Options"] == "SAMEORIGIN"


def test_mcp_tool_returns_json_and_uses_caller_rights(url, tiny_models):
    async def call_tool(headers):
        async with (
            httpx.AsyncClient(headers=headers, timeout=60) as http,
            streamable_http_client(f"{url}/gradio_api/mcp/", http_client=http) as (read, write, _),
            ClientSession(read, write) as session,
        ):
            await session.initialize()
            [tool] = (await session.list_tools()).tools
            result = await session.call_tool(
                tool.name, {"model": tiny_models["classify"], "text": "Ann sings"}
            )
            return result.content[0].text

    with ThreadPoolExecutor(1) as executor:  # Playwright has an event loop in this thread
        record = json.loads(executor.submit(asyncio.run, call_tool({})).result())
        assert record == seqdemo.load(tiny_models["classify"])("Ann sings").to_dict()
        visitor_call = call_tool({"X-Forwarded-For": "203.0.113.9"})
        assert "Visitors can use" in executor.submit(asyncio.run, visitor_call).result()
