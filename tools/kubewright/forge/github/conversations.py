"""Reads pull requests with all that was said on them, many to a request."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from kubewright.forge.github.errors import RefusedError, UnavailableError
from kubewright.forge.github.history import seconds
from kubewright.forge.github.repository import Repository

BATCH = 50
_LEAST_BATCH = 5

_SAID = """fullDatabaseId body createdAt authorAssociation lastEditedAt
  author { __typename login } editor { __typename login }"""
_LISTS = {"comments": _SAID, "reviews": f"{_SAID} state submittedAt commit {{ oid }}", "labels": "name"}
_PAGE = "pageInfo { hasNextPage endCursor }"
_RETARGETS = "BASE_REF_CHANGED_EVENT, AUTOMATIC_BASE_CHANGE_SUCCEEDED_EVENT"
_PULL = f"""
fragment Pull on PullRequest {{
  number title body url state isDraft updatedAt baseRefName headRefName headRefOid authorAssociation
  author {{ __typename login }} headRepository {{ nameWithOwner }} mergeCommit {{ oid }} reviewRequests {{ totalCount }}
  {" ".join(f"{name}(first: 100) {{ {_PAGE} nodes {{ {fields} }} }}" for name, fields in _LISTS.items())}
  closingIssuesReferences(first: 25) {{ nodes {{ number state repository {{ nameWithOwner }} }} }}
  retargeted: timelineItems(last: 1, itemTypes: [{_RETARGETS}]) {{
    nodes {{ ... on BaseRefChangedEvent {{ createdAt }} ... on AutomaticBaseChangeSucceededEvent {{ createdAt }} }}
  }}
  rewritten: timelineItems(last: 1, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT, REOPENED_EVENT]) {{
    nodes {{ ... on HeadRefForcePushedEvent {{ createdAt }} ... on ReopenedEvent {{ createdAt }} }}
  }}
}}"""
_MEMBERS = ("OWNER", "MEMBER", "COLLABORATOR")


class Remark(NamedTuple):
    """A comment or a submitted review. Logins are in lower case, and an App's ends in "[bot]"."""

    id: int
    author: str
    body: str
    created: float
    editor: str = ""
    """Whoever edited it last."""
    by_member: bool = False
    verdict: str = ""
    """A review's state, such as APPROVED; empty for a comment."""
    commit: str = ""
    """The commit that a review is of."""

    @property
    def key(self) -> str:
        """Comments and reviews are numbered separately."""
        return f"{'r' if self.verdict else 'c'}{self.id}"

    @property
    def authentic(self) -> bool:
        """Whether the words are the author's. Anyone with write access can edit anyone's comment."""
        return self.editor in ("", self.author)


class PullRequest(NamedTuple):
    number: int
    title: str
    body: str
    author: str
    base: str
    head: str
    url: str = ""
    branch: str = ""
    head_repository: str = ""
    """Empty once a fork is deleted."""
    state: str = "OPEN"
    draft: bool = False
    by_member: bool = False
    labels: frozenset[str] = frozenset()
    remarks: tuple[Remark, ...] = ()
    """Oldest first."""
    has_review_requests: bool = False
    fixes: tuple[int, ...] = ()
    """The open issues of this repository that merging it should close."""
    merge_commit: str = ""
    retargeted: float = 0
    """When its base last changed."""
    rewritten: float = 0
    """When it was last force-pushed or reopened."""
    updated: float = 0
    read_at: float = 0
    """All times are by GitHub's clock, in whole seconds."""


class Listed(NamedTuple):
    """What a list says of a pull request: enough to tell that it has changed."""

    number: int
    base: str
    head: str
    updated: float


def list_open(repository: Repository) -> Iterator[Listed]:
    # Oldest first, so that a new pull request changes the last page's ETag only.
    return _list(repository, state="open", direction="asc")


def list_updated(repository: Repository, since: float, state: str) -> Iterator[Listed]:
    """The "closed" pull requests, or "all", that were updated at or after a time."""
    latest = _list(repository, state=state, sort="updated", direction="desc", per_page=30)
    return takewhile(lambda listed: listed.updated >= since, latest)


