"""Chooses a node for a pod."""

from dataclasses import dataclass
from datetime import datetime

from kubekit.api.pod import Pod
from scheduler.core.cluster import Cluster
from scheduler.core.demands import Demands, unsupported
from scheduler.core.filters import NOT_SELECTED
from scheduler.core.neighbours import Neighbours
from scheduler.core.profiles import Profile
from scheduler.core.scores import add_relative
from scheduler.core.surveys import UNFIT, Survey, Surveys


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

    def choose(self, pod: Pod, demands: Demands, profile: Profile) -> str | Unschedulable:
        """The best node that the pod fits on. The cluster is left as it is."""
        if gates := pod.spec.scheduling_gates:
            return Unschedulable(f"waiting for scheduling gates: {', '.join(gate.name for gate in gates)}")
        if constraints := unsupported(pod.spec):
            return Unschedulable(f"this scheduler does not implement {' or '.join(constraints)}")
        hosts = self._cluster.hosts
        survey = self._surveys.current(pod.spec, demands, profile)
        neighbours = Neighbours(pod, self._cluster, profile.hard_pod_affinity_weight)
        totals = survey.scores
        if neighbours.restrict or neighbours.attract or survey.preference:
            totals = self._weigh(survey, neighbours, profile)
        best = max(totals, key=totals.__getitem__, default=None)
        if best is not None and best not in survey.objections:
            return best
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
