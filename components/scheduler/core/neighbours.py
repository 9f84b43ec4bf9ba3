"""Pod affinity and anti-affinity: the pod's own terms, and those of the pods already placed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from kubekit.api.affinity import Affinity, PodTerm
from kubekit.api.pod import Pod
from kubekit.rules.selectors import selects
from scheduler.core.cluster import Cluster
from scheduler.core.cohorts import Cohort

_Domains = defaultdict[str, Counter[str]]
"""A number for each value of each topology key."""


class Neighbours:
    """Where the placed pods draw one pod to, and where they keep it from."""

    def __init__(self, pod: Pod, cluster: Cluster, hard_weight: int) -> None:
        self._cluster = cluster
        self._required = pod.spec.affinity.pod_affinity.required
        self._company: _Domains = defaultdict(Counter)
        self._shunned: _Domains = defaultdict(Counter)
        self._barred: _Domains = defaultdict(Counter)
        self._appeal: _Domains = defaultdict(Counter)
        self._apply_own_terms(pod)
        for cohort in cluster.cohorts.interested_in(pod):
            self._apply_terms_of(cohort, pod, hard_weight)
        # The first pod of a group that wants its own kind would otherwise wait for ever.
        self._founder = not self._company and all(self._selects(term, pod, pod) for term in self._required)

    @property
    def restrict(self) -> bool:
        """Whether any node might be ruled out."""
        return bool(self._required or self._shunned or self._barred)

    @property
    def attract(self) -> bool:
        """Whether any node might score differently."""
        return bool(self._appeal)

    @property
    def draw(self) -> bool:
        """Whether some nodes are sought, as against avoided."""
        return any(weight > 0 for weights in self._appeal.values() for weight in weights.values())

    def objection(self, labels: Mapping[str, str]) -> str | None:
        """Why a node with these labels is ruled out."""
        for term in self._required:
            value = labels.get(term.topology_key)
            if value is None or not (self._founder or value in self._company.get(term.topology_key, ())):
                return "node(s) didn't match pod affinity rules"
        for key, values in self._shunned.items():
            if labels.get(key) in values:
                return "node(s) didn't match pod anti-affinity rules"
        for key, values in self._barred.items():
            if labels.get(key) in values:
                return "node(s) didn't satisfy existing pods anti-affinity rules"
        return None

    def appeal(self, labels: Mapping[str, str]) -> int:
        """The summed weight of the preferences for a node with these labels, less those against."""
        return sum(weights[labels[key]] for key, weights in self._appeal.items() if key in labels)

    def _apply_own_terms(self, pod: Pod) -> None:
        shunning = pod.spec.affinity.pod_anti_affinity.required
        preferences = list(_preferences(pod.spec.affinity))
        for cohort in self._cluster.cohorts.of_interest_to(pod):
            # As in kube-scheduler, one pod must meet all the required terms; two that meet one each do not do.
            if all(self._selects(term, pod, cohort.example) for term in self._required):
                for term in self._required:
                    self._count(self._company, term, cohort, 1)
            for term in shunning:
                if self._selects(term, pod, cohort.example):
                    self._count(self._shunned, term, cohort, 1)
            for term, weight in preferences:
                if self._selects(term, pod, cohort.example):
                    self._count(self._appeal, term, cohort, weight)

    def _apply_terms_of(self, cohort: Cohort, pod: Pod, hard_weight: int) -> None:
        affinity = cohort.example.spec.affinity
        for term in affinity.pod_anti_affinity.required:
            if self._selects(term, cohort.example, pod):
                self._count(self._barred, term, cohort, 1)
        for term, weight in (
            *_preferences(affinity),
            *((term, hard_weight) for term in affinity.pod_affinity.required),
        ):
            if self._selects(term, cohort.example, pod):
                self._count(self._appeal, term, cohort, weight)

    def _count(self, domains: _Domains, term: PodTerm, cohort: Cohort, weight: int) -> None:
        if found := self._cluster.cohorts.domains(cohort, term.topology_key):
            # An empty Counter copies a mapping whole, which is most of the work for a cohort on thousands of nodes.
            domains[term.topology_key].update(
                found if weight == 1 else {value: weight * n for value, n in found.items()}
            )

    def _selects(self, term: PodTerm, holder: Pod, other: Pod) -> bool:
        namespace = other.metadata.namespace
        if term.namespaces or term.namespace_selector is not None:
            labels = self._cluster.namespaces.get(namespace) or {"kubernetes.io/metadata.name": namespace}
            if namespace not in term.namespaces and not selects(term.namespace_selector, labels):
                return False
        elif namespace != holder.metadata.namespace:
            return False
        return selects(term.label_selector, other.metadata.labels) and _label_keys_agree(term, holder, other)


def _label_keys_agree(term: PodTerm, holder: Pod, other: Pod) -> bool:
    """The API server folds these keys into the selector when it creates a pod, so only a manifest needs this."""
    if holder.metadata.uid or not (term.match_label_keys or term.mismatch_label_keys):
        return True
    own, theirs = holder.metadata.labels, other.metadata.labels
    return all(theirs.get(key) == own[key] for key in term.match_label_keys if key in own) and all(
        theirs.get(key) != own[key] for key in term.mismatch_label_keys if key in own
    )


def _preferences(affinity: Affinity) -> Iterator[tuple[PodTerm, int]]:
    for sign, side in ((1, affinity.pod_affinity), (-1, affinity.pod_anti_affinity)):
        for preference in side.preferred:
            yield preference.pod_affinity_term, sign * preference.weight
