"""Loading and validation of the settings file."""

import shutil

import pytest

from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import UserError
from seqdemo.workspace.settings import ANALYSIS_TABS, load_settings
from seqdemo.workspace.user_models import rename_model


@pytest.fixture
def parse_settings(tmp_path):
    def write_and_load(text):
        path = tmp_path / "a.toml"
        path.write_text(text, encoding="utf-8-sig")
        return load_settings(path)

    return write_and_load


def test_every_task_has_a_tab():
    assert {task for tab in ANALYSIS_TABS.values() for task in tab.tasks} == set(TASK_SPECS)


def test_public_models_are_those_of_visible_tabs(parse_settings, tiny_models, home):
    shutil.copytree(tiny_models["ner"], home / "models" / "mine")
    settings = parse_settings(
        'tabs = ["pos", "entities"]\nmodels.entities = ["mine", "ner"]\nmodels.headlines = "x"'
    )
    expected = {"pos", "pos-en", "pos-ko", "pos-ko-content", "mine", "ner", "ner-en", "ner-ko-18"}
    assert set(settings.public_models) == expected


def test_renamed_model_is_omitted_and_reported_with_settings_path(
    parse_settings, tiny_models, home, tmp_path
):
    shutil.copytree(tiny_models["ner"], home / "models" / "내것")
    settings = parse_settings(
        'models.entities = "내것"\nmodels.pos = ["a/b", "./absent", "pos-ko"]'
    )
    assert settings.get_tab_models("entities") == ["내것"]
    assert settings.get_tab_models("pos") == ["a/b", "pos-ko"]
    rename_model("내것", "private")
    assert settings.get_tab_models("entities") == ["ner"]
    assert "private" not in settings.public_models
    assert [message.parameters for message in settings.describe_missing_models()] == [
        {"path": tmp_path / "a.toml", "model": name} for name in ("내것", "./absent")
    ]
    with pytest.raises(UserError, match=r"a\.toml.*내것"):
        settings.check_models_exist()


@pytest.mark.parametrize(
    ("tabs", "expected_visible_tabs", "expected_analysis_tabs"),
    [
        (
            ["pos", "entities", "models"],
            ["pos", "entities", "files", "models"],
            ["pos", "entities"],
        ),
        (["files", "pos"], ["files", "pos"], ["pos"]),
        (["files"], ["files"], list(ANALYSIS_TABS)),
        (["models"], ["models"], []),
        (["overview"], ["overview"], ["headlines", "entities", "pos"]),
        (["overview", "pos"], ["overview", "pos", "files"], ["pos"]),
        (["overview", "similarity"], ["similarity", "files"], ["similarity"]),
    ],
)
def test_files_tab_accompanies_analysis_tabs(
    parse_settings, tabs, expected_visible_tabs, expected_analysis_tabs
):
    settings = parse_settings(f"tabs = {tabs}")
    assert settings.visible_tabs == expected_visible_tabs
    assert settings.analysis_tabs == expected_analysis_tabs
    assert ("ner" in settings.public_models) == ("entities" in expected_analysis_tabs)


def test_values_are_normalized(parse_settings, tmp_path):
    (tmp_path / "logo.svg").write_text("<svg/>")
    settings = parse_settings("logo = 'logo.svg'\ntabs = ['pos', 'pos']\nexamples.pos.One = 'a'")
    assert settings.logo == str((tmp_path / "logo.svg").resolve())
    assert settings.tabs == ["pos"]
    assert settings.examples == {"pos": {"One": ["a"]}}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("titel = 'a'", "'titel' is unknown. Did you mean title?"),
        ("xyz = 'a'", "'xyz' is unknown: expected one of title, tagline"),
        ("path = 'a'", "'path' is unknown"),
        ("title = 3", "title is 3: expected a string"),
        ("warm = 'yes'", "warm is 'yes': expected true or false"),
        ("tabs = ['entity']", "'entity' is unknown. Did you mean entities?"),
        ("tabs = []", "tabs is []: expected a non-empty list"),
        ("models = 'ner'", "models is 'ner': expected a [models] table"),
        ("models.headline = 'a'", "'headline' is unknown. Did you mean headlines?"),
        ("models.pos = [3]", "models.pos is 3: expected a string"),
        ("logo = 'absent.png'", "absent.png"),
        ("logo = 'a.gif'", "a.gif must be at most 500 KB, and end in one of .png"),
        ("examples.pos = 'a'", "examples.pos is 'a': expected a [examples.pos] table of examples"),
        ("examples.pos.One = ['a', 'b']", "'One' in examples.pos needs exactly 1 text"),
        ("examples.similarity.One = 'a'", "'One' in examples.similarity needs a list of 2 texts"),
        ("title = a", "line 1"),
    ],
)
def test_error_names_file_and_invalid_value(parse_settings, text, expected):
    with pytest.raises(UserError, match=r"a\.toml") as raised:
        parse_settings(text)
    assert expected in str(raised.value)
