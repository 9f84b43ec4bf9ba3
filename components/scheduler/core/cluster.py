"""The scheduler's picture of the cluster: each node, and what the pods on it hold."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import msgspec

from kubekit.api.affinity import PodAffinity
from kubekit.api.node import Node
from kubekit.api.pod import Pod
from kubekit.api.quantity import amounts
from scheduler.core.demands import Demands, DiskUse, HostPort

K = TypeVar("K", bound=Hashable)
_INDIFFERENT = PodAffinity()
# Every real node states how many pods it takes. One written by hand gets the kubelet's default.
_UNSTATED = {"pods": 110}


@dataclass(slots=True)
class Usage:
    """What the pods on one node hold."""

    requested: dict[str, int] = field(default_factory=dict)
    nominal: dict[str, int] = field(default_factory=dict)
    ports: dict[HostPort, int] = field(default_factory=dict)
    disks: dict[DiskUse, int] = field(default_factory=dict)

    def add(self, demands: Demands, sign: int) -> None:
        _tally(self.requested, demands.requests, sign)
        _tally(self.nominal, demands.nominal, sign)
        _tally(self.ports, ((port, 1) for port in demands.ports), sign)
        _tally(self.disks, ((disk, 1) for disk in demands.disks), sign)


@dataclass(frozen=True, slots=True)
class Host:
    node: Node
    allocatable: dict[str, int]
    usage: Usage


@dataclass(frozen=True, slots=True)
class Cohort:
    """Pods that pod affinity cannot tell apart, so a selector is matched once for all the replicas."""

    example: Pod
    nodes: Counter[str]


@dataclass(frozen=True, slots=True)
class Placement:
    node: str
    demands: Demands
    cohort: Hashable


class Cluster:
    def __init__(self) -> None:
        self.hosts: dict[str, Host] = {}
        self.namespaces: dict[str, Mapping[str, str]] = {}
        """Each namespace's labels."""
        self.placements: dict[str, Placement] = {}
        self.cohorts: dict[Hashable, Cohort] = {}
        self.opinionated: dict[Hashable, Cohort] = {}
        """The cohorts that have pod affinity or anti-affinity of their own."""
        self.version = 0
        self.membership = 0
        """The version at which a node last came or went."""
        self._usage: dict[str, Usage] = {}
        self._changed: dict[str, int] = {}

    def set_node(self, node: Node) -> None:
        name = node.metadata.name
        is_new = name not in self.hosts
        allocatable = _UNSTATED | amounts(node.status.allocatable or node.status.capacity)
        self.hosts[name] = Host(node, allocatable, self._usage.setdefault(name, Usage()))
        self._touch(name)
        if is_new:
            self.membership = self.version

    def remove_node(self, name: str) -> None:
        """Its pods still count if a node of that name comes back."""
        self.hosts.pop(name, None)
        self._touch(name)
        self.membership = self.version

    def place(self, pod: Pod, node: str, demands: Demands) -> bool:
        """Count the pod on the node, in place of wherever it was counted before. False if that changes nothing."""
        affinities = (pod.spec.affinity.pod_affinity, pod.spec.affinity.pod_anti_affinity)
        opinions = msgspec.json.encode(affinities) if affinities != (_INDIFFERENT, _INDIFFERENT) else b""
        placement = Placement(node, demands, (pod.metadata.namespace, frozenset(pod.metadata.labels.items()), opinions))
        if self.placements.get(pod.key) == placement:
            return False
        self.remove(pod.key)
        self.placements[pod.key] = placement
        self._usage.setdefault(node, Usage()).add(demands, 1)
        if (cohort := self.cohorts.get(placement.cohort)) is None:
            cohort = self.cohorts[placement.cohort] = Cohort(pod, Counter())
            if opinions:
                self.opinionated[placement.cohort] = cohort
        cohort.nodes[node] += 1
        self._touch(node)
        return True

    def remove(self, key: str) -> bool:
        """Stop counting a pod. False if it was not counted."""
        if (placement := self.placements.pop(key, None)) is None:
            return False
        self._usage[placement.node].add(placement.demands, -1)
        nodes = self.cohorts[placement.cohort].nodes
        _tally(nodes, [(placement.node, 1)], -1)
        if not nodes:
            del self.cohorts[placement.cohort]
            self.opinionated.pop(placement.cohort, None)
        self._touch(placement.node)
        return True

    def changed_since(self, version: int) -> Iterator[Host]:
        """The nodes that changed, or whose pods did, after that version."""
        for name in reversed(self._changed):
            if self._changed[name] <= version:
                return
            yield self.hosts[name]

    def _touch(self, name: str) -> None:
        self.version += 1
        self._changed.pop(name, None)
        if name in self.hosts:
            self._changed[name] = self.version
        elif name in self._usage and not self._usage[name].requested:
            del self._usage[name]


def _tally(totals: dict[K, int], changes: Iterable[tuple[K, int]], sign: int) -> None:
    for key, change in changes:
        if total := totals.get(key, 0) + sign * change:
            totals[key] = total
        else:
            totals.pop(key, None)
