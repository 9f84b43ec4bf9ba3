"""Leader election on a Lease, by the protocol that client-go uses."""

import asyncio
import logging
import math
import secrets
import socket
import time
from collections.abc import Callable
from datetime import UTC, datetime

from prometheus_client import Gauge

from kubekit.api.meta import Json, Object, Part
from kubekit.live.client import Client
from kubekit.live.connection import ApiError

_LEADER = Gauge("kubewright_leader", "1 while this process holds the lease.")
_log = logging.getLogger(__name__)


class LeaseSpec(Part, frozen=True):
    holder_identity: str = ""
    lease_duration_seconds: int = 0
    lease_transitions: int = 0
    renew_time: str = ""


class Lease(Object, frozen=True):
    api_version = "coordination.k8s.io/v1"
    kind = "Lease"
    plural = "leases"

    spec: LeaseSpec = LeaseSpec()


class Deposed(Exception):
    """The lease could not be renewed in time, so another process may be leading."""


class Election:
    def __init__(self, client: Client, namespace: str, name: str, duration: int) -> None:
        self._client, self._duration = client, duration
        self._metadata = {"namespace": namespace, "name": name}
        self._key = f"{namespace}/{name}"
        self._identity = f"{socket.gethostname()}_{secrets.token_hex(8)}"
        # A leader stops a third of the lease before anyone may follow it, which lets its last writes land.
        self._term, self._pause = duration * 2 / 3, duration * 2 / 15
        self._term_ends = -math.inf
        self._seen: tuple[LeaseSpec | None, float] = (None, 0)
        self.standing_by = False
        """Whether another process was leading when we last looked."""

    async def win(self) -> float:
        """Wait to become the leader. Returns the monotonic time at which the term ends unless it is renewed."""
        while not await self._attempt(self._term):
            await asyncio.sleep(self._pause)
        _LEADER.set(1)
        _log.info("leading as %s", self._identity)
        return self._term_ends

    async def hold(self, extend: Callable[[float], None]) -> None:
        """Renew the lease for ever, passing on each new end of the term, or raise Deposed."""
        while True:
            await asyncio.sleep(min(self._pause, self._term_ends - time.monotonic()))
            ends = self._term_ends
            renewed = time.monotonic() < ends and await self._attempt(min(ends - time.monotonic(), self._term / 2))
            if self.standing_by or time.monotonic() >= ends:
                _LEADER.set(0)
                raise Deposed(f"lost the lease {self._key}")
            if renewed:
                extend(self._term_ends)

    async def resign(self) -> None:
        """Hand the lease back, so that the next leader need not wait for it to run out."""
        if time.monotonic() < self._term_ends:
            lease = await self._client.get(Lease, self._key)
            if lease and lease.spec.holder_identity == self._identity:
                await self._write(lease, {"holderIdentity": "", "leaseDurationSeconds": 1})

    async def _attempt(self, timeout: float) -> bool:
        started = time.monotonic()
        try:
            async with asyncio.timeout(timeout):
                lease = await self._client.get(Lease, self._key)
                self.standing_by = self._held_by_another(lease)
                if self.standing_by:
                    return False
                await self._take(lease)
        except (ApiError, TimeoutError) as error:
            self.standing_by = False
            _log.warning("lease %s: %s", self._key, str(error) or "timed out")
            return False
        self._term_ends = started + self._term
        return True

    def _held_by_another(self, lease: Lease | None) -> bool:
        """Goes by how long we have seen the lease unchanged, so the two machines' clocks need not agree."""
        if lease and lease.spec != self._seen[0]:
            self._seen = (lease.spec, time.monotonic())
        # A lease that has been deleted still binds us to what we last saw: its holder does not know yet.
        spec, since = self._seen
        if spec is None or spec.holder_identity in ("", self._identity):
            return False
        return time.monotonic() < since + spec.lease_duration_seconds

    async def _take(self, lease: Lease | None) -> None:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec: Json = {"holderIdentity": self._identity, "leaseDurationSeconds": self._duration, "renewTime": now}
        if lease is None:
            await self._client.create(Lease, {"metadata": self._metadata, "spec": spec | {"acquireTime": now}})
        elif lease.spec.holder_identity == self._identity:
            await self._write(lease, spec)
        else:
            await self._write(lease, spec | {"acquireTime": now, "leaseTransitions": lease.spec.lease_transitions + 1})
        self._seen = (None, 0)

    async def _write(self, lease: Lease, spec: Json) -> None:
        await self._client.patch(
            lease, {"metadata": {"resourceVersion": lease.metadata.resource_version}, "spec": spec}
        )
