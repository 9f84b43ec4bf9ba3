"""What the engine asks of whatever runs the tests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

Affected = Callable[[str, str, Sequence[str]], frozenset[str]]
"""Given the base, a commit on it and changed paths, the commit's targets that they can reach; EVERYTHING if unsure."""


@dataclass(frozen=True)
class Request:
    id: str
    """Never the same for two runs, and safe in a file name."""
    commit: str
    targets: frozenset[str]
    """EVERYTHING, unless the runner can rerun targets."""
    timeout: float
    """Seconds. The runner reports a run that takes longer as failed, and says so in the summary."""
    changes: tuple[str, ...] = ()
    """The names of the changes in the commit. With none, it is the base that is being tested."""

    @property
    def base(self) -> str:
        """A revision for the base that it stands on. Each change adds one commit."""
        return f"{self.commit}~{len(self.changes)}"


@dataclass(frozen=True)
class Failure:
    target: str
    """A label, a test or a check."""
    log: str = ""
    """A path or a URL."""
    group: str = ""
    """What to request in order to run it again, if that is more than the target itself."""

    @property
    def requested_as(self) -> str:
        return self.group or self.target


@dataclass(frozen=True)
class Outcome:
    passed: bool
    failures: tuple[Failure, ...] = ()
    """What failed, where the runner can tell."""
    summary: str = ""
    """A few words on a failure, such as "exit status 1" or "timed out after 5 minutes"."""
    log: str = ""
    passes: frozenset[str] = frozenset()
    """The requested targets that passed although the run failed."""
    flaky: tuple[Failure, ...] = ()
    """Targets that failed and then passed within the run."""
    lost: bool = False
    """The run vanished without a result. It is started again, a few times."""


@dataclass(frozen=True)
class Abilities:
    identity: str
    """What a pass means, such as the command or the list of required checks. When it changes, results are dropped."""
    reruns: bool = False
    """A target that failed can be requested by itself."""
    selective: bool = False
    """Any targets can be requested, and a run costs only what they cost."""
    by_commit: bool = False
    """Results belong to commits, as a host's checks do. The very commit that passed lands; none is tested twice."""


class Runner(Protocol):
    @property
    def abilities(self) -> Abilities: ...

    def start(self, request: Request) -> str:
        """Begin a run without waiting for it, and return a handle that a later process can use.

        After a crash the same request may be made again, and should then find the run that was begun.
        """

    def poll(self, handle: str) -> Outcome | None:
        """The outcome, or None while the run goes on."""

    def cancel(self, handle: str) -> None:
        """Stop a run that is no longer needed. It may have ended, or been cancelled, already."""
