"""Reads a Starlark file. Statements of the commonest shapes are matched whole; only the others are tokenized."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING, Any

from kubewright.starlark.errors import StarlarkError
from kubewright.starlark.gaps import GAP, place_comments
from kubewright.starlark.syntax import (
    DEFAULT_CASE,
    KEYWORDS,
    Choice,
    File,
    Glob,
    Load,
    Node,
    PlainCall,
    PlainValue,
    Symbol,
)

if TYPE_CHECKING:
    from kubewright.starlark.statements import Reader

MAX_CHARACTERS = 8 << 20

# Printable ASCII with no quote or backslash: such a string is written in only one way.
_STRING = r'"[ !#-\[\]-~]*+"'
# A list of one item that is broken open stays so, which a plain value could not remember.
_LIST = rf"\[(?:{_STRING}|\n(?: ++{_STRING},\n){{2,}}+ ++)?\]"
_OPEN_LIST = rf"\[\n(?: ++{_STRING},\n)++ ++\]"
_SELECT = rf'select\(\{{\n(?: ++{_STRING}: {_OPEN_LIST},\n)++ ++"{DEFAULT_CASE}": \[\],\n ++\}}\)'
_COMPOUND = rf"glob\(\[{_STRING}\]\)|(?:{_OPEN_LIST} \+ )?(?:(?<!\)){_SELECT}(?: \+ (?=s))?)++"
_SHORTCUT = re.compile(
    rf"([A-Za-z_]\w*+)\((?:\n((?: ++[A-Za-z_]\w*+ = (?:{_STRING}|{_LIST}|True|False|({_COMPOUND})),\n)++)"
    rf"|([A-Za-z_]\w*+ = \[{_STRING}\]))\)\n"
    rf"|load\((?:{_STRING}(?:, {_STRING})++|\n(?: ++{_STRING},\n){{2,}}+)\)\n",
    re.ASCII,
)
# It takes apart only what _SHORTCUT has matched, in which each line that does not begin an attribute continues one.
_ATTRIBUTE = re.compile(r'(\w+) = (?:"([^"]*+)"|(.*+(?:\n ++["\]}].*+)*+)),?\n? *+')


def parse(text: str, path: str, *, plain: bool = True, compound: bool = False) -> File:
    """The syntax of a file. With `plain`, the simple calls of a BUILD or WORKSPACE file come as `PlainCall`; those
    with a `Glob` or a `Choice` among their values do so only with `compound`.
    """
    if len(text) > MAX_CHARACTERS:
        raise StarlarkError(path, 1, f"the file is longer than the limit of {MAX_CHARACTERS:,} characters")
    text = text.removeprefix("\ufeff")
    if "\r" in text:
        if "\n" not in text:
            raise StarlarkError(
                path, 1, "lines end in a carriage return alone; save the file with LF or CRLF line ends"
            )
        text = text.replace("\r\n", "\n")
    if not text.endswith("\n"):
        text += "\n"
    file = File(path, kind_of(path.rpartition("/")[2]), [])
    _read_statements(text, file, plain and file.kind in ("build", "workspace"), compound)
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


def _read_statements(text: str, file: File, plain: bool, compound: bool) -> None:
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
        if plain and (match := _SHORTCUT.match(text, position)) and (statement := _shortcut(match, compound)):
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


def _shortcut(match: re.Match[str], compound: bool) -> Node | None:
    kind, body, has_compound, lone = match.groups()
    if not kind:
        module, *names = match[0].split('"')[1::2]
        return Load(module, [Symbol(name) for name in names], multiline=match[0][5] == "\n")
    if has_compound and not compound:
        return None
    found = _ATTRIBUTE.findall(body or lone)
    attrs: dict[str, Any] = {
        key: string if not text else text.split('"')[1::2] if text[0] == "[" and text[-2] != ")" else _other(text)
        for key, string, text in found
    }
    if (
        len(attrs) < len(found)
        or kind in KEYWORDS
        or not KEYWORDS.isdisjoint(attrs)
        or (has_compound and None in attrs.values())
    ):
        return None
    return PlainCall(kind, attrs, not lone)


def _other(text: str) -> PlainValue | None:
    """None for a select that repeats a condition, which a plain value could not remember."""
    if text.startswith(("True", "False")):
        return text[0] == "T"
    if text.startswith("glob"):
        return Glob(text.split('"')[1])
    always, *selects = text.split("select({\n")
    cases = [[case.split('"')[1::2] for case in select.split("],\n")[:-2]] for select in selects]
    unique = [{key: items for key, *items in listed} for listed in cases]
    return Choice(always.split('"')[1::2], unique) if [*map(len, unique)] == [*map(len, cases)] else None
