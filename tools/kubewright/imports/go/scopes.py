"""Finds out which names a Go file declares, and where. Parsing is slow, so it is asked only when a name is in doubt."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from functools import cache

import tree_sitter_go
from tree_sitter import Language, Node, Parser

_FUNCTIONS = ("function_declaration", "method_declaration", "func_literal")
# In these, a child declares nothing local for those that follow it.
_UNORDERED = (*_FUNCTIONS, "parameter_list")
_GROUPS = ("var_declaration", "var_spec_list", "const_declaration", "type_declaration", "parameter_list")
_ASSIGNING = ("short_var_declaration", "range_clause", "receive_statement")
_NAMING = ("var_spec", "const_spec", "parameter_declaration", "variadic_parameter_declaration")


class Scopes:
    def __init__(self, data: bytes) -> None:
        self._root = _parser().parse(data).root_node
        self.is_sound = not self._root.has_error

    def top_level(self) -> set[bytes]:
        """The names that the file adds to its package."""
        return {name for node in self._root.named_children for name in _declared_by(node)}

    def free(self, name: bytes, positions: list[int]) -> list[int]:
        """Those of some ascending positions at which a name would not mean something that a function declares."""
        local: set[int] = set()
        pending = [(self._root, 0, len(positions))]
        for parent, first, last in pending:
            declared = name in _type_parameters(parent)
            for child in parent.named_children:
                start = bisect_left(positions, child.start_byte, first, last)
                first = bisect_left(positions, child.end_byte, start, last)
                if start < first and (declared or name in _bound_in(parent, child)):
                    local.update(positions[start:first])
                elif start < first:
                    pending.append((child, start, first))
                if first == last:
                    break
                # The parameters of a function's type, which has no body, are in scope nowhere.
                if (
                    not declared
                    and parent != self._root
                    and parent.type not in _UNORDERED
                    and child.type != "parameter_list"
                ):
                    declared = name in _declared_by(child)
        return [position for position in positions if position not in local]


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_go.language()))


def _bound_in(parent: Node, child: Node) -> Iterator[bytes]:
    """The names that a function or a type switch declares for its body."""
    if parent.type in _FUNCTIONS and child.type == "block":
        for field in ("receiver", "parameters", "result"):
            yield from _declared_by(parent.child_by_field_name(field))
    elif parent.type in ("type_case", "default_case") and child not in parent.children_by_field_name("type"):
        yield from _names(parent.parent and parent.parent.child_by_field_name("alias"))


def _type_parameters(node: Node) -> Iterator[bytes]:
    parameters = node.child_by_field_name("type_parameters")
    for parameter in parameters.named_children if parameters else ():
        yield from (name.text or b"" for name in parameter.children_by_field_name("name"))
    # A method declares its type's parameters anew, as in `func (l List[T]) Len()`.
    pending = [*filter(None, [node.child_by_field_name("receiver")])]
    for part in pending:
        pending += part.named_children
        if part.type == "type_arguments":
            yield from _names(part)


def _declared_by(node: Node | None) -> Iterator[bytes]:
    """The names that a statement, a clause or a list of parameters declares for what follows it."""
    if node is None:
        return
    kind = node.type
    if kind in _GROUPS or kind in ("labeled_statement", "for_clause"):
        for child in node.named_children:
            yield from _declared_by(child)
    elif kind in _NAMING or kind in ("type_spec", "type_alias", "function_declaration"):
        yield from (name.text or b"" for name in node.children_by_field_name("name"))
    elif kind in _ASSIGNING and any(child.type == ":=" for child in node.children):
        yield from _names(node.child_by_field_name("left"))


def _names(listed: Node | None) -> Iterator[bytes]:
    return (child.text or b"" for child in (listed.named_children if listed else ()))
