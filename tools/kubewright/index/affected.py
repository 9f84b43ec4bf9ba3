"""The targets that a change can reach. The answer may hold too many, and never too few."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from kubewright.index.foundations import ROOT_FILES, Foundations
from kubewright.index.loading import records
from kubewright.index.loading.globs import Glob
from kubewright.index.reach import Reach
from kubewright.index.targets import PRELUDE, Graph, RuleId, target_graph
from kubewright.index.tree import Index
from kubewright.repo.config import FILE_NAME
from kubewright.repo.paths import BUILD_NAMES, ancestors, base, parent, upwards, within
from kubewright.repo.settings.affected import AffectedSettings

_SETUP = (*ROOT_FILES, ".bazelignore", ".bazeliskrc", ".bazelversion", ".gitmodules", "tools/bazel", PRELUDE, FILE_NAME)
_SHAPES_EVERY_BUILD = Glob(
    [
        *_SETUP,
        *("**/*.bzl", "**/*.scl", "**/.bazelrc", "**/*.bazelrc"),
        *("**/*.lock", "**/*requirements*.txt", "requirements/*.txt"),
        *(f"**/*{mark}lock.{suffix}" for mark in "._-" for suffix in ("json", "toml", "txt", "yaml")),
        *("**/go.mod", "**/go.sum", "**/go.work", "**/go.work.sum"),
    ],
    [f"**/testdata/**/*.{suffix}" for suffix in ("json", "lock", "mod", "sum", "toml", "txt", "work", "yaml")],
)
_READ_BY_PEOPLE = (
    *("**/*.md", "**/*.rst", "**/*.adoc", "docs/**", ".github/**", "**/README*", "**/LICENSE*", "**/NOTICE*"),
    *("**/OWNERS", "OWNERS_ALIASES", "**/CODEOWNERS", "**/SECURITY_CONTACTS", "**/.import-restrictions"),
    *("**/AUTHORS", "**/CHANGELOG", "**/CONTRIBUTORS", "**/COPYING", "**/MAINTAINERS"),
    *("**/.gitignore", "**/.editorconfig", ".mailmap"),
)
_WILDCARDS = ("all", "*", "all-targets")
_SOURCE_SUFFIXES = (".go", ".proto", ".py", ".pyi")


class Affected(NamedTuple):
    """Sorted labels, as `//package:name`. `//package:all` stands for targets whose names are not known."""

    labels: list[str]
    """What `//...` would build of the affected targets, tests included."""
    tests: list[str]
    """The tests among `labels`."""
    manual: list[str]
    """The other affected targets, which are tagged `manual`."""
    manual_tests: list[str]
    """The tests among `manual`."""
    everything: bool
    """Whether the answer was widened to every target. The lists then hold them all."""
    reason: str
    """Why it was."""
    notes: list[str]
    """The places that could not be seen through, whose targets count as affected by any change."""
    flags: list[str]
    """What Bazel needs in order to treat `labels` as it treats a wildcard."""


def affected(index: Index, changed: Iterable[str], graph: Graph | None = None) -> Affected:
    """What the changed, added and deleted paths reach in the work tree, which must already hold the change.

    A caller that has the work tree's `graph` saves reading it again.
    """
    paths = sorted({path.rstrip("/") for path in changed if not _is_output_link(index, path)})
    if not paths:
        return Affected([], [], [], [], False, "", [], [])
    graph = graph or target_graph(index)
    reach = Reach(index, graph)
    reason = next(_reasons_to_widen(index, graph, reach, paths), "")
    every_rule = ((name, number) for name, package in graph.packages.items() for number in range(len(package.rules)))
    return _answer(graph, every_rule if reason else reach.rules, reason)


def _is_output_link(index: Index, path: str) -> bool:
    """Bazel leaves bazel-bin and its like at the root, where git lists them unless told to ignore them."""
    if not path.startswith("bazel-") or "/" in path or not os.path.islink(link := index.workspace.path(path)):
        return False
    return "/execroot/" in os.readlink(link)


def _reasons_to_widen(index: Index, graph: Graph, reach: Reach, paths: list[str]) -> Iterator[str]:
    """Spreads the change as it goes, so that `reach` is complete if there is no reason."""
    yield from graph.foundations.notes
    aliases = {path: graph.places.aliases(path) for path in paths}
    for path in paths:
        yield from filter(None, (_shapes_every_build(alias, graph.foundations) for alias in aliases[path]))
    ignored = _ignored(index.workspace.config.get(AffectedSettings))
    rewritten = {parent(path) for path in paths if base(path) in BUILD_NAMES}
    owners: set[str] = set()
    for path in paths:
        inert = ignored.matches(path)
        placed = [reach.change(alias) for alias in aliases[path]]
        if not inert:
            owners.update(_owner(alias, graph) for alias in aliases[path])
        if not any(placed) and not inert and not _place_by_package(index, graph, reach, path, rewritten):
            yield f"{path} belongs to no target; if no build reads it, add it to `ignore` under [affected]"
    for directory in owners:
        # A macro from outside may read any file of the package that calls it.
        reach.flagged(directory, records.UNNAMED)
    for directory, package in graph.packages.items():
        if package.notes:
            reach.flagged(directory, records.BLIND)
    reach.spread()
    yield from _reached_foundations(graph, reach)


def _ignored(settings: AffectedSettings) -> Glob:
    """A pattern that names a directory, with or without slashes around it, stands for all below it too."""
    return Glob([*_READ_BY_PEOPLE, *(f"{pattern.removeprefix('./').strip('/')}/**" for pattern in settings.ignore)])


def _shapes_every_build(path: str, foundations: Foundations) -> str:
    if _SHAPES_EVERY_BUILD.matches(path):
        return f"{path} changed"
    sources = [foundations.files.get(path), *map(foundations.directories.get, upwards(path))]
    return next((f"{path} changed, and {source} uses it" for source in sources if source), "")


def _owner(path: str, graph: Graph) -> str:
    return next((directory for directory in ancestors(path) if directory in graph.packages), "")


def _place_by_package(index: Index, graph: Graph, reach: Reach, path: str, rewritten: set[str]) -> bool:
    """Account for a file that no rule names: one that left with its BUILD file's change, or a source beside one."""
    if not os.path.lexists(index.workspace.path(path)):
        owner = _owner(path, graph)
        if any(directory in rewritten and within(directory, owner) for directory in ancestors(path)):
            return True
    if not path.endswith(_SOURCE_SUFFIXES) or parent(path) not in graph.packages:
        return False
    for alias in graph.places.aliases(path):
        reach.package(parent(alias))
    return True


