"""Models of other merge queues, written from their documentation. They are not those products.

Each sees only whether a run passed. With a cache, each tests only the groups that its changes affect.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import islice, product
from operator import or_, xor

from kubewright.submitqueue.simulation.workload import Ci, Submission
from kubewright.submitqueue.simulation.world import Queue, World


def _groups(changes: Iterable[Submission]) -> frozenset[str]:
    return reduce(or_, (change.groups for change in changes), frozenset())


class Tide:
    """One batch and one single change at a time. A red batch is not split; the single runs wear it down."""

    def __init__(self, world: World, batch: int) -> None:
        self._world, self._size = world, batch
        self._pool: list[Submission] = []
        self._runs: dict[int, list[Submission]] = {}
        self._passed: list[list[Submission]] = []
        self._batch_failed = False

    def arrive(self, change: Submission) -> None:
        self._pool.append(change)

    def finish(self, run: int, passed: frozenset[str], failed: frozenset[str]) -> None:
        changes = self._runs.pop(run)
        self._batch_failed = bool(failed) and len(changes) > 1
        if not failed:
            self._passed.append(changes)
        elif len(changes) == 1:
            self._pool.remove(changes[0])
            self._world.eject(changes[0])
            self._passed.clear()
            self._cancel_all()

    def act(self) -> None:
        # A single change that has passed waits for a batch that is running, since merging it would void the batch.
        if self._passed and all(len(changes) == 1 for changes in self._runs.values()):
            best = max(self._passed, key=len)
            self._world.land(best)
            self._pool = [change for change in self._pool if change not in best]
            self._passed.clear()
            self._cancel_all()
        batch, single = self._pool[: self._size], self._pool[:1]
        for changes in (single, batch) if self._batch_failed else (batch, single):
            taken = any((len(other) > 1) == (len(changes) > 1) for other in (*self._runs.values(), *self._passed))
            if changes and self._world.free and not taken:
                groups = _groups(changes) if self._world.workload.ci is Ci.CACHE else None
                self._runs[self._world.start(changes, groups)] = changes

    def _cancel_all(self) -> None:
        while self._runs:
            self._world.cancel(self._runs.popitem()[0])


@dataclass(eq=False)
class _Car:
    """Changes that are tested together, on top of the cars ahead."""

    changes: list[Submission]
    lanes: frozenset[str]
    marks: dict[str, int]
    """What the car does to the inputs of each of its lanes."""
    inputs: list[int] | None = None
    """What it is being tested with, or was."""
    run: int | None = None
    passed: bool | None = None
    doubtful: bool = False
    """It came of a split, and the culprit has not been found."""
    others: tuple["_Car", ...] = ()
    """For the last part of a split batch, the other parts."""


class Train:
    """Batches in a line, each tested on top of those ahead of it, and split when it fails at the front.

    With one car at a time this is bors; with one change a car, Zuul and GitHub; with `lanes`, a car minds only those
    ahead that share a group, as in the hosted queues. `depth` limits how many cars a run may be stacked on.
    With `eager`, a red batch is split wherever it stands. With `alike`, a batch takes changes with the same groups.
    """

    def __init__(
        self, world: World, batch: int, split: int, depth: int, lanes: bool, eager: bool = False, alike: bool = False
    ) -> None:
        self._world, self._size, self._split, self._depth, self._lanes = world, batch, split, depth, lanes
        self._eager, self._alike = eager, alike
        self._line: list[Submission] = []
        self._cars: list[_Car] = []
        self._base = dict.fromkeys(("", *world.workload.groups), 0)

    def arrive(self, change: Submission) -> None:
        self._line.append(change)

    def finish(self, run: int, passed: frozenset[str], failed: frozenset[str]) -> None:
        car = next(car for car in self._cars if car.run == run)
        car.run, car.passed = None, not failed

    def act(self) -> None:
        while not self._walk():
            pass

    def _walk(self) -> bool:
        """Bring every car up to date and start runs, front first. False if the cars changed on the way."""
        inputs, blocked, doubted, idle = self._base.copy(), set[str](), set[str](), list[_Car]()
        depths = dict.fromkeys(inputs, 0)
        position = 0
        while position < len(self._cars) or self._couple(len(idle), depths):
            car = self._cars[position]
            # This loop is most of a simulation's time, so it calls as few Python functions as it can.
            depth, with_car = 0, []
            for lane, mark in car.marks.items():
                with_car.append(inputs[lane] ^ mark)
                depth = depths[lane] if depths[lane] > depth else depth
            wanted = with_car if blocked.isdisjoint(car.lanes) else None
            if wanted != car.inputs or car.others:
                self._retarget(car, wanted)
            red_batch = car.passed is False and len(car.changes) > 1
            if (car.passed is not None and not depth) or (red_batch and self._eager):
                self._retire(position, at_front=not depth)
                return False
            if car.inputs is None or red_batch:
                blocked |= car.lanes
            elif car.passed is not False:
                for lane, mark in car.marks.items():
                    inputs[lane] ^= mark
                stacked_on_doubt = not car.doubtful and not doubted.isdisjoint(car.lanes)
                if car.passed is None and car.run is None and depth <= self._depth and not stacked_on_doubt:
                    idle.append(car)
                if car.doubtful and not car.passed:
                    doubted |= car.lanes
            for lane in car.lanes:
                depths[lane] = depth + 1
            position += 1
        for car in idle[: self._world.free]:
            self._start(car)
        return True

    def _couple(self, idle: int, depths: dict[str, int]) -> bool:
        """Add a car if a worker could take it. A short line is spread over the free workers."""
        free = min(self._world.free - idle, self._depth + 1 - depths[""] if not self._lanes else math.inf)
        if not self._line or free <= 0:
            return False
        size = min(self._size, math.ceil(len(self._line) / free))
        fitting = (change for change in self._line if not self._alike or change.groups == self._line[0].groups)
        self._cars.append(self._car(list(islice(fitting, size))))
        for change in self._cars[-1].changes:
            self._line.remove(change)
        return True

    def _car(self, changes: list[Submission]) -> _Car:
        lanes = _groups(changes) if self._lanes else frozenset({""})
        marks = {
            lane: reduce(xor, (change.token for change in changes if not lane or lane in change.groups))
            for lane in sorted(lanes)
        }
        return _Car(changes, lanes, marks)

    def _retarget(self, car: _Car, inputs: list[int] | None) -> None:
        if inputs != car.inputs:
            self._stop(car)
            car.inputs, car.passed = inputs, None
        # The last part of a red batch needs no run once the other parts have passed.
        if inputs is not None and car.passed is None and car.others and all(other.passed for other in car.others):
            self._stop(car)
            car.passed = False

    def _retire(self, position: int, at_front: bool) -> None:
        car = self._cars.pop(position)
        if car.passed:
            self._world.land(car.changes)
            for lane, mark in car.marks.items():
                self._base[lane] ^= mark
        elif len(car.changes) == 1:
            self._world.eject(car.changes[0])
            for other in self._cars:
                other.doubtful = False
        else:
            size = math.ceil(len(car.changes) / self._split)
            parts = [car.changes[start : start + size] for start in range(0, len(car.changes), size)]
            *others, last = (replace(self._car(part), doubtful=True) for part in parts)
            self._cars[position:position] = [
                *others,
                replace(last, others=tuple(others) if self._lanes and at_front else ()),
            ]

    def _start(self, car: _Car) -> None:
        position = self._cars.index(car)
        ahead = (other for other in self._cars[:position] if other.passed is not False)
        near = (change for other in ahead if not other.lanes.isdisjoint(car.lanes) for change in other.changes)
        changes = [change for change in near if not self._lanes or change.groups & car.lanes]
        groups = _groups(car.changes) if self._world.workload.ci is Ci.CACHE else None
        car.run = self._world.start(changes + car.changes, groups)

    def _stop(self, car: _Car) -> None:
        if car.run is not None:
            self._world.cancel(car.run)
            car.run = None


Maker = Callable[[World], Queue]

_SIZES = (2, 3, 5, 8, 12)

RIVALS: dict[str, list[Maker]] = {
    "Tide": [partial(Tide, batch=batch) for batch in _SIZES],
    "bors": [partial(Train, batch=batch, split=2, depth=0, lanes=False) for batch in _SIZES],
    "Zuul, GitHub": [partial(Train, batch=1, split=2, depth=depth, lanes=False) for depth in (10, 20, 50)],
    "Lanes and batches": [
        *(
            partial(Train, batch=batch, split=split, depth=depth, lanes=True)
            for batch, split, depth in product((1, *_SIZES), (2, 4), (4, 12, 50))
            if split == 2 or batch > 2
        ),
        *(
            partial(Train, batch=batch, split=2, depth=50, lanes=True, eager=True, alike=alike)
            for batch, alike in product(_SIZES, (False, True))
        ),
    ],
}
"""The settings that each rival is tried with. It is shown at its best."""
