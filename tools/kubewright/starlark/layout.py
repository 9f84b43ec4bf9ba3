"""Lays a statement out in lines, with its comments and the blocks inside it."""

from typing import ClassVar

from kubewright.starlark import strings, syntax
from kubewright.starlark.expression_layout import INDENT, ExpressionLayout, Writers, commented
from kubewright.starlark.loads import sorted_symbols
from kubewright.starlark.spacing import adjacent, unbroken
from kubewright.starlark.syntax import Node


def lay_out(statement: Node, kind: str) -> str:
    layout = _Layout(kind)
    layout.statement(statement)
    layout.new_line()
    return layout.text()


class _Layout(ExpressionLayout):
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

    def _load(self, node: syntax.Load) -> None:
        module = syntax.String(node.module, "" if {'"', "\\"} & {*node.module} else f'"{node.module}"')
        module.before, module.suffix = node.module_before, node.module_suffix
        args = [module, *map(_symbol_argument, sorted_symbols(node))]
        self.write("load")
        self._sequence("()", args, node.closing, not (node.multiline or node.closing or commented(args)))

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

    _WRITERS: ClassVar[Writers] = ExpressionLayout._WRITERS | {
        syntax.Def: _def,
        syntax.For: _for,
        syntax.If: _if,
        syntax.Load: _load,
        syntax.Return: _return,
    }


def _symbol_argument(symbol: syntax.Symbol) -> Node:
    name, original = syntax.Ident(symbol.local), syntax.String(symbol.original)
    renamed = symbol.local != symbol.original
    name.suffix, original.before = symbol.inner or ([], [])
    (name if renamed else original).before, original.suffix = symbol.before, symbol.suffix
    return syntax.Assign(name, "=", original) if renamed else original
