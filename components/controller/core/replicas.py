"""Plans a ReplicaSet or a ReplicationController."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from controller.core.pods import Deletion, is_available, is_ready, ready_since
from controller.core.workloads import ReplicaStatus, Replicated
from kubekit.api.meta import Condition
from kubekit.api.pod import Pod

_DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"
_PHASES = {"Pending": 0, "Unknown": 1, "Running": 2}
_FAILURE = "ReplicaFailure"


@dataclass(frozen=True)
class ReplicaPlan:
    create: int
    delete: list[Deletion]
    status: ReplicaStatus
    """Of the pods as they are, before the plan is carried out."""


def is_active(pod: Pod) -> bool:
    """Whether the pod counts as a replica. The others are neither adopted nor released."""
    return not pod.finished and not pod.terminating


def plan_replicas(owner: Replicated, pods: Iterable[Pod], now: datetime) -> ReplicaPlan:
    """`pods` are the owner's own."""
    active = list(filter(is_active, pods))
    labels = owner.spec.pod.metadata.labels.items()
    status = ReplicaStatus(
        replicas=len(active),
        fully_labeled_replicas=sum(labels <= pod.metadata.labels.items() for pod in active),
        ready_replicas=sum(map(is_ready, active)),
        available_replicas=sum(is_available(pod, owner.spec.min_ready_seconds, now) for pod in active),
        observed_generation=owner.metadata.generation,
        conditions=owner.status.conditions,
    )
    missing = 0 if owner.metadata.deletion_timestamp else owner.spec.replicas - len(active)
    if missing >= 0:
        return ReplicaPlan(missing, [], status)
    reason = f"there are {len(active)} replicas and {owner.spec.replicas} wanted"
    return ReplicaPlan(0, [Deletion(pod, reason) for pod in _cheapest_first(active, now)[:-missing]], status)


def with_failure(conditions: tuple[Condition, ...], reason: str, message: str, now: datetime) -> tuple[Condition, ...]:
    """The conditions with ReplicaFailure set, or taken away if there is no `reason`."""
    if any((condition.type, condition.reason) == (_FAILURE, reason) for condition in conditions):
        return conditions
    others = tuple(condition for condition in conditions if condition.type != _FAILURE)
    return (*others, Condition(_FAILURE, "True", reason, message, now.replace(microsecond=0))) if reason else others


def _cheapest_first(pods: list[Pod], now: datetime) -> list[Pod]:
    """Those whose loss matters least come first: unbound, not running, not ready, cheap, crowded, young."""

    def worth(pod: Pod) -> tuple[bool, int, bool, int]:
        return bool(pod.spec.node_name), _PHASES.get(pod.status.phase, 0), is_ready(pod), _deletion_cost(pod)

    def seniority(pod: Pod) -> tuple[object, ...]:
        restarts = max((status.restart_count for status in pod.status.container_statuses), default=0)
        return now - (ready_since(pod) or now), -restarts, now - pod.metadata.created, pod.key

    # A pod's crowding is the number of better pods on its node, so a node is thinned and not emptied.
    on_node: Counter[str] = Counter()
    crowding = {}
    for pod in sorted(pods, key=lambda pod: (worth(pod), seniority(pod)), reverse=True):
        crowding[pod.key] = on_node[pod.spec.node_name]
        on_node[pod.spec.node_name] += 1
    return sorted(pods, key=lambda pod: (worth(pod), -crowding[pod.key], seniority(pod)))


def _deletion_cost(pod: Pod) -> int:
    try:
        return int(pod.metadata.annotations.get(_DELETION_COST, 0))
    except ValueError:
        return 0
