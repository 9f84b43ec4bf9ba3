"""Decides which inactive people can be taken out of OWNERS files and aliases."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from operator import attrgetter
from typing import NamedTuple

from kubewright.owners import edits
from kubewright.owners.edits import Harm, Place
from kubewright.owners.names import ALIASES, APPROVERS, is_login, owners_path
from kubewright.owners.resolver import Owners
from kubewright.repo.paths import ancestors


class Person(NamedTuple):
    login: str
    removed_from: list[str]
    kept_in: list[str]


class Pruning(NamedTuple):
    removed: list[Place]
    kept: list[Place]
    """Where an inactive person stays, as an approver whom some path cannot do without."""

    def people(self) -> list[Person]:
        """The inactive people by login, each with the files concerned."""
        removed, kept = (edits.grouped(places, attrgetter("name")) for places in (self.removed, self.kept))
        return [
            Person(login, *(sorted({place.path for place in part.get(login, ())}) for part in (removed, kept)))
            for login in sorted({*removed, *kept})
        ]


def decide(owners: Owners, seen: Mapping[str, int], cutoff: int, at_cutoff: Owners | None) -> Pruning:
    """Remove whoever was last seen before the cutoff, unless they became an owner after it."""
    earlier = {place.name for place in _people(at_cutoff)} if at_cutoff else set()
    removed = {
        place
        for place in _people(owners)
        if seen.get(place.name, 0) < cutoff and (place.name in earlier or not earlier)
    }
    edits.refuse_unreadable(owners, owners.files(), {place.name for place in removed})
    kept: set[Place] = set()
    while harms := list(edits.harms(owners, edits.plan(owners, remove=removed), may_widen=False)):
        spared: set[Place] = set()
        direct = edits.grouped(filter(_is_direct_approver, removed), attrgetter("path"))
        for harm in harms:
            choices = next(filter(None, _removed_approvers(harm, removed, direct)))
            if spared.isdisjoint(choices):
                spared.add(max(choices, key=lambda place: (seen.get(place.name, 0), place)))
        removed -= spared
        kept |= spared
    return Pruning(sorted(removed), sorted(kept))


def _people(owners: Owners) -> list[Place]:
    places = [*edits.places_in_files(owners.files()), *edits.places_in_aliases(owners)]
    return [place for place in places if is_login(place.name) and not owners.aliases.get(place.name)]


def _is_direct_approver(place: Place) -> bool:
    return place.keys[-1] == APPROVERS and place.path != ALIASES


def _removed_approvers(harm: Harm, removed: set[Place], direct: Mapping[str, list[Place]]) -> Iterator[list[Place]]:
    """File by file, the farthest first, since one approver kept there serves the most paths."""
    layers = harm.before.layers[APPROVERS]
    for path, grants in layers if harm.after.auto_approved else reversed(layers):
        members = {Place(ALIASES, ("aliases", grant.alias), grant.name) for grant in grants.values()}
        yield [*(removed & members), *(place for place in direct.get(path, ()) if place.name in grants)]
    # What is left is a file whose auto-approval would spread once none of its filters had an approver.
    yield [place for above in ancestors(harm.paths[0]) for place in direct.get(owners_path(above), ())]
