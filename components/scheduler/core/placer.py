"""Chooses a node for a pod."""

from collections.abc import Hashable
from dataclasses import dataclass
from datetime import datetime

from kubekit.api.pod import Pod
from scheduler.core.cluster import Cluster
from scheduler.core.cohorts import cohort_of
from scheduler.core.demands import Demands, unsupported
from scheduler.core.filters import NOT_SELECTED
from scheduler.core.neighbours import Neighbours
from scheduler.core.profiles import Profile
from scheduler.core.scores import add_relative
from scheduler.core.surveys import PART, UNFIT, Survey, Surveys, constraints_of

_ENOUGH = 100


@dataclass(frozen=True)
class Unschedulable:
    reason: str


def turn(pod: Pod, priority: int) -> tuple[int, datetime]:
    """Sorts pods into the order in which they are placed: highest priority first, then oldest."""
    return -priority, pod.metadata.created


class Placer:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._surveys = Surveys(cluster)
        self._refusals: dict[Hashable, Unschedulable] = {}
        self._refusals_at = cluster.version

    def choose(self, pod: Pod, demands: Demands, profile: Profile) -> str | Unschedulable:
        """The best node that the pod fits on, of those that are scored. The cluster is left as it is."""
        if gates := pod.spec.scheduling_gates:
            return Unschedulable(f"waiting for scheduling gates: {', '.join(gate.name for gate in gates)}")
        if constraints := unsupported(pod.spec):
            return Unschedulable(f"this scheduler does not implement {' or '.join(constraints)}")
        if self._refusals_at != self._cluster.version:
            self._refusals, self._refusals_at = {}, self._cluster.version
        if self._refusals and (refusal := self._refusals.get(_likeness(pod, demands, profile))):
            return refusal
        neighbours = Neighbours(pod, self._cluster, profile.hard_pod_affinity_weight)
        if len(self._cluster.hosts) > PART and not _is_particular(pod, neighbours, profile):
            sample = self._surveys.current(pod.spec, demands, profile, in_part=True)
            if best := self._best(sample, neighbours, profile, _ENOUGH):
                return best
        survey = self._surveys.current(pod.spec, demands, profile)
        if best := self._best(survey, neighbours, profile, 1):
            return best
        return self._refusals.setdefault(_likeness(pod, demands, profile), self._explain(survey, neighbours))

    def _best(self, survey: Survey, neighbours: Neighbours, profile: Profile, at_least: int) -> str | None:
        """None unless the pod fits on so many nodes."""
        totals, fitting = survey.scores, len(survey.scores) - len(survey.objections)
        if neighbours.restrict or neighbours.attract or survey.preference:
            fitting = len(totals := self._weigh(survey, neighbours, profile))
        return max(totals, key=totals.__getitem__) if fitting >= at_least else None

    def _explain(self, survey: Survey, neighbours: Neighbours) -> Unschedulable:
        hosts = self._cluster.hosts
        reasons = survey.count_objections()
        reasons[NOT_SELECTED] += len(hosts) - len(survey.scores)
        if neighbours.restrict:
            fitting = (hosts[name].node for name in survey.scores.keys() - survey.objections.keys())
            reasons.update(filter(None, (neighbours.objection(node.metadata.labels) for node in fitting)))
        summary = ", ".join(f"{count} {reason}" for reason, count in sorted(reasons.items()) if count)
        return Unschedulable(f"0/{len(hosts)} nodes are available: {summary or 'there are no nodes'}.")

    def _weigh(self, survey: Survey, neighbours: Neighbours, profile: Profile) -> dict[str, float]:
        hosts = self._cluster.hosts
        totals = {name: score for name, score in survey.scores.items() if score != UNFIT}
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


def _is_particular(pod: Pod, neighbours: Neighbours, profile: Profile) -> bool:
    """Whether the pod is after a few nodes, which a part of the cluster would probably lack."""
    preferred = pod.spec.affinity.node_affinity.preferred or profile.added_affinity.preferred
    return bool(preferred) or profile.pack or neighbours.draw


def _likeness(pod: Pod, demands: Demands, profile: Profile) -> Hashable:
    """The same for pods that get the same answer."""
    return constraints_of(pod.spec, profile), demands, cohort_of(pod), bool(pod.metadata.uid)
