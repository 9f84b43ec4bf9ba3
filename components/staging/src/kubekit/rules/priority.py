"""Finds the priority class that applies to a pod."""

from collections.abc import Mapping

from kubekit.api.meta import Metadata
from kubekit.api.priority import PriorityClass

SYSTEM_CLASSES = {
    name: PriorityClass(Metadata(name=name), value)
    for name, value in {"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}.items()
}


def class_named(name: str, classes: Mapping[str, PriorityClass]) -> PriorityClass | None:
    """The class of a pod with this `priorityClassName`, or None if there is no such class."""
    if name:
        return classes.get(name) or SYSTEM_CLASSES.get(name)
    # Two defaults can be created at the same moment. Kubernetes then takes the lower.
    defaults = (candidate for candidate in classes.values() if candidate.global_default)
    return min(defaults, key=lambda candidate: (candidate.value, candidate.key), default=PriorityClass())
