"""The values of Starlark that Python has no type for."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from typing import Any, NamedTuple, NoReturn

from kubewright.starlark.labels import Label
from kubewright.starlark.syntax import Def, Lambda


class OpaqueError(Exception):
    """The outcome hangs on something that only Bazel knows, or the code is wrong. `place` is `path:line`."""

    place = ""


class Trust(Enum):
    """What is known of a value that comes from outside the work tree."""

    INERT = auto()
    """It declares nothing, and holds no label of ours but those in its parts."""
    RULE = auto()
    """Calling it declares one target, of the name that it is given."""
    MACRO = auto()
    """Calling it declares targets of unknown names, which use our labels only as its arguments give them."""
    BLIND = auto()
    """It may declare and use anything."""


class Foreign:
    """A value from Bazel or another repository. It can be passed around, but to look inside it is an OpaqueError."""

    __slots__ = ("kind", "parts", "repo", "trust")

    def __init__(self, kind: str, trust: Trust, parts: tuple[Any, ...] = (), repo: str = "") -> None:
        self.kind, self.trust, self.parts, self.repo = kind, trust, parts, repo

    def _refuse(self, *_: object) -> NoReturn:
        raise OpaqueError(f"only Bazel knows the value of {self.kind}")

    def __bool__(self) -> bool:
        return self.kind == "select" or self._refuse()

    def __eq__(self, other: object) -> bool:
        return self is other or (not (self.kind == "select" and not isinstance(other, Foreign)) and self._refuse())

    __hash__ = object.__hash__
    __iter__ = __len__ = __getitem__ = _refuse


class Struct(NamedTuple):
    fields: dict[str, Any]


class Builtin:
    __slots__ = ("run",)

    def __init__(self, run: Callable[..., Any]) -> None:
        self.run = run


class Scope(NamedTuple):
    """Names, and the scope to look in for the others. `path` is the file that the code stands in."""

    names: dict[str, Any]
    outer: Scope | None
    path: str


class Function:
    __slots__ = ("defaults", "node", "scope")

    def __init__(self, node: Def | Lambda, defaults: dict[str, Any], scope: Scope) -> None:
        self.node, self.defaults, self.scope = node, defaults, scope


class Attribute:
    """What `attr.KIND(...)` makes. Its default's labels are already absolute."""

    __slots__ = ("default", "kind", "tools")

    def __init__(self, kind: str, default: Any, tools: list[Any]) -> None:
        self.kind, self.default, self.tools = kind, default, tools


class RuleClass:
    """What `rule(...)` makes. Every target of it depends on the labels in `tools`."""

    __slots__ = ("attributes", "has_outputs", "is_test", "tools")

    def __init__(self, attributes: dict[str, Any], tools: list[Any], is_test: bool, has_outputs: bool) -> None:
        self.attributes, self.tools, self.is_test, self.has_outputs = attributes, tools, is_test, has_outputs


class Target:
    """What `Label(...)` makes."""

    __slots__ = ("label",)

    def __init__(self, label: Label) -> None:
        self.label = label

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Target) and self.label == other.label

    def __hash__(self) -> int:
        return hash(self.label)
