"""The target graph: every package's rules and what they depend on, kept until something that shaped it changes."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from kubewright.index.foundations import Foundations, foundations
from kubewright.index.loading.globs import Glob
from kubewright.index.loading.records import GlobUse, Package, Rule
from kubewright.index.packages import Packages
from kubewright.index.tree import Index
from kubewright.repo.settings.affected import AffectedSettings

PRELUDE = "tools/build_rules/prelude_bazel"

# The stamps of the files that a package was loaded from and of the directories that its globs looked into, then its
# record in built-in types.
Entry = tuple[dict[str, int], dict[str, int], list[Any], list[Any], list[str]]


RuleId = tuple[str, int]
"""A package, and a position among its rules."""


class Graph(NamedTuple):
    packages: dict[str, Package]
    users: dict[str, dict[str, list[RuleId]]]
    """By package and name, each label that is named outside its package, with the rules that name it there."""
    places: Packages
    foundations: Foundations


def target_graph(index: Index) -> Graph:
    """The graph of the work tree as it is now. A package that cannot be loaded has one rule that stands for any."""
    base = foundations(index)
    places = Packages(index, base.local_repos, base.deleted_packages)
    trusted = index.workspace.config.get(AffectedSettings).rule_sets
    meanings = (base.repos, trusted, bool(index.file_stamp(PRELUDE)))
    setting = (meanings, base.local_repos, base.deleted_packages, index.bazel_ignored())
    # Macros and globs read beyond a package's own directory, which is more than `Index.memo` watches.
    cached = index.workspace.cache.load("targets")
    old: dict[str, Entry] = cached[1] if cached and cached[0] == setting else {}
    file_stamp = cache(index.file_stamp)
    entries = {
        path: entry
        for path in places.build_files.values()
        if (entry := old.get(path)) and _hold(entry[0], file_stamp) and _hold(entry[1], places.outline.stamp)
    }
    if len(entries) < len(places.build_files):
        load = _loading(index, places, meanings, file_stamp)
        entries = {path: entries.get(path) or load(path) for path in places.build_files.values()}
        index.workspace.cache.store("targets", (setting, entries))
    packages = {directory: _package(entries[path]) for directory, path in places.build_files.items()}
    return Graph(packages, _users(packages, base), places, base)


def _users(packages: dict[str, Package], base: Foundations) -> dict[str, dict[str, list[RuleId]]]:
    users: dict[str, dict[str, list[RuleId]]] = defaultdict(lambda: defaultdict(list))
    for directory, package in packages.items():
        for number, rule in enumerate(package.rules):
            user = (directory, number)
            for other, name in rule.remote:
                users[other][name].append(user)
    for other, name in base.labels:
        users[other].setdefault(name, [])
    return users


def _hold(stamps: dict[str, int], stamp: Callable[[str], int]) -> bool:
    return [*map(stamp, stamps)] == [*stamps.values()]


def _package(entry: Entry) -> Package:
    _, _, rules, globs, notes = entry
    return Package([*map(Rule._make, rules)], [GlobUse(Glob(*glob), start, end) for glob, start, end in globs], notes)


def _loading(
    index: Index,
    places: Packages,
    meanings: tuple[dict[str, str], tuple[str, ...], bool],
    file_stamp: Callable[[str], int],
) -> Callable[[str], Entry]:
    """A function from a BUILD file's path to its entry. It keeps the .bzl files that it has run."""
    from kubewright.index.loading.loader import Loader, Tree
    from kubewright.index.starlark_source import read_starlark

    visited: set[str] = set()

    def parse(path: str) -> Any:
        # The stamp is taken before the file is read, so that a change in between shows next time.
        file_stamp(path)
        return read_starlark(index, path)

    loader = Loader(Tree(parse, lambda package, glob: places.expand(package, glob, visited), *meanings))

    def load(path: str) -> Entry:
        visited.clear()
        package, sources = loader.load(path)
        files = {source: file_stamp(source) for source in sources}
        directories = {directory: places.outline.stamp(directory) for directory in visited}
        globs = [(tuple(glob), start, end) for glob, start, end in package.globs]
        return files, directories, [*map(tuple, package.rules)], globs, package.notes

    return load
