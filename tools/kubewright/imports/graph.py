"""Who imports what. A node is the directory of a Go package or the file of a Python module."""

from __future__ import annotations

from collections.abc import Container, Iterable
from functools import cache
from typing import NamedTuple

from kubewright.imports.layout import Layout, go_skips, is_foreign
from kubewright.imports.python_path import PythonPath
from kubewright.index.go import MAX_SOURCE_BYTES, GoFile, go_files, import_lines
from kubewright.index.tree import Index
from kubewright.repo import paths
from kubewright.repo.text import read_bytes


class Import(NamedTuple):
    name: str
    """An import path, or the absolute dotted name of a module."""
    file: str
    line: int
    """0 for Go, whose lines are looked up only when they are shown."""

    @property
    def is_python(self) -> bool:
        return self.file.endswith(".py")


Chain = list[Import]
Reached = dict[str, tuple[Import, str | None]]
"""By name, nearest first: the import of it, and the name of its importer."""


class Graph:
    def __init__(self, index: Index, layout: Layout) -> None:
        self.index, self.layout = index, layout
        self.published_go = cache(layout.published_go)
        self.python = PythonPath(index, layout)
        self.is_python = self.python.is_module
        self._homes = {name: directory for directory, name in reversed(layout.modules.items())}
        self._go_files: dict[str, list[GoFile]] = {}
        self._imports: dict[tuple[str, bool], dict[str, list[Import]]] = {}
        self._go_targets: dict[str, str | None] = {}
        self._python_imports: dict[str, dict[str, dict[str, list[Import]]]] = {}
        self._steps: dict[str, list[tuple[Import, str | None]]] = {}

    def go_files(self, directory: str) -> list[GoFile]:
        if directory not in self._go_files:
            self._go_files[directory] = [file for file in go_files(self.index, directory) if file[1]]
        return self._go_files[directory]

    def nodes(self, directory: str) -> list[str]:
        """The repository's own package and modules in a directory."""
        if is_foreign(directory):
            return []
        modules = [paths.join(directory, name) for name in self.index.listing(directory).files if name.endswith(".py")]
        return [directory, *modules] if not go_skips(directory) and self.go_files(directory) else modules

    def directory_of(self, node: str) -> str:
        return paths.parent(node) if self.is_python(node) else node

    def name_of(self, node: str) -> str:
        return self.layout.python_name(node) if self.is_python(node) else self.layout.go_name(node)

    def package_name(self, directory: str) -> str:
        """What the package clauses of a directory say. Tests and ignored files count only if there is nothing else."""
        files = sorted(self.go_files(directory), key=lambda file: (is_ignored(file), file[0].endswith("_test.go")))
        if not files:
            return ""
        return files[0][1].removesuffix("_test") if files[0][0].endswith("_test.go") else files[0][1]

    def qualifier(self, name: str) -> str:
        """What a file calls the Go package that it imports without an alias; empty if that is not in the tree."""
        directory = self.go_directory(name)
        return "" if directory is None else self.package_name(directory)

    def imports(self, node: str, *, tests: bool = True) -> dict[str, list[Import]]:
        """By name, each place where a node imports it. `tests` is about Go's test files."""
        if self.is_python(node):
            return self._read_python(paths.parent(node))[paths.base(node)]
        if (node, tests) not in self._imports:
            found = self._imports[node, tests] = {}
            for file in self.go_files(node):
                if not is_ignored(file) and (tests or not file[0].endswith("_test.go")):
                    path = f"{node}/{file[0]}" if node else file[0]
                    for name in file[2]:
                        absolute = self.layout.go_name(paths.join(node, name)) if name.startswith(".") else name
                        found.setdefault(absolute, []).append(Import(absolute, path, 0))
        return self._imports[node, tests]

    def target(self, step: Import) -> str | None:
        """The node that an import leads to, if it is in the tree."""
        if step.is_python:
            return self.python.module(step.name, paths.parent(step.file))
        return self.go_directory(step.name)

    def go_directory(self, name: str) -> str | None:
        if name not in self._go_targets:
            places = [*self.go_places(name), f"vendor/{self.published_go(name)}"]
            self._go_targets[name] = next(filter(self._has_go, places), None)
        return self._go_targets[name]

    def go_places(self, name: str) -> list[str]:
        """Where the tree's own modules would have an import path, the likeliest first."""
        published = self.published_go(name)
        modules = [module for module in paths.upwards(published) if module in self._homes]
        return [paths.join(self._homes[module], paths.below(published, module)) for module in modules]

    def reach(self, starts: Iterable[Import], closed: Container[str] = ()) -> Reached:
        """Every name that some imports lead to, without going on from the `closed` nodes."""
        found: Reached = {step.name: (step, None) for step in starts}
        pending = [(name, self.target(step)) for name, (step, _) in found.items()]
        for name, node in pending:
            if node is not None and node not in closed:
                for step, target in self.steps(node):
                    if step.name not in found:
                        found[step.name] = step, name
                        pending.append((step.name, target))
        return found

    def steps(self, node: str) -> list[tuple[Import, str | None]]:
        """What importing a node brings with it: one import of each name, with its target."""
        if node not in self._steps:
            firsts = [places[0] for places in self.imports(node, tests=False).values()]
            self._steps[node] = [(step, self.target(step)) for step in firsts]
        return self._steps[node]

    def source(self, path: str) -> bytes:
        return read_bytes(self.index.workspace.path(path), path, MAX_SOURCE_BYTES)

    def line_of(self, step: Import) -> int:
        if step.line:
            return step.line
        lines = import_lines(self.source(step.file))
        return lines.get(step.name) or next((line for name, line in lines.items() if name.startswith(".")), 0)

    def _has_go(self, directory: str) -> bool:
        files, _, links = self.index.listing(directory)
        return any(name.endswith(".go") for name in files + links)

    def _read_python(self, directory: str) -> dict[str, dict[str, list[Import]]]:
        from kubewright.index.python import python_files

        if directory not in self._python_imports:
            modules = self._python_imports[directory] = {}
            for file, facts in python_files(self.index, directory).items():
                path, found = paths.join(directory, file), modules.setdefault(file, {})
                for line, level, module, members, _ in facts.imports:
                    origin = absolute_name(self.layout, path, level, module)
                    names = [f"{origin}.{member}".lstrip(".") for member in members if member != "*"]
                    names = [name if self.python.is_importable(name, directory) else origin for name in names]
                    for name in dict.fromkeys(names or [origin]):
                        if name:
                            found.setdefault(name, []).append(Import(name, path, line))
        return self._python_imports[directory]


def absolute_name(layout: Layout, file: str, level: int, module: str) -> str:
    """The module that `from` names in a file, after `level` dots."""
    if not level:
        return module
    path = paths.join(paths.parent(file), *[".."] * (level - 1), *module.split("."))
    return "" if path.startswith("..") or path in layout.python_roots else layout.python_name(path)


def chain_to(name: str, reached: Reached) -> Chain:
    """The imports that lead to a name, given what `Graph.reach` found."""
    chain = []
    importer: str | None = name
    while importer is not None:
        step, importer = reached[importer]
        chain.append(step)
    return chain[::-1]


def is_ignored(file: GoFile) -> bool:
    """Whether a Go file is a program for `go run` that lies beside a package without being part of it."""
    return file[3] in ("ignore", "(ignore)")
