"""Finds the changes that a revert or a cherry-pick refers to, in the range and beyond it."""

from bisect import bisect, bisect_left
from collections.abc import Collection, Sequence
from functools import cached_property

from kubewright.notes.entry import Entry, Status
from kubewright.notes.history import SHORTEST_ID, Change
from kubewright.notes.references import References
from kubewright.notes.sources import Source


class InRange:
    """The changes of a range, by whatever another change may call them."""

    def __init__(self, changes: Sequence[Change], named_commits: set[str]) -> None:
        self.changes = changes
        self._named = named_commits
        self.by_number = {change.number: index for index, change in enumerate(changes) if change.number}

    @cached_property
    def _by_commit(self) -> dict[str, list[int]]:
        """The changes that hold each of the commits that reverts name."""
        indexes: dict[str, list[int]] = {commit: [] for commit in self._named}
        for index, change in enumerate(self.changes):
            for commit in (change.commit, change.merged_by, *[member.id for member in change.members]):
                if commit[:SHORTEST_ID] in indexes:
                    indexes[commit[:SHORTEST_ID]].append(index)
        return indexes

    @cached_property
    def _by_title(self) -> dict[str, list[int]]:
        indexes: dict[str, list[int]] = {}
        for index, change in enumerate(self.changes):
            indexes.setdefault(change.title, []).append(index)
        return indexes

    def has(self, references: References) -> bool:
        """Whether the range holds any part of what is referred to."""
        if references.numbers and not references.quoting:
            return bool(self._numbered(references))
        return (
            bool(self._numbered(references))
            or any(self._by_commit[commit[:SHORTEST_ID]] for commit in references.commits)
            or references.title in self._by_title
        )

    def _numbered(self, references: References) -> set[int]:
        indexes = (self.by_number[number] for number in references.numbers if number in self.by_number)
        return {index for index in indexes if references.admits(self.changes[index])}

    def redone(self, target: int, revert: int, entries: Sequence[Entry]) -> list[Entry]:
        """The changes after a revert that have the title of the change that it undid, and still stand."""
        namesakes = self._by_title[self.changes[target].title]
        start = bisect(namesakes, revert)
        namesakes[start:] = [index for index in namesakes[start:] if entries[index].status is not Status.REVERTED]
        return [entries[index] for index in namesakes[start:]]

    def undone_by(self, revert: int, undone: References) -> list[int]:
        """The earlier changes that a revert undoes whole. One that loses only some of its commits keeps its note."""
        indexes = self._numbered(undone)
        touched = {index for commit in undone.commits for index in self._by_commit[commit[:SHORTEST_ID]]}
        indexes |= {index for index in touched if is_covered(self.changes[index], undone.commits)}
        if not undone.numbers and not undone.commits:
            namesakes = self._by_title.get(undone.title, [])
            earlier = bisect_left(namesakes, revert)
            indexes = {namesakes[earlier - 1]} if earlier else set()
        return sorted(index for index in indexes if index < revert)


def is_covered(change: Change, commits: tuple[str, ...]) -> bool:
    """Whether reverting the commits undoes all of a change."""
    if change.members and all(member.id.startswith(commits) for member in change.members):
        return True
    # A rebased pull request is landed by its last commit, which is only a part of it.
    lands_whole = all(member.id != change.commit for member in change.members)
    return change.merged_by.startswith(commits) or (lands_whole and change.commit.startswith(commits))


class Lookup:
    """Finds the changes that are referred to, asking the source once for all that are known to be wanted."""

    def __init__(
        self, found: InRange, source: Source, url: str | None, wanted: Collection[References], *, released: bool
    ) -> None:
        self._range, self._source, self.url, self._released = found, source, url, released
        self._known: dict[int, Change | None] = {}
        self._holding: dict[str, Change | None] = {}
        self._fetch({number for references in wanted for number in references.numbers})
        self._fetch_commits({commit for each in wanted if not self._numbered(each) for commit in each.commits})

    def find(self, references: References) -> list[Change | None]:
        """Numbers count before commits. None stands for one that cannot be found."""
        self._fetch(set(references.numbers))
        if numbered := self._numbered(references):
            return numbered
        self._fetch_commits(set(references.commits))
        return [self._holding[commit] for commit in references.commits]

    def _numbered(self, references: References) -> list[Change | None]:
        found = [self._known[number] for number in references.numbers]
        return [each for each in found if each and references.admits(each)] if references.quoting else found

    def _fetch_commits(self, commits: set[str]) -> None:
        if missing := sorted(commits.difference(self._holding)):
            self._holding |= dict.fromkeys(missing) | self._source.by_commit(missing)

    def _fetch(self, numbers: set[int]) -> None:
        for number in self._range.by_number.keys() & numbers:
            self._known[number] = self._range.changes[self._range.by_number[number]]
        if missing := sorted(numbers.difference(self._known)):
            self._known |= dict.fromkeys(missing) | self._source.by_number(missing, released=self._released)
