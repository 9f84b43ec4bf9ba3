"""What GitHub knows of merged pull requests that git does not."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from kubewright.forge.github.repository import Repository

Key = TypeVar("Key")

BATCH = 100

_MERGED = """
fragment Merged on PullRequest {
  number title body merged headRefOid author { login } mergeCommit { oid }
  repository { nameWithOwner } labels(first: 100) { nodes { name } } commits { totalCount }
}"""


@dataclass(frozen=True)
class MergedPull:
    number: int
    title: str
    body: str
    author: str
    """The login, or "ghost" for a deleted account, as GitHub shows it."""
    labels: tuple[str, ...]
    merge_commit: str | None
    head_commit: str
    commit_count: int


def merged_by_number(repository: Repository, numbers: Iterable[int]) -> Iterator[dict[int, MergedPull | None]]:
    """Pull requests, a request's worth at a time, so that callers can cache each. None for any that is not merged."""
    for batch in _batches(numbers):
        # A number that GraphQL's Int cannot hold would fail the whole query.
        fields = " ".join(f"n{n}: pullRequest(number: {n:d}) {{ ...Merged }}" for n in batch if 0 < n < 2**31)
        found = repository.query(fields, fragments=_MERGED) if fields else {}
        yield {number: _merged([found.get(f"n{number}")]) for number in batch}


def merged_by_commit(repository: Repository, commits: Iterable[str]) -> Iterator[dict[str, MergedPull | None]]:
    """The pull request that brought each commit, given by full id, a request's worth at a time."""
    pulls = "... on Commit { associatedPullRequests(first: 5) { nodes { ...Merged } } }"
    for batch in _batches(commits):
        ids = [commit for commit in batch if re.fullmatch("[0-9a-f]{40}", commit)]
        fields = " ".join(f'c{commit}: object(oid: "{commit}") {{ {pulls} }}' for commit in ids)
        found = repository.query(f"nameWithOwner {fields}", fragments=_MERGED) if fields else {}
        yield {commit: _merged(_associated(found, commit)) for commit in batch}


def seconds(timestamp: str) -> float:
    """One of GitHub's timestamps, in seconds since 1970."""
    return datetime.fromisoformat(timestamp).timestamp()


def _batches(keys: Iterable[Key]) -> Iterator[list[Key]]:
    distinct = list(dict.fromkeys(keys))
    return (distinct[start : start + BATCH] for start in range(0, len(distinct), BATCH))


def _associated(found: Any, commit: str) -> list[Any]:
    """The pull requests that hold a commit, with the one that it merged first."""
    nodes = (found.get(f"c{commit}") or {}).get("associatedPullRequests", {}).get("nodes", ())
    # In a fork, a commit is also associated with the parent repository's pull requests.
    pulls = [pull for pull in nodes if pull and pull["repository"]["nameWithOwner"] == found["nameWithOwner"]]
    return sorted(pulls, key=lambda pull: (pull["mergeCommit"] != {"oid": commit}, pull["number"]))


def _merged(nodes: Iterable[Any]) -> MergedPull | None:
    for node in nodes:
        if node and node["merged"]:
            return MergedPull(
                number=node["number"],
                title=node["title"],
                body=node["body"],
                author=node["author"]["login"] if node["author"] else "ghost",
                labels=tuple(label["name"] for label in node["labels"]["nodes"]),
                merge_commit=(node["mergeCommit"] or {}).get("oid"),
                head_commit=node["headRefOid"],
                commit_count=node["commits"]["totalCount"],
            )
    return None