def _reached_foundations(graph: Graph, reach: Reach) -> Iterator[str]:
    """Any target may use a toolchain, a platform or whatever else the workspace and the options name."""
    tools = {name for name, number in reach.rules if graph.packages[name].rules[number].flags & records.TOOLCHAIN}
    for (package, name), source in graph.foundations.labels.items():
        if base(package) == "...":
            reached = any(within(other, package[:-3].rstrip("/")) for other in tools | reach.whole_packages)
        else:
            reached = (package, name) in reach.labels or (name in _WILDCARDS and package in tools)
        if reached:
            yield f"the change reaches //{package}:{name}, and {source} uses it"


def _answer(graph: Graph, rules: Iterable[RuleId], reason: str) -> Affected:
    flagged = list(_labels(graph, rules))

    def select(manual: bool, only_tests: bool) -> list[str]:
        chosen = (item for item in flagged if bool(item[1] & records.MANUAL) == manual)
        return sorted({label for label, flags in chosen if flags & records.TEST or not only_tests})

    packages = graph.packages.values()
    constrained = any(rule.flags & records.CONSTRAINED for package in packages for rule in package.rules)
    return Affected(
        labels=select(manual=False, only_tests=False),
        tests=select(manual=False, only_tests=True),
        manual=select(manual=True, only_tests=False),
        manual_tests=select(manual=True, only_tests=True),
        everything=bool(reason),
        reason=reason,
        notes=sorted({note for package in packages for note in package.notes}),
        flags=["--skip_incompatible_explicit_targets"] if constrained else [],
    )


def _labels(graph: Graph, rules: Iterable[RuleId]) -> Iterator[tuple[str, int]]:
    """The label and flags of each rule that can be built."""

    @cache
    def wildcard(directory: str) -> str:
        # Bazel reads `:all` as a target's name if the package has such a target.
        return "all-targets" if any(rule.name == "all" for rule in graph.packages[directory].rules) else "all"

    for directory, number in rules:
        rule = graph.packages[directory].rules[number]
        if not rule.flags & records.HIDDEN:
            yield f"//{directory}:{wildcard(directory) if rule.flags & records.UNNAMED else rule.name}", rule.flags
