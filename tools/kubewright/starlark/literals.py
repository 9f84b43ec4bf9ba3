"""Makes the nodes that spell a Python value or a plain call."""

from functools import reduce

from kubewright.starlark.syntax import (
    DEFAULT_CASE,
    Assign,
    Binary,
    Call,
    Choice,
    Dict,
    Glob,
    Ident,
    KeyValue,
    List,
    Node,
    Number,
    PlainCall,
    String,
    Tuple,
    walk,
)


def lift(value: object) -> Node:
    """The node for a string, number, boolean, None, list, tuple or dictionary. Nodes among them stay as they are."""
    if isinstance(value, str):
        return String(value)
    if isinstance(value, list):
        return List([lift(item) for item in value])
    if isinstance(value, Node):
        return value
    if isinstance(value, bool) or value is None:
        return Ident(str(value))
    if isinstance(value, int | float):
        return Number(str(value))
    if isinstance(value, Glob):
        return Call(Ident("glob"), [lift([value.pattern])])
    if isinstance(value, Choice):
        return _lift_choice(value)
    if isinstance(value, tuple):
        return Tuple([lift(item) for item in value])
    if isinstance(value, dict):
        return Dict([KeyValue(lift(key), lift(item)) for key, item in value.items()], multiline=bool(value))
    raise TypeError(f"Starlark has no literal for {value!r}")


def _lift_choice(choice: Choice) -> Node:
    terms: list[Node] = [List([*map(String, choice.always)], multiline=True)] if choice.always else []
    for cases in choice.selects:
        items = [KeyValue(String(key), List([*map(String, texts)], multiline=True)) for key, texts in cases.items()]
        terms.append(Call(Ident("select"), [Dict([*items, KeyValue(String(DEFAULT_CASE), List([]))], multiline=True)]))
    return reduce(lambda left, right: Binary(left, "+", right), terms)


def expand(plain: PlainCall) -> Call:
    """The general form of a plain call, which prints the same. Every node in it has the call's line."""
    args: list[Node] = [Assign(Ident(key), "=", lift(value)) for key, value in plain.attrs.items()]
    call = Call(Ident(plain.kind), args, multiline=plain.multiline)
    for node in walk(call):
        node.line = node.end_line = plain.line
    call.before, call.suffix, call.after = plain.before[:], plain.suffix[:], plain.after[:]
    return call
