"""The Files tab's upload, form, runner and results, without a browser."""

import csv
import gc
import json
import re
import zipfile
from copy import deepcopy
from dataclasses import replace
from types import SimpleNamespace

import gradio as gr
import pyarrow.parquet
import pytest

from seqdemo.data.formats.rows import ReadOptions
from seqdemo.errors import UserError
from seqdemo.i18n import get_translator
from seqdemo.inference.masking.value_types import MASK_TYPES
from seqdemo.inference.mentions.aliases import Aliases
from seqdemo.progress import ignore_progress
from seqdemo.ui.auth import AccessPolicy
from seqdemo.ui.components.document_input import read_uploaded_document
from seqdemo.ui.events import EventContext
from seqdemo.ui.page import MAX_TEXT_CHARACTERS, Page
from seqdemo.ui.tabs.files.analyses import (
    ENTITIES,
    PAIRS,
    RANKING,
    TOPICS,
    AnalysisSelection,
    AnalysisSettings,
)
from seqdemo.ui.tabs.files.form import AnalysisForm
from seqdemo.ui.tabs.files.runner import AnalysisRunner
from seqdemo.ui.tabs.files.tab import FilesTab
from seqdemo.ui.tabs.files.upload import Upload
from seqdemo.workspace.corrections import BrowserCorrectionStore
from seqdemo.workspace.settings import AppSettings

ENGLISH = get_translator("en")
OPTIONS = ReadOptions("ner", labeled=False)


@pytest.fixture
def write_upload(tmp_path, monkeypatch):
    """A function that writes a file where Gradio stores uploads, and returns its path."""
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "uploads"))

    def write_upload(relative_path, content):
        path = tmp_path / "uploads" / relative_path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
        return path

    return write_upload


def create_context(values=None, is_owner=True):
    request = SimpleNamespace(headers={"host": "localhost" if is_owner else "demo.example"})
    return EventContext(values or {}, ENGLISH, {}, request, is_owner, BrowserCorrectionStore())


def run_analyses(paths, selection, is_owner=True, options=OPTIONS):
    access = AccessPolicy(False, AppSettings())
    settings = AnalysisSettings(selection, options)
    runner = AnalysisRunner(access, create_context(is_owner=is_owner), settings)
    return runner.analyze_upload(Upload(paths), Aliases(), ignore_progress)


def test_uploads_of_one_name_are_all_read_and_unreadable_file_is_named(write_upload):
    contents = {"1/a.txt": "Ann left.", "2/a.txt": "Bob left.", "3/<b>.pdf": "no PDF"}
    upload = Upload([write_upload(path, content) for path, content in contents.items()])
    scan = upload.scan_files(OPTIONS, ignore_progress)
    texts = {row.source: row.model_input for row in scan.outcome.read_rows()}
    assert texts == {"a.txt": "Ann left.", "a (2).txt": "Bob left.", "<b>.pdf": None}
    report = scan.render_report(ENGLISH)
    assert "Files read: 2. Could not be read: 1." in report
    assert report.index("&lt;b&gt;.pdf") < report.index("a.txt")
    assert upload.scan_files(OPTIONS, ignore_progress) is scan
    directory = upload.path
    del upload
    gc.collect()
    assert not directory.exists()


def test_several_analyses_give_one_export(write_upload, tiny_models, tmp_path):
    path = write_upload("1/rows.csv", "id,text\n7,Ann sings in Oslo.\n8,Kim votes.")
    models = {ENTITIES: tiny_models["ner"], TOPICS: tiny_models["classify"]}
    results = run_analyses([path], AnalysisSelection(models))
    assert list(results.review_queues) == ["entities", "topics"]
    with results.export(".csv", tmp_path, ENGLISH).open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["id"] for row in rows] == ["7", "8"]
    assert {"entities_spans", "topics_label"} <= rows[0].keys()
    with pytest.raises(UserError) as caught:
        results.export(".conll", tmp_path, ENGLISH)
    assert caught.value.code == "analysis.invalid_export_format"


