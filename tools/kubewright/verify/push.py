"""Checks what is being pushed, which need not be what is in the work tree."""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from kubewright.index.tree import Index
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
    findings = verify(Index(workspace)) if clean else _verify_copy(workspace, commit)
    if base := git.find_commit(old) or usual_base(git, commit):
        findings += check_commits(workspace, base, commit)
    return findings


def _verify_copy(workspace: Workspace, commit: str) -> list[Finding]:
    """The copy has the submodules that the work tree has, so that uncommitted work makes no difference."""
    from kubewright.forge.submodules import Project
    from kubewright.forge.worktree import export

    with _home_of_copy(workspace) as home:
        # Some rules are named after the root directory.
        tree = os.path.join(home, "tree", os.path.basename(workspace.root))
        project = Project.top(workspace.git, base="", downloads="")
        export(project, commit, tree, os.path.join(home, "records"), {"GIT_LFS_SKIP_SMUDGE": "1"})
        return verify(Index(Workspace(tree)))


@contextmanager
def _home_of_copy(workspace: Workspace) -> Iterator[str]:
    """It is in the cache, so that the next push only brings the copy up to date, unless that cannot be written."""
    from tempfile import TemporaryDirectory

    with ExitStack() as stack:
        try:
            os.makedirs(home := os.path.join(workspace.cache.make_directory(), "pushed"), exist_ok=True)
            fcntl.flock(stack.enter_context(open(os.path.join(home, "lock"), "w")), fcntl.LOCK_EX)
        except OSError:
            home = stack.enter_context(TemporaryDirectory(prefix="kubewright-"))
        yield home
