"""Coded messages: formatting, and agreement between the source and both languages' catalogs."""

import ast
import copy
import pickle
import re
import string
from pathlib import Path

import pytest

from seqdemo.errors import Message, UserError, format_message, load_message_catalog
from seqdemo.i18n import get_translator
from seqdemo.models.hub import DownloadError
from seqdemo.paths import ASSETS_DIRECTORY, PACKAGE_DIRECTORY

HANGUL = re.compile("[가-힣]")
TERMS = load_message_catalog("en", "terms")["cli"].keys()


def load_templates(language):
    paths = (ASSETS_DIRECTORY / "locales" / language / "messages").glob("*.toml")
    return {
        f"{path.stem}.{key}": template
        for path in paths
        if path.stem != "terms"
        for key, template in load_message_catalog(language, path.stem).items()
    }


def get_placeholders(template):
    return {name for _, name, _, _ in string.Formatter().parse(template) if name}


def walk_source():
    for path in PACKAGE_DIRECTORY.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            yield path, node


def test_korean_catalogs_translate_every_code_with_the_same_parameters():
    english, korean = load_templates("en"), load_templates("ko")
    assert korean.keys() == english.keys()
    for code, template in english.items():
        assert get_placeholders(korean[code]) - TERMS == get_placeholders(template) - TERMS, code
        has_prose = re.search(r"[a-z]{3,} [a-z]{3,}", re.sub(r"{.*?}", "", template))
        assert HANGUL.search(korean[code]) or not has_prose, code


def test_interface_strings_exist_in_both_languages():
    english, korean = (get_translator(language).tables["page"] for language in ("en", "ko"))
    assert korean.keys() == english.keys()


def test_source_uses_existing_codes_with_their_parameters():
    templates = load_templates("en")
    for path, node in walk_source():
        name = getattr(getattr(node, "func", None), "id", "")
        if not (name in ("Message", "UserError") or name.endswith("Error")) or not node.args:
            continue
        argument, location = node.args[0], f"{path}:{node.lineno}"
        code = argument.value if isinstance(argument, ast.Constant) else None
        if name in ("Message", "UserError"):
            assert code in templates or not isinstance(argument, ast.Constant), location
        keywords = {keyword.arg for keyword in node.keywords}
        if code in templates and None not in keywords:
            assert get_placeholders(templates[code]) - TERMS <= keywords, location


def test_every_code_is_used():
    literals = {node.value for _, node in walk_source() if isinstance(node, ast.Constant)}
    assert load_templates("en").keys() - literals == set()


def test_nested_messages_paths_and_lists_are_localized():
    reason = Message("core.damaged_file", path=Path("uploads", "a.csv"))
    error = UserError("core.write_failed", path=["x", Path("uploads", "y")], reason=reason)
    text = format_message(error.code, error.parameters, "ko", "page", lambda path: path.name)
    assert text.startswith("x, y 경로에 쓸 수 없습니다(a.csv 파일이")
    assert str(error).startswith(f"x, {Path('uploads', 'y')} cannot be written")


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_errors_survive_copying_between_sessions_and_processes(clone):
    error = DownloadError("a/b", "config.json", Message("core.damaged_file", path="c"))
    cloned = clone(error)
    assert type(cloned) is DownloadError
    assert (str(cloned), cloned.code) == (str(error), error.code)
    assert cloned.parameters["reason"].code == "core.damaged_file"
