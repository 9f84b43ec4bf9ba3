"""Random histories on real git. `WatchedBranch` checks each landing; the rest of the promises are checked here."""

import os
import random

import pytest

from tests.support.queue import KINDS, PACKAGES, Crash, ToyQueue, names

SEEDS = range(int(os.environ.get("QUEUE_FIRST_SEED", 0)), int(os.environ.get("QUEUE_SEEDS", 2)))


class History:
    def __init__(self, repo, kind, seed):
        self.chance = random.Random(f"{kind} {seed}")
        method, workers = self.chance.choice(["merge", "squash"]), self.chance.choice([1, 2, 4])
        self.queue = ToyQueue(repo, kind, workers=workers, method=method)
        self.queue.ci.hazard = self.maybe_crash
        self.queue.base.before_landing = self.check_landing
        self.calm, self.serial, self.runs_since_flake = False, 0, 0
        self.verdicts, self.breakage = {}, None

    def maybe_crash(self):
        if not self.calm and self.chance.random() < 0.06:
            raise Crash

    def content(self):
        self.serial += 1
        package, other = self.chance.sample(PACKAGES, 2)
        kinds = {
            f"{package}/good-{self.serial}": 10,
            f"{package}/bad-{self.serial}": 2,
            f"{package}/left-x": 2,
            f"{self.chance.choice([package, other])}/right-x": 2,
            f"{package}/needs-{other}": 2,
            "api/contested": 2,
            f"tool-{self.serial}": 1,
        }
        return {path: str(self.serial) for path in self.chance.choices(list(kinds), list(kinds.values()))}

    def arrive(self):
        count = self.chance.choice([1, 1, 4])
        changes = {f"change-{self.serial}-{n}": self.content() for n in range(count)}
        self.queue.offer(changes, priority=self.chance.choice([0, 0, 0, 1]))

    def push(self):
        if waiting := [name for name in self.queue.offered if name not in self.queue.landed()]:
            self.queue.offer({self.chance.choice(waiting): self.content()})

    def withdraw(self):
        if self.queue.offered:
            del self.queue.offered[self.chance.choice(list(self.queue.offered))]

    def commit_outside(self):
        self.serial += 1
        if self.breakage:
            self.queue.commit_outside({self.breakage: None})
            self.breakage = None
        elif self.chance.random() < 0.3:
            self.breakage = f"db/bad-outside-{self.serial}"
            self.queue.commit_outside({self.breakage: ""})
        else:
            self.queue.commit_outside({f"web/outside-{self.serial}": ""})

    def finish(self):
        if running := self.queue.ci.running:
            flake = self.runs_since_flake > 12 and self.chance.random() < 0.5
            self.runs_since_flake = 0 if flake else self.runs_since_flake + 1
            self.queue.ci.finish(self.chance.choice(running), flake)

    def check_landing(self, old, new):
        heads = self.queue.repo.git("log", "--format=%(trailers:key=Merged-head,valueonly)", f"{old}..{new}").split()
        assert {*heads} <= {change.head for change in self.queue.offered.values()}
        if not self.calm and self.chance.random() < 0.1:
            self.commit_outside()

    def step(self):
        try:
            step = self.queue.step()
        except Crash:
            self.queue.restart()
            return None
        assert len(self.queue.ci.running) <= len(step.running) <= self.queue.settings.workers
        told = [*names(step.merged), *names(step.rejected), *(change.name for change in step.waiting)]
        assert sorted(told) == sorted(self.queue.offered)
        self.verdicts |= {verdict.change.head: verdict for verdict in (*step.merged, *step.rejected)}
        return step

    def deserved(self, verdict):
        """Whether, on some state of the base, the change conflicts or makes a sound target fail."""
        repo, ci = self.queue.repo, self.queue.ci
        for base in repo.git("rev-list", "--first-parent", "main").split():
            try:
                tree = repo.git("merge-tree", "--write-tree", base, verdict.change.head)
            except AssertionError:
                if verdict.conflicts:
                    return True
                continue
            if any(ci.fails(tree, each.target) and not ci.fails(base, each.target) for each in verdict.failures):
                return True
        return False


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_no_history_breaks_a_promise(repo, kind, seed):
    history = History(repo, kind, seed)
    events = {history.arrive: 4, history.finish: 20, history.push: 1, history.withdraw: 1, history.commit_outside: 1}
    for event in history.chance.choices(list(events), list(events.values()), k=50):
        event()
        history.step()
    history.calm = True
    if history.breakage:
        history.commit_outside()
    for _ in range(300):
        if not (step := history.step()).running:
            break
        history.finish()

    assert not step.waiting
    landed = history.queue.landed()
    assert len(landed) == len(set(landed))
    assert {verdict.change.name for verdict in history.verdicts.values() if verdict.merged} <= set(landed)
    assert all(history.deserved(verdict) for verdict in history.verdicts.values() if not verdict.merged)
    assert not any(history.queue.ci.fails(repo.git("rev-parse", "main"), target) for target in PACKAGES)
