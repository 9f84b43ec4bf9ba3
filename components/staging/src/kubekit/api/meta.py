"""What every object has: metadata, owner references, conditions and label selectors."""

from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Literal, TypeAlias

import msgspec
from msgspec import field

Json: TypeAlias = dict[str, Any]
"""An object that is passed on whole, so fields that we do not know survive."""
Time: TypeAlias = Annotated[datetime, msgspec.Meta(tz=True)]
Count: TypeAlias = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]

_LONG_AGO = datetime.fromtimestamp(0, UTC)


# Decoded JSON holds no cycles, so the garbage collector need not walk a cache of many thousand pods.
class Part(msgspec.Struct, rename="camel", frozen=True, omit_defaults=True, gc=False):
    """A piece of an API object."""


class OwnerReference(Part, frozen=True):
    kind: str
    name: str
    api_version: str = ""
    uid: str = ""
    controller: bool = False
    block_owner_deletion: bool = False


class Metadata(Part, frozen=True):
    name: str = ""
    namespace: str = "default"
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    creation_timestamp: Time | None = None
    deletion_timestamp: Time | None = None
    labels: dict[str, str] = field(default_factory=dict)
    annotations: dict[str, str] = field(default_factory=dict)
    owner_references: tuple[OwnerReference, ...] = ()

    def __post_init__(self) -> None:
        if not self.namespace:
            msgspec.structs.force_setattr(self, "namespace", "default")

    @property
    def created(self) -> datetime:
        """Sorts an object that has not been stored yet as the oldest."""
        return self.creation_timestamp or _LONG_AGO


class Object(Part, frozen=True):
    """An object with an address in the API."""

    api_version: ClassVar[str] = "v1"
    kind: ClassVar[str]
    plural: ClassVar[str]
    namespaced: ClassVar[bool] = True

    metadata: Metadata = Metadata()

    @property
    def key(self) -> str:
        """`NAMESPACE/NAME`, or the name alone for a kind that has no namespace."""
        return f"{self.metadata.namespace}/{self.metadata.name}" if self.namespaced else self.metadata.name


class Namespace(Object, frozen=True):
    kind = "Namespace"
    plural = "namespaces"
    namespaced = False


class Condition(Part, frozen=True):
    type: str
    status: str
    reason: str = ""
    message: str = ""
    last_transition_time: Time | None = None


class LabelRequirement(Part, frozen=True):
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    values: tuple[str, ...] = ()


class LabelSelector(Part, frozen=True, forbid_unknown_fields=True):
    """Refuses unknown fields, since labels written straight under `selector` would otherwise select everything."""

    match_labels: dict[str, str] = field(default_factory=dict)
    match_expressions: tuple[LabelRequirement, ...] = ()
