"""Turns the arguments of `kubewright owners` into a tree's owners and paths in that tree."""

import os
import sys
from collections.abc import Iterable

from kubewright.owners.resolver import Owners
from kubewright.repo import config
from kubewright.repo.settings.owners import OwnersSettings
from kubewright.repo.text import decode
from kubewright.repo.workspace import Workspace


class Tree:
    """The work tree around the current directory, or one revision of its repository."""

    def __init__(self, workspace: Workspace, revision: str | None = None) -> None:
        self.workspace, self._here = workspace, os.getcwd()
        self.commit = None if revision is None else workspace.git.commit(revision)
        if self.commit is None:
            self.owners = Owners.in_work_tree(workspace.root, workspace.config.get(OwnersSettings))
            return
        # A change must not loosen the settings by which it is judged.
        data = workspace.git.read(self.commit, config.FILE_NAME)
        settings = workspace.config if data is None else config.parse(decode(data, config.FILE_NAME))
        self.owners = Owners.at(workspace.git, self.commit, settings.get(OwnersSettings))

    def path(self, argument: str) -> str:
        """A path from the root. A directory's ends in a slash, and the root's is empty."""
        absolute, inside = os.path.normpath(os.path.join(self._here, argument)), f"{self.workspace.root}/"
        # `relative` looks for symbolic links at every level, which for thousands of paths costs more than the answer.
        path = absolute.removeprefix(inside) if absolute.startswith(inside) else self.workspace.relative(argument)
        return f"{path}/" if path and (argument.endswith("/") or self.owners.source.is_directory(path)) else path

    def files(self, arguments: Iterable[str]) -> list[str]:
        """The files that arguments name: all of those in a directory, and for `-` the lines of standard input."""
        paths = [self.path(argument) for typed in arguments for argument in (_input() if typed == "-" else [typed])]
        directories = tuple(path for path in paths if not path or path.endswith("/"))
        inside = [path for path in self.owners.source.paths() if path.startswith(directories)] if directories else []
        filled = {directory for directory in directories if any(path.startswith(directory) for path in inside)}
        return sorted({*paths, *inside} - filled)


def _input() -> list[str]:
    data = sys.stdin.buffer.read()
    return [os.fsdecode(line) for line in (data.split(b"\0") if b"\0" in data else data.splitlines()) if line]
