"""The stylesheets' custom properties, and the markup that they rely on."""

import re

from seqdemo.data.records import Span, TaggedText
from seqdemo.i18n import get_translator
from seqdemo.inference.record_rendering import render_entities
from seqdemo.inference.rendering import render_table
from seqdemo.paths import ASSETS_DIRECTORY
from seqdemo.ui.theme import create_theme


def test_defined_and_referenced_custom_properties_match():
    theme = create_theme()
    stylesheets = [path.read_text("utf-8") for path in ASSETS_DIRECTORY.glob("*/*.css")]
    css = " ".join([*stylesheets, *map(str, vars(theme).values())])
    defined = set(re.findall(r"(--sq-[\w-]+):", css))
    assert set(re.findall(r"var\((--sq-[\w-]+)", css)) == defined
    assert ':lang(ko) { --sq-drop-prompt: "파일을' in theme.custom_css


def test_only_short_marks_are_kept_on_one_line():
    def is_short(text):
        record = TaggedText(text, [Span(0, len(text), "ORG")])
        return "data-short" in render_entities(record, get_translator("en"))

    assert is_short("European Central Bank")
    assert is_short("한국 과학 기술원")
    assert not is_short("International Bank for Reconstruction")
    assert not is_short("국제 부흥 개발 은행 서울 사무소")


def test_cells_of_versions_have_column_names():
    table = render_table(iter(["Before", "<After>"]), [["a", "b"]], "sq-sides")
    assert '<td data-column="Before">a</td><td data-column="&lt;After&gt;">b</td>' in table