def test_preview_of_tagged_rows_does_not_repeat_their_text(write_upload, tiny_models):
    path = write_upload("1/rows.csv", "id,story\n7,Ann sings in Oslo.\n8,Kim votes.")
    models = {ENTITIES: tiny_models["ner"], TOPICS: tiny_models["classify"]}
    analyses = run_analyses([path], AnalysisSelection(models)).analyses
    preview = analyses["entities"].render_preview(ENGLISH)
    assert "<h4>The rows</h4>" in preview
    assert "<th>id</th>" in preview
    assert "<th>story</th>" not in preview
    assert "<th>story</th>" in analyses["topics"].render_preview(ENGLISH)


def test_invalid_selections_are_refused(write_upload, tiny_models):
    paths = [write_upload("1/a.txt", "Ann sings.")]
    cases = [
        ({}, True, "files.analysis_required"),
        ({ENTITIES: "ner", PAIRS: "similarity"}, True, "files.pairs_not_combinable"),
        ({ENTITIES: "ner", RANKING: "similarity"}, True, "formats.empty_query"),
        ({ENTITIES: tiny_models["classify"]}, True, "files.wrong_task"),
        ({ENTITIES: tiny_models["ner"]}, False, "ui.model_not_public"),
    ]
    for models, is_owner, expected_code in cases:
        with pytest.raises(UserError) as caught:
            run_analyses(paths, AnalysisSelection(models), is_owner)
        assert caught.value.code == expected_code


def test_error_that_aborts_reading_is_masked(write_upload):
    path = write_upload("1/a.csv", "laura.chen@example.com,note\n1,late")
    selection = AnalysisSelection(mask_types=MASK_TYPES)
    with pytest.raises(UserError) as caught:
        run_analyses([path], selection, options=replace(OPTIONS, text_column="story", header_row=1))
    assert "its columns are '[EMAIL 1]', 'note'" in str(caught.value)


def test_form_offers_only_analyses_of_listed_tabs():
    with gr.Blocks():
        form = AnalysisForm(Page(AccessPolicy(True, AppSettings(tabs=["entities"]))))
    fields = {"mentions": "1", "topics": "1", "entities_model": "*", "entities_typed_model": " a/b"}
    context = create_context({form.component: json.dumps(fields)}, is_owner=False)
    expected = AnalysisSelection({ENTITIES: "a/b"}, counts_mentions=True)
    assert form.read_selection(context) == expected
    markup = form.render_fields(context)[form.component]["markup"]
    assert 'name="mentions"' in markup
    assert 'name="topics"' not in markup


@pytest.fixture
def files_tab(write_upload):
    """A Files tab, and the context of an event after the upload of a short file."""
    with gr.Blocks():
        tab = FilesTab(Page(AccessPolicy(False, AppSettings())), gr.Button().click)
    components = [tab.state, tab.analysis_task.state, tab.form.component, *tab.columns.menus]
    values = {component: deepcopy(component.value) for component in components}
    return tab, create_context(values | {tab.files: [write_upload("1/a.txt", "Ann sings.")]})


def test_results_are_rendered_only_if_page_may_show_any(files_tab):
    tab, context = files_tab
    assert tab.revision in tab._apply_upload(context)  # the session may have been evicted
    assert tab.revision not in tab._apply_controls(context)
    assert tab.revision in tab._analyze_files(context, ignore_progress)
    assert tab.revision in tab._apply_controls(context)
    context.values[tab.files] = None
    assert tab.revision in tab._apply_upload(context)
    assert tab.revision not in tab._apply_controls(context)