def read_pulls(repository: Repository, numbers: Sequence[int]) -> list[PullRequest]:
    """At most `BATCH` pull requests, in one request unless one has over 100 comments. Unknown numbers are left out."""
    fields = " ".join(f"n{number}: pullRequest(number: {number:d}) {{ ...Pull }}" for number in numbers)
    try:
        found = repository.query(f"nameWithOwner {fields}", fragments=_PULL)
    except UnavailableError:
        # GitHub gives up on a query after ten seconds, which many long conversations can take.
        if (half := len(numbers) // 2) < _LEAST_BATCH:
            raise
        return read_pulls(repository, numbers[:half]) + read_pulls(repository, numbers[half:])
    read_at, name = repository.api.last_date, found.pop("nameWithOwner")
    return [_pull(repository, name, node, read_at) for node in found.values() if node]


def pushed_at(repository: Repository, pull: PullRequest) -> float | None:
    """When the head reached the pull request's branch, if GitHub will say. A commit's own dates prove nothing."""
    if not pull.head_repository:
        return None
    try:
        latest = repository.api.get(
            f"/repos/{pull.head_repository}/activity", ref=f"refs/heads/{pull.branch}", per_page=1
        )
    except RefusedError:
        return None
    return seconds(latest[0]["timestamp"]) if latest and latest[0]["after"] == pull.head else None


def _list(repository: Repository, **query: str | int) -> Iterator[Listed]:
    # Each item repeats both of its repositories, which makes it hundreds of times the size of what is kept.
    return map(Listed._make, repository.api.pages(f"{repository.path}/pulls", None, _listed, **query))


def _listed(item: Any) -> Listed:
    return Listed(item["number"], item["base"]["ref"], item["head"]["sha"], seconds(item["updated_at"]))


def _pull(repository: Repository, name: str, node: Any, read_at: float) -> PullRequest:
    reviews = [review for review in _all(repository, node, "reviews") if review["submittedAt"]]
    remarks = map(_remark, [*_all(repository, node, "comments"), *reviews])
    issues = filter(None, (node["closingIssuesReferences"] or {}).get("nodes", ()))
    return PullRequest(
        number=node["number"],
        title=node["title"],
        body=node["body"],
        author=_login(node["author"]),
        base=node["baseRefName"],
        head=node["headRefOid"],
        url=node["url"],
        branch=node["headRefName"],
        head_repository=(node["headRepository"] or {}).get("nameWithOwner", ""),
        state=node["state"],
        draft=node["isDraft"],
        by_member=node["authorAssociation"] in _MEMBERS,
        labels=frozenset(label["name"] for label in _all(repository, node, "labels")),
        remarks=tuple(sorted(remarks, key=lambda remark: remark.created)),
        has_review_requests=bool(node["reviewRequests"] and node["reviewRequests"]["totalCount"]),
        fixes=tuple(i["number"] for i in issues if (i["state"], i["repository"]["nameWithOwner"]) == ("OPEN", name)),
        merge_commit=(node["mergeCommit"] or {}).get("oid", ""),
        retargeted=_latest(node["retargeted"]),
        rewritten=_latest(node["rewritten"]),
        updated=seconds(node["updatedAt"]),
        read_at=read_at,
    )


def _all(repository: Repository, node: Any, name: str) -> Iterator[Any]:
    page = node[name]
    more = (
        f"pullRequest(number: $number) {{ {name}(first: 100, after: $after) {{ {_PAGE} nodes {{ {_LISTS[name]} }} }} }}"
    )
    while page:
        yield from filter(None, page["nodes"])
        if not page["pageInfo"]["hasNextPage"]:
            return
        place = {"number": node["number"], "after": page["pageInfo"]["endCursor"]}
        page = repository.query(more, "$number: Int!, $after: String", **place)["pullRequest"][name]


def _remark(node: Any) -> Remark:
    return Remark(
        id=int(node["fullDatabaseId"]),
        author=_login(node["author"]),
        body=node["body"],
        created=seconds(node.get("submittedAt") or node["createdAt"]),
        editor=_login(node["editor"]) if node["lastEditedAt"] else "",
        by_member=node["authorAssociation"] in _MEMBERS,
        verdict=node.get("state", ""),
        commit=(node.get("commit") or {}).get("oid", ""),
    )


def _login(actor: Any) -> str:
    # GraphQL leaves "[bot]" off, which would let an App pass for the user of the same name, and the reverse.
    return f"{actor['login'].lower()}{'[bot]' if actor['__typename'] == 'Bot' else ''}" if actor else "ghost"


def _latest(events: Any) -> float:
    return max((seconds(event["createdAt"]) for event in events["nodes"] if event), default=0)
