"""How much of a node a pod takes."""

from collections.abc import Mapping

from kubekit.api.pod import Container, ContainerStatus, Pod, PodSpec
from kubekit.api.quantity import amounts


def pod_requests(pod: Pod, floor: Mapping[str, int] | None = None) -> dict[str, int]:
    """The most that the pod asks for at any point of its life. `floor` stands in for what a container leaves out."""
    spec = pod.spec
    statuses = {status.name: status for status in pod.status.container_statuses + pod.status.init_container_statuses}
    running: dict[str, int] = {}
    peak: dict[str, int] = {}
    for container in spec.init_containers:
        together = _sum(running, _held(container, statuses.get(container.name), floor))
        if container.restart_policy == "Always":
            running = together
        else:
            peak = _larger(peak, together)
    for container in spec.containers:
        running = _sum(running, _held(container, statuses.get(container.name), floor))
    # A limit on the whole pod is its request only where no container has one.
    total = amounts(spec.resources.limits) | _larger(running, peak) | amounts(spec.resources.requests)
    return {resource: amount for resource, amount in _sum(total, amounts(spec.overhead)).items() if amount}


def best_effort(spec: PodSpec) -> bool:
    """Whether the pod neither requests nor limits any cpu or memory."""
    everything = [spec.resources, *(container.resources for container in spec.containers + spec.init_containers)]
    stated = (amounts(part) for resources in everything for part in (resources.requests, resources.limits))
    return not any(part.get("cpu") or part.get("memory") for part in stated)


def _held(container: Container, status: ContainerStatus | None, floor: Mapping[str, int] | None) -> dict[str, int]:
    """A container that is being resized in place holds the larger of its old and new sizes."""
    asked = {**(floor or {}), **amounts(container.resources.limits | container.resources.requests)}
    if status is None:
        return asked
    return _larger(asked, _larger(amounts(status.resources.requests), amounts(status.allocated_resources)))


def _sum(one: dict[str, int], other: dict[str, int]) -> dict[str, int]:
    return one | {resource: amount + one.get(resource, 0) for resource, amount in other.items()}


def _larger(one: dict[str, int], other: dict[str, int]) -> dict[str, int]:
    return one | {resource: amount for resource, amount in other.items() if amount >= one.get(resource, 0)}
