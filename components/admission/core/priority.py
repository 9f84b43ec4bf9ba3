"""Priority: resolves a pod's class name, and validates classes."""

from collections.abc import Mapping

from admission.core.draft import Draft
from admission.core.objects import Facts
from admission.core.protocol import Refusal
from kubekit.api.priority import PriorityClass
from kubekit.rules.priority import SYSTEM_CLASSES, class_named

_HIGHEST_FOR_USERS = 1_000_000_000


def resolve_priority(draft: Draft, facts: Facts) -> None:
    """Fill in the priority and the preemption policy. A pod may state them only as its class does."""
    spec = draft.pod.spec
    found = class_named(spec.priority_class_name, facts.classes)
    if found is None:
        raise Refusal(f'there is no PriorityClass named "{spec.priority_class_name}"')
    for name, stated, resolved in (
        ("priority", spec.priority, found.value),
        ("preemptionPolicy", spec.preemption_policy, found.preemption_policy),
    ):
        if stated not in (None, resolved):
            raise Refusal(f"spec.{name} is {stated}, but the pod's priority class gives {resolved}; leave it out")
        draft.spec[name] = resolved
    if found.metadata.name:
        draft.spec["priorityClassName"] = found.metadata.name


def keep_priority(draft: Draft) -> None:
    """Carry the resolved fields over to an update made from the original manifest, which lacks them."""
    if draft.previous:
        stored = draft.previous.spec
        for name, value in (("priority", stored.priority), ("preemptionPolicy", stored.preemption_policy)):
            if value is not None:
                draft.spec.setdefault(name, value)


def validate_class(candidate: PriorityClass, classes: Mapping[str, PriorityClass]) -> None:
    """Keep the system's names and values for the system, and the default to one class."""
    name = candidate.metadata.name
    if name.startswith("system-"):
        if name not in SYSTEM_CLASSES or SYSTEM_CLASSES[name].value != candidate.value or candidate.global_default:
            raise Refusal('names that start with "system-" are reserved for the built-in priority classes')
    elif candidate.value > _HIGHEST_FOR_USERS:
        raise Refusal(f"the value of a priority class can be at most {_HIGHEST_FOR_USERS}")
    if candidate.global_default:
        for other in classes.values():
            if other.global_default and other.metadata.name != name:
                raise Refusal(f'PriorityClass "{other.metadata.name}" is already the default; there can be only one')
