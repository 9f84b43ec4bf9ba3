"""The changes and the CI that a simulation is run on. Times are in minutes."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import accumulate, count
from typing import NamedTuple

_GROUPS_PER_CHANGE = 1.7
_TOUCH_EVERYTHING = 0.05


class Ci(StrEnum):
    CACHE = "cache"
    SUITE = "suite"
    JUNIT = "junit"
    STATUS = "status"

    @property
    def description(self) -> str:
        return {
            Ci.CACHE: "Affected targets, shared cache",
            Ci.SUITE: "Whole suite, single targets can be rerun",
            Ci.JUNIT: "Whole suite with reruns, no build graph",
            Ci.STATUS: "Whole suite, exit status only",
        }[self]


class Submission(NamedTuple):
    id: int
    groups: frozenset[str]
    breaks: str | None
    token: int
    """Random bits. The XOR of the tokens of the changes that affect a group names that group's inputs."""


@dataclass(frozen=True)
class Workload:
    ci: Ci = Ci.CACHE
    workers: int = 4
    suite_minutes: float = 30
    setup_minutes: float = 2
    bad: float = 0.1
    """The share of changes that break one of their groups."""
    flaky: float = 0.02
    """The share of runs in which a sound group fails."""
    backlog: int = 100
    """How many changes are waiting at all times, unless `per_hour` is set."""
    per_hour: float = 0
    """How many changes arrive in an hour, at random times."""
    groups: tuple[str, ...] = tuple(f"group {number:02}" for number in range(20))
    footprints: tuple[frozenset[str], ...] = ()
    """The groups that real changes affected, to replay in order. Without them, changes are made up."""

    def submissions(self, seed: int) -> Iterator[Submission]:
        """The same for every queue that is given the same seed."""
        chance = random.Random(f"changes {seed}")
        popularity = list(accumulate(1 / rank for rank in range(1, len(self.groups) + 1)))
        start = chance.randrange(len(self.footprints) or 1)
        for number in count():
            if self.footprints:
                groups = self.footprints[(start + number) % len(self.footprints)]
            else:
                groups = self._made_up(chance, popularity)
            breaks = chance.choice(sorted(groups)) if chance.random() < self.bad and groups else None
            yield Submission(number, groups, breaks, chance.getrandbits(64))

    def _made_up(self, chance: random.Random, popularity: list[float]) -> frozenset[str]:
        if chance.random() < _TOUCH_EVERYTHING:
            return frozenset(self.groups)
        size, groups = 1, set[str]()
        while chance.random() > 1 / _GROUPS_PER_CHANGE:
            size += 1
        while len(groups) < min(size, len(self.groups)):
            groups.update(chance.choices(self.groups, cum_weights=popularity))
        return frozenset(groups)
