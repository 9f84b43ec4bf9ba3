"""The pod under review."""

from dataclasses import dataclass, field
from typing import TypeVar

import msgspec

from admission.core.protocol import Reason, Refusal, Request
from kubekit.api.meta import Json, Part
from kubekit.api.pod import Pod

T = TypeVar("T")
_MIRROR = "kubernetes.io/config.mirror"


class _ContainerLists(Part, frozen=True):
    env: tuple[Json, ...] = ()
    env_from: tuple[Json, ...] = ()
    volume_mounts: tuple[Json, ...] = ()


class _SpecLists(Part, frozen=True):
    containers: tuple[_ContainerLists, ...]
    init_containers: tuple[_ContainerLists, ...] = ()


class _Editable(Part, frozen=True):
    """The shape that plugins count on when they edit the manifest."""

    spec: _SpecLists


@dataclass(frozen=True)
class Draft:
    pod: Pod
    """As it was sent."""
    previous: Pod | None
    """As it is stored, for an update."""
    namespace: str
    manifest: Json
    """A copy for plugins to edit."""
    warnings: list[str] = field(default_factory=list)

    @property
    def spec(self) -> Json:
        spec: Json = self.manifest["spec"]
        return spec

    @property
    def containers(self) -> list[Json]:
        return [*self.spec.get("initContainers", ()), *self.spec["containers"]]

    @property
    def is_mirror(self) -> bool:
        """A mirror pod only reports what a kubelet already runs, so changing it would make it lie."""
        return _MIRROR in self.pod.metadata.annotations


def draft_of(request: Request) -> Draft | None:
    """The pod that the request writes, if it writes one."""
    if not request.writes("Pod") or request.sub_resource not in ("", "ephemeralcontainers"):
        return None
    pod = decoded(request.object, Pod)
    decoded(request.object, _Editable)
    previous = decoded(request.old_object or request.object, Pod) if request.operation == "UPDATE" else None
    manifest = msgspec.json.decode(msgspec.json.encode(request.object))
    return Draft(pod, previous, request.namespace or pod.metadata.namespace, manifest)


def decoded(body: Json | None, shape: type[T]) -> T:
    """The request's object. One that cannot be read is refused."""
    try:
        return msgspec.convert(body, shape)
    except msgspec.ValidationError as error:
        raise Refusal(f"the object cannot be read: {error}", Reason.BadRequest) from None
