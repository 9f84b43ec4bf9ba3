"""Opens pull requests and changes them. No write here has a second effect when it is repeated."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from kubewright.forge.github.errors import RefusedError
from kubewright.forge.github.repository import Repository

MAX_BODY = 65_536


@dataclass(frozen=True)
class OpenedPull:
    number: int
    url: str


def find_pull(repository: Repository, head: str, base: str, state: str = "open") -> OpenedPull | None:
    """The pull request from a branch, which is "OWNER:BRANCH" in a fork. `state` may be "all"."""
    found = _listed(repository, head, base, state)
    return OpenedPull(found["number"], found["html_url"]) if found else None


def open_pull(repository: Repository, head: str, base: str, title: str, body: str) -> OpenedPull:
    """The open pull request from `head` to `base`, which is opened if there is none."""
    fields = {"head": head, "base": base, "title": title[:256], "body": body[:MAX_BODY]}
    found = _listed(repository, head, base, "open") or repository.api.create(
        f"{repository.path}/pulls", fields, lambda: _listed(repository, head, base, "open")
    )
    return OpenedPull(found["number"], found["html_url"])


def close_pull(repository: Repository, number: int) -> None:
    # 422 means that GitHub has marked it as merged meanwhile.
    _write_unless((422,), repository, "PATCH", f"pulls/{number}", {"state": "closed"})


def close_issue(repository: Repository, number: int) -> bool:
    """Close an issue as completed. False if it is gone or out of our reach."""
    fields = {"state": "closed", "state_reason": "completed"}
    return _write_unless((403, 404, 410), repository, "PATCH", f"issues/{number}", fields)


def add_labels(repository: Repository, number: int, labels: Collection[str]) -> None:
    if labels:
        repository.api.write("POST", f"{repository.path}/issues/{number}/labels", {"labels": sorted(labels)})


def remove_label(repository: Repository, number: int, label: str) -> None:
    _write_unless((404,), repository, "DELETE", f"issues/{number}/labels/{quote(label, safe='')}")


def known_labels(repository: Repository) -> list[str]:
    return [label["name"] for label in repository.api.pages(f"{repository.path}/labels")]


def assign(repository: Repository, number: int, logins: Collection[str]) -> set[str]:
    """Assign people, and return those whom GitHub left out, as it silently does with outsiders."""
    issue = repository.api.write("POST", f"{repository.path}/issues/{number}/assignees", {"assignees": sorted(logins)})
    return set(logins) - {person["login"].lower() for person in issue["assignees"]}


def unassign(repository: Repository, number: int, logins: Collection[str]) -> None:
    repository.api.write("DELETE", f"{repository.path}/issues/{number}/assignees", {"assignees": sorted(logins)})


def request_reviews(repository: Repository, number: int, logins: Collection[str]) -> set[str]:
    """Ask people or "ORG/TEAM"s to review, and return those whom GitHub would not ask."""
    if _write_unless((422,), repository, "POST", f"pulls/{number}/requested_reviewers", _reviewers(logins)):
        return set()
    if len(logins) == 1:
        return set(logins)
    # One outsider fails the whole request.
    return {login for login in sorted(logins) if request_reviews(repository, number, [login])}


def withdraw_review_requests(repository: Repository, number: int, logins: Collection[str]) -> None:
    _write_unless((422,), repository, "DELETE", f"pulls/{number}/requested_reviewers", _reviewers(logins))


def add_comment(repository: Repository, number: int, body: str, recognise: Callable[[str, str], bool]) -> int:
    """Comment once, and return the comment's id. After a failure, `recognise` is shown each login and text."""
    path = f"{repository.path}/issues/{number}/comments"

    def posted() -> Any:
        comments = (item for item in repository.api.pages(path) if item["user"])
        return next((item for item in comments if recognise(item["user"]["login"].lower(), item["body"])), None)

    return int(repository.api.create(path, {"body": body}, posted)["id"])


def edit_comment(repository: Repository, comment: int, body: str) -> bool:
    """Replace a comment's text. False if the comment has been deleted."""
    return _write_unless((404,), repository, "PATCH", f"issues/comments/{comment}", {"body": body})


def _reviewers(logins: Collection[str]) -> dict[str, list[str]]:
    teams = sorted(login.partition("/")[2] for login in logins if "/" in login)
    return {"reviewers": sorted(login for login in logins if "/" not in login), "team_reviewers": teams}


def _write_unless(expected: tuple[int, ...], repository: Repository, verb: str, path: str, body: object = None) -> bool:
    try:
        repository.api.write(verb, f"{repository.path}/{path}", body)
    except RefusedError as error:
        if error.http_status in expected:
            return False
        raise
    return True


def _listed(repository: Repository, head: str, base: str, state: str) -> Any:
    qualified = head if ":" in head else f"{repository.name.partition('/')[0]}:{head}"
    return next(repository.api.pages(f"{repository.path}/pulls", head=qualified, base=base, state=state), None)
