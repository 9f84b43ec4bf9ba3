"""Label selectors, node selectors and node affinity."""

import re
from collections.abc import Mapping

from kubekit.api.affinity import NodeRequirement, NodeSelector, NodeTerm
from kubekit.api.meta import LabelRequirement, LabelSelector
from kubekit.api.node import Node
from kubekit.api.pod import PodSpec

_INTEGER = re.compile(r"[+-]?[0-9]{1,19}")


def selects(selector: LabelSelector | None, labels: Mapping[str, str]) -> bool:
    """An empty selector selects everything, and a missing one nothing."""
    return (
        selector is not None
        and selector.match_labels.items() <= labels.items()
        and all(_holds(requirement, labels) for requirement in selector.match_expressions)
    )


def as_query(selector: LabelSelector) -> str:
    """The selector as the API's `labelSelector` parameter."""
    forms = {"In": "{0} in ({1})", "NotIn": "{0} notin ({1})", "Exists": "{0}", "DoesNotExist": "!{0}"}
    equalities = [f"{key}={value}" for key, value in selector.match_labels.items()]
    others = [forms[each.operator].format(each.key, ",".join(each.values)) for each in selector.match_expressions]
    return ",".join(equalities + others)


def term_selects(term: NodeTerm, node: Node) -> bool:
    """Unlike a label selector, an empty term selects no node."""
    return (
        bool(term.match_expressions or term.match_fields)
        and all(_holds(requirement, node.metadata.labels) for requirement in term.match_expressions)
        and all(_holds(requirement, {"metadata.name": node.metadata.name}) for requirement in term.match_fields)
    )


def allows(required: NodeSelector | None, node: Node) -> bool:
    """Whether the node meets a required node affinity, if there is one."""
    return required is None or any(term_selects(term, node) for term in required.node_selector_terms)


def wants_node(spec: PodSpec, node: Node) -> bool:
    """Whether the node meets the pod's node name, node selector and required node affinity."""
    return (
        spec.node_name in ("", node.metadata.name)
        and spec.node_selector.items() <= node.metadata.labels.items()
        and allows(spec.affinity.node_affinity.required, node)
    )


def pinned_nodes(spec: PodSpec) -> list[str] | None:
    """The only nodes that the pod's affinity can allow, when each of its terms names one, as a daemon pod's does."""
    if (required := spec.affinity.node_affinity.required) is None:
        return None
    names: list[str] = []
    for term in required.node_selector_terms:
        pins = [field.values for field in term.match_fields if (field.key, field.operator) == ("metadata.name", "In")]
        if not pins:
            return None
        names += pins[0]
    return names


def _holds(requirement: LabelRequirement | NodeRequirement, labels: Mapping[str, str]) -> bool:
    value = labels.get(requirement.key)
    match requirement.operator:
        case "In":
            return value in requirement.values
        case "NotIn":
            return value not in requirement.values
        case "Exists":
            return value is not None
        case "DoesNotExist":
            return value is None
    if value is None or len(requirement.values) != 1 or not all(map(_INTEGER.fullmatch, (value, *requirement.values))):
        return False
    difference = int(value) - int(requirement.values[0])
    return difference > 0 if requirement.operator == "Gt" else difference < 0
