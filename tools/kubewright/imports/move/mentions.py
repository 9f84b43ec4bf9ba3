"""Finds the files that speak of a directory, and the mentions in them that a move leaves."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator, Mapping

from kubewright.buildfiles.model import paths
from kubewright.imports.examination import is_repository
from kubewright.imports.move.relocation import Relocation
from kubewright.repo.findings import Finding

MAX_FILE_BYTES = 64 << 20
MAX_MENTIONS_IN_A_FILE = 20

_SNIFFED_BYTES = 8000
_SHOWN_CHARACTERS = 100


def mentioning(relocation: Relocation) -> dict[str, bytes]:
    """The text files that move, and those that git does not ignore in which the directory's name occurs."""
    root, name = relocation.graph.index.workspace.root, os.fsencode(paths.base(relocation.old))
    found = {}
    for path in dict.fromkeys([*relocation.files, *_listed(relocation)]):
        data = _text(f"{root}/{path}")
        if data is not None and (path in relocation.files or name in data):
            found[path] = data
    return found


def _listed(relocation: Relocation) -> list[str]:
    index = relocation.graph.index
    if is_repository(index.workspace):
        return index.workspace.git.paths("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return [paths.join(directory, name) for directory in index.walk() for name in index.listing(directory).files]


def _text(path: str) -> bytes | None:
    """None for a link, a submodule, a deleted file, and what is not text."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except PermissionError:
        raise
    except OSError:
        return None
    try:
        data = os.read(descriptor, _SNIFFED_BYTES)
        if b"\0" in data:
            return None
        if len(data) == _SNIFFED_BYTES:
            size = os.fstat(descriptor).st_size
            return os.pread(descriptor, size, 0) if size <= MAX_FILE_BYTES else None
        return data
    except OSError:
        return None
    finally:
        os.close(descriptor)


def left_behind(relocation: Relocation, contents: Mapping[str, bytes]) -> list[Finding]:
    """The lines that still name the old place. `contents` are the rewritten files, by their old paths."""
    old, new = _spellings(relocation.old, relocation, after=False), _spellings(relocation.new, relocation, after=True)
    findings = []
    for path, data in sorted(contents.items()):
        needles = [needle for needle in (*old, *_from_nearby(relocation, path)) if needle in data]
        numbers = sorted({number for needle in needles for number in _lines(data, needle, new)})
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


def _from_nearby(relocation: Relocation, path: str) -> list[bytes]:
    """How a file outside the directory, but not at the root, would spell a path into it."""
    if path in relocation.files or "/" not in path:
        return []
    relative = posixpath.relpath(f"/{relocation.old}", f"/{paths.parent(path)}")
    spellings = f'"{relative}/', f"({relative}/", f"./{relative}/", f"go:embed {relative}"
    return [*map(os.fsencode, spellings)]


def _lines(data: bytes, needle: bytes, new: list[bytes]) -> Iterator[int]:
    """Where a path stands in whole segments, and is no part of a spelling of the new place."""
    opening = rb"(?<![\w.-]%b)" % re.escape(needle) if needle[:1].isalnum() else b""
    closing = b"" if needle.endswith((b"/", b".")) else rb"(?![\w-])"
    line, counted = 1, 0
    for match in re.finditer(re.escape(needle) + opening + closing, data):
        start, end = match.span()
        if not any(data.find(name, max(0, end - len(name)), start + len(name)) >= 0 for name in new):
            line, counted = line + data.count(b"\n", counted, start), start
            yield line
