"""Reconciles DaemonSets."""

import random
import time
from datetime import UTC, datetime

from controller.core.daemonpods import daemon_pods
from controller.core.daemonset import plan_daemon_set
from controller.core.pods import Deletion, seconds_until_available
from controller.core.workloads import ControllerRevision, DaemonSet
from controller.live.dependents import Dependents
from controller.live.history import record_history
from controller.live.owners import Owners
from controller.live.scaling import scale
from kubekit.api.node import Node
from kubekit.api.pod import Pod
from kubekit.live.backoff import backoff
from kubekit.live.service import Runtime

_LONGEST_PAUSE = 15 * 60


class DaemonSetController:
    def __init__(self, runtime: Runtime, pods: Dependents[Pod]) -> None:
        self._runtime, self._pods = runtime, pods
        self._revisions = Dependents(runtime, ControllerRevision)
        self._owners = Owners(runtime, DaemonSet, pods, self._revisions)
        self._nodes = runtime.watch(Node)
        self._nodes.on_change(self._node_changed)
        self._failures: dict[tuple[str, int, str], tuple[int, float]] = {}
        """For a DaemonSet's generation and a node: the pods that failed there, and when the next may be deleted."""

    async def run(self) -> None:
        await self._owners.run(self._reconcile)

    def _node_changed(self, old: Node | None, new: Node | None) -> None:
        if not (old and new and old.places_like(new)):
            for key in self._owners.informer.items:
                self._owners.queue.add(key)

    async def _reconcile(self, owner: DaemonSet) -> None:
        client = self._runtime.client
        pods = await self._pods.claim(owner)
        digest = None
        if not owner.metadata.deletion_timestamp:
            digest, pods = await record_history(client, owner, pods, self._pods, self._revisions)
        now = datetime.now(UTC)
        plan = plan_daemon_set(owner, self._nodes.items.values(), pods, digest, now)
        # In a fixed order, one node whose pod is always refused would stop slow start from reaching the others.
        manifests = daemon_pods(owner, digest or "", random.sample(plan.create, len(plan.create)))
        deletions = [deletion for deletion in plan.delete if self._is_due(owner, deletion)]
        failure = await scale(owner, manifests, deletions, self._pods, self._runtime.events)
        if plan.status != owner.status:
            await client.patch(owner, {"status": plan.status}, "status")
        if failure:
            raise failure.error
        if (wait := seconds_until_available(pods, owner.spec.min_ready_seconds, now)) is not None:
            self._owners.queue.add_after(owner.key, wait)

    def _is_due(self, owner: DaemonSet, deletion: Deletion) -> bool:
        """A kubelet that rejects each pod at once would otherwise have us replace them as fast as we can."""
        if deletion.pod.status.phase != "Failed":
            return True
        now = time.monotonic()
        while self._failures and now > self._failures[oldest := next(iter(self._failures))][1] + _LONGEST_PAUSE:
            del self._failures[oldest]
        key = (owner.metadata.uid, owner.metadata.generation, deletion.pod.spec.node_name)
        failures, due = self._failures.get(key, (0, now))
        if due > now:
            self._owners.queue.add_after(owner.key, due - now)
            return False
        self._failures.pop(key, None)
        self._failures[key] = (failures + 1, now + backoff(failures + 1, 1, _LONGEST_PAUSE))
        return True
