"""Where OWNERS files are read from: a work tree, a git revision, or either with edits laid over it."""

from __future__ import annotations

import os
import stat
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Protocol

from kubewright.owners.names import ALIASES, OWNERS, owners_path
from kubewright.repo import yamlfile
from kubewright.repo.errors import UserError
from kubewright.repo.git import Git
from kubewright.repo.paths import directories_of, upwards
from kubewright.repo.text import read_text

_PRELOADED_BYTES = 1 << 15
# Git tries every pathspec on every entry that it passes, so for more paths the whole tree is listed sooner.
_MOST_NEAR = 100
_TREE_MODE, _LINK_MODE = "040000", "120000"


class LinkError(yamlfile.YamlError):
    """A symbolic link, which is never followed: its target could be changed by somebody else, or be outside."""

    def __init__(self, path: str) -> None:
        super().__init__(path, 0, "this is a symbolic link, which is not read; replace it with a file")


class Source(Protocol):
    def read(self, path: str) -> bytes | None:
        """A file's content, or None if there is no such file. Raises YamlError if it cannot be read."""

    def paths(self) -> list[str]:
        """Every file that git tracks or would add."""

    def is_directory(self, path: str) -> bool:
        """Whether a path is a directory, and not a link to one."""


class WorkTree:
    """The files on disk. Those that a sparse checkout leaves out still count, and are read from HEAD."""

    def __init__(self, root: str) -> None:
        self._root = root

    def read(self, path: str) -> bytes | None:
        file = f"{self._root}/{path}"
        try:
            mode = os.lstat(file).st_mode
        except PermissionError as error:
            raise yamlfile.YamlError(path, 0, f"the file cannot be read: {error.strerror}") from None
        except OSError:
            return self._head.read(path) if self._is_sparse and path in self._skipped else None
        if stat.S_ISLNK(mode):
            raise LinkError(path)
        return yamlfile.read(file, path) if stat.S_ISREG(mode) else None

    def paths(self) -> list[str]:
        return self._paths

    def is_directory(self, path: str) -> bool:
        if self._is_sparse and not os.path.lexists(f"{self._root}/{path}"):
            return path in self._skipped_directories
        return os.path.isdir(file := f"{self._root}/{path}") and not os.path.islink(file)

    @cached_property
    def _paths(self) -> list[str]:
        if not os.path.exists(f"{self._root}/.git"):
            start = len(self._root) + 1
            return sorted(f"{top}/{name}"[start:] for top, _, names in os.walk(self._root) for name in names)
        listed = self._git.paths("ls-files", "-z", "-t", "--cached", "--deleted", "--others", "--exclude-standard")
        deleted = {entry[2:] for entry in listed if entry[0] == "R"}
        # A list that is nearly in order sorts far quicker than a set.
        return sorted(dict.fromkeys(path.removesuffix("/") for entry in listed if (path := entry[2:]) not in deleted))

    @cached_property
    def _git(self) -> Git:
        return Git(self._root)

    @cached_property
    def _is_sparse(self) -> bool:
        """Whether the checkout may be sparse. Asking git would double the time that `who` takes."""
        if os.path.isfile(directory := f"{self._root}/.git"):
            directory = os.path.join(self._root, read_text(directory, ".git").removeprefix("gitdir:").strip())
        return os.path.exists(f"{directory}/info/sparse-checkout")

    @cached_property
    def _skipped(self) -> set[str]:
        return {entry[2:] for entry in self._git.paths("ls-files", "-z", "-t") if entry[0] == "S"}

    @cached_property
    def _skipped_directories(self) -> set[str]:
        return directories_of(self._skipped)

    @cached_property
    def _head(self) -> Revision:
        return Revision(self._git, self._git.commit("HEAD"))


class Revision:
    """One commit, of a bare repository too. Three git commands fetch all of its OWNERS files.

    Given a few paths that are `near`, they fetch only what decides those, until something else is asked for.
    """

    def __init__(self, git: Git, commit: str, near: Collection[str] = ()) -> None:
        self._git, self._commit = git, commit
        # What has been asked of git. Empty once that is everything.
        self._asked: set[str] = set()
        if 0 < len(near) <= _MOST_NEAR:
            places = {above for path in near for above in upwards(path)}
            self._asked = {*near, *map(owners_path, places), ALIASES} - {""}
        self._load()

    def read(self, path: str) -> bytes | None:
        self._reach(path)
        if not (blob := self._blob(path)):
            return None
        if self._entries[path].startswith(_LINK_MODE):
            raise LinkError(path)
        if blob in self._contents:
            return self._contents[blob]
        # A huge file is read only far enough to be refused. GitPython ends the process when it is dropped.
        process = self._git.repo.git.execute(["git", "cat-file", "blob", blob], as_process=True)
        data: bytes = process.stdout.read(yamlfile.MAX_BYTES + 1)
        if len(data) <= yamlfile.MAX_BYTES:
            process.communicate()
            if process.returncode:
                raise _missing(blob)
        return data

    def paths(self) -> list[str]:
        self._reach(None)
        return [path for path, details in self._entries.items() if not details.startswith(_TREE_MODE)]

    def is_directory(self, path: str) -> bool:
        self._reach(path)
        return self._entries.get(path, "").startswith(_TREE_MODE)

    def _reach(self, path: str | None) -> None:
        """Make sure that a path, or else every path, has been looked for."""
        if self._asked and path not in self._asked:
            self._asked = set()
            self._load()

    def _load(self) -> None:
        wanted = ["--", *self._asked] if self._asked else ["-r"]
        literally = {"GIT_LITERAL_PATHSPECS": "1"}
        listing = self._git.run("ls-tree", "-tz", "--full-tree", self._commit, *wanted, env=literally).split("\0")[:-1]
        self._entries = {path: details for details, _, path in (record.partition("\t") for record in listing)}
        named = [path for path in self._entries if path.endswith((OWNERS, ALIASES))]
        sizes = self._sizes_of({blob for path in named if (blob := self._blob(path))})
        self._contents = self._contents_of([blob for blob, size in sizes.items() if size <= _PRELOADED_BYTES])

    def _blob(self, path: str) -> str | None:
        return self._entries.get(path, "").partition(" blob ")[2] or None

    def _sizes_of(self, blobs: set[str]) -> dict[str, int]:
        lines = self._git.run("cat-file", "--batch-check", stdin="\n".join(blobs).encode()).splitlines()
        if missing := [line for line in lines if line.endswith(" missing")]:
            raise _missing(missing[0].split()[0])
        return {blob: int(size) for blob, _, size in map(str.split, lines)}

    def _contents_of(self, blobs: list[str]) -> dict[str, bytes]:
        output = self._git.run_bytes("cat-file", "--batch", stdin="\n".join(blobs).encode())
        contents, position = {}, 0
        for blob in blobs:
            start = output.index(b"\n", position) + 1
            end = start + int(output[position:start].split()[2])
            contents[blob], position = output[start:end], end + 1
        return contents


class Overlay:
    """A source as it would be with some files written."""

    def __init__(self, source: Source, files: Mapping[str, bytes]) -> None:
        self._source, self._files = source, files

    def read(self, path: str) -> bytes | None:
        return self._files[path] if path in self._files else self._source.read(path)

    def paths(self) -> list[str]:
        return sorted({*self._source.paths(), *self._files})

    def is_directory(self, path: str) -> bool:
        return self._source.is_directory(path)


def _missing(blob: str) -> UserError:
    return UserError(f"git's object {blob} is missing; fetch the repository again")
