"""Measures how ownership is spread: where it rests on one person, what each person carries, what nobody owns."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from kubewright.owners.approval import by_ownership, obstacle
from kubewright.owners.names import APPROVERS, REVIEWERS
from kubewright.owners.resolver import Owners, Ownership
from kubewright.repo.paths import parent


class Sole(NamedTuple):
    """Files whose nearest approvers are one person."""

    directory: str
    login: str
    files: int
    fallbacks: int
    """How many other people may approve them, from further up."""


class Load(NamedTuple):
    """How many files a person is responsible for."""

    login: str
    nearest_approver: int
    sole_approver: int
    may_approve: int
    nearest_reviewer: int


class Unowned(NamedTuple):
    directory: str
    files: int
    reason: str


class Report(NamedTuple):
    sole_approvers: list[Sole]
    load: list[Load]
    unowned: list[Unowned]


def measure(paths: list[str], owners: Owners) -> Report:
    """The report on some files, each part with its most pressing rows first."""
    sole: Counter[tuple[str, str, int]] = Counter()
    unowned: Counter[tuple[str, str]] = Counter()
    loads = [Counter[str]() for _ in Load._fields[1:]]
    for ownership, owned in by_ownership(paths, owners).items():
        nearest = _nearest(ownership, APPROVERS)
        alone = nearest if len(nearest) == 1 else []
        for load, logins in zip(
            loads, (nearest, alone, ownership.approvers, _nearest(ownership, REVIEWERS)), strict=True
        ):
            load.update(dict.fromkeys(logins, len(owned)))
        for login in alone:
            sole[parent(ownership.owners_file) or ".", login, len(ownership.approvers) - 1] += len(owned)
        if reason := obstacle(ownership, owners):
            unowned.update((parent(path) or ".", reason) for path in owned)
    return Report(
        sorted(
            (Sole(directory, login, files, others) for (directory, login, others), files in sole.items()),
            key=lambda row: (row.fallbacks > 0, -row.files, row),
        ),
        sorted(
            (Load(login, *(load[login] for load in loads)) for login in set().union(*loads)),
            key=lambda row: (-row.nearest_approver, -row.nearest_reviewer, row),
        ),
        sorted(Unowned(directory, files, reason) for (directory, reason), files in unowned.items()),
    )


def _nearest(ownership: Ownership, role: str) -> list[str]:
    return next((list(layer.grants) for layer in ownership.layers[role]), [])
