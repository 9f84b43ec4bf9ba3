"""Reconciles ReplicaSets, or ReplicationControllers."""

from datetime import UTC, datetime
from itertools import repeat

from msgspec.structs import replace

from controller.core.pods import pod_from_template, seconds_until_available
from controller.core.replicas import is_active, plan_replicas, with_failure
from controller.core.workloads import Replicated
from controller.live.dependents import Dependents
from controller.live.owners import Owners
from controller.live.scaling import scale
from kubekit.api.pod import Pod
from kubekit.live.service import Runtime


class ReplicaController:
    def __init__(self, runtime: Runtime, kind: type[Replicated], pods: Dependents[Pod]) -> None:
        self._runtime, self._pods = runtime, pods
        self._owners: Owners[Replicated] = Owners(runtime, kind, pods)

    async def run(self) -> None:
        await self._owners.run(self._reconcile)

    async def _reconcile(self, owner: Replicated) -> None:
        pods = await self._pods.claim(owner, is_active)
        now = datetime.now(UTC)
        plan = plan_replicas(owner, pods, now)
        manifests = repeat(pod_from_template(owner), plan.create)
        failure = await scale(owner, manifests, plan.delete, self._pods, self._runtime.events)
        reason, message = (failure.reason, str(failure.error)) if failure else ("", "")
        status = replace(plan.status, conditions=with_failure(plan.status.conditions, reason, message, now))
        if status != owner.status:
            await self._runtime.client.patch(owner, {"status": status}, "status")
        if failure:
            raise failure.error
        if (wait := seconds_until_available(pods, owner.spec.min_ready_seconds, now)) is not None:
            self._owners.queue.add_after(owner.key, wait)
