"""The list of checks, and their repairs."""

from __future__ import annotations

from kubewright.imports.check import check as check_imports
from kubewright.imports.check import is_fixable
from kubewright.index.tree import Index
from kubewright.owners.check import check as check_owners
from kubewright.repo.findings import Finding
from kubewright.repo.workspace import Workspace
from kubewright.repo.writes import Edit, apply_edits
from kubewright.verify.build_files import build_file_edits, check_build_files

# Imports come first, since mending them changes what BUILD files should say.
CHECKS = (check_imports, check_build_files, check_owners)


def verify(workspace: Workspace, fix: bool = False, since: str | None = None) -> list[Finding]:
    """What is wrong; with `fix`, what is still wrong after mending. `since` adds the checks of the commits after it."""
    index = Index(workspace)
    findings = []
    if since:
        from kubewright.notes.check import check_commits

        findings += check_commits(workspace, since)
    for repair in _REPAIRS if fix else ():
        if edits := repair(index):
            apply_edits(workspace.root, edits)
            index.forget()
    findings[:0] = [finding for check in CHECKS for finding in check(index)]
    index.save()
    return findings


def repairs(workspace: Workspace) -> list[Edit]:
    """The changes that `fix` would make, without making them."""
    index = Index(workspace)
    return sorted({edit.path: edit for repair in reversed(_REPAIRS) for edit in repair(index)}.values())


def _import_edits(index: Index) -> list[Edit]:
    if not any(map(is_fixable, check_imports(index))):
        return []

    from kubewright.imports.fix import fix_edits

    return fix_edits(index)


_REPAIRS = (_import_edits, build_file_edits)
