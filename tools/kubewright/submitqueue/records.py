"""The values that go into the engine, come out of it, and are kept in its journal."""

from dataclasses import dataclass

from kubewright.submitqueue.board import Purpose
from kubewright.submitqueue.runner import Failure, Outcome, Request


@dataclass(frozen=True)
class Change:
    """A change that may land."""

    name: str
    """Unique in its queue, and how people know it: a branch's name, or "#12"."""
    head: str
    """The full id of a commit that is in the local repository."""
    title: str = ""
    description: str = ""
    number: int | None = None
    """The pull request, if it is one."""
    source: str = ""
    """USER/BRANCH for a pull request. By default, the name."""
    author: str = ""
    labels: tuple[str, ...] = ()
    approvers: tuple[str, ...] = ()
    priority: int = 0
    """Each level counts as an hour of waiting. Above 0, the change is tried even while the base is red."""
    ready_at: float = 0
    """When it became eligible, if that is known and does not change. By default, when the engine first saw it."""


@dataclass(frozen=True)
class Waiting:
    change: Change
    since: float


@dataclass(frozen=True)
class Verdict:
    """How a change left the queue."""

    change: Change
    merged: bool
    since: float
    at: float
    commit: str = ""
    """The commit that merged it. Empty if something other than a queue did."""
    batch: tuple[str, ...] = ()
    """The names of the changes that landed together."""
    reason: str = ""
    """Why it was rejected, in one line that names the failing targets and the log."""
    failures: tuple[Failure, ...] = ()
    conflicts: tuple[str, ...] = ()
    """The paths at which it conflicts with the base."""


@dataclass(frozen=True)
class Run:
    request: Request
    purpose: Purpose
    started: float
    handle: str | None = None
    """None until the runner has answered."""
    finished: float | None = None
    outcome: Outcome | None = None
    """None while it runs, and if it was cancelled."""


@dataclass(frozen=True)
class Pause:
    reason: str
    since: float
    checked: float
    """When the base was last tried."""


@dataclass(frozen=True)
class FlakyTarget:
    target: str
    count: int
    last_seen: float
    log: str


@dataclass(frozen=True)
class Step:
    """Where the offered changes stand. A verdict is repeated for as long as its change is offered at the same head."""

    merged: tuple[Verdict, ...]
    rejected: tuple[Verdict, ...]
    waiting: tuple[Change, ...]
    running: tuple[Run, ...]
    paused: Pause | None
    started: tuple[Run, ...]
    """The runs that this step began."""
    finished: tuple[Run, ...]
    """The runs that this step collected or cancelled."""
    flakes: tuple[Failure, ...]
    """The failures that this step found to be flakes."""


def failures_of(outcome: Outcome) -> tuple[Failure, ...]:
    """What failed; the run as a whole if nothing is named."""
    return outcome.failures or (Failure("the test run", outcome.log),)


def describe(outcome: Outcome) -> str:
    """One line on a failed run."""
    failures = failures_of(outcome)
    names = ", ".join(failure.target for failure in failures[:3])
    more = f" and {len(failures) - 3} more" if len(failures) > 3 else ""
    summary = f" ({outcome.summary})" if outcome.summary else ""
    log = failures[0].log or outcome.log
    return f"{names}{more} failed{summary}{f'; see {log}' if log else ''}"
