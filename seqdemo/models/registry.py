"""Resolve a model name or reference to a built-in or user model, a directory or a Hub repository.

A reference identifies a model across renames. It is `id:...` for a user's model, and the name
itself for a built-in model, a language route, a directory or a Hub id.
"""

import logging
from dataclasses import replace
from functools import cache
from pathlib import Path

import regex

from seqdemo.environment import get_home_directory
from seqdemo.errors import UserError
from seqdemo.models.card import ModelArtifact, ModelCard
from seqdemo.models.encoder import load_encoder_config
from seqdemo.models.encoder_families import has_bert_layers
from seqdemo.models.hub import (
    DownloadError,
    MissingFileError,
    ModelSource,
    check_hub_reachable,
    get_commit_hash,
)
from seqdemo.models.model_ids import (
    REFERENCE_PREFIX,
    ModelIdentity,
    format_reference,
    read_identities,
)
from seqdemo.models.sentence_transformers_model import load_sentence_transformer
from seqdemo.models.serialization import (
    BUILT_IN_DIRECTORY,
    CARD_FILENAME,
    list_model_directories,
    list_model_files,
    read_artifact,
    read_card,
)
from seqdemo.models.transformers_card import UntrainedEncoderError, build_transformers_card

# Model names that select a built-in model by the language of the text.
LANGUAGE_ROUTES = {
    "ner": {"ko": "ner-ko-18", "en": "ner-en"},
    "pos": {"ko": "pos-ko-content", "en": "pos-en"},
}

MODELS_DIRECTORY_NAME = "models"
MAX_NAME_LENGTH = 64
# In the config.json of a pushed model, whose repository also has the original.
ORIGINAL_MODEL_KEY = "seqdemo_original"

_MODEL_NAME_PATTERN = regex.compile(rf"\w[\w.\-]{{0,{MAX_NAME_LENGTH - 1}}}(?<!\.)")
_OWNERLESS_ID_PATTERN = regex.compile(
    r"(?!.{97})[a-z\d]+([._-][a-z\d]+)*", regex.IGNORECASE | regex.ASCII
)


def list_built_in_models() -> dict[str, Path]:
    """Return the directory of each built-in model, by name."""
    return list_model_directories(BUILT_IN_DIRECTORY)


def get_models_directory() -> Path:
    """Return the parent directory of the user's models."""
    return get_home_directory() / MODELS_DIRECTORY_NAME


def list_user_models() -> dict[str, Path]:
    """Return the directory of each model in the home directory, by name."""
    return list_model_directories(get_models_directory())


def list_user_identities() -> list[ModelIdentity]:
    """Return the identity of each model in the home directory."""
    return list(read_identities(get_models_directory()).values())


def find_user_identity(name: str) -> ModelIdentity | None:
    """Return the identity of the user's model `name`, if there is one."""
    return read_identities(get_models_directory()).get(name)


def get_model_reference(name_or_reference: str) -> str:
    """Return the reference of a model. A reference or an unknown name is returned unchanged."""
    if name_or_reference.startswith(REFERENCE_PREFIX) or is_built_in(name_or_reference):
        return name_or_reference
    identity = find_user_identity(name_or_reference)
    return format_reference(identity.id) if identity else name_or_reference


def get_model_name(reference: str) -> str | None:
    """Return the current name for `reference`, or None if its user model does not exist.

    A name is returned unchanged.
    """
    if not reference.startswith(REFERENCE_PREFIX):
        return reference
    names = {format_reference(identity.id): identity.name for identity in list_user_identities()}
    return names.get(reference)


def resolve_model_name(name_or_reference: str) -> str:
    """Return the current name of a model. Raises `UserError` if it was deleted."""
    name = get_model_name(name_or_reference)
    if name is None:
        raise UserError("workspace.model_deleted")
    return name


def is_built_in(name: str) -> bool:
    """Return whether `name` is a built-in model or a language route."""
    return name in LANGUAGE_ROUTES or name in list_built_in_models()


def is_registered(name: str) -> bool:
    """Return whether `name` is a built-in or user model, as opposed to a path or a Hub id."""
    return is_built_in(name) or get_model_name(name) in list_user_models()


def is_model_missing(name: str) -> bool:
    """Return whether `name` is neither a model on this machine nor an `OWNER/NAME` on the Hub.

    No request is made, so an `OWNER/NAME` is assumed to exist.
    """
    if is_registered(name) or (name and Path(name).is_dir()):
        return False
    if "/" in name:
        return name.count("/") > 1 or name.startswith(("/", "."))
    if not _OWNERLESS_ID_PATTERN.fullmatch(name):
        return True
    from huggingface_hub import try_to_load_from_cache  # deferred, as it imports the HTTP client

    return not isinstance(try_to_load_from_cache(name, "config.json"), str)


@cache
def log_warning_once(message: str) -> None:
    """Log `message` about a stored file, which is read again on each listing, once per process."""
    logging.getLogger(__name__).warning("%s", message)


def read_cards(directories: dict[str, Path]) -> list[ModelCard]:
    """Read the cards in `directories`, named by their keys. A damaged one is logged and skipped."""
    cards = []
    for name, directory in directories.items():
        try:
            cards.append(replace(read_card(directory), name=name))
        except UserError as error:
            log_warning_once(error.message)
    return cards


def find_model_directory(name_or_reference: str) -> Path | None:
    """Return the directory of a local model in seqdemo's format, or None for any other."""
    name = get_model_name(name_or_reference) or ""
    if directory := list_built_in_models().get(name) or list_user_models().get(name):
        return directory
    return Path(name) if name and Path(name, CARD_FILENAME).is_file() else None


