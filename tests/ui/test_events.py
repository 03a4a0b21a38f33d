"""Translation of errors and notices for the page."""

import errno
from contextlib import closing
from pathlib import Path

import gradio as gr
from playwright.sync_api import expect

from seqdemo.errors import Message, UserError
from seqdemo.i18n import get_translator
from seqdemo.ui.auth import AccessPolicy
from seqdemo.ui.events import EventBinder, localize_message
from seqdemo.ui.gradio_compat import get_upload_directory
from seqdemo.ui.page import Page
from seqdemo.workspace.settings import AppSettings
from tests.ui.conftest import find_free_port

ENGLISH = get_translator("en")
KOREAN = get_translator("ko")


def test_coded_messages_are_translated():
    error = UserError("ui.too_many_lines", count=1200, limit=50)
    assert localize_message(error, ENGLISH) == str(error)
    assert localize_message(error, KOREAN).startswith("1,200줄로 한도인 50줄을")
    assert localize_message(error.message, KOREAN) == localize_message(error, KOREAN)


def test_plain_text_is_unchanged():
    text = f"Use --map for {get_upload_directory()}/abc/rows.csv."
    assert localize_message(text, KOREAN) == text


def test_only_temporary_paths_are_shortened(home):
    upload_message = Message("core.damaged_file", path=get_upload_directory() / "abc" / "a.csv")
    assert localize_message(upload_message, ENGLISH).startswith("a.csv is")
    for directory in (Path("/srv"), home):
        other_message = Message("core.damaged_file", path=directory / "models" / "card.json")
        assert localize_message(other_message, ENGLISH) == other_message


def test_os_errors_are_translated():
    path = get_upload_directory() / "abc" / "a.csv"
    file_error = OSError(errno.ENOSPC, "No space left", str(path))
    assert localize_message(file_error, KOREAN).startswith("a.csv 파일을 읽거나 쓸 수 없습니다(No")
    assert localize_message(OSError("broken pipe"), KOREAN).startswith("시스템 오류로")


def test_error_is_removed_with_its_cause(browser):
    """A changed input removes an action's error, and a successful refresh removes its own."""
    failures = [UserError("ui.training_file_required")]

    def refresh(context):
        if failures:
            raise failures.pop()
        return {}

    def submit(context):
        raise UserError("ui.invalid_integer", value=context[textbox], setting="<b>x</b>")

    with gr.Blocks(analytics_enabled=False) as blocks:
        page = Page(AccessPolicy(False, AppSettings()))
        page.language.render()
        textbox = gr.Textbox(label="Value")
        binder = EventBinder(page, "form")
        binder.bind(gr.Button("Submit").click, submit, [textbox])
        binder.bind(gr.Button("Refresh").click, refresh, user_initiated=False)
    blocks.launch(server_port=find_free_port(), prevent_thread_lock=True, quiet=True)
    with closing(blocks), browser.new_page() as browser_page:
        browser_page.goto(blocks.local_url)
        note = browser_page.locator("#form-note")
        browser_page.get_by_role("button", name="Refresh").click()
        expect(note).to_contain_text("Choose a training file")
        browser_page.get_by_role("button", name="Refresh").click()
        expect(note).to_be_hidden()
        browser_page.get_by_role("button", name="Submit").click()
        expect(note).to_contain_text("for <b>x</b>: expected an integer")
        browser_page.get_by_text("한국어").click()
        expect(note).to_contain_text("<b>x</b> 값")
        browser_page.get_by_label("Value").fill("3")
        expect(note).to_be_hidden()
