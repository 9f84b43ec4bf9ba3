"""Evaluates Starlark. What it cannot follow is an OpaqueError, never a guess."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

from kubewright.index.loading import operations
from kubewright.index.loading.budget import Budget
from kubewright.index.loading.values import Builtin, Function, OpaqueError, Scope
from kubewright.starlark import syntax
from kubewright.starlark.syntax import Node

# How Python refuses what Starlark refuses too, such as adding a list to a string or calling a function within itself.
_MISTAKES = (ArithmeticError, AttributeError, LookupError, RuntimeError, StopIteration, TypeError, ValueError)

Jump = tuple[str, Any]
"""`return` with its value, `break` or `continue`."""


class Interpreter(ABC):
    """A subclass says what undefined names mean, and what calling a rule or a foreign value does."""

    def __init__(self) -> None:
        self.budget = Budget()
        self.path = ""
        """The file of the call being made."""

    @abstractmethod
    def undefined(self, name: str, path: str) -> Any: ...

    @abstractmethod
    def call_other(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any: ...

    def run(self, statements: list[Node], scope: Scope) -> Jump | None:
        for node in statements:
            try:
                if jump := self._statement(node, scope):
                    return jump
            except (OpaqueError, *_MISTAKES) as cause:
                error = cause if isinstance(cause, OpaqueError) else OpaqueError(f"this cannot be evaluated: {cause}")
                error.place = error.place or f"{scope.path}:{node.line}"
                raise error from None
        return None

    def call(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if isinstance(function, Builtin):
            return function.run(*args, **kwargs)
        if not isinstance(function, Function):
            return self.call_other(function, args, kwargs)
        scope = Scope(_bind(function, args, kwargs), function.scope, function.scope.path)
        if isinstance(function.node, syntax.Lambda):
            return self._value(function.node.body, scope)
        jump = self.run(function.node.body, scope)
        return jump[1] if jump else None

    def _statement(self, node: Node, scope: Scope) -> Jump | None:
        self.budget.spend(1)
        match node:
            case syntax.PlainCall():
                self.path = scope.path
                self.call(self._look_up(node.kind, scope), [], node.attrs)
            case syntax.Assign():
                self._assign(node.left, self._assigned_value(node, scope), scope)
            case syntax.Def():
                scope.names[node.name] = self._function(node, scope)
            case syntax.If():
                return self.run(node.body if self._value(node.condition, scope) else node.otherwise, scope)
            case syntax.For():
                for item in list(self._value(node.value, scope)):
                    self._assign(node.names, item, scope)
                    if (jump := self.run(node.body, scope)) and jump[0] != "continue":
                        return jump if jump[0] == "return" else None
            case syntax.Return():
                return "return", self._value(node.value, scope)
            case syntax.Ident(name="break" | "continue"):
                return node.name, None
            case syntax.CommentBlock() | syntax.Ident():
                pass
            case _:
                self._value(node, scope)
        return None

    def _assigned_value(self, node: syntax.Assign, scope: Scope) -> Any:
        if node.op == "=":
            return self._value(node.right, scope)
        old, change = self._value(node.left, scope), self._value(node.right, scope)
        if (node.op, type(old), type(change)) not in (("+=", list, list), ("|=", dict, dict)):
            return operations.binary(self.budget, node.op[:-1], old, change)
        self.budget.spend(len(change))
        (old.extend if node.op == "+=" else old.update)(change)
        return old

    def _assign(self, target: Node, value: Any, scope: Scope) -> None:
        match target:
            case syntax.Ident():
                scope.names[target.name] = value
            case syntax.Paren():
                self._assign(target.value, value, scope)
            case syntax.Tuple() | syntax.List():
                for part, item in zip(target.items, value, strict=True):
                    self._assign(part, item, scope)
            case syntax.Subscript(parts=[key]):
                self._value(target.value, scope)[self._key(key, scope)] = value
            case _:
                raise OpaqueError("nothing can be assigned to this")

    def _look_up(self, name: str, scope: Scope) -> Any:
        level: Scope | None = scope
        while level:
            if name in level.names:
                return level.names[name]
            level = level.outer
        return self.undefined(name, scope.path)

    def _value(self, node: Node | None, scope: Scope) -> Any:
        self.budget.spend(1)
        match node:
            case syntax.String():
                return node.value
            case syntax.Ident():
                return self._look_up(node.name, scope)
            case syntax.List():
                return [self._value(item, scope) for item in node.items]
            case syntax.Call():
                return self._call(node, scope)
            case syntax.Dot():
                return operations.attribute(self.budget, self._value(node.value, scope), node.name)
            case syntax.Binary():
                return self._binary(node, scope)
            case syntax.Dict():
                return {self._key(item.key, scope): self._value(item.value, scope) for item in node.items}
            case syntax.Tuple():
                return tuple(self._value(item, scope) for item in node.items)
            case syntax.Paren():
                return self._value(node.value, scope)
            case syntax.Number():
                return float(node.text) if "." in node.text else int(node.text, 0)
            case syntax.Unary(op="not"):
                return not self._value(node.value, scope)
            case syntax.Unary(op="-"):
                return -self._value(node.value, scope)
            case syntax.Conditional():
                return self._value(self._chosen(node, scope) or node.otherwise, scope)
            case syntax.Subscript():
                return self._subscript(node, scope)
            case syntax.Comprehension():
                return self._comprehension(node, scope)
            case syntax.Lambda():
                return self._function(node, scope)
            case None:
                return None
        raise OpaqueError("this is not an expression that can be followed here")

    def _key(self, node: Node | None, scope: Scope) -> Any:
        key = self._value(node, scope)
        self.budget.weigh(key)
        return key

    def _call(self, node: syntax.Call, scope: Scope) -> Any:
        function = self._value(node.function, scope)
        args: list[Any] = []
        kwargs: dict[str, Any] = {}
        for arg in node.args:
            if isinstance(arg, syntax.Assign):
                kwargs[arg.key] = self._value(arg.right, scope)
            elif isinstance(arg, syntax.Unary) and arg.op in ("*", "**"):
                spread = self._value(arg.value, scope)
                self.budget.spend(len(spread))
                add: Callable[[Any], None] = args.extend if arg.op == "*" else kwargs.update
                add(spread)
            else:
                args.append(self._value(arg, scope))
        self.path = scope.path
        return self.call(function, args, kwargs)

    def _binary(self, node: syntax.Binary, scope: Scope) -> Any:
        if node.op in ("and", "or"):
            left = self._value(node.left, scope)
            return left if bool(left) == (node.op == "or") else self._value(node.right, scope)
        if negated := _without_leading_not(node):
            return not self._value(negated, scope)
        return operations.binary(self.budget, node.op, self._value(node.left, scope), self._value(node.right, scope))

    def _chosen(self, node: syntax.Conditional, scope: Scope) -> Node | None:
        """The value of the first condition that holds. A chain of conditionals is nested to the left in the tree."""
        value = node.value
        if isinstance(value, syntax.Conditional):
            if earlier := self._chosen(value, scope):
                return earlier
            value = value.otherwise
        return value if self._value(node.condition, scope) else None

    def _subscript(self, node: syntax.Subscript, scope: Scope) -> Any:
        value, parts = self._value(node.value, scope), [self._key(part, scope) for part in node.parts]
        if len(parts) == 1:
            return value[parts[0]]
        self.budget.weigh(value)
        return value[slice(*parts)]

    def _comprehension(self, node: syntax.Comprehension, scope: Scope) -> Any:
        inner, body = Scope({}, scope, scope.path), node.body
        rounds = self._rounds(node.clauses, inner)
        if isinstance(body, syntax.KeyValue):
            return {self._key(body.key, inner): self._value(body.value, inner) for _ in rounds}
        return [self._value(body, inner) for _ in rounds]

    def _rounds(self, clauses: list[syntax.Clause], scope: Scope) -> Iterator[None]:
        """Pauses once for each binding of the names that passes the conditions."""
        if not clauses:
            yield None
            return
        value = self._value(clauses[0].value, scope)
        if clauses[0].names:
            for item in list(value):
                self._assign(clauses[0].names, item, scope)
                yield from self._rounds(clauses[1:], scope)
        elif value:
            yield from self._rounds(clauses[1:], scope)

    def _function(self, node: syntax.Def | syntax.Lambda, scope: Scope) -> Function:
        optional = [param for param in node.params if isinstance(param, syntax.Assign)]
        return Function(node, {_name_of(param): self._value(param.right, scope) for param in optional}, scope)


def _without_leading_not(node: Node) -> Node | None:
    """`a in b`, given the tree of `not a in b`, in which `not` holds only `a`."""
    if isinstance(node, syntax.Binary):
        left = _without_leading_not(node.left)
        return left and syntax.Binary(left, node.op, node.right)
    return node.value if isinstance(node, syntax.Unary) and node.op == "not" else None


def _name_of(param: Node) -> str:
    return next((node.name for node in syntax.walk(param) if isinstance(node, syntax.Ident)), "")


def _bind(function: Function, args: list[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    """A call's arguments by the names of the parameters."""
    names: dict[str, Any] = {}
    args, kwargs = args[:], dict(kwargs)
    for param in function.node.params:
        name = _name_of(param)
        if isinstance(param, syntax.Unary) and param.op == "*":
            names[name], args = tuple(args), []
        elif isinstance(param, syntax.Unary):
            names[name], kwargs = kwargs, {}
        elif args or name in kwargs or name in function.defaults:
            names[name] = args.pop(0) if args else kwargs.pop(name) if name in kwargs else function.defaults[name]
        else:
            raise OpaqueError(f'the argument "{name}" is missing')
    if args or kwargs:
        raise OpaqueError("this call has arguments that the function does not take")
    return names
