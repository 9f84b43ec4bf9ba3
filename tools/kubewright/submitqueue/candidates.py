"""Merges changes into commits without a work tree. The same inputs give the same commits."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from kubewright.notes.message import Landing, merge_message, squash_message
from kubewright.repo.errors import UserError
from kubewright.repo.git import Git, GitError
from kubewright.submitqueue import ancestry
from kubewright.submitqueue.commits import Commit, Writer, commit_writer, write_signed
from kubewright.submitqueue.commits import Person as Person
from kubewright.submitqueue.records import Change

_REMEMBERED = 4096
_USAGE_STATUS = 129
_CLOCK_SKEW_SECONDS = 300
# Git looks for merge bases newest first, and would walk the whole history before it came to an old stand-in.
_STAND_IN_DATE = 2**32 - 1


class ConflictError(Exception):
    def __init__(self, change: Change, paths: Sequence[str]) -> None:
        super().__init__(change.name)
        self.change, self.paths = change, tuple(paths)
        """There are no paths if the histories are unrelated."""


class _Origin(NamedTuple):
    tree: str
    date: int
    author: Person


class Candidates:
    def __init__(self, git: Git, method: str, committer: Person | None, clock: Callable[[], float] = time.time) -> None:
        self._git, self._squash, self._given_committer, self._clock = git, method == "squash", committer, clock
        self._origins: dict[str, _Origin] = {}
        self._trees: dict[tuple[str, ...], str] = {}
        """By a base and the heads merged into it. Candidates share long prefixes, and each merge is a git process."""

    def stack(self, base: str, batches: Sequence[Sequence[Change]], *, at: int = 0, delay: int = 0) -> list[str]:
        """A commit for each change, each on top of the one before. Raises ConflictError.

        Commits that are to land are dated `at`, and signed if the user's would be. Others are dated by their inputs.
        A `delay` of some seconds makes the last one another commit.
        """
        changes = [change for batch in batches for change in batch]
        if not changes:
            return []
        origins = self._origins_of({base, *(change.head for change in changes)})
        dates = [at] * len(changes) if at else list(self._dates(origins[base].date, changes))
        dates[-1] += delay
        commits, committer = [base], self._committer
        with commit_writer(self._git) as write:
            trees = list(self._merged_trees(base, changes, write))
            write = partial(write_signed, self._git) if at and self._signs else write
            for landing, tree, date in zip(_landings(batches), trees, dates, strict=True):
                parents = (commits[-1],) if self._squash else (commits[-1], landing.head)
                message = squash_message(landing) if self._squash else merge_message(landing)
                author = origins[landing.head].author if self._squash else committer
                commits.append(write(Commit(tree, parents, message, date, author, committer)))
        return commits[1:]

    def empty_commit(self, base: str, delay: int) -> str:
        """The base's tree as a commit of its own, for a CI that tests each commit once."""
        (tree, date, _), committer = self._origins_of({base})[base], self._committer
        with commit_writer(self._git) as write:
            return write(Commit(tree, (base,), "Test the base by itself\n", date + delay, committer, committer))

    def merged_tree(self, tip: str, change: Change) -> str:
        """Raises ConflictError."""
        if not self._squash:
            return self._merge(tip, change)
        with commit_writer(self._git) as write:
            return next(self._merged_trees(tip, [change], write))

    def already_in(self, tip: str, heads: Collection[str]) -> dict[str, str]:
        return ancestry.already_in(self._git, tip, heads)

    def _dates(self, base_date: int, changes: Sequence[Change]) -> Iterator[int]:
        """Anybody can date a commit. So a head's date never counts, nor does the base's if it lies in the future."""
        now = int(self._clock())
        date = base_date if base_date <= now + _CLOCK_SKEW_SECONDS else 0
        for change in changes:
            date = max(date, int(change.ready_at))
            yield date or now

    def _merged_trees(self, base: str, changes: Sequence[Change], write: Writer) -> Iterator[str]:
        """The tree after each change. Raises ConflictError."""
        if len(self._trees) > _REMEMBERED:
            self._trees.clear()
        heads = tuple(change.head for change in changes)
        history = ancestry.SharedHistory(self._git, base, heads, self._squash)
        tree = self._origins_of({base})[base].tree
        for position, change in enumerate(changes):
            lineage = (base, *heads[: position + 1])
            if lineage not in self._trees:
                ours = base
                if self._squash or position:
                    people = self._committer, self._committer
                    ours = write(Commit(tree, history.before(position), "", _STAND_IN_DATE, *people))
                self._trees[lineage] = self._merge(ours, change)
            yield (tree := self._trees[lineage])

    def _merge(self, ours: str, change: Change) -> str:
        options = ("--write-tree", "--name-only", "--no-messages", "-z")
        try:
            return self._git.run("merge-tree", *options, ours, change.head).rstrip("\0")
        except GitError as error:
            if error.exit_status == 1 and error.stdout:
                raise ConflictError(change, list(filter(None, error.stdout.split("\0")[1:]))) from None
            if "unrelated histories" in error.stderr:
                raise ConflictError(change, ()) from None
            if error.exit_status == _USAGE_STATUS:
                raise UserError("the queue needs git 2.38 or later; upgrade git") from None
            raise

    def _origins_of(self, commits: set[str]) -> dict[str, _Origin]:
        """Of at least these commits."""
        if len(self._origins) > _REMEMBERED:
            self._origins = {}
        if unknown := commits - self._origins.keys():
            shape = ["--no-walk", "--no-commit-header", "--encoding=UTF-8", "--format=%H%x00%T%x00%ct%x00%an%x00%ae"]
            for line in self._git.run("rev-list", *shape, *unknown).split("\n"):
                commit, tree, date, name, email = line.split("\0")
                self._origins[commit] = _Origin(tree, int(date or 0), Person(name, email) if name else self._committer)
        return self._origins

    @cached_property
    def _signs(self) -> bool:
        """A committer that was given is not the user, whose key it would be."""
        asked = self._git.run("config", "--type=bool", "--default=false", "commit.gpgSign")
        return asked == "true" and not self._given_committer

    @cached_property
    def _committer(self) -> Person:
        if self._given_committer:
            return self._given_committer
        try:
            name, _, rest = self._git.run("var", "GIT_COMMITTER_IDENT").partition(" <")
        except GitError:
            return Person("kubewright", "kubewright@localhost")
        return Person(name, rest.partition(">")[0])


def _landings(batches: Sequence[Sequence[Change]]) -> Iterator[Landing]:
    for batch in batches:
        names = tuple(str(change.number or change.name) for change in batch)
        for change in batch:
            yield Landing(
                number=change.number,
                source=change.source or change.name,
                title=change.title,
                description=change.description,
                author=change.author,
                labels=change.labels,
                approvers=change.approvers,
                head=change.head,
                batch=names,
            )
