"""Playwright actions on the Files tab."""

from playwright.sync_api import expect

from tests.ui.browser_actions import choose_option, open_tab


def open_files_tab(page, *analyses):
    """Open the Files tab. If `analyses` are given, check them and uncheck the default one."""
    open_tab(page, "Files", "#files-form select")
    if analyses:
        get_field(page, "entities").uncheck()
    for name in analyses:
        get_field(page, name).check()


def get_field(page, name):
    """Return the locator of the analysis form's control `name`."""
    return page.locator(f"#files-form [name={name}]")


def upload_files(page, *paths):
    """Replace the uploaded files by `paths`. Return the locator of the report of their reading."""
    upload = page.locator("#files-upload")
    report = page.locator("#files-sources")
    if upload.locator(".file-preview").count():
        upload.get_by_role("button", name="Clear").click()
        expect(report).to_be_hidden()
    upload.locator("input").set_input_files(paths)
    expect(report).to_be_visible()
    return report


def upload_text(page, path, content):
    """Write `content` to `path`, and upload it as `upload_files` does."""
    path.write_text(content, encoding="utf-8")
    return upload_files(page, path)


def analyze_text(page, path, content):
    """Upload `content` as `path`, and analyze it. Return the locator of the summaries."""
    upload_text(page, path, content)
    page.locator("#files-go").click()
    summary = page.locator("#files-summary")
    expect(summary).to_contain_text(path.name)
    return summary


def download_file(page, button):
    """Click `button`, and return the download that it starts."""
    with page.expect_download() as download:
        button.click()
    return download.value


def download_results(page, format_name):
    """Download the results in the format `format_name`, and return the file's path."""
    choose_option(page, "files-suffix", format_name)
    return download_file(page, page.locator("#files-download")).path()


def click_button(page, element_id, name):
    """Click the first button in the element `element_id` whose name contains `name`."""
    page.locator(f"#{element_id}").get_by_role("button", name=name).first.click()
