"""Reads users' YAML within limits, into nodes that know their place and whose scalars stay as they were typed.

libyaml does the parsing. Only the tree is built here, since the composers of PyYAML and ruamel.yaml have no limits: a
deeply nested file crashes them, and a few aliases stand for more nodes than any reader could visit.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from kubewright.repo.errors import UserError
from kubewright.repo.text import decode

MAX_BYTES = 1 << 20
MAX_DEPTH = 50
MAX_NODES = 100_000
"""Counted as if every alias were written out, as are the characters, which may come to four times MAX_BYTES."""

_AT = "\ue040"  # A private-use character that the parser takes for a letter, so every position stays as it is.
_ADVICE = {"\t": "indent with spaces, not tabs", "@": "put the value in quotes", "`": "remove the backticks"}
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_FLAGS = dict.fromkeys(("true", "yes", "y", "on"), True) | dict.fromkeys(("false", "no", "n", "off"), False)


class YamlError(UserError):
    """A file that is refused. It prints as `path:line: problem`."""

    def __init__(self, path: str, line: int, problem: str) -> None:
        super().__init__(f"{path}:{line}: {problem}" if line else f"{path}: {problem}")
        self.path, self.line, self.problem = path, line, problem


class Scalar(NamedTuple):
    """Text, even where YAML would see a number or a boolean."""

    text: str
    line: int
    """Counted from 1."""
    start: int
    """With `end`, the node's slice of the decoded text, which has no byte-order mark."""
    end: int
    plain: bool
    """Written without quotes, and not as a block of text."""

    @property
    def is_null(self) -> bool:
        return self.plain and self.text in _NULLS

    @property
    def flag(self) -> bool | None:
        """The boolean that Go's YAML library reads here, if it reads one."""
        return _FLAGS.get(self.text.lower()) if self.plain else None


class Sequence(NamedTuple):
    items: list[Node]
    line: int
    start: int
    end: int
    flow: bool
    """Written in brackets."""


class Mapping(NamedTuple):
    pairs: list[tuple[Scalar, Node]]
    """In the file's order, repeated keys included. Those that a `<<` key brings in come first."""
    line: int
    start: int
    end: int
    flow: bool

    def get(self, key: str) -> Node | None:
        """The last value that a key is given."""
        return next((value for name, value in reversed(self.pairs) if name.text == key), None)


Node = Scalar | Sequence | Mapping


def read(file: str, path: str, *, scale: int = 1) -> bytes:
    """Enough of a file on disk for `parse` to read it or to refuse its size. Messages call it `path`."""
    try:
        with open(file, "rb") as stream:
            return stream.read(scale * MAX_BYTES + 1)
    except OSError as error:
        raise YamlError(path, 0, f"the file cannot be read: {error.strerror}") from None


def parse(source: bytes | str, path: str, *, bare_at: bool = False, scale: int = 1) -> Node | None:
    """The one document in a file, or None if it holds nothing. An alias is the very node that it names."""
    documents = parse_all(source, path, bare_at=bare_at, scale=scale)
    if len(documents) > 1:
        raise YamlError(path, documents[1].line, "a second YAML document starts here; remove the `---` above it")
    return documents[0] if documents else None


def parse_all(source: bytes | str, path: str, *, bare_at: bool = False, scale: int = 1) -> list[Node]:
    """Each document that is not empty. With `bare_at`, `@login` needs no quotes, though YAML reserves the sign.

    `scale` multiplies the limits of size, for files that a program writes.
    """
    text = _text_of(source, path, scale * MAX_BYTES)
    if bare_at:
        text = text.replace("@", _AT)
    try:
        documents = _Composer(path, scale).documents(yaml.parse(text, yaml.CBaseLoader))
        return [node for node in documents if not (isinstance(node, Scalar) and node.is_null)]
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, path) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise YamlError(path, line, "this is not valid YAML: it holds a control character; remove that") from None
    except UnicodeDecodeError:
        raise YamlError(path, 0, "this is not valid YAML: a tag's %-escapes are not UTF-8; remove the tag") from None


def plain(node: Node | None) -> Any:
    """Dictionaries, lists and strings. Unquoted true, false, null and whole numbers are converted; keys never are."""
    if isinstance(node, Mapping):
        return {key.text: plain(value) for key, value in node.pairs}
    if isinstance(node, Sequence):
        return [plain(item) for item in node.items]
    if node is None or node.is_null:
        return None
    if node.plain and node.text.lower() in ("true", "false"):
        return node.flag
    digits = node.text.removeprefix("-")
    if node.plain and digits.isascii() and digits.isdigit() and len(digits) < 19 and str(int(node.text)) == node.text:
        return int(node.text)
    return node.text


