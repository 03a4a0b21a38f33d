"""Storage of corrected predictions: the owner's in a file, and a visitor's in the browser."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field

from seqdemo.data.records import ModelInput, Record, get_model_input
from seqdemo.data.stored_json import (
    configure_stored_keys,
    dump_stored,
    parse_stored,
    read_json_and_version,
    write_versioned_json,
)
from seqdemo.data.stored_record import StoredRecord
from seqdemo.environment import get_home_directory
from seqdemo.errors import Message, UserError
from seqdemo.models.home_lock import lock_home_directory
from seqdemo.models.registry import get_model_reference, log_warning_once
from seqdemo.workspace.label_migration import SUCCESSOR_MODELS, convert_labels
from seqdemo.workspace.legacy_references import create_name_resolver

CORRECTIONS_FORMAT_VERSION = 3
CORRECTIONS_FILENAME = "corrections.json"

_MODEL_NAMES_FORMAT_VERSION = 1  # the last with model names instead of references
_OLD_LABELS_FORMAT_VERSION = 2  # the last before the automatic models had shared labels


@dataclass(frozen=True)
class Correction:
    """A prediction that a user corrected.

    Attributes:
        task: A key of `TASK_SPECS`.
        models: The reference of the corrected model, then those of the models that were taught it.
        record: The input with its correct labels.
    """

    __pydantic_config__ = configure_stored_keys()

    task: str
    models: Annotated[list[str], Field(min_length=1)]
    record: StoredRecord

    @property
    def id(self) -> str:
        """A collision-resistant hash of the corrected model's reference and the input."""
        key = json.dumps([self.models[0], get_model_input(self.record)])
        return hashlib.blake2b(key.encode(), digest_size=16).hexdigest()

    def map_models(self, get_reference: Callable[[str], str]) -> Self:
        """Return a copy with `get_reference` applied to each of `models`."""
        return replace(self, models=[get_reference(model) for model in self.models])


@dataclass(frozen=True)
class _CorrectionsFile:
    corrections: list[Correction]


CorrectionsTransform = Callable[[list[Correction]], list[Correction]]


class CorrectionStore(ABC):
    """A list of corrections. A subclass provides the storage."""

    @abstractmethod
    def list_all(self) -> list[Correction]:
        """Return all corrections, oldest first."""

    @abstractmethod
    def update(self, transform: CorrectionsTransform) -> None:
        """Replace the corrections with `transform(corrections)`."""

    def list_for_tasks(self, *tasks: str) -> list[Correction]:
        """Return the corrections of any of `tasks`, oldest first."""
        return [correction for correction in self.list_all() if correction.task in tasks]

    def list_for_model(self, model: str) -> list[Record]:
        """Return the corrected records of `model`.

        They include those that it was already taught, so that further teaching preserves them.
        """
        model = get_model_reference(model)
        return [correction.record for correction in self.list_all() if model in correction.models]

    def find_record(self, model: str, model_input: ModelInput) -> Record | None:
        """Return the corrected record of `model` for `model_input`, if there is one."""
        records = self.list_for_model(model)
        return next((record for record in records if get_model_input(record) == model_input), None)

    def add(self, task: str, model: str, record: Record) -> None:
        """Add a correction of `model`, replacing its earlier one for the same input."""
        model = get_model_reference(model)

        def get_remaining_models(correction: Correction) -> list[str]:
            if get_model_input(correction.record) != get_model_input(record):
                return correction.models
            return [reference for reference in correction.models if reference != model]

        self._reassign_models(get_remaining_models, Correction(task, [model], record))

    def remove(self, correction_id: str) -> None:
        """Remove the correction whose id is `correction_id`."""
        self._reassign_models(
            lambda correction: [] if correction.id == correction_id else correction.models
        )

    def share_with_model(self, model: str, taught_model: str) -> None:
        """Assign the corrections of `model` to `taught_model` too."""
        model = get_model_reference(model)
        taught_model = get_model_reference(taught_model)

        def add_taught_model(correction: Correction) -> list[str]:
            if model not in correction.models:
                return correction.models
            return list(dict.fromkeys([*correction.models, taught_model]))

        self._reassign_models(add_taught_model)

    def replace_model(self, old_reference: str, new_reference: str) -> None:
        """Assign the corrections of `old_reference` to `new_reference` instead."""
        self._reassign_models(
            lambda correction: [
                new_reference if model == old_reference else model for model in correction.models
            ]
        )

    def merge(self, older_corrections: list[Correction]) -> None:
        """Add `older_corrections`. For one model and input, the current correction is kept."""
        if older_corrections:
            self.update(lambda current: _merge_corrections(older_corrections, current))

    def _reassign_models(
        self, get_models: Callable[[Correction], list[str]], *new_corrections: Correction
    ) -> None:
        """Set each correction's models, drop those left with none, and append `new_corrections`."""

        def transform_corrections(corrections: list[Correction]) -> list[Correction]:
            remaining = [
                replace(correction, models=models)
                for correction in corrections
                if (models := get_models(correction))
            ]
            return [*remaining, *new_corrections]

        self.update(transform_corrections)


def _copy_to_successors(corrections: list[Correction]) -> list[Correction]:
    """Return converted copies of the `corrections` that an automatic model may have stored.

    The originals are kept, as the per-language models and those taught from them need their labels.
    """
    return [
        Correction(correction.task, [successor], convert_labels(correction.record))
        for correction in corrections
        if (successor := SUCCESSOR_MODELS.get(correction.models[0]))
    ]


