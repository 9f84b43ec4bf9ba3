"""The scheduler's picture of the cluster: each node, and what the pods on it hold."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field

from kubekit.api.node import Node
from kubekit.api.pod import Pod
from kubekit.api.quantity import amounts
from scheduler.core.cohorts import Cohorts, cohort_of
from scheduler.core.demands import Demands, DiskUse, HostPort
from scheduler.core.tally import tally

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
        tally(self.requested, demands.requests, sign)
        tally(self.nominal, demands.nominal, sign)
        tally(self.ports, ((port, 1) for port in demands.ports), sign)
        tally(self.disks, ((disk, 1) for disk in demands.disks), sign)


@dataclass(frozen=True, slots=True)
class Host:
    node: Node
    allocatable: dict[str, int]
    usage: Usage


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
        self.cohorts = Cohorts(self._labels_of)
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
        self.cohorts.forget_domains()
        self._touch(name)
        if is_new:
            self.membership = self.version

    def remove_node(self, name: str) -> None:
        """Its pods still count if a node of that name comes back."""
        self.hosts.pop(name, None)
        self.cohorts.forget_domains()
        self._touch(name)
        self.membership = self.version

    def set_namespace(self, name: str, labels: Mapping[str, str] | None) -> None:
        """None removes it."""
        self.version += 1
        if labels is None:
            del self.namespaces[name]
        else:
            self.namespaces[name] = labels

    def place(self, pod: Pod, node: str, demands: Demands) -> bool:
        """Count the pod on the node, in place of wherever it was counted before. False if that changes nothing."""
        placement = Placement(node, demands, cohort_of(pod))
        if self.placements.get(pod.key) == placement:
            return False
        self.remove(pod.key)
        self.placements[pod.key] = placement
        self._usage.setdefault(node, Usage()).add(demands, 1)
        self.cohorts.join(placement.cohort, pod, node)
        self._touch(node)
        return True

    def remove(self, key: str) -> bool:
        """Stop counting a pod. False if it was not counted."""
        if (placement := self.placements.pop(key, None)) is None:
            return False
        self._usage[placement.node].add(placement.demands, -1)
        self.cohorts.leave(placement.cohort, placement.node)
        self._touch(placement.node)
        return True

    def changed_since(self, version: int) -> Iterator[Host]:
        """The nodes that changed, or whose pods did, after that version."""
        for name in reversed(self._changed):
            if self._changed[name] <= version:
                return
            yield self.hosts[name]

    def _labels_of(self, node: str) -> Mapping[str, str]:
        return host.node.metadata.labels if (host := self.hosts.get(node)) else {}

    def _touch(self, name: str) -> None:
        self.version += 1
        self._changed.pop(name, None)
        if name in self.hosts:
            self._changed[name] = self.version
        elif name in self._usage and not self._usage[name].requested:
            del self._usage[name]
