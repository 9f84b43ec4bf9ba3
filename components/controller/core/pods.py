"""Makes pods from a template, and says when one counts as available."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

import msgspec

from controller.core.workloads import Workload
from kubekit.api.meta import Json
from kubekit.api.pod import Pod
from kubekit.rules.ownership import reference_to


@dataclass(frozen=True)
class Deletion:
    pod: Pod
    reason: str


def pod_from_template(owner: Workload) -> Json:
    """The manifest of a new pod. It shares its nested values with the template."""
    template = owner.spec.template
    inherited = template.get("metadata", {})
    metadata = {
        "generateName": f"{owner.metadata.name}-",
        "namespace": owner.metadata.namespace,
        **{field: inherited[field] for field in ("labels", "annotations", "finalizers") if field in inherited},
        "ownerReferences": [msgspec.to_builtins(reference_to(owner))],
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template.get("spec", {})}


def is_ready(pod: Pod) -> bool:
    """Whether the kubelet reports the pod ready."""
    condition = pod.condition("Ready")
    return condition is not None and condition.status == "True"


def ready_since(pod: Pod) -> datetime | None:
    """When the pod became ready, if it is and the time is known."""
    condition = pod.condition("Ready")
    return condition.last_transition_time if condition and condition.status == "True" else None


def is_available(pod: Pod, min_ready_seconds: int, now: datetime) -> bool:
    """Whether the pod has been ready for long enough."""
    if not min_ready_seconds:
        return is_ready(pod)
    since = ready_since(pod)
    return since is not None and now - since >= timedelta(seconds=min_ready_seconds)


def seconds_until_available(pods: Iterable[Pod], min_ready_seconds: int, now: datetime) -> float | None:
    """How long until the next pod becomes available by time alone, which no watch event will announce."""
    waits = (min_ready_seconds - (now - since).total_seconds() for pod in pods if (since := ready_since(pod)))
    return min((wait for wait in waits if wait > 0), default=None) if min_ready_seconds else None
