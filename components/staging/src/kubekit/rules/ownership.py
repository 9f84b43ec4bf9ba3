"""Controller references: which objects an owner has, adopts and releases."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from kubekit.api.meta import LabelSelector, Object, OwnerReference
from kubekit.rules.selectors import selects

T = TypeVar("T", bound=Object)


@dataclass(frozen=True)
class Claim(Generic[T]):
    owned: list[T]
    """What the owner has once the two lists below are acted on."""
    adopt: list[T]
    release: list[T]


def controller_of(dependent: Object) -> OwnerReference | None:
    """The one owner that manages the object."""
    for reference in dependent.metadata.owner_references:
        if reference.controller:
            return reference
    return None


def reference_to(owner: Object) -> OwnerReference:
    """The controller reference that the owner's dependents carry."""
    return OwnerReference(owner.kind, owner.metadata.name, owner.api_version, owner.metadata.uid, True, True)


def refers_to(reference: OwnerReference, owner: Object) -> bool:
    """Goes by uid, and by name for manifests that the API server has not given one."""
    if reference.uid and owner.metadata.uid:
        return reference.uid == owner.metadata.uid
    return (reference.kind, reference.name) == (owner.kind, owner.metadata.name)


def claim(owner: Object, selector: LabelSelector, candidates: Iterable[T]) -> Claim[T]:
    """Adopt the orphans that the selector selects, and release the dependents that it no longer does."""
    result: Claim[T] = Claim([], [], [])
    alive = owner.metadata.deletion_timestamp is None
    for candidate in candidates:
        reference = controller_of(candidate)
        if candidate.metadata.namespace != owner.metadata.namespace or (reference and not refers_to(reference, owner)):
            continue
        if not selects(selector, candidate.metadata.labels):
            if reference and alive:
                result.release.append(candidate)
        elif reference:
            result.owned.append(candidate)
        elif alive and candidate.metadata.deletion_timestamp is None:
            result.owned.append(candidate)
            result.adopt.append(candidate)
    return result
