"""What .import-restrictions and import-restrictions.yaml files allow."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from kubewright.imports.layout import Layout
from kubewright.repo import paths

BOSS_FILE = ".import-restrictions"
TREES_FILE = "import-restrictions.yaml"


class Rule(NamedTuple):
    """A rule of import-boss. An inverse rule judges importers where another judges imports."""

    file: str
    line: int
    selector: str
    allowed: list[str]
    forbidden: list[str]
    transitive: bool
    inverse: bool


class Tree(NamedTuple):
    """An entry of import-restrictions.yaml. Directories are from the root, with links resolved."""

    file: str
    line: int
    base: str
    ignored: list[str]
    allowed: list[str]
    tests: bool


class Refusal(NamedTuple):
    rule: Rule
    forbidden: bool
    """Otherwise the rule selects the name, and nothing allows it."""


class Restrictions(NamedTuple):
    rules: dict[str, list[Rule]]
    """By the directory of their file."""
    trees: list[Tree]
    problems: list[tuple[str, int, str]]
    old: bool
    """Whether the files are written for the import-boss of 2017."""

    def plain(self) -> tuple[Any, ...]:
        rules = {directory: [*map(tuple, rules)] for directory, rules in self.rules.items()}
        return rules, [*map(tuple, self.trees)], self.problems, self.old

    @classmethod
    def restore(cls, plain: tuple[Any, ...]) -> Restrictions:
        rules = {directory: [Rule(*rule) for rule in rules] for directory, rules in plain[0].items()}
        return cls(rules, [Tree(*tree) for tree in plain[1]], *plain[2:])

    def holders(self, directory: str, layout: Layout) -> tuple[str, ...]:
        """The directories whose rules bind a directory, nearest first. The search ends at a module or at `src`."""
        found = []
        for above in paths.upwards(directory):
            if above in self.rules:
                found.append(above)
            if above in layout.modules or paths.base(above) == "src":
                break
        return tuple(found[:1] if self.old else found)

    def judge(self, rules: Iterable[Rule], name: str, *, python: bool) -> Refusal | None:
        """The first rule that allows or forbids a name decides. In 2017 every rule that selects it had to allow it."""
        from kubewright.repo.patterns import matches

        path = name.replace(".", "/") if python else name
        undecided = None
        for rule in rules:
            if not matches(rule.selector, name) and not (python and matches(rule.selector, path)):
                continue
            if self._covers(rule.forbidden, path, python):
                return Refusal(rule, forbidden=True)
            if not self._covers(rule.allowed, path, python):
                undecided = undecided or Refusal(rule, forbidden=False)
            elif not self.old:
                return None
        return undecided

    def _covers(self, prefixes: list[str], path: str, python: bool) -> bool:
        if python:
            return any(paths.within(path, prefix.replace(".", "/")) for prefix in prefixes)
        return any(path.startswith(prefix) if self.old else paths.within(path, prefix) for prefix in prefixes)
