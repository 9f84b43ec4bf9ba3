"""A clock, a base branch, workers and a cache, which every simulated queue gets on equal terms."""

import heapq
import math
import random
from collections.abc import Callable, Collection, Iterable
from itertools import count
from typing import NamedTuple, Protocol

from kubewright.submitqueue.simulation.workload import Ci, Submission, Workload

_LONGEST_LINE = 1000


class Queue(Protocol):
    def arrive(self, change: Submission) -> None: ...

    def finish(self, run: int, passed: frozenset[str], failed: frozenset[str]) -> None: ...

    def act(self) -> None:
        """Land, eject, cancel and start whatever the queue would."""


class Tally(NamedTuple):
    minutes: float
    merged: int
    waited: float
    """Minutes from first arrival to merge, over all merged changes."""
    wrongly_ejected: int
    busy: float
    """Minutes that workers spent on runs."""


class _Run(NamedTuple):
    started: float
    work: list[tuple[str, int]]
    """The groups that were not cached, in order, each with its inputs."""
    groups: frozenset[str]
    failed: frozenset[str]


class World:
    def __init__(self, workload: Workload, seed: int) -> None:
        self.workload, self.now = workload, 0.0
        self.versions = dict.fromkeys(workload.groups, 0)
        """The inputs of each group on the base."""
        self._everything = frozenset(workload.groups)
        self._group_minutes = workload.suite_minutes / len(workload.groups)
        self._submissions = workload.submissions(seed)
        self._flakes, self._gaps = random.Random(f"flakes {seed}"), random.Random(f"arrivals {seed}")
        self._runs: dict[int, _Run] = {}
        self._endings: list[tuple[float, int]] = []
        self._numbers = count(1)
        self._cache: set[tuple[str, int]] = set()
        self._arrived: dict[int, float] = {}
        self._returning: list[Submission] = []
        self._merged = self._bad = self._wrongly_ejected = 0
        self._waited = self._busy = 0.0

    @property
    def free(self) -> int:
        return self.workload.workers - len(self._runs)

    def start(self, changes: Iterable[Submission], groups: Collection[str] | None) -> int:
        """Test some groups, or with None the whole suite, on the base with the changes merged."""
        assert self.free > 0
        changes, tested = list(changes), self._everything if groups is None else frozenset(groups)
        inputs = {group: self.versions[group] for group in sorted(tested)}
        if self.workload.ci is Ci.CACHE:
            for change in changes:
                for group in change.groups & tested:
                    inputs[group] ^= change.token
        work = [item for item in inputs.items() if item not in self._cache]
        failed = tested & {change.breaks for change in changes}
        if self._flakes.random() < self.workload.flaky and work:
            failed |= {self._flakes.choice(work)[0]}
        run = next(self._numbers)
        self._runs[run] = _Run(self.now, work, tested, failed)
        heapq.heappush(self._endings, (self.now + self.workload.setup_minutes + len(work) * self._group_minutes, run))
        return run

    def cancel(self, run: int) -> None:
        """The worker is free at once, and what the run had finished stays in the cache."""
        ended = self._runs.pop(run)
        self._busy += self.now - ended.started
        if self.workload.ci is Ci.CACHE:
            done = int((self.now - ended.started - self.workload.setup_minutes) / self._group_minutes + 1e-6)
            self._cache.update(item for item in ended.work[: max(done, 0)] if item[0] not in ended.failed)

    def land(self, changes: Iterable[Submission]) -> None:
        for change in changes:
            assert not change.breaks, "a queue landed a bad change"
            for group in change.groups:
                self.versions[group] ^= change.token
            self._merged += 1
            self._waited += self.now - self._arrived.pop(change.id)

    def eject(self, change: Submission) -> None:
        """The author of a good change sends it again at once."""
        if change.breaks:
            self._bad += 1
            del self._arrived[change.id]
        else:
            self._wrongly_ejected += 1
            self._returning.append(change)

    def play(self, make_queue: Callable[["World"], Queue], changes: int) -> Tally:
        """Run a queue until it has settled that many changes."""
        queue, rate = make_queue(self), self.workload.per_hour / 60
        next_arrival = self._gaps.expovariate(rate) if rate else math.inf
        while True:
            queue.act()
            if self._merged + self._bad >= changes:
                busy = self._busy + sum(self.now - run.started for run in self._runs.values())
                return Tally(self.now, self._merged, self._waited, self._wrongly_ejected, busy)
            if self._top_up(queue):
                continue
            while self._endings and self._endings[0][1] not in self._runs:
                heapq.heappop(self._endings)
            self.now = min(next_arrival, self._endings[0][0] if self._endings else math.inf)
            assert self.now < math.inf and (self._runs or not self._arrived), "a queue is stuck"
            if self.now == next_arrival:
                # An overloaded queue would otherwise grow, and slow the simulation, without end.
                if len(self._arrived) < _LONGEST_LINE:
                    self._submit(queue)
                else:
                    next_arrival = self._endings[0][0]
                next_arrival += self._gaps.expovariate(rate)
            while self._endings and self._endings[0][0] <= self.now + 1e-9:
                _, run = heapq.heappop(self._endings)
                if ended := self._runs.get(run):
                    self.cancel(run)
                    queue.finish(run, ended.groups - ended.failed, ended.failed)

    def _top_up(self, queue: Queue) -> bool:
        returning, self._returning = self._returning, []
        for change in returning:
            queue.arrive(change)
        missing = 0 if self.workload.per_hour else self.workload.backlog - len(self._arrived)
        for _ in range(missing):
            self._submit(queue)
        return bool(returning or missing)

    def _submit(self, queue: Queue) -> None:
        change = next(self._submissions)
        self._arrived[change.id] = self.now
        queue.arrive(change)
