"""Finds the commits of submodules: on this machine, or else at an address that the base or the user has given.

The commit that is being checked out says only which submodules it wants. It never chooses where we connect to.
"""

import contextlib
import fcntl
import glob
import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from kubewright.forge.gitdir import GitDir
from kubewright.repo.errors import UserError
from kubewright.repo.git import Git, GitError

FILE_NAME = ".gitmodules"

# A pack arrives whole or not at all, so a commit that is there has all of its files.
_FETCHING = ("-c", "fetch.unpackLimit=1", "-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=300")
_PIPED = " in standard input"


class SubmoduleError(UserError):
    """A commit's submodules cannot be checked out."""


class Pin(NamedTuple):
    """A submodule as one commit has it."""

    name: str
    path: str
    commit: str
    """Empty if it is only declared."""
    url: str
    update: str


class Project:
    """A repository, or a submodule at any depth, as the user and the base know it."""

    def __init__(
        self, git: Git, downloads: str, path: str, own: Sequence[str], checkout: str, base: str, url: str = ""
    ) -> None:
        self.path = path
        """From the top, and empty there."""
        self._git, self._downloads, self._checkout, self._base, self._url = git, downloads, checkout, base, url
        self._own = [GitDir(git, directory) for directory in own if os.path.isdir(directory)]

    @classmethod
    def top(cls, git: Git, base: str, downloads: str) -> "Project":
        """`base` is the commit whose addresses are trusted, if any. What is fetched is kept below `downloads`.

        Without `downloads` nothing is fetched, and only the submodules that the user has checked out are wanted.
        """
        shared = os.path.abspath(git.repo.common_dir)
        linked = sorted(glob.glob(os.path.join(glob.escape(shared), "worktrees", "*")))
        return cls(git, downloads, "", [shared, *linked], os.fspath(git.repo.working_dir), base)

    def holder(self, commit: str) -> GitDir:
        """A repository that has the commit. Raises SubmoduleError."""
        if not self.path:
            return self._own[0]
        if found := next((own for own in self._own if own.has(commit)), None):
            return found
        if not self._downloads:
            raise SubmoduleError(
                f"{self.path}: commit {commit[:12]} of this submodule is not here; run `git fetch` in that directory"
            )
        if not self._url:
            raise SubmoduleError(
                f"{self.path}: commit {commit[:12]} of this submodule is not here, and the base gives no address for "
                f"it; land its entry in {FILE_NAME} first, or run `git submodule update --init`"
            )
        return self._download(commit)

    def pins(self, commit: str) -> list[Pin]:
        """The submodules that a commit declares. Raises SubmoduleError."""
        holder = self.holder(commit)
        try:
            declared = holder.settings(f"{commit}:{FILE_NAME}")
        except GitError as error:
            raise SubmoduleError(
                f"{os.path.join(self.path, FILE_NAME)}: {_reason(error).removesuffix(_PIPED)}; mend it"
            ) from None
        links = holder.gitlinks(commit)
        names = (found[1] for key in declared if (found := re.fullmatch(r"submodule\.(.+)\.path", key)))
        entries = ((name, *(_value(declared, name, key) for key in ("path", "url", "update"))) for name in names)
        return [Pin(name, path, links.get(path, ""), url, update) for name, path, url, update in entries]

    def submodule(self, wanted: Pin) -> "Project | None":
        """None if the user or the base has switched it off."""
        known = self._trusted.get(("path", wanted.path)) or self._trusted.get(("name", wanted.name))
        known = known or Pin(wanted.name, wanted.path, "", "", "")
        if (_value(self._settings, known.name, "update") or known.update) == "none":
            return None
        if _value(self._settings, known.name, "active").lower() in ("false", "no", "off", "0"):
            return None
        names = [
            name for name in dict.fromkeys((known.name, wanted.name)) if {"", ".", ".."}.isdisjoint(name.split("/"))
        ]
        own = [os.path.join(parent.path, "modules", name) for parent in self._own for name in names]
        checkout = self._checkout and real_directory(self._checkout, wanted.path)
        if not self._downloads and not (checkout and os.path.lexists(os.path.join(checkout, ".git"))):
            return None
        own += [os.path.join(checkout, ".git")] if checkout else []
        url = _value(self._settings, known.name, "url") or resolve_url(known.url, self._address)
        return Project(
            self._git, self._downloads, os.path.join(self.path, wanted.path), own, checkout, known.commit, url
        )

    @cached_property
    def _trusted(self) -> dict[tuple[str, str], Pin]:
        with contextlib.suppress(SubmoduleError):
            pins = self.pins(self._base) if self._base else []
            return {key: pin for pin in pins for key in (("path", pin.path), ("name", pin.name))}
        return {}

    @cached_property
    def _settings(self) -> dict[str, str]:
        return self._own[0].settings() if self._own else {}

    @cached_property
    def _address(self) -> str:
        """What relative addresses start from."""
        remotes = (url for key, url in self._settings.items() if re.fullmatch(r"remote\..+\.url", key))
        return self._url or self._settings.get("remote.origin.url") or next(remotes, self._checkout)

    def _download(self, commit: str) -> GitDir:
        home = os.path.join(self._downloads, hashlib.sha256(os.fsencode(self._url)).hexdigest()[:16])
        store = GitDir(self._git, os.path.join(home, ".git"))
        os.makedirs(self._downloads, exist_ok=True)
        with open(f"{home}.lock", "a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            os.utime(lock.name)
            try:
                # Builds ask `git describe`, and not every server gives out a commit by its id.
                for refspecs in (("+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"), (commit,)):
                    if store.has(commit):
                        return store
                    self._fetch(store, refspecs)
            except GitError as error:
                raise SubmoduleError(
                    f"{self.path}: commit {commit[:12]} of this submodule cannot be fetched from the base's address "
                    f"for it: {_reason(error)}; push it there, or run `git submodule update --init`"
                ) from None
        return store

    def _fetch(self, store: GitDir, refspecs: Sequence[str]) -> None:
        store.create()
        options = ("--quiet", "--prune", "--no-write-fetch-head", "--no-recurse-submodules", "--end-of-options")
        store.run(*_FETCHING, "fetch", *options, self._url, *refspecs, env={"GIT_TERMINAL_PROMPT": "0"})


def resolve_url(url: str, parent: str) -> str:
    """An address that starts with ./ or ../ is relative to that of the repository around it."""
    if not url.startswith(("./", "../")):
        return url
    parent, separator = parent.rstrip("/"), "/"
    while url.startswith(("./", "../")):
        step, _, url = url.partition("/")
        if step == "..":
            parent, separator, _ = parent.rpartition("/" if "/" in parent else ":")
    return f"{parent}{separator}{url}"


def real_directory(root: str, path: str) -> str:
    """The directory at a path below a root; empty if there is none, or if a link leads to it."""
    place = os.path.join(os.path.realpath(root), path)
    return place if os.path.isdir(place) and os.path.realpath(place) == place else ""


def _value(settings: Mapping[str, str], name: str, key: str) -> str:
    return settings.get(f"submodule.{name}.{key}", "")


def _reason(error: GitError) -> str:
    return error.stderr.strip().partition("\n")[0].removeprefix("fatal: ").removeprefix("error: ")
