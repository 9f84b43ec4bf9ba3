"""Binds a pod to its node."""

import asyncio
import contextlib
import logging
from itertools import count

from kubekit.api.pod import Pod
from kubekit.live.backoff import backoff
from kubekit.live.connection import ApiError
from kubekit.live.service import Runtime

_log = logging.getLogger(__name__)


async def bind(runtime: Runtime, pod: Pod, node: str) -> bool:
    """False only when the pod is known not to be on the node, so that its room can safely go to another."""
    binding = {
        "metadata": {"name": pod.metadata.name, "uid": pod.metadata.uid},
        "target": {"kind": "Node", "name": node},
    }
    try:
        await runtime.client.post(pod, "binding", binding)
    except ApiError as error:
        _log.warning("binding %s to %s: %s", pod.key, node, error)
        if not (error.may_have_succeeded or error.code == 409) or await _node_of(runtime, pod) != node:
            if error.code not in (404, 409):
                runtime.events.warn(pod, "FailedBinding", str(error))
            return False
    runtime.events.note(pod, "Scheduled", f"Successfully assigned {pod.key} to {node}")
    return True


async def _node_of(runtime: Runtime, pod: Pod) -> str:
    attempts = count(1)
    while True:
        # The first pause lets a binding that is still on its way land.
        await asyncio.sleep(backoff(next(attempts), 1, 10))
        with contextlib.suppress(ApiError):
            stored = await runtime.client.get(Pod, pod.key)
            return stored.spec.node_name if stored and stored.metadata.uid == pod.metadata.uid else ""
