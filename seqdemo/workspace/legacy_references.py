"""Migration of the model names in corrections of format 1 to references."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from seqdemo.environment import get_home_directory
from seqdemo.models.model_ids import (
    derive_model_id,
    find_id_by_legacy_name,
    format_reference,
    read_identities,
)
from seqdemo.models.registry import MODELS_DIRECTORY_NAME, is_built_in
from seqdemo.training.jobs.runs import list_runs


def create_name_resolver(workspace_directory: Path) -> Callable[[str], str]:
    """Return a function from a model name that predates ids to its reference.

    Args:
        workspace_directory: The home directory or a backup. Its models match first, then those of
            the home directory, then the models that its runs have yet to save.
    """

    @cache
    def list_candidate_ids() -> list[dict[str, str]]:
        candidates = []
        for directory in (workspace_directory, get_home_directory()):
            identities = read_identities(directory / MODELS_DIRECTORY_NAME)
            candidates.append({name: identity.id for name, identity in identities.items()})
        jobs = [status.job for status in reversed(list_runs(workspace_directory).values())]
        return [*candidates, {job.name: job.model_id for job in jobs}]

    def resolve_name(name: str) -> str:
        if is_built_in(name) or "/" in name:
            return name
        for ids_by_name in list_candidate_ids():
            if model_id := find_id_by_legacy_name(name, ids_by_name):
                return format_reference(model_id)
        # A deleted model's name becomes a reference too, so that no new model inherits it.
        return name if Path(name).is_dir() else format_reference(derive_model_id(name, "deleted"))

    return cache(resolve_name)
