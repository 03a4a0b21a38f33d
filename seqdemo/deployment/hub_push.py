"""Upload of a user's model to the Hub, in seqdemo's format and in that of transformers."""

import json
from pathlib import Path

from huggingface_hub import HfApi

from seqdemo.deployment.export_checks import UnsupportedExportError
from seqdemo.errors import Message, UserError
from seqdemo.models.hub import wrap_hub_errors
from seqdemo.models.registry import ORIGINAL_MODEL_KEY
from seqdemo.models.serialization import CARD_FILENAME, read_card
from seqdemo.workspace.model_readme import SEQDEMO_USAGE
from seqdemo.workspace.user_models import stage_for_sharing


def push_model(name: str, repository: str, private: bool = True, token: str | None = None) -> str:
    """Upload a user model to a new or empty Hub repository, whose id then loads the model.

    transformers or sentence-transformers loads the id too, if the model has such a form.

    Args:
        name: The model's name.
        repository: `OWNER/NAME`.
        private: Whether the repository must be private.
        token: A token with write access. The default is that of `hf auth login`.

    Returns:
        The repository's URL.
    """
    api = HfApi(token=token)
    with stage_for_sharing(name) as directory:
        operation = Message("workspace.model_upload", model=directory.name)
        with wrap_hub_errors(operation):
            url = api.create_repo(repository, private=private, exist_ok=True)
            info = api.model_info(url.repo_id)
        if {file.rfilename for file in info.siblings or []} - {".gitattributes"}:
            raise UserError("workspace.repository_not_empty", repository=repository)
        if private and not info.private:
            raise UserError("workspace.repository_public", repository=repository)
        _add_transformers_files(name, directory)
        with wrap_hub_errors(operation):
            api.upload_folder(repo_id=url.repo_id, folder_path=directory)
    return str(url)


def _add_transformers_files(name: str, directory: Path) -> None:
    """Add the export of the model `name` to its staged `directory`, unless it has no such form."""
    # Deferred, as they import torch.
    from seqdemo.deployment.transformers_export.report import build_export_readme
    from seqdemo.deployment.transformers_export.workflow import export_transformers

    export_directory = directory / "export"
    try:
        report = export_transformers(name, export_directory)
    except UnsupportedExportError:
        return
    for path in list(export_directory.iterdir()):
        path.replace(directory / path.name)
    export_directory.rmdir()
    readme = build_export_readme(read_card(directory), report, SEQDEMO_USAGE)
    (directory / "README.md").write_text(readme, encoding="utf-8")
    config_path = directory / "config.json"
    config = json.loads(config_path.read_bytes()) | {ORIGINAL_MODEL_KEY: CARD_FILENAME}
    config_path.write_text(json.dumps(config, indent=2), encoding="utf-8")
