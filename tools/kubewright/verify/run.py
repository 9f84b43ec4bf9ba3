"""The list of checks, and their repairs."""

from __future__ import annotations

from kubewright.buildfiles.plan import configured_options, is_bazel_workspace, plan
from kubewright.index.tree import Index
from kubewright.owners.check import check as check_owners
from kubewright.repo.findings import Finding
from kubewright.repo.settings.build_files import BuildFilesSettings
from kubewright.repo.workspace import Workspace
from kubewright.repo.writes import apply_edits


def verify(workspace: Workspace, fix: bool = False, since: str | None = None) -> list[Finding]:
    """What is wrong; with `fix`, what is still wrong after mending. `since` adds the checks of the commits after it."""
    index = Index(workspace)
    findings = []
    if since:
        from kubewright.notes.check import check_commits

        findings += check_commits(workspace, since)
    findings += _build_files(index, fix)
    findings += check_owners(index)
    index.save()
    return findings


def _build_files(index: Index, fix: bool) -> list[Finding]:
    workspace = index.workspace
    if not workspace.config.get(BuildFilesSettings).enabled or not is_bazel_workspace(index):
        return []
    options = configured_options(workspace)
    result = plan(index, options, options.directories or [""], prune=fix)
    if not result.edits:
        return result.findings()
    if fix:
        apply_edits(workspace.root, result.edits)
        index.forget()
        return result.findings()

    from kubewright.buildfiles.report import stale_finding

    return sorted([*result.findings(), *map(stale_finding, result.edits)])
