"""How good a node is for a pod that fits on it. Each score runs from 0 to 100 before its weight."""

from collections.abc import Mapping

from kubekit.api.node import Node
from kubekit.api.pod import PodSpec
from kubekit.rules.selectors import term_selects
from kubekit.rules.taints import untolerated
from scheduler.core.cluster import Host
from scheduler.core.profiles import Profile


def resource_score(requests: Mapping[str, int], nominal: Mapping[str, int], host: Host, profile: Profile) -> float:
    """The weighted scores that depend on this node alone: how full it would be, and how evenly."""
    allocatable, usage = host.allocatable, host.usage
    full = weights = 0.0
    for resource, weight in profile.resources:
        if (room := allocatable.get(resource)) and (resource in nominal or resource == "ephemeral-storage"):
            full += weight * min(1, (usage.nominal.get(resource, 0) + nominal.get(resource, 0)) / room)
            weights += weight
    fit = 0 if not weights else full / weights if profile.pack else 1 - full / weights
    balance = 0.0
    if "cpu" in requests or "memory" in requests:
        balance = 1
        if (cores := allocatable.get("cpu")) and (memory := allocatable.get("memory")):
            cpu_share = min(1, (usage.requested.get("cpu", 0) + requests.get("cpu", 0)) / cores)
            memory_share = min(1, (usage.requested.get("memory", 0) + requests.get("memory", 0)) / memory)
            balance -= abs(cpu_share - memory_share) / 2
    return 100 * (
        profile.weights["NodeResourcesFit"] * fit + profile.weights["NodeResourcesBalancedAllocation"] * balance
    )


def preference(spec: PodSpec, node: Node, profile: Profile) -> int:
    """The summed weight of the preferred node affinity terms that the node meets."""
    preferred = spec.affinity.node_affinity.preferred + profile.added_affinity.preferred
    return sum(term.weight for term in preferred if term_selects(term.preference, node)) if preferred else 0


def reluctance(spec: PodSpec, node: Node) -> int:
    """How many PreferNoSchedule taints the pod does not tolerate."""
    return len(untolerated(node.spec.taints, spec.tolerations, ("PreferNoSchedule",))) if node.spec.taints else 0


def add_relative(totals: dict[str, float], raw: Mapping[str, int], weight: int, *, from_lowest: bool = False) -> None:
    """Add a score that counts only against the other candidates', scaled so that the highest gets 100."""
    if not raw or not weight:
        return
    values = [raw.get(name, 0) for name in totals]
    lowest = min(values) if from_lowest else 0
    if spread := max(values) - lowest:
        for name, value in zip(totals, values, strict=True):
            totals[name] += 100 * weight * (value - lowest) / spread
