"""Rewrites Go and proto files for a move: imports, qualifiers, package clauses, tags and options."""

from __future__ import annotations

import os
import re
from functools import cache

from kubewright.imports.go import declarations, qualifiers
from kubewright.imports.go.declarations import Spec
from kubewright.imports.go.lexemes import NOT_CODE
from kubewright.imports.move.relocation import Relocation
from kubewright.index.go import HEAD
from kubewright.repo import paths
from kubewright.repo.splices import spliced

_DIRECTIVE = re.compile(rb"//(?:[ \t]*\+\w|go:generate |go:linkname ).*")
_IMPORT_COMMENT = re.compile(rb'[ \t]*/[/*][ \t]*import[ \t]+"([^"\n]*)"')
_PROTO_PATH = re.compile(
    r"""//.*|/\*[\s\S]*?\*/|\b(option\s+go_package\s*=|import(?:\s+(?:public|weak))?)\s*["']([^"'\n]*)"""
)


class GoRewriter:
    def __init__(self, relocation: Relocation) -> None:
        self._relocation, self._graph = relocation, relocation.graph
        self._old, self._new = relocation.old_package, relocation.new_package
        self._prefixes = [*map(os.fsencode, relocation.go_prefixes)]
        self._declarers = cache(self._find_declarers)

    def rewrite(self, path: str, data: bytes) -> bytes:
        directory = paths.parent(path)
        head = HEAD.match(data)
        moves = path in self._relocation.files
        if head is None or not (moves or b"./" in data or any(prefix in data for prefix in self._prefixes)):
            return data
        data = self._directives(data, directory)
        data = self._imports(data, path, os.fsdecode(head[2]))
        return self._clause(data, directory) if moves else data

    def _imports(self, data: bytes, path: str, package: str) -> bytes:
        directory, aliases = paths.parent(path), {}
        found = declarations.specs(data)
        declarations.refuse_repeats(path, [spec[:2] for spec in found])
        for spec in found if self._old != self._new else ():
            if self._target(spec, directory) == self._relocation.old and spec.name in ("", self._new):
                data, aliases[spec[:2]] = self._requalified(data, spec, directory, package)

        def change(spec: Spec) -> tuple[str, str]:
            if spec.path.startswith("."):
                return aliases.get(spec[:2], spec.name), self._relocation.relative(spec.path, directory)
            return aliases.get(spec[:2], spec.name), self._relocation.go(spec.path)

        return declarations.rewrite(data, change, lambda _: "")

    def _target(self, spec: Spec, directory: str) -> str | None:
        return paths.join(directory, spec.path) if spec.path.startswith(".") else self._graph.go_directory(spec.path)

    def _requalified(self, data: bytes, spec: Spec, directory: str, package: str) -> tuple[bytes, str]:
        """The file and the import's alias. The old name stays as an alias where the new one cannot be used."""

        def in_package(name: bytes) -> bool:
            return package in self._declarers(directory, name)

        old, new = os.fsencode(self._old), os.fsencode(self._new)
        if spec.name:
            # An alias that the old name made necessary has done its job.
            return data, "" if qualifiers.renamed(data, new, old, in_package) is None else spec.name
        renamed = qualifiers.renamed(data, old, new, in_package)
        return (data, self._old) if renamed is None else (renamed, "")

    def _find_declarers(self, directory: str, name: bytes) -> set[str]:
        """The packages in a directory that declare a name."""
        return {
            file[1]
            for file in self._graph.go_files(directory)
            if qualifiers.declares(self._graph.source(paths.child(directory, file[0])), name)
        }

    def _clause(self, data: bytes, directory: str) -> bytes:
        head = HEAD.match(data)
        if head is None:
            return data
        changes = []
        if comment := _IMPORT_COMMENT.match(data, head.end(2)):
            changes.append((*comment.span(1), os.fsencode(self._relocation.go(os.fsdecode(comment[1])))))
        old, new = os.fsencode(self._old), os.fsencode(self._new)
        if directory == self._relocation.old and head[2] in (old, old + b"_test"):
            changes.append((head.start(2), head.start(2) + len(old), new))
            summary = re.compile(rb"(?m)^(?:// ?|/\* ?|[ \t]*)Package (%b)(?:_test)?(?![\w-])" % old)
            changes += [(*match.span(1), new) for match in summary.finditer(data, 0, head.start(1))]
        return spliced(data, changes)

    def _directives(self, data: bytes, directory: str) -> bytes:
        """Code-generation tags and the go command's own comments name packages by path."""
        changes = []
        for match in _DIRECTIVE.finditer(data):
            if b"/" in match[0][2:]:
                text = os.fsencode(self._relocation.words(os.fsdecode(match[0][2:]), directory))
                changes += [(match.start() + 2, match.end(), text)] if text != match[0][2:] else []
        comments = {match.start() + 2 for match in NOT_CODE.finditer(data)} if changes else set()
        return spliced(data, (change for change in changes if change[0] in comments))


def rewrite_proto(relocation: Relocation, path: str, data: bytes) -> bytes:
    def rename(match: re.Match[str]) -> str:
        if not match[1]:
            is_tag = match[0].lstrip("/ ").startswith("+")
            return "//" + relocation.words(match[0][2:]) if is_tag else match[0]
        value = match[2]
        if match[1].startswith("import"):
            value = relocation.go(value) if relocation.go(value) != value else relocation.path(value)
        else:
            value = _go_package(relocation, paths.parent(path), value)
        return match[0].removesuffix(match[2]) + value

    return os.fsencode(_PROTO_PATH.sub(rename, os.fsdecode(data)))


def _go_package(relocation: Relocation, directory: str, value: str) -> str:
    """The option is an import path, a package's name, or both with a semicolon between."""
    path, semicolon, name = value.partition(";")
    if directory == relocation.old and value == relocation.old_package:
        return relocation.new_package
    is_top = path == relocation.before.go_name(relocation.old) or (directory == relocation.old and path in (".", "./"))
    if is_top and name and name == relocation.old_package:
        name = relocation.new_package
    return (relocation.go(path) if relocation.go(path) != path else relocation.path(path)) + semicolon + name
