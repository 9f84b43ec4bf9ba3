"""Finds the files that speak of a directory, and the mentions in them that a move leaves."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator, Mapping

from kubewright.imports.examination import is_repository
from kubewright.imports.move.relocation import Relocation
from kubewright.repo import paths
from kubewright.repo.findings import Finding
from kubewright.repo.workspace import Workspace

MAX_FILE_BYTES = 64 << 20
MAX_MENTIONS_IN_A_FILE = 20

_SNIFFED_BYTES = 8000
_SHOWN_CHARACTERS = 100


def search(workspace: Workspace, name: str) -> list[str] | None:
    """The files that may have a name in them. None where there is no repository.

    Of what git ignores, only Go files count, and not in ignored directories: they are generated, and get compiled.
    """
    if not is_repository(workspace):
        return None

    from kubewright.repo.git import GitError

    untracked = workspace.git.paths("ls-files", "-z", "--others", "--exclude-standard", "--exclude=!*.go")
    try:
        return untracked + workspace.git.paths("grep", "-lzFa", "--no-color", "--no-recurse-submodules", "-e", name)
    except GitError as error:
        if error.exit_status != 1:
            raise
        return untracked


def mentioning(relocation: Relocation, candidates: list[str] | None) -> dict[str, bytes]:
    """The text files that move, and those in which the directory's name occurs."""
    index, name = relocation.graph.index, os.fsencode(paths.base(relocation.old))
    if candidates is None:
        candidates = [paths.join(place, file) for place in index.walk() for file in index.listing(place).files]
    found = {}
    for path in dict.fromkeys([*relocation.files, *candidates]):
        data = _text(index.workspace.path(path))
        if data is not None and (path in relocation.files or name in data):
            found[path] = data
    return found


def _text(path: str) -> bytes | None:
    """None for a link, a submodule, a deleted file, and what is not text."""
    if os.path.islink(path) or not os.path.isfile(path) or os.path.getsize(path) > MAX_FILE_BYTES:
        return None
    with open(path, "rb", buffering=0) as file:
        data = file.read()
    return None if b"\0" in data[:_SNIFFED_BYTES] else data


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
