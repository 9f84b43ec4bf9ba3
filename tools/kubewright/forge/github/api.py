"""Requests to GitHub. PyGithub carries them; its retries and delays are off, since they double writes."""

import json
import logging
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlencode

import github
import requests
from github.Requester import Requester

from kubewright.forge.github import limits
from kubewright.forge.github.errors import RateLimitError, RefusedError, UnavailableError
from kubewright.forge.github.site import Site
from kubewright.repo.settings.github import GithubSettings
from kubewright.version import VERSION

Made = TypeVar("Made")
_Cut = Callable[[Any], Any]

log = logging.getLogger("kubewright.github")

_ADVICE = {
    401: "; check GITHUB_TOKEN or the App's credentials",
    403: "; check the permissions of the token or App",
    404: "; check the repository's name, and that the token or App may see it",
}
_MOST_PAUSES = 5
# These lead into other repositories. What we may not see there is left empty, and does not fail the query.
_ELSEWHERE = frozenset({"closingIssuesReferences", "headRepository"})


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    data: Any


class Api:
    """One identity's requests to one GitHub. Threads may share it."""

    def __init__(self, site: Site, auth: github.Auth.Auth, settings: GithubSettings) -> None:
        self.site, self.auth, self.settings = site, auth, settings
        self.etags: MutableMapping[str, Any] = {}
        """Replies to repeat on a 304, which GitHub does not count. Replace it to keep them between runs."""
        self.sleep: Callable[[float], object] = time.sleep
        self.replies: Counter[int] = Counter()
        """How many replies had each status; 0 stands for none."""
        self.budget = limits.WriteBudget(limits.CONTENT_LIMITS if site.hosted else ())
        self.last_date = 0.0
        """GitHub's clock at its latest reply, in whole seconds."""
        self.scopes: frozenset[str] | None = None
        """A classic token's scopes, once a reply has named them."""
        self._not_before = 0.0
        self._local = threading.local()

    def get(self, path: str, **query: str | int) -> Any:
        return self._get(f"{path}?{urlencode(query)}" if query else path)[0]

    def find(self, path: str, **query: str | int) -> Any:
        """Like `get`, but None for what does not exist."""
        try:
            return self.get(path, **query)
        except RefusedError as error:
            if error.http_status == 404:
                return None
            raise

    def pages(
        self, path: str, key: str | None = None, keep: _Cut | None = None, /, **query: str | int
    ) -> Iterator[Any]:
        """Every item of a list, fetched as it is needed.

        `key` names the list inside an object. `keep` cuts each item of a plain list down to the JSON that is wanted,
        before it goes into `etags`.
        """
        url: str | None = f"{path}?{urlencode({'per_page': 100, **query})}"
        while url:
            data, url = self._get(url, keep)
            yield from data[key] if key else data

    def write(self, verb: str, path: str, body: object = None) -> Any:
        """A write that has the same effect when it is repeated, as it may be."""
        return self.repeat(lambda: self._send(verb, path, body, writes=True)).data

    def create(self, path: str, body: object, existing: Callable[[], Any], *, file: str | None = None) -> Any:
        """A POST that must not happen twice. After a failure, `existing` says whether it took effect anyway."""
        attempts = 0

        def attempt() -> Any:
            nonlocal attempts
            attempts += 1
            # GitHub may have done the work before it answered 502, so look instead of repeating.
            return (attempts > 1 and existing()) or self._send("POST", path, body, writes=True, file=file).data

        return self.repeat(attempt)

    def graphql(self, query: str, **variables: object) -> Any:
        """The data of a query. Whatever does not exist is None in it."""
        body = {"query": query, "variables": variables}
        return self.repeat(lambda: self._send("POST", self._requester().graphql_url, body)).data["data"]

    def repeat(self, attempt: Callable[[], Made]) -> Made:
        """Try again, after ever longer pauses, while GitHub is unavailable."""
        for failures in range(self.settings.retries):
            try:
                return attempt()
            except UnavailableError:
                self.sleep(min(0.1 * 3**failures, 30))
        return attempt()

    def _get(self, url: str, keep: _Cut | None = None) -> tuple[Any, str | None]:
        known = self.etags.get(url)
        headers = {"If-None-Match": known[0]} if known else {}
        reply = self.repeat(lambda: self._send("GET", url, headers=headers))
        link = re.search(r'<([^>]+)>; rel="next"', reply.headers.get("link", ""))
        if known and reply.status == 304:
            return known[1], link[1] if link else known[2]
        following, data = link[1] if link else None, list(map(keep, reply.data)) if keep else reply.data
        # A full last page keeps its ETag when a further page appears, so a 304 for it could hide that page.
        if "etag" in reply.headers and (following or not isinstance(data, list) or len(data) < 100):
            self.etags[url] = (reply.headers["etag"], data, following)
        return data, following

    def _send(self, verb: str, url: str, body: object = None, *, writes: bool = False, **options: Any) -> Reply:
        """One request, sent again only after a rate limit, which changes nothing on GitHub."""
        what = f"{verb} {url.partition('?')[0].removeprefix(self.site.api_url)}"
        for _ in range(_MOST_PAUSES):
            self._wait(writes)
            reply = _with_graphql_status(self._exchange(what, verb, url, body, **options))
            message = _message(reply.data) if reply.status >= 300 else ""
            pause = limits.pause_asked(reply.status, reply.headers, message, self.last_date)
            if pause is None:
                return _checked(reply, what, message)
            self._not_before = time.monotonic() + pause
        raise RateLimitError(f"GitHub keeps limiting the rate of {what}; try again later")

    def _wait(self, writes: bool) -> None:
        now = time.monotonic()
        pause = max(self._not_before - now, self.budget.delay(now) if writes else 0)
        if pause > self.settings.max_wait:
            raise RateLimitError(f"GitHub's rate limit is used up for {pause:.0f} s more; try again then")
        if pause > 0:
            log.warning("waiting %.0f s for GitHub's rate limit", pause)
            self.sleep(pause)
        if writes:
            self.budget.spend(time.monotonic())

    def _exchange(
        self, what: str, verb: str, url: str, body: object, headers: Mapping[str, str] = {}, file: str | None = None
    ) -> Reply:
        sent = {"Accept": "application/vnd.github+json", **headers}
        try:
            if file:
                # Uploads go to a host of their own, which GitHub names.
                sent["Content-Type"] = "application/octet-stream"
                uploader = self._connect("/".join(url.split("/")[:3]))
                status, received, text = uploader.requestBlob(verb, url, None, sent, file)
            else:
                status, received, text = self._requester().requestJson(verb, url, None, sent, body)
        except requests.RequestException as error:
            self.replies[0] += 1
            raise UnavailableError(
                f"{self.site.api_url} gave no answer to {what} ({type(error).__name__}); "
                "check the network and GITHUB_API_URL"
            ) from None
        except RuntimeError as error:  # PyGithub's error for a redirect that it will not follow
            raise RefusedError(f"{what}: {error}; check GITHUB_API_URL", 301) from None
        self.replies[status] += 1
        self.last_date = limits.server_time(received) or float(int(time.time()))
        if "x-oauth-scopes" in received:
            self.scopes = frozenset(received["x-oauth-scopes"].replace(",", " ").split())
        try:
            return Reply(status, received, json.loads(text) if text else None)
        except ValueError:
            return Reply(status if status >= 300 else 502, received, {"message": "the reply is not JSON"})

    def _requester(self) -> Requester:
        # A client shared by threads can hand one of them another's reply.
        if not hasattr(self._local, "requester"):
            self._local.requester = self._connect(self.site.api_url)
        requester: Requester = self._local.requester
        return requester

    def _connect(self, base_url: str) -> Requester:
        return github.Github(
            auth=self.auth,
            base_url=base_url,
            timeout=self.settings.timeout or None,  # type: ignore[arg-type]
            user_agent=f"kubewright/{VERSION}",
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester


def _with_graphql_status(reply: Reply) -> Reply:
    """GraphQL reports failures inside a 200. This gives them the status that REST would."""
    if reply.status != 200 or not isinstance(reply.data, dict):
        return reply
    errors = [error for error in reply.data.get("errors") or () if _ELSEWHERE.isdisjoint(error.get("path") or ())]
    kinds = {error.get("type") for error in errors} - {"NOT_FOUND"}
    if not kinds:
        return reply
    if kinds & {"RATE_LIMITED", "RATE_LIMIT"}:
        return reply._replace(status=429)
    return reply._replace(status=403 if kinds & {"FORBIDDEN", "INSUFFICIENT_SCOPES"} else 502)


def _message(data: Any) -> str:
    if not isinstance(data, dict):
        return ""
    errors = data.get("errors") or ()
    details = [item.get("message") or item.get("code") if isinstance(item, dict) else item for item in errors]
    return ": ".join(str(part) for part in (data.get("message"), *details[:3]) if part)


def _checked(reply: Reply, what: str, message: str) -> Reply:
    said = f"GitHub answered {what} with {reply.status}" + (f" ({message})" if message else "")
    if reply.status >= 500:
        raise UnavailableError(f"{said}; try again later")
    if reply.status >= 300 and reply.status != 304:
        raise RefusedError(said + _ADVICE.get(reply.status, ""), reply.status)
    return reply
