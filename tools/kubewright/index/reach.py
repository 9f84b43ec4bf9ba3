"""Follows changed files through the target graph, against the direction of its dependencies."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property, partial

from kubewright.index.loading import records
from kubewright.index.loading.globs import Glob
from kubewright.index.targets import Graph
from kubewright.index.tree import Index
from kubewright.repo.paths import BUILD_NAMES, ancestors

RuleId = tuple[str, int]
"""A package, and a position among its rules."""


class Reach:
    """Give it changes with `change`, then `spread` them."""

    def __init__(self, index: Index, graph: Graph) -> None:
        self._index, self._graph, self._packages = index, graph, graph.packages
        self.rules: set[RuleId] = set()
        self.labels: set[tuple[str, str]] = set()
        """The labels reached, of files and of targets, among those that anything names."""
        self.whole_packages: set[str] = set()
        self._tested: set[str] = set()
        self._pending: list[RuleId] = []
        self._users: dict[str, dict[str, list[RuleId]]] = defaultdict(lambda: defaultdict(list))
        self._names: dict[str, tuple[set[str], set[str]]] = {}
        self._names_within: dict[str, dict[str, list[str]]] = {}
        self._spans: dict[str, set[tuple[int, int]]] = defaultdict(set)
        for directory, package in graph.packages.items():
            for number, rule in enumerate(package.rules):
                user = (directory, number)
                for other, name in rule.remote:
                    self._users[other][name].append(user)
        for other, name in graph.foundations.labels:
            self._users[other].setdefault(name, [])

    @cached_property
    def _packages_within(self) -> dict[str, list[str]]:
        """For a directory, the packages at and below it, whether they exist or are only named."""
        return _by_directory({*self._packages, *self._users})

    def change(self, path: str) -> bool:
        """Take in a path that was changed, added or deleted. Says whether the graph has a place for it."""
        directory, _, name = path.rpartition("/")
        placed = self._change_file(path)
        if name in BUILD_NAMES:
            self.package(directory)
            # The file may be new or gone, and then the package above has lost or gained all that lies here.
            self._change_contents(directory)
            return True
        if not os.path.isfile(full := self._index.workspace.path(path)) or os.path.islink(full):
            # A link or a submodule is one path to git, and a whole tree to Bazel.
            for package in self._packages_within.get(path, ()):
                self.package(package)
            return self._change_contents(path) or placed or path in self._packages_within
        return placed

    def package(self, directory: str) -> None:
        """Take in a change to everything that a package declares or once declared."""
        if directory not in self.whole_packages:
            self.whole_packages.add(directory)
            self._declared(directory)
            self.flagged(directory, 0)
            for name in self._users[directory]:
                self._touch(directory, name)

    def flagged(self, directory: str, flags: int) -> None:
        """Take in a change to those rules of a package that have all the flags."""
        if package := self._packages.get(directory):
            self._mark([(directory, n) for n, rule in enumerate(package.rules) if rule.flags & flags == flags])

    def spread(self) -> None:
        while self._pending:
            directory, number = self._pending.pop()
            rule = self._packages[directory].rules[number]
            if rule.flags & records.GOVERNS:
                self.package(directory)
            if rule.flags & records.TEST and not rule.flags & records.MANUAL and directory not in self._tested:
                self._tested.add(directory)
                self.flagged(directory, records.ALL_TESTS)
            # Undeclared outputs, such as app_deploy.jar, are named after their rule.
            _, loose = self._declared(directory)
            made = [name for name in loose if rule.flags & records.ANY_OUTPUT or (rule.name and rule.name in name)]
            for name in (rule.name, *rule.outputs, *made):
                self._touch(directory, name)

    def _mark(self, rules: list[RuleId]) -> None:
        for rule in rules:
            if rule not in self.rules:
                self.rules.add(rule)
                self._pending.append(rule)

    def _touch(self, directory: str, name: str) -> bool:
        users = self._users[directory].get(name)
        if users is not None and (directory, name) not in self.labels:
            self.labels.add((directory, name))
            self._mark(users)
        return users is not None

    def _declared(self, directory: str) -> tuple[set[str], set[str]]:
        """The names that a package declares, and those in use that are neither declared nor files."""
        if directory not in self._names:
            users = self._users[directory]
            declared: set[str] = set()
            for number, rule in enumerate(self._packages[directory].rules if directory in self._packages else ()):
                declared.update((rule.name, *rule.outputs))
                for name in rule.local:
                    users[name].append((directory, number))
            unknown = users.keys() - declared - {*self._index.listing(directory).files}
            root = self._index.workspace.path(directory)
            self._names[directory] = declared, {name for name in unknown if not os.path.lexists(f"{root}/{name}")}
        return self._names[directory]

    def _change_file(self, path: str) -> bool:
        placed, owned = False, False
        for directory in ancestors(path):
            if directory not in self._packages:
                continue
            relative = path[len(directory) :].lstrip("/")
            declared, _ = self._declared(directory)
            # A label may name a directory, which stands for all below it, other packages too.
            for name in (relative, *ancestors(relative)):
                if (name or ".") not in declared:
                    placed |= self._touch(directory, name or ".")
            if not owned:
                owned = True
                placed |= self._change_globs(directory, partial(_takes, path=relative))
        return placed

    def _change_contents(self, path: str) -> bool:
        """Take in a change to whatever the package above a directory has in it."""
        owner = next((directory for directory in ancestors(path) if directory in self._packages), None)
        if owner is None:
            return False
        relative = path[len(owner) :].lstrip("/")
        if owner not in self._names_within:
            self._declared(owner)
            self._names_within[owner] = _by_directory(self._users[owner])
        self._change_globs(owner, lambda glob: glob.reaches_into(relative) or _takes(glob, relative))
        for name in self._names_within[owner].get(relative, ()):
            self._touch(owner, name)
        return relative in self._names_within[owner]

    def _change_globs(self, directory: str, is_changed: Callable[[Glob], bool]) -> bool:
        package = self._packages[directory]
        spans = {(start, end) for glob, start, end in package.globs if is_changed(glob)}
        for start, end in spans - self._spans[directory]:
            self._mark([(directory, number) for number in range(start, min(end, len(package.rules)))])
            # Targets may be named after the files, and then one has gone with a deleted file.
            for name in self._declared(directory)[1]:
                self._touch(directory, name)
        self._spans[directory] |= spans
        return bool(spans)


def _takes(glob: Glob, path: str) -> bool:
    """Whether a glob matches a path, or a directory that may have come or gone with it."""
    return glob.matches(path) or (glob.directories and any(map(glob.matches, filter(None, ancestors(path)))))


def _by_directory(paths: Iterable[str]) -> dict[str, list[str]]:
    """Each of the paths, under itself and under every directory above it."""
    found: dict[str, list[str]] = {}
    for path in paths:
        for directory in (path, *ancestors(path)):
            found.setdefault(directory, []).append(path)
    return found
