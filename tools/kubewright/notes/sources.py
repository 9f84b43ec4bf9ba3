"""Where descriptions and labels come from. This is the source that has only git's messages to read."""

from collections.abc import Callable, Collection, Sequence
from typing import Protocol

from kubewright.notes.history import Change, change_of, find_changes, read_commits
from kubewright.repo.git import Git

Progress = Callable[[str, int, int], object]
"""Is told the name of a long step, how much of it is done, and how much there is."""


class Source(Protocol):
    def complete(self, changes: Sequence[Change]) -> Sequence[Change]:
        """The changes with whatever more is known of them. Commits of one pull request become one change."""

    def by_number(self, numbers: Collection[int]) -> dict[int, Change]:
        """Those of the pull requests that can be found, on any branch."""

    def by_commit(self, commit: str) -> Change | None:
        """The change that a commit outside the range belongs to."""


class Messages:
    """Reads commit messages alone."""

    def __init__(self, git: Git, start: str | None, end: str) -> None:
        self._git, self._start, self._end = git, start, end

    def complete(self, changes: Sequence[Change]) -> Sequence[Change]:
        return changes

    def by_number(self, numbers: Collection[int]) -> dict[int, Change]:
        """Searches newest first and stops at the last one wanted, which is seldom far back."""
        found: dict[int, Change] = {}
        searches = [(self._start,)] if self._start else []
        for revisions in (*searches, ("--branches", "--remotes", "--tags", f"^{self._end}")):
            if len(found) == len(numbers):
                break
            wanted = "|".join(str(number) for number in numbers if number not in found)
            pattern = rf"--grep=^Merge pull request #({wanted}) |\(#({wanted})\)$"
            for commit in read_commits(self._git, "--extended-regexp", pattern, *revisions):
                if (change := change_of(commit)).number in numbers and change.number:
                    found.setdefault(change.number, change)
                if len(found) == len(numbers):
                    break
        return found

    def by_commit(self, commit: str) -> Change | None:
        if not (found := self._git.find_commit(commit)):
            return None
        alone = change_of(next(read_commits(self._git, "--no-walk", found)))
        if alone.number or not self._start:
            return alone
        later = list(read_commits(self._git, f"{found}^..{self._start}" if self._has_parent(found) else self._start))
        for change in find_changes(later, self._start):
            if change.commit == found or any(member.id == found for member in change.members):
                return change
        return alone

    def _has_parent(self, commit: str) -> bool:
        return self._git.find_commit(f"{commit}^") is not None
