"""What stands together: statements with no blank line between them, and items with no line break."""

from collections.abc import Sequence
from itertools import pairwise

from kubewright.starlark.attributes import MODULE_OVERRIDES
from kubewright.starlark.syntax import Assign, Call, CommentBlock, Def, Dot, Ident, Load, Node, String


def adjacent(first: Node, second: Node, kind: str) -> bool:
    """Whether a statement comes directly below another. Inside any block, the kind is "bzl"."""
    if second.before or first.after:
        return False
    if isinstance(first, Load) or isinstance(second, Load):
        return type(first) is type(second)
    if kind != "bzl":
        return kind == "module" and _belong_together(first, second)
    apart = CommentBlock | Def
    return not isinstance(first, apart) and not isinstance(second, apart) and second.line - first.end_line <= 1


def unbroken(opening_line: int, items: Sequence[Node], closing_line: int) -> bool:
    """Whether no line ends between the brackets and the items. It may end inside an item; line 0 is no line at all."""
    edges = [(0, opening_line), *[(item.line, item.end_line) for item in items if item.line], (closing_line, 0)]
    return all(end == start or not (end and start) for (_, end), (start, _) in pairwise(edges))


def _belong_together(first: Node, second: Node) -> bool:
    if extension := _extension(first):
        return extension == _extension(second) and (_kind(first) != "use_repo" or _kind(second) == "use_repo")
    if not isinstance(first, Call) or not isinstance(second, Call):
        return False
    if first.kind == "bazel_dep" and second.kind in MODULE_OVERRIDES:
        name, overridden = first.keyword("name"), second.keyword("module_name")
        return isinstance(name, String) and isinstance(overridden, String) and name.value == overridden.value
    if first.kind == second.kind == "bazel_dep":
        return _is_for_development(first) == _is_for_development(second)
    return first.kind == second.kind == "include"


def _kind(node: Node) -> str:
    return node.kind if isinstance(node, Call) else ""


def _is_for_development(dependency: Call) -> bool:
    value = dependency.keyword("dev_dependency")
    return value.name == "True" if isinstance(value, Ident) else value is not None


def _extension(node: Node) -> str:
    """The name of the module extension that a statement defines or uses."""
    match node:
        case Assign(left=Ident(name=name), right=Call(kind="use_extension")):
            return name
        case Call(kind="use_repo", args=[Ident(name=name), *_]) | Call(function=Dot(value=Ident(name=name))):
            return name
    return ""
