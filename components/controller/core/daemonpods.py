"""Daemon pods: the nodes that should have one, and what one looks like."""

from collections.abc import Iterable, Iterator
from enum import Enum

import msgspec

from controller.core.pods import pod_from_template
from controller.core.revisions import HASH_LABEL
from controller.core.workloads import DaemonSet
from kubekit.api.meta import Json
from kubekit.api.node import Node, Taint, Toleration
from kubekit.api.pod import Pod, PodSpec
from kubekit.rules.selectors import pinned_nodes, wants_node
from kubekit.rules.taints import BARRING, CORDON, MEMORY_PRESSURE, toleration_for, untolerated

_CONDITIONS = (
    Taint("node.kubernetes.io/not-ready", "NoExecute"),
    Taint("node.kubernetes.io/unreachable", "NoExecute"),
    Taint("node.kubernetes.io/disk-pressure", "NoSchedule"),
    MEMORY_PRESSURE,
    Taint("node.kubernetes.io/pid-pressure", "NoSchedule"),
    CORDON,
)
_NO_NETWORK = Taint("node.kubernetes.io/network-unavailable", "NoSchedule")


class Fit(Enum):
    RUN = "should have a pod"
    STAY = "may keep the pod that it has, and gets no new one"
    LEAVE = "must have no pod"


def fits(daemon_set: DaemonSet, nodes: Iterable[Node]) -> dict[str, Fit]:
    """How each node suits the DaemonSet. Room is the scheduler's concern."""
    spec = daemon_set.spec.pod.spec
    tolerations = (*spec.tolerations, *_condition_tolerations(spec))

    def fit(node: Node) -> Fit:
        effects = {taint.effect for taint in untolerated(node.spec.taints, tolerations, BARRING)}
        if "NoExecute" in effects or not wants_node(spec, node):
            return Fit.LEAVE
        return Fit.STAY if effects else Fit.RUN

    return {node.metadata.name: fit(node) for node in nodes}


def node_of(pod: Pod) -> str | None:
    """The node that a daemon pod is on, or is waiting to be bound to."""
    if pod.spec.node_name:
        return pod.spec.node_name
    pinned = pinned_nodes(pod.spec) or []
    return pinned[0] if len(set(pinned)) == 1 else None


def daemon_pods(daemon_set: DaemonSet, digest: str, nodes: Iterable[str]) -> Iterator[Json]:
    """A manifest for each node, tied to it by node affinity so that the scheduler checks for room."""
    pod = pod_from_template(daemon_set)
    pod["metadata"]["labels"] = pod["metadata"].get("labels", {}) | {HASH_LABEL: digest}
    added = [msgspec.to_builtins(toleration) for toleration in _condition_tolerations(daemon_set.spec.pod.spec)]
    # Ours replace the template's own, so that a `tolerationSeconds` there cannot evict the daemon.
    own = [each for each in pod["spec"].get("tolerations", []) if not any(a.items() <= each.items() for a in added)]
    spec = pod["spec"] | {"tolerations": own + added}
    affinity = spec.get("affinity", {})
    for node in nodes:
        term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
        required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
        pinned = affinity | {"nodeAffinity": affinity.get("nodeAffinity", {}) | required}
        yield pod | {"spec": spec | {"affinity": pinned}}


def _condition_tolerations(spec: PodSpec) -> list[Toleration]:
    return [toleration_for(taint) for taint in ((*_CONDITIONS, _NO_NETWORK) if spec.host_network else _CONDITIONS)]
