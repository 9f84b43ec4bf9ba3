"""A queue of keys: each waits at most once, is handled by one worker at a time, and backs off when it fails."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from prometheus_client import Counter, Gauge, Histogram

from kubekit.live.backoff import backoff
from kubekit.live.connection import ApiError

DEPTH = Gauge("kubewright_queue_depth", "Keys waiting.", ("queue",))
_ADDS = Counter("kubewright_queue_adds", "Keys queued.", ("queue",))
_RETRIES = Counter("kubewright_queue_retries", "Keys that failed, and will be tried again.", ("queue",))
_WAIT = Histogram("kubewright_queue_wait_seconds", "How long a key waited.", ("queue",))
_WORK = Histogram("kubewright_queue_work_seconds", "How long a key took.", ("queue",))
_log = logging.getLogger(__name__)


class WorkQueue:
    def __init__(self, name: str, *, first_pause: float = 0.5, longest_pause: float = 60) -> None:
        self._name, self._pauses = name, (first_pause, longest_pause)
        self._ready: asyncio.Queue[str] = asyncio.Queue()
        self._waiting: dict[str, float] = {}
        self._busy: set[str] = set()
        self._failures: dict[str, int] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}
        DEPTH.labels(name).set_function(lambda: len(self._waiting))

    def add(self, key: str) -> None:
        """A key added while it is being handled is handled again afterwards."""
        if key not in self._waiting:
            _ADDS.labels(self._name).inc()
            self._waiting[key] = time.monotonic()
            if key not in self._busy:
                self._ready.put_nowait(key)

    def add_after(self, key: str, seconds: float) -> None:
        """Of several times for one key the earliest holds."""
        loop = asyncio.get_running_loop()
        if timer := self._timers.get(key):
            if timer.when() <= loop.time() + seconds:
                return
            timer.cancel()
        self._timers[key] = loop.call_later(seconds, self._ring, key)

    async def run(self, handle: Callable[[str], Awaitable[None]], workers: int) -> None:
        """Handle keys for ever."""
        async with asyncio.TaskGroup() as tasks:
            for _ in range(workers):
                tasks.create_task(self._work(handle))

    def _ring(self, key: str) -> None:
        del self._timers[key]
        self.add(key)

    async def _work(self, handle: Callable[[str], Awaitable[None]]) -> None:
        while True:
            key = await self._ready.get()
            _WAIT.labels(self._name).observe(time.monotonic() - self._waiting.pop(key))
            self._busy.add(key)
            try:
                with _WORK.labels(self._name).time():
                    await handle(key)
                self._failures.pop(key, None)
            except Exception as error:
                # A fault of ours on one key must not stop the others.
                _log.warning("%s %s: %s", self._name, key, error, exc_info=not isinstance(error, ApiError))
                _RETRIES.labels(self._name).inc()
                self._failures[key] = self._failures.get(key, 0) + 1
                self.add_after(key, backoff(self._failures[key], *self._pauses))
            self._busy.remove(key)
            if key in self._waiting:
                self._ready.put_nowait(key)
            # A handler that finds nothing to do never pauses, and a long queue of those would starve the watches.
            await asyncio.sleep(0)
