"""List and watch: a local copy of one kind of object that follows the server's."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Generic, TypeVar

from prometheus_client import Counter, Gauge

from kubekit.api.meta import Object
from kubekit.live.backoff import backoff
from kubekit.live.client import Client
from kubekit.live.connection import ApiError

T = TypeVar("T", bound=Object)

_LISTS = Counter("kubewright_watch_lists", "Full lists: the first, and one for each expired watch.", ("resource",))
_STARTS = Counter("kubewright_watch_starts", "Watches opened.", ("resource",))
_ERRORS = Counter("kubewright_watch_errors", "Lists and watches that failed.", ("resource",))
_EVENTS = Counter("kubewright_watch_events", "Changes received.", ("resource",))
_OBJECTS = Gauge("kubewright_watch_objects", "Objects in the cache.", ("resource",))
_EXPIRED = (410, 504)
"""The server no longer holds our version, or has never reached it."""
_log = logging.getLogger(__name__)


class Informer(Generic[T]):
    def __init__(self, client: Client, kind: type[T], query: Mapping[str, str]) -> None:
        self._client, self._kind, self._query = client, kind, query
        self.items: dict[str, T] = {}
        self.synced = asyncio.Event()
        self._handlers: list[Callable[[T | None, T | None], None]] = []
        self._version = 0
        self._advanced = asyncio.Event()
        self._lost_at: float | None = None
        _OBJECTS.labels(kind.plural).set_function(lambda: len(self.items))

    @property
    def seconds_out_of_touch(self) -> float:
        return 0 if self._lost_at is None else time.monotonic() - self._lost_at

    def on_change(self, handler: Callable[[T | None, T | None], None]) -> None:
        """Call `handler(old, new)` for each change. `old` is None for an addition, and `new` for a deletion."""
        self._handlers.append(handler)
        for item in self.items.values():
            handler(None, item)

    async def reach(self, version: int) -> None:
        """Wait until the copy holds the write that returned this version."""
        while self._version < version:
            self._advanced.clear()
            await self._advanced.wait()

    async def run(self) -> None:
        """Follow the server for ever. A watch that ends is resumed, and only an expired one costs a new list."""
        failures, listed = 0, False
        while True:
            started, version = time.monotonic(), self._version
            try:
                if not listed:
                    await self._list()
                    listed = True
                await self._watch()
            except ApiError as error:
                _ERRORS.labels(self._kind.plural).inc()
                _log.warning("watching %s: %s", self._kind.plural, error)
                listed = listed and error.code not in _EXPIRED
                self._lost_at = self._lost_at or time.monotonic()
            if self._version != version or time.monotonic() - started > 10:
                failures = 0
            else:
                failures += 1
                await asyncio.sleep(backoff(failures, 0.1, 5))

    async def _list(self) -> None:
        items, version = await self._client.list(self._kind, self._query)
        _LISTS.labels(self._kind.plural).inc()
        fresh = {item.key: item for item in items}
        for key in self.items.keys() - fresh.keys():
            self._store(key, None)
        for key, item in fresh.items():
            self._store(key, item)
        self._advance(version)
        self.synced.set()

    async def _watch(self) -> None:
        _STARTS.labels(self._kind.plural).inc()
        received = _EVENTS.labels(self._kind.plural)
        async with contextlib.aclosing(self._client.watch(self._kind, self._query, self._version)) as changes:
            async for change in changes:
                if change.key:
                    received.inc()
                    self._store(change.key, change.item)
                self._advance(change.version)

    def _advance(self, version: int) -> None:
        self._version, self._lost_at = version, None
        self._advanced.set()

    def _store(self, key: str, new: T | None) -> None:
        old = self.items.get(key)
        if old and new and old.metadata.uid != new.metadata.uid:
            self._store(key, None)
            old = None
        if new:
            self.items[key] = new
        elif old:
            del self.items[key]
        if old != new:
            for handler in self._handlers:
                handler(old, new)


class Index(Generic[T]):
    """An informer's objects, grouped."""

    def __init__(self, informer: Informer[T], group_of: Callable[[T], Hashable]) -> None:
        self._group_of = group_of
        self._groups: dict[Hashable, dict[str, T]] = {}
        informer.on_change(self._move)

    def __getitem__(self, group: Hashable) -> Collection[T]:
        return self._groups.get(group, {}).values()

    def _move(self, old: T | None, new: T | None) -> None:
        if old:
            group = self._group_of(old)
            del self._groups[group][old.key]
            if not self._groups[group]:
                del self._groups[group]
        if new:
            self._groups.setdefault(self._group_of(new), {})[new.key] = new
