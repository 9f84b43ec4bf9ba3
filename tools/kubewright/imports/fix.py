"""Rewrites the imports that go through staging/ or vendor/ to their published names."""

from __future__ import annotations

import re

from kubewright.buildfiles.model.inputs import Inputs
from kubewright.imports import labels
from kubewright.imports.check import check, is_fixable
from kubewright.imports.discovery import discover
from kubewright.imports.go.duplicates import republished
from kubewright.imports.graph import Graph
from kubewright.imports.preview import behind_links, preview
from kubewright.imports.regeneration import regenerated
from kubewright.imports.violations import misrouted
from kubewright.index.tree import Index
from kubewright.repo import paths
from kubewright.repo.findings import Finding
from kubewright.repo.paths import BUILD_NAMES
from kubewright.repo.writes import Edit


def fix_edits(index: Index, findings: list[Finding] | None = None) -> list[Edit]:
    """The changes to sources and BUILD files that mend the check's fixable findings, which the caller may have."""
    files = sorted({finding.path for finding in findings or check(index) if is_fixable(finding)})
    if not files:
        return []
    inputs = Inputs(index)
    graph = Graph(index, discover(inputs))
    # A link and the file that it points to must not both be written.
    real = {behind_links(index.workspace, path): path for path in files}
    sources = [(path, inputs.read(path) or b"") for path in real.values()]
    edits = [Edit(path, data, _fixed(graph, path, data)) for path, data in sources]
    edits += _dependencies(graph, inputs, sorted({*map(paths.parent, files)}))
    edits = [edit for edit in edits if edit.before != edit.after]
    with preview(index, edits, {}) as after:
        return sorted(regenerated(index, after, edits, {}))


def _fixed(graph: Graph, path: str, data: bytes) -> bytes:
    if path.endswith(".go"):
        return republished(data, path, graph.published_go, graph.qualifier)

    from kubewright.imports.python.statements import Renaming, rewrite

    package = graph.layout.python_package(path)
    return rewrite(data, path, Renaming(graph.python.published, package, package))


def _dependencies(graph: Graph, inputs: Inputs, directories: list[str]) -> list[Edit]:
    """Where BUILD files know staged packages by their links in vendor/, the labels follow the imports."""
    layout = graph.layout
    files = (paths.join(directory, name) for directory in directories for name in BUILD_NAMES)
    builds = {path: content for path in files if (content := inputs.read(path))}
    wrong = {path: [step.name for step, _ in misrouted(graph, paths.parent(path))] for path in builds}
    targets = {graph.go_directory(name) or "" for names in wrong.values() for name in names}
    linked = {
        target: f"vendor/{layout.go_name(target)}" for target in targets if layout.module_of(target) in layout.linked
    }

    def relabel(match: re.Match[str]) -> str:
        package, colon, name = match[0][3:-1].partition(":")
        is_label = match[0].startswith('"//') and package in linked and name != "all-srcs"
        return f'"//{linked[package]}{colon}{name}"' if is_label else match[0]

    if not linked or not labels.prefers_vendor(layout, graph.index, builds.values()):
        return []
    return [Edit(path, content, labels.edit(content, relabel)) for path, content in builds.items()]
