"""A position in a logical line, and the record of which node each comment will belong to."""

from typing import NoReturn, TypeVar

from kubewright.starlark.errors import StarlarkError
from kubewright.starlark.syntax import KEYWORDS, Node
from kubewright.starlark.tokens import END, Line

AnyNode = TypeVar("AnyNode", bound=Node)


class Cursor:
    def __init__(self, line: Line, path: str) -> None:
        self.tokens, self.lines, self.comments, self.path = line.tokens, line.lines, line.comments, path
        self.at = 0
        # By token, the comment lists of the outermost node that starts or ends there. Outer nodes finish later.
        self.starting: dict[int, list[str]] = {}
        self.ending: dict[int, list[str]] = {}

    def accept(self, token: str) -> bool:
        if self.tokens[self.at] != token:
            return False
        self.at += 1
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            self.fail("the end of the line" if token == END else f'"{token}"')

    def name(self) -> str:
        token = self.tokens[self.at]
        if not token.isidentifier() or token in KEYWORDS:
            self.fail("a name")
        self.at += 1
        return token

    def fail(self, wanted: str) -> NoReturn:
        token = self.tokens[self.at]
        shown = token.partition("\n")[0][:40]
        found = "the end of the line" if token == END else shown if token[-1] in "\"'" else f'"{shown}"'
        self.refuse(f"expected {wanted}, but found {found}")

    def refuse(self, problem: str) -> NoReturn:
        raise StarlarkError(self.path, self.lines[self.at], problem)

    def finish(self, node: AnyNode, start: int) -> AnyNode:
        """Note that a node spans the tokens from `start` to the last one taken."""
        last = self.at - 1
        node.line = self.lines[start]
        node.end_line = self.lines[last] + self.tokens[last].count("\n")
        self.starting[start] = node.before
        self.ending[last] = node.suffix
        return node

    def place_comments(self, previous: list[str]) -> list[str]:
        """Give each comment to the node after it or, if it ends a line, to the one before, which may be `previous`.

        Returns the comments that no node of this line follows.
        """
        strays: list[str] = []
        ahead, behind, suffix = 0, 0, previous
        for position, text, is_suffix in self.comments:
            if is_suffix:
                for index in range(behind, position):
                    suffix = self.ending.get(index, suffix)
                behind = position
                suffix.append(text)
            else:
                ahead = max(ahead, position)
                while ahead < len(self.tokens) and ahead not in self.starting:
                    ahead += 1
                self.starting.get(ahead, strays).append(text)
        return strays
