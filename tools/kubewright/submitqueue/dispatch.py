"""Turns the planner's jobs into runs, and the runs' outcomes into evidence."""

import uuid
from dataclasses import replace
from itertools import count, groupby

from kubewright.submitqueue.board import WHOLE, Job
from kubewright.submitqueue.ledger import Ledger
from kubewright.submitqueue.records import FlakyTarget, Run, failures_of
from kubewright.submitqueue.runner import Failure, Outcome, Request, Runner

_MAX_LOSSES = 3
# Each named failure is a case for the planner. A few are enough to find a culprit that breaks thousands.
_MAX_NAMED = 50


class Dispatcher:
    """Serves one step, and remembers what happened in it."""

    def __init__(self, ledger: Ledger, runner: Runner, timeout: float) -> None:
        self._ledger, self._runner, self._timeout = ledger, runner, timeout
        self.started: list[Run] = []
        self.finished: list[Run] = []
        self.flakes: list[Failure] = []

    def running(self) -> list[int]:
        return [trial.id for trial in self._ledger.state.board.trials.values() if trial.running]

    def start(self, job: Job) -> None:
        """Raises ConflictError."""
        ledger = self._ledger
        names = tuple(change.name for change in ledger.changes(job.changes))
        request = Request(uuid.uuid4().hex[:12], self._candidate(job), job.targets, self._timeout, names)
        number = ledger.state.board.start(job)
        ledger.state.runs[number] = Run(request, job.purpose, ledger.clock())
        ledger.note(runs=ledger.state.header.runs + 1)
        # Saved first, so that no run goes on that a later process does not know of.
        ledger.save()
        self._handle(number)
        self.started.append(ledger.state.runs[number])

    def collect(self) -> None:
        for number in self.running():
            if outcome := self._runner.poll(self._handle(number)):
                self._record(number, outcome)
                self._ledger.save()

    def cancel(self, number: int) -> None:
        # Saved first, so that a later process cannot take the end of a cancelled run for a failure.
        self._ledger.state.board.discard([number])
        self._ledger.save()
        self._runner.cancel(self._handle(number))
        self._end(number, None)
        del self._ledger.state.board.trials[number]
        self._ledger.save()

    def _candidate(self, job: Job) -> str:
        ledger, tip = self._ledger, self._ledger.state.header.tip
        if not self._runner.abilities.by_commit:
            # These commits never land, so their messages can leave the batch out, and candidates share prefixes.
            return [tip, *ledger.candidates.stack(tip, [[change] for change in ledger.changes(job.changes)])][-1]
        entries = ledger.state.board.entries
        batches = [ledger.changes(list(batch)) for _, batch in groupby(job.changes, lambda entry: entries[entry].batch)]
        in_use = {run.request.commit for run in ledger.state.runs.values()}
        commits = (
            ledger.candidates.stack(tip, batches, delay=delay)[-1]
            if batches
            else ledger.candidates.empty_commit(tip, delay)
            for delay in count()
        )
        return next(commit for commit in commits if commit not in in_use and not ledger.journal.has_tested(commit))

    def _handle(self, number: int) -> str:
        run = self._ledger.state.runs[number]
        if run.handle is not None:
            return run.handle
        handle = self._runner.start(run.request)
        self._ledger.state.runs[number] = replace(run, handle=handle)
        self._ledger.save()
        return handle

    def _record(self, number: int, outcome: Outcome) -> None:
        ledger, board = self._ledger, self._ledger.state.board
        asked = board.trials[number].targets
        self._end(number, outcome)
        ledger.note(losses=ledger.state.header.losses + 1 if outcome.lost else 0)
        if outcome.lost and ledger.state.header.losses <= _MAX_LOSSES:
            del board.trials[number]
            return
        passed = asked if outcome.passed else (asked & outcome.passes) - {WHOLE}
        failed = asked - passed
        if WHOLE in failed and self._runner.abilities.reruns:
            failed |= {failure.requested_as for failure in outcome.failures[:_MAX_NAMED]}
        found = dict.fromkeys(outcome.flaky)
        for flake in board.record(number, passed, failed):
            if (run := ledger.state.runs.get(flake.trial)) and run.outcome:
                named = self._runner.abilities.reruns and run.outcome.failures
                found |= {f: None for f in failures_of(run.outcome) if not named or f.requested_as == flake.target}
        for failure in list(found)[:_MAX_NAMED]:
            self._note_flake(failure)

    def _note_flake(self, failure: Failure) -> None:
        flaky = self._ledger.state.flaky
        seen = flaky[failure.target].count if failure.target in flaky else 0
        flaky[failure.target] = FlakyTarget(failure.target, seen + 1, self._ledger.clock(), failure.log)
        self.flakes.append(failure)

    def _end(self, number: int, outcome: Outcome | None) -> None:
        runs = self._ledger.state.runs
        runs[number] = replace(runs[number], finished=self._ledger.clock(), outcome=outcome)
        self._ledger.journal.add_run(runs[number])
        self.finished.append(runs[number])
