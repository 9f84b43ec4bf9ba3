"""The bot's bare clone. Settings, OWNERS and changed paths come from here, where no API's caps apply."""

import glob
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from urllib.parse import quote

import git as gitpython

from kubewright.bot.record import Content
from kubewright.forge.github.errors import GitHubError, UnavailableError
from kubewright.forge.github.remote import Remote
from kubewright.forge.github.repository import Repository
from kubewright.notes.message import read_message
from kubewright.owners.names import ALIASES
from kubewright.owners.resolver import Owners
from kubewright.repo import config
from kubewright.repo.errors import UserError
from kubewright.repo.git import Git, GitError
from kubewright.repo.settings.bot import BotSettings
from kubewright.repo.settings.owners import OwnersSettings
from kubewright.repo.text import decode

CANDIDATES = "kubewright"
"""The folder of branches that candidates are pushed to."""

CACHE = "cache.db"
"""Inside the clone, and made after it, so that it also tells that the clone is complete."""

_MOST_SETTINGS_BYTES = 1 << 20


@dataclass(frozen=True)
class Base:
    """A base branch at one commit. `owners` stays the same object until an OWNERS file or the settings change."""

    name: str
    commit: str
    config: config.Config
    owners: Owners

    @property
    def settings(self) -> BotSettings:
        return self.config.get(BotSettings)


class Mirror:
    def __init__(self, repository: Repository, directory: str, default: str) -> None:
        _prepare(directory)
        self.git, self.default = Git(directory), default
        self.remote = Remote(repository, self.git)
        # The relative addresses of submodules start from this one.
        self.git.run("config", "remote.origin.url", self.remote.url)
        self.branches: dict[str, str] = {}
        """All of GitHub's, as of the last refresh."""
        self.bases: dict[str, Base] = {}
        self.unreadable: dict[str, str] = {}
        """The base branches whose settings are broken, and how. They are left alone."""
        self.changed_between, self.forks = lru_cache(256)(self._changed_between), lru_cache(64)(self._forks)

    def refresh(self) -> None:
        """Fetch the branches that the default branch's settings say to serve."""
        self.branches, default = self.remote.branches(), self.default
        if default not in self.branches:
            raise UserError(f"{self.remote.url} has no branch {default}; push it first")
        self._fetch_bases([default])
        patterns = self.bases[default].settings.branches if default in self.bases else ()
        others = (name for name in self.branches if name != default and not name.startswith(f"{CANDIDATES}/"))
        served = [name for name in others if any(fnmatchcase(name, pattern) for pattern in patterns)]
        self._fetch_bases(served)
        self.bases = {name: self.bases[name] for name in (default, *served) if name in self.bases}
        self.unreadable = {name: why for name, why in self.unreadable.items() if name in (default, *served)}

    def move(self, name: str, commit: str) -> None:
        """Take note of where a base branch is."""
        self.git.run("update-ref", f"refs/bases/{quote(name, safe='', errors='surrogateescape')}", commit)
        self.branches[name] = commit
        known = self.bases.pop(name, None)
        self.unreadable.pop(name, None)
        if known and not any(sets_policy(path, known.owners) for path in self.changed_between(known.commit, commit)):
            self.bases[name] = replace(known, commit=commit)
            return
        try:
            settings = self.settings_at(commit)
            self.bases[name] = Base(name, commit, settings, Owners.at(self.git, commit, settings.get(OwnersSettings)))
        except UserError as error:
            self.unreadable[name] = f"on {name}, {error}"

    def settings_at(self, commit: str) -> config.Config:
        listed = self.git.run("ls-tree", "--long", commit, config.FILE_NAME).split()
        if not listed:
            return config.Config()
        if not listed[0].startswith("100") or int(listed[3]) > _MOST_SETTINGS_BYTES:
            raise UserError(f"{config.FILE_NAME}: this must be a plain file of at most {_MOST_SETTINGS_BYTES:,} bytes")
        return config.parse(decode(self.git.run_bytes("cat-file", "blob", listed[2]), config.FILE_NAME))

    def fetch_heads(self, heads: dict[int, str]) -> None:
        """Fetch pull requests together. Whatever this misses, `has` asks for by itself."""
        missing = self.missing(heads.values())
        if refspecs := [f"+{head}:refs/pull/{number}/head" for number, head in heads.items() if head in missing]:
            self._try_fetch(*refspecs)

    def drop_head(self, number: int) -> None:
        self.git.run("update-ref", "-d", f"refs/pull/{number}/head")

    def has(self, commit: str) -> bool:
        """Whether a commit is here or can be fetched. GitHub keeps those that were force-pushed away for a while."""
        return not self.missing([commit]) or self._try_fetch(commit)

    def missing(self, commits: Iterable[str]) -> set[str]:
        missing = set()
        for commit in commits:
            try:
                self.tree(commit)
            except ValueError:
                missing.add(commit)
        return missing

    def content(self, commit: str, base: Base) -> Content | None:
        """None if the commit is gone. One that shares no history with the base has no fork."""
        if not self.has(commit):
            return None
        return Content(commit, self.tree(commit), next(iter(self.forks(commit, base.commit)), ""), base.name)

    def surely_holds(self, commit: str, path: str) -> bool:
        """False also for a path that cannot be put to `cat-file` as one line of text."""
        try:
            return path.isprintable() and bool(self.git.repo.git.get_object_header(f"{commit}:{path}"))
        except ValueError:
            return False

    def lands(self, commit: str, number: int) -> bool:
        """Whether a queue made the commit to land this pull request."""
        recorded = self.has(commit) and read_message(str(self.git.repo.commit(commit).message), is_merge=False)
        return bool(recorded and recorded.by_queue and recorded.landing.number == number)

    def tree(self, commit: str) -> str:
        # GitPython keeps one `cat-file` running, which saves a process for each question.
        return os.fsdecode(self.git.repo.git.get_object_header(f"{commit}^{{tree}}")[0])

    def _forks(self, commit: str, base: str) -> list[str]:
        try:
            return self.git.run("merge-base", "--all", base, commit).split()
        except GitError:
            return []

    def _changed_between(self, old: str, new: str) -> frozenset[str]:
        return frozenset(self.git.changed_between(old, new))

    def _fetch_bases(self, names: list[str]) -> None:
        moved = [name for name in names if name not in self.bases or self.bases[name].commit != self.branches[name]]
        if missing := self.missing(self.branches[name] for name in moved):
            self.remote.fetch(*missing)
        for name in moved:
            self.move(name, self.branches[name])

    def _try_fetch(self, *refspecs: str) -> bool:
        try:
            self.remote.fetch(*refspecs)
        except UnavailableError:
            raise
        except GitHubError:
            return False
        return True


def _prepare(directory: str) -> None:
    """Make the repository, or clear the locks that git left in it when the machine went down. Nobody else uses it."""
    for pattern in ("*.lock", "refs/**/*.lock"):
        for name in glob.glob(pattern, root_dir=directory, recursive=True):
            os.remove(os.path.join(directory, name))
    if not os.path.exists(os.path.join(directory, CACHE)):
        with gitpython.Repo.init(directory, bare=True, expand_vars=False) as made, made.config_writer() as settings:
            # A pack arrives whole or not at all, so a commit that is here has all of its files.
            settings.set_value("fetch", "unpackLimit", 1)
            settings.set_value("gc", "autoPackLimit", 200)


def sets_policy(path: str, owners: Owners) -> bool:
    return path in (ALIASES, config.FILE_NAME) or owners.may_name_owners(path)
