"""The reasons that one node, taken alone, cannot run a pod. They are worded as kube-scheduler words them."""

from kubekit.api.pod import PodSpec
from kubekit.rules.selectors import allows, wants_node
from kubekit.rules.taints import BARRING, CORDON, tolerates, untolerated
from scheduler.core.cluster import Host
from scheduler.core.demands import ANY_ADDRESS, Demands, DiskUse, HostPort
from scheduler.core.profiles import Profile

NOT_SELECTED = "node(s) didn't match Pod's node affinity/selector"


def objections(spec: PodSpec, demands: Demands, host: Host, profile: Profile) -> list[str]:
    """Why the pod does not fit: the first rule that it breaks, or every resource that is short."""
    node, usage = host.node, host.usage
    if node.spec.unschedulable and not tolerates(spec.tolerations, CORDON):
        return ["node(s) were unschedulable"]
    if node.spec.taints and (taints := untolerated(node.spec.taints, spec.tolerations, BARRING)):
        return [f"node(s) had untolerated taint {{{taints[0].key}: {taints[0].value}}}"]
    if not allows(profile.added_affinity.required, node):
        return ["node(s) didn't match scheduler-enforced node affinity"]
    if not wants_node(spec, node):
        return [NOT_SELECTED]
    if demands.ports and any(_clash(port, taken) for port in demands.ports for taken in usage.ports):
        return ["node(s) didn't have free ports for the requested pod ports"]
    short = [
        "Too many pods" if resource == "pods" else f"Insufficient {resource}"
        for resource, amount in demands.requests
        # Every real node states how many pods it takes. One written by hand that does not is taken to have no limit.
        if amount + usage.requested.get(resource, 0) > host.allocatable.get(resource, 0)
        and (resource != "pods" or "pods" in host.allocatable)
    ]
    if not short and demands.disks and any(_conflicts(use, usage.disks) for use in demands.disks):
        return ["node(s) had no available disk"]
    return short


def _clash(wanted: HostPort, taken: HostPort) -> bool:
    return (wanted.protocol, wanted.port) == (taken.protocol, taken.port) and (
        wanted.address == taken.address or ANY_ADDRESS in (wanted.address, taken.address)
    )


def _conflicts(use: DiskUse, taken: dict[DiskUse, int]) -> bool:
    return DiskUse(use.disk, False) in taken or (not use.shareable and DiskUse(use.disk, True) in taken)
