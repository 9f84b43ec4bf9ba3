"""What the queue knows: the waiting changes and the test runs on them. The engine and the simulator both keep one.

Everything is relative to the present base. A run says something about a target for as long as the changes that
affect the target are the same in the run as in the tree that is asked about.
"""

from collections.abc import Collection, Iterable
from enum import StrEnum
from typing import NamedTuple

WHOLE = "*"
"""The target that stands for the whole suite. A change that lists it affects every target."""
EVERYTHING = frozenset({WHOLE})

# Old outcomes fade, so that the rates follow the last few hundred changes and runs.
_MEMORY = 1 - 1 / 400


class Purpose(StrEnum):
    GATE = "gate"
    """Tests a batch in order to land it."""
    SCREEN = "screen"
    """Tests a few changes from the line on the base, ahead of their batch."""
    PROBE = "probe"
    """Narrows down a failure."""
    JUDGE = "judge"
    """Tests a suspect alone on a base that is known to be good."""
    CONTROL = "control"
    """Tests the base alone."""


class Suspicion(NamedTuple):
    """A target passed without a change and failed with it."""

    target: str
    since: int
    """The first trial in which the target failed with the change."""
    strikes: int
    company: frozenset[int] = frozenset()
    """The other changes that had a part in the failure."""
    judged: int = 0
    """The last trial in which the change failed its judgement."""


class Entry(NamedTuple):
    """A waiting change, as the planner sees it."""

    id: int
    targets: frozenset[str]
    rank: float
    """Lower goes first."""
    urgent: bool = False
    """It is tried even while the base is red, since it may be the cure."""
    batch: int = 0
    """0 until it is in one."""
    cleared: frozenset[str] = frozenset()
    """The targets that have passed with it, in any company."""
    doubts: frozenset[str] = frozenset()
    """The single targets that have failed with it."""
    red_group: int = 0
    """A screening that failed with it, and whose culprit has not been found."""
    suspicion: Suspicion | None = None
    solo: bool = False
    """It must be tested and landed by itself."""
    after: frozenset[int] = frozenset()
    """Changes that it conflicts or fails with. It sits out until one of them is settled."""

    def affects(self, target: str) -> bool:
        return target == WHOLE or target in self.targets or WHOLE in self.targets


class Job(NamedTuple):
    """Targets to test on the base with some changes merged in order."""

    purpose: Purpose
    changes: tuple[int, ...]
    targets: frozenset[str]


class Trial(NamedTuple):
    """A job that was started, and what came of it."""

    id: int
    purpose: Purpose
    changes: tuple[int, ...]
    targets: frozenset[str]
    running: bool = True
    passed: frozenset[str] = frozenset()
    failed: frozenset[str] = frozenset()
    stale: frozenset[str] = frozenset()
    """Targets whose inputs in this trial can no longer come about."""
    void: bool = False
    """Every target is stale."""

    def current(self, targets: frozenset[str]) -> frozenset[str]:
        return frozenset() if self.void else targets - self.stale


class Rates(NamedTuple):
    """Fading counts. They start as a mild belief that changes are good and tests are steady."""

    changes: float = 20.0
    bad: float = 0.5
    runs: float = 20.0
    flakes: float = 0.4

    @property
    def failure(self) -> float:
        return min(max(self.bad / self.changes, 0.005), 0.9)

    @property
    def flake(self) -> float:
        return min(max(self.flakes / self.runs, 0.001), 0.9)


class Flake(NamedTuple):
    target: str
    trial: int
    """The one in which it failed."""


