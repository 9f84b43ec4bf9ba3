"""Lays an expression out in lines. Each kind of node has a method of its name, which writes it."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from kubewright.starlark import operators, strings, syntax
from kubewright.starlark.operators import ASSIGNMENT, CONDITIONAL, LOWEST, PRIMARY
from kubewright.starlark.page import Page
from kubewright.starlark.spacing import unbroken
from kubewright.starlark.syntax import Node

INDENT = 4

Writers = dict[type[Node], Callable[[Any, Any], None]]

_BINDING: dict[type[Node], int] = {
    syntax.Assign: ASSIGNMENT,
    syntax.Lambda: operators.LAMBDA,
    syntax.Unary: operators.UNARY,
}
_ONE_LINE_IN_MODULES = ("bazel_dep", "use_extension", "use_repo")


class ExpressionLayout(Page):
    def __init__(self, kind: str) -> None:
        super().__init__()
        self._kind = kind
        self._brackets = 0

    def _node(self, node: Node, context: int = LOWEST, prefix: str = "") -> None:
        """Write a node after a prefix, in parentheses if it binds less tightly than its context."""
        if prefix:
            self.write(prefix)
        if node.before:
            self.comment_lines(node.before)
        enclosed = context > LOWEST and _binding(node) < context
        if enclosed:
            self.write("(")
            self._brackets += 1
        self._WRITERS[type(node)](self, node)
        if enclosed:
            self._brackets -= 1
            self.write(")")
        self.waiting += node.suffix

    def _break(self) -> None:
        if self._brackets:
            self.new_line()
        else:
            self.write(" \\\n" + " " * self.margin)

    def _fits(self, node: syntax.Bracketed, items: Sequence[Node], opening_line: int, compact: bool = False) -> bool:
        """Whether items go on one line. BUILD files have one style for that; code keeps its author's."""
        if node.closing or commented(items):
            return False
        if self._kind != "bzl":
            return not node.multiline and (compact or len(items) < 2)
        return unbroken(opening_line, items, node.end_line) if opening_line else not node.multiline

    def _row(self, opener: str, items: Sequence[Node], closer: str) -> None:
        self.write(opener)
        self._brackets += 1
        for index, item in enumerate(items):
            self._node(item, prefix=", " if index else "")
        self._brackets -= 1
        self.write(closer)

    def _stack(self, items: Sequence[Node], closing: list[str], separator: str, last: str, indent: int) -> None:
        """Write items one to a line, and leave the last line open."""
        self._brackets += 1
        self.margin += indent
        if items and separator and self.waiting:
            # Comments that have not found their line's end yet get a line of their own, above the first item.
            self.write("\n" + " " * (self.margin - 2))
        for count, item in enumerate(items, 1):
            self.new_line()
            self._node(item)
            self.write(separator if count < len(items) else last)
        for comment in closing:
            self.new_line()
            self.write(comment)
        self.margin -= indent
        self._brackets -= 1

    def _sequence(self, brackets: str, items: Sequence[Node], closing: list[str], fits: bool, last: str = ",") -> None:
        if fits:
            self._row(brackets[:1], items, brackets[1:])
        else:
            self.write(brackets[:1])
            self._stack(items, closing, ",", last, INDENT)
            self.new_line()
            self.write(brackets[-1:])

    def _ident(self, node: syntax.Ident) -> None:
        self.write(node.name)

    def _number(self, node: syntax.Number) -> None:
        text = node.text
        if text[0] == "0" and text[1:2].isdigit():
            text = "0o" + text[1:]
        if "." in text:
            digits, mark, exponent = text.partition("e" if "e" in text else "E")
            text = "0" * (text[0] == ".") + digits + (mark and "e" + (exponent.lstrip("0+") or "0"))
        self.write(text)

    def _string(self, node: syntax.String) -> None:
        self.write(strings.respell(node.text, node.value))

    def _collection(self, node: syntax.List | syntax.Set | syntax.Dict) -> None:
        brackets = "[]" if isinstance(node, syntax.List) else "{}"
        self._sequence(brackets, node.items, node.closing, self._fits(node, node.items, node.line))

    def _tuple(self, node: syntax.Tuple) -> None:
        if node.bare:
            # buildifier puts a comma after the last item too, and then neither it nor Bazel can read the file.
            self._sequence("", node.items, [], not commented(node.items), last="")
        else:
            fits = self._fits(node, node.items, node.line, node.compact)
            self._sequence("(,)" if len(node.items) == 1 else "()", node.items, node.closing, fits)

    def _paren(self, node: syntax.Paren) -> None:
        self._sequence("()", [node.value], node.closing, self._fits(node, [node.value], node.line), last="")

    def _call(self, node: syntax.Call) -> None:
        self._node(node.function, PRIMARY)
        args, compact = node.args, node.compact
        if self._kind == "module" and node.kind in _ONE_LINE_IN_MODULES:
            compact = node.line == node.end_line
        fits = self._fits(node, args, node.function.end_line, compact) if args else not node.closing
        starred = args and isinstance(args[-1], syntax.Unary) and args[-1].op[0] == "*"
        self._sequence("()", args, node.closing, fits, last="" if starred else ",")

    def _comprehension(self, node: syntax.Comprehension) -> None:
        opener, closer = "{}" if isinstance(node.body, syntax.KeyValue) else "[]"
        self.write(opener)
        if node.multiline or node.closing:
            self._stack([node.body, *node.clauses], node.closing, "", "", INDENT)
            self.new_line()
        else:
            self._brackets += 1
            self._node(node.body)
            for clause in node.clauses:
                self._node(clause, prefix=" ")
            self._brackets -= 1
        self.write(closer)

    def _clause(self, node: syntax.Clause) -> None:
        if node.names:
            self._node(node.names, prefix="for ")
        self._node(node.value, prefix=" in " if node.names else "if ")

    def _key_value(self, node: syntax.KeyValue) -> None:
        self._node(node.key)
        self._node(node.value, prefix=": ")

    def _operation(self, node: syntax.Assign | syntax.Binary) -> None:
        binding, margin = _binding(node), self.margin
        if node.broken:
            self.margin = self.column() + INDENT * isinstance(node, syntax.Assign)
        self._node(node.left, binding)
        self.write(f" {node.op}")
        if node.broken:
            self._break()
        self._node(node.right, binding + 1, "" if node.broken else " ")
        self.margin = margin

    def _unary(self, node: syntax.Unary) -> None:
        self.write("not " if node.op == "not" else node.op)
        if node.value:
            self._node(node.value, PRIMARY)

    def _dot(self, node: syntax.Dot) -> None:
        self._node(node.value, PRIMARY)
        if node.broken:
            self.margin += INDENT
            self._break()
            self.margin -= INDENT
        self.write(f".{node.name}")

    def _subscript(self, node: syntax.Subscript) -> None:
        self._node(node.value, PRIMARY)
        for index, part in enumerate(node.parts):
            self.write(":" if index else "[")
            if part:
                self._node(part)
        self.write("]")

    def _conditional(self, node: syntax.Conditional) -> None:
        self._node(node.value, CONDITIONAL)
        self._node(node.condition, CONDITIONAL, " if ")
        self._node(node.otherwise, CONDITIONAL, " else ")

    def _lambda(self, node: syntax.Lambda) -> None:
        self.write("lambda")
        for index, param in enumerate(node.params):
            self._node(param, prefix=", " if index else " ")
        self._node(node.body, prefix=": ")

    _WRITERS: ClassVar[Writers] = {
        syntax.Assign: _operation,
        syntax.Binary: _operation,
        syntax.Call: _call,
        syntax.Clause: _clause,
        syntax.Comprehension: _comprehension,
        syntax.Conditional: _conditional,
        syntax.Dict: _collection,
        syntax.Dot: _dot,
        syntax.Ident: _ident,
        syntax.KeyValue: _key_value,
        syntax.Lambda: _lambda,
        syntax.List: _collection,
        syntax.Number: _number,
        syntax.Paren: _paren,
        syntax.Set: _collection,
        syntax.String: _string,
        syntax.Subscript: _subscript,
        syntax.Tuple: _tuple,
        syntax.Unary: _unary,
    }


def commented(items: Sequence[Node]) -> bool:
    return any(item.before or item.suffix for item in items)


def _binding(node: Node) -> int:
    if isinstance(node, syntax.Binary):
        # Starlark has no `is`. buildifier reads it, and encloses it wherever it is an operand.
        return LOWEST if node.op.startswith("is") else operators.BINARY[node.op]
    return _BINDING.get(type(node), PRIMARY)
