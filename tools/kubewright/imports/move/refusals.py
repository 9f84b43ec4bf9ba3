"""Finds what a move would newly break: Go's `internal` rule, a restriction, or the absence of cycles."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from kubewright.buildfiles.model import paths
from kubewright.buildfiles.model.inputs import Inputs
from kubewright.imports.check import FIX_ADVICE
from kubewright.imports.examination import git_ignored
from kubewright.imports.graph import Chain, Graph, Import
from kubewright.imports.layout import is_foreign
from kubewright.imports.move.relocation import Relocation
from kubewright.imports.restriction_files import read_restrictions
from kubewright.imports.violations import Inspector, Violation
from kubewright.repo.errors import UserError
from kubewright.repo.findings import Finding


def check_names(relocation: Relocation) -> None:
    """Refuse a place whose name could not be written in an import."""
    old, new, before, after = relocation.old, relocation.new, relocation.before, relocation.after
    if is_foreign(new):
        return
    if relocation.has_go:
        if before.module_of(old) and after.module_of(new) not in after.modules:
            raise UserError(f"{new}: its import path is unknown; set go-prefix under [imports] in kubewright.toml")
        valid = re.compile(r"[A-Za-z0-9._~+/-]*").fullmatch
        if valid(before.go_name(old)) and not valid(after.go_name(new)):
            raise UserError(
                f"{new}: a Go import path may have only ASCII letters, digits and - . _ ~ +; choose another"
            )
    if f"{old}/__init__.py" in relocation.files and is_dotted(before.python_name(old)):
        check_dotted(after.python_name(new), new)


def is_dotted(name: str) -> bool:
    return all(part.isidentifier() and not keyword.iskeyword(part) for part in name.split("."))


def check_dotted(name: str, new: str) -> str:
    if not is_dotted(name.removesuffix(".*")):
        raise UserError(f'{new}: Python could not import "{name}"; choose a path whose parts are identifiers')
    return name


def newly_broken(relocation: Relocation, after: Graph, changed: Iterable[str]) -> list[Finding]:
    """`changed` are the files that are rewritten, by their old paths. Findings name files by their new paths."""
    before = relocation.graph
    near = sorted({paths.parent(path) for path in (*changed, *relocation.files) if path.endswith((".go", ".py"))})
    new_near = [*map(relocation.path, near)]
    found = [*_violations(after, new_near), *_hidden(after, new_near)]
    if found:
        # A fault that is there already is not the move's.
        known = {_identity(each, before, relocation) for each in (*_violations(before, near), *_hidden(before, near))}
        found = [each for each in found if _identity(each, after, None) not in known]
        origins = {new: old for old, new in relocation.files.items()}
        ignored = git_ignored(
            before.index.workspace, (origins.get(each.chain[0].file, each.chain[0].file) for each in found)
        )
        found = [each for each in found if origins.get(each.chain[0].file, each.chain[0].file) not in ignored]
    if (cycle := _package_cycle(after, new_near)) and not _package_cycle(before, near):
        found.append(Violation(cycle, "closes a cycle of packages; move the rest of the cycle too, or break it"))
    if crosses_modules(relocation) and (cycle := _module_cycle(after)) and not _module_cycle(before):
        found.append(Violation(cycle, "closes a cycle of libraries; move what the package needs along with it"))
    return sorted({violation.finding(after) for violation in found})


def crosses_modules(relocation: Relocation) -> bool:
    source = relocation.path(relocation.before.module_of(relocation.old))
    return relocation.has_go and source != relocation.after.module_of(relocation.new)


def _violations(graph: Graph, near: list[str]) -> list[Violation]:
    """Only a transitive rule can be broken in a directory whose own files stay as they are."""
    restrictions = read_restrictions(Inputs(graph.index))
    directories = graph.index.walk() if restrictions.looks_far() else near
    return [each for each in Inspector(graph, restrictions).violations(directories) if FIX_ADVICE not in each.message]


def _identity(violation: Violation, graph: Graph, relocation: Relocation | None) -> tuple[str, ...]:
    last = violation.chain[-1]
    parts = violation.chain[0].file, graph.target(last) or last.name, violation.rule_file
    return (*(map(relocation.path, parts) if relocation else parts), violation.message.rpartition("; ")[2])


def _go_imports(graph: Graph, directories: Iterable[str], *, tests: bool) -> Iterator[tuple[str, Import]]:
    for directory in directories:
        if not is_foreign(directory):
            for places in graph.imports(directory, tests=tests).values():
                yield directory, places[0]


def _hidden(graph: Graph, directories: list[str]) -> Iterator[Violation]:
    for directory, step in _go_imports(graph, directories, tests=True):
        root = paths.internal_root(step.name)
        if root and not paths.within(graph.layout.go_name(directory), root):
            yield Violation([step], f"imports {step.name}, which is internal to {root}; keep the two under one parent")


def _package_cycle(graph: Graph, directories: list[str]) -> Chain:
    edges: dict[str, dict[str, Import]] = {}
    pending = [directory for directory in directories if not is_foreign(directory)]
    for directory in pending:
        if directory not in edges:
            steps = graph.steps(directory)
            edges[directory] = {target: step for step, target in steps if target is not None and not is_foreign(target)}
            pending += edges[directory]
    return _cycle(edges)


def _module_cycle(graph: Graph) -> Chain:
    layout = graph.layout
    edges: dict[str, dict[str, Import]] = {}
    directories = (directory for directory in graph.index.walk() if directory in graph.nodes(directory))
    for directory, step in _go_imports(graph, directories, tests=True):
        target = graph.target(step)
        if target is not None and not is_foreign(target) and layout.module_of(target) != layout.module_of(directory):
            edges.setdefault(layout.module_of(directory), {}).setdefault(layout.module_of(target), step)
    return _cycle(edges)


def _cycle(edges: dict[str, dict[str, Import]]) -> Chain:
    try:
        TopologicalSorter(edges).prepare()
    except CycleError as error:
        nodes = error.args[1][::-1]
        return [edges[importer][imported] for importer, imported in pairwise(nodes)]
    return []
