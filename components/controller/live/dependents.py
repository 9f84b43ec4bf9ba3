"""The pods or the revisions of workloads: finding, adopting and changing them, without acting on a stale cache."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import Generic, TypeVar

from controller.core.workloads import Workload
from kubekit.api.meta import Json, Object
from kubekit.live.client import STRATEGIC
from kubekit.live.connection import ApiError
from kubekit.live.informer import Index
from kubekit.live.service import Runtime
from kubekit.rules.ownership import claim, controller_of, reference_to
from kubekit.rules.selectors import as_query

T = TypeVar("T", bound=Object)


class Dependents(Generic[T]):
    def __init__(self, runtime: Runtime, kind: type[T]) -> None:
        self._client, self._kind = runtime.client, kind
        self.informer = runtime.watch(kind)
        self._by_owner = Index(self.informer, _owner_of)
        self._written: dict[str, int] = {}
        """For each owner's uid, the version of the last write that the cache may not hold yet."""
        self._unsure: set[str] = set()
        """The owners with a write that may or may not have been stored."""

    async def catch_up(self, owner: Workload) -> None:
        """Wait until the cache shows everything that was done for this owner, so that nothing is done twice."""
        uid = owner.metadata.uid
        if uid in self._unsure:
            query = {"labelSelector": as_query(owner.selector)}
            found, _ = await self._client.list(self._kind, query, owner.metadata.namespace)
            self._note(owner, max((int(each.metadata.resource_version) for each in found), default=0))
            self._unsure.discard(uid)
        await self.informer.reach(self._written.pop(uid, 0))

    def forget(self, uid: str) -> None:
        self._written.pop(uid, None)
        self._unsure.discard(uid)

    async def claim(self, owner: Workload, counts: Callable[[T], bool] = bool) -> list[T]:
        """The owner's dependents among those that `counts` accepts, after adopting and releasing."""
        namespace, uid = owner.metadata.namespace, owner.metadata.uid
        candidates = filter(counts, (*self._by_owner[namespace, uid], *self._by_owner[namespace, None]))
        claimed = claim(owner, owner.selector, candidates)
        if claimed.adopt:
            # The garbage collector would delete whatever we handed to an owner that has just been deleted.
            fresh = await self._client.get(type(owner), owner.key)
            if fresh is None or fresh.metadata.uid != uid or fresh.metadata.deletion_timestamp:
                raise ApiError(409, "it is being deleted, so it adopts nothing")
        edits: list[tuple[T, object]] = [(each, reference_to(owner)) for each in claimed.adopt]
        edits += [(each, {"$patch": "delete", "uid": uid}) for each in claimed.release]
        await together(self.patch(owner, each, {"metadata": {"ownerReferences": [edit]}}) for each, edit in edits)
        return claimed.owned

    async def create(self, owner: Workload, manifest: Json) -> None:
        await self._write(owner, self._client.create(self._kind, manifest))

    async def patch(self, owner: Workload, target: T, changes: Json) -> None:
        await self._write(owner, self._client.patch(target, changes, style=STRATEGIC))

    async def delete(self, owner: Workload, target: T) -> None:
        await self._write(owner, self._client.delete(target))

    async def _write(self, owner: Workload, request: Awaitable[int]) -> None:
        try:
            self._note(owner, await request)
        except ApiError as error:
            if error.may_have_succeeded:
                self._unsure.add(owner.metadata.uid)
            raise

    def _note(self, owner: Workload, version: int) -> None:
        self._written[owner.metadata.uid] = max(version, self._written.get(owner.metadata.uid, 0))


async def together(requests: Iterable[Awaitable[None]]) -> None:
    """Make the requests side by side. A failure is raised only once all have ended, so none goes unrecorded."""
    for outcome in await asyncio.gather(*requests, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome


def _owner_of(dependent: Object) -> tuple[str, str | None]:
    reference = controller_of(dependent)
    return dependent.metadata.namespace, reference.uid if reference else None
