"""A rule, generated or found in a BUILD file, and the policy by which rules of each kind merge."""

from __future__ import annotations

from typing import Any, NamedTuple

from kubewright.starlark.attributes import policy
from kubewright.starlark.literals import lift
from kubewright.starlark.syntax import (
    Assign,
    Call,
    Choice,
    Dot,
    Glob,
    Ident,
    List,
    Node,
    PlainCall,
    PlainValue,
    String,
    walk,
)

# Most attributes stay plain Python values from the parser to the printer, which makes no nodes for them.
Value = PlainValue | Node


class Kind(NamedTuple):
    """How a generated rule finds its existing twin, and which of the twin's attributes are ours to replace."""

    needs: frozenset[str] = frozenset()
    """A rule that is left with none of these is deleted."""
    managed: frozenset[str] = frozenset()
    """Replaced once rules are generated."""
    resolved: frozenset[str] = frozenset()
    """Replaced once imports are resolved."""
    pairs_by: tuple[str, ...] = ()
    """Attributes that identify the twin when no rule has the name."""
    pairs_with_any: bool = False
    """The only rule of this kind is the twin, whatever its name."""
    references: tuple[str, ...] = ()
    """Attributes that name sibling rules, and follow a twin that has another name."""


def is_keep(comment: str) -> bool:
    text = comment[1:].strip()
    return text == "keep" or text.startswith("keep: ")


def has_keep(node: Node) -> bool:
    """Whether a `# keep` comment stands before a node or ends its line."""
    return bool(node.before or node.suffix) and any(map(is_keep, node.before + node.suffix))


class Rule:
    """A top-level call. Change `attrs` only through `set` and `remove` once the rule is in a file."""

    __slots__ = ("args", "assignments", "attrs", "changed", "imports", "kind", "node", "twin")

    def __init__(self, kind: str, attrs: dict[str, Value], imports: Any = None) -> None:
        self.kind, self.attrs = kind, attrs
        self.imports = imports
        """Whatever the language that generated the rule needs to resolve it."""
        self.twin: Rule | None = None
        """The rule in the BUILD file that a generated rule was merged into, or became."""
        self.node: PlainCall | Call | None = None
        self.args: list[Node] | tuple[()] = ()
        self.assignments: dict[str, Assign] | None = None
        self.changed = False

    @classmethod
    def of(cls, node: PlainCall | Call) -> Rule:
        """The rule that a parsed statement declares."""
        if type(node) is PlainCall:
            rule = cls(node.kind, node.attrs)  # type: ignore[arg-type]
        else:
            assert isinstance(node, Call)
            assignments = {arg.key: arg for arg in node.args if isinstance(arg, Assign)}
            rule = cls(node.kind, {key: assignment.right for key, assignment in assignments.items()})
            rule.args = [arg for arg in node.args if not isinstance(arg, Assign)]
            rule.assignments = assignments
        rule.node = node
        return rule

    @property
    def name(self) -> str:
        name = self.attrs.get("name")
        return name if type(name) is str else self.string("name")

    @property
    def line(self) -> int:
        return self.node.line if self.node else 0

    @property
    def kept(self) -> bool:
        return self.node is not None and has_keep(self.node)

    @property
    def guarded(self) -> bool:
        """Whether any part of it is marked `# keep`."""
        return self.node is not None and any(map(has_keep, walk(self.node)))

    def keeps(self, key: str) -> bool:
        """Whether `# keep` guards a whole attribute."""
        assignment = self.assignments and self.assignments.get(key)
        return bool(assignment and (has_keep(assignment) or has_keep(assignment.right)))

    def string(self, key: str) -> str:
        """An attribute's value if it is a string; otherwise the empty string."""
        value = self.attrs.get(key)
        return value if type(value) is str else value.value if type(value) is String else ""

    def strings(self, key: str) -> list[str]:
        """The strings in an attribute that is a list; otherwise none."""
        value = self.attrs.get(key)
        if type(value) is list:
            return value
        return [item.value for item in value.items if type(item) is String] if type(value) is List else []

    def set(self, key: str, value: Value) -> None:
        self.attrs[key] = value
        self.changed = True

    def remove(self, key: str) -> None:
        self.attrs.pop(key, None)
        self.changed = True

    def rename_kind(self, kind: str) -> None:
        self.kind = kind
        self.changed = True

    def statement(self, plain: bool = True) -> Node:
        """The rule as it now stands, with the comments that it had. Only a top-level statement can be `plain`."""
        node = self.node
        if node and not self.changed:
            return node
        result: PlainCall | Call
        if (
            plain
            and type(node) is not Call
            and len(self.attrs) > 1
            and _PLAIN.issuperset(map(type, self.attrs.values()))
        ):
            result = PlainCall(self.kind, self.attrs)  # type: ignore[arg-type]
        else:
            result = self._call()
        if node:
            result.before, result.suffix, result.after = node.before, node.suffix, node.after
            result.line, result.end_line = node.line, node.end_line
        return result

    def _call(self) -> Call:
        args = list(self.args)
        for key in sorted(self.attrs, key=lambda key: policy("", key)):
            value = lift(self.attrs[key])
            assignment = (self.assignments or {}).get(key) or Assign(Ident(key), "=", value)
            assignment.right = value
            args.append(assignment)
        first, *rest = self.kind.split(".")
        function: Node = Ident(first)
        for name in rest:
            function = Dot(function, name)
        call = Call(function, args, multiline=len(self.attrs) > 1 or bool(self.node and self.node.multiline))
        if type(self.node) is Call:
            call.compact, call.closing = self.node.compact, self.node.closing
        return call


_PLAIN = frozenset((str, bool, list, Glob, Choice))
