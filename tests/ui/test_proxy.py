"""Sign-in behind an HTTPS proxy, at top level and inside a cross-site frame."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.ui.browser_actions import get_entity_marks, submit_texts
from tests.ui.conftest import launch_chromium
from tests.ui.https_proxy import APP_HOST, HOST_RESOLVER_RULES, HUB_HOST, serve_https_proxy
from tests.ui.in_process_app import serve_entity_model

PASSWORD = "correct 말 battery"
SET_UNPARTITIONED_COOKIE = """() => {
    document.cookie = "third-party=1; SameSite=None; Secure";
    return document.cookie;
}"""


@pytest.fixture(scope="module")
def proxy(tiny_models, tmp_path_factory):
    with (
        serve_entity_model(tiny_models["ner"], password=PASSWORD) as blocks,
        serve_https_proxy(blocks.server_port, tmp_path_factory.mktemp("tls")) as proxy,
    ):
        yield proxy


@pytest.fixture
def context(browser):
    """A browser context that resolves both test hosts."""
    with launch_chromium(
        browser.browser_type,
        f"--host-resolver-rules={HOST_RESOLVER_RULES}",
        "--no-proxy-server",
    ) as mapped_browser:
        yield mapped_browser.new_context(ignore_https_errors=True, locale="en-US")


def submit_password(app, password):
    password_input = app.get_by_label("Owner's password")
    password_input.fill(password)
    password_input.press("Enter")


def start_over_and_sign_out(page, app, model_directory):
    """Run an action that only the owner may run, and then sign out."""
    page.once("dialog", lambda dialog: dialog.accept())
    app.get_by_role("button", name="Start over").click()
    expect(app.get_by_role("button", name="Bring back")).to_be_visible()
    assert not model_directory.exists()
    app.get_by_role("button", name="Sign out").click()
    expect(app.get_by_label("Owner's password")).to_be_visible()
    expect(app.get_by_role("button", name="Start over")).to_be_hidden()
    assert page.context.cookies() == []


@pytest.fixture
def model_directory(home, tiny_models):
    return shutil.copytree(tiny_models["ner"], home / "models" / "mine")


def test_sign_in_behind_https_proxy(proxy, context, model_directory, monkeypatch):
    page = context.new_page()
    page.goto(f"https://{APP_HOST}:{proxy.server_port}/")
    with monkeypatch.context() as patch:
        patch.setattr(proxy, "drops_cookies", True)
        submit_password(page, PASSWORD)
        expect(page.locator("#sign-in")).to_contain_text("did not keep the sign-in cookie")
    submit_password(page, PASSWORD)
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    [cookie] = context.cookies()
    assert cookie["secure"]
    assert cookie["httpOnly"]
    start_over_and_sign_out(page, page, model_directory)


def test_sign_in_and_link_inside_cross_site_frame(proxy, context, model_directory):
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    page = context.new_page()
    cdp_session = context.new_cdp_session(page)
    cdp_session.send("Network.enable")
    cdp_session.send("Network.setCookieControls", {"enableThirdPartyCookieRestriction": True})
    page.goto(f"https://{HUB_HOST}:{proxy.server_port}/")
    frame = page.frame_locator("iframe")
    assert frame.locator("body").evaluate(SET_UNPARTITIONED_COOKIE) == ""
    submit_password(frame, PASSWORD)
    expect(frame.get_by_role("button", name="Sign out")).to_be_visible()
    expect(get_entity_marks(frame)).to_have_text(["Ann", "Oslo"])

    submit_texts(frame, "entities", "민수 saw Rome.")
    expect(get_entity_marks(frame)).to_have_text(["민수", "Rome"])
    frame.get_by_role("button", name="Copy a link").click()
    expect(frame.locator("#entities-export-buttons")).to_contain_text("Copied")
    link = page.evaluate("navigator.clipboard.readText()")
    assert link.startswith(f"https://{APP_HOST}:{proxy.server_port}/#")
    with context.new_page() as top_level_page:
        top_level_page.goto(link)
        expect(get_entity_marks(top_level_page)).to_have_text(["민수", "Rome"])
        # The cookie is partitioned by the top-level site.
        expect(top_level_page.get_by_label("Owner's password")).to_be_visible()

    start_over_and_sign_out(page, frame, model_directory)
