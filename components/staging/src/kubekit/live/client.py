"""The API's verbs, over our own kinds of object."""

import asyncio
import logging
import math
import random
import time
from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar
from urllib.parse import quote

import msgspec
from prometheus_client import Counter

from kubekit.api.meta import Json, Object, Part
from kubekit.live.connection import JSON, ApiError, Connection, Status

T = TypeVar("T", bound=Object)
Answer = TypeVar("Answer")
MERGE = "application/merge-patch+json"
STRATEGIC = "application/strategic-merge-patch+json"

_IN_FLIGHT = 16
_PAGE = 500
# What we send holds no misspelt field, and looking for one is a good part of what a small write costs the server.
_UNCHECKED = {"fieldValidation": "Ignore"}
# Of a write's answer we read only the version, and the server is spared encoding the rest.
_METADATA_ONLY = f"{JSON};as=PartialObjectMetadata;g=meta.k8s.io;v=v1, {JSON}"
_REQUESTS = Counter("kubewright_api_requests", "Requests to the API server.", ("method", "resource", "code"))
_UNREADABLE = Counter("kubewright_watch_unreadable", "Objects passed over as unreadable.", ("resource",))
_log = logging.getLogger(__name__)


class _Position(Part, frozen=True, rename={"version": "resourceVersion", "token": "continue"}):
    version: str = ""
    token: str = ""
    name: str = ""
    namespace: str = ""


class _Versioned(Part, frozen=True):
    metadata: _Position = _Position()

    @property
    def version(self) -> int:
        return int(self.metadata.version or 0)


class _Page(_Versioned, frozen=True):
    items: list[msgspec.Raw] | None = None


class _Event(Part, frozen=True):
    type: str
    object: msgspec.Raw


@dataclass(slots=True)
class Change(Generic[T]):
    """What a watch reports. One with no key only moves the version on."""

    version: int
    key: str = ""
    item: T | None = None
    """None if it was deleted."""


class Client:
    """Keeps a bounded number of requests in flight, and leaves rate limits to the server's priority and fairness."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._slots = asyncio.Semaphore(_IN_FLIGHT)
        self._closed = False
        self.deadline = math.inf
        """The monotonic time after which no request starts: the end of a leader's term."""

    async def get(self, kind: type[T], key: str) -> T | None:
        try:
            return await self._send("GET", kind, key, kind)
        except ApiError as error:
            if error.code == 404:
                return None
            raise

    async def list(self, kind: type[T], query: Mapping[str, str], namespace: str = "") -> tuple[list[T], int]:
        """The objects as they are now, never from a cache that lags, and the version to watch from."""
        items: list[T] = []
        paging = {"limit": str(_PAGE)}
        while True:
            page = await self._send("GET", kind, f"{namespace}/", _Page, query={**query, **paging})
            items += filter(None, (_readable(raw, kind) for raw in page.items or ()))
            if not page.metadata.token:
                return items, page.version
            paging["continue"] = page.metadata.token

    async def watch(self, kind: type[T], query: Mapping[str, str], version: int) -> AsyncGenerator[Change[T], None]:
        """The changes after a version. The first has no key, and says that the watch is open."""
        # The server ends each watch after about a minute, so a connection that has silently died is soon noticed.
        lifetime = random.randint(45, 75)
        query = {**query, "watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": str(lifetime)}
        query["resourceVersion"] = str(version)
        async with self._connection.open("GET", _path(kind, ""), query=query, timeout=lifetime + 15) as response:
            yield Change(version)
            rest = b""
            async for chunk in response.content.iter_any():
                *lines, rest = (rest + chunk).split(b"\n")
                for line in lines:
                    yield _change(msgspec.json.decode(line, type=_Event), kind)

    async def create(self, kind: type[Object], manifest: Json) -> int:
        """Like every write, returns the version that a watch must reach to have seen it."""
        collection = f"{manifest['metadata']['namespace']}/"
        answer = await self._send(
            "POST", kind, collection, _Versioned, query=_UNCHECKED, body=manifest, accept=_METADATA_ONLY
        )
        return answer.version

    async def post(self, target: Object, subresource: str, body: Json) -> None:
        await self._send("POST", type(target), target.key, _Versioned, subresource, query=_UNCHECKED, body=body)

    async def patch(self, target: Object, changes: Json, subresource: str = "", style: str = MERGE) -> int:
        """Fails if the object has been replaced by another of the same name."""
        changes = changes | {"metadata": changes.get("metadata", {}) | {"uid": target.metadata.uid}}
        answer = await self._send("PATCH", type(target), target.key, _Versioned, subresource, body=changes, media=style)
        return answer.version

    async def delete(self, target: Object) -> int:
        """Does nothing if the object is gone, or has been replaced by another of the same name."""
        options = {"preconditions": {"uid": target.metadata.uid}}
        try:
            return (await self._send("DELETE", type(target), target.key, _Versioned, body=options)).version
        except ApiError as error:
            if error.code in (404, 409):
                return 0
            raise

    async def quiesce(self) -> None:
        """Start no more requests, and wait for those in flight."""
        self._closed = True
        for _ in range(_IN_FLIGHT):
            await self._slots.acquire()

    async def _send(
        self,
        method: str,
        kind: type[Object],
        key: str,
        shape: type[Answer],
        subresource: str = "",
        *,
        query: Mapping[str, str] | None = None,
        body: object = None,
        media: str = JSON,
        accept: str = JSON,
    ) -> Answer:
        suffix = f"/{subresource}" if subresource else ""
        async with self._slots:
            if not self._closed and time.monotonic() < self.deadline:
                path = _path(kind, key) + suffix
                try:
                    request = self._connection.open(method, path, query=query, body=body, media=media, accept=accept)
                    async with request as response:
                        answer = msgspec.json.decode(await response.read(), type=shape)
                except ApiError as error:
                    _REQUESTS.labels(method, kind.plural + suffix, error.code).inc()
                    raise
                _REQUESTS.labels(method, kind.plural + suffix, response.status).inc()
                return answer
        # The process is about to end. The caller waits for that, where an error would only make it try again.
        return await asyncio.Future[Answer]()


def _path(kind: type[Object], key: str) -> str:
    namespace, _, name = key.rpartition("/")
    root = f"/apis/{kind.api_version}" if "/" in kind.api_version else f"/api/{kind.api_version}"
    scope = f"/namespaces/{quote(namespace, safe='')}" if namespace else ""
    return f"{root}{scope}/{kind.plural}" + (f"/{quote(name, safe='')}" if name else "")


def _change(event: _Event, kind: type[T]) -> Change[T]:
    if event.type == "ERROR":
        status = msgspec.json.decode(event.object, type=Status)
        raise ApiError(status.code, status.message)
    if event.type in ("ADDED", "MODIFIED") and (item := _readable(event.object, kind)):
        return Change(int(item.metadata.resource_version), item.key, item)
    # An object that has become unreadable stays in a cache as it last was, and must still leave it.
    found = msgspec.json.decode(event.object, type=_Versioned)
    key = f"{found.metadata.namespace}/{found.metadata.name}".removeprefix("/")
    return Change(found.version, key if event.type == "DELETED" else "")


def _readable(raw: msgspec.Raw, kind: type[T]) -> T | None:
    """One object that a later Kubernetes allows, and we do not, must not stop the work on all the others."""
    try:
        return msgspec.json.decode(raw, type=kind)
    except msgspec.ValidationError as error:
        _UNREADABLE.labels(kind.plural).inc()
        _log.error("passing over %s %s: %s", kind.kind, msgspec.json.decode(raw, type=_Versioned).metadata.name, error)
        return None
