"""Plans a DaemonSet: a pod on each node that should have one, rollouts, and status."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from controller.core.daemonpods import Fit, fits, node_of
from controller.core.pods import Deletion, is_available, is_ready
from controller.core.revisions import hash_of
from controller.core.workloads import DaemonSet, DaemonSetStatus
from kubekit.api.node import Node
from kubekit.api.pod import Pod

_OUTDATED = "its template is out of date"


@dataclass(frozen=True)
class DaemonPlan:
    create: list[str]
    """The nodes that get a new pod."""
    delete: list[Deletion]
    status: DaemonSetStatus
    """Of the pods as they are, before the plan is carried out."""


@dataclass(frozen=True)
class _Slot:
    """A node and the DaemonSet's pods on it, oldest first."""

    node: str
    fit: Fit
    pods: list[Pod]

    @property
    def living(self) -> list[Pod]:
        return [pod for pod in self.pods if not pod.terminating]


@dataclass(frozen=True)
class _Rollout:
    daemon_set: DaemonSet
    digest: str | None
    now: datetime

    def is_current(self, pod: Pod) -> bool:
        return self.digest is None or hash_of(pod) == self.digest

    def is_available(self, pod: Pod) -> bool:
        return not pod.terminating and is_available(pod, self.daemon_set.spec.min_ready_seconds, self.now)


def plan_daemon_set(
    daemon_set: DaemonSet, nodes: Iterable[Node], pods: Iterable[Pod], digest: str | None, now: datetime
) -> DaemonPlan:
    """`pods` are the DaemonSet's own. `digest` is the current template's hash; None takes every pod as current."""
    by_node: dict[str | None, list[Pod]] = defaultdict(list)
    for pod in sorted(pods, key=lambda pod: (not pod.spec.node_name, pod.metadata.created, pod.key)):
        # A finished pod that only a finalizer keeps is no longer in the way.
        if not (pod.finished and pod.terminating):
            by_node[node_of(pod)].append(pod)
    slots = [_Slot(node, fit, by_node.pop(node, [])) for node, fit in sorted(fits(daemon_set, nodes).items())]
    rollout = _Rollout(daemon_set, digest, now)
    status = _status(rollout, slots)
    if daemon_set.metadata.deletion_timestamp:
        return DaemonPlan([], [], status)

    strategy = daemon_set.spec.update_strategy
    rolling = strategy.type == "RollingUpdate"
    surge = _scaled(strategy.rolling_update.max_surge, status.desired_number_scheduled) if rolling else 0
    # Only a DaemonSet that surges can have a new pod beside one that is still shutting down.
    create = [slot.node for slot in slots if slot.fit is Fit.RUN and not (slot.living if surge else slot.pods)]
    delete = [deletion for slot in slots for deletion in _surplus(rollout, slot, surging=surge > 0)]
    # A bound pod whose node is gone is left to Kubernetes' pod garbage collector, as the node may be re-registering.
    stranded = (pod for node, left in by_node.items() if node for pod in left if not pod.spec.node_name)
    delete += [Deletion(pod, "its node is gone") for pod in stranded if not pod.terminating]

    doomed = {deletion.pod.key for deletion in delete}
    wanted = [slot for slot in slots if slot.fit is Fit.RUN]
    staying = [slot for slot in slots if slot.fit is Fit.STAY and slot.living]
    if surge:
        create += _surge(rollout, wanted, doomed, surge)
        delete += _retire(rollout, staying, doomed, status.number_unavailable)
    elif rolling:
        limit = _scaled(strategy.rolling_update.max_unavailable, len(wanted))
        delete += _replace(rollout, wanted + staying, doomed, max(limit, 1))
    return DaemonPlan(create, delete, status)


def _surplus(rollout: _Rollout, slot: _Slot, *, surging: bool) -> Iterator[Deletion]:
    kept: dict[bool, Pod] = {}
    for pod in slot.living:
        if slot.fit is Fit.LEAVE:
            yield Deletion(pod, "its node should not run it")
        elif pod.finished:
            yield Deletion(pod, f"it has {pod.status.phase.lower()}")
        elif kept.setdefault(surging and rollout.is_current(pod), pod) is not pod:
            yield Deletion(pod, "its node has another")
    if len(kept) == 2 and (rollout.is_available(kept[True]) or not is_ready(kept[False])):
        yield Deletion(kept[False], _OUTDATED)


def _replace(rollout: _Rollout, slots: list[_Slot], doomed: set[str], limit: int) -> list[Deletion]:
    """Delete old pods while fewer than `limit` nodes are without an available one. Broken pods cost nothing."""
    broken: list[Pod] = []
    working: list[Pod] = []
    unavailable = 0
    for slot in slots:
        pods = [pod for pod in slot.living if pod.key not in doomed]
        up = bool(pods) and rollout.is_available(pods[0])
        unavailable += not up
        if pods and not rollout.is_current(pods[0]):
            (working if up else broken).append(pods[0])
    return [Deletion(pod, _OUTDATED) for pod in broken + working[: max(0, limit - unavailable)]]


def _surge(rollout: _Rollout, slots: list[_Slot], doomed: set[str], limit: int) -> list[str]:
    """Start new pods beside old ones while fewer than `limit` nodes run both."""
    broken: list[str] = []
    working: list[str] = []
    doubled = 0
    for slot in slots:
        old = [pod for pod in slot.living if not rollout.is_current(pod)]
        if old and len(slot.living) > 1:
            doubled += 1
        elif old and old[0].key not in doomed:
            (working if rollout.is_available(old[0]) else broken).append(slot.node)
    return broken + working[: max(0, limit - doubled)]


def _retire(rollout: _Rollout, slots: list[_Slot], doomed: set[str], shortfall: int) -> list[Deletion]:
    """Old pods on nodes that get no new one. Those that work stay while they make up for a shortfall elsewhere."""
    old = [pod for slot in slots for pod in slot.living if pod.key not in doomed and not rollout.is_current(pod)]
    needed = {pod.key for pod in list(filter(rollout.is_available, old))[:shortfall]}
    return [Deletion(pod, _OUTDATED) for pod in old if pod.key not in needed]


def _status(rollout: _Rollout, slots: list[_Slot]) -> DaemonSetStatus:
    desired = sum(slot.fit is Fit.RUN for slot in slots)
    present = [(slot.fit, pods[0]) for slot in slots if (pods := slot.living)]
    placed = [pod for fit, pod in present if fit is Fit.RUN]
    available = sum(map(rollout.is_available, placed))
    return DaemonSetStatus(
        desired_number_scheduled=desired,
        current_number_scheduled=len(placed),
        updated_number_scheduled=sum(map(rollout.is_current, placed)),
        number_misscheduled=len(present) - len(placed),
        number_ready=sum(map(is_ready, placed)),
        number_available=available,
        number_unavailable=desired - available,
        observed_generation=rollout.daemon_set.metadata.generation,
        collision_count=rollout.daemon_set.status.collision_count,
    )


def _scaled(limit: int | str, total: int) -> int:
    """A percentage rounds up."""
    return limit if isinstance(limit, int) else -(-int(limit[:-1]) * total // 100)
