"""Finds the repository that a command runs in."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from kubewright.repo import config
from kubewright.repo.cache import Cache
from kubewright.repo.errors import UserError

if TYPE_CHECKING:
    from kubewright.repo.git import Git

BAZEL_ROOT_FILES = ("WORKSPACE", "WORKSPACE.bazel", "MODULE.bazel", "REPO.bazel")


class Workspace:
    """A work tree, with its settings, cache and git repository, each opened on first use."""

    def __init__(self, root: str) -> None:
        self.root = os.path.realpath(root)

    @classmethod
    def find(cls, start: str = ".") -> Workspace:
        """The git work tree around a directory; without git, the nearest project; failing that, the directory."""
        root = nearest(start, (".git",)) or nearest(start, (config.FILE_NAME, *BAZEL_ROOT_FILES))
        # A staging module has a go.mod of its own, inside the module that it belongs to.
        modules = [] if root else list(_marked(start, ("go.work", "go.mod")))
        return cls(root or (modules and modules[-1]) or nearest(start, ("pyproject.toml",)) or start)

    def nested(self, root: str) -> Workspace:
        """A project inside this one. It has this one's settings unless it has a file of its own."""
        inner = Workspace(root)
        if not os.path.exists(inner.path(config.FILE_NAME)):
            inner.config = self.config
        return inner

    @cached_property
    def config(self) -> config.Config:
        return config.load(self.root)

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.root)

    @cached_property
    def git(self) -> Git:
        from kubewright.repo.git import Git

        return Git(self.root)

    def path(self, relative: str) -> str:
        """The absolute form of a path from the root. One that is absolute already stays."""
        if "\0" in relative:
            raise UserError(f"{relative!r}: a path cannot hold a NUL character")
        if not relative or relative[0] == "/":
            return relative or self.root
        return f"{self.root}/{relative}"

    def relative(self, argument: str) -> str:
        """A path as the user typed it, as a path from the root. The root itself is the empty string."""
        for resolve in (os.path.abspath, os.path.realpath):
            if f"{(candidate := resolve(argument))}/".startswith(f"{self.root.rstrip('/')}/"):
                return candidate[len(self.root) :].lstrip("/")
        raise UserError(f"{argument}: this is outside the repository at {self.root}")


def nearest(start: str, markers: tuple[str, ...]) -> str | None:
    """The closest directory at or above `start` that holds one of the marker files."""
    return next(_marked(start, markers), None)


def _marked(start: str, markers: tuple[str, ...]) -> Iterator[str]:
    for directory in _upwards(os.path.realpath(start)):
        # On a file system that ignores case, a directory called workspace/ must not pass for WORKSPACE.
        if any((os.path.exists if name == ".git" else os.path.isfile)(f"{directory}/{name}") for name in markers):
            yield directory


def _upwards(directory: str) -> Iterator[str]:
    yield directory
    while (parent := os.path.dirname(directory)) != directory:
        yield (directory := parent)
