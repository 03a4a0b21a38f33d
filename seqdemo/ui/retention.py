"""Limits, in bytes and in time, on undelivered results and on the state of page sessions."""

import asyncio
import gc
import sys
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from types import FunctionType, MethodType, ModuleType
from typing import Any

from seqdemo.i18n import Translator
from seqdemo.inference.model import Model
from seqdemo.models.card import ModelCard
from seqdemo.tasks.base import Predictor

MAX_BUFFERED_BYTES = 100_000_000
BUFFER_TTL_SECONDS = 600
# A client has this long to connect to its result stream before it counts as absent.
CONNECT_TIMEOUT_SECONDS = 10
MAX_SESSION_BYTES = 500_000_000  # of all sessions except the largest open one
CLOSED_SESSION_TTL_SECONDS = 3600
OPEN_SESSION_TTL_SECONDS = 24 * 3600

_EMPTY_BUFFER_BYTES = 5000
# A session is not measured again for this multiple of the time that measuring it took.
_MEASUREMENT_BACKOFF_FACTOR = 20
# Objects of other packages are not followed, as a stored traceback leads to the whole server.
_MEASURED_PACKAGES = ("builtins", "collections", "seqdemo")
_SHARED_TYPES = (
    type,
    ModuleType,
    FunctionType,
    MethodType,
    Model,
    ModelCard,
    Predictor,
    Translator,
)


def estimate_size(value: object, limit: int) -> int:
    """Return about how many bytes `value` references, without models, or `limit` if that is less.

    A string or number is counted once for each reference to it.
    """
    size_bytes = 0
    visited_ids = set()
    pending = [value]
    while pending and size_bytes < limit:
        item = pending.pop()
        if referents := gc.get_referents(item):
            item_type: type = type(item)
            if id(item) in visited_ids or _is_shared_type(item_type):
                continue
            visited_ids.add(id(item))
            pending += referents
            if isinstance(item, dict):
                pending += list(item)  # `get_referents` omits string keys
        size_bytes += sys.getsizeof(item)
    return min(size_bytes, limit)


@cache
def _is_shared_type(item_type: type) -> bool:
    package = item_type.__module__.partition(".")[0]
    return package not in _MEASURED_PACKAGES or issubclass(item_type, _SHARED_TYPES)


class MessageBuffer(asyncio.Queue[Any]):
    """The messages that one client has not fetched yet.

    Attributes:
        reader_count: The number of result streams that are waiting for a message.
        last_used_time: The monotonic time of the latest read or write.
        size_bytes: The estimated size of the buffer and its messages.
    """

    def __init__(self) -> None:
        super().__init__()
        self.reader_count = 0
        self.last_used_time = time.monotonic()
        self.size_bytes = _EMPTY_BUFFER_BYTES
        self._message_sizes = deque[int]()

    def put_nowait(self, item: Any) -> None:
        is_read_immediately = self.reader_count > 0 and self.empty()
        message_size = 0 if is_read_immediately else estimate_size(vars(item), MAX_BUFFERED_BYTES)
        self._message_sizes.append(message_size)
        self.size_bytes += message_size
        self.last_used_time = time.monotonic()
        super().put_nowait(item)

    def get_nowait(self) -> Any:
        item = super().get_nowait()
        self.size_bytes -= self._message_sizes.popleft()
        return item

    async def get(self) -> Any:
        self.reader_count += 1
        try:
            return await super().get()
        finally:
            self.reader_count -= 1
            self.last_used_time = time.monotonic()

    def is_unused_for(self, seconds: float) -> bool:
        """Return whether there is no reader, and was no read or write in the last `seconds`."""
        return not self.reader_count and time.monotonic() - self.last_used_time > seconds


def select_buffers_to_evict(buffers: Mapping[str, MessageBuffer], busy_ids: set[str]) -> list[str]:
    """Return the ids of expired buffers, and of the least recently used beyond the byte limit.

    Args:
        buffers: The buffers by session id.
        busy_ids: The sessions that have a waiting, running or undelivered call.
    """
    evicted_ids = []
    retained_bytes = 0
    for session_id in sorted(buffers, key=lambda key: -buffers[key].last_used_time):
        buffer = buffers[session_id]
        if buffer.reader_count:
            continue
        is_busy = session_id in busy_ids
        if buffer.is_unused_for(BUFFER_TTL_SECONDS if is_busy else CONNECT_TIMEOUT_SECONDS):
            evicted_ids.append(session_id)
            continue
        retained_bytes += buffer.size_bytes
        if retained_bytes > MAX_BUFFERED_BYTES:
            evicted_ids.append(session_id)
    return evicted_ids


@dataclass
class SessionUsage:
    """The memory use of one page's session. Times are monotonic.

    Attributes:
        size_bytes: The estimated size of the session's state, when it was last measured.
        is_closed: Whether the page has disconnected.
        is_modified: Whether an event has ended since that measurement.
        last_used_time: When the latest event ended.
        next_measurement_time: The earliest time of the next measurement.
    """

    size_bytes: int = 0
    is_closed: bool = False
    is_modified: bool = False
    last_used_time: float = field(default_factory=time.monotonic)
    next_measurement_time: float = 0

    @property
    def needs_measurement(self) -> bool:
        return self.is_modified and time.monotonic() >= self.next_measurement_time

    def record_use(self) -> None:
        """Record that an event has ended, which may have changed the state."""
        self.is_modified = True
        self.last_used_time = time.monotonic()

    def measure_state(self, state: object) -> None:
        """Update `size_bytes` from `state`, which other threads may be changing."""
        self.is_modified = False
        start_time = time.thread_time()
        self.size_bytes = estimate_size(state, MAX_SESSION_BYTES + 1)
        backoff_seconds = _MEASUREMENT_BACKOFF_FACTOR * (time.thread_time() - start_time)
        self.next_measurement_time = time.monotonic() + backoff_seconds


def select_sessions_to_evict(sessions: Mapping[str, SessionUsage]) -> list[str]:
    """Return the ids of expired sessions, and of those beyond `MAX_SESSION_BYTES`.

    Closed sessions are evicted first, and then the largest. The largest open session is exempt, so
    that any one result that the input limits allow can be downloaded.
    """
    now = time.monotonic()
    live_sessions = {
        session_id: usage
        for session_id, usage in sessions.items()
        if now - usage.last_used_time
        < (CLOSED_SESSION_TTL_SECONDS if usage.is_closed else OPEN_SESSION_TTL_SECONDS)
    }
    evicted_ids = [session_id for session_id in sessions if session_id not in live_sessions]
    open_ids = [session_id for session_id, usage in live_sessions.items() if not usage.is_closed]
    if open_ids:
        largest_id = max(
            open_ids, key=lambda key: (sessions[key].size_bytes, sessions[key].last_used_time)
        )
        del live_sessions[largest_id]
    retained_bytes = 0
    for session_id in sorted(
        live_sessions, key=lambda key: (sessions[key].is_closed, sessions[key].size_bytes)
    ):
        retained_bytes += sessions[session_id].size_bytes
        if retained_bytes > MAX_SESSION_BYTES:
            evicted_ids.append(session_id)
    return evicted_ids