class Board:
    def __init__(self) -> None:
        self.entries: dict[int, Entry] = {}
        self.trials: dict[int, Trial] = {}
        self.rates = Rates()
        self.serial = 0

    def next_id(self) -> int:
        """Changes, batches and trials share one rising sequence."""
        self.serial += 1
        return self.serial

    def admit(self, targets: frozenset[str], rank: float, urgent: bool = False) -> int:
        entry = Entry(self.next_id(), EVERYTHING if WHOLE in targets else targets, rank, urgent)
        self.entries[entry.id] = entry
        return entry.id

    def amend(self, change: int, **fields: object) -> None:
        self.entries[change] = self.entries[change]._replace(**fields)  # type: ignore[arg-type]

    def form(self, changes: Iterable[int]) -> None:
        batch = self.next_id()
        for change in changes:
            self.amend(change, batch=batch)

    def suspect(self, change: int, suspicion: Suspicion) -> None:
        self.amend(change, suspicion=suspicion, batch=0, red_group=0)

    def release(self, changes: Iterable[int]) -> None:
        """Put changes back in line, out of any batch and under no suspicion."""
        for change in changes:
            self.amend(change, suspicion=None, batch=0, red_group=0)

    def start(self, job: Job) -> int:
        trial = Trial(self.next_id(), *job)
        self.trials[trial.id] = trial
        return trial.id

    def record(self, number: int, passed: frozenset[str], failed: frozenset[str]) -> list[Flake]:
        """Take in a finished run. Returns the failures that it shows to have been flakes."""
        trial = self.trials[number] = self.trials[number]._replace(running=False, passed=passed, failed=failed)
        flakes = self._contradictions(trial)
        for change in trial.changes:
            entry = self.entries[change]
            cleared = passed if WHOLE in passed or WHOLE in entry.targets else passed & entry.targets
            doubts = failed - EVERYTHING if WHOLE in entry.targets else failed & entry.targets
            if not (cleared <= entry.cleared and doubts <= entry.doubts):
                self.amend(change, cleared=entry.cleared | cleared, doubts=entry.doubts | doubts)
        if trial.purpose is Purpose.SCREEN:
            flakes += [flake for flake in self._screen(trial) if flake not in flakes]
        elif len(trial.changes) == 1:
            flakes += [flake for flake in self._judge(trial, self.entries[trial.changes[0]]) if flake not in flakes]
        runs, seen = self.rates.runs * _MEMORY + 1, self.rates.flakes * _MEMORY + len({flake.trial for flake in flakes})
        self.rates = self.rates._replace(runs=runs, flakes=seen)
        return flakes

    def land(self, changes: Collection[int]) -> None:
        """The base now holds these changes."""
        for change in changes:
            self._remove(change, landed=True)
            self._count(bad=False)

    def reject(self, change: int) -> None:
        self._remove(change, landed=False)
        self._count(bad=True)

    def withdraw(self, change: int) -> None:
        self._remove(change, landed=False)

    def discard(self, trials: Iterable[int]) -> None:
        """Forget what these trials showed. The planner cancels those that still run."""
        for number in list(trials):
            self._keep(self.trials[number]._replace(void=True, purpose=Purpose.PROBE))

    def reset(self) -> None:
        """Nothing that was learnt still holds, as when the base has moved from outside."""
        self.discard(self.trials)
        self.release(self.entries)

    def _screen(self, trial: Trial) -> list[Flake]:
        """A half that fails takes over its group's doubt. One that passes leaves it to the rest, if any."""
        groups = {self.entries[change].red_group for change in trial.changes} - {0}
        self.release([entry.id for entry in self.entries.values() if trial.failed and entry.red_group in groups])
        for change in trial.changes:
            self.amend(change, red_group=trial.id if trial.failed else 0)
        if trial.failed and len(trial.changes) == 1:
            self.suspect(trial.changes[0], Suspicion(WHOLE, trial.id, strikes=1))
        emptied = groups - {entry.red_group for entry in self.entries.values()}
        return [Flake(WHOLE, group) for group in emptied if trial.passed]

    def _judge(self, trial: Trial, entry: Entry) -> list[Flake]:
        """A judgement stands though the base has moved meanwhile, or a busy queue would never finish one."""
        suspicion = entry.suspicion
        if not suspicion or suspicion.target not in trial.targets or trial.id < suspicion.since:
            return []
        if suspicion.target in trial.passed:
            # Sound by itself, it would only fail with the same company again, so that goes first.
            self.amend(entry.id, suspicion=None, after=frozenset(suspicion.company & self.entries.keys()))
            return [Flake(suspicion.target, suspicion.since)] if trial.void and not suspicion.company else []
        if trial.purpose is Purpose.JUDGE:
            self.amend(entry.id, suspicion=suspicion._replace(strikes=suspicion.strikes + 1, judged=trial.id))
        return []

    def _contradictions(self, trial: Trial) -> list[Flake]:
        """Failures of targets that passed with the same inputs. They are struck from the record."""
        flakes = []
        for other in list(self.trials.values()):
            for red, green in ((trial, other), (other, trial)):
                # A base that passed once and fails now may have been broken by the world around it.
                if not red.failed or (red.purpose is Purpose.CONTROL and red.id > green.id):
                    continue
                both = green.current(red.current(red.failed if WHOLE in green.passed else red.failed & green.passed))
                differing = [self.entries[change] for change in {*red.changes} ^ {*green.changes}] if both else []
                same = {target for target in both if not any(entry.affects(target) for entry in differing)}
                if same := same & self.trials[red.id].failed:
                    self.trials[red.id] = red._replace(failed=self.trials[red.id].failed - same)
                    flakes += [Flake(target, red.id) for target in sorted(same)]
        return flakes

    def _remove(self, change: int, landed: bool) -> None:
        removed = self.entries.pop(change)
        targets = removed.targets
        if removed.red_group and not landed:
            self.release([entry.id for entry in self.entries.values() if entry.red_group == removed.red_group])
        for trial in list(self.trials.values()):
            included = change in trial.changes
            if included and not landed and trial.purpose is Purpose.SCREEN:
                trial = trial._replace(purpose=Purpose.PROBE)
            if included:
                trial = trial._replace(changes=tuple(other for other in trial.changes if other != change))
            if included != landed and targets:
                trial = trial._replace(stale=trial.stale | targets | EVERYTHING, void=trial.void or WHOLE in targets)
            if trial is not self.trials[trial.id]:
                self._keep(trial)
        for entry in [entry for entry in self.entries.values() if change in entry.after]:
            self.amend(entry.id, after=frozenset())

    def _keep(self, trial: Trial) -> None:
        if trial.running or trial.current(trial.passed | trial.failed):
            self.trials[trial.id] = trial
        else:
            del self.trials[trial.id]

    def _count(self, bad: bool) -> None:
        self.rates = self.rates._replace(changes=self.rates.changes * _MEMORY + 1, bad=self.rates.bad * _MEMORY + bad)