def _text_of(source: bytes | str, path: str, limit: int) -> str:
    if len(source) > limit:
        raise YamlError(path, 0, f"the file is larger than the limit of {limit:,} bytes; make it smaller")
    data = source if isinstance(source, bytes) else source.encode(errors="surrogatepass")
    try:
        return decode(data, "")
    except UserError as error:
        _, line, problem = error.place()
        raise YamlError(path, line, problem) from None


def _syntax_error(error: yaml.MarkedYAMLError, text: str, path: str) -> YamlError:
    # What is left open shows only at the end of the file, far from its cause.
    marks: list[Any] = [mark for mark in (error.problem_mark, error.context_mark) if mark]
    cause = marks[-1] if marks[0].index >= len(text.rstrip()) else marks[0]
    line, found = cause.line + 1, text[cause.index : cause.index + 1]
    advice = _ADVICE.get(found, "check the indentation, quotes and brackets")
    if "\xa0" in "".join(text.split("\n")[max(line - 2, 0) : line]):
        advice = "replace the no-break spaces here or just above with ordinary ones"
    return YamlError(path, line, f"this is not valid YAML: {error.problem}; {advice}")


def _scalar(event: Any) -> Scalar:
    start, end = event.start_mark, event.end_mark
    return Scalar(event.value.replace(_AT, "@"), start.line + 1, start.index, end.index, not event.style)


class _Composer:
    """Builds nodes from the parser's events, counting them as it goes."""

    def __init__(self, path: str, scale: int) -> None:
        self._path, self._max_nodes, self._max_characters = path, scale * MAX_NODES, scale * 4 * MAX_BYTES
        self._anchors: dict[str, tuple[Node, int, int, int]] = {}
        self._nodes = self._characters = self._deepest = 0

    def documents(self, events: Iterator[Any]) -> list[Node]:
        return [self._node(next(events), events, 0) for event in events if type(event) is yaml.DocumentStartEvent]

    def _node(self, event: Any, events: Iterator[Any], depth: int) -> Node:
        line = event.start_mark.line + 1
        if type(event) is yaml.AliasEvent:
            if event.anchor not in self._anchors:
                raise YamlError(self._path, line, f'"*{event.anchor}" names no finished anchor; put text in quotes')
            node, nodes, characters, height = self._anchors[event.anchor]
            self._count(nodes, characters, depth + height, line)
            return node
        nodes, characters, deepest = self._nodes, self._characters, self._deepest
        self._deepest = depth
        if type(event) is yaml.ScalarEvent:
            self._count(1, len(event.value), depth, line)
            node = _scalar(event)
        else:
            self._count(1, 0, depth, line)
            node = self._collection(event, events, depth)
        if event.anchor:
            size = self._nodes - nodes, self._characters - characters, self._deepest - depth
            self._anchors[event.anchor] = (node, *size)
        self._deepest = max(self._deepest, deepest)
        return node

    def _collection(self, opening: Any, events: Iterator[Any], depth: int) -> Node:
        children = []
        while not isinstance(event := next(events), yaml.CollectionEndEvent):
            children.append(self._node(event, events, depth + 1))
        closing: Any = event
        place = opening.start_mark.line + 1, opening.start_mark.index, closing.end_mark.index, bool(opening.flow_style)
        if type(opening) is yaml.SequenceStartEvent:
            return Sequence(children, *place)
        return Mapping(self._pairs(children), *place)

    def _pairs(self, children: list[Node]) -> list[tuple[Scalar, Node]]:
        own: list[tuple[Scalar, Node]] = []
        merged: dict[str, tuple[Scalar, Node]] = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key, Scalar):
                raise YamlError(self._path, key.line, "a key must be text, not a list or a mapping; put it in quotes")
            if key.text != "<<" or not key.plain:
                own.append((key, value))
                continue
            for source in value.items if isinstance(value, Sequence) else [value]:
                if not isinstance(source, Mapping):
                    raise YamlError(self._path, key.line, "`<<` merges mappings only; name a mapping's anchor")
                for pair in source.pairs:
                    merged.setdefault(pair[0].text, pair)
        if not merged:
            return own
        overridden = {key.text for key, _ in own}
        return [pair for name, pair in merged.items() if name not in overridden] + own

    def _count(self, nodes: int, characters: int, depth: int, line: int) -> None:
        self._nodes += nodes
        self._characters += characters
        if depth > self._deepest:
            self._deepest = depth
        if depth > MAX_DEPTH:
            raise YamlError(self._path, line, f"values are nested more than {MAX_DEPTH} deep; flatten them")
        if self._nodes > self._max_nodes or self._characters > self._max_characters:
            limits = f"{self._max_nodes:,} values or {self._max_characters:,} characters"
            raise YamlError(self._path, line, f"the file expands to more than {limits}; use fewer values and aliases")
