"""Packaging of the app as a Hugging Face Space, and its upload."""

import json
import os
import shutil
import tempfile
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import regex
import tomlkit
from huggingface_hub import HfApi, SpaceHardware

from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.deployment.hub_access import HubAccess, check_hub_access
from seqdemo.deployment.offline import list_encoder_components
from seqdemo.environment import get_password
from seqdemo.errors import Message, UserError
from seqdemo.models.card import ComponentConfig
from seqdemo.models.hub import wrap_hub_errors
from seqdemo.models.redaction import redact_artifact
from seqdemo.models.registry import is_registered, list_user_models, load_artifact
from seqdemo.models.serialization import write_artifact
from seqdemo.paths import ASSETS_DIRECTORY, PACKAGE_DIRECTORY, PROJECT_DIRECTORY
from seqdemo.workspace.settings import SETTINGS_FILENAME, AppSettings

# Holds the Space's token for private repositories. The user's login is never uploaded.
TOKEN_VARIABLE = "SEQDEMO_HUB_TOKEN"

# An update deletes the Space's files that match these patterns and are not uploaded again.
_DELETE_PATTERNS = ["seqdemo/*", "assets/*", "logo.*"]


def add_default_models(settings: AppSettings, model_names: list[str]) -> AppSettings:
    """Return `settings` with each of `model_names` moved to the front of its tab's models."""
    for name in reversed(model_names):
        tab = TASK_SPECS[load_artifact(name).card.task].tab
        tab_models = list(dict.fromkeys([name, *settings.get_tab_models(tab)]))
        settings = replace(settings, models=settings.models | {tab: tab_models})
    return settings


def write_space_files(settings: AppSettings, output_directory: Path) -> HubAccess:
    """Write the code, assets, public user models, settings and README of a Space.

    Returns:
        The Hub repositories that the Space will download from.

    Raises:
        UserError: `output_directory` is not empty, or a public model needs a local directory.
    """
    if output_directory.exists() and (
        output_directory.is_file() or any(output_directory.iterdir())
    ):
        raise UserError("deployment.output_not_empty", path=output_directory)
    components = list_encoder_components(settings.public_models)
    if "headlines" in settings.analysis_tabs:  # typed topics use this encoder
        components.append(load_artifact("similarity").card.components["score"])
    _check_no_local_sources(settings.public_models, components)
    hub_models = [name for name in settings.public_models if not is_registered(name)]
    hub_access = check_hub_access(components, hub_models)

    ignore = shutil.ignore_patterns("__pycache__", "assets", "project", ".*")
    shutil.copytree(PACKAGE_DIRECTORY, output_directory / "seqdemo", ignore=ignore)
    shutil.copytree(ASSETS_DIRECTORY, output_directory / "assets", ignore=ignore)
    for filename in ("app.py", "requirements.txt", "LICENSE"):
        shutil.copy(PROJECT_DIRECTORY / filename, output_directory)
    for name in settings.public_models:
        if name in list_user_models():  # it becomes a built-in model of the Space
            artifact = redact_artifact(load_artifact(name))
            card = replace(artifact.card, run_id="")
            write_artifact(replace(artifact, card=card), output_directory / "assets/models" / name)
    _write_settings(settings, output_directory)
    readme = _build_readme(settings.title, hub_access)
    (output_directory / "README.md").write_text(readme, encoding="utf-8")
    return hub_access


def _check_no_local_sources(model_names: list[str], components: list[ComponentConfig]) -> None:
    source_names = [name for name in model_names if not is_registered(name)]
    source_names += [component.encoder for component in components]
    for path in map(Path, source_names):
        if path.is_dir():
            raise UserError("deployment.local_source", path=path)


def _write_settings(settings: AppSettings, output_directory: Path) -> None:
    if settings.logo:
        logo_filename = f"logo{Path(settings.logo).suffix}"
        shutil.copy(settings.logo, output_directory / logo_filename)
        settings = replace(settings, logo=logo_filename)
    document = {key: value for key, value in settings.to_dict().items() if value and key != "warm"}
    (output_directory / SETTINGS_FILENAME).write_text(tomlkit.dumps(document), encoding="utf-8")


