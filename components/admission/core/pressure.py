"""Lets pods that reserve resources onto nodes under memory pressure, where only BestEffort pods are turned away."""

import msgspec

from admission.core.draft import Draft
from admission.core.objects import Facts
from kubekit.rules.resources import best_effort
from kubekit.rules.taints import MEMORY_PRESSURE, tolerates, toleration_for


def tolerate_memory_pressure(draft: Draft, facts: Facts) -> None:
    """Add the toleration, unless the pod is BestEffort or has one that covers it."""
    spec = draft.pod.spec
    if not best_effort(spec) and not tolerates(spec.tolerations, MEMORY_PRESSURE):
        draft.spec.setdefault("tolerations", []).append(msgspec.to_builtins(toleration_for(MEMORY_PRESSURE)))
