"""The list of checks, and their repairs."""

from __future__ import annotations

from kubewright.imports.check import check as check_imports
from kubewright.imports.check import is_fixable
from kubewright.index.tree import Index
from kubewright.owners.check import check as check_owners
from kubewright.repo.findings import Finding
from kubewright.repo.writes import Edit, apply_edits
from kubewright.verify.build_files import build_file_edits, check_build_files

# Imports come first, since mending them changes what BUILD files should say.
CHECKS = (check_imports, check_build_files, check_owners)


def verify(index: Index, since: str | None = None) -> list[Finding]:
    """What is wrong. `since` adds the checks of the commits after it."""
    findings = []
    if since:
        from kubewright.notes.check import check_commits

        findings += check_commits(index.workspace, since)
    findings[:0] = [finding for check in CHECKS for finding in check(index)]
    index.save()
    return findings


def mend(index: Index) -> list[str]:
    """Mend what can be mended. Returns the paths of the files that changed."""
    changed = set()
    for repair in _REPAIRS:
        if edits := repair(index):
            apply_edits(index.workspace.root, edits)
            index.forget()
            changed |= {edit.path for edit in edits}
    return sorted(changed)


def repairs(index: Index) -> list[Edit]:
    """The changes that `mend` would make, without making them."""
    return sorted({edit.path: edit for repair in reversed(_REPAIRS) for edit in repair(index)}.values())


def _import_edits(index: Index) -> list[Edit]:
    if not any(map(is_fixable, check_imports(index))):
        return []

    from kubewright.imports.fix import fix_edits

    return fix_edits(index)


_REPAIRS = (_import_edits, build_file_edits)
