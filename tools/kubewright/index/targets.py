"""The target graph: every package's rules and what they depend on, kept until a directory that shaped it changes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from kubewright.index.foundations import Foundations, foundations, read_starlark
from kubewright.index.loading.globs import Glob
from kubewright.index.loading.records import Package, Rule
from kubewright.index.packages import Packages
from kubewright.index.tree import Index
from kubewright.repo.paths import parent
from kubewright.repo.settings.affected import AffectedSettings

if TYPE_CHECKING:
    from collections.abc import Callable

PRELUDE = "tools/build_rules/prelude_bazel"

# The stamps of the directories that a package was loaded from, then its record in built-in types.
Entry = tuple[dict[str, int], list[Any], list[Any], list[str]]


class Graph(NamedTuple):
    packages: dict[str, Package]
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
    entries = {
        directory: entry
        for directory in places.build_files
        if (entry := old.get(directory)) and all(index.stamp(path) == stamp for path, stamp in entry[0].items())
    }
    if len(entries) < len(places.build_files):
        load = _loading(index, places, meanings)
        entries = {directory: entries.get(directory) or load(path) for directory, path in places.build_files.items()}
        index.workspace.cache.store("targets", (setting, entries))
    return Graph({directory: _package(entry) for directory, entry in entries.items()}, places, base)


def _package(entry: Entry) -> Package:
    _, rules, globs, notes = entry
    return Package([*map(Rule._make, rules)], [(Glob(*glob), start, end) for glob, start, end in globs], notes)


def _loading(
    index: Index, places: Packages, meanings: tuple[dict[str, str], tuple[str, ...], bool]
) -> Callable[[str], Entry]:
    """A function from a BUILD file's path to its entry. It keeps the .bzl files that it has run."""
    from kubewright.index.loading.loader import Loader, Tree

    visited: set[str] = set()

    def parse(path: str) -> Any:
        # The stamp is taken before the file is read, so that a change in between shows next time.
        index.stamp(parent(path))
        return read_starlark(index, path)

    loader = Loader(Tree(parse, lambda package, glob: places.expand(package, glob, visited), *meanings))

    def load(path: str) -> Entry:
        visited.clear()
        package, sources = loader.load(path)
        visited.update(parent(source) for source in sources)
        stamps = {directory: index.stamp(directory) for directory in visited}
        globs = [(tuple(glob), start, end) for glob, start, end in package.globs]
        return stamps, [*map(tuple, package.rules)], globs, package.notes

    return load
