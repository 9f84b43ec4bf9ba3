"""The objects that the plugins consult."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from kubekit.api.meta import Json, LabelSelector, Object, Part
from kubekit.api.pod import Named
from kubekit.api.priority import PriorityClass


class PodPresetSpec(Part, frozen=True):
    selector: LabelSelector = LabelSelector()
    env: tuple[Json, ...] = ()
    env_from: tuple[Json, ...] = ()
    volumes: tuple[Json, ...] = ()
    volume_mounts: tuple[Json, ...] = ()


class PodPreset(Object, frozen=True):
    api_version = "settings.kubewright.dev/v1alpha1"
    kind = "PodPreset"
    plural = "podpresets"

    spec: PodPresetSpec = PodPresetSpec()


class ServiceAccount(Object, frozen=True):
    kind = "ServiceAccount"
    plural = "serviceaccounts"

    secrets: tuple[Named, ...] = ()
    image_pull_secrets: tuple[Named, ...] = ()
    automount_service_account_token: bool | None = None


class Secret(Object, frozen=True):
    """Without its data, which is never decoded."""

    kind = "Secret"
    plural = "secrets"

    type: str = "Opaque"


@dataclass(frozen=True)
class Facts:
    """What the cluster holds that bears on one request. Each mapping goes by the object's key."""

    classes: Mapping[str, PriorityClass] = field(default_factory=dict)
    presets: Collection[PodPreset] = ()
    accounts: Mapping[str, ServiceAccount] = field(default_factory=dict)
    secrets: Mapping[str, Secret] = field(default_factory=dict)
