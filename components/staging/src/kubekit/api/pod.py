"""Pods."""

from typing import Literal

from msgspec import field

from kubekit.api.affinity import Affinity
from kubekit.api.meta import Condition, Json, Object, Part
from kubekit.api.node import Toleration
from kubekit.api.quantity import ResourceList, amounts


class Named(Part, frozen=True):
    name: str = ""


class Resources(Part, frozen=True):
    requests: ResourceList = field(default_factory=dict)
    limits: ResourceList = field(default_factory=dict)

    def __post_init__(self) -> None:
        amounts(self.requests)
        amounts(self.limits)


class Port(Part, frozen=True, rename={"container_port": "containerPort", "host_port": "hostPort", "host_ip": "hostIP"}):
    container_port: int = 0
    host_port: int = 0
    host_ip: str = ""
    protocol: Literal["", "TCP", "UDP", "SCTP"] = ""


class Container(Part, frozen=True):
    name: str = ""
    image: str = ""
    resources: Resources = Resources()
    ports: tuple[Port, ...] = ()
    restart_policy: str = ""


class Disk(Part, frozen=True):
    """The fields that tell one network disk from another, for each kind of disk."""

    read_only: bool = False
    pd_name: str = ""
    volumeID: str = ""
    iqn: str = ""
    monitors: tuple[str, ...] = ()
    pool: str = "rbd"
    image: str = ""


class Volume(Part, frozen=True):
    name: str = ""
    gce_persistent_disk: Disk | None = None
    aws_elastic_block_store: Disk | None = None
    iscsi: Disk | None = None
    rbd: Disk | None = None
    persistent_volume_claim: Json | None = None
    ephemeral: Json | None = None


class SpreadConstraint(Part, frozen=True):
    when_unsatisfiable: str = "DoNotSchedule"


class PodSpec(Part, frozen=True):
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    ephemeral_containers: tuple[Container, ...] = ()
    resources: Resources = Resources()
    overhead: ResourceList = field(default_factory=dict)
    volumes: tuple[Volume, ...] = ()
    host_network: bool = False
    node_name: str = ""
    node_selector: dict[str, str] = field(default_factory=dict)
    affinity: Affinity = Affinity()
    tolerations: tuple[Toleration, ...] = ()
    topology_spread_constraints: tuple[SpreadConstraint, ...] = ()
    resource_claims: tuple[Named, ...] = ()
    scheduler_name: str = "default-scheduler"
    scheduling_gates: tuple[Named, ...] = ()
    scheduling_group: Json | None = None
    priority: int | None = None
    priority_class_name: str = ""
    preemption_policy: str | None = None
    service_account_name: str = ""
    service_account: str = ""
    """The older name of `serviceAccountName`."""
    automount_service_account_token: bool | None = None
    image_pull_secrets: tuple[Named, ...] = ()

    def __post_init__(self) -> None:
        amounts(self.overhead)


class ContainerStatus(Part, frozen=True):
    name: str = ""
    restart_count: int = 0
    resources: Resources = Resources()
    allocated_resources: ResourceList = field(default_factory=dict)

    def __post_init__(self) -> None:
        amounts(self.allocated_resources)


class PodStatus(Part, frozen=True):
    phase: str = "Pending"
    conditions: tuple[Condition, ...] = ()
    container_statuses: tuple[ContainerStatus, ...] = ()
    init_container_statuses: tuple[ContainerStatus, ...] = ()


class Pod(Object, frozen=True):
    kind = "Pod"
    plural = "pods"

    spec: PodSpec = PodSpec()
    status: PodStatus = PodStatus()

    @property
    def finished(self) -> bool:
        """Whether its containers have stopped for good, so that it holds nothing on its node."""
        return self.status.phase in ("Succeeded", "Failed")

    @property
    def terminating(self) -> bool:
        return self.metadata.deletion_timestamp is not None

    def condition(self, name: str) -> Condition | None:
        for condition in self.status.conditions:
            if condition.type == name:
                return condition
        return None
