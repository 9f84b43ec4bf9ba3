"""The reasons that one node, taken alone, cannot run a pod. They are worded as kube-scheduler words them."""

from kubekit.api.node import Node
from kubekit.api.pod import PodSpec
from kubekit.rules.selectors import allows, wants_node
from kubekit.rules.taints import BARRING, CORDON, tolerates, untolerated
from scheduler.core.cluster import Host
from scheduler.core.demands import ANY_ADDRESS, Demands, DiskUse, HostPort
from scheduler.core.profiles import Profile

NOT_SELECTED = "node(s) didn't match Pod's node affinity/selector"


def node_objection(spec: PodSpec, node: Node, profile: Profile) -> str | None:
    """Why the pod may not go on the node, however empty that is."""
    if node.spec.unschedulable and not tolerates(spec.tolerations, CORDON):
        return "node(s) were unschedulable"
    if taints := untolerated(node.spec.taints, spec.tolerations, BARRING):
        return f"node(s) had untolerated taint {{{taints[0].key}: {taints[0].value}}}"
    if not allows(profile.added_affinity.required, node):
        return "node(s) didn't match scheduler-enforced node affinity"
    return None if wants_node(spec, node) else NOT_SELECTED


def room_objections(demands: Demands, host: Host) -> tuple[str, ...]:
    """Why the pod does not fit beside those on the node: a port, every resource that is short, or a disk."""
    usage, allocatable = host.usage, host.allocatable
    if demands.ports and any(_clash(port, taken) for port in demands.ports for taken in usage.ports):
        return ("node(s) didn't have free ports for the requested pod ports",)
    short: tuple[str, ...] = ()
    for resource, amount in demands.requests:
        if amount + usage.requested.get(resource, 0) > allocatable.get(resource, 0):
            short += ("Too many pods" if resource == "pods" else f"Insufficient {resource}",)
    if not short and demands.disks and any(_conflicts(use, usage.disks) for use in demands.disks):
        return ("node(s) had no available disk",)
    return short


def _clash(wanted: HostPort, taken: HostPort) -> bool:
    return (wanted.protocol, wanted.port) == (taken.protocol, taken.port) and (
        wanted.address == taken.address or ANY_ADDRESS in (wanted.address, taken.address)
    )


def _conflicts(use: DiskUse, taken: dict[DiskUse, int]) -> bool:
    return DiskUse(use.disk, False) in taken or (not use.shareable and DiskUse(use.disk, True) in taken)
