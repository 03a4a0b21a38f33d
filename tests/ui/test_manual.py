"""Runs the manual's commands and examples, with small files and a tiny encoder."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from seqdemo.cli import main
from seqdemo.data.labels import rename_labels
from seqdemo.data.records import ClassifiedText, Span, TaggedText
from seqdemo.data.task_spec import MINI_LM
from seqdemo.deployment import offline
from seqdemo.training.jobs import plans
from seqdemo.workspace.settings import load_settings
from tests.files import write_records
from tests.paths import PROJECT_DIRECTORY
from tests.samples import SAMPLE_RECORDS

DOCUMENTS = {
    path: path.read_text("utf-8")
    for path in [
        PROJECT_DIRECTORY / "README.md",
        *sorted((PROJECT_DIRECTORY / "docs").glob("*.md")),
    ]
}
DOCUMENTED_URL = "http://127.0.0.1:7860"


def find_code_blocks(language):
    return [
        body
        for text in DOCUMENTS.values()
        for block_language, body in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", text)
        if block_language == language
    ]


def find_command_lines(prefix):
    lines = (line for body in find_code_blocks("") for line in body.splitlines())
    return [line for line in lines if line.startswith(prefix)]


def find_options(text):
    return set(re.findall(r"(?<![\w-])--[a-z][\w-]+", text))


@pytest.fixture
def tiny_bases(monkeypatch, encoder, tiny_models):
    """Replace the base models that commands train from or download with tiny ones."""
    load_base = plans.load_base
    replacements = {"ner-ko": tiny_models["ner"], "ner-en": tiny_models["ner"], MINI_LM: encoder}
    monkeypatch.setattr(
        plans, "load_base", lambda base, records: load_base(replacements.get(base, base), records)
    )
    monkeypatch.setattr(offline, "list_encoder_components", lambda names: [])
    for constant_name in ("MINI_LM", "XLM_R"):
        monkeypatch.setattr(offline, constant_name, encoder)


def test_documented_commands_succeed(tmp_path, home, monkeypatch, tiny_bases, capsys):
    monkeypatch.chdir(tmp_path)
    topics = rename_labels(SAMPLE_RECORDS["classify"], {"music": "business", "sport": "health"})
    records_by_filename = dict.fromkeys(["news.csv", "reviews.csv", "labelled.csv"], topics) | {
        "test.csv": [*topics, ClassifiedText("Oil", "biz")],
        "clinic.xlsx": SAMPLE_RECORDS["ner"],
        "corrections.jsonl": [TaggedText("Zed", [Span(0, 3, "PER")])],
    }
    for filename, records in records_by_filename.items():
        write_records(records, tmp_path / filename)
    (tmp_path / "aliases.csv").write_text("variant,name\nAnnie,Ann\n")
    (tmp_path / "products.txt").write_text("Galaxy Buds\n")
    commands = [
        shlex.split(line)[1:]
        for line in find_command_lines("seqdemo ")
        if not re.search(r"\[|NAME|MODEL", line)  # usage lines have placeholders
    ]
    assert len(commands) > 10
    # Training runs first, as other commands use the trained models.
    for command in sorted(commands, key=lambda command: command[0] != "train"):
        if "--name" in command:
            model_name = command[command.index("--name") + 1]
            shutil.rmtree(home / "models" / model_name, ignore_errors=True)
        assert main.main(command) == 0, (command, capsys.readouterr().err)


def test_documented_options_exist(capsys):
    known_options = set()
    for command in {line.split()[1] for line in find_command_lines("seqdemo ")}:
        with pytest.raises(SystemExit):
            main.main([command, "--help"])
        known_options |= find_options(capsys.readouterr().out)
    for path, text in DOCUMENTS.items():
        # These lines describe other programs.
        seqdemo_text = re.sub(
            r"(?m)^.*(benchmarks|accelerate launch|docker |`--plain).*$", "", text
        )
        assert find_options(seqdemo_text) - known_options == set(), path


def test_documented_make_targets_recipes_and_benchmarks_exist():
    """They are not run, as they install or train for minutes or hours."""
    for line in find_command_lines("make "):
        subprocess.run(["make", "--dry-run", line.split()[1]], cwd=PROJECT_DIRECTORY, check=True)
    text = "".join(DOCUMENTS.values())
    for package, module in re.findall(r"\b(benchmarks|recipes)[./](\w+)(?:\.py)? DATA", text):
        path = PROJECT_DIRECTORY / package / module
        assert path.with_suffix(".py").exists() or (path / "__main__.py").exists()
    [line] = find_command_lines("python -m recipes")
    usage = subprocess.check_output(
        [sys.executable, "-m", "recipes", "-h"], cwd=PROJECT_DIRECTORY, text=True
    )
    assert set(line.split()[5:]) == set(re.search("{(.+?)}", usage)[1].split(","))


def test_python_and_curl_examples_run(url):
    for code in find_code_blocks("python"):
        exec(code.replace(DOCUMENTED_URL, url), {})
    for script in find_code_blocks("sh"):
        command = ["sh", "-ec", script.replace(DOCUMENTED_URL, url)]
        assert re.search('"text": ?"Oslo"', subprocess.check_output(command, text=True))


def test_settings_example_loads(tmp_path, tiny_models, home):
    shutil.copytree(tiny_models["classify"], home / "models" / "reviews")
    [settings_text] = find_code_blocks("toml")
    (tmp_path / "logo.svg").write_text("<svg/>")
    (tmp_path / "seqdemo.toml").write_text(settings_text)
    assert load_settings(tmp_path / "seqdemo.toml").get_tab_models("headlines")[0] == "reviews"


def find_anchors(path):
    headings = re.findall(r"(?m)^#+ (.+)", path.read_text("utf-8"))
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_relative_links_resolve():
    for path, text in DOCUMENTS.items():
        for relative_path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = path.parent / relative_path if relative_path else path
            assert target.exists(), (path, relative_path)
            if anchor:
                assert anchor in find_anchors(target), (path, anchor)
