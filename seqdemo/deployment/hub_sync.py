"""Synchronization of the user's models with a private Hub repository, for ephemeral disks."""

import logging
import tempfile
import threading
import time
from pathlib import Path

from huggingface_hub import HfApi

from seqdemo.errors import Message, UserError
from seqdemo.models.hub import wrap_hub_errors
from seqdemo.models.registry import is_registered, list_user_models
from seqdemo.models.serialization import CARD_FILENAME
from seqdemo.workspace.user_models import import_model_archive, write_model_archive

log = logging.getLogger(__name__)

_POLL_INTERVAL_SECONDS = 5
_RETRY_INTERVAL_SECONDS = 60


class HubSync:
    """Restores the user's models from a repository, then uploads each local change.

    Attributes:
        repository: The repository's `OWNER/NAME`.
        error_message: The `Message` of the last synchronization if it failed, otherwise "".
    """

    def __init__(self, repository: str) -> None:
        self.repository = repository
        self.error_message = ""
        self._api = HfApi()
        # The local version of each model that the repository has. None until they are restored.
        self._synced_versions: dict[str, int] | None = None
        # The error of each archive that could not be imported. It is never replaced or deleted.
        self._restore_errors: dict[str, UserError] = {}

    def start(self) -> None:
        """Restore the models, then keep synchronizing in a background thread."""
        self.synchronize()
        threading.Thread(target=self._synchronize_forever, daemon=True).start()

    def synchronize(self) -> None:
        """Synchronize once. A failure is logged and stored in `error_message`, not raised."""
        try:
            with wrap_hub_errors(Message("deployment.model_sync", repository=self.repository)):
                if self._synced_versions is None:
                    self._synced_versions = self._restore_models()
                upload_errors = self._upload_changes(self._synced_versions)
            if errors := [*self._restore_errors.values(), *upload_errors]:
                raise errors[0]
            self.error_message = ""
        except UserError as error:
            if error.message != self.error_message:
                log.warning("%s", error)
            self.error_message = error.message

    def _synchronize_forever(self) -> None:
        while True:
            time.sleep(_RETRY_INTERVAL_SECONDS if self.error_message else _POLL_INTERVAL_SECONDS)
            self.synchronize()

    def _restore_models(self) -> dict[str, int]:
        """Import the repository's models that are missing locally, and return their versions."""
        self._api.create_repo(self.repository, private=True, exist_ok=True)
        info = self._api.model_info(self.repository)
        if not info.private:
            raise UserError("deployment.sync_repository_public", repository=self.repository)
        filenames = [file.rfilename for file in info.siblings or []]
        names = [name.removesuffix(".zip") for name in filenames if name.endswith(".zip")]
        missing_names = [name for name in names if not is_registered(name)]
        for name in missing_names:
            archive_path = self._api.hf_hub_download(self.repository, f"{name}.zip")
            try:
                import_model_archive(Path(archive_path), name)
            except UserError as error:
                self._restore_errors[name] = UserError(
                    "workspace.archive_not_restored", name=name, reason=error
                )
        versions = _read_local_versions()
        return {name: version for name, version in versions.items() if name in missing_names}

    def _upload_changes(self, synced_versions: dict[str, int]) -> list[UserError]:
        """Upload changed models, and delete the synchronized ones that were deleted locally.

        Deletion comes last, so that a renamed model is never absent from the repository.

        Returns:
            The error of each damaged model. The other models are uploaded regardless.
        """
        local_versions = _read_local_versions()
        errors = []
        for name, version in local_versions.items():
            if synced_versions.get(name) != version and name not in self._restore_errors:
                try:
                    self._upload_model(name)
                    synced_versions[name] = version
                except UserError as error:
                    errors.append(error)
        if not errors:  # otherwise a deleted name may be the only intact copy of a renamed model
            for name in synced_versions.keys() - local_versions.keys():
                self._api.delete_file(f"{name}.zip", self.repository)
                del synced_versions[name]
        return errors

    def _upload_model(self, name: str) -> None:
        with tempfile.TemporaryDirectory() as temporary_directory:
            path = write_model_archive(name, Path(temporary_directory))
            self._api.upload_file(
                path_or_fileobj=path, path_in_repo=path.name, repo_id=self.repository
            )


def _read_local_versions() -> dict[str, int]:
    """Return the modification time of each user model's card, by model name."""
    return {
        name: (directory / CARD_FILENAME).stat().st_mtime_ns
        for name, directory in list_user_models().items()
    }
