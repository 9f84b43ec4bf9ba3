"""Checks what is being pushed, which need not be what is in the work tree."""

import fcntl
import os
from collections.abc import Iterable

from kubewright.notes.check import check_commits, usual_base
from kubewright.repo.errors import UserError
from kubewright.repo.findings import Finding
from kubewright.repo.workspace import Workspace
from kubewright.verify.run import verify


def verify_push(workspace: Workspace, lines: Iterable[str]) -> list[Finding]:
    """`lines` are what git gives a pre-push hook. Deletions and tags are not checked."""
    findings: list[Finding] = []
    for line in filter(str.strip, lines):
        if len(fields := line.split()) < 4:
            raise UserError("--pre-push reads git's lines `LOCAL_REF LOCAL_ID REMOTE_REF REMOTE_ID` on standard input")
        commit, destination, old = fields[-3:]
        if commit.strip("0") and not destination.startswith(("refs/tags/", "refs/notes/")):
            findings += _verify_commit(workspace, workspace.git.commit(commit), old)
    return list(dict.fromkeys(findings))


def _verify_commit(workspace: Workspace, commit: str, old: str) -> list[Finding]:
    git = workspace.git
    checked_out = commit == git.find_commit("HEAD")
    clean = checked_out and not git.run("--no-optional-locks", "status", "--porcelain", "--untracked-files=normal")
    findings = verify(workspace) if clean else _verify_copy(workspace, commit)
    if base := git.find_commit(old) or usual_base(git, commit):
        findings += check_commits(workspace, base, commit)
    return findings


def _verify_copy(workspace: Workspace, commit: str) -> list[Finding]:
    """The copy stays in the cache with an index of its own, so that the next push only brings it up to date."""
    from kubewright.forge.submodules import Project
    from kubewright.forge.worktree import export

    home = os.path.join(workspace.cache.make_directory(), "pushed")
    # Some rules are named after the root directory.
    tree = os.path.join(home, "tree", os.path.basename(workspace.root))
    os.makedirs(tree, exist_ok=True)
    with open(os.path.join(home, "lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # Only the main branch may name addresses. What is pushed, and its parent, may be somebody's pull request.
        base = usual_base(workspace.git, commit) or ""
        project = Project.top(workspace.git, "" if base.endswith("^") else base, os.path.join(home, "submodules"))
        export(project, commit, tree, os.path.join(home, "records"), {"GIT_LFS_SKIP_SMUDGE": "1"})
        return verify(Workspace(tree))
