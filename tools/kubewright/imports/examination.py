"""Works out the check's findings, looking again only at the directories that a change can have affected."""

from __future__ import annotations

import marshal
import zlib
from typing import Any

from kubewright.buildfiles.model.inputs import Inputs, Stamps, unchanged
from kubewright.imports.fences import Fences
from kubewright.imports.graph import Graph
from kubewright.imports.layout import Layout
from kubewright.imports.outsiders import git_ignored
from kubewright.imports.restrictions import BOSS_FILE, TREES_FILE, Restrictions
from kubewright.imports.violations import Inspector
from kubewright.index.tree import Index
from kubewright.repo import paths
from kubewright.repo.findings import Finding
from kubewright.repo.paths import BUILD_NAMES, directories_of

_NOTHING: Any = ({}, (), (), {}, None, ())
_SHAPING = (".py", "go.mod", "pyproject.toml", *BUILD_NAMES, BOSS_FILE, TREES_FILE)


def examine(index: Index, directories: list[str], changed: list[str], state: bytes) -> tuple[Stamps, list[Any], bytes]:
    """What the findings depend on besides the directories, the findings, and the state to give the next call."""
    stamps, layout, plain, shapes, memory, suspects = marshal.loads(state) if state else _NOTHING
    if state and unchanged(stamps, index) and all(shapes[path] == _shape(index, path) for path in changed):
        graph, restrictions = Graph(index, Layout(*layout)), Restrictions.restore(plain)
    else:
        from kubewright.imports.discovery import discover
        from kubewright.imports.restriction_files import read_restrictions

        inputs = Inputs(index)
        graph, restrictions = Graph(index, discover(inputs)), read_restrictions(inputs)
        stamps, memory, shapes = inputs.stamps, None, {path: _shape(index, path) for path in directories}
    fences, pending = Fences(graph, restrictions, memory), sorted({*changed, *suspects})
    if memory is None or not fences.absorb(changed):
        fences, pending = Fences(graph, restrictions), directories
    inspector = Inspector(fences)
    violations = inspector.violations(pending)
    files = {*(path for path, _, _ in restrictions.problems)}
    files |= {path for violation in violations for path in (violation.chain[0].file, violation.rule_file) if path}
    ignored = git_ignored(index.workspace, files)
    findings = {Finding(*problem) for problem in restrictions.problems if problem[0] not in ignored}
    findings |= {each.finding(graph) for each in violations if ignored.isdisjoint((each.chain[0].file, each.rule_file))}
    state = marshal.dumps(
        (stamps, tuple(graph.layout), restrictions.plain(), shapes, fences.memory, inspector.suspects)
    )
    return stamps | _ignore_stamps(index, files), [*map(tuple, sorted(findings))], state


def _ignore_stamps(index: Index, files: set[str]) -> Stamps:
    deciding = {paths.join(above, ".gitignore") for above in directories_of(files)}
    return {path: index.file_stamp(path) for path in (*deciding, ".git/index", ".git/info/exclude") if files}


def _shape(index: Index, directory: str) -> int:
    """Changes with whatever in a listing decides the layout, the restrictions, or where an import leads."""
    files, _, links = index.listing(directory)
    has_go = any(name.endswith(".go") for name in files)
    return zlib.crc32(repr((has_go, links, [name for name in files if name.endswith(_SHAPING)])).encode())
