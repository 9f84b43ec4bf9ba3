"""What CI has reported on a commit. Statuses and check runs are separate on GitHub, and one list here."""

from collections.abc import Container
from enum import Enum
from typing import Any, NamedTuple
from urllib.parse import quote

from kubewright.forge.github.errors import RefusedError
from kubewright.forge.github.repository import Repository


class State(Enum):
    PENDING = "pending"
    PASSED = "passed"
    SKIPPED = "skipped"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Check(NamedTuple):
    name: str
    state: State
    app: int | None = None
    """The id of the App that reported it."""
    url: str = ""


_STATES = {
    None: State.PENDING,
    "pending": State.PENDING,
    "action_required": State.PENDING,
    "success": State.PASSED,
    "neutral": State.SKIPPED,
    "skipped": State.SKIPPED,
    "cancelled": State.CANCELLED,
    "stale": State.CANCELLED,
}


def read_checks(repository: Repository, commit: str, pinned: Container[str] = ()) -> list[Check]:
    """The latest report of each check. A status's App costs a request, so it is looked up for `pinned` names only."""
    path, latest = f"{repository.path}/commits/{commit}", dict[tuple[str, int | None], Check]()
    try:
        runs = list(repository.api.pages(f"{path}/check-runs", "check_runs", filter="latest"))
    except RefusedError as error:
        if error.http_status in (404, 422):  # GitHub does not have the commit.
            return []
        raise
    for status in repository.api.pages(f"{path}/statuses"):  # newest first
        name = status["context"]
        app = _app_of(repository, status["creator"]) if name in pinned else None
        state = _STATES.get(status["state"], State.FAILED)
        latest.setdefault((name, app), Check(name, state, app, status["target_url"] or ""))
    return [*latest.values(), *map(_check_run, runs)]


def _check_run(run: Any) -> Check:
    state = _STATES.get(run["conclusion"], State.FAILED) if run["status"] == "completed" else State.PENDING
    return Check(run["name"], state, (run["app"] or {}).get("id"), run["html_url"] or run["details_url"] or "")


def _app_of(repository: Repository, creator: Any) -> int | None:
    if not creator or creator["type"] != "Bot":
        return None
    try:
        return int(repository.api.get(f"/apps/{quote(creator['login'].removesuffix('[bot]'))}")["id"])
    except RefusedError:
        return None
