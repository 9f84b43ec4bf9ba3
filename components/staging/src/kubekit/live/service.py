"""The life of a running component: connect, be elected, work, and stop cleanly."""

import argparse
import asyncio
import contextlib
import gc
import logging
import signal
import sys
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from prometheus_client import disable_created_metrics

from kubekit.api.meta import Object
from kubekit.live.client import Client
from kubekit.live.connection import ApiError, Connection, read_kubeconfig
from kubekit.live.election import Deposed, Election
from kubekit.live.events import Recorder
from kubekit.live.health import health_application, listening
from kubekit.live.informer import Informer

T = TypeVar("T", bound=Object)

STALE_SECONDS = 30
_PARTING_SECONDS = 10
# The API server stores JSON nested 10,000 deep, as in a pod's managedFields. Even passing over it takes a call a level.
_DEEPEST_CALL = 11_000
_log = logging.getLogger(__name__)


class Runtime:
    """What a component works with. A fault in any of its tasks ends the process."""

    def __init__(self, name: str, client: Client, tasks: asyncio.TaskGroup) -> None:
        self.client = client
        self.events = Recorder(client, name)
        self._tasks = tasks
        self._informers: list[Informer[Any]] = []
        self.spawn(self.events.run())

    @property
    def is_current(self) -> bool:
        """Whether every cache has been loaded, and none has been out of touch for long."""
        return all(each.synced.is_set() and each.seconds_out_of_touch < STALE_SECONDS for each in self._informers)

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.create_task(work)

    def watch(self, kind: type[T], **query: str) -> Informer[T]:
        informer = Informer(self.client, kind, query)
        self._informers.append(informer)
        self.spawn(informer.run())
        return informer

    async def synced(self) -> None:
        """Wait until every cache has been loaded."""
        for informer in self._informers:
            await informer.synced.wait()


Work = Callable[[Runtime], Coroutine[Any, Any, None]]


def serve(name: str, arguments: argparse.Namespace, work: Work) -> int:
    """Run until SIGTERM or SIGINT, which give status 0, or until leadership is lost, which gives 1."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    disable_created_metrics()  # type: ignore[no-untyped-call]
    # Each full collection would otherwise stop the work to walk everything that the imports made.
    gc.freeze()
    sys.setrecursionlimit(_DEEPEST_CALL)
    try:
        asyncio.run(_serve(name, arguments, work))
    except Deposed as error:
        _log.error("%s", error)
        return 1
    _log.info("stopped")
    return 0


async def _serve(name: str, arguments: argparse.Namespace, work: Work) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with contextlib.aclosing(Connection(read_kubeconfig(arguments.kubeconfig), name)) as connection:
        service = _Service(name, connection, _election(arguments, connection))
        health = health_application(lambda: not stop.is_set() and service.is_ready())
        async with listening(health, "health", arguments.bind_address, arguments.health_port):
            await service.run(work, stop)


def _election(arguments: argparse.Namespace, connection: Connection) -> Election | None:
    if not getattr(arguments, "leader_elect", False):
        return None
    namespace = arguments.leader_elect_resource_namespace or connection.namespace
    # With a client of its own, a renewal never waits behind a burst of other requests.
    client = Client(connection)
    return Election(client, namespace, arguments.leader_elect_resource_name, arguments.leader_elect_lease_duration)


class _Service:
    def __init__(self, name: str, connection: Connection, election: Election | None) -> None:
        self._name, self._client, self._election = name, Client(connection), election
        self._runtime: Runtime | None = None

    def is_ready(self) -> bool:
        """A standby is ready, or a Deployment could never roll past its leader."""
        return self._runtime.is_current if self._runtime else bool(self._election and self._election.standing_by)

    async def run(self, work: Work, stop: asyncio.Event) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                working = tasks.create_task(self._work(work))
                await stop.wait()
                await self._part(working)
        except ExceptionGroup as group:
            raise _first_of(group) from None

    async def _work(self, work: Work) -> None:
        async with asyncio.TaskGroup() as tasks:
            if self._election:
                self._extend(await self._election.win())
                tasks.create_task(self._election.hold(self._extend))
            self._runtime = Runtime(self._name, self._client, tasks)
            await work(self._runtime)

    def _extend(self, term_ends: float) -> None:
        self._client.deadline = term_ends

    async def _part(self, working: asyncio.Task[None]) -> None:
        """The next leader lists what exists, so our last writes must land before the lease is handed back."""
        try:
            async with asyncio.timeout(_PARTING_SECONDS):
                if self._election:
                    await self._client.quiesce()
                    working.cancel()
                    await asyncio.wait([working])
                    await self._election.resign()
        except (ApiError, TimeoutError) as error:
            _log.warning("leaving the lease to run out: %s", str(error) or "timed out")
        working.cancel()


def _first_of(error: Exception) -> Exception:
    return _first_of(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error
