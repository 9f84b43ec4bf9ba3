"""The placed pods as pod affinity sees them, filed by label so that a term meets only those that it may select."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import msgspec

from kubekit.api.affinity import Affinity, PodAffinity, PodTerm
from kubekit.api.pod import Pod
from scheduler.core.tally import tally

_Label = tuple[str, str] | None
"""None stands for any labels."""
_INDIFFERENT = PodAffinity()


@dataclass(frozen=True, slots=True, eq=False)
class Cohort:
    """Pods that pod affinity cannot tell apart, so a selector is matched once for all the replicas."""

    example: Pod
    nodes: Counter[str]


def cohort_of(pod: Pod) -> Hashable:
    """The same for the pods of one cohort."""
    affinities = (pod.spec.affinity.pod_affinity, pod.spec.affinity.pod_anti_affinity)
    opinions = msgspec.json.encode(affinities) if affinities != (_INDIFFERENT, _INDIFFERENT) else b""
    return pod.metadata.namespace, frozenset(pod.metadata.labels.items()), opinions


class Cohorts:
    def __init__(self, labels_of: Callable[[str], Mapping[str, str]]) -> None:
        """`labels_of` gives a node's."""
        self._labels_of = labels_of
        self._domains: dict[Cohort, dict[str, dict[str, int]]] = {}
        self._all: dict[Hashable, Cohort] = {}
        self._carrying: dict[_Label, set[Cohort]] = {}
        self._seeking: dict[_Label, set[Cohort]] = {}

    def join(self, key: Hashable, pod: Pod, node: str) -> None:
        if (cohort := self._all.get(key)) is None:
            cohort = self._all[key] = Cohort(pod, Counter())
            for index, label in self._entries(pod):
                index.setdefault(label, set()).add(cohort)
        self._count(cohort, node, 1)

    def leave(self, key: Hashable, node: str) -> None:
        cohort = self._all[key]
        self._count(cohort, node, -1)
        if not cohort.nodes:
            del self._all[key]
            self._domains.pop(cohort, None)
            for index, label in self._entries(cohort.example):
                index[label].remove(cohort)
                if not index[label]:
                    del index[label]

    def of_interest_to(self, pod: Pod) -> set[Cohort]:
        """At least those that one of the pod's terms selects."""
        return _under(self._carrying, _sought(pod.spec.affinity))

    def interested_in(self, pod: Pod) -> set[Cohort]:
        """At least those with a term that selects the pod."""
        return _under(self._seeking, _carried(pod))

    def domains(self, cohort: Cohort, topology_key: str) -> Mapping[str, int]:
        """How many of its pods are on nodes with each value of the label. Once asked for, it is kept up to date."""
        known = self._domains.setdefault(cohort, {})
        if topology_key not in known:
            tally(known.setdefault(topology_key, {}), self._by_value(cohort.nodes, topology_key), 1)
        return known[topology_key]

    def forget_domains(self) -> None:
        """For when a node has come, gone or changed."""
        self._domains.clear()

    def _count(self, cohort: Cohort, node: str, sign: int) -> None:
        tally(cohort.nodes, [(node, 1)], sign)
        for topology_key, totals in self._domains.get(cohort, {}).items():
            tally(totals, self._by_value({node: 1}, topology_key), sign)

    def _by_value(self, nodes: Mapping[str, int], topology_key: str) -> Iterator[tuple[str, int]]:
        for node, pods in nodes.items():
            if (value := self._labels_of(node).get(topology_key)) is not None:
                yield value, pods

    def _entries(self, pod: Pod) -> Iterator[tuple[dict[_Label, set[Cohort]], _Label]]:
        yield from ((self._carrying, label) for label in _carried(pod))
        yield from ((self._seeking, label) for label in _sought(pod.spec.affinity))


def _under(index: dict[_Label, set[Cohort]], labels: Iterable[_Label]) -> set[Cohort]:
    return set[Cohort]().union(*(index.get(label, ()) for label in labels))


def _carried(pod: Pod) -> list[_Label]:
    return [None, *pod.metadata.labels.items()]


def _sought(affinity: Affinity) -> set[_Label]:
    sides = affinity.pod_affinity, affinity.pod_anti_affinity
    terms = (term for side in sides for term in (*side.required, *(each.pod_affinity_term for each in side.preferred)))
    return {label for term in terms for label in _one_of(term)}


def _one_of(term: PodTerm) -> list[_Label]:
    """Every pod that the term selects carries one of these."""
    if (selector := term.label_selector) is None:
        return []
    if selector.match_labels:
        return [max(selector.match_labels.items())]
    for requirement in selector.match_expressions:
        if requirement.operator == "In":
            return [(requirement.key, value) for value in requirement.values]
    return [None]
