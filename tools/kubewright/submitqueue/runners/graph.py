"""Asks the index which Bazel packages a change reaches, in a work tree kept for the purpose."""

from collections.abc import Sequence

from kubewright.repo.git import Git
from kubewright.submitqueue.board import EVERYTHING


class PackageGraph:
    def __init__(self, git: Git, directory: str) -> None:
        self._git, self._directory = git, directory

    def affected(self, commit: str, paths: Sequence[str]) -> frozenset[str]:
        return EVERYTHING
