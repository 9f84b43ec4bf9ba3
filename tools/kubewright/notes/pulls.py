"""The source that asks GitHub, where labels and later corrections live."""

import zlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import astuple
from typing import Any

from kubewright.forge.github.history import BATCH, MergedPull, merged_by_commit, merged_by_number
from kubewright.forge.github.repository import Repository
from kubewright.forge.github.updates import updated_since
from kubewright.notes.history import Change
from kubewright.notes.sources import Messages, Progress
from kubewright.repo.cache import Cache

# A reply's date is when it was sent; GitHub allows a query ten seconds before that to read its data.
_QUERY_SECONDS = 15


class PullRequests:
    """Reads pull requests from GitHub, and falls back on the messages for what GitHub does not have."""

    def __init__(self, repository: Repository, cache: Cache, messages: Messages, progress: Progress) -> None:
        self._pulls = _CachedPulls(repository, cache, progress)
        self._messages = messages

    def complete(self, changes: Sequence[Change]) -> Sequence[Change]:
        named = self._pulls.by_number([change.number for change in changes if change.number])
        pulls = {
            change.commit: pull
            for change in changes
            if change.number and (pull := named.get(change.number)) and _is_same(change, pull)
        }
        # A local branch of the queue has labels, if only none, and was never a pull request.
        loose = [change.commit for change in changes if change.commit not in pulls and change.labels is None]
        landed = {change.commit for change in changes}
        pulls |= {commit: pull for commit, pull in self._pulls.by_commit(loose).items() if pull.merge_commit in landed}
        completed: dict[str, Change] = {}
        for change in changes:
            change = _with_pull(change, pulls[change.commit]) if change.commit in pulls else _without_pull(change)
            if earlier := completed.pop(change.key, None):
                change = change._replace(members=(*earlier.members, *change.members))
            completed[change.key] = change
        return list(completed.values())

    def by_number(self, numbers: Collection[int], *, released: bool = False) -> dict[int, Change]:
        found = {number: change_of_pull(pull) for number, pull in self._pulls.by_number(numbers).items()}
        return found | self._messages.by_number(
            [number for number in numbers if number not in found], released=released
        )

    def by_commit(self, commits: Collection[str]) -> dict[str, Change]:
        found = self._messages.by_commit(commits)
        numbers = {name: change.number for name, change in found.items() if change.number}
        ids = {name: found[name].commit if name in found else name for name in commits if name not in numbers}
        numbered, matched = self._pulls.by_number(set(numbers.values())), self._pulls.by_commit(set(ids.values()))
        for name in commits:
            if pull := numbered.get(numbers[name]) if name in numbers else matched.get(ids[name]):
                found[name] = _with_pull(found[name], pull) if name in found else change_of_pull(pull)
        return found


def _is_same(change: Change, pull: MergedPull) -> bool:
    """History that came from another repository has that repository's numbers in it."""
    commits = {change.commit, *(member.id for member in change.members)}
    return pull.merge_commit in commits or pull.head_commit in commits or pull.title.strip() == change.title


def change_of_pull(pull: MergedPull) -> Change:
    return _with_pull(Change(pull.merge_commit or "", pull.number, "", ""), pull)


def _with_pull(change: Change, pull: MergedPull) -> Change:
    return change._replace(
        number=pull.number,
        title=pull.title,
        description=pull.body,
        login=pull.author,
        labels=pull.labels,
        described=True,
    )


def _without_pull(change: Change) -> Change:
    """A commit that only looked like a squash names an issue in its subject, and its message is all there is."""
    is_single_commit = bool(change.members) and change.members[0].id == change.commit
    return change._replace(number=None, described=True) if is_single_commit and not change.described else change


class _CachedPulls:
    """Keeps what was fetched, even when a later request fails, and fetches again what has been edited since."""

    def __init__(self, repository: Repository, cache: Cache, progress: Progress) -> None:
        self._repository, self._progress = repository, progress
        name = f"pulls-{zlib.crc32(repository.url.encode()):08x}"
        stored: Any = cache.load(name) or ({}, {}, {})
        self._pulls = {number: MergedPull(*fields) for number, fields in stored[0].items()}
        self._read_at: dict[int, float] = stored[1]
        self._numbers: dict[str, int] = stored[2]
        self._current: set[int] = set()
        self._save: Callable[[], None] = lambda: cache.store(
            name, ({number: astuple(pull) for number, pull in self._pulls.items()}, self._read_at, self._numbers)
        )

    def by_number(self, numbers: Collection[int]) -> dict[int, MergedPull]:
        self._confirm([number for number in numbers if number in self._pulls and number not in self._current])
        missing = [number for number in numbers if number not in self._current]
        try:
            for done, batch in enumerate(merged_by_number(self._repository, missing), 1):
                for number, pull in batch.items():
                    self._keep(number, pull)
                self._progress("Reading pull requests", min(done * BATCH, len(missing)), len(missing))
        finally:
            if missing:
                self._save()
        return {number: self._pulls[number] for number in numbers if number in self._pulls}

    def by_commit(self, commits: Collection[str]) -> dict[str, MergedPull]:
        missing = [commit for commit in commits if commit not in self._numbers]
        try:
            for done, batch in enumerate(merged_by_commit(self._repository, missing), 1):
                for commit, pull in batch.items():
                    if pull:
                        self._numbers[commit] = pull.number
                        self._keep(pull.number, pull)
                self._progress("Matching commits to pull requests", min(done * BATCH, len(missing)), len(missing))
        finally:
            if missing:
                self._save()
        numbers = {commit: self._numbers[commit] for commit in commits if commit in self._numbers}
        pulls = self.by_number(set(numbers.values()))
        return {commit: pulls[number] for commit, number in numbers.items() if number in pulls}

    def _keep(self, number: int, pull: MergedPull | None) -> None:
        self._current.add(number)
        if pull:
            self._pulls[number], self._read_at[number] = pull, self._repository.api.last_date - _QUERY_SECONDS
        else:
            self._pulls.pop(number, None)

    def _confirm(self, numbers: list[int]) -> None:
        """Asks what has changed since they were read, for as long as that is cheaper than reading them again."""
        if not numbers:
            return
        oldest = min(self._read_at[number] for number in numbers)
        updated = updated_since(self._repository, oldest, most_requests=len(numbers) // BATCH)
        if updated is not None:
            self._current |= {number for number in numbers if updated.get(number, 0) < self._read_at[number]}
