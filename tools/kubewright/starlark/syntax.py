"""The nodes of a Starlark file. They are mutable, and any of them may be made by hand."""

from collections.abc import Iterator
from typing import NamedTuple


class Glob(NamedTuple):
    """`glob(["pattern"])`, as a plain value."""

    pattern: str


class Choice(NamedTuple):
    """`[...] + select({...}) + ...`, as a plain value. Each select also has a default case, which is empty."""

    always: list[str]
    selects: list[dict[str, list[str]]]


DEFAULT_CASE = "//conditions:default"

_KEYWORDS = "and break continue def elif else for if in is lambda load not or pass return"
KEYWORDS = frozenset(_KEYWORDS.split())

PlainValue = str | bool | list[str] | Glob | Choice


class Node:
    """A piece of syntax with its comments, each a whole `# ...` line. Lines count from 1; a hand-made node has 0."""

    __slots__ = ("after", "before", "end_line", "line", "suffix")
    FIELDS: tuple[str, ...] = ()
    """The attributes that hold a node, a list of nodes or None, in source order."""

    def __init__(self) -> None:
        self.line = self.end_line = 0
        self.before: list[str] = []
        self.suffix: list[str] = []
        self.after: list[str] = []

    def mentions(self, phrase: str) -> bool:
        """Whether one of this node's own comments holds a lower-case phrase, in any case."""
        if not (self.before or self.suffix or self.after):
            return False
        return any(phrase in comment.lower() for comment in (*self.before, *self.suffix, *self.after))


class Ident(Node):
    """A name, `True`, `False` and `None` included, or one of the statements `pass`, `break` and `continue`."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        Node.__init__(self)
        self.name = name


class Number(Node):
    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        Node.__init__(self)
        self.text = text


class String(Node):
    """`text` is the literal as it was written. It is printed for as long as it still means `value`."""

    __slots__ = ("text", "value")

    def __init__(self, value: str, text: str = "") -> None:
        Node.__init__(self)
        self.value, self.text = value, text


class Bracketed(Node):
    """`multiline` breaks the brackets open even around one item or none; `closing` are the comments after the items."""

    __slots__ = ("closing", "multiline")

    def __init__(self, multiline: bool = False) -> None:
        Node.__init__(self)
        self.multiline = multiline
        self.closing: list[str] = []


class List(Bracketed):
    __slots__ = FIELDS = ("items",)

    def __init__(self, items: list[Node], multiline: bool = False) -> None:
        Bracketed.__init__(self, multiline)
        self.items = items


class Set(Bracketed):
    __slots__ = FIELDS = ("items",)

    def __init__(self, items: list[Node], multiline: bool = False) -> None:
        Bracketed.__init__(self, multiline)
        self.items = items


class Tuple(Bracketed):
    """`compact` keeps several items on one line; a `bare` tuple has no parentheses."""

    FIELDS = ("items",)
    __slots__ = ("bare", "compact", "items")

    def __init__(self, items: list[Node], multiline: bool = False, compact: bool = False, bare: bool = False) -> None:
        Bracketed.__init__(self, multiline)
        self.items, self.compact, self.bare = items, compact, bare


class KeyValue(Node):
    __slots__ = FIELDS = ("key", "value")

    def __init__(self, key: Node, value: Node) -> None:
        Node.__init__(self)
        self.key, self.value = key, value


class Dict(Bracketed):
    __slots__ = FIELDS = ("items",)

    def __init__(self, items: list[KeyValue], multiline: bool = False) -> None:
        Bracketed.__init__(self, multiline)
        self.items = items


class Paren(Bracketed):
    __slots__ = FIELDS = ("value",)

    def __init__(self, value: Node, multiline: bool = False) -> None:
        Bracketed.__init__(self, multiline)
        self.value = value


class Call(Bracketed):
    """A keyword argument is an `Assign`; `*args` and `**kwargs` are `Unary`. `compact` keeps them on one line."""

    FIELDS = ("function", "args")
    __slots__ = ("args", "compact", "function")

    def __init__(self, function: Node, args: list[Node], multiline: bool = False, compact: bool = False) -> None:
        Bracketed.__init__(self, multiline)
        self.function, self.args, self.compact = function, args, compact

    @property
    def kind(self) -> str:
        """What is called, such as `go_library` or `native.genrule`; empty if that is not a dotted name."""
        names, node = [], self.function
        while isinstance(node, Dot):
            names.append(node.name)
            node = node.value
        return ".".join([node.name, *reversed(names)]) if isinstance(node, Ident) else ""

    def keyword(self, name: str) -> Node | None:
        """The value of a keyword argument."""
        return next((arg.right for arg in self.args if isinstance(arg, Assign) and arg.key == name), None)


class Assign(Node):
    """An assignment, a keyword argument or a parameter's default. `broken` puts the right side on the next line."""

    FIELDS = ("left", "right")
    __slots__ = ("broken", "left", "op", "right")

    def __init__(self, left: Node, op: str, right: Node, broken: bool = False) -> None:
        Node.__init__(self)
        self.left, self.op, self.right, self.broken = left, op, right, broken

    @property
    def key(self) -> str:
        """The name on the left; empty if something else stands there."""
        return self.left.name if isinstance(self.left, Ident) else ""


class Binary(Node):
    """`broken` ends the line after the operator."""

    FIELDS = ("left", "right")
    __slots__ = ("broken", "left", "op", "right")

    def __init__(self, left: Node, op: str, right: Node, broken: bool = False) -> None:
        Node.__init__(self)
        self.left, self.op, self.right, self.broken = left, op, right, broken


