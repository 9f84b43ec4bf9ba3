"""Follows changed files through the target graph, against the direction of its dependencies."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from kubewright.index.loading import records
from kubewright.index.loading.globs import Glob
from kubewright.index.targets import Graph, RuleId
from kubewright.index.tree import Index
from kubewright.repo.paths import BUILD_NAMES, ancestors, below, upwards


class _Names(NamedTuple):
    users: dict[str, list[RuleId]]
    """Those in use, each with the rules of any package that use it."""
    declared: set[str]
    loose: set[str]
    """Those in use that are neither declared nor files, until they have all been reached."""
    named_after: dict[str, list[str]]
    """The loose names that hold each declared one. Outputs such as app_deploy.jar are named after their rule."""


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
        self._known_names: dict[str, _Names] = {}
        self._globs: dict[str, _Globs] = {}
        self._names_within: dict[str, dict[str, list[str]]] = {}
        self._spans: dict[str, set[tuple[int, int]]] = defaultdict(set)

    @cached_property
    def _packages_within(self) -> dict[str, list[str]]:
        """For a directory, the packages at and below it, whether they exist or are only named."""
        return _by_directory({*self._packages, *self._graph.users})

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
            self.flagged(directory, 0)
            for name in self._names(directory).users:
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
            if rule.flags & records.ANY_OUTPUT:
                self._touch_loose(directory)
            for name in (rule.name, *rule.outputs, *self._names(directory).named_after.get(rule.name, ())):
                self._touch(directory, name)

    def _mark(self, rules: list[RuleId]) -> None:
        for rule in rules:
            if rule not in self.rules:
                self.rules.add(rule)
                self._pending.append(rule)

    def _touch(self, directory: str, name: str) -> bool:
        users = self._names(directory).users.get(name)
        if users is not None and (directory, name) not in self.labels:
            self.labels.add((directory, name))
            self._mark(users)
        return users is not None

    def _touch_loose(self, directory: str) -> None:
        loose = self._names(directory).loose
        while loose:
            self._touch(directory, loose.pop())

    def _names(self, directory: str) -> _Names:
        if directory not in self._known_names:
            users = {name: [*rules] for name, rules in self._graph.users.get(directory, {}).items()}
            rules = self._packages[directory].rules if directory in self._packages else []
            declared: set[str] = set()
            for number, rule in enumerate(rules):
                declared.update((rule.name, *rule.outputs))
                for name in rule.local:
                    users.setdefault(name, []).append((directory, number))
            root = self._index.workspace.path(directory)
            loose = {name for name in users.keys() - declared if not os.path.lexists(f"{root}/{name}")}
            self._known_names[directory] = _Names(users, declared, loose, _by_part(loose, declared) if loose else {})
        return self._known_names[directory]

    def _change_file(self, path: str) -> bool:
        placed, owned = False, False
        for directory in ancestors(path):
            if directory not in self._packages:
                continue
            relative = below(path, directory)
            declared = self._names(directory).declared
            # A label may name a directory, which stands for all below it, other packages too.
            for name in upwards(relative):
                if (name or ".") not in declared:
                    placed |= self._touch(directory, name or ".")
            if not owned:
                owned = True
                placed |= self._change_globs(directory, relative, _takes)
        return placed

    def _change_contents(self, path: str) -> bool:
        """Take in a change to whatever the package above a directory has in it."""
        owner = next((directory for directory in ancestors(path) if directory in self._packages), None)
        if owner is None:
            return False
        relative = below(path, owner)
        if owner not in self._names_within:
            self._names_within[owner] = _by_directory(self._names(owner).users)
        self._change_globs(owner, relative, lambda glob, path: glob.reaches_into(path) or _takes(glob, path))
        for name in self._names_within[owner].get(relative, ()):
            self._touch(owner, name)
        return relative in self._names_within[owner]

    def _change_globs(self, directory: str, path: str, is_changed: Callable[[Glob, str], bool]) -> bool:
        package = self._packages[directory]
        if directory not in self._globs:
            self._globs[directory] = _Globs(package)
        spans = {(start, end) for glob, start, end in self._globs[directory].near(path) if is_changed(glob, path)}
        for start, end in spans - self._spans[directory]:
            self._mark([(directory, number) for number in range(start, min(end, len(package.rules)))])
            # Targets may be named after the files, and then one has gone with a deleted file.
            self._touch_loose(directory)
        self._spans[directory] |= spans
        return bool(spans)


class _Globs:
    """A package's globs by their roots, so that many changed files are not each held against many globs."""

    def __init__(self, package: records.Package) -> None:
        self._by_root: dict[str, list[records.GlobUse]] = {}
        for use in package.globs:
            for root in use.glob.roots():
                self._by_root.setdefault(root, []).append(use)
        self._roots_within = _by_directory(self._by_root)

    def near(self, path: str) -> list[records.GlobUse]:
        """Those that could match a path, a directory above it or something below it."""
        roots = [*ancestors(path), *self._roots_within.get(path, ())]
        return [use for root in roots for use in self._by_root.get(root, ())]


def _by_part(names: set[str], parts: set[str]) -> dict[str, list[str]]:
    """Each of the names, under each of the parts that it holds."""
    found: dict[str, list[str]] = {}
    lengths = {*map(len, parts)}
    for name in names:
        likely = parts
        # A package may have thousands of rules, and then a name has fewer substrings than that.
        if len(name) * len(lengths) < len(parts):
            likely = parts & {name[start : start + size] for size in lengths for start in range(len(name))}
        for part in likely:
            if part and part in name:
                found.setdefault(part, []).append(name)
    return found


def _takes(glob: Glob, path: str) -> bool:
    """Whether a glob matches a path, or a directory that may have come or gone with it."""
    return glob.matches(path) or (glob.directories and any(map(glob.matches, filter(None, ancestors(path)))))


def _by_directory(paths: Iterable[str]) -> dict[str, list[str]]:
    """Each of the paths, under itself and under every directory above it."""
    found: dict[str, list[str]] = {}
    for path in paths:
        for directory in upwards(path):
            found.setdefault(directory, []).append(path)
    return found
