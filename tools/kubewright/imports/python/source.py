"""A Python file's import statements, and their places in its bytes."""

import ast
import tokenize
import warnings
from itertools import accumulate

from kubewright.index.python_source import scan
from kubewright.repo.errors import UserError

_MAX_STATEMENT_LINES = 1000


class Source:
    def __init__(self, data: bytes, path: str) -> None:
        self.data, self.path = data, path
        self.newline = b"\r\n" if b"\r\n" in data else b"\n"
        self._lines = data.splitlines(keepends=True)
        self._starts = [0, *accumulate(map(len, self._lines))]
        self.tree = _parsed(data)
        self._encoding = tokenize.detect_encoding(iter(self._lines).__next__)[0] if self.tree else "utf-8"
        # Syntax older or newer than this interpreter's is no obstacle to reading the imports alone.
        lines = () if self.tree else sorted({found[0] for found in scan(data).imports})
        trees = [self.tree] if self.tree else [*map(self._statement_at, lines)]
        self.imports = [
            node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)
        ]

    def span(self, node: ast.stmt | ast.expr | ast.alias) -> tuple[int, int]:
        return self._offset(node.lineno, node.col_offset), self._offset(node.end_lineno or 0, node.end_col_offset or 0)

    def _offset(self, line: int, column: int) -> int:
        """`ast` counts a column in UTF-8, whatever the file's encoding."""
        text = self._lines[line - 1]
        if not text.isascii() and self._encoding != "utf-8":
            column = len(text.decode(self._encoding).encode()[:column].decode().encode(self._encoding))
        return self._starts[line - 1] + column

    def _statement_at(self, line: int) -> ast.AST:
        indented = self._lines[line - 1][:1] in b" \t"
        for end in range(line, min(line + _MAX_STATEMENT_LINES, len(self._lines) + 1)):
            if tree := _parsed(b"if 1:\n" * indented + b"".join(self._lines[line - 1 : end])):
                return ast.increment_lineno(tree, line - 1 - indented)
        raise UserError(f"{self.path}:{line}: this import cannot be parsed; put it on a line of its own")


def _parsed(data: bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(data)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
