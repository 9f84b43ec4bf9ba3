"""A still picture of the bot's work. The worker replaces it whole, so the server's threads need no lock."""

from collections.abc import Mapping
from typing import NamedTuple


class PullRow(NamedTuple):
    number: int
    title: str
    author: str
    base: str
    blockers: tuple[str, ...] = ()
    testing: bool = False


class RunRow(NamedTuple):
    purpose: str
    pulls: tuple[int, ...]
    started: float
    commit: str = ""
    """The candidate on GitHub, if it was pushed."""
    waiting_for: tuple[str, ...] = ()


class QueueRow(NamedTuple):
    base: str
    waiting: tuple[PullRow, ...] = ()
    runs: tuple[RunRow, ...] = ()
    paused: tuple[str, ...] = ()


class EventRow(NamedTuple):
    time: float
    merged: bool
    number: int
    title: str
    base: str
    reason: str = ""


class FlakeRow(NamedTuple):
    target: str
    times: int


class Overview(NamedTuple):
    repository: str
    url: str
    synced: float = 0
    """When GitHub was last read without error; 0 before the first time."""
    problems: tuple[str, ...] = ()
    queues: tuple[QueueRow, ...] = ()
    blocked: tuple[PullRow, ...] = ()
    history: tuple[EventRow, ...] = ()
    """Newest first."""
    flakes: tuple[FlakeRow, ...] = ()
    counts: Mapping[tuple[str, str], int] = {}
    """Since the start, by base and by "merged", "ejected" or "runs"."""
    replies: Mapping[int, int] = {}
    dry_run: bool = False
