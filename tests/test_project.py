"""Package structure, dependency pins and the wheel."""

import ast
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.markers import Marker
from packaging.requirements import Requirement

from tests.paths import PROJECT_DIRECTORY

# A module may import only the layers before its own.
LAYERS = (
    "paths errors environment progress file_io data i18n models tasks inference evaluation "
    "training workspace deployment ui cli"
).split()
SPACE_ENVIRONMENT = {
    "python_version": "3.12",
    "python_full_version": "3.12.12",
    "sys_platform": "linux",
    "platform_machine": "x86_64",
}


def list_imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_imports_follow_the_layer_order():
    for path in (PROJECT_DIRECTORY / "seqdemo").rglob("*.py"):
        layer = path.relative_to(PROJECT_DIRECTORY / "seqdemo").parts[0].removesuffix(".py")
        for package, *rest in list_imports(path) if not layer.startswith("__") else []:
            assert package != "seqdemo" or LAYERS.index(rest[0]) <= LAYERS.index(layer), path
            assert package not in ("gradio", "plotly") or layer == "ui", path


@pytest.mark.parametrize(
    ("module", "heavy_modules"),
    [
        ("seqdemo.cli.main", ["numpy"]),
        (
            "seqdemo.cli.predict, seqdemo.cli.train, seqdemo.cli.deploy",
            ["torch", "transformers", "gradio", "kiwipiepy", "sklearn"],
        ),
    ],
)
def test_heavy_libraries_load_only_when_needed(module, heavy_modules):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", code], cwd=PROJECT_DIRECTORY, text=True
    ).split()
    assert not set(heavy_modules) & set(loaded)


def read_toml(filename):
    return tomllib.loads((PROJECT_DIRECTORY / filename).read_text(encoding="utf-8"))


def evaluate_marker(marker, environment):
    return not marker or Marker(str(marker)).evaluate(environment)


def read_pins(environment):
    """The versions that requirements.txt installs in `environment`, by package name."""
    pins = {}
    for line in (PROJECT_DIRECTORY / "requirements.txt").read_text(encoding="utf-8").splitlines():
        requirement = Requirement(line)  # rejects `-e .` and hashes, as a Space's builder does
        [specifier] = requirement.specifier
        assert specifier.operator == "==", line
        if evaluate_marker(requirement.marker, environment):
            pins[requirement.name] = specifier.version
    return pins


def resolve_locked_versions(environment):
    """The versions of seqdemo's transitive runtime dependencies in uv.lock, by package name."""
    packages = read_toml("uv.lock")["package"]
    versions, visited, pending = {}, set(), [{"name": "seqdemo"}]
    while pending:
        edge = pending.pop()
        if repr(edge) in visited or not evaluate_marker(edge.get("marker"), environment):
            continue
        visited.add(repr(edge))
        [package] = [
            package
            for package in packages
            if package["name"] == edge["name"] and edge.get("version") in (None, package["version"])
        ]
        versions[package["name"]] = package["version"]
        pending += package.get("dependencies", [])
        for extra in edge.get("extra", []):
            pending += package.get("optional-dependencies", {}).get(extra, [])
    del versions["seqdemo"]
    return versions


@pytest.mark.parametrize("environment", [SPACE_ENVIRONMENT, {}], ids=["space", "local"])
def test_requirements_match_the_lock_and_the_project(environment):
    pins = read_pins(environment)
    assert pins == resolve_locked_versions(environment), "Run `make lock`."
    for requirement in map(Requirement, read_toml("pyproject.toml")["project"]["dependencies"]):
        assert pins[requirement.name] in requirement.specifier, requirement


def test_lock_refers_only_to_pypi():
    for package in read_toml("uv.lock")["package"]:
        if package["name"] != "seqdemo":
            assert package["source"] == {"registry": "https://pypi.org/simple"}
            for file in filter(None, [package.get("sdist"), *package.get("wheels", [])]):
                assert file["url"].startswith("https://files.pythonhosted.org/")


def test_requirements_are_compatible_with_the_space_builder():
    pins = read_pins(SPACE_ENVIRONMENT)
    for requirement in map(Requirement, metadata.requires("gradio")):
        for extra in ("oauth", "mcp"):
            environment = SPACE_ENVIRONMENT | {"extra": extra}
            if requirement.name in pins and evaluate_marker(requirement.marker, environment):
                assert pins[requirement.name] in requirement.specifier, requirement
    front_matter = dict(
        re.findall(
            r"(?m)^(\w+): (.+)$",
            (PROJECT_DIRECTORY / "README.md").read_text("utf-8").split("---")[1],
        )
    )
    assert front_matter["sdk_version"] == pins["gradio"]
    assert len(front_matter["short_description"]) <= 60


def test_wheel_contains_the_assets_and_runs_outside_the_checkout(tmp_path):
    [wheel] = WheelBuilder(str(PROJECT_DIRECTORY)).build(
        directory=str(tmp_path), versions=["standard"]
    )
    zipfile.ZipFile(wheel).extractall(tmp_path)
    wheel_assets = tmp_path / "seqdemo" / "assets"
    sizes = {
        path.relative_to(wheel_assets): path.stat().st_size for path in wheel_assets.rglob("*.*")
    }
    assert set(sizes) == {
        path.relative_to(PROJECT_DIRECTORY / "assets")
        for path in (PROJECT_DIRECTORY / "assets").rglob("*.*")
    }
    assert sum(sizes.values()) < 52_000_000
    code = "import seqdemo.models.registry as r; print(r.find_model_directory('ner-ko'))"
    directory = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert Path(directory.strip()).resolve() == (wheel_assets / "models" / "ner-ko").resolve()
