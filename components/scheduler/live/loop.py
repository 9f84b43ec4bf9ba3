"""The scheduling loop: follows the cluster, and gives each waiting pod its turn."""

import asyncio
import time
from collections.abc import Mapping

from prometheus_client import Counter

from kubekit.api.meta import Namespace
from kubekit.api.node import Node
from kubekit.api.pod import Pod
from kubekit.live.backoff import backoff
from kubekit.live.service import Runtime
from kubekit.live.workqueue import DEPTH
from scheduler.core.cluster import Cluster
from scheduler.core.demands import demands_of
from scheduler.core.placer import Placer, Unschedulable, turn
from scheduler.core.profiles import Profile
from scheduler.live.binding import bind
from scheduler.live.reasons import Reasons

_ATTEMPTS = Counter("kubewright_scheduling_attempts", "Attempts to place a pod.", ("result",))
_SLICE_SECONDS = 0.005


class Scheduler:
    """A pod of ours is waiting for its turn, parked until the cluster changes, or counted on its node."""

    def __init__(self, runtime: Runtime, profiles: Mapping[str, Profile]) -> None:
        self._runtime, self._profiles = runtime, profiles
        self._cluster = Cluster()
        self._placer = Placer(self._cluster)
        self._waiting: set[str] = set()
        self._parked: set[str] = set()
        self._lonely: set[str] = set()
        """The parked pods with required pod affinity, the only ones that another pod's arrival can help."""
        self._refusals: dict[str, int] = {}
        self._work = asyncio.Event()
        self._pods = runtime.watch(Pod, fieldSelector="status.phase!=Succeeded,status.phase!=Failed")
        self._reasons = Reasons(runtime, self._pods)
        self._pods.on_change(self._pod_changed)
        runtime.watch(Node).on_change(self._node_changed)
        runtime.watch(Namespace).on_change(self._namespace_changed)
        DEPTH.labels("waiting").set_function(lambda: len(self._waiting))
        DEPTH.labels("unschedulable").set_function(lambda: len(self._parked))

    async def run(self) -> None:
        """Works in rounds, so that pods which are retried again and again cannot keep a new one from its turn."""
        await self._runtime.synced()
        pods = self._pods.items
        while await self._work.wait():
            self._work.clear()
            pause_at = time.monotonic() + _SLICE_SECONDS
            for key in sorted(self._waiting, key=lambda key: (turn(pods[key], pods[key].spec.priority or 0), key)):
                if key in self._waiting:
                    self._waiting.remove(key)
                    self._schedule(pods[key])
                if time.monotonic() > pause_at:
                    await asyncio.sleep(0)
                    pause_at = time.monotonic() + _SLICE_SECONDS
            await asyncio.sleep(0)

    def _schedule(self, pod: Pod) -> None:
        demands = demands_of(pod)
        choice = self._placer.choose(pod, demands, self._profiles[pod.spec.scheduler_name])
        if isinstance(choice, Unschedulable):
            _ATTEMPTS.labels("unschedulable").inc()
            self._parked.add(pod.key)
            if pod.spec.affinity.pod_affinity.required:
                self._lonely.add(pod.key)
            self._reasons.give(pod.key, choice.reason)
            return
        # The room is taken now, before the binding is sent, so that no later pod can be given it too.
        self._cluster.place(pod, choice, demands)
        self._reasons.withdraw(pod.key)
        self._retry(self._lonely)
        self._runtime.spawn(self._bind(pod, choice))

    async def _bind(self, pod: Pod, node: str) -> None:
        bound = await bind(self._runtime, pod, node)
        _ATTEMPTS.labels("scheduled" if bound else "error").inc()
        if bound or not self._is_unbound(pod):
            return
        self._release(pod.key)
        self._refusals[pod.key] = self._refusals.get(pod.key, 0) + 1
        await asyncio.sleep(backoff(self._refusals[pod.key], 0.5, 30))
        if self._is_unbound(pod):
            self._consider(self._pods.items[pod.key])

    def _is_unbound(self, pod: Pod) -> bool:
        current = self._pods.items.get(pod.key)
        return current is not None and current.metadata.uid == pod.metadata.uid and not current.spec.node_name

    def _pod_changed(self, old: Pod | None, new: Pod | None) -> None:
        if new and new.spec.node_name:
            self._forget(new.key)
            was_counted = new.key in self._cluster.placements
            if self._cluster.place(new, new.spec.node_name, demands_of(new)):
                self._retry(self._parked if was_counted else self._lonely)
        elif new and not new.terminating:
            if old is None or (old.spec, old.metadata.labels) != (new.spec, new.metadata.labels):
                self._consider(new)
        elif gone := new or old:
            self._forget(gone.key)
            self._release(gone.key)

    def _node_changed(self, old: Node | None, new: Node | None) -> None:
        if old and new and old.places_like(new):
            return
        if new:
            self._cluster.set_node(new)
        elif old:
            self._cluster.remove_node(old.key)
        self._retry(self._parked)

    def _namespace_changed(self, old: Namespace | None, new: Namespace | None) -> None:
        if new:
            self._cluster.set_namespace(new.key, new.metadata.labels)
        elif old:
            self._cluster.set_namespace(old.key, None)
        if old:
            self._retry(self._parked)

    def _consider(self, pod: Pod) -> None:
        ours = pod.spec.scheduler_name in self._profiles
        if ours and not (pod.spec.scheduling_gates or pod.terminating or pod.key in self._cluster.placements):
            self._retry({pod.key})

    def _retry(self, keys: set[str]) -> None:
        if moving := set(keys):
            self._waiting |= moving
            self._parked -= moving
            self._lonely -= moving
            self._work.set()

    def _release(self, key: str) -> None:
        if self._cluster.remove(key):
            self._retry(self._parked)

    def _forget(self, key: str) -> None:
        for keys in (self._waiting, self._parked, self._lonely):
            keys.discard(key)
        self._refusals.pop(key, None)
        self._reasons.withdraw(key)
