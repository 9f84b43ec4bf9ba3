"""Decides whether a change is approved, file by file."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from kubewright.owners.names import APPROVERS, normal
from kubewright.owners.resolver import Owners, Ownership


class Area(NamedTuple):
    """Changed files that the same people may approve."""

    owners_file: str
    """The nearest file that names their approvers, or the broken one that blocks them. Empty if there is none."""
    paths: list[str]
    approvers: list[str]
    """Who may approve them, nearest first."""
    approved_by: list[str]
    missing: int
    """How many more approvals they need."""
    obstacle: str
    """Why no approval can be enough, if none can."""


class Approval(NamedTuple):
    areas: list[Area]

    @property
    def approved(self) -> bool:
        """An empty change is not approved: no owner stands behind it."""
        return bool(self.areas) and not any(area.missing for area in self.areas)

    @property
    def uncovered(self) -> list[str]:
        return sorted(path for area in self.areas if area.missing for path in area.paths)


def decide(paths: Iterable[str], approved_by: Iterable[str], owners: Owners) -> Approval:
    """How far some people's approval covers a change. Give both names of a rename, and the base revision's owners."""
    logins = set(map(normal, approved_by))
    areas: dict[object, Area] = {}
    for ownership, owned in by_ownership(paths, owners).items():
        approving = sorted(logins & ownership.approvers)
        missing = 0 if ownership.auto_approved else max(owners.required_approvers - len(approving), 0)
        approvers = [grant.name for grant in ownership.grants(APPROVERS)]
        area = Area(ownership.owners_file, [], approvers, approving, missing, obstacle(ownership, owners))
        areas.setdefault((area.owners_file, ownership.approvers, missing), area).paths.extend(owned)
    return Approval(sorted(area._replace(paths=sorted(area.paths)) for area in areas.values()))


def obstacle(ownership: Ownership, owners: Owners) -> str:
    """Why nobody's approval can be enough for a path. Empty if it can be approved."""
    count = len(ownership.approvers)
    if ownership.auto_approved or count >= owners.required_approvers:
        return ""
    if broken := ownership.blocked_by or owners.aliases.broken:
        return f"blocked by {broken}"
    if count:
        return f"{owners.required_approvers} approvers are required but OWNERS files name only {count}"
    return "no OWNERS file names an approver"


def labels(paths: Iterable[str], owners: Owners) -> list[str]:
    """The labels that OWNERS files give a change, less the banned ones."""
    return sorted({label for ownership in by_ownership(paths, owners) for label in ownership.labels})


def by_ownership(paths: Iterable[str], owners: Owners) -> dict[Ownership, list[str]]:
    """The paths, sorted, grouped by the rules that govern them."""
    groups: dict[Ownership, list[str]] = {}
    for path in sorted(set(paths)):
        groups.setdefault(owners.of(path), []).append(path)
    return groups
