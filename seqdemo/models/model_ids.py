"""Stable ids of the user's models, which survive a rename and are never reused.

A card stores its model's id. Reading never writes, so a model whose card has no id (formats 1 to 5)
and a manual copy of a model's directory get a deterministic, derived id.
"""

import hashlib
import json
import secrets
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import regex

from seqdemo.errors import UserError
from seqdemo.models.card import ModelCard
from seqdemo.models.serialization import (
    CARD_FILENAME,
    list_model_directories,
    read_card,
    write_card,
)

REFERENCE_PREFIX = "id:"

_ID_PATTERN = regex.compile(r"[0-9a-f-]{1,64}")
_MAX_CACHED_IDENTITIES = 4096


class ModelIdentity(NamedTuple):
    """The fields of a card that identify its model."""

    id: str
    name: str
    run_id: str

    def apply_to(self, card: ModelCard) -> ModelCard:
        """Return a copy of `card` with this identity."""
        return replace(card, id=self.id, name=self.name, run_id=self.run_id)


def create_model_id() -> str:
    """Return a random id for a new model."""
    return secrets.token_hex(12)


def derive_model_id(name: str, origin: str = "") -> str:
    """Return a deterministic id, as `HASH(name)-HASH(origin)`. A random id has no hyphen."""
    return f"{_hash_text(name)}-{_hash_text(origin)}"


def format_reference(model_id: str) -> str:
    """Return the reference of the user model with `model_id`."""
    return f"{REFERENCE_PREFIX}{model_id}"


def build_identity(stored_id: str, name: str, run_id: str) -> ModelIdentity:
    """Return the identity for a card's fields. An empty or malformed `stored_id` is derived."""
    model_id = stored_id if _ID_PATTERN.fullmatch(stored_id) else derive_model_id(name, run_id)
    return ModelIdentity(model_id, name, run_id)


def read_identities(models_directory: Path) -> dict[str, ModelIdentity]:
    """Return the identity of each model in `models_directory`, by name. The ids are unique.

    A model has the name of its directory. Of several directories with one id, the original keeps
    it: the one with the name in the card, or else the one whose card is the oldest.
    """
    directories = list_model_directories(models_directory)
    stored = {name: _read_stored_identity(directory) for name, directory in directories.items()}
    names_by_id = defaultdict(list)
    for name, identity in stored.items():
        names_by_id[identity.id].append(name)

    def rank_as_original(name: str) -> tuple[bool, int, int]:
        stat = (directories[name] / CARD_FILENAME).stat()  # a copy may preserve st_mtime
        return name != stored[name].name, stat.st_mtime_ns, stat.st_ctime_ns

    identities = {name: identity._replace(name=name) for name, identity in stored.items()}
    for model_id, names in names_by_id.items():
        if len(names) > 1:
            for name in sorted(names, key=rank_as_original)[1:]:
                identities[name] = ModelIdentity(derive_model_id(name, model_id), name, "")
    return identities


def write_identity(identity: ModelIdentity, directory: Path) -> None:
    """Store `identity` in the card in `directory`. An unreadable card is left unchanged."""
    with suppress(UserError):
        write_card(identity.apply_to(read_card(directory)), directory)


def persist_ids_of_copies(models_directory: Path) -> None:
    """Store the id of each manual copy, which would inherit that of its original once it moves."""
    for name, identity in read_identities(models_directory).items():
        if identity.id != _read_stored_identity(models_directory / name).id:
            write_identity(identity, models_directory / name)


def find_id_by_legacy_name(name: str, ids_by_name: Mapping[str, str]) -> str | None:
    """Return the id of the model that was called `name` before models had ids.

    A derived id starts with the hash of that name, so it matches after a rename too. A model with
    a random id is newer than the data that holds `name`, and never matches.
    """
    prefix = f"{_hash_text(name)}-"
    current_id = ids_by_name.get(name, "")
    matches = [model_id for model_id in ids_by_name.values() if model_id.startswith(prefix)]
    if current_id in matches or ("-" in current_id and not matches):
        return current_id
    return matches[0] if matches else None


def _read_stored_identity(directory: Path) -> ModelIdentity:
    """Return the identity in the card in `directory`, even if its other fields are invalid."""
    path = directory / CARD_FILENAME
    try:
        stat = path.stat()
        return _parse_identity(path, (stat.st_ino, stat.st_mtime_ns, stat.st_size))
    except (OSError, ValueError, LookupError, TypeError):
        return build_identity("", directory.name, "")


@lru_cache(maxsize=_MAX_CACHED_IDENTITIES)
def _parse_identity(path: Path, version: tuple[int, ...]) -> ModelIdentity:
    """`version` is only part of the cache key, so that a modified card is parsed again."""
    fields = json.loads(path.read_bytes())
    name = str(fields["name"])
    return build_identity(str(fields.get("id", "")), name, str(fields.get("run", "")))


def _hash_text(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:12]
