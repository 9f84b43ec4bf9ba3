"""Takes GitHub's webhooks. One only says where to look: nothing in its payload is believed or acted on."""

import hmac
import json
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import parse_qs

MAX_BYTES = 25 << 20
PARSED_BYTES = 1 << 20
"""A larger payload is checked but not kept, and starts a poll instead."""

_REMEMBERED_DELIVERIES = 20_000
_ABOUT_PULLS = ("pull_request", "pull_request_review", "issue_comment")
_ABOUT_COMMITS = ("status", "check_run", "check_suite", "workflow_run")
_EVENTS = ("push", *_ABOUT_PULLS, *_ABOUT_COMMITS)


class News(NamedTuple):
    pulls: frozenset[int] = frozenset()
    poll: bool = False
    local: bool = False
    """Nothing has come from GitHub; only tests on this machine may have moved on."""


class Inbox:
    """Gathers what is to be looked at. A thousand events about one pull request are one entry."""

    def __init__(self) -> None:
        self._lock, self._arrived = threading.Lock(), threading.Event()
        self._pulls: set[int] = set()
        self._poll = False

    def post(self, news: News) -> None:
        with self._lock:
            self._pulls |= news.pulls
            self._poll |= news.poll
            self._arrived.set()

    def take(self, timeout: float) -> News:
        self._arrived.wait(timeout)
        with self._lock:
            news = News(frozenset(self._pulls), self._poll, local=not self._arrived.is_set())
            self._pulls, self._poll = set(), False
            self._arrived.clear()
        return news


class Delivery:
    """One request's body, as it streams in."""

    def __init__(self, secret: str) -> None:
        self._digest = hmac.new(secret.encode(errors="surrogateescape"), digestmod="sha256")
        self.body, self.size = bytearray(), 0

    def feed(self, chunk: bytes) -> None:
        self._digest.update(chunk)
        self.size += len(chunk)
        if self.size <= PARSED_BYTES:
            self.body += chunk

    def is_signed(self, signature: str) -> bool:
        return hmac.compare_digest(f"sha256={self._digest.hexdigest()}".encode(), signature.encode())


class Receiver:
    def __init__(self, repository: str, inbox: Inbox, under_test: Callable[[str], bool] = lambda _: True) -> None:
        """`under_test` picks the commits whose checks are news. Most are on pull requests' own heads."""
        self._repository, self._inbox, self._under_test = repository.lower(), inbox, under_test
        self._seen: OrderedDict[str, None] = OrderedDict()

    def receive(self, event: str, identifier: str, delivery: Delivery) -> str:
        """Take in a delivery whose signature is good. Says "accepted", "repeated", "ignored" or "malformed"."""
        if identifier in self._seen:
            return "repeated"
        try:
            news = News(poll=True) if delivery.size > PARSED_BYTES else self._news(event, bytes(delivery.body))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return "malformed"
        if identifier:
            self._seen[identifier] = None
        if len(self._seen) > _REMEMBERED_DELIVERIES:
            self._seen.popitem(last=False)
        if news is None:
            return "ignored"
        self._inbox.post(news)
        return "accepted"

    def _news(self, event: str, body: bytes) -> News | None:
        # A new webhook on GitHub sends a form unless it is told to send JSON.
        payload = json.loads(parse_qs(body.decode())["payload"][0] if body.startswith(b"payload=") else body)
        if event not in _EVENTS or payload["repository"]["full_name"].lower() != self._repository:
            return None
        if event == "push":
            return News()
        if event in _ABOUT_COMMITS:
            commit = payload.get("sha") or payload.get(event, {}).get("head_sha")
            return News() if commit is None or self._under_test(commit) else None
        subject = payload.get("pull_request") or payload["issue"]
        if type(subject["number"]) is not int or not 0 < subject["number"] < 2**31:
            raise ValueError(subject["number"])
        return News(frozenset({subject["number"]})) if "pull_request" in payload or "pull_request" in subject else None
