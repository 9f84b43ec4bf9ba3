"""Nodes, their taints, and the tolerations that answer them."""

from typing import Literal

from msgspec import field

from kubekit.api.meta import Object, Part
from kubekit.api.quantity import ResourceList, amounts


class Taint(Part, frozen=True):
    key: str
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"]
    value: str = ""


class Toleration(Part, frozen=True):
    key: str = ""
    operator: Literal["", "Equal", "Exists", "Gt", "Lt"] = ""
    value: str = ""
    effect: Literal["", "NoSchedule", "PreferNoSchedule", "NoExecute"] = ""


class NodeSpec(Part, frozen=True):
    unschedulable: bool = False
    taints: tuple[Taint, ...] = ()


class NodeStatus(Part, frozen=True):
    capacity: ResourceList = field(default_factory=dict)
    allocatable: ResourceList = field(default_factory=dict)

    def __post_init__(self) -> None:
        amounts(self.allocatable or self.capacity)


class Node(Object, frozen=True):
    kind = "Node"
    plural = "nodes"
    namespaced = False

    spec: NodeSpec = NodeSpec()
    status: NodeStatus = NodeStatus()

    def places_like(self, other: "Node") -> bool:
        """Whether the two differ in nothing that decides where pods go, as after a heartbeat."""
        return (self.metadata.labels, self.spec, self.status) == (other.metadata.labels, other.spec, other.status)
