"""Finds out which names a Go file declares, and where. Parsing is slow, so it is asked only when a name is in doubt."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

import tree_sitter_go
from tree_sitter import Language, Node, Parser

_FUNCTIONS = ("function_declaration", "method_declaration", "func_literal")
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

    def is_local(self, name: bytes, position: int) -> bool:
        """Whether a name, written at a position, would mean something that a function declares."""
        node = self._root.descendant_for_byte_range(position, position + 1)
        while node is not None and (parent := node.parent) is not None and parent != self._root:
            if name in _in_scope(parent, node):
                return True
            node = parent
        return False


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_go.language()))


def _in_scope(parent: Node, child: Node) -> Iterator[bytes]:
    """The names that one node's own parts declare for one of its children."""
    yield from _type_parameters(parent)
    if parent.type in _FUNCTIONS:
        if child.type == "block":
            for field in ("receiver", "parameters", "result"):
                yield from _declared_by(parent.child_by_field_name(field))
        return
    if (
        parent.type in ("type_case", "default_case")
        and parent.parent
        and child not in parent.children_by_field_name("type")
    ):
        yield from _names(parent.parent.child_by_field_name("alias"))
    for earlier in parent.named_children:
        if earlier.start_byte >= child.start_byte:
            break
        # The parameters of a function's type, which has no body, are in scope nowhere.
        if "parameter_list" not in (parent.type, earlier.type):
            yield from _declared_by(earlier)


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
