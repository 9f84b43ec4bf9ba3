"""What a Bazel command came to, as a whole and for each target."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Status(StrEnum):
    """What became of one target."""

    PASSED = "passed"
    """It was built and, if it is a test that was asked to run, it passed."""
    FLAKY = "flaky"
    """It failed and then passed, under `--flaky_test_attempts` or `flaky = True`."""
    NOT_RUN = "not run"
    FAILED = "failed"
    TIMED_OUT = "timed out"
    FAILED_TO_BUILD = "failed to build"


FAILURES = frozenset({Status.FAILED, Status.TIMED_OUT, Status.FAILED_TO_BUILD})


class Outcome(StrEnum):
    """What became of the command."""

    PASSED = "passed"
    FAILED = "failed"
    """The code is at fault: something failed to load, build or pass."""
    BROKEN = "broken"
    """Bazel could not do its job (a bad flag, a full disk, a crash), so this is no verdict on the code."""
    TIMED_OUT = "timed out"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class TargetResult:
    label: str
    status: Status
    is_test: bool = False
    cached: bool = False
    """Whether Bazel reused an earlier result of the test."""
    log: str | None = None
    """The log of the test, or of the action that failed. The workspace's next command may replace it."""
    outputs: tuple[str, ...] = ()
    """The absolute paths of the target's default output files."""
    message: str = ""
    """Why it failed to build or did not run, where Bazel says."""


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    exit_code: int = 0
    targets: Mapping[str, TargetResult] = field(default_factory=dict)
    """By label. A pattern that failed to load stands under its own text."""

    @property
    def passed(self) -> bool:
        return self.outcome is Outcome.PASSED

    @property
    def failures(self) -> list[TargetResult]:
        """The targets at fault. There may be none in a failed command, as when a wildcard does not load."""
        return [target for target in self.targets.values() if target.status in FAILURES]
