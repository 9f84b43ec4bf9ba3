"""How much of a node a pod takes."""

from collections import Counter
from collections.abc import Mapping

from kubekit.api.pod import Container, ContainerStatus, Pod, PodSpec, Resources
from kubekit.api.quantity import amounts


def pod_requests(pod: Pod, floor: Mapping[str, int] | None = None) -> dict[str, int]:
    """The most that the pod asks for at any point of its life. `floor` stands in for what a container leaves out."""
    spec = pod.spec
    statuses = {status.name: status for status in pod.status.container_statuses + pod.status.init_container_statuses}

    def asked(container: Container) -> Counter[str]:
        return _held(Counter({**(floor or {}), **_requests(container.resources)}), statuses.get(container.name))

    running: Counter[str] = Counter()
    peak: Counter[str] = Counter()
    for container in spec.init_containers:
        if container.restart_policy == "Always":
            running += asked(container)
        else:
            peak |= running + asked(container)
    for container in spec.containers:
        running += asked(container)
    total = dict(running | peak)
    # A limit on the whole pod is its request only where no container has one.
    total = {**amounts(spec.resources.limits), **total, **amounts(spec.resources.requests)}
    return dict(Counter(total) + Counter(amounts(spec.overhead)))


def best_effort(spec: PodSpec) -> bool:
    """Whether the pod neither requests nor limits any cpu or memory."""
    everything = [spec.resources, *(container.resources for container in spec.containers + spec.init_containers)]
    stated = (amounts(part) for resources in everything for part in (resources.requests, resources.limits))
    return not any(part.get("cpu") or part.get("memory") for part in stated)


def _requests(resources: Resources) -> dict[str, int]:
    return amounts(resources.limits | resources.requests)


def _held(asked: Counter[str], status: ContainerStatus | None) -> Counter[str]:
    """A container that is being resized in place holds the larger of its old and new sizes."""
    if status is None:
        return asked
    return asked | Counter(amounts(status.resources.requests)) | Counter(amounts(status.allocated_resources))
