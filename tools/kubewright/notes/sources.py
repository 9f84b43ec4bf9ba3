"""Where descriptions and labels come from. This is the source that has only git's messages to read."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Protocol

from kubewright.notes.history import Change, Commit, change_of, read_commits, whole_change
from kubewright.repo.git import Git

# HEAD may name a branch that has no commit yet.
_EVERYWHERE = ["--branches", "--remotes", "--tags", "--ignore-missing", "HEAD"]

Progress = Callable[[str, int, int], object]
"""Is told the name of a long step, how much of it is done, and how much there is."""


class Source(Protocol):
    def complete(self, changes: Sequence[Change]) -> Sequence[Change]:
        """The changes with whatever more is known of them. Commits of one pull request become one change."""

    def by_number(self, numbers: Collection[int], *, released: bool = False) -> dict[int, Change]:
        """Those of the pull requests that can be found. `released` says that they landed before the range."""

    def by_commit(self, commit: str) -> Change | None:
        """The change that a commit outside the range belongs to."""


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

    def by_commit(self, commit: str) -> Change | None:
        if not (found := self._git.find_commit(commit)):
            return None
        alone = whole_change(self._git, found)
        if alone.number:
            return alone
        # A commit inside a pull request was brought by the first merge of one that descends from it.
        later = ("--ancestry-path", "--merges", "--topo-order", "--reverse", *_EVERYWHERE, f"^{found}")
        landings = (each for each in read_commits(self._git, *later) if change_of(each).source)
        around = whole_change(self._git, first.id) if (first := next(landings, None)) else alone
        is_inside = around.number and any(member.id == found for member in around.members)
        return around if is_inside else alone


def find_original(git: Git, number: int) -> Change | None:
    """The commit that landed a pull request, from among all in the repository that name it."""
    return _originals(read_commits(git, *_naming([number]), *_EVERYWHERE), [number]).get(number)


def _naming(numbers: Collection[int]) -> tuple[str, str]:
    wanted = "|".join(map(str, numbers))
    return "--extended-regexp", rf"--grep=^Merge pull request #({wanted}) |\(#({wanted})\)$"


def _originals(newest_first: Iterable[Commit], numbers: Collection[int]) -> dict[int, Change]:
    found: dict[int, Change] = {}
    for change in reversed([*map(change_of, newest_first)]):
        number = change.number
        if number and number in numbers and (number not in found or change.outranks(found[number])):
            found[number] = change
    return found
