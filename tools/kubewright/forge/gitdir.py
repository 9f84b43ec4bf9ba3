"""Runs git on a repository that is named outright, whatever the environment of a hook or a shell points to."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from kubewright.repo.git import Git, GitError

GIT_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
"""The variables that point git at one repository, wherever it is run."""


class GitDir(NamedTuple):
    git: Git
    """Any repository, to start the commands."""
    path: str

    def run(self, *arguments: str, stdin: bytes | None = None, env: Mapping[str, str] = {}) -> str:
        # A submodule's settings name a work tree, and git refuses every command if that is gone.
        places = {"GIT_DIR": self.path, "GIT_WORK_TREE": self.path}
        return self.git.run(*arguments, stdin=stdin, env={**places, **env})

    def create(self) -> None:
        """Make it an empty repository, whose work tree is the directory around it."""
        object_format = self.git.run("rev-parse", "--show-object-format")
        os.makedirs(self.path, exist_ok=True)
        options = ("--quiet", "--template=", f"--object-format={object_format}")
        self.run("init", *options, env={"GIT_WORK_TREE": os.path.dirname(self.path)})

    def has(self, commit: str) -> bool:
        try:
            return os.path.isdir(self.path) and self.run("cat-file", "-t", commit) == "commit"
        except GitError:
            return False

    def settings(self, blob: str = "") -> dict[str, str]:
        """The repository's configuration, or else just what a blob holds in that format."""
        # `--blob` would refuse a byte order mark, which `git submodule` takes.
        text = os.fsencode(self.run("cat-file", "blob", blob)) if blob else None
        source = ("--no-includes", "--file", "-") if blob else ()
        records = self.run("config", *source, "--list", "-z", stdin=text).split("\0")
        return {key: value for key, _, value in (record.partition("\n") for record in records) if key}

    def gitlinks(self, commit: str) -> dict[str, str]:
        """The commit that is pinned at each submodule's path."""
        records = self.run("ls-tree", "-r", "-d", "-z", "--full-tree", commit).split("\0")
        entries = (record.partition("\t") for record in records if record.startswith("160000 "))
        return {path: about.split()[2] for about, _, path in entries}
