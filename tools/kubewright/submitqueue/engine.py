"""Drives one base branch's queue a step at a time: reads the world, asks the planner, and does what it says."""

import contextlib
import fcntl
import os
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Self

from kubewright.forge.branch import BaseBranch
from kubewright.repo.config import FILE_NAME
from kubewright.repo.errors import UserError
from kubewright.repo.git import Git
from kubewright.repo.settings.queue import QueueSettings
from kubewright.submitqueue.board import Job, Purpose
from kubewright.submitqueue.candidates import Candidates, ConflictError
from kubewright.submitqueue.commits import Person
from kubewright.submitqueue.dispatch import Dispatcher
from kubewright.submitqueue.journal import Journal
from kubewright.submitqueue.landing import land
from kubewright.submitqueue.ledger import Ledger
from kubewright.submitqueue.planner import Plan, plan
from kubewright.submitqueue.policy import Policy
from kubewright.submitqueue.records import Change, Pause, Step, describe
from kubewright.submitqueue.runner import Affected, Runner

_RECHECK_SECONDS = 30 * 60


class QueueBusyError(UserError):
    """Another process has this queue."""


class Engine:
    """Holds the queue's lock until it is closed. Not for use by two threads at once.

    `directory` takes the journal. Without `affected`, every change affects everything. `runner` and `settings` may be
    replaced between steps.
    """

    def __init__(
        self,
        git: Git,
        base: BaseBranch,
        runner: Runner,
        directory: str,
        settings: QueueSettings,
        *,
        affected: Affected | None = None,
        committer: Person | None = None,
        wait: bool = False,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.base, self.runner, self.settings = base, runner, settings
        self._committer, self._method = committer, settings.method
        with contextlib.ExitStack() as resources:
            os.makedirs(directory, exist_ok=True)
            lock = resources.enter_context(open(os.path.join(directory, "lock"), "a"))
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            except BlockingIOError:
                raise QueueBusyError(f"another kubewright is running the queue of {base.name}") from None
            journal = resources.enter_context(contextlib.closing(Journal(directory)))
            journal.prepare()
            self._ledger = Ledger(git, journal, Candidates(git, settings.method, committer, clock), affected, clock)
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Give up the lock. Runs go on, for the next engine to collect."""
        self._resources.close()

    def step(self, changes: Iterable[Change], still_eligible: Callable[[Change], bool] = lambda _: True) -> Step:
        """Collect finished runs, land, reject and start runs, without waiting for any test.

        `changes` are all that are eligible now, oldest first; one that is left out is withdrawn. `still_eligible` is
        asked about each just before it lands. After any error, the next step goes on from what was saved.
        """
        ledger = self._ledger
        with self._transaction() as dispatcher:
            self._adopt_settings()
            ledger.journal.prune(ledger.state, ledger.clock())
            ledger.follow(self.base.tip())
            ledger.take({change.name: change for change in changes}, edits_count=self.runner.abilities.by_commit)
            dispatcher.collect()
            while self._move(dispatcher, still_eligible):
                ledger.save()
        state = ledger.state
        return Step(
            merged=tuple(verdict for verdict in state.verdicts.values() if verdict.merged),
            rejected=tuple(verdict for verdict in state.verdicts.values() if not verdict.merged),
            waiting=tuple(waiting.change for waiting in state.waiting.values()),
            running=tuple(state.runs[number] for number in dispatcher.running()),
            paused=state.header.paused,
            started=tuple(dispatcher.started),
            finished=tuple(dispatcher.finished),
            flakes=tuple(dispatcher.flakes),
        )

    def retry(self, *names: str) -> None:
        """Forget the verdicts of changes, so that the next step takes them in again if they are offered."""
        with self._transaction():
            for name in names:
                self._ledger.state.verdicts.pop(name, None)

    def recheck(self) -> None:
        """Have the next step try a red base again, instead of waiting for the time to come."""
        with self._transaction():
            if paused := self._ledger.state.header.paused:
                self._ledger.note(paused=replace(paused, checked=0))

    def cancel_runs(self) -> None:
        """Stop every run. The changes keep their places, and finished results stay."""
        with self._transaction() as dispatcher:
            for number in dispatcher.running():
                dispatcher.cancel(number)

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[Dispatcher]:
        try:
            yield Dispatcher(self._ledger, self.runner, self.settings.timeout_minutes * 60)
            self._ledger.save()
        except BaseException:
            self._ledger.state = self._ledger.journal.load()
            raise

    def _adopt_settings(self) -> None:
        ledger, settings = self._ledger, self.settings
        for key in ("workers", "max_batch", "timeout_minutes"):
            if not getattr(settings, key):
                raise UserError(f"{FILE_NAME}: queue.{key.replace('_', '-')} must be more than 0")
        if settings.method != self._method:
            self._method = settings.method
            ledger.candidates = Candidates(ledger.git, settings.method, self._committer, ledger.clock)
        identity = f"{settings.method}, {'lanes' if ledger.affected else 'one lane'}, {self.runner.abilities.identity}"
        if identity != ledger.state.header.runner:
            ledger.state.board.reset()
            ledger.state.verdicts.clear()
            for entry in list(ledger.state.waiting):
                ledger.withdraw(entry)
        ledger.note(base=self.base.name, runner=identity)

    def _move(self, dispatcher: Dispatcher, still_eligible: Callable[[Change], bool]) -> bool:
        """Make one move of the planner's. Returns whether there may be another."""
        ledger, abilities = self._ledger, self.runner.abilities
        policy = Policy(self.settings.workers, self.settings.max_batch, abilities.reruns, abilities.selective)
        move = plan(ledger.state.board, policy)
        move.rearrange(ledger.state.board)
        for entry in move.reject:
            ledger.convict(entry)
        for number in move.cancel:
            dispatcher.cancel(number)
        entries = move.land
        try:
            if entries:
                land(ledger, self.base, entries, abilities.by_commit, still_eligible)
            for job in move.start:
                entries = job.changes
                dispatcher.start(job)
        except ConflictError as conflict:
            ledger.resolve(conflict, entries)
            return True
        if not move.is_verdict:
            self._watch_base(move, dispatcher)
        return move.is_verdict

    def _watch_base(self, move: Plan, dispatcher: Dispatcher) -> None:
        """Keep the pause in step with the planner, and try a red base now and then: the cause may lie outside git."""
        ledger, now = self._ledger, self._ledger.clock()
        outcome = ledger.state.runs[move.red_base].outcome if move.red_base else None
        if not outcome:
            ledger.note(paused=None)
            return
        paused = ledger.state.header.paused or Pause("", now, now)
        if now - paused.checked > _RECHECK_SECONDS and ledger.state.waiting and not dispatcher.running():
            paused = replace(paused, checked=now)
            dispatcher.start(Job(Purpose.CONTROL, (), ledger.state.board.trials[move.red_base].targets))
        ledger.note(paused=replace(paused, reason=f"{self.base.name} is itself failing: {describe(outcome)}"))
