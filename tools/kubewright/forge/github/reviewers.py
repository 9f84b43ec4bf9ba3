"""Who has lately reviewed on GitHub."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from kubewright.forge.github.history import seconds
from kubewright.forge.github.repository import Repository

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
