"""Download of every Hub file that the app needs, for offline use."""

import shutil
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from huggingface_hub import constants

from seqdemo.data.task_spec import MINI_LM, XLM_R
from seqdemo.errors import UserError
from seqdemo.models.card import ComponentConfig
from seqdemo.models.engines.cache import fetch_encoder
from seqdemo.models.hub import WEIGHTS_FILENAME, ModelSource
from seqdemo.models.registry import (
    LANGUAGE_ROUTES,
    list_built_in_models,
    list_user_models,
    load_artifact,
    read_cards,
)
from seqdemo.models.tokenization import get_tokenizer_source, load_tokenizer
from seqdemo.progress import ProgressCallback
from seqdemo.workspace.settings import AppSettings


def list_encoder_components(model_names: Iterable[str]) -> list[ComponentConfig]:
    """Return the models' components that have an encoder. Language routers are skipped."""
    cards = (load_artifact(name).card for name in model_names if name not in LANGUAGE_ROUTES)
    return [
        component for card in cards for component in card.components.values() if component.encoder
    ]


def list_hub_files(components: list[ComponentConfig]) -> dict[ModelSource, list[str]]:
    """Return the names of the files that `components` load, by source."""
    filenames_by_source = defaultdict[ModelSource, set[str]](set)
    for component in components:
        encoder_source = ModelSource(component.encoder, component.revision)
        filenames_by_source[encoder_source] |= {"config.json", WEIGHTS_FILENAME}
        filenames_by_source[get_tokenizer_source(component)].add("tokenizer.json")
    return {source: sorted(filenames) for source, filenames in filenames_by_source.items()}


def download_encoders(
    settings: AppSettings, output_directory: Path | None, progress: ProgressCallback
) -> list[str]:
    """Download the encoders of every model, and the default encoders for training.

    Args:
        settings: Names the public models, which may be on the Hub.
        output_directory: If set, receives a copy that can serve as `HF_HOME` on another machine.
        progress: Receives the progress of the downloads and of the copy.

    Returns:
        The Hub ids of the downloaded repositories.
    """
    user_models = [card.name for card in read_cards(list_user_models())]
    components = list_encoder_components(
        [*list_built_in_models(), *user_models, *settings.public_models]
    )
    components += [ComponentConfig(encoder, "", []) for encoder in (MINI_LM, XLM_R)]
    for component in components:
        fetch_encoder(component, progress)
        load_tokenizer(get_tokenizer_source(component))
    source_names = {source.name for source in list_hub_files(components)}
    source_names |= {name for name in settings.public_models if "/" in name}
    repositories = sorted(name for name in source_names if not Path(name).is_dir())
    if output_directory:
        for index, repository in enumerate(repositories):
            progress("copy", index / len(repositories))
            _copy_cached_repository(repository, output_directory)
    return repositories


def _copy_cached_repository(repository: str, output_directory: Path) -> None:
    """Copy in the Hub cache's layout, but without symlinks, which a USB drive may not support."""
    directory_name = f"models--{repository.replace('/', '--')}"
    source = Path(constants.HF_HUB_CACHE, directory_name)
    destination = output_directory / "hub" / directory_name
    try:
        if source.resolve() != destination.resolve():
            ignore_blobs = shutil.ignore_patterns("blobs")
            shutil.copytree(source, destination, ignore=ignore_blobs, dirs_exist_ok=True)
    except OSError as error:
        raise UserError(
            "deployment.output_not_writable", path=output_directory, detail=str(error)
        ) from error
