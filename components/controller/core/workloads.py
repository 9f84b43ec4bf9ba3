"""The objects that own pods."""

import re
from typing import Any, Literal

import msgspec
from msgspec import field

from kubekit.api.meta import Condition, Count, Json, LabelSelector, Object, Part
from kubekit.api.pod import PodSpec
from kubekit.rules.selectors import selects


class TemplateMetadata(Part, frozen=True):
    labels: dict[str, str] = field(default_factory=dict)


class Template(Part, frozen=True):
    metadata: TemplateMetadata = TemplateMetadata()
    spec: PodSpec = PodSpec()


class WorkloadSpec(Part, frozen=True):
    template: Json
    min_ready_seconds: Count = 0

    @property
    def pod(self) -> Template:
        """The fields of the template that decisions read."""
        return msgspec.convert(self.template, Template)

    def check(self, selector: LabelSelector) -> None:
        """Refuse what the API server would, since a plan for it would never end."""
        try:
            labels = self.pod.metadata.labels
        except msgspec.ValidationError as error:
            raise ValueError(str(error).replace(" - at `$", " in `template")) from None
        if selector == LabelSelector():
            raise ValueError("the selector is empty, so it would take every pod in the namespace")
        if not selects(selector, labels):
            raise ValueError("the selector does not select the template's labels")


class RollingUpdate(Part, frozen=True):
    max_unavailable: Count | str = 1
    max_surge: Count | str = 0

    def __post_init__(self) -> None:
        for limit in (self.max_unavailable, self.max_surge):
            if isinstance(limit, str) and not re.fullmatch(r"\+?[0-9]{1,20}%", limit):
                raise ValueError(f'"{limit}" is neither a number nor a percentage')


class UpdateStrategy(Part, frozen=True):
    type: Literal["RollingUpdate", "OnDelete"] = "RollingUpdate"
    rolling_update: RollingUpdate = RollingUpdate()


class DaemonSetSpec(WorkloadSpec, frozen=True, kw_only=True):
    selector: LabelSelector
    update_strategy: UpdateStrategy = UpdateStrategy()
    revision_history_limit: int = 10

    def __post_init__(self) -> None:
        self.check(self.selector)


class DaemonSetStatus(Part, frozen=True, omit_defaults=False):
    desired_number_scheduled: int = 0
    current_number_scheduled: int = 0
    updated_number_scheduled: int = 0
    number_misscheduled: int = 0
    number_ready: int = 0
    number_available: int = 0
    number_unavailable: int = 0
    observed_generation: int = 0
    collision_count: int | None = None


class DaemonSet(Object, frozen=True, kw_only=True):
    api_version = "apps/v1"
    kind = "DaemonSet"
    plural = "daemonsets"

    spec: DaemonSetSpec
    status: DaemonSetStatus = DaemonSetStatus()

    @property
    def selector(self) -> LabelSelector:
        return self.spec.selector


class ControllerRevision(Object, frozen=True):
    api_version = "apps/v1"
    kind = "ControllerRevision"
    plural = "controllerrevisions"

    revision: int = 0
    data: Any = None


class ReplicaStatus(Part, frozen=True, omit_defaults=False):
    replicas: int = 0
    fully_labeled_replicas: int = 0
    ready_replicas: int = 0
    available_replicas: int = 0
    observed_generation: int = 0
    conditions: tuple[Condition, ...] = ()


class ReplicaSetSpec(WorkloadSpec, frozen=True, kw_only=True):
    selector: LabelSelector
    replicas: Count = 1

    def __post_init__(self) -> None:
        self.check(self.selector)


class ReplicaSet(Object, frozen=True, kw_only=True):
    api_version = "apps/v1"
    kind = "ReplicaSet"
    plural = "replicasets"

    spec: ReplicaSetSpec
    status: ReplicaStatus = ReplicaStatus()

    @property
    def selector(self) -> LabelSelector:
        return self.spec.selector


class ReplicationControllerSpec(WorkloadSpec, frozen=True):
    selector: dict[str, str] = field(default_factory=dict)
    replicas: Count = 1

    @property
    def label_selector(self) -> LabelSelector:
        return LabelSelector(self.selector or self.pod.metadata.labels)

    def __post_init__(self) -> None:
        self.check(self.label_selector)


class ReplicationController(Object, frozen=True, kw_only=True):
    kind = "ReplicationController"
    plural = "replicationcontrollers"

    spec: ReplicationControllerSpec
    status: ReplicaStatus = ReplicaStatus()

    @property
    def selector(self) -> LabelSelector:
        return self.spec.label_selector


Replicated = ReplicaSet | ReplicationController
Workload = DaemonSet | Replicated
