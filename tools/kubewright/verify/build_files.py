"""The check that BUILD files are what the generator would write."""

from __future__ import annotations

from collections.abc import Iterator

from kubewright.buildfiles.plan import Plan, bazel_roots, configured_options, plan
from kubewright.index.tree import Index
from kubewright.repo.findings import Finding
from kubewright.repo.settings.build_files import BuildFilesSettings
from kubewright.repo.writes import Edit


def check_build_files(index: Index) -> list[Finding]:
    findings = []
    for prefix, result in _plans(index, prune=False):
        findings += [finding._replace(path=prefix + finding.path) for finding in result.findings()]
        if result.edits:
            from kubewright.buildfiles.report import stale_finding

            findings += [stale_finding(edit._replace(path=prefix + edit.path)) for edit in result.edits]
    return sorted(findings)


def build_file_edits(index: Index) -> list[Edit]:
    plans = _plans(index, prune=True)
    return [edit._replace(path=prefix + edit.path) for prefix, result in plans for edit in result.edits]


def _plans(index: Index, *, prune: bool) -> Iterator[tuple[str, Plan]]:
    """A plan for each Bazel workspace, with the prefix that makes its paths the repository's."""
    for root in bazel_roots(index) if index.workspace.config.get(BuildFilesSettings).enabled else ():
        inner = Index(index.workspace.nested(index.workspace.path(root))) if root else index
        options = configured_options(inner.workspace)
        yield root and f"{root}/", plan(inner, options, options.directories or [""], prune=prune)
