"""Chooses a node for a pod."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from datetime import datetime

import msgspec

from kubekit.api.pod import Pod, PodSpec
from kubekit.rules.selectors import pinned_nodes
from scheduler.core.cluster import Cluster, Host
from scheduler.core.demands import Demands, unsupported
from scheduler.core.filters import NOT_SELECTED, objections
from scheduler.core.neighbours import Neighbours
from scheduler.core.profiles import Profile
from scheduler.core.scores import add_relative, preference, reluctance, resource_score

_SURVEYS_KEPT = 64
_UNFIT = -1.0


@dataclass(frozen=True)
class Unschedulable:
    reason: str


def turn(pod: Pod, priority: int) -> tuple[int, datetime]:
    """Sorts pods into the order in which they are placed: highest priority first, then oldest."""
    return -priority, pod.metadata.creation_timestamp


class _Survey:
    """Each node's verdict on one shape of pod. The next replica re-examines only the nodes that changed."""

    def __init__(self, spec: PodSpec, demands: Demands, profile: Profile) -> None:
        self._spec, self._demands, self._profile = spec, demands, profile
        self._requests, self._nominal = dict(demands.requests), dict(demands.nominal)
        self.version = -1
        self.scores: dict[str, float] = {}
        """In order of name, which settles ties."""
        self.objections: dict[str, list[str]] = {}
        self.preference: dict[str, int] = {}
        self.reluctance: dict[str, int] = {}

    def examine(self, hosts: Iterable[Host]) -> None:
        spec, profile = self._spec, self._profile
        for host in hosts:
            name = host.node.metadata.name
            reasons = self.objections[name] = objections(spec, self._demands, host, profile)
            if reasons:
                self.scores[name] = _UNFIT
                continue
            self.scores[name] = resource_score(self._requests, self._nominal, host, profile)
            if (value := preference(spec, host.node, profile)) or name in self.preference:
                self.preference[name] = value
            if (value := reluctance(spec, host.node)) or name in self.reluctance:
                self.reluctance[name] = value


class Placer:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._surveys: dict[Hashable, _Survey] = {}

    def choose(self, pod: Pod, demands: Demands, profile: Profile) -> str | Unschedulable:
        """The best node that the pod fits on. The cluster is left as it is."""
        if gates := pod.spec.scheduling_gates:
            return Unschedulable(f"waiting for scheduling gates: {', '.join(gate.name for gate in gates)}")
        if constraints := unsupported(pod.spec):
            return Unschedulable(f"this scheduler does not implement {' or '.join(constraints)}")
        hosts = self._cluster.hosts
        survey = self._survey(pod.spec, demands, profile)
        neighbours = Neighbours(pod, self._cluster, profile.hard_pod_affinity_weight)
        totals = survey.scores
        if neighbours.restrict or neighbours.attract or survey.preference or survey.reluctance:
            totals = self._weigh(survey, neighbours, profile)
        best = max(totals, key=totals.__getitem__, default=None)
        if best is not None and not survey.objections[best]:
            return best
        reasons = Counter({NOT_SELECTED: len(hosts) - len(survey.scores)})
        for name, own in survey.objections.items():
            reasons.update(own or filter(None, [neighbours.objection(hosts[name].node.metadata.labels)]))
        summary = ", ".join(f"{count} {reason}" for reason, count in sorted(reasons.items()) if count)
        return Unschedulable(f"0/{len(hosts)} nodes are available: {summary or 'there are no nodes'}.")

    def _weigh(self, survey: _Survey, neighbours: Neighbours, profile: Profile) -> dict[str, float]:
        hosts = self._cluster.hosts
        totals = {name: score for name, score in survey.scores.items() if score != _UNFIT}
        if neighbours.restrict:
            totals = {
                name: score
                for name, score in totals.items()
                if not neighbours.objection(hosts[name].node.metadata.labels)
            }
        if len(totals) > 1:
            add_relative(totals, survey.preference, profile.weights["NodeAffinity"])
            add_relative(totals, survey.reluctance, -profile.weights["TaintToleration"])
            if neighbours.attract:
                appeal = {name: neighbours.appeal(hosts[name].node.metadata.labels) for name in totals}
                add_relative(totals, appeal, profile.weights["InterPodAffinity"], from_lowest=True)
        return totals

    def _survey(self, spec: PodSpec, demands: Demands, profile: Profile) -> _Survey:
        cluster = self._cluster
        if (pinned := pinned_nodes(spec)) is not None:
            survey = _Survey(spec, demands, profile)
            survey.examine(cluster.hosts[name] for name in sorted(pinned) if name in cluster.hosts)
            return survey
        constraints = msgspec.json.encode((spec.node_selector, spec.affinity.node_affinity))
        shape = (profile.name, demands, spec.tolerations, constraints)
        kept = self._surveys.pop(shape, None)
        if kept is None or kept.version < cluster.membership:
            kept = _Survey(spec, demands, profile)
            kept.examine(cluster.hosts[name] for name in sorted(cluster.hosts))
        else:
            kept.examine(cluster.changed_since(kept.version))
        kept.version = cluster.version
        self._surveys[shape] = kept
        if len(self._surveys) > _SURVEYS_KEPT:
            del self._surveys[next(iter(self._surveys))]
        return kept
