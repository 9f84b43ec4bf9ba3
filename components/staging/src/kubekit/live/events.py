"""Events: the lines that `kubectl describe` shows."""

import asyncio
import logging
import time
from datetime import UTC, datetime

from prometheus_client import Counter

from kubekit.api.meta import Json, Object
from kubekit.live.client import Client
from kubekit.live.connection import ApiError
from kubekit.live.workqueue import DEPTH

_BACKLOG = 5000
_QUIET_SECONDS = 300
_DROPPED = Counter("kubewright_events_dropped", "Events that were not written.")
_log = logging.getLogger(__name__)


class Event(Object, frozen=True):
    kind = "Event"
    plural = "events"


class Recorder:
    """Writes one event at a time, so that reporting never crowds out the work."""

    def __init__(self, client: Client, component: str) -> None:
        self._client, self._component = client, component
        self._backlog: asyncio.Queue[Json] = asyncio.Queue(_BACKLOG)
        self._warned: dict[tuple[str, str], float] = {}
        DEPTH.labels("events").set_function(self._backlog.qsize)

    def note(self, subject: Object, reason: str, message: str, level: str = "Normal") -> None:
        """Report something that was done."""
        metadata = subject.metadata
        now = datetime.now(UTC).replace(microsecond=0)
        involved = {"namespace": metadata.namespace, "name": metadata.name, "uid": metadata.uid}
        event = {
            "metadata": {
                "namespace": metadata.namespace,
                "name": f"{metadata.name[:200].rstrip('.-')}.{time.time_ns():x}",
            },
            "involvedObject": involved | {"apiVersion": subject.api_version, "kind": subject.kind},
            "source": {"component": self._component},
            "type": level,
            "reason": reason,
            "message": message[:1024],
            "count": 1,
            "firstTimestamp": now,
            "lastTimestamp": now,
        }
        try:
            self._backlog.put_nowait(event)
        except asyncio.QueueFull:
            _DROPPED.inc()

    def warn(self, subject: Object, reason: str, message: str) -> None:
        """Report a failure, unless the object had one for the same reason in the last five minutes."""
        now = time.monotonic()
        while self._warned and now - self._warned[oldest := next(iter(self._warned))] > _QUIET_SECONDS:
            del self._warned[oldest]
        if (key := (subject.metadata.uid, reason)) not in self._warned:
            self._warned[key] = now
            self.note(subject, reason, message, "Warning")

    async def run(self) -> None:
        """Write events for ever."""
        while True:
            try:
                await self._client.create(Event, await self._backlog.get())
            except ApiError as error:
                _DROPPED.inc()
                _log.warning("writing an event: %s", error)
