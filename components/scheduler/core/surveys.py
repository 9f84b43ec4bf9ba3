"""Each node's verdict on a shape of pod, remembered so that the next replica re-examines only what changed."""

import zlib
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple, TypeVar

import msgspec

from kubekit.api.node import Node
from kubekit.api.pod import PodSpec
from kubekit.rules.selectors import pinned_nodes
from scheduler.core.cluster import Cluster, Host
from scheduler.core.demands import Demands
from scheduler.core.filters import node_objection, room_objections
from scheduler.core.profiles import Profile
from scheduler.core.scores import preference, reluctance, resource_scorer

T = TypeVar("T")

UNFIT = -1.0
PART = 500
"""A cluster of more nodes is dealt into parts of about this size."""
_KEPT = 32
_CHANGES_PER_TURN = 64


class _Suitability(NamedTuple):
    """What holds until the node itself changes. Pods that differ only in size share it."""

    node: Node
    objections: tuple[str, ...]
    preference: int
    reluctance: int


class Survey:
    def __init__(self, spec: PodSpec, demands: Demands, profile: Profile, known: dict[str, _Suitability]) -> None:
        self._spec, self._demands, self._profile, self._known = spec, demands, profile, known
        self._score = resource_scorer(demands, profile)
        self.version = -1
        self.scores: dict[str, float] = {}
        """In order of name, which settles ties."""
        self.objections: dict[str, tuple[str, ...]] = {}
        """For the nodes whose score is UNFIT."""
        self.preference: dict[str, int] = {}
        self.reluctance: dict[str, int] = {}

    def examine(self, hosts: Iterable[Host]) -> None:
        scores, demands, score = self.scores, self._demands, self._score
        for host in hosts:
            name = host.node.metadata.name
            known = self._known.get(name)
            if known is None or known.node is not host.node:
                known = self._known[name] = self._suitability(host.node)
            if name in scores:
                for notes in (self.objections, self.preference, self.reluctance):
                    notes.pop(name, None)
            if objections := known.objections or room_objections(demands, host):
                scores[name], self.objections[name] = UNFIT, objections
                continue
            scores[name] = score(host)
            if known.preference or known.reluctance:
                self.preference[name], self.reluctance[name] = known.preference, known.reluctance

    def count_objections(self) -> Counter[str]:
        """How many nodes raise each objection."""
        reasons: Counter[str] = Counter()
        for objections, nodes in Counter(self.objections.values()).items():
            reasons.update(dict.fromkeys(objections, nodes))
        return reasons

    def _suitability(self, node: Node) -> _Suitability:
        spec, profile = self._spec, self._profile
        objection = node_objection(spec, node, profile)
        return _Suitability(
            node, (objection,) if objection else (), preference(spec, node, profile), reluctance(spec, node)
        )


class Surveys:
    """The surveys for the shapes of pod that were placed most recently."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._membership = -1
        self._names: list[str] = []
        self._parts: list[list[str]] = []
        self._surveys: dict[Hashable, Survey] = {}
        self._suitabilities: dict[Hashable, dict[str, _Suitability]] = {}

    def current(self, spec: PodSpec, demands: Demands, profile: Profile, *, in_part: bool = False) -> Survey:
        """Covers the nodes that the pod's affinity names; else every node, or the part whose turn it is."""
        cluster = self._cluster
        if (pinned := pinned_nodes(spec)) is not None:
            survey = Survey(spec, demands, profile, {})
            survey.examine(cluster.hosts[name] for name in sorted(pinned) if name in cluster.hosts)
            return survey
        if self._membership != cluster.membership:
            self._start_again()
        # A turn lasts for some placements, so that replicas share a survey.
        part = cluster.version // _CHANGES_PER_TURN % len(self._parts) if in_part else None
        constraints = constraints_of(spec, profile)
        if kept := self._surveys.pop((constraints, demands, part), None):
            covered = kept.scores
            kept.examine(host for host in cluster.changed_since(kept.version) if host.node.metadata.name in covered)
        else:
            known = _keep(self._suitabilities, constraints, self._suitabilities.pop(constraints, {}))
            kept = Survey(spec, demands, profile, known)
            kept.examine(map(cluster.hosts.__getitem__, self._names if part is None else self._parts[part]))
        kept.version = cluster.version
        return _keep(self._surveys, (constraints, demands, part), kept)

    def _start_again(self) -> None:
        self._membership, self._names = self._cluster.membership, sorted(self._cluster.hosts)
        self._parts = [[] for _ in range(len(self._names) // PART + 1)]
        # Names follow zones and pools, and a hash gives each part its share of them.
        for name in self._names:
            self._parts[zlib.crc32(name.encode(errors="replace")) % len(self._parts)].append(name)
        self._surveys.clear()
        self._suitabilities.clear()


def constraints_of(spec: PodSpec, profile: Profile) -> Hashable:
    """The same for pods that every empty node suits alike."""
    return profile.name, spec.tolerations, msgspec.json.encode((spec.node_selector, spec.affinity.node_affinity))


def _keep(recent: dict[Hashable, T], key: Hashable, value: T) -> T:
    recent[key] = value
    if len(recent) > _KEPT:
        del recent[next(iter(recent))]
    return value
