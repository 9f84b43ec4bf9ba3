"""Taints and tolerations."""

from collections.abc import Collection, Iterable

from kubekit.api.node import Taint, Toleration

BARRING = ("NoSchedule", "NoExecute")
"""The effects that keep a new pod off a node."""
CORDON = Taint("node.kubernetes.io/unschedulable", "NoSchedule")
MEMORY_PRESSURE = Taint("node.kubernetes.io/memory-pressure", "NoSchedule")


def tolerates(tolerations: Iterable[Toleration], taint: Taint) -> bool:
    """The operators Gt and Lt tolerate nothing, as in a cluster that has not switched them on."""
    return any(
        toleration.effect in ("", taint.effect)
        and toleration.key in ("", taint.key)
        and (
            toleration.operator == "Exists"
            or (toleration.operator in ("", "Equal") and toleration.value == taint.value)
        )
        for toleration in tolerations
    )


def untolerated(taints: Iterable[Taint], tolerations: Collection[Toleration], effects: Collection[str]) -> list[Taint]:
    """The taints with one of these effects that no toleration answers."""
    return [taint for taint in taints if taint.effect in effects and not tolerates(tolerations, taint)]


def toleration_for(taint: Taint) -> Toleration:
    """The toleration that answers this taint whatever its value."""
    return Toleration(key=taint.key, operator="Exists", effect=taint.effect)