def _build_readme(title: str, hub_access: HubAccess) -> str:
    """Return the README, whose YAML front matter configures the Space."""
    front_matter = {
        "title": title,
        "emoji": "🔎",
        "sdk": "gradio",
        "sdk_version": metadata.version("gradio"),
        "python_version": "3.12",
        "app_file": "app.py",
        "short_description": "Korean and English text analysis in a browser",
        "preload_from_hub": [
            f"{source.name} {','.join(filenames)} {source.revision or ''}".strip()
            for source, filenames in hub_access.public_files.items()
        ],
    }
    yaml_text = "".join(
        f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in front_matter.items()
    )
    return (
        f"---\n{yaml_text}---\n\nGenerated by `seqdemo deploy`, which replaces these files when it "
        "is run again. Each model's card, on the Models tab, states its license and credits its "
        "data.\n"
    )


def check_space_id(space_id: str) -> None:
    """Raise `UserError` unless `space_id` has the form `OWNER/NAME`."""
    if not regex.fullmatch(r"[\w.\-]+/[\w.\-]+", space_id, regex.ASCII):
        raise UserError("deployment.invalid_space_id", space=space_id)


def deploy_space(space_id: str, settings: AppSettings, public: bool, hardware: str | None) -> str:
    """Create or update a Space, and return its URL.

    Args:
        space_id: `OWNER/NAME`.
        settings: The settings of the deployed app.
        public: The Space's visibility. That of an existing Space must match it.
        hardware: A value of `SpaceHardware`, or None to leave it unchanged.
    """
    space_hardware = _parse_hardware(hardware) if hardware else None
    api = HfApi()
    with tempfile.TemporaryDirectory() as temporary_directory:
        hub_access = write_space_files(settings, Path(temporary_directory))
        secrets = _collect_secrets(settings, hub_access)
        with wrap_hub_errors(Message("deployment.space_upload", space=space_id)):
            url = api.create_repo(
                space_id,
                repo_type="space",
                space_sdk="gradio",
                space_hardware=space_hardware,
                private=not public,
                exist_ok=True,
            )
            _check_existing_space(api, space_id, public)
            if space_hardware:
                api.request_space_hardware(space_id, space_hardware)
            for name, value in secrets.items():
                api.add_space_secret(space_id, name, value)
            api.upload_folder(
                repo_id=space_id,
                repo_type="space",
                folder_path=temporary_directory,
                delete_patterns=_DELETE_PATTERNS,
                commit_message="Deploy seqdemo",
            )
    return str(url)


def _collect_secrets(settings: AppSettings, hub_access: HubAccess) -> dict[str, str]:
    secrets = {}
    if password := get_password():
        secrets["SEQDEMO_PASSWORD"] = password
    token = os.environ.get(TOKEN_VARIABLE, "")
    if settings.repository and not token:
        raise UserError(
            "deployment.missing_token", repository=settings.repository, variable=TOKEN_VARIABLE
        )
    if (repositories := hub_access.restricted_repositories) and not token:
        raise UserError(
            "deployment.missing_read_token", repositories=repositories, variable=TOKEN_VARIABLE
        )
    if settings.repository or repositories:
        secrets["HF_TOKEN"] = token
    return secrets


def _parse_hardware(hardware: str) -> SpaceHardware:
    choices = [member.value for member in SpaceHardware]
    if hardware not in choices:
        raise UserError("deployment.unknown_hardware", hardware=hardware, choices=choices)
    return SpaceHardware(hardware)


def _check_existing_space(api: HfApi, space_id: str, public: bool) -> None:
    info = api.space_info(space_id)
    filenames = {file.rfilename for file in info.siblings or []}
    if SETTINGS_FILENAME not in filenames and filenames - {".gitattributes", "README.md"}:
        raise UserError("deployment.space_in_use", space=space_id)
    if info.private == public:
        if public:
            raise UserError("deployment.space_private", space=space_id)
        raise UserError("deployment.space_public", space=space_id)
