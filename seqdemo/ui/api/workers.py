"""Execution of HTTP calls in threads, with the concurrency limit of each workload class."""

import asyncio
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from starlette.types import Receive

from seqdemo.errors import UserError
from seqdemo.progress import ProgressCallback
from seqdemo.ui import scheduling
from seqdemo.ui.scheduling import WorkloadClass


class WorkerPools:
    """A thread pool and a bounded queue per workload class. Use it from the event loop only."""

    def __init__(self) -> None:
        self._executors: dict[WorkloadClass, ThreadPoolExecutor] = {}
        self._call_counts = Counter[WorkloadClass]()

    async def run[T](
        self, function: Callable[[ProgressCallback], T], character_count: int, receive: Receive
    ) -> T:
        """Return the result of `function`, whose callback raises once the client disconnects.

        Args:
            function: The work, which is given a progress callback.
            character_count: The size of the call, which selects its workload class.
            receive: The ASGI channel of the request, whose body has been read.

        Raises:
            UserError: The queue is full, or the client has disconnected.
        """
        workload = scheduling.classify_text(character_count) or scheduling.SHORT_TEXT
        if self._call_counts[workload] >= scheduling.MAX_QUEUE_SIZE:
            raise UserError("ui.server_busy")
        if workload not in self._executors:
            self._executors[workload] = ThreadPoolExecutor(workload.concurrency_limit, "http")
        is_abandoned = threading.Event()

        def raise_if_abandoned(stage: str = "", fraction: float = 0) -> None:
            if is_abandoned.is_set():
                raise UserError("ui.call_abandoned")

        def run_call() -> T:
            raise_if_abandoned()
            return function(raise_if_abandoned)

        # After the body, the only message that can arrive is the disconnect.
        disconnect = asyncio.ensure_future(receive())
        disconnect.add_done_callback(lambda _: is_abandoned.set())
        self._call_counts[workload] += 1
        try:
            return await asyncio.wrap_future(self._executors[workload].submit(run_call))
        finally:
            self._call_counts[workload] -= 1
            disconnect.cancel()
