"""Reads from git who did what and when, and ties its names and addresses to GitHub logins."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from operator import attrgetter
from typing import NamedTuple

from kubewright.owners.names import normal
from kubewright.repo.git import Git
from kubewright.repo.paths import parent
from kubewright.repo.settings.owners import OwnersSettings

DAY = 86_400

_RECENT_DAYS, _HALF_LIFE_DAYS, _MOST_COMMITS, _MOST_PATHSPECS = 180, 60, 300, 50

_TRAILERS = "key=Authored-by,key=Co-authored-by,key=Approved-by,key=Reviewed-by,unfold"
_FORMAT = f"--format=%H%n%P%n%ct%n%aE%n%aN%n%s%n%(trailers:{_TRAILERS})"
_LOG = ("log", "-z", "--no-show-signature", "--no-follow", "--encoding=UTF-8")
_PULL_AUTHOR = re.compile(r"Merge pull request #\d+ from ([^/\s]+)/")


class _Commit(NamedTuple):
    id: str
    parents: list[str]
    time: int
    email: str
    name: str
    pull_author: str
    trailers: list[tuple[str, str]]


class Identities:
    """Guesses the logins behind a commit's author."""

    def __init__(self, settings: OwnersSettings) -> None:
        emails = settings.emails or {}
        self.known = {email.lower(): normal(login) for login in emails for email in emails[login]}

    def logins(self, email: str, name: str) -> set[str]:
        email = email.lower()
        if email in self.known:
            return {self.known[email]}
        user, _, host = email.partition("@")
        if host.startswith("users.noreply."):
            return {user.rpartition("+")[2]}
        return {user.partition("+")[0], normal(name), normal(name).replace(" ", "")} - {""}

    def in_trailer(self, value: str) -> set[str]:
        name, bracket, email = value.partition("<")
        return self.logins(email.rstrip("> "), name) if bracket else {normal(name)}


def recent_activity(git: Git, commit: str, paths: Iterable[str], settings: OwnersSettings) -> dict[str, float]:
    """How much each login changed some files lately. Ages count from the commit, so the answer never drifts."""
    changed, identities = set(paths), Identities(settings)
    if not changed:
        return {}
    newest = commit_time(git, commit)
    records = git.records(
        *(*_LOG, _FORMAT.replace("=", "=%x00", 1), "--first-parent", "--diff-merges=first-parent", "--name-only"),
        *("--no-renames", f"--max-age={max(newest - _RECENT_DAYS * DAY, 0)}", f"--max-count={_MOST_COMMITS}"),
        *(commit, "--", *(f":(top,literal){path}" for path in _pathspecs(changed))),
    )
    activity: dict[str, float] = {}
    for entry, touched in _with_files(records):
        weight = len(changed.intersection(touched)) ** 0.5 * 0.5 ** (
            max(newest - entry.time, 0) / DAY / _HALF_LIFE_DAYS
        )
        credited = [identities.in_trailer(value) for key, value in entry.trailers if key.endswith("authored-by")]
        authors = {entry.pull_author} if entry.pull_author else identities.logins(entry.email, entry.name)
        for login in authors.union(*credited) if weight else ():
            activity[login] = activity.get(login, 0) + weight
    return activity


def last_seen(git: Git, commit: str, settings: OwnersSettings) -> dict[str, int]:
    """When each login last wrote, merged, reviewed or approved something. A doubtful match counts as seen."""
    commits = {entry.id: entry for entry in map(_parse, git.records(*_LOG, _FORMAT, commit, "--"))}
    identities, learned = Identities(settings), _logins_by_email(commits)
    seen: dict[str, int] = {}
    # Most commits repeat another's people, and only the latest of those counts.
    latest = {
        (entry.email, entry.name, entry.pull_author, *entry.trailers): entry
        for entry in sorted(commits.values(), key=attrgetter("time"))
    }
    for entry in latest.values():
        logins = identities.logins(entry.email, entry.name) | {entry.pull_author, learned.get(entry.email, "")}
        for login in logins.union(*(identities.in_trailer(value) for _, value in entry.trailers)):
            seen[login] = max(entry.time, seen.get(login, 0))
    return seen


def commit_time(git: Git, commit: str) -> int:
    return int(git.run("log", "-1", "--no-show-signature", "--format=%ct", commit, "--"))


def _logins_by_email(commits: dict[str, _Commit]) -> dict[str, str]:
    """Whose pull requests an address is most often at the head of."""
    heads = ((commits.get(entry.parents[-1]), entry.pull_author) for entry in commits.values() if entry.parents[1:])
    votes = Counter((head.email, login) for head, login in heads if head and login)
    return dict(pair for pair, _ in reversed(votes.most_common()))


def _parse(record: bytes) -> _Commit:
    commit, parents, time, email, name, subject, *lines = record.decode(errors="replace").split("\n")
    pull = _PULL_AUTHOR.match(subject)
    trailers = [(key.lower(), value) for key, _, value in (line.partition(":") for line in lines) if value]
    return _Commit(commit, parents.split(), int(time or 0), email, name, normal(pull[1]) if pull else "", trailers)


def _with_files(records: Iterable[bytes]) -> list[tuple[_Commit, list[str]]]:
    """An empty record announces each commit, and the names of its files follow it."""
    commits: list[tuple[_Commit, list[str]]] = []
    announced = False
    for record in records:
        if announced and record:
            commits.append((_parse(record), []))
        elif record:
            commits[-1][1].append(os.fsdecode(record.removeprefix(b"\n")))
        announced = not record
    return commits


def _pathspecs(paths: Collection[str]) -> list[str]:
    """Git tries every pathspec on every entry, so a large change is asked about by its directories."""
    while len(paths) > _MOST_PATHSPECS:
        depth = max(path.count("/") for path in paths)
        if not depth:
            return []
        paths = {parent(path) if path.count("/") == depth else path for path in paths}
    return sorted(paths)
