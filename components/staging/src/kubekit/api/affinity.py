"""What a pod says about the nodes and the neighbours that it wants."""

from typing import Literal

from kubekit.api.meta import LabelSelector, Part


class NodeRequirement(Part, frozen=True):
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]
    values: tuple[str, ...] = ()


class NodeTerm(Part, frozen=True):
    match_expressions: tuple[NodeRequirement, ...] = ()
    match_fields: tuple[NodeRequirement, ...] = ()


class NodeSelector(Part, frozen=True):
    node_selector_terms: tuple[NodeTerm, ...] = ()


class NodePreference(Part, frozen=True):
    weight: int
    preference: NodeTerm


_WIRE_NAMES = {
    "required": "requiredDuringSchedulingIgnoredDuringExecution",
    "preferred": "preferredDuringSchedulingIgnoredDuringExecution",
}


class NodeAffinity(Part, frozen=True, rename=_WIRE_NAMES):
    required: NodeSelector | None = None
    preferred: tuple[NodePreference, ...] = ()


class PodTerm(Part, frozen=True):
    topology_key: str
    label_selector: LabelSelector | None = None
    namespaces: tuple[str, ...] = ()
    namespace_selector: LabelSelector | None = None
    match_label_keys: tuple[str, ...] = ()
    mismatch_label_keys: tuple[str, ...] = ()


class PodPreference(Part, frozen=True):
    weight: int
    pod_affinity_term: PodTerm


class PodAffinity(Part, frozen=True, rename=_WIRE_NAMES):
    required: tuple[PodTerm, ...] = ()
    preferred: tuple[PodPreference, ...] = ()


class Affinity(Part, frozen=True):
    node_affinity: NodeAffinity = NodeAffinity()
    pod_affinity: PodAffinity = PodAffinity()
    pod_anti_affinity: PodAffinity = PodAffinity()
