"""The isolation, limits and reuse of the PDF worker."""

import psutil
import pytest

from seqdemo.data.documents import pdf
from seqdemo.errors import UserError
from tests.documents import build_pdf

SMALL_PDF = build_pdf(["Ann sings."])


def list_worker_pids():
    children = psutil.Process().children()
    running = (child for child in children if child.status() != psutil.STATUS_ZOMBIE)
    return [child.pid for child in running if "pdf_worker" in " ".join(child.cmdline())]


def test_worker_is_reused_after_damaged_file_and_replaced_after_exit(read_content):
    pdf._close_idle_workers()
    read_content("a.pdf", SMALL_PDF)
    [pid] = list_worker_pids()
    with pytest.raises(UserError, match="damaged"):
        read_content("b.pdf", b"%PDF-1.7 truncated")
    assert list_worker_pids() == [pid]
    with pdf._acquire_worker() as worker:
        worker.process.kill()
        worker.process.wait()
    assert read_content("a.pdf", SMALL_PDF).text == "Ann sings."


@pytest.mark.parametrize(
    ("limit_name", "code"),
    [
        ("_MAX_MEMORY_BYTES", "documents.pdf_out_of_memory"),
        ("_TIMEOUT_SECONDS", "documents.pdf_timeout"),
    ],
)
def test_exceeded_limit_refuses_only_that_file(read_content, monkeypatch, limit_name, code):
    with monkeypatch.context() as patch, pytest.raises(UserError) as raised:
        patch.setattr(pdf, limit_name, 0)
        patch.setattr(pdf, "_TIMEOUT_SECONDS_PER_PAGE", 0)
        read_content("b.pdf", SMALL_PDF)
    assert raised.value.parameters["message"].code == code
    assert read_content("a.pdf", SMALL_PDF).text == "Ann sings."


def test_crash_is_reported_as_damaged_file(read_content, monkeypatch):
    extract_pages = pdf._Worker.extract_pages

    def crash_after_first_page(worker, request):
        for page in extract_pages(worker, request):
            worker.process.kill()
            yield page

    monkeypatch.setattr(pdf._Worker, "extract_pages", crash_after_first_page)
    with pytest.raises(UserError) as raised:
        read_content("a.pdf", build_pdf(*[["Kim votes in Oslo."] * 50] * 40))
    assert raised.value.parameters["message"].code == "documents.damaged"
