"""The cache of loaded components, which enforces the memory budget by LRU eviction."""

import threading
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, WeakValueDictionary

from seqdemo.environment import get_memory_budget
from seqdemo.models.card import ComponentConfig, Weights
from seqdemo.models.encoder import Encoder
from seqdemo.models.engines.device import select_device
from seqdemo.models.engines.factory import EngineFactory, LoadedComponent, load_component
from seqdemo.models.hub import ModelSource
from seqdemo.progress import ProgressCallback

if TYPE_CHECKING:
    import torch

# The memory of a loaded component without an encoder, as a multiple of its stored weights.
_ENCODERLESS_MEMORY_FACTOR = 4


@dataclass
class _CacheEntry:
    size_bytes: int
    encoder: Encoder | None  # referenced so that it stays shared while the entry exists
    component: LoadedComponent | None = None  # None until loading has succeeded
    last_used: float = field(default_factory=time.monotonic)


class ModelCache:
    """Holds the loaded components, and the encoders and embedding tables that they share.

    Shared objects are referenced weakly, so each is freed with the last component that uses it.
    A component that is evicted during a prediction is freed when that prediction ends.
    """

    def __init__(self) -> None:
        self._entries: WeakKeyDictionary[LazyComponent, _CacheEntry] = WeakKeyDictionary()
        self._encoders: WeakValueDictionary[tuple[object, ...], Encoder] = WeakValueDictionary()
        self._embedding_tables: WeakValueDictionary[tuple[object, ...], torch.Tensor] = (
            WeakValueDictionary()
        )
        self._lock = threading.Lock()
        self._embedding_table_lock = threading.Lock()  # separate, as a copy to a GPU is slow

    def fetch_encoder(self, config: ComponentConfig, progress: ProgressCallback) -> Encoder:
        """Return the shared encoder of `config`, downloading and verifying it as needed."""
        source = ModelSource(config.encoder, config.revision)
        encoder = Encoder.fetch(source, config.sha256, progress)
        with self._lock:
            return self._encoders.setdefault((source, encoder.path), encoder)

    def get_embedding_table(
        self, encoder: Encoder, device: str, dtype: "torch.dtype"
    ) -> "torch.Tensor":
        """Return the shared embedding table of `encoder` on `device`. The caller keeps it alive.

        On the CPU the table stays memory-mapped in its stored precision, whatever `dtype` is.
        """
        import torch

        key = (encoder, device, dtype)
        with self._embedding_table_lock:
            table = self._embedding_tables.get(key)
            if table is None:
                table = torch.from_numpy(encoder.embedding_table)
                if device != "cpu":
                    table = table.to(device, dtype)
                self._embedding_tables[key] = table
            return table

    def is_loaded(self, key: "LazyComponent") -> bool:
        """Return whether `get_or_load` would return at once. This never waits for a load."""
        entry = self._entries.get(key)
        return entry is not None and entry.component is not None

    def get_or_load(self, key: "LazyComponent", progress: ProgressCallback) -> LoadedComponent:
        """Return the component of `key`, loading it on a miss. Calls for a key must not overlap."""
        entry = self._entries.get(key)
        if entry is None or entry.component is None:
            encoder = self.fetch_encoder(key.config, progress) if key.config.encoder else None
            entry = _CacheEntry(_estimate_memory_bytes(key, encoder), encoder)
            self._insert_entry(key, entry)  # evicts before loading, which lowers peak memory
            entry.component = load_component(encoder, key.config, key.weights, key.engine_factory)
        entry.last_used = time.monotonic()
        return entry.component

    def _insert_entry(self, key: "LazyComponent", entry: _CacheEntry) -> None:
        """Add `entry`, and evict the least recently used others until the total fits the budget."""
        with self._lock:
            self._entries.pop(key, None)
            candidates = sorted(self._entries.items(), key=lambda item: item[1].last_used)
            self._entries[key] = entry
            total_bytes = sum(cached.size_bytes for cached in self._entries.values())
            for candidate_key, candidate in candidates:
                if total_bytes <= get_memory_budget():
                    break
                del self._entries[candidate_key]
                total_bytes -= candidate.size_bytes


MODEL_CACHE = ModelCache()
fetch_encoder = MODEL_CACHE.fetch_encoder


class LazyComponent:
    """A model component that is downloaded and loaded on first use, and again after eviction."""

    def __init__(
        self, config: ComponentConfig, weights: Weights, engine_factory: EngineFactory
    ) -> None:
        self.config = config
        self.weights = weights
        self.engine_factory = engine_factory
        self._lock = threading.Lock()

    @property
    def is_loaded(self) -> bool:
        """Whether the component is in memory."""
        return MODEL_CACHE.is_loaded(self)

    def load(self, progress: ProgressCallback) -> LoadedComponent:
        """Return the loaded component. Concurrent callers wait for a single load."""
        with self._lock:
            return MODEL_CACHE.get_or_load(self, progress)


def _estimate_memory_bytes(component: LazyComponent, encoder: Encoder | None) -> int:
    weight_bytes = sum(array.nbytes for array in component.weights.values())
    if encoder is None:
        return _ENCODERLESS_MEMORY_FACTOR * weight_bytes
    return weight_bytes + encoder.estimate_memory_bytes(component.config, select_device().kind)
