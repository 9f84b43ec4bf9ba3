"""Where descriptions and labels come from. This is the source that has only git's messages to read."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Protocol

from kubewright.notes.history import Change, Commit, change_of, read_commits, whole_change
from kubewright.repo.git import Git, GitError

# HEAD may name a branch that has no commit yet.
_EVERYWHERE = ["--branches", "--remotes", "--tags", "--ignore-missing", "HEAD"]
# One argument of a command may have 128 KiB, and a long list slows git's search.
_MOST_LISTED = 500

Progress = Callable[[str, int, int], object]
"""Is told the name of a long step, how much of it is done, and how much there is."""


class Source(Protocol):
    def complete(self, changes: Sequence[Change]) -> Sequence[Change]:
        """The changes with whatever more is known of them. Commits of one pull request become one change."""

    def by_number(self, numbers: Collection[int], *, released: bool = False) -> dict[int, Change]:
        """Those of the pull requests that can be found. `released` says that they landed before the range."""

    def by_commit(self, commits: Collection[str]) -> dict[str, Change]:
        """The change that each of the commits belongs to, if it can be found. Their ids may be shortened."""


class Messages:
    """Reads commit messages alone. `start` is where the range starts, if it has a start."""

    def __init__(self, git: Git, start: str | None) -> None:
        self._git, self._start = git, start

    def complete(self, changes: Sequence[Change]) -> Sequence[Change]:
        return changes

    def by_number(self, numbers: Collection[int], *, released: bool = False) -> dict[int, Change]:
        """Git goes newest first, and is told to stop after as many as are wanted, which are seldom far back."""
        revisions = [self._start] if released and self._start else _EVERYWHERE
        # Nearly every pull request lands on some branch's first parents, which are a third of the commits.
        found = self._search(numbers, "--first-parent", *revisions)
        return found | self._search([number for number in numbers if number not in found], *revisions)

    def _search(self, numbers: Collection[int], *revisions: str) -> dict[int, Change]:
        found: dict[int, Change] = {}
        limit = len(numbers)
        while len(found) < len(numbers):
            commits = list(read_commits(self._git, *_naming(numbers), f"--max-count={limit}", *revisions))
            found = _originals(commits, numbers)
            if len(commits) < limit:
                break
            limit *= 4
        return found

    def by_commit(self, commits: Collection[str]) -> dict[str, Change]:
        found = {name: whole_change(self._git, commit) for name in commits if (commit := self._git.find_commit(name))}
        landings = self._landings({change.commit for change in found.values() if not change.number})
        for name, alone in found.items():
            around = whole_change(self._git, landings[alone.commit]) if alone.commit in landings else alone
            if around.number and any(member.id == alone.commit for member in around.members):
                found[name] = around
        return found

    def _landings(self, commits: set[str]) -> dict[str, str]:
        """The first merge of a pull request or a queued branch that descends from each commit, from one walk."""
        if not commits:
            return {}
        try:
            older = [f"^{self._git.run('merge-base', '--octopus', *commits)}"]
        except GitError:
            older = []
        later = [*read_commits(self._git, "--topo-order", "--reverse", *_EVERYWHERE, *older)]
        unclaimed = dict.fromkeys(commits, "") | {commit.id: commit.parents for commit in later}
        landings: dict[str, str] = {}
        for merge in (commit for commit in later if " " in commit.parents and change_of(commit).source):
            pending = merge.parents.split()
            while pending:
                if (parents := unclaimed.pop(commit := pending.pop(), None)) is not None:
                    landings[commit] = merge.id
                    pending += parents.split()
        return {commit: landings[commit] for commit in commits if commit in landings}


def find_original(git: Git, number: int) -> Change | None:
    """The commit that landed a pull request, from among all in the repository that name it."""
    naming = (*_naming([number]), *_EVERYWHERE)
    # Nothing older outranks a real merge, so the rest of the history need not be searched.
    merges = [commit for commit in read_commits(git, "--max-count=1", *naming) if " " in commit.parents]
    return _originals(merges, [number]).get(number) or _originals(read_commits(git, *naming), [number]).get(number)


def _naming(numbers: Collection[int]) -> tuple[str, str]:
    wanted = "|".join(map(str, numbers)) if len(numbers) <= _MOST_LISTED else "[0-9]+"
    return "--extended-regexp", rf"--grep=^Merge pull request #({wanted}) |\(#({wanted})\)$"


def _originals(newest_first: Iterable[Commit], numbers: Collection[int]) -> dict[int, Change]:
    found: dict[int, Change] = {}
    for change in reversed([*map(change_of, newest_first)]):
        number = change.number
        if number and number in numbers and (number not in found or change.outranks(found[number])):
            found[number] = change
    return found
