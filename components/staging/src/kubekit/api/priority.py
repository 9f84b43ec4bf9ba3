"""Priority classes."""

from typing import Literal

from kubekit.api.meta import Object


class PriorityClass(Object, frozen=True):
    api_version = "scheduling.k8s.io/v1"
    kind = "PriorityClass"
    plural = "priorityclasses"
    namespaced = False

    value: int = 0
    global_default: bool = False
    preemption_policy: Literal["PreemptLowerPriority", "Never"] = "PreemptLowerPriority"
