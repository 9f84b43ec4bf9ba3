"""The grammar of expressions."""

from collections.abc import Callable, Sequence

from kubewright.starlark import operators, strings
from kubewright.starlark.cursor import AnyNode, Cursor
from kubewright.starlark.spacing import unbroken
from kubewright.starlark.syntax import (
    Assign,
    Binary,
    Bracketed,
    Call,
    Clause,
    Comprehension,
    Conditional,
    Dict,
    Dot,
    Ident,
    KeyValue,
    Lambda,
    List,
    Node,
    Number,
    Paren,
    Set,
    String,
    Subscript,
    Tuple,
    Unary,
)

MAX_NESTING = 100


class Expressions(Cursor):
    _nesting = 0

    def expressions(self, item: Callable[[], Node] | None = None) -> Node:
        """One expression, or several as a tuple without parentheses."""
        start, item = self.at, item or self.expression
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items[0] if len(items) == 1 else self.finish(Tuple(items, compact=True, bare=True), start)

    def expression(self, floor: int = operators.LOWEST) -> Node:
        """An expression whose operators all bind tighter than `floor`."""
        start = self.at
        if self.tokens[start][-1] == '"' and self.tokens[start + 1] == ",":
            # Most expressions are the strings of a list; this saves each of them four calls.
            return self.string()
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            self.refuse(f"expressions are nested deeper than the limit of {MAX_NESTING}")
        node = self._operand()
        while True:
            op = self.tokens[self.at]
            if op in ("not", "is") and (pair := f"{op} {self.tokens[self.at + 1]}") in operators.BINARY:
                op = pair
            if operators.BINARY.get(op, operators.LOWEST) > floor:
                self.at += 1 + (" " in op)
                right = self.expression(operators.BINARY[op])
                node = self.finish(Binary(node, op, right, node.end_line < right.line), start)
            elif floor < operators.CONDITIONAL and self.accept("if"):
                condition = self.expression(operators.CONDITIONAL)
                self.expect("else")
                node = self.finish(Conditional(node, condition, self.expression(operators.CONDITIONAL)), start)
            else:
                self._nesting -= 1
                return node

    def primary(self) -> Node:
        start = self.at
        node = self._atom()
        while (token := self.tokens[self.at]) in ("(", ".", "["):
            self.at += 1
            if token == "(":
                node = self._call(node)
            elif token == ".":
                node = Dot(node, self.name(), self.lines[self.at - 1] != node.end_line)
            else:
                node = self._subscript(node)
            self.finish(node, start)
        return node

    def string(self) -> String:
        token = self.tokens[self.at]
        if token[-1] not in "\"'":
            self.fail("a string")
        try:
            node = String(strings.meaning(token), token)
        except ValueError as error:
            self.refuse(f"{str(error).splitlines()[0]} is not a valid escape; write \\\\ for a backslash")
        self.at += 1
        return self.finish(node, self.at - 1)

    def items(self, item: Callable[[], AnyNode], closer: str, found: list[AnyNode]) -> list[AnyNode]:
        """Read on to a closing bracket and take it. Doubled commas, a common slip, count as one."""
        while True:
            separated = not found
            while self.tokens[self.at] == ",":
                self.at += 1
                separated = True
            if self.accept(closer):
                return found
            if not separated:
                self.fail(f'"," or "{closer}"')
            found.append(item())

    def parameter(self, typed: bool = True) -> Node:
        start = self.at
        if (star := self.tokens[start]) in ("*", "**"):
            self.at += 1
            lone = star == "*" and self.tokens[self.at] in (",", ")", ":")
            return self.finish(Unary(star, None if lone else self._parameter_name(typed)), start)
        name = self._parameter_name(typed)
        return self.assignment(name, "=", self.expression(), start) if self.accept("=") else name

    def assignment(self, left: Node, op: str, right: Node, start: int) -> Assign:
        return self.finish(Assign(left, op, right, left.end_line < right.line), start)

    def _parameter_name(self, typed: bool) -> Node:
        start = self.at
        name = self.finish(Ident(self.name()), start)
        if not typed or not self.accept(":"):
            return name
        del self.ending[start]
        return self.finish(KeyValue(name, self.expression()), start)

    def _operand(self) -> Node:
        start = self.at
        token = self.tokens[start]
        if token in ("not", "-", "+", "~"):
            self.at += 1
            return self.finish(Unary(token, self.expression(operators.UNARY)), start)
        if token == "lambda":
            self.at += 1
            params = self.items(lambda: self.parameter(typed=False), ":", [])
            return self.finish(Lambda(params, self.expression()), start)
        return self.primary()

    def _atom(self) -> Node:
        start = self.at
        token = self.tokens[start]
        if token[-1] in "\"'":
            return self.string()
        if token in ("[", "{", "("):
            self.at += 1
            return self.finish(self._display(token), start)
        if token.removeprefix(".")[:1].isdigit():
            self.at += 1
            return self.finish(Number(token), start)
        if not token.isidentifier():
            self.fail("a value")
        return self.finish(Ident(self.name()), start)

    def _display(self, opener: str) -> Bracketed:
        """What stands between brackets of any kind."""
        line, closer = self.lines[self.at - 1], {"[": "]", "{": "}", "(": ")"}[opener]
        first = None if self.tokens[self.at] == closer else self._entry() if opener == "{" else self.expression()
        if first and opener != "(" and self.tokens[self.at] == "for":
            return self._comprehension(first, line, closer)
        if opener == "{" and (first is None or isinstance(first, KeyValue)):
            entries = self.items(self._key_value, closer, [first] if first else [])
            return self._close(Dict(entries), entries, line)
        items = self.items(self.expression, closer, [first] if first else [])
        if opener != "(":
            return self._close(List(items) if opener == "[" else Set(items), items, line)
        if len(items) == 1 and self.tokens[self.at - 2] != ",":
            return self._close(Paren(items[0]), items, line)
        return self._close(Tuple(items, compact=self._is_compact(items, line)), items, line)

    def _entry(self) -> Node:
        start = self.at
        key = self.expression()
        return self.finish(KeyValue(key, self.expression()), start) if self.accept(":") else key

    def _key_value(self) -> KeyValue:
        entry = self._entry()
        return entry if isinstance(entry, KeyValue) else self.fail('":"')

    def _comprehension(self, body: Node, line: int, closer: str) -> Comprehension:
        if closer == "}" and not isinstance(body, KeyValue):
            self.fail('":"')
        clauses = []
        while (word := self.tokens[start := self.at]) in ("for", "if"):
            self.at += 1
            names = self.expressions(self.primary) if word == "for" else None
            if names:
                self.expect("in")
            clauses.append(self.finish(Clause(names, self.expression(operators.CONDITIONAL)), start))
        self.expect(closer)
        node = Comprehension(body, clauses, not unbroken(line, [body, *clauses], self.lines[self.at - 1]))
        self.starting[self.at - 1] = node.closing
        return node

    def _call(self, function: Node) -> Bracketed:
        line = self.lines[self.at - 1]
        args = self.items(self._argument, ")", [])
        return self._close(Call(function, args, compact=self._is_compact(args, line)), args, line)

    def _argument(self) -> Node:
        start = self.at
        if (star := self.tokens[start]) in ("*", "**"):
            self.at += 1
            return self.finish(Unary(star, self.expression()), start)
        if self.tokens[start + 1 : start + 2] != ["="]:
            return self.expression()
        key = self.finish(Ident(self.name()), start)
        self.at += 1
        return self.assignment(key, "=", self.expression(), start)

    def _subscript(self, value: Node) -> Subscript:
        parts = [None if self.tokens[self.at] == ":" else self.expressions()]
        while len(parts) < 3 and self.accept(":"):
            parts.append(None if self.tokens[self.at] in (":", "]") else self.expression())
        self.expect("]")
        return Subscript(value, parts)

    def _close(self, node: Bracketed, items: Sequence[Node], line: int) -> Bracketed:
        node.multiline = len(items) < 2 and not unbroken(line, items, self.lines[self.at - 1])
        self.starting[self.at - 1] = node.closing
        return node

    def _is_compact(self, items: list[Node], line: int) -> bool:
        return len(items) > 1 and all(map(_is_simple, items)) and unbroken(line, items, self.lines[self.at - 1])


def _is_simple(node: Node) -> bool:
    if isinstance(node, Unary):
        return isinstance(node.value, Ident | Number)
    return isinstance(node, Ident | Number | String) or (isinstance(node, List | Tuple | Dict) and not node.items)
