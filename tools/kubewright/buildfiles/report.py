"""Says what a plan would change, in Gazelle's form and as findings."""

import os

from kubewright.repo.findings import Finding
from kubewright.repo.writes import Edit, unified_diff

# Gazelle's diffs carry this in place of a time. `patch` would take the epoch itself to mean that a file is absent.
_NO_TIME = "1970-01-01 00:00:00.000000001 +0000"


def gazelle_diff(edit: Edit) -> str:
    """A patch for `patch -p0`."""
    hunks = unified_diff(edit).split("\n", 2)[2:]
    old = os.devnull if edit.before is None else edit.path
    return f"--- {old}\t{_NO_TIME}\n+++ {edit.path}\t{_NO_TIME}\n{hunks[0]}" if hunks else ""


def stale_finding(edit: Edit) -> Finding:
    diff = unified_diff(edit)
    hunk = diff.split("\n")[2:]
    # The finding points at the first line that differs, past the hunk's context.
    context = next((count for count, line in enumerate(hunk[1:]) if not line.startswith(" ")), 0)
    line = int(hunk[0].split()[1].strip("-").partition(",")[0]) + context if edit.before and hunk else 0
    state = "missing" if edit.before is None else "out of date"
    return Finding(edit.path, line, f"this file is {state}; run `kubewright verify --fix`", detail=diff)
