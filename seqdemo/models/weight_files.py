"""A pretrained model's weight files, as one safetensors file whatever their published layout."""

import hashlib
import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from huggingface_hub import constants

from seqdemo.errors import UserError
from seqdemo.file_io import write_bytes_atomically
from seqdemo.models.checksums import compute_sha256, get_published_sha256
from seqdemo.models.hub import WEIGHTS_FILENAME, MissingFileError, ModelSource, get_commit_hash
from seqdemo.progress import ProgressCallback

_INDEX_SUFFIX = ".index.json"  # the file lists the shard of each tensor
# In transformers' order of preference.
_WEIGHT_LAYOUTS = tuple(
    filename + suffix
    for filename in (WEIGHTS_FILENAME, "pytorch_model.bin")
    for suffix in ("", _INDEX_SUFFIX)
)


@dataclass(frozen=True)
class WeightFiles:
    """The weights of a model.

    Attributes:
        path: One safetensors file with every tensor.
        published_paths: The files as published. Unless that is `path`, it is a cached conversion.
    """

    path: Path
    published_paths: tuple[Path, ...]

    @property
    def sha256(self) -> str:
        """The hash of the published files, which no change of the conversion affects."""
        return _hash_files(self.published_paths)


def fetch_weight_files(
    source: ModelSource, card_sha256: str | None, progress: ProgressCallback, directory: str = ""
) -> WeightFiles:
    """Return the weights of `source`, downloading and converting them unless they are cached.

    `directory` is the location of the files within `source`.

    Raises:
        UserError: The weights are missing, unavailable or damaged, or hold more than tensors.
    """
    prefix = f"{directory}/" if directory else ""
    for layout in (prefix + filename for filename in _WEIGHT_LAYOUTS):
        try:
            is_sharded = layout.endswith(_INDEX_SUFFIX)
            filenames = [layout]
            if is_sharded:
                filenames = [prefix + name for name in source.load_file(layout, _parse_index)]
            verify = partial(_verify_file, card_sha256=None if is_sharded else card_sha256)
            paths = tuple(source.load_file(filename, verify, progress) for filename in filenames)
        except MissingFileError as error:
            if error.parameters["filename"] != layout:  # a shard that the index lists
                raise
            continue
        path = paths[0] if layout.endswith(WEIGHTS_FILENAME) else _convert_files(source, paths)
        return WeightFiles(path, paths)
    raise MissingFileError("models.missing_file", model=source.name, filename=WEIGHTS_FILENAME)


def _parse_index(path: Path) -> list[str]:
    """Return the names of the shards in an index file, or raise ValueError if it is invalid."""
    match json.loads(path.read_bytes()):
        case {"weight_map": dict(shards)} if shards and all(
            isinstance(name, str) and name == Path(name).name for name in shards.values()
        ):
            return sorted(set(shards.values()))
    raise ValueError(f"{path} does not map tensors to file names.")


def _verify_file(path: Path, card_sha256: str | None) -> Path:
    """Return `path`, or raise ValueError if the file is truncated or corrupt."""
    from safetensors import SafetensorError, safe_open  # deferred: an ONNX export runs without it

    if path.suffix == ".safetensors":
        try:
            safe_open(path, "numpy")
        except SafetensorError as error:
            raise ValueError(f"Invalid safetensors file {path}.") from error
    # A cache without symlinks records no hash, but the card's belongs to the same commit.
    expected_sha256 = get_published_sha256(path) or (get_commit_hash(path) and card_sha256)
    if expected_sha256 and compute_sha256(path) != expected_sha256:
        raise ValueError(f"The SHA-256 of {path} is not {expected_sha256}.")
    return path


def _hash_files(paths: tuple[Path, ...]) -> str:
    hashes = list(map(compute_sha256, paths))
    return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()


def _convert_files(source: ModelSource, paths: tuple[Path, ...]) -> Path:
    """Return a cached safetensors file with the tensors of `paths`. It is safe to delete."""
    directory = Path(constants.HF_ASSETS_CACHE, "seqdemo", "weights")
    converted_path = directory / f"{_hash_files(paths)}.safetensors"
    if converted_path.exists():
        return converted_path
    import torch
    from safetensors.torch import load_file, save

    tensors = {}
    for path in paths:
        try:
            if path.suffix == ".safetensors":
                shard = load_file(path)
            else:
                shard = torch.load(path, "cpu", weights_only=True)
            # Cloning separates tied tensors, which safetensors rejects. numpy has no bfloat16.
            for name, tensor in shard.items():
                dtype = torch.float32 if tensor.dtype == torch.bfloat16 else tensor.dtype
                tensors[name] = tensor.to(dtype, copy=True).contiguous()
        except Exception as error:  # unpickling raises errors of many types
            raise UserError(
                "models.unsafe_weights", model=source.name, filename=path.name
            ) from error
    directory.mkdir(parents=True, exist_ok=True)
    write_bytes_atomically(converted_path, save(tensors))
    return converted_path
