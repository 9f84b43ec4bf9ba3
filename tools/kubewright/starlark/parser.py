"""Reads a Starlark file. Statements of the commonest shapes are matched whole; only the others are tokenized."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

from kubewright.starlark.errors import StarlarkError
from kubewright.starlark.gaps import GAP, place_comments
from kubewright.starlark.syntax import File, Load, Node, PlainCall, PlainValue, Symbol

if TYPE_CHECKING:
    from kubewright.starlark.statements import Reader

MAX_CHARACTERS = 8 << 20

KEYWORDS = frozenset(
    {
        "and",
        "break",
        "continue",
        "def",
        "elif",
        "else",
        "for",
        "if",
        "in",
        "is",
        "lambda",
        "load",
        "not",
        "or",
        "pass",
        "return",
    }
)

# Printable ASCII with no quote or backslash: such a string is written in only one way.
_STRING = r'"[ !#-\[\]-~]*+"'
# A list of one item that is broken open stays so, which a plain value could not remember.
_LIST = rf"\[(?:{_STRING}|\n(?: ++{_STRING},\n){{2,}}+ ++)?\]"
_SHORTCUT = re.compile(
    rf"([A-Za-z_]\w*+)\(\n((?: ++[A-Za-z_]\w*+ = (?:{_STRING}|{_LIST}|True|False),\n)++)\)\n"
    rf"|load\((?:{_STRING}(?:, {_STRING})++|\n(?: ++{_STRING},\n){{2,}}+)\)\n",
    re.ASCII,
)
_ATTRIBUTE = re.compile(r' ++(\w++) = (?:"([^"]*+)"|(\[(?:\n(?:.*+\n)+? *+\]|.*\]))|(\w++)),\n')


def parse(text: str, path: str, *, plain: bool = True) -> File:
    """The syntax of a file. With `plain`, the simple calls of a BUILD or WORKSPACE file come as `PlainCall`."""
    if len(text) > MAX_CHARACTERS:
        raise StarlarkError(path, 1, f"the file is longer than the limit of {MAX_CHARACTERS:,} characters")
    text = text.removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if not text.endswith("\n"):
        text += "\n"
    file = File(path, kind_of(path.rpartition("/")[2]), [])
    _read_statements(text, file, plain and file.kind in ("build", "workspace"))
    return file


@cache
def kind_of(name: str) -> str:
    """The kind of file that buildifier takes a file name for."""
    name = name.lower().removesuffix(".oss")
    if name == "module.bazel" or name.endswith(".module.bazel"):
        return "module"
    if not name.endswith((".bzl", ".sky")):
        for kind in ("build", "workspace"):
            if name.partition(".")[0] == kind or name.endswith(f".{kind}"):
                return kind
    return "bzl"


def _read_statements(text: str, file: File, plain: bool) -> None:
    statements = file.statements
    reader: Reader | None = None
    position, line, trailing = 0, 1, False
    while True:
        gap = GAP.match(text, position)[0]  # type: ignore[index]
        position += len(gap)
        followed = position < len(text)
        before = place_comments(gap, line, statements, trailing=trailing, followed=followed) if "#" in gap else None
        if not followed:
            break
        line += gap.count("\n")
        first = len(statements)
        if plain and (match := _SHORTCUT.match(text, position)) and (statement := _shortcut(match)):
            statements.append(statement)
            statement.line = line
            line += match[0].count("\n")
            statement.end_line = line - 1
            position, trailing = match.end(), True
        else:
            reader = reader or _reader(text, file)
            position, line, trailing = reader.read_top_level(position, line)
        if before:
            statements[first].before = before
    if reader:
        reader.place_stray_comments()


def _reader(text: str, file: File) -> Reader:
    from kubewright.starlark.statements import Reader

    return Reader(text, file)


def _shortcut(match: re.Match[str]) -> Node | None:
    kind, body = match.groups()
    if not kind:
        module, *names = match[0].split('"')[1::2]
        return Load(module, [Symbol(name) for name in names], multiline=match[0][5] == "\n")
    found = _ATTRIBUTE.findall(body)
    attrs: dict[str, PlainValue] = {
        key: items.split('"')[1::2] if items else word == "True" if word else string
        for key, string, items, word in found
    }
    if len(attrs) < len(found) or kind in KEYWORDS or not KEYWORDS.isdisjoint(attrs):
        return None
    return PlainCall(kind, attrs)
