"""The code in an ONNX export: the script, the package's own modules, and their requirements."""

import ast
import shutil
from importlib import metadata
from pathlib import Path

import regex

from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.models.card import ModelCard
from seqdemo.paths import ASSETS_DIRECTORY, PACKAGE_DIRECTORY, PROJECT_DIRECTORY

SCRIPT_FILENAME = "predict.py"

_ENTRY_MODULE = "seqdemo.deployment.onnx_export.exported_model"
# The copy has another name, so that it never mixes with an installed version.
_RUNTIME_PACKAGE = "model_runtime"
_IMPORT_PATTERN = regex.compile(r"(?m)(?<=^\s*from )seqdemo\b")
_MESSAGES_DIRECTORY = Path("locales", "en", "messages")
_BASE_REQUIREMENTS = ("numpy", "onnxruntime", "tokenizers")
_VENDOR_DIRECTORY_NAME = "vendor"  # the last entry of the script's `sys.path`
_UNUSED_PARTS = {"__pycache__", "tests", "geodata", "carrierdata", "tzdata"}


def write_runtime_files(cards: list[ModelCard], directory: Path) -> None:
    """Write the code that runs the models of `cards` to `directory`."""
    _copy_source(ASSETS_DIRECTORY / "export" / SCRIPT_FILENAME, directory / SCRIPT_FILENAME)
    package_directory = directory / _RUNTIME_PACKAGE
    for path in _find_imported_files(_ENTRY_MODULE):
        _copy_source(path, package_directory / path.relative_to(PACKAGE_DIRECTORY))
    (package_directory / "__init__.py").touch()
    shutil.copy(PROJECT_DIRECTORY / "LICENSE", package_directory)
    shutil.copytree(
        ASSETS_DIRECTORY / _MESSAGES_DIRECTORY, package_directory / "assets" / _MESSAGES_DIRECTORY
    )

    vendored = ["regex"]
    if any(card.pattern_labels or card.routes for card in cards):
        vendored.append("phonenumbers")
    for name in vendored:
        _copy_distribution(name, directory / _VENDOR_DIRECTORY_NAME)
    requirements = [*_BASE_REQUIREMENTS, *vendored]
    if not TASK_SPECS[cards[0].task].has_text_label:  # it also joins wrapped Korean lines
        requirements.append("kiwipiepy")
    lines = (f"{name}>={metadata.version(name)}\n" for name in sorted(requirements))
    (directory / "requirements.txt").write_text("".join(lines), encoding="utf-8")


def _copy_source(path: Path, output_path: Path) -> None:
    output_path.parent.mkdir(parents=True, exist_ok=True)
    source = _IMPORT_PATTERN.sub(_RUNTIME_PACKAGE, path.read_text(encoding="utf-8"))
    output_path.write_text(source, encoding="utf-8")


def _find_imported_files(entry_module: str) -> set[Path]:
    """Return the package's files that importing `entry_module` executes, except its `__init__`."""
    paths: set[Path] = set()
    pending_modules = [entry_module]
    while pending_modules:
        package, *parts = pending_modules.pop().split(".")
        if package != "seqdemo" or not parts:
            continue
        stem = PACKAGE_DIRECTORY.joinpath(*parts)
        path = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
        if path in paths or not path.is_file():  # an imported name need not be a module
            continue
        paths.add(path)
        pending_modules.append(".".join([package, *parts[:-1]]))
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ImportFrom):
                pending_modules.append(str(node.module))
                pending_modules += [f"{node.module}.{alias.name}" for alias in node.names]
    return paths


def _copy_distribution(name: str, output_directory: Path) -> None:
    """Copy an installed library and its license, so that the script runs where it is missing."""
    for file in metadata.files(name) or []:
        if _UNUSED_PARTS.isdisjoint(file.parts):
            output_path = output_directory / file
            output_path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file.locate(), output_path)
