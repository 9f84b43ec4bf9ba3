"""Finds what a move would newly break: Go's `internal` rule, a restriction, or the absence of cycles."""

from __future__ import annotations

import keyword
import re
import sys
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from kubewright.buildfiles.model.inputs import Inputs
from kubewright.imports.check import FIX_ADVICE
from kubewright.imports.fences import Fences
from kubewright.imports.graph import Chain, Graph, Import
from kubewright.imports.layout import go_skips, is_foreign
from kubewright.imports.move.relocation import Relocation
from kubewright.imports.outsiders import git_ignored
from kubewright.imports.restriction_files import read_restrictions
from kubewright.imports.violations import Inspector, Violation
from kubewright.repo import paths
from kubewright.repo.errors import UserError
from kubewright.repo.findings import Finding

_UNUSABLE_PART = re.compile(r"(?i)\.(?:/|$)|/(?:con|prn|aux|nul|com[1-9]|lpt[1-9])(?:[./]|$)")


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
        if _UNUSABLE_PART.search(after.go_name(new)) and not _UNUSABLE_PART.search(before.go_name(old)):
            raise UserError(
                f"{new}: Go refuses a part that ends with a dot, or that is a device's name on Windows; choose another"
            )
        _check_case(relocation)
    if f"{old}/__init__.py" in relocation.files and is_dotted(before.python_name(old)):
        check_dotted(after.python_name(new), new)
        _check_unshadowed(relocation)


def _check_case(relocation: Relocation) -> None:
    above, new = paths.parent(relocation.new), relocation.new
    for name in relocation.graph.index.listing(above).subdirs:
        other = paths.join(above, name)
        if other not in (new, relocation.old) and other.lower() == new.lower():
            raise UserError(f"{new}: Go refuses paths that differ only in case, and {other} exists; choose another")


def _check_unshadowed(relocation: Relocation) -> None:
    """Of two modules with one name, Python imports only one."""
    new = relocation.new
    old_top, new_top = (
        name.partition(".")[0]
        for name in (relocation.before.python_name(relocation.old), relocation.after.python_name(new))
    )
    if new_top != old_top and new_top in sys.stdlib_module_names:
        raise UserError(f'{new}: "{new_top}" is a module of the standard library; choose another name')
    for above in paths.upwards(new):
        module, graph = f"{above}.py", relocation.graph
        if graph.is_python(module) and module not in relocation.files and not graph.index.stamp(above):
            raise UserError(f"{module}: a directory of the same name would clash with it; choose another name")


def is_dotted(name: str) -> bool:
    return all(part.isidentifier() and not keyword.iskeyword(part) for part in name.split("."))


def check_dotted(name: str, new: str) -> str:
    if not is_dotted(name.removesuffix(".*")):
        raise UserError(f'{new}: Python could not import "{name}"; choose a path whose parts are identifiers')
    return name


def newly_broken(relocation: Relocation, after: Graph, changed: Iterable[str]) -> list[Finding]:
    """`changed` are the files that are rewritten, by their old paths. Findings name files by their new paths."""
    before = relocation.graph
    moved = sorted({paths.parent(path) for path in relocation.files if path.endswith((".go", ".py"))})
    importers = sorted({paths.parent(path) for path in changed if path.endswith((".go", ".py"))}.difference(moved))
    fences, new_moved = _fences(after), [*map(relocation.path, moved)]
    distant = _distant(fences, new_moved)
    found = _violations(fences, importers, [*new_moved, *distant])
    if found:
        # A fault that is there already is not the move's.
        earlier = _violations(_fences(before), importers, [*moved, *distant])
        known = {_identity(violation, before, relocation) for violation in earlier}
        origins = {new: old for old, new in relocation.files.items()}
        files = [origins.get(violation.chain[0].file, violation.chain[0].file) for violation in found]
        ignored = git_ignored(before.index.workspace, files)
        found = [
            violation
            for violation, file in zip(found, files, strict=True)
            if file not in ignored and _identity(violation, after, None) not in known
        ]
    if (cycle := _package_cycle(after, new_moved)) and not _package_cycle(before, moved):
        found.append(Violation(cycle, "closes a cycle of packages; move the rest of the cycle too, or break it"))
    if crosses_modules(relocation) and (cycle := _module_cycle(after)) and not _module_cycle(before):
        found.append(Violation(cycle, "closes a cycle of libraries; move what the package needs along with it"))
    return sorted({violation.finding(after) for violation in found})


def crosses_modules(relocation: Relocation) -> bool:
    source = relocation.path(relocation.before.module_of(relocation.old))
    return relocation.has_go and source != relocation.after.module_of(relocation.new)


def _fences(graph: Graph) -> Fences:
    return Fences(graph, read_restrictions(Inputs(graph.index)))


def _distant(fences: Fences, moved: list[str]) -> list[str]:
    """The directories that stay, yet may now break a transitive rule by what they lead to."""
    graph = fences.graph
    if any(fences.rules(fences.holders(directory), True, True) for directory in moved):
        tops = [""]
    else:
        names = {(graph.name_of(node), graph.is_python(node)) for directory in moved for node in graph.nodes(directory)}
        tops = [
            top
            for top in fences.restrictions.rules
            if any(fences.judge(fences.holders(top), name, python, False, True) for name, python in names)
        ]
    return sorted({directory for top in tops for directory in graph.index.walk(top)}.difference(moved))


def _violations(fences: Fences, importers: list[str], others: list[str]) -> list[Violation]:
    """An importer leads to the same packages as before, so only its direct imports matter."""
    found = [*Inspector(fences, far=False).violations(importers), *Inspector(fences).violations(others)]
    found += _hidden(fences.graph, [*importers, *others])
    return [violation for violation in found if FIX_ADVICE not in violation.message]


def _identity(violation: Violation, graph: Graph, relocation: Relocation | None) -> tuple[str, ...]:
    last = violation.chain[-1]
    parts = violation.chain[0].file, graph.target(last) or last.name, violation.rule_file
    return (*(map(relocation.path, parts) if relocation else parts), violation.message.rpartition("; ")[2])


def _go_imports(graph: Graph, directories: Iterable[str], *, tests: bool) -> Iterator[tuple[str, Import]]:
    for directory in directories:
        if not go_skips(directory):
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
