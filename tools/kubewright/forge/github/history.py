"""What GitHub knows of the past that git does not: merged pull requests, and who reviewed."""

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
  number title body url merged baseRefName headRefOid author { login url } mergeCommit { oid }
  repository { nameWithOwner } labels(first: 100) { nodes { name } } commits { totalCount }
}"""

_REVIEWS = """
pullRequests(first: 50, after: $after, orderBy: {field: UPDATED_AT, direction: DESC}) {
  pageInfo { hasNextPage endCursor }
  nodes {
    number updatedAt author { login }
    reviews(last: 100) { pageInfo { hasPreviousPage startCursor } nodes { author { login } createdAt } }
    comments(last: 100) { pageInfo { hasPreviousPage startCursor } nodes { author { login } createdAt } }
  }
}"""

_EARLIER = """
pullRequest(number: $number) {
  %s(last: 100, before: $before) { pageInfo { hasPreviousPage startCursor } nodes { author { login } createdAt } }
}"""


@dataclass(frozen=True)
class MergedPull:
    number: int
    title: str
    body: str
    author: str
    """The login, or "ghost" for a deleted account, as GitHub shows it."""
    author_url: str
    labels: tuple[str, ...]
    url: str
    merge_commit: str | None
    base: str
    head_commit: str
    commit_count: int


def merged_by_number(repository: Repository, numbers: Iterable[int]) -> Iterator[dict[int, MergedPull | None]]:
    """Pull requests, a request's worth at a time, so that callers can cache each. None for any that is not merged."""
    for batch in _batches(numbers):
        # A number that GraphQL's Int cannot hold would fail the whole query.
        fields = " ".join(f"n{n}: pullRequest(number: {n:d}) {{ ...Merged }}" for n in batch if 0 < n < 2**31)
        found = repository.query(fields, fragments=_MERGED) if fields else {}
        yield {number: _merged(repository, [found.get(f"n{number}")]) for number in batch}


def merged_by_commit(repository: Repository, commits: Iterable[str]) -> Iterator[dict[str, MergedPull | None]]:
    """The pull request that brought each commit, given by full id, a request's worth at a time."""
    pulls = "... on Commit { associatedPullRequests(first: 5) { nodes { ...Merged } } }"
    for batch in _batches(commits):
        ids = [commit for commit in batch if re.fullmatch("[0-9a-f]{40}", commit)]
        fields = " ".join(f'c{commit}: object(oid: "{commit}") {{ {pulls} }}' for commit in ids)
        found = repository.query(f"nameWithOwner {fields}", fragments=_MERGED) if fields else {}
        yield {commit: _merged(repository, _associated(found, commit)) for commit in batch}


def recent_reviewers(repository: Repository, since: datetime) -> dict[str, datetime]:
    """When each person last reviewed or commented on somebody else's pull request, by login in lower case."""
    start, latest = since.timestamp(), dict[str, datetime]()
    for pull in _updated_since(repository, start):
        for remark in (*_remarks(repository, pull, "reviews", start), *_remarks(repository, pull, "comments", start)):
            when = datetime.fromisoformat(remark["createdAt"])
            if remark["author"] and remark["author"] != pull["author"] and when.timestamp() >= start:
                login = remark["author"]["login"].lower()
                latest[login] = max(when, latest.get(login, when))
    return latest


def seconds(timestamp: str) -> float:
    """One of GitHub's timestamps, in seconds since 1970."""
    return datetime.fromisoformat(timestamp).timestamp()


def _updated_since(repository: Repository, start: float) -> Iterator[Any]:
    after = None
    while True:
        page = repository.query(_REVIEWS, "$after: String", after=after)["pullRequests"]
        recent = [pull for pull in page["nodes"] if seconds(pull["updatedAt"]) >= start]
        yield from recent
        if len(recent) < len(page["nodes"]) or not page["pageInfo"]["hasNextPage"]:
            return
        after = page["pageInfo"]["endCursor"]


def _remarks(repository: Repository, pull: Any, kind: str, start: float) -> Iterator[Any]:
    page = pull[kind]
    yield from page["nodes"]
    while page["pageInfo"]["hasPreviousPage"] and seconds(page["nodes"][0]["createdAt"]) >= start:
        place = {"number": pull["number"], "before": page["pageInfo"]["startCursor"]}
        page = repository.query(_EARLIER % kind, "$number: Int!, $before: String", **place)["pullRequest"][kind]
        yield from page["nodes"]


def _batches(keys: Iterable[Key]) -> Iterator[list[Key]]:
    distinct = list(dict.fromkeys(keys))
    return (distinct[start : start + BATCH] for start in range(0, len(distinct), BATCH))


def _associated(found: Any, commit: str) -> list[Any]:
    """The pull requests that hold a commit, with the one that it merged first."""
    nodes = (found.get(f"c{commit}") or {}).get("associatedPullRequests", {}).get("nodes", ())
    # In a fork, a commit is also associated with the parent repository's pull requests.
    pulls = [pull for pull in nodes if pull and pull["repository"]["nameWithOwner"] == found["nameWithOwner"]]
    return sorted(pulls, key=lambda pull: (pull["mergeCommit"] != {"oid": commit}, pull["number"]))


def _merged(repository: Repository, nodes: Iterable[Any]) -> MergedPull | None:
    for node in nodes:
        if node and node["merged"]:
            author = node["author"] or {"login": "ghost", "url": f"{repository.api.site.server_url}/ghost"}
            return MergedPull(
                number=node["number"],
                title=node["title"],
                body=node["body"],
                author=author["login"],
                author_url=author["url"],
                labels=tuple(label["name"] for label in node["labels"]["nodes"]),
                url=node["url"],
                merge_commit=(node["mergeCommit"] or {}).get("oid"),
                base=node["baseRefName"],
                head_commit=node["headRefOid"],
                commit_count=node["commits"]["totalCount"],
            )
    return None
