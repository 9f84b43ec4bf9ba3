"""Rewrites the imports of a Python file, and the dotted names that they bind."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from typing import NamedTuple

from kubewright.imports.python.chains import plain_imports
from kubewright.imports.python.source import Source
from kubewright.repo.splices import Change, spliced

_BOM = b"\xef\xbb\xbf"


class Renaming(NamedTuple):
    module: Callable[[str], str]
    """The new dotted name of a module, or of a member of one."""
    old_package: str
    """What relative imports start from before the change, and `new_package` after it."""
    new_package: str


def rewrite(data: bytes, path: str, renaming: Renaming) -> bytes:
    source = Source(data.removeprefix(_BOM), path)
    changes: list[Change] = []
    plain: list[ast.alias] = []
    for statement in source.imports:
        if isinstance(statement, ast.ImportFrom):
            changes += _from_import(source, statement, renaming)
            continue
        for item in statement.names:
            name = renaming.module(item.name)
            if item.asname and name != item.name:
                changes.append(_aliased_import(source, statement, item, name))
            elif not item.asname:
                plain.append(item)
    if any(renaming.module(item.name) != item.name for item in plain):
        changes += plain_imports(source, plain, renaming.module)
    return (_BOM if data.startswith(_BOM) else b"") + spliced(source.data, changes)


def _from_import(source: Source, statement: ast.ImportFrom, renaming: Renaming) -> list[Change]:
    above = renaming.old_package.split(".") if renaming.old_package else []
    if statement.level > len(above):
        return []
    base = above[: len(above) - statement.level + 1] if statement.level else []
    origin = ".".join([*base, *filter(None, [statement.module])])
    written = "." * statement.level + (statement.module or "")
    items = []
    for item in statement.names:
        new_origin, _, name = renaming.module(f"{origin}.{item.name}").rpartition(".")
        if (new_origin, renaming.new_package) == (origin, renaming.old_package):
            spelt = written
        else:
            spelt = _relative(new_origin, renaming.new_package, written) if statement.level else new_origin
        local = item.asname or item.name
        text = name if local == name != item.name or (local == name and not item.asname) else f"{name} as {local}"
        items.append((item, spelt, name, text))
    start, end = source.span(statement)
    origins = [spelt for _, spelt, _, _ in items if spelt]
    if not origins:
        return [(start, end, f"import {', '.join(text for *_, text in items)}".encode())]
    kept = written if written in origins else origins[0]
    changes: list[Change] = []
    if kept != written:
        keyword = re.compile(rb"(?s)from[\s\\]*(.*?)[\s\\]*\bimport\b").match(source.data, start)
        changes += [(keyword.start(1), keyword.end(1), kept.encode())] if keyword else []
    for item, spelt, name, text in items:
        if spelt != kept:
            changes += _split_off(source, statement, item, f"from {spelt} import {text}" if spelt else f"import {text}")
        elif name != item.name:
            changes.append((*source.span(item), text.encode()))
    return changes


def _relative(module: str, package: str, written: str) -> str:
    """The relative spelling of a module, with as many dots as before if that works; absolute where there is none."""
    target, here = module.split("."), package.split(".")
    levels = (len(written) - len(written.lstrip(".")), *range(1, len(here) + 1))
    for number, level in enumerate(levels):
        base = here[: max(0, len(here) - level + 1)]
        spelt = "." * level + ".".join(target[len(base) :])
        if package and base and target[: len(base)] == base and (number or spelt == written):
            return spelt
    return module


def _split_off(source: Source, statement: ast.ImportFrom, item: ast.alias, text: str) -> list[Change]:
    """Take one name out of a statement, and put a statement for it just before."""
    data, (start, end), (opening, closing) = source.data, source.span(item), source.span(statement)
    line_start, comment = data.rfind(b"\n", 0, start) + 1, b""
    alone = re.compile(rb"[ \t]*,?([ \t]*#[^\r\n]*)?\r?\n").match(data, end)
    comma = re.compile(rb"(?:[\s\\]|#[^\n]*+)*+,[ \t]*").match(data, end, closing)
    if (
        alone
        and not (comma and comma.end() > alone.end())
        and not data[line_start:start].strip()
        and not data.endswith((b"\\\n", b"\\\r\n"), 0, line_start)
    ):
        start, end, comment = line_start, alone.end(), alone[1] or b""
    elif comma:
        end = comma.end()
    else:
        start = opening + len(data[opening:start].rstrip(b" \t\r\n\\").removesuffix(b","))
    indent = data[data.rfind(b"\n", 0, opening) + 1 : opening]
    return [
        (opening, opening, text.encode() + (b"; " if indent.strip() else comment + source.newline + indent)),
        (start, end, b""),
    ]


def _aliased_import(source: Source, statement: ast.Import, item: ast.alias, name: str) -> Change:
    origin, _, last = name.rpartition(".")
    if origin and last == item.asname and "." not in item.name and len(statement.names) == 1:
        return *source.span(statement), f"from {origin} import {last}".encode()
    return *source.span(item), (name if name == item.asname else f"{name} as {item.asname}").encode()
