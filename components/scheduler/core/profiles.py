"""A profile: the name that pods ask for, and how nodes are scored for them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from kubekit.api.affinity import NodeAffinity

DEFAULT_WEIGHTS = {
    "TaintToleration": 3,
    "NodeAffinity": 2,
    "InterPodAffinity": 2,
    "NodeResourcesFit": 1,
    "NodeResourcesBalancedAllocation": 1,
}


@dataclass(frozen=True)
class Profile:
    name: str = "kubewright"
    weights: Mapping[str, int] = field(default_factory=DEFAULT_WEIGHTS.copy)
    pack: bool = False
    """Prefer full nodes (MostAllocated) to empty ones (LeastAllocated)."""
    resources: tuple[tuple[str, int], ...] = (("cpu", 1), ("memory", 1))
    """The resources that say how full a node is, with their weights."""
    added_affinity: NodeAffinity = field(default_factory=NodeAffinity)
    hard_pod_affinity_weight: int = 1
