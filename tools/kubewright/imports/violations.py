"""Holds the imports of a directory against the layout and the restrictions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kubewright.imports.check import FIX_ADVICE
from kubewright.imports.fences import Fences, Holders
from kubewright.imports.graph import Chain, Graph, Import, Reached, chain_to
from kubewright.imports.layout import nearest, staged_module
from kubewright.imports.restrictions import Refusal, Tree
from kubewright.repo import paths
from kubewright.repo.findings import Finding
from kubewright.repo.settings.imports import ImportsSettings


class Violation(NamedTuple):
    chain: Chain
    """It starts in the file at fault."""
    message: str
    rule_file: str = ""

    def finding(self, graph: Graph) -> Finding:
        first = self.chain[0]
        detail = describe(self.chain, graph, indent="    ") if self.chain[1:] else ""
        return Finding(first.file, graph.line_of(first), self.message, detail=detail)


def describe(chain: Chain, graph: Graph, indent: str = "") -> str:
    return "\n".join(f"{indent}{step.file}:{graph.line_of(step)}: imports {step.name}" for step in chain)


def misrouted(graph: Graph, directory: str) -> Iterator[tuple[Import, str]]:
    """The imports in a directory that lead through staging/ or vendor/, each with its published name."""
    for node in graph.nodes(directory):
        if node == directory:
            for file in graph.go_files(node):
                for name in file[2]:
                    if (published := graph.published_go(name)) != name:
                        yield Import(name, paths.join(node, file[0]), 0), published
        else:
            for name, places in graph.imports(node).items():
                if (published := graph.python.published(name)) != name:
                    yield from ((place, published) for place in places)


class Inspector:
    def __init__(self, fences: Fences, *, far: bool = True) -> None:
        """Without `far`, only direct imports are looked at."""
        self._fences, self._graph, self._layout, self._far = fences, fences.graph, fences.graph.layout, far
        self._settings = self._graph.index.workspace.config.get(ImportsSettings)
        self._excluded = {paths.join(directory) for directory in self._settings.exclude}
        self._trees: dict[str, list[Tree]] = {}
        for tree in fences.restrictions.trees:
            self._trees.setdefault(tree.base, []).append(tree)
        self.suspects: set[str] = set()
        """The directories whose findings may change with a file elsewhere, in ways that `Fences.absorb` misses."""

    def violations(self, directories: Iterable[str]) -> list[Violation]:
        found: list[Violation] = []
        for directory in directories:
            if not self._excluded or nearest(directory, self._excluded) is None:
                found += self._in_directory(directory)
        self.suspects.update(paths.parent(violation.chain[0].file) for violation in found)
        return found

    def _in_directory(self, directory: str) -> Iterator[Violation]:
        for step, published in misrouted(self._graph, directory):
            route = step.name.removesuffix(published).removeprefix(f"{self._layout.modules.get('')}/")
            through = route if step.name.endswith(published) else step.name
            yield Violation([step], f"imports {published} through {through.rstrip('.')}; {FIX_ADVICE}")
        for node in self._graph.nodes(directory):
            if library := self._layout.library_of(directory):
                yield from self._leaving(library, node)
            if holders := self._fences.holders(directory):
                yield from self._against_rules(node, holders)
            if self._fences.any_inverse:
                yield from self._against_inverse_rules(node)
        for tree in (tree for above in paths.upwards(directory) for tree in self._trees.get(above, ())):
            if nearest(directory, tree.ignored) is None:
                yield from self._against_tree(directory, tree)

    def _leaving(self, library: str, node: str) -> Iterator[Violation]:
        layout = self._layout
        # An example or a tool with a go.mod of its own is no part of the library above it.
        if not self._graph.is_python(node) and len(layout.module_of(node)) > len(library):
            return
        for name, places in self._graph.imports(node).items():
            target = self._graph.target(places[0])
            if target is None:
                in_main = "" in layout.modules and paths.within(name, layout.modules[""]) and not self._is_other(name)
            else:
                in_main = not layout.library_of(target) and not target.startswith("vendor/")
                in_main = in_main and (places[0].is_python or not layout.module_of(target))
            if in_main:
                message = (
                    f"the staged library {library} imports {name} from the main repository; "
                    "move what it needs into a staged library"
                )
                yield from (Violation([place], message) for place in places)

    def _is_other(self, name: str) -> bool:
        modules = self._layout.modules
        return self._layout.published_go(name) != name or any(
            directory and paths.within(name, module) for directory, module in modules.items()
        )

    def _against_rules(self, node: str, holders: Holders) -> Iterator[Violation]:
        graph, fences = self._graph, self._fences
        own, direct = graph.name_of(node), graph.imports(node, tests=not fences.restrictions.old)
        for name, places in direct.items():
            if name != own and (refusal := fences.refusal(holders, places[0])):
                message = f"imports {name}, which {_objection(refusal)}; drop the import or change the rule"
                yield from (Violation([place], message, refusal.rule.file) for place in places)
        if not self._far or not fences.rules(holders, False, True):
            return
        refusals, reached = fences.refused_beyond(holders, (places[0] for places in direct.values()))
        if refusals:
            self.suspects.add(graph.directory_of(node))
        reported = {
            name
            for name in refusals
            if name != own and (name not in direct or fences.refusal(holders, direct[name][0]))
        }
        for name in reported - direct.keys():
            chain = chain_to(name, reached)
            # Only the first refused import of a chain is news; the rest go when it goes.
            if not any(step.name in reported for step in chain[:-1]):
                message = f"leads to {name}, which {_objection(refusals[name])}; break the chain or change the rule"
                yield Violation(chain, message, refusals[name].rule.file)

    def _against_inverse_rules(self, node: str) -> Iterator[Violation]:
        graph, fences = self._graph, self._fences
        python, own, direct = graph.is_python(node), graph.name_of(node), graph.imports(node)
        reached: Reached = {name: (places[0], None) for name, places in direct.items()}
        if self._far and fences.any_far_inverse:
            targets = (graph.target(places[0]) for places in direct.values())
            guards = {holders for target in targets if target is not None for holders in fences.guards(target)}
            if any(fences.judge(holders, own, python, True, True) for holders in guards):
                self.suspects.add(graph.directory_of(node))
                reached = graph.reach(places[0] for places in direct.values())
        for name, (step, importer) in reached.items():
            target = graph.target(step)
            if target is None or graph.directory_of(target) == graph.directory_of(node):
                continue
            holders = fences.holders(graph.directory_of(target))
            if holders and (refusal := fences.judge(holders, own, python, True, bool(importer))):
                verb, remedy = ("leads to", "break the chain") if importer else ("imports", "drop the import")
                message = f"{verb} {name}, which {_objection(refusal)} for {own}; {remedy} or change the rule"
                chains = [chain_to(name, reached)] if importer else [[place] for place in direct[name]]
                yield from (Violation(chain, message, refusal.rule.file) for chain in chains)

    def _against_tree(self, directory: str, tree: Tree) -> Iterator[Violation]:
        inside = f"/{paths.below(directory, tree.base)}"
        if any(part in inside + "/" for part in ("/_", "/.", "/testdata/", "/vendor/")):
            return
        own = self._layout.go_name(tree.base)
        library = staged_module(f"staging/src/{own}")
        governed = self._settings.restricted_prefix or f"{paths.parent(library[1]) if library else own}/"
        for name, places in self._graph.imports(directory, tests=tree.tests).items():
            published = self._graph.published_go(name)
            if published.startswith(governed) and not any(
                paths.within(published, p) for p in (own, *tree.allowed) if p
            ):
                message = (
                    f"imports {name}, which {tree.file}:{tree.line} does not allow; "
                    "drop the import or add it to allowedImports"
                )
                yield from (Violation([place], message, tree.file) for place in places)


def _objection(refusal: Refusal) -> str:
    return f"{refusal.rule.file}:{refusal.rule.line} {'forbids' if refusal.forbidden else 'does not allow'}"