class Unary(Node):
    """The lone `*` of a parameter list has no value. `not` binds as tightly as `-` here, since it prints so."""

    FIELDS = ("value",)
    __slots__ = ("op", "value")

    def __init__(self, op: str, value: Node | None) -> None:
        Node.__init__(self)
        self.op, self.value = op, value


class Dot(Node):
    """`value.name`. `broken` starts a line with the dot."""

    FIELDS = ("value",)
    __slots__ = ("broken", "name", "value")

    def __init__(self, value: Node, name: str, broken: bool = False) -> None:
        Node.__init__(self)
        self.value, self.name, self.broken = value, name, broken


class Subscript(Node):
    """An index has one part; a slice has two or three, and None for each that is left out."""

    FIELDS = ("value", "parts")
    __slots__ = ("parts", "value")

    def __init__(self, value: Node, parts: list[Node | None]) -> None:
        Node.__init__(self)
        self.value, self.parts = value, parts


class Conditional(Node):
    FIELDS = ("value", "condition", "otherwise")
    __slots__ = ("condition", "otherwise", "value")

    def __init__(self, value: Node, condition: Node, otherwise: Node) -> None:
        Node.__init__(self)
        self.value, self.condition, self.otherwise = value, condition, otherwise


class Clause(Node):
    """A comprehension's `for names in value`, or without names its `if value`."""

    __slots__ = FIELDS = ("names", "value")

    def __init__(self, names: Node | None, value: Node) -> None:
        Node.__init__(self)
        self.names, self.value = names, value


class Comprehension(Bracketed):
    """It makes a dictionary if its body is a `KeyValue`, and otherwise a list."""

    __slots__ = FIELDS = ("body", "clauses")

    def __init__(self, body: Node, clauses: list[Clause], multiline: bool = False) -> None:
        Bracketed.__init__(self, multiline)
        self.body, self.clauses = body, clauses


class Lambda(Node):
    FIELDS = ("params", "body")
    __slots__ = ("body", "params")

    def __init__(self, params: list[Node], body: Node) -> None:
        Node.__init__(self)
        self.params, self.body = params, body


class Symbol(Node):
    """One name of a load: `"original"`, or `local = "original"`.

    `inner` are the comments between the two: those that end the first name's line, and the lines above the second.
    """

    __slots__ = ("inner", "local", "original")

    def __init__(self, local: str, original: str = "") -> None:
        Node.__init__(self)
        self.local, self.original = local, original or local
        self.inner: tuple[list[str], list[str]] | None = None


class Load(Bracketed):
    """`module_before` and `module_suffix` are the comments on the first argument."""

    FIELDS = ("symbols",)
    __slots__ = ("module", "module_before", "module_suffix", "symbols")

    def __init__(self, module: str, symbols: list[Symbol], multiline: bool = False) -> None:
        Bracketed.__init__(self, multiline)
        self.module, self.symbols = module, symbols
        self.module_before: list[str] = []
        self.module_suffix: list[str] = []


class PlainCall(Node):
    """A top-level call of keyword arguments with plain values, printed one to a line. `expand` gives its `Call`."""

    __slots__ = ("attrs", "kind", "multiline")

    def __init__(self, kind: str, attrs: dict[str, PlainValue], multiline: bool = True) -> None:
        """Without `multiline`, a lone argument stays on the call's line."""
        Node.__init__(self)
        self.kind, self.attrs, self.multiline = kind, attrs, multiline


class CommentBlock(Node):
    """Comment lines that stand apart from any statement. They are its `after`."""

    __slots__ = ()

    def __init__(self, lines: list[str]) -> None:
        Node.__init__(self)
        self.after = lines


class Return(Node):
    __slots__ = FIELDS = ("value",)

    def __init__(self, value: Node | None) -> None:
        Node.__init__(self)
        self.value = value


class Def(Node):
    """A typed parameter is a `KeyValue`. `body_column` is where the body stood, which its docstring's lines follow."""

    FIELDS = ("params", "result", "body")
    __slots__ = ("body", "body_column", "name", "params", "result")

    def __init__(self, name: str, params: list[Node], body: list[Node], result: Node | None = None) -> None:
        Node.__init__(self)
        self.name, self.params, self.body, self.result = name, params, body, result
        self.body_column = 4


class For(Node):
    FIELDS = ("names", "value", "body")
    __slots__ = ("body", "names", "value")

    def __init__(self, names: Node, value: Node, body: list[Node]) -> None:
        Node.__init__(self)
        self.names, self.value, self.body = names, value, body


class If(Node):
    """An `elif` is an `If` alone in `otherwise`. `else_word` stands for the keyword, with its line and comment."""

    FIELDS = ("condition", "body", "otherwise")
    __slots__ = ("body", "condition", "else_word", "otherwise")

    def __init__(self, condition: Node, body: list[Node], otherwise: list[Node]) -> None:
        Node.__init__(self)
        self.condition, self.body, self.otherwise = condition, body, otherwise
        self.else_word = Node()


class File(Node):
    """`kind` is "build", "workspace", "module", or "bzl" for any other Starlark."""

    FIELDS = ("statements",)
    __slots__ = ("kind", "path", "statements")

    def __init__(self, path: str, kind: str, statements: list[Node]) -> None:
        Node.__init__(self)
        self.path, self.kind, self.statements = path, kind, statements


def children(node: Node) -> list[Node]:
    """The nodes directly inside a node, in source order."""
    found: list[Node] = []
    for field in node.FIELDS:
        value = getattr(node, field)
        if type(value) is list:
            found += filter(None, value)
        elif value:
            found.append(value)
    return found


def walk(node: Node) -> Iterator[Node]:
    """A node and all inside it, parents first, in source order. A `PlainCall` has no nodes inside."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        if node.FIELDS:
            pending += reversed(children(node))
