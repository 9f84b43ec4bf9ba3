"""Reads commits from git, and groups them into the changes that landed."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kubewright.notes.block import Answer, read_description
from kubewright.notes.message import Recorded, read_message
from kubewright.repo.git import Git

# The user's own settings could otherwise add signatures to the output or change its encoding.
_LOG = (
    "log",
    "-z",
    "--no-show-signature",
    "--no-use-mailmap",
    "--encoding=UTF-8",
    "--format=%H%n%P%n%an%n%ae%n%ce%n%B",
)


SHORTEST_ID = 7
"""The fewest characters of its id by which a message or a map file may name a commit."""

_GIT_REVERT = 'Revert "'
_PRIVATE_EMAIL = "@users.noreply.github.com"


class Commit(NamedTuple):
    id: str
    parents: str
    """Their ids, with spaces between."""
    author: str
    email: str
    committer_email: str
    message: str


class Change(NamedTuple):
    """A pull request, a local branch, or a commit that stands alone."""

    commit: str
    """The commit that landed it."""
    number: int | None
    title: str
    description: str
    source: str = ""
    login: str = ""
    author: str = ""
    """The name on its commits, for when the login is not known."""
    labels: tuple[str, ...] | None = None
    """None when there were none to read."""
    described: bool = True
    """False when the description is on GitHub alone, and has not been fetched."""
    members: tuple[Commit, ...] = ()
    """The commits that it is made of, oldest first."""
    merged_by: str = ""
    """The plain merge, if any, that brought it along with others."""

    @property
    def key(self) -> str:
        return str(self.number or self.commit)

    @property
    def name(self) -> str:
        return f"#{self.number}" if self.number else self.commit[:10]

    def outranks(self, earlier: "Change") -> bool:
        """Whether it has the better claim to a number that both bear.

        A later "(#N)" is a copy or names an issue. But numbers start again when a history moves to a new repository.
        """
        return bool(self.source) and (not earlier.source or self.title != earlier.title)


def read_commits(git: Git, *revisions: str) -> Iterator[Commit]:
    """The commits that `git log` lists for these arguments, as they arrive."""
    for record in git.records(*_LOG, *revisions, "--"):
        yield Commit._make(record.decode(errors="replace").split("\n", 5))


def find_changes(commits: Iterable[Commit], tip: str) -> list[Change]:
    """The changes among the commits that lead to `tip`, on any parent, oldest first."""
    changes = _Walk(commits).changes(tip)
    holders: dict[int, int] = {}
    for index, change in enumerate(changes):
        if change.number and (holder := holders.setdefault(change.number, index)) != index:
            # The one that loses the number goes by its commit, and keeps its note.
            holders[change.number], loser = (index, holder) if change.outranks(changes[holder]) else (holder, index)
            changes[loser] = changes[loser]._replace(number=None)
    return changes


def change_of(commit: Commit) -> Change:
    """A commit taken alone, without the commits that it may have merged."""
    return _change(commit, read_message(commit.message, is_merge=" " in commit.parents), (), "")


def whole_change(git: Git, commit_id: str) -> Change:
    """A commit, with the commits that it merged."""
    commit = next(read_commits(git, "--no-walk", commit_id))
    merged = read_commits(git, "--reverse", "--no-merges", f"{commit_id}^..{commit_id}")
    members = tuple(merged) if " " in commit.parents else (commit,)
    return _change(commit, read_message(commit.message, is_merge=" " in commit.parents), members, "")


class _Side(NamedTuple):
    """The line of history that a merge brought in, while it is being walked."""

    merge: Commit
    recorded: Recorded | None
    first_change: int
    first_member: int


class _Walk:
    """Visits each commit after its parents, so that a merge sees exactly what it brought in."""

    def __init__(self, commits: Iterable[Commit]) -> None:
        self._unvisited = {commit.id: commit for commit in commits}
        self._changes: list[Change] = []
        self._members: list[Commit] = []
        self._open_landings = 0
        self._plainly_merged: dict[int, int] = {}
        """Where each run of changes that a plain merge brought ends, by its start, so that outer merges skip it."""

    def changes(self, tip: str) -> list[Change]:
        pending: list[Commit | _Side | str] = [tip]
        while pending:
            step = pending.pop()
            if isinstance(step, str):
                while commit := self._unvisited.pop(step, None):
                    pending.append(commit)
                    step = commit.parents.partition(" ")[0]
            elif isinstance(step, _Side):
                self._leave(step)
            elif " " in step.parents:
                recorded = read_message(step.message, is_merge=True)
                self._open_landings += recorded is not None
                pending.append(_Side(step, recorded, len(self._changes), len(self._members)))
                pending += step.parents.split(" ")[:0:-1]
            elif self._open_landings and not _is_squash(step):
                self._members.append(step)
            else:
                self._changes.append(_change(step, read_message(step.message, is_merge=False), (step,), ""))
        return self._changes

    def _leave(self, side: _Side) -> None:
        merge, recorded, first_change, first_member = side
        if recorded is None:
            self._leave_plain_merge(merge, first_change)
            return
        self._open_landings -= 1
        members = tuple(self._members[first_member:])
        del self._members[first_member:]
        change = _change(merge, recorded, members, "")
        if len(self._changes) > first_change:
            # A pull request that merges one long-lived branch into another does not speak for that branch's commits.
            self._changes += _newsworthy(members, merge)
        elif change.number is None and len(members) > 1:
            # Each note of a local branch keeps the kind of its own commit, and a revert can cancel it alone.
            parts = _newsworthy(members, merge)
            if len(parts) > 1 or any(part.title.startswith(_GIT_REVERT) for part in parts):
                self._changes += [part._replace(labels=change.labels) for part in parts]
                return
        self._changes.append(change)

    def _leave_plain_merge(self, merge: Commit, first_change: int) -> None:
        index = first_change
        while index < len(self._changes):
            if not self._changes[index].merged_by:
                self._changes[index] = self._changes[index]._replace(merged_by=merge.id)
            index = max(index + 1, self._plainly_merged.pop(index, 0))
        self._plainly_merged[first_change] = index
        if read_description(merge.message).answer is Answer.NOTE and not self._open_landings:
            self._changes.append(_change(merge, None, (), ""))


def _newsworthy(members: Iterable[Commit], merge: Commit) -> list[Change]:
    return [
        _change(member, None, (member,), merge.id)
        for member in members
        if member.message.startswith(_GIT_REVERT) or read_description(member.message).answer is Answer.NOTE
    ]


def _is_squash(commit: Commit) -> bool:
    """Whether a commit inside a pull request is itself one that landed. "(#N)" alone may name an issue."""
    if "(#" not in commit.message or not (recorded := read_message(commit.message, is_merge=False)):
        return False
    return recorded.by_queue or commit.committer_email.startswith("noreply@")


def _change(commit: Commit, recorded: Recorded | None, members: tuple[Commit, ...], merged_by: str) -> Change:
    written = members[-1] if members else commit
    login = written.email.partition("@")[0].rpartition("+")[2] if written.email.endswith(_PRIVATE_EMAIL) else ""
    if recorded is None:
        title, _, body = commit.message.partition("\n")
        return Change(commit.id, None, title.strip(), body, "", login, written.author, None, True, members, merged_by)
    landing, by_queue, has_trailers = recorded
    if landing.number:
        login = landing.author or (landing.source.partition("/")[0] if landing.source else login)
    return Change(
        commit.id,
        landing.number,
        landing.title,
        landing.description,
        landing.source,
        login,
        landing.author or written.author,
        landing.labels if has_trailers else None,
        by_queue,
        members,
    )
