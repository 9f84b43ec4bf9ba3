"""Tells which files of a work tree are not the repository's own."""

import os
from collections.abc import Iterable

from kubewright.repo.paths import ancestors, directories_of
from kubewright.repo.workspace import Workspace


def git_ignored(workspace: Workspace, files: Iterable[str]) -> set[str]:
    """Those of the files that git ignores or that are in a submodule; none where there is no repository."""
    listed = set(files)
    if not listed or not is_repository(workspace):
        return set()
    nested = {directory for directory in directories_of(listed) if directory and is_repository(workspace, directory)}
    # Git would give up at the first of these.
    foreign = {path for path in listed if nested and not nested.isdisjoint(ancestors(path))}
    return foreign | workspace.git.ignored(sorted(listed - foreign))


def is_repository(workspace: Workspace, directory: str = "") -> bool:
    return os.path.lexists(os.path.join(workspace.root, directory, ".git"))
