"""Tells users why a pod is pending, in its PodScheduled condition and in an event."""

from datetime import UTC, datetime

from kubekit.api.meta import Condition
from kubekit.api.pod import Pod
from kubekit.live.client import STRATEGIC
from kubekit.live.informer import Informer
from kubekit.live.service import Runtime
from kubekit.live.workqueue import WorkQueue

_WORKERS = 4


class Reasons:
    def __init__(self, runtime: Runtime, pods: Informer[Pod]) -> None:
        self._runtime, self._pods = runtime, pods
        self._messages: dict[str, str] = {}
        self._queue = WorkQueue("reasons", first_pause=0.1)
        runtime.spawn(self._queue.run(self._publish, _WORKERS))

    def give(self, key: str, message: str) -> None:
        """Only the latest message is written, and only if it is new."""
        if self._messages.get(key) != message:
            self._messages[key] = message
            self._queue.add(key)

    def withdraw(self, key: str) -> None:
        self._messages.pop(key, None)

    async def _publish(self, key: str) -> None:
        pod, message = self._pods.items.get(key), self._messages.get(key)
        if pod is None or message is None:
            return
        before = pod.condition("PodScheduled")
        if before and before.message == message:
            return
        since = before.last_transition_time if before else datetime.now(UTC).replace(microsecond=0)
        changes = {
            # Without this, a late patch could mark a pod that has since been bound as unschedulable.
            "metadata": {"resourceVersion": pod.metadata.resource_version},
            "status": {"conditions": [Condition("PodScheduled", "False", "Unschedulable", message, since)]},
        }
        await self._runtime.client.patch(pod, changes, "status", STRATEGIC)
        self._runtime.events.warn(pod, "FailedScheduling", message)
