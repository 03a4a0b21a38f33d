"""Replacements for Gradio's queue and session state, which schedule calls and bound memory."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from types import SimpleNamespace
from typing import Any
from weakref import WeakKeyDictionary

import gradio as gr
from gradio import queueing, route_utils, server_messages, state_holder
from gradio.data_classes import PredictBodyInternal
from gradio.utils import run_coro_in_background
from starlette.requests import Request

from seqdemo.errors import Message
from seqdemo.ui import retention, scheduling
from seqdemo.ui.retention import MessageBuffer, SessionUsage
from seqdemo.ui.scheduling import WORKLOAD_CLASSES

_QUEUE_POLL_SECONDS = 0.008  # Gradio's default is 0.001
_EVICTION_INTERVAL_SECONDS = 1
_MAX_SESSION_ID_CHARACTERS = 200


class _LightweightSessionState(state_holder.SessionState):
    """A session without a copy of every component's config and value, which costs 45 ms and 1 MB.

    Each HTTP call to the endpoint creates a session, and each event copies its outputs' configs
    again. Only Gradio's deep links read the copy, and `SecurityMiddleware` disables them.
    """

    def __init__(self, blocks: gr.Blocks) -> None:
        empty_blocks: Any = SimpleNamespace(default_config=blocks.default_config, blocks={})
        super().__init__(empty_blocks)
        self.blocks_config.config_for_block = lambda *_: {}  # type: ignore[method-assign]
        self.usage = SessionUsage()
        self.was_evicted = False


state_holder.SessionState = _LightweightSessionState  # type: ignore[misc]


class _MessageBuffers(dict[str, MessageBuffer]):
    """Substitutes a `MessageBuffer` for each empty queue that Gradio creates for a session."""

    def __setitem__(self, session_id: str, queue: object) -> None:
        super().__setitem__(session_id, MessageBuffer())


class _ScheduledQueue(queueing.Queue):
    """Gradio's queue, with the policies of `scheduling` and `retention`."""

    def __init__(self, blocks: gr.Blocks, listener_concurrency_limit: int) -> None:
        super().__init__(True, blocks.max_threads, 1, None, blocks, listener_concurrency_limit)
        self.buffers = _MessageBuffers()
        self.pending_messages_per_session: Any = self.buffers
        self.input_sizes = WeakKeyDictionary[queueing.Event, int]()
        for name, workload in WORKLOAD_CLASSES.items():
            event_queue = queueing.EventQueue(name, workload.concurrency_limit)
            self.event_queue_per_concurrency_id[name] = event_queue
        self.sleep_when_free = max(self.sleep_when_free, _QUEUE_POLL_SECONDS)
        # By default, Gradio aggregates statistics with pandas after each call, for the monitoring
        # page, which is disabled. The misspelling is Gradio's.
        self.ANAYLTICS_CACHE_FREQUENCY = sys.maxsize
        self.ANALYTICS_MAX_EVENTS = 1

    def start(self) -> None:
        super().start()
        run_coro_in_background(self._repeat_eviction, self.evict_buffers)
        run_coro_in_background(self._repeat_eviction, self.evict_sessions)

    async def push(self, body: PredictBodyInternal, request: Request, username: str | None) -> Any:
        """Add a call to the queue of its workload class, unless that queue is full."""
        if body.fn_index is None or len(body.session_hash or "") > _MAX_SESSION_ID_CHARACTERS:
            return False, "Invalid fn_index or session_hash.", "error"
        listener = route_utils.get_fn(self.blocks, None, body)
        self.create_event_queue_for_fn(listener)
        inputs = list(zip(listener.inputs, body.data, strict=False))
        # A hidden input holds the browser's stored state, which no model reads.
        texts = [value for block, value in inputs if block.visible != "hidden"]
        workload = scheduling.classify_call(
            listener.concurrency_id,
            listener.concurrency_limit == 1,
            sum(len(text) for text in texts if isinstance(text, str)),
            any(value for block, value in inputs if isinstance(block, gr.File)),
        )
        queues = self.event_queue_per_concurrency_id
        event_queue = queues[workload.name if workload else listener.concurrency_id]
        # The request keeps its raw and its parsed body, including fields that Gradio ignores.
        payload = [body.data, getattr(request, "_body", None), getattr(request, "_json", None)]
        size_bytes = retention.estimate_size(payload, scheduling.MAX_QUEUE_BYTES)
        if not await self._reserve_capacity(event_queue, size_bytes):
            return False, Message("ui.server_busy"), "queue_full"
        result = await super().push(body, request, username)
        event = queues[listener.concurrency_id].queue.pop()
        event.concurrency_id = event_queue.concurrency_id
        event_queue.queue.append(event)
        self.input_sizes[event] = size_bytes
        return result

    async def _reserve_capacity(self, event_queue: queueing.EventQueue, size_bytes: int) -> bool:
        """Evict calls whose clients are absent until one of `size_bytes` fits. Return success."""
        events = event_queue.queue
        while len(events) >= scheduling.MAX_QUEUE_SIZE or (
            size_bytes > scheduling.SMALL_REQUEST_BYTES
            and size_bytes + sum(map(self.input_sizes.__getitem__, events))
            > scheduling.MAX_QUEUE_BYTES
        ):
            for event in events:
                buffer = self.buffers.get(event.session_hash)
                if buffer is None or buffer.is_unused_for(retention.CONNECT_TIMEOUT_SECONDS):
                    await self.cancel_session_calls(event.session_hash)
                    break
            else:
                return False
        return True

    def get_events(self) -> tuple[list[queueing.Event], bool, str] | None:
        """Take the next call: an interactive one, or else one whose client is waiting for it."""
        event_queues = [
            event_queue
            for event_queue in self.event_queue_per_concurrency_id.values()
            if event_queue.queue
            and event_queue.current_concurrency < (event_queue.concurrency_limit or sys.maxsize)
        ]
        event_queues.sort(
            key=lambda item: (item.concurrency_id in WORKLOAD_CLASSES, item.queue[0].enqueue_time)
        )
        for event_queue in event_queues:
            for event in event_queue.queue:
                if event.concurrency_id not in WORKLOAD_CLASSES or self._has_reader(event):
                    event_queue.queue.remove(event)
                    return [event], False, event.concurrency_id
        return None

    def _has_reader(self, event: queueing.Event) -> bool:
        buffer = self.buffers.get(event.session_hash)
        return buffer is not None and buffer.reader_count > 0

    def send_message(self, event: queueing.Event, event_message: Any) -> None:
        is_estimate = isinstance(event_message, server_messages.EstimationMessage)
        if self._has_reader(event) or (event.session_hash in self.buffers and not is_estimate):
            super().send_message(event, event_message)

    async def process_events(self, events: list[queueing.Event], *arguments: Any) -> None:
        """Run a call. After `/cancel`, it occupies its worker until its thread has stopped."""
        try:
            await asyncio.shield(self._process_event(events, *arguments))
        except asyncio.CancelledError:
            events[0].alive = False
            raise

    async def _process_event(self, events: list[queueing.Event], *arguments: Any) -> None:
        await super().process_events(events, *arguments)
        [event] = events
        holder = self.blocks.state_holder
        session: Any = holder.session_data.get(event.session_hash)
        if session and event.fn.api_visibility == "public" and not session.state_data:
            # An API call's session must not displace that of an open page.
            del holder.session_data[event.session_hash]
            holder.time_last_used.pop(event.session_hash, None)
        elif session:
            session.usage.record_use()

    async def cancel_session_calls(self, session_id: str) -> None:
        """Stop the session's running calls, and discard its waiting calls and its messages."""
        self.buffers.pop(session_id, None)
        if self.pending_event_ids_session.pop(session_id, None):
            await self.clean_events(session_hash=session_id)

    async def evict_buffers(self) -> None:
        """Enforce the limits on messages that no client has fetched."""
        pending_ids = self.pending_event_ids_session
        busy_ids = {session_id for session_id, event_ids in pending_ids.items() if event_ids}
        # On a disconnect, Gradio deletes the buffer but keeps the ids of the running calls.
        orphaned_ids = pending_ids.keys() - self.buffers.keys()
        for session_id in [
            *orphaned_ids,
            *retention.select_buffers_to_evict(self.buffers, busy_ids),
        ]:
            await self.cancel_session_calls(session_id)

    async def evict_sessions(self) -> None:
        """Enforce the limits on the state of page sessions."""
        sessions: dict[str, Any] = self.blocks.state_holder.session_data
        for session in list(sessions.values()):
            session.usage.is_closed = session.is_closed
            if session.usage.needs_measurement:
                await asyncio.to_thread(session.usage.measure_state, session.state_data)
        usages = {session_id: session.usage for session_id, session in sessions.items()}
        for session_id in retention.select_sessions_to_evict(usages):
            empty_session = _LightweightSessionState(self.blocks)
            empty_session.is_closed = usages[session_id].is_closed
            empty_session.was_evicted = True
            sessions[session_id] = empty_session

    async def _repeat_eviction(self, evict: Callable[[], Awaitable[None]]) -> None:
        while not self.stopped:
            await asyncio.sleep(_EVICTION_INTERVAL_SECONDS)
            await evict()


def configure_queue(blocks: gr.Blocks, listener_concurrency_limit: int) -> None:
    """Give `blocks` a queue that schedules calls by workload class, and has memory limits."""
    blocks.api_open = False  # `blocks.queue()` would also rebuild all routes, in 0.2 s
    blocks._queue = _ScheduledQueue(blocks, listener_concurrency_limit)
