"""Lists the mentions of a directory that a move leaves."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cache, partial

from kubewright.imports.move.relocation import Relocation
from kubewright.repo import paths
from kubewright.repo.findings import Finding

MAX_MENTIONS_IN_A_FILE = 20

_SHOWN_CHARACTERS = 100
_IMPORT_PREFIX = re.compile(rb"""(?:["'`\s=@]|vendor/)[a-z0-9-]+\.[a-z0-9.-]+/(?:[\w.~-]+/)*\Z""")


def left_behind(relocation: Relocation, contents: Mapping[str, bytes]) -> list[Finding]:
    """The lines that still name the old place. `contents` are the rewritten files, by their old paths."""
    old, new = _spellings(relocation.old, relocation, after=False), _spellings(relocation.new, relocation, after=True)
    findings, nearby = [], cache(partial(_from_nearby, relocation.old))
    for path, data in sorted(contents.items()):
        spellings = old if path in relocation.files else old + nearby(paths.parent(path))
        numbers = sorted(
            {number for text in spellings if text in data for number in _lines(data, text, new, relocation.has_go)}
        )
        lines = data.split(b"\n") if numbers else []
        for number in numbers[:MAX_MENTIONS_IN_A_FILE]:
            text = lines[number - 1].decode(errors="replace").strip()[:_SHOWN_CHARACTERS]
            message = "still mentions the old place: " + "".join(each if each.isprintable() else " " for each in text)
            findings.append(Finding(relocation.path(path), number, message, warning=True))
        if rest := numbers[MAX_MENTIONS_IN_A_FILE:]:
            message = f"still mentions the old place, here and on later lines ({len(rest)} in all)"
            findings.append(Finding(relocation.path(path), rest[0], message, warning=True))
    return findings


def _spellings(directory: str, relocation: Relocation, *, after: bool) -> list[bytes]:
    layout = relocation.after if after else relocation.before
    names = [directory if "/" in directory else f"{directory}/"]
    if relocation.has_go and "/" in (name := layout.go_name(directory)):
        names += [name] if after or name != relocation.after.go_name(relocation.new) else []
    if relocation.has_python and (name := layout.python_name(directory)) != relocation.after.python_name(
        relocation.new
    ):
        names += [name] if "." in name else [f'"{name}.', f"'{name}.", f"-m {name}"]
    elif relocation.has_python and after:
        names.append(name)
    return [*map(os.fsencode, names)]


def _from_nearby(old: str, directory: str) -> list[bytes]:
    """How a file elsewhere, but not at the root, would spell a path into the old directory."""
    if not directory:
        return []
    relative = posixpath.relpath(f"/{old}", f"/{directory}")
    spellings = f'"{relative}/', f"({relative}/", f"./{relative}/", f"go:embed {relative}"
    return [*map(os.fsencode, spellings)]


def _lines(data: bytes, needle: bytes, new: list[bytes], skip_imports: bool) -> Iterator[int]:
    """Where a path stands in whole segments, and is no part of a spelling of the new place."""
    opening = rb"(?<![\w.-]%b)" % re.escape(needle) if needle[:1].isalnum() else b""
    closing = b"" if needle.endswith((b"/", b".")) else rb"(?![\w-])"
    # pkg/apis is no mention in k8s.io/apimachinery/pkg/apis. This tree's own import path is a needle of its own.
    is_bare = skip_imports and b"." not in needle.partition(b"/")[0]
    line, counted = 1, 0
    for match in re.finditer(re.escape(needle) + opening + closing, data):
        start, end = match.span()
        is_new = any(data.find(name, max(0, end - len(name)), start + len(name)) >= 0 for name in new)
        if not is_new and not (is_bare and _IMPORT_PREFIX.search(data, max(0, start - 200), start)):
            line, counted = line + data.count(b"\n", counted, start), start
            yield line
