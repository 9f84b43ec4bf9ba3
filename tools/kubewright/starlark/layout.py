"""Lays a statement out in lines. Each kind of node has a method of its name, which writes it."""

from collections.abc import Callable, Sequence
from typing import Any

from kubewright.starlark import operators, strings, syntax
from kubewright.starlark.expressions import unbroken
from kubewright.starlark.loads import sorted_symbols
from kubewright.starlark.operators import ASSIGNMENT, CONDITIONAL, LOWEST, PRIMARY
from kubewright.starlark.page import Page
from kubewright.starlark.spacing import adjacent
from kubewright.starlark.syntax import Node

INDENT = 4

_BINDING: dict[type[Node], int] = {
    syntax.Assign: ASSIGNMENT,
    syntax.Lambda: operators.LAMBDA,
    syntax.Unary: operators.UNARY,
}
_ONE_LINE_IN_MODULES = ("bazel_dep", "use_extension", "use_repo")


def lay_out(statement: Node, kind: str) -> str:
    layout = _Layout(kind)
    layout.statement(statement)
    layout.new_line()
    return layout.text()


class _Layout(Page):
    def __init__(self, kind: str) -> None:
        super().__init__()
        self._kind = kind
        self._brackets = 0

    def statement(self, node: Node) -> None:
        after = node.after
        if isinstance(node, syntax.CommentBlock):
            after = node.before + after
            self.write(after[0])
            after = after[1:]
        else:
            self._node(node)
        for comment in after:
            self.new_line()
            self.write(comment)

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
        _WRITERS[type(node)](self, node)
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
        if node.closing or _commented(items):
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

    def _block(self, statements: list[Node]) -> None:
        self.write(":")
        self.margin += INDENT
        kind, self._kind = self._kind, "bzl"
        for index, node in enumerate(statements):
            self.new_line()
            if index and not adjacent(statements[index - 1], node, "bzl"):
                self.new_line()
            self.statement(node)
        self._kind = kind
        self.margin -= INDENT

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
            self._sequence("", node.items, [], not _commented(node.items))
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

    def _load(self, node: syntax.Load) -> None:
        module = syntax.String(node.module, "" if {'"', "\\"} & {*node.module} else f'"{node.module}"')
        module.before, module.suffix = node.module_before, node.module_suffix
        args = [module, *map(_symbol_argument, sorted_symbols(node))]
        self.write("load")
        self._sequence("()", args, node.closing, not (node.multiline or node.closing or _commented(args)))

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

    def _return(self, node: syntax.Return) -> None:
        self.write("return")
        if node.value:
            self._node(node.value, prefix=" ")

    def _def(self, node: syntax.Def) -> None:
        self.write(f"def {node.name}(")
        if unbroken(node.line, node.params, 0) and not any(param.before for param in node.params):
            self._row("", node.params, "")
        else:
            self._stack(node.params, [], ",", "", 2 * INDENT)
        self.write(")")
        if node.result:
            self._node(node.result, prefix=" -> ")
        if isinstance(docstring := node.body[0], syntax.String) and strings.is_triple(docstring.text):
            docstring.text = strings.reindent(docstring.text, self.margin + INDENT - node.body_column)
            docstring.value, node.body_column = strings.meaning(docstring.text), self.margin + INDENT
        self._block(node.body)

    def _for(self, node: syntax.For) -> None:
        self._node(node.names, prefix="for ")
        self._node(node.value, prefix=" in ")
        self._block(node.body)

    def _if(self, node: syntax.If) -> None:
        word = "if "
        while True:
            self._node(node.condition, prefix=word)
            self._block(node.body)
            if not node.otherwise:
                return
            for _ in range(2 if node.else_word.line - node.body[-1].end_line > 1 else 1):
                self.new_line()
            match node.otherwise:
                case [syntax.If(before=[], after=[]) as branch] if not node.else_word.suffix:
                    node, word = branch, "elif "
                case _:
                    break
        self.write("else")
        self.waiting += node.else_word.suffix
        self._block(node.otherwise)


def _commented(items: Sequence[Node]) -> bool:
    return any(item.before or item.suffix for item in items)


def _binding(node: Node) -> int:
    if isinstance(node, syntax.Binary):
        # Starlark has no `is`. buildifier reads it, and encloses it wherever it is an operand.
        return LOWEST if node.op.startswith("is") else operators.BINARY[node.op]
    return _BINDING.get(type(node), PRIMARY)


def _symbol_argument(symbol: syntax.Symbol) -> Node:
    name, original = syntax.Ident(symbol.local), syntax.String(symbol.original)
    renamed = symbol.local != symbol.original
    name.suffix, original.before = symbol.inner or ([], [])
    (name if renamed else original).before, original.suffix = symbol.before, symbol.suffix
    return syntax.Assign(name, "=", original) if renamed else original


_WRITERS: dict[type[Node], Callable[[_Layout, Any], None]] = {
    syntax.Assign: _Layout._operation,
    syntax.Binary: _Layout._operation,
    syntax.Call: _Layout._call,
    syntax.Clause: _Layout._clause,
    syntax.Comprehension: _Layout._comprehension,
    syntax.Conditional: _Layout._conditional,
    syntax.Def: _Layout._def,
    syntax.Dict: _Layout._collection,
    syntax.Dot: _Layout._dot,
    syntax.For: _Layout._for,
    syntax.Ident: _Layout._ident,
    syntax.If: _Layout._if,
    syntax.KeyValue: _Layout._key_value,
    syntax.Lambda: _Layout._lambda,
    syntax.List: _Layout._collection,
    syntax.Load: _Layout._load,
    syntax.Number: _Layout._number,
    syntax.Paren: _Layout._paren,
    syntax.Return: _Layout._return,
    syntax.Set: _Layout._collection,
    syntax.String: _Layout._string,
    syntax.Subscript: _Layout._subscript,
    syntax.Tuple: _Layout._tuple,
    syntax.Unary: _Layout._unary,
}
