"""Adds and removes load statements so that they match the rules that a file uses."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.rule import Rule
from kubewright.starlark.syntax import Assign, Def, Ident, Load, Node, Symbol, walk


class Source(NamedTuple):
    """A .bzl file and the symbols that are loaded from it."""

    module: str
    symbols: tuple[str, ...]
    after: tuple[str, ...] = ()
    """In a WORKSPACE, the calls that must come before the load."""


class LoadRepairer:
    """Of two sources that offer a symbol, the later wins."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources: dict[str, Source] = {}
        for source in sources:
            self._sources.setdefault(source.module, source)
        self._modules = {symbol: source.module for source in sources for symbol in source.symbols}

    def repair(self, build: BuildFile, used: set[str] | None = None) -> None:
        """Load the known symbols that the file uses, and no other known ones. Unknown files and symbols stay."""
        needed = self._modules.keys() & (used_names(build.statements) if used is None else used)
        for load in build.loads:
            if load.module not in self._sources:
                needed.difference_update([symbol.local for symbol in load.symbols])
        missing: dict[str, set[str]] = {}
        for name in needed:
            missing.setdefault(self._modules[name], set()).add(name)
        for load in [load for load in build.loads if load.module in self._sources]:
            self._set_symbols(load, missing.pop(load.module, set()))
            if not load.symbols:
                build.delete(load)
        if missing:
            for module, source in self._sources.items():
                if module in missing:
                    build.insert(Load(module, list(map(Symbol, sorted(missing[module])))), _position(build, source))

    def _set_symbols(self, load: Load, wanted: set[str]) -> None:
        loaded = {symbol.local for symbol in load.symbols}
        if loaded != wanted:
            symbols = [symbol for symbol in load.symbols if symbol.local in wanted or symbol.local not in self._modules]
            if symbols != load.symbols or wanted - loaded:
                symbols += map(Symbol, wanted - loaded)
                load.symbols = sorted(symbols, key=lambda symbol: (symbol.local != symbol.original, symbol.local))
                load.multiline |= any(symbol.local != symbol.original for symbol in symbols) and len(symbols) > 1


def used_names(statements: Iterable[Node | Rule]) -> set[str]:
    """The names that statements use and do not define."""
    names: set[str] = set()
    defined: set[str] = set()
    nodes: list[Node] = []
    for statement in statements:
        if isinstance(statement, Rule):
            names.add(statement.kind.partition(".")[0])
            if statement.assignments is not None:
                nodes += statement.args
                nodes += [value for value in statement.attrs.values() if isinstance(value, Node)]
        elif type(statement) is not Load:
            nodes.append(statement)
            if isinstance(statement, Assign | Def):
                defined.add(statement.key if isinstance(statement, Assign) else statement.name)
    for root in nodes:
        keywords = set()
        for node in walk(root):
            if type(node) is Assign:
                keywords.add(node.left)
            elif type(node) is Ident and node not in keywords:
                names.add(node.name)
    return names - defined


def _position(build: BuildFile, source: Source) -> int:
    return max((build.statements.index(rule) + 1 for rule in build.rules if rule.kind in source.after), default=0)
