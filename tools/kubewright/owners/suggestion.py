"""Picks whom to ask for approval and for review."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Set
from hashlib import blake2s
from typing import NamedTuple

from kubewright.owners.approval import by_ownership
from kubewright.owners.cover import Need, smallest_cover
from kubewright.owners.names import APPROVERS, REVIEWERS, normal
from kubewright.owners.resolver import Layer, Owners, Ownership


class Suggestion(NamedTuple):
    approvers: list[str]
    reviewers: list[str]
    required_reviewers: list[str]
    uncovered: list[str]
    """The paths that would still lack approval if all of `approvers` gave theirs."""


def suggest(
    paths: Iterable[str],
    owners: Owners,
    *,
    author: str = "",
    approved_by: Iterable[str] = (),
    assignees: Iterable[str] = (),
    activity: Mapping[str, float] | None = None,
    seed: int | str | None = None,
) -> Suggestion:
    """Whom to ask about a change; never its author, whose own approval counts only if it is in `approved_by`.

    Assignees who can help are kept. `activity`, from `history.recent_activity`, favours those who know the files.
    Ties fall by `seed`, such as a pull request's number; without one, by the paths.
    """
    groups = by_ownership(paths, owners)
    author, given, activity = normal(author), set(map(normal, approved_by)), activity or {}
    salt = blake2s(os.fsencode(repr(list(groups.values()) if seed is None else seed))).digest()
    everyone = {login for owned in groups for login in owned.approvers | owned.reviewers} - {author}
    preferred = sorted(
        everyone, key=lambda login: (-activity.get(login, 0), blake2s(login.encode(), key=salt).digest())
    )
    gated = [ownership for ownership in groups if not ownership.auto_approved]
    approvers = _approvers(gated, owners.required_approvers, given, set(map(normal, assignees)), preferred)
    covering = given.union(approvers)
    short = [owned for owned in gated if len(owned.approvers & covering) < owners.required_approvers]
    return Suggestion(
        approvers,
        _reviewers(groups, owners.settings.reviewers, preferred, activity),
        sorted({login for owned in groups for login in owned.required_reviewers} - {author}),
        sorted(path for owned in short for path in groups[owned]),
    )


def _approvers(
    groups: list[Ownership], required: int, given: set[str], assignees: set[str], preferred: list[str]
) -> list[str]:
    def needs(counted: Set[str]) -> list[Need]:
        return [(owned.approvers - counted, required - len(owned.approvers & counted)) for owned in groups]

    kept = smallest_cover(needs(given), [login for login in preferred if login in assignees])
    counted = given.union(kept)
    available, open_needs = set(preferred) - counted, needs(counted)
    nearest: set[str] = set()
    for owned, (_, count) in zip(groups, open_needs, strict=True):
        nearest |= _nearest(owned.layers[APPROVERS], count, available)
    return sorted([*kept, *smallest_cover(open_needs, [login for login in preferred if login in nearest])])


def _nearest(layers: list[Layer], count: int, available: Set[str]) -> set[str]:
    """The people of as few layers as hold `count` who are available."""
    people: set[str] = set()
    for layer in layers:
        if len(people) >= count:
            break
        people.update(login for login in layer.grants if login in available)
    return people


def _reviewers(
    groups: dict[Ownership, list[str]], count: int, preferred: list[str], activity: Mapping[str, float]
) -> list[str]:
    """Each pick is the nearest reviewer of the most files that have none yet, weighted by recent work on them."""
    available = set(preferred)
    weights = {owned: float(len(paths)) for owned, paths in groups.items()}
    busiest = max((activity.get(login, 0) for login in preferred), default=0) or 1
    chosen: list[str] = []
    while len(chosen) < count:
        pools = {owned: _nearest(owned.layers[REVIEWERS] + owned.layers[APPROVERS], 1, available) for owned in groups}
        scores: dict[str, float] = {}
        for owned, pool in pools.items():
            for login in pool:
                scores[login] = scores.get(login, 0) + weights[owned] * (1 + activity.get(login, 0) / busiest)
        if not scores:
            break
        chosen.append(max(preferred, key=lambda login: scores.get(login, 0)))
        available.remove(chosen[-1])
        for owned, pool in pools.items():
            if chosen[-1] in pool:
                weights[owned] /= 1000
    return chosen