def get_routes(name_or_reference: str) -> dict[str, str]:
    """Return the reference of the model that answers each language, or {} if there is no routing.

    A taught model answers the languages that its card does not route. The built-in model replaces
    a target that has been deleted, or that is on another machine.
    """
    if name_or_reference in LANGUAGE_ROUTES:
        return LANGUAGE_ROUTES[name_or_reference]
    directory = find_model_directory(name_or_reference)
    cards = read_cards({name_or_reference: directory}) if directory else []
    if not cards or not cards[0].routes:
        return {}
    card = cards[0]
    defaults = LANGUAGE_ROUTES.get(card.task, {})
    return dict.fromkeys(defaults, get_model_reference(name_or_reference)) | {
        language: target if is_registered(target) else defaults[language]
        for language, target in card.routes.items()
        if language in defaults
    }


def load_artifact(name_or_reference: str) -> ModelArtifact:
    """Load a model with a trained head, or else a sentence-transformers model.

    Raises:
        UserError: The model does not exist, is damaged, or cannot be downloaded.
        UntrainedEncoderError: The model is neither.
    """
    try:
        return _load_artifact_with_head(name_or_reference)
    except UntrainedEncoderError as error:
        name = str(error.parameters["model"])
        if error.code == "models.no_trained_head" and (artifact := load_sentence_transformer(name)):
            return artifact
        raise


def load_training_base(name: str) -> ModelArtifact | None:
    """Load a model whose head training can continue, or return None to use its encoder alone."""
    try:
        artifact = _load_artifact_with_head(name)
    except UntrainedEncoderError:
        return None
    config = next(iter(artifact.card.components.values()))
    if config.has_weights:
        return artifact
    encoder_config = load_encoder_config(ModelSource(config.encoder, config.revision))
    return artifact if has_bert_layers(encoder_config) else None


def _load_artifact_with_head(name_or_reference: str) -> ModelArtifact:
    """Load a model in seqdemo's or transformers' format, by name, reference, path or Hub id.

    Raises:
        UserError: The model does not exist, is damaged, or cannot be downloaded.
        UntrainedEncoderError: The model has no head that can predict.
    """
    name = resolve_model_name(name_or_reference)
    if directory := find_model_directory(name):
        artifact = read_artifact(directory)
        identity = find_user_identity(name)
        if identity and is_built_in(name) and identity.id != artifact.card.id:
            raise UserError("models.name_of_built_in", model=name, path=list_user_models()[name])
        if not identity or is_built_in(name):
            return artifact
        # The card is outdated if its directory was renamed or copied manually.
        return replace(artifact, card=identity.apply_to(artifact.card))
    if name and Path(name).is_dir():
        return ModelArtifact(build_transformers_card(str(Path(name).resolve())), {})
    return _load_hub_artifact(name) if "/" in name else _load_ownerless_hub_artifact(name)


def _load_ownerless_hub_artifact(name: str) -> ModelArtifact:
    """Load a Hub id such as `bert-base-uncased`. A misspelled built-in fails without a request."""
    import difflib  # deferred, as only an unregistered name needs it

    built_in_names = [*LANGUAGE_ROUTES, *list_built_in_models()]
    unknown_model_error = UserError("models.unknown_model", model=name)
    built_in_matches = difflib.get_close_matches(name.lower(), built_in_names)
    if _OWNERLESS_ID_PATTERN.fullmatch(name) and not built_in_matches:
        try:
            if is_model_missing(name):
                check_hub_reachable(name)
            return ModelArtifact(build_transformers_card(name), {})
        except DownloadError as error:
            unknown_model_error = UserError(
                "workspace.unknown_model_hub_unreachable", model=name, reason=error.reason
            )
        except UserError as error:
            if error.code not in ("models.unknown_hub_model", "models.missing_file"):
                raise
    all_names = [*built_in_names, *list_user_models()]
    if matches := difflib.get_close_matches(name, all_names) or built_in_matches:
        raise UserError("models.misspelled_model", model=name, suggestion=matches[0])
    raise unknown_model_error


def _load_hub_artifact(repository_id: str) -> ModelArtifact:
    try:
        config = load_encoder_config(ModelSource(repository_id))
    except UserError as config_error:
        try:  # a pushed model without a transformers form has a card instead of a config.json
            card_path = ModelSource(repository_id).fetch_file(CARD_FILENAME)
        except UserError:
            raise config_error from None
        return _load_pushed_artifact(repository_id, card_path)
    if ORIGINAL_MODEL_KEY in config:
        try:
            card_path = ModelSource(repository_id).fetch_file(CARD_FILENAME)
        except MissingFileError:
            pass  # a model that was fine-tuned from the transformers form keeps the key
        else:
            return _load_pushed_artifact(repository_id, card_path)
    return ModelArtifact(build_transformers_card(repository_id), {})


def _load_pushed_artifact(repository_id: str, card_path: Path) -> ModelArtifact:
    source = ModelSource(repository_id, get_commit_hash(card_path))
    for filename in list_model_files(read_card(card_path.parent)):
        source.fetch_file(filename)
    return read_artifact(card_path.parent)


def get_new_model_directory(name: str) -> Path:
    """Return the directory for a new user model, without creating it.

    Raises:
        UserError: `name` is invalid or already in use.
    """
    if not _MODEL_NAME_PATTERN.fullmatch(name):
        raise UserError("models.invalid_name", name=name)
    directory = get_models_directory() / name
    if is_built_in(name) or directory.exists():
        raise UserError("models.name_in_use", name=name)
    return directory