def _merge_corrections(older: list[Correction], newer: list[Correction]) -> list[Correction]:
    newer_by_id = {correction.id: correction for correction in newer}
    corrected = {
        (model, get_model_input(correction.record))
        for correction in newer
        for model in correction.models
    }
    remaining = []
    for correction in older:
        model_input = get_model_input(correction.record)
        models = [model for model in correction.models if (model, model_input) not in corrected]
        duplicate = newer_by_id.get(correction.id)
        if duplicate and duplicate.record == correction.record:
            newer_by_id[correction.id] = replace(duplicate, models=duplicate.models + models)
        elif models:
            remaining.append(replace(correction, models=models))
    return [*remaining, *newer_by_id.values()]


@dataclass(frozen=True)
class FileCorrectionStore(CorrectionStore):
    """Corrections in a JSON file in `directory`, which defaults to the home directory.

    An unreadable file is logged and lists no corrections. It is never overwritten: the next change
    renames a damaged file, and fails for one in a newer format.
    """

    directory: Path | None = None

    @property
    def path(self) -> Path:
        """The JSON file, which may not exist yet."""
        return (self.directory or get_home_directory()) / CORRECTIONS_FILENAME

    def list_all(self) -> list[Correction]:
        try:
            return self._read_file()
        except UserError as error:
            log_warning_once(error.message)
            return []

    def update(self, transform: CorrectionsTransform) -> None:
        with lock_home_directory():
            try:
                corrections = self._read_file()
            except UserError as error:
                if error.code != "core.damaged_file":
                    raise
                self._rename_damaged_file()
                corrections = []
            content = _CorrectionsFile(transform(corrections))
            write_versioned_json(self.path, content, CORRECTIONS_FORMAT_VERSION)

    def rewrite_file(self) -> None:
        """Store the file, if it exists, in the current format."""
        if self.path.exists():
            self.update(list)

    def check_readable(self) -> None:
        """Raise `UserError` if the file is damaged, or has a newer format."""
        self._read_file()

    def list_damaged_files(self) -> list[Path]:
        """Return the damaged files that `update` renamed before it wrote a new one."""
        return sorted(self.path.parent.glob(f"{self.path.stem}-damaged-*.json"))

    def list_nonempty_files(self) -> list[Path]:
        """Return the files that hold corrections, including the unreadable ones."""
        with suppress(UserError):
            if not self._read_file():
                return self.list_damaged_files()
        return [self.path, *self.list_damaged_files()]

    def _read_file(self) -> list[Correction]:
        if not self.path.exists():
            return []
        content, version = read_json_and_version(
            self.path, _CorrectionsFile, CORRECTIONS_FORMAT_VERSION
        )
        corrections = content.corrections
        if version <= _MODEL_NAMES_FORMAT_VERSION:
            resolve_name = create_name_resolver(self.path.parent)
            corrections = [correction.map_models(resolve_name) for correction in corrections]
        if version <= _OLD_LABELS_FORMAT_VERSION:
            corrections = [*corrections, *_copy_to_successors(corrections)]
        return corrections

    def _rename_damaged_file(self) -> None:
        stem = f"{self.path.stem}-damaged-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
        new_path = self.path.rename(self.path.with_stem(stem))
        log_warning_once(Message("workspace.damaged_corrections_kept", path=new_path))


@dataclass
class BrowserCorrectionStore(CorrectionStore):
    """A session's copy of the corrections in a visitor's browser storage.

    Attributes:
        corrections: The current corrections.
        changes: The entries to write to the browser, by storage key. None deletes an entry.
        storage_keys: The key of each loaded entry, by correction id. A new entry's key is its id,
            but earlier versions used a CRC-32.
    """

    corrections: list[Correction] = field(default_factory=list)
    changes: dict[str, dict[str, Any] | None] = field(default_factory=dict)
    storage_keys: dict[str, str] = field(default_factory=dict)

    def load_from_browser(self, entries: list[Any]) -> None:
        """Add the browser's `entries`, each of which has its storage key as `key`.

        An invalid or newer one is skipped, and stays stored.
        """
        resolve_name = create_name_resolver(get_home_directory())
        outdated = []
        for entry in entries:
            with suppress(ValueError, KeyError, TypeError, AttributeError, OSError):
                if entry["format"] > CORRECTIONS_FORMAT_VERSION:
                    continue
                fields = {name: entry[name] for name in entry.keys() - {"format", "saved", "key"}}
                correction = parse_stored(Correction, fields)
                if entry["format"] <= _MODEL_NAMES_FORMAT_VERSION:
                    correction = correction.map_models(resolve_name)
                self.storage_keys[correction.id] = str(entry.get("key", correction.id))
                self.corrections.append(correction)
                has_successor = correction.models[0] in SUCCESSOR_MODELS
                if has_successor and entry["format"] <= _OLD_LABELS_FORMAT_VERSION:
                    outdated.append(correction)
        # The originals are rewritten in the current format, so that they are copied only once.
        self.merge(_copy_to_successors(outdated))
        self._record_changes(outdated)

    def list_all(self) -> list[Correction]:
        return self.corrections

    def update(self, transform: CorrectionsTransform) -> None:
        previous = {correction.id: correction for correction in self.corrections}
        self.corrections = transform(self.corrections)
        removed_ids = previous.keys() - {correction.id for correction in self.corrections}
        self.changes |= dict.fromkeys(map(self._get_storage_key, removed_ids))
        self._record_changes(
            correction
            for correction in self.corrections
            if previous.get(correction.id) != correction
        )

    def _record_changes(self, corrections: Iterable[Correction]) -> None:
        for correction in corrections:
            entry = {"format": CORRECTIONS_FORMAT_VERSION} | dump_stored(correction)
            self.changes[self._get_storage_key(correction.id)] = entry

    def _get_storage_key(self, correction_id: str) -> str:
        return self.storage_keys.get(correction_id, correction_id)


OWNER_CORRECTIONS = FileCorrectionStore()
