"""Turns the arguments of `kubewright owners` into a tree's owners and paths in that tree."""

import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator

from kubewright.owners.names import quoted
from kubewright.owners.resolver import Owners
from kubewright.repo import config
from kubewright.repo.errors import UserError
from kubewright.repo.paths import base, child, directories_of, parent, steps_down_to
from kubewright.repo.settings.owners import OwnersSettings
from kubewright.repo.text import decode
from kubewright.repo.workspace import Workspace

_QUOTED_BY_GIT = re.compile(r'"(?:[^"\\]|\\[abtnvfr"\\]|\\[0-3][0-7]{2})+"')
# Stray spaces, or the status letters of `git diff --name-status` and `git status --short`.
_MORE_THAN_A_PATH = re.compile(r"^\s|\s$|\t|^[MTADRCU?][ MTADRCU?] ")


class Tree:
    """The work tree around the current directory, or one revision of its repository."""

    def __init__(self, workspace: Workspace, revision: str | None = None, near: Collection[str] = ()) -> None:
        """`near` are the paths likely to be asked about. A revision is read faster for knowing them."""
        self.workspace = workspace
        self._real_directories = {"": ""}
        self.commit = None if revision is None else workspace.git.commit(revision)
        if self.commit is None:
            self.owners = Owners.in_work_tree(workspace.root, workspace.config.get(OwnersSettings))
            return
        # A change must not loosen the settings by which it is judged, not even by bringing the first kubewright.toml.
        data = workspace.git.read(self.commit, config.FILE_NAME)
        settings = config.Config() if data is None else config.parse(decode(data, config.FILE_NAME))
        self.owners = Owners.at(workspace.git, self.commit, settings.get(OwnersSettings), near)

    def path(self, argument: str) -> str:
        """A path from the root. A directory's ends in a slash, and the root's is empty."""
        return self._place(_unquoted(argument))

    def files(self, arguments: Iterable[str]) -> list[str]:
        """The files that arguments name: all of those in a directory, and for `-` those on standard input."""
        paths = set(self._paths(arguments))
        directories = {path.removesuffix("/") for path in paths if not path or path.endswith("/")}
        if not directories:
            return sorted(paths)
        inside = self.owners.paths_in(directories)
        filled = {f"{directory}/".lstrip("/") for directory in directories_of(f"{path}/" for path in inside)}
        return sorted(paths.union(inside) - filled)

    def _paths(self, arguments: Iterable[str]) -> Iterator[str]:
        here = self.workspace.relative(".")
        for argument in arguments:
            if argument != "-":
                if here and "/" in argument and not argument.startswith("."):
                    self._refuse_mix_up(argument, here, "", f"if you mean a new file here, write ./{argument}")
                yield self.path(argument)
                continue
            for listed in _input():
                if here:
                    self._refuse_mix_up(listed, "", here, "list paths from the root, as `git diff --name-only` does")
                yield self._place(self.workspace.path(listed))

    def _place(self, argument: str) -> str:
        path = self.workspace.relative(argument)
        directory, _, name = (f"{path}/" if argument.endswith("/") else path).rpartition("/")
        path = f"{directory if self.commit else self._real(directory)}/{name}".lstrip("/")
        return f"{path}/" if name and self.owners.source.is_directory(path) else path

    def _refuse_mix_up(self, path: str, start: str, other: str, advice: str) -> None:
        """A path counted from the wrong directory would be judged by the wrong OWNERS files."""
        meant, mistaken = (os.path.join(self.workspace.root, top, _unquoted(path)) for top in (start, other))
        if not os.path.lexists(meant) and os.path.lexists(mistaken):
            places = f"in {other or 'the root'}, not in {start or 'the root'}"
            raise UserError(f"{quoted(path)} is {places}; {advice}")

    def _real(self, directory: str) -> str:
        """Where a directory is once links are followed, since an edit through a link changes the file behind it."""
        for step in steps_down_to(directory, self._real_directories):
            real = child(self._real_directories[parent(step)], base(step))
            if os.path.islink(full := self.workspace.path(real)):
                real = self.workspace.relative(os.path.realpath(full))
            self._real_directories[step] = real
        return self._real_directories[directory]


def typed_paths(workspace: Workspace, arguments: Iterable[str]) -> list[str]:
    """The paths on a command line, from the root, with no look at what they are."""
    return [workspace.relative(_unquoted(argument)) for argument in arguments if argument != "-"]


def _input() -> Iterator[str]:
    """The paths on standard input, one a line or separated by NULs."""
    text = decode(sys.stdin.buffer.read(), "standard input")
    if "\0" in text:
        yield from filter(None, text.split("\0"))
        return
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if not line.strip():
            continue
        if _MORE_THAN_A_PATH.search(line):
            advice = "give one path a line with nothing around it, as `git diff --name-only --no-renames` does"
            raise UserError(f"standard input:{number}: {quoted(line)} is more than a path; {advice}")
        yield _unquoted(line)


def _unquoted(path: str) -> str:
    """Git prints a name with unusual characters, which all beyond ASCII are, as a string of C."""
    if not _QUOTED_BY_GIT.fullmatch(path):
        return path
    return os.fsdecode(os.fsencode(path[1:-1]).decode("unicode_escape").encode("latin-1"))
