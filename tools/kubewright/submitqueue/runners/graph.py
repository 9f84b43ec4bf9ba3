"""Asks the index which Bazel packages a change reaches, in a work tree kept for the purpose."""

import fcntl
import os
from collections.abc import Sequence

from kubewright.forge.submodules import Project
from kubewright.forge.worktree import check_out
from kubewright.index.affected import affected
from kubewright.index.tree import Index
from kubewright.repo.errors import UserError
from kubewright.repo.git import Git
from kubewright.repo.workspace import Workspace
from kubewright.submitqueue.board import EVERYTHING, WHOLE
from kubewright.submitqueue.runners.bazel import package_of
from kubewright.submitqueue.runners.storage import GRAPH, SUBMODULES


class PackageGraph:
    def __init__(self, git: Git, scratch: str) -> None:
        self._git, self._directory = git, os.path.join(scratch, GRAPH)
        self._downloads = os.path.join(scratch, SUBMODULES)

    def affected(self, base: str, commit: str, paths: Sequence[str]) -> frozenset[str]:
        os.makedirs(os.path.dirname(self._directory), exist_ok=True)
        with open(f"{self._directory}.lock", "a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                check_out(Project.top(self._git, base, self._downloads), commit, self._directory)
                index = Index(Workspace(self._directory))
                answer = affected(index, paths)
            except UserError:
                # The fault is in the candidate, and must not stop the queue. Its tests will tell.
                return EVERYTHING
            index.save()
        packages = frozenset(map(package_of, answer.labels))
        return EVERYTHING if answer.everything or WHOLE in packages else packages
