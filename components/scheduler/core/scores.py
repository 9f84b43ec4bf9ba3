"""How good a node is for a pod that fits on it. Each score runs from 0 to 100 before its weight."""

from collections.abc import Callable, Mapping

from kubekit.api.node import Node
from kubekit.api.pod import PodSpec
from kubekit.rules.selectors import term_selects
from kubekit.rules.taints import untolerated
from scheduler.core.cluster import Host
from scheduler.core.demands import Demands
from scheduler.core.profiles import Profile


def resource_scorer(demands: Demands, profile: Profile) -> Callable[[Host], float]:
    """Gives the weighted scores that depend on one node alone: how full it would be, and how evenly.

    This runs for every node, so all that depends only on the pod is worked out beforehand.
    """
    requests, nominal = dict(demands.requests), dict(demands.nominal)
    counted = [
        (resource, weight, nominal.get(resource, 0))
        for resource, weight in profile.resources
        if resource in nominal or resource in ("cpu", "memory", "ephemeral-storage")
    ]
    cpu, memory, pack = requests.get("cpu", 0), requests.get("memory", 0), profile.pack
    fit_weight = 100 * profile.weights["NodeResourcesFit"]
    balance_weight = 100 * profile.weights["NodeResourcesBalancedAllocation"] if cpu or memory else 0

    def score(host: Host) -> float:
        allocatable, usage = host.allocatable, host.usage
        full = weights = tilt = 0.0
        for resource, weight, amount in counted:
            if room := allocatable.get(resource):
                share = (usage.nominal.get(resource, 0) + amount) / room
                full += weight * share if share < 1 else weight
                weights += weight
        if (all_cpu := allocatable.get("cpu")) and (all_memory := allocatable.get("memory")):
            used = usage.requested
            tilt = abs((used.get("cpu", 0) + cpu) / all_cpu - (used.get("memory", 0) + memory) / all_memory)
        fit = 0 if not weights else full / weights if pack else 1 - full / weights
        return fit_weight * fit + balance_weight * (1 - tilt / 2 if tilt < 1 else 0.5)

    return score


def preference(spec: PodSpec, node: Node, profile: Profile) -> int:
    """The summed weight of the preferred node affinity terms that the node meets."""
    preferred = spec.affinity.node_affinity.preferred + profile.added_affinity.preferred
    return sum(term.weight for term in preferred if term_selects(term.preference, node))


def reluctance(spec: PodSpec, node: Node) -> int:
    """How many PreferNoSchedule taints the pod does not tolerate."""
    return len(untolerated(node.spec.taints, spec.tolerations, ("PreferNoSchedule",)))


def add_relative(totals: dict[str, float], raw: Mapping[str, int], weight: int, *, from_lowest: bool = False) -> None:
    """Add a score that counts only against the other candidates', scaled so that the highest gets 100."""
    if not weight or not any(raw.values()):
        return
    values = [raw.get(name, 0) for name in totals]
    lowest = min(values) if from_lowest else 0
    if spread := max(values) - lowest:
        for name, value in zip(totals, values, strict=True):
            totals[name] += 100 * weight * (value - lowest) / spread