def test_time_estimate_waits_for_running_analysis(files_tab):
    tab, context = files_tab
    estimator = tab.time_estimator
    assert estimator.request in tab._apply_upload(context)
    task_state = context[tab.analysis_task.state]
    task_state.active_token = object()
    assert "A few seconds" not in estimator._show_estimates(context)[tab.form.component]["markup"]
    task_state.active_token = None
    assert "A few seconds" in estimator._show_estimates(context)[tab.form.component]["markup"]
    assert estimator.request not in tab._apply_controls(context)


def test_changes_of_unselected_analyses_outdate_nothing_else():
    selection = AnalysisSelection({ENTITIES: "ner", TOPICS: "headlines"}, typed_topics="a, b")
    settings = AnalysisSettings(selection, OPTIONS)
    assert settings.list_changes(settings) == []
    without_topics = replace(settings, selection=AnalysisSelection({ENTITIES: "ner"}))
    assert settings.list_changes(without_topics) == ["changed_analyses"]
    other = AnalysisSettings(replace(selection, typed_topics=""), replace(OPTIONS, sheet="May"))
    assert settings.list_changes(other) == ["changed_model", "changed_columns"]


def test_text_box_takes_only_one_uploaded_document(write_upload, tmp_path):
    path = write_upload("1/a.md", "# Ann left")
    assert read_uploaded_document({"count": "1", "path": str(path)}).text == "Ann left"
    (tmp_path / "other.txt").write_text("Not an upload.")
    cases = [
        ("2", path, "files.single_document_required"),
        ("1", "", "files.upload_failed"),
        ("1", path.parent / ".." / ".." / "other.txt", "files.upload_failed"),
        ("1", write_upload("2/a.csv", "text\nAnn left"), "files.not_a_document"),
        ("1", write_upload("3/a.txt", "a" * (MAX_TEXT_CHARACTERS + 1)), "ui.text_too_long"),
    ]
    for count, other_path, expected_code in cases:
        with pytest.raises(UserError) as caught:
            read_uploaded_document({"count": count, "path": str(other_path)})
        assert caught.value.code == expected_code


def read_export(path):
    """Return the name and content of `path`, including all parts of a workbook."""
    if path.suffix == ".parquet":
        return path.name + str(pyarrow.parquet.read_table(path).to_pylist())
    if path.suffix != ".xlsx":
        return path.name + path.read_text("utf-8")
    with zipfile.ZipFile(path) as archive:
        return path.name + "".join(archive.read(name).decode() for name in archive.namelist())


@pytest.mark.parametrize("has_analyses", [False, True])
def test_no_export_has_masked_value(write_upload, tmp_path, has_analyses):
    content = (
        "contact,text\nlaura.chen@example.com,Laura Chen joined Intel.\n"
        "010-2345-6789,Peter Novak phoned Laura Chen from Intel."
    )
    path = write_upload("1/Laura Chen.csv", content)
    models = {ENTITIES: "ner"} if has_analyses else {}
    selection = AnalysisSelection(models, counts_mentions=has_analyses, mask_types=MASK_TYPES)
    results = run_analyses([path], selection)
    if has_analyses:
        aliases = Aliases()
        aliases.merge(["Intel"], "Intel of Laura Chen")
        results.mentions.apply_aliases(aliases)
        counts = {item.name: item.mention_count for item in results.mentions.get_table().mentions}
        assert counts == {"[PERSON 1]": 2, "[PERSON 2]": 1, "Intel of [PERSON 1]": 2}
    for export_format in results.list_export_formats(ENGLISH):
        export = read_export(results.export(export_format, tmp_path, ENGLISH))
        assert "[PERSON 1]" in export
        assert not re.search("Laura|Chen|Novak|example.com|2345-6789", export), export_format

    results.masking.handle_action({"action": "mask_keep", "placeholder": "[PERSON 2]"})
    results.masking.handle_action({"action": "mask_add", "type": "ID", "mask_value": "Intel"})
    for export_format in results.list_export_formats(ENGLISH):
        export = read_export(results.export(export_format, tmp_path, ENGLISH))
        assert "Novak" in export, export_format
        assert "Intel" not in export, export_format
