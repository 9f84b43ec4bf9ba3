"""A BUILD, WORKSPACE or macro file, seen as its rules, loads and directives."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from kubewright.buildfiles.model.rule import Rule
from kubewright.repo.text import decode
from kubewright.starlark.parser import parse
from kubewright.starlark.printer import format_file
from kubewright.starlark.syntax import Call, File, Load, Node, PlainCall

_DIRECTIVE = re.compile(r"#\s*gazelle:(\w+)(.*)")


class Directive(NamedTuple):
    """A `# gazelle:key value` comment."""

    key: str
    value: str
    path: str
    line: int


class BuildFile:
    """Edit it through its rules and methods; `format` gives the result."""

    __slots__ = ("content", "directives", "kind", "loads", "path", "rules", "statements")

    def __init__(self, path: str, content: bytes | None, kind: str = "build") -> None:
        """`content` is None for a file that does not exist yet."""
        self.path, self.content, self.kind = path, content, kind
        self.statements: list[Node | Rule] = []
        self.rules: list[Rule] = []
        self.loads: list[Load] = []
        self.directives: list[Directive] = []
        if content:
            text = decode(content, path)
            nodes = parse(text, path, compound=True).statements
            self.adopt(nodes)
            if "gazelle:" in text:
                self.directives = find_directives(nodes, path, text)

    def adopt(self, nodes: Iterable[Node]) -> None:
        """Append parsed statements."""
        for node in nodes:
            if type(node) is PlainCall or (type(node) is Call and node.kind):
                rule = Rule.of(node)
                self.rules.append(rule)
                self.statements.append(rule)
            else:
                if type(node) is Load:
                    self.loads.append(node)
                self.statements.append(node)

    def insert(self, statement: Rule | Load, position: int | None = None) -> None:
        """Add a rule or a load, by default at the end."""
        if isinstance(statement, Rule):
            self.rules.append(statement)
        else:
            self.loads.append(statement)
        self.statements.insert(len(self.statements) if position is None else position, statement)

    def delete(self, statement: Rule | Load) -> None:
        if statement in self.statements:
            self.statements.remove(statement)
            if isinstance(statement, Rule):
                self.rules.remove(statement)
            else:
                self.loads.remove(statement)

    def nodes(self, *, plain: bool = True) -> list[Node]:
        return [item.statement(plain) if isinstance(item, Rule) else item for item in self.statements]

    def format(self) -> bytes:
        """The file as buildifier would print it. A file that has Windows line ends throughout keeps them."""
        data = format_file(File(self.path, self.kind, self.nodes())).encode(errors="surrogateescape")
        if self.content and b"\r" in self.content and self.content.count(b"\r\n") == self.content.count(b"\n") > 0:
            return data.replace(b"\n", b"\r\n")
        return data


def find_directives(statements: Iterable[Node], path: str, text: str) -> list[Directive]:
    """The directives in the comments around statements. Comments have no lines, so `text` is searched for them."""
    directives = []
    position, line = 0, 1
    for statement in statements:
        for comment in statement.before + statement.after:
            if match := _DIRECTIVE.match(comment):
                found = max(text.find(comment, position), position)
                line += text.count("\n", position, found)
                position = found + 1
                directives.append(Directive(match[1], match[2].strip(), path, line))
    return directives
