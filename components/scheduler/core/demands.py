"""What a pod needs from a node, worked out once for each pod."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from kubekit.api.pod import Pod, PodSpec
from kubekit.rules.resources import pod_requests

# Scoring counts this much for a container that requests nothing, or such pods would all go to one node.
_NOMINAL = {"cpu": 100, "memory": 200 * 1024 * 1024}
ANY_ADDRESS = "0.0.0.0"


class HostPort(NamedTuple):
    protocol: str
    port: int
    address: str


class DiskUse(NamedTuple):
    disk: tuple[str, ...]
    shareable: bool


@dataclass(frozen=True, slots=True)
class Demands:
    requests: tuple[tuple[str, int], ...]
    """Includes one of the node's `pods`."""
    nominal: tuple[tuple[str, int], ...]
    """The requests as scoring counts them."""
    ports: tuple[HostPort, ...]
    disks: tuple[DiskUse, ...]


def demands_of(pod: Pod) -> Demands:
    """Everything that the pod holds on a node while it is there."""
    requests = pod_requests(pod) | {"pods": 1}
    nominal = pod_requests(pod, _NOMINAL) | {"pods": 1}
    return Demands(tuple(requests.items()), tuple(nominal.items()), tuple(_ports(pod.spec)), tuple(_disks(pod.spec)))


def unsupported(spec: PodSpec) -> list[str]:
    """The pod's hard constraints that this scheduler cannot check, and so must not ignore."""
    used = {
        "topologySpreadConstraints with DoNotSchedule": any(
            constraint.when_unsatisfiable != "ScheduleAnyway" for constraint in spec.topology_spread_constraints
        ),
        "persistentVolumeClaim volumes": any(volume.persistent_volume_claim is not None for volume in spec.volumes),
        "ephemeral volumes": any(volume.ephemeral is not None for volume in spec.volumes),
        "resourceClaims": bool(spec.resource_claims),
        "schedulingGroup": spec.scheduling_group is not None,
    }
    return [name for name, is_used in used.items() if is_used]


def _ports(spec: PodSpec) -> Iterator[HostPort]:
    sidecars = tuple(container for container in spec.init_containers if container.restart_policy == "Always")
    for container in spec.containers + sidecars:
        for port in container.ports:
            if number := port.host_port or (port.container_port if spec.host_network else 0):
                yield HostPort(port.protocol or "TCP", number, port.host_ip or ANY_ADDRESS)


def _disks(spec: PodSpec) -> Iterator[DiskUse]:
    for volume in spec.volumes:
        if disk := volume.gce_persistent_disk:
            yield DiskUse(("gce", disk.pd_name), disk.read_only)
        elif disk := volume.aws_elastic_block_store:
            yield DiskUse(("ebs", disk.volumeID), False)
        elif disk := volume.iscsi:
            yield DiskUse(("iscsi", disk.iqn), disk.read_only)
        elif disk := volume.rbd:
            yield from (DiskUse(("rbd", monitor, disk.pool, disk.image), disk.read_only) for monitor in disk.monitors)
