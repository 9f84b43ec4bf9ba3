"""The workloads of one kind that have opted in, and the queue of those that need another look."""

from collections.abc import Awaitable, Callable
from typing import Any, Generic, TypeVar

from controller.core.workloads import Workload
from controller.live.dependents import Dependents
from kubekit.api.meta import Object
from kubekit.live.informer import Index
from kubekit.live.service import Runtime
from kubekit.live.workqueue import WorkQueue
from kubekit.rules.ownership import controller_of
from kubekit.rules.selectors import selects

W = TypeVar("W", bound=Workload)

OPT_IN = "kubewright.dev/managed=true"
_WORKERS = 8


class Owners(Generic[W]):
    def __init__(self, runtime: Runtime, kind: type[W], *dependents: Dependents[Any]) -> None:
        self._runtime, self._kind, self._dependents = runtime, kind, dependents
        self.queue = WorkQueue(kind.plural)
        self.informer = runtime.watch(kind, labelSelector=OPT_IN)
        self._by_namespace = Index(self.informer, lambda owner: owner.metadata.namespace)
        self.informer.on_change(self._owner_changed)
        for each in dependents:
            each.informer.on_change(self._dependent_changed)

    async def run(self, reconcile: Callable[[W], Awaitable[None]]) -> None:
        """Call `reconcile` whenever an owner may need it, with caches that hold all that was done for it before."""

        async def handle(key: str) -> None:
            if seen := self.informer.items.get(key):
                for each in self._dependents:
                    await each.catch_up(seen)
                if owner := self.informer.items.get(key):
                    await reconcile(owner)

        await self._runtime.synced()
        await self.queue.run(handle, _WORKERS)

    def _owner_changed(self, old: W | None, new: W | None) -> None:
        if new:
            self.queue.add(new.key)
        elif old:
            for each in self._dependents:
                each.forget(old.metadata.uid)

    def _dependent_changed(self, old: Object | None, new: Object | None) -> None:
        for dependent in filter(None, (old, new)):
            namespace = dependent.metadata.namespace
            if reference := controller_of(dependent):
                if (
                    reference.kind == self._kind.kind
                    and (key := f"{namespace}/{reference.name}") in self.informer.items
                ):
                    self.queue.add(key)
            elif dependent is new:
                for owner in self._by_namespace[namespace]:
                    if selects(owner.selector, dependent.metadata.labels):
                        self.queue.add(owner.key)
