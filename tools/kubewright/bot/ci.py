"""Tests candidates on the repository's own CI: pushes each as a branch, and reads the checks reported on it."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from kubewright.bot.mirror import CANDIDATES, Mirror
from kubewright.bot.verdicts import Verdict, judge
from kubewright.forge.github.checks import State, read_checks
from kubewright.forge.github.remote import PushRefusedError
from kubewright.forge.github.repository import Repository
from kubewright.submitqueue.runner import Abilities, Failure, Outcome, Request

_NAME = re.compile(rf"{CANDIDATES}/(.+)/[0-9a-f]{{12}}-(\d{{1,12}})-(\d{{1,12}})")


class Candidate(NamedTuple):
    """A branch under test. Its name holds what a bot that has lost its journal needs in order to go on."""

    branch: str
    commit: str
    cutoff: int
    """The time by which the pull requests of its round were ready."""
    started: int


class _Handle(NamedTuple):
    commit: str
    started: float
    timeout: float
    refusal: str = ""


def _read_handle(handle: str) -> _Handle | None:
    """None for another runner's, which the journal holds if the settings changed while the bot was stopped."""
    return _Handle(*json.loads(handle)) if handle.startswith("[") else None


def candidates(mirror: Mirror, base: str | None) -> list[Candidate]:
    """A base's candidates; for None, those whose base has been deleted."""
    named = ((_NAME.fullmatch(branch), commit) for branch, commit in mirror.branches.items())
    return [
        Candidate(found[0], commit, int(found[2]), int(found[3]))
        for found, commit in named
        if found and (found[1] == base if base else found[1] not in mirror.branches)
    ]


def sweep(mirror: Mirror, base: str, running: Collection[str]) -> None:
    """Delete the candidate branches but for those of some commits. Their checks stay on GitHub."""
    if done := [
        each.branch for each in (*candidates(mirror, base), *candidates(mirror, None)) if each.commit not in running
    ]:
        mirror.remote.push({f"refs/heads/{branch}": "" for branch in done})
        for branch in done:
            del mirror.branches[branch]


class CiRunner:
    def __init__(self, repository: Repository, mirror: Mirror, base: str, cutoff: Callable[[], float]) -> None:
        self._repository, self._mirror, self._base, self._cutoff = repository, mirror, base, cutoff
        self.required: Mapping[str, int | None] = {}
        self.patience = 0.0
        """The seconds within which a required check must start."""
        self.waiting_for: dict[str, tuple[str, ...]] = {}
        """For each commit under test, the checks that have not finished."""

    @property
    def abilities(self) -> Abilities:
        return Abilities(f"checks: {sorted(self.required.items())}", by_commit=True)

    def start(self, request: Request) -> str:
        commit, mirror = request.commit, self._mirror
        earlier = [each.started for each in candidates(mirror, self._base) if each.commit == commit]
        verdict = None if earlier else self._verdict(commit)
        handle = _Handle(commit, min(earlier, default=int(self._repository.api.last_date)), request.timeout)
        # The same changes make the same commit, so a result from before a lost journal is found instead of repeated.
        if verdict and not verdict.passed and not verdict.failed:
            branch = f"{CANDIDATES}/{self._base}/{commit[:12]}-{self._cutoff():.0f}-{handle.started}"
            try:
                mirror.remote.push({f"refs/heads/{branch}": commit})
                mirror.branches[branch] = commit
            except PushRefusedError as refusal:
                handle = handle._replace(refusal=str(refusal))
        return json.dumps(handle)

    def poll(self, handle: str) -> Outcome | None:
        if not (run := _read_handle(handle)):
            return Outcome(False, summary="it was started on the bot's machine", lost=True)
        if run.refusal:
            return Outcome(False, (Failure("pushing the candidate"),), run.refusal)
        # Noted before asking, so that a check which ends meanwhile is taken for news.
        self.waiting_for.setdefault(run.commit, ())
        verdict = self._verdict(run.commit)
        outcome = self._outcome(verdict, self._repository.api.last_date - run.started, run.timeout)
        self.waiting_for[run.commit] = (*verdict.running, *(f"{name} (not started)" for name in verdict.absent))
        if outcome:
            self.cancel(handle)
        return outcome

    def cancel(self, handle: str) -> None:
        """The branch goes at the next sweep."""
        if run := _read_handle(handle):
            self.waiting_for.pop(run.commit, None)

    def _outcome(self, verdict: Verdict, age: float, timeout: float) -> Outcome | None:
        if verdict.passed:
            return Outcome(True)
        if verdict.failed:
            cancelled = all(check.state is State.CANCELLED for check in verdict.failed)
            failures = tuple(Failure(check.name, check.url) for check in verdict.failed)
            return Outcome(False, failures, "cancelled" if cancelled else "", lost=cancelled)
        if not verdict.running and age > self.patience:
            advice = f"it did not run within {self.patience / 60:g} minutes; CI must run on pushes to {CANDIDATES}/**"
            return Outcome(False, tuple(map(Failure, verdict.absent)), advice)
        if age > timeout:
            unfinished = (*verdict.absent, *verdict.running)
            return Outcome(False, tuple(map(Failure, unfinished)), f"timed out after {timeout / 60:g} minutes")
        return None

    def _verdict(self, commit: str) -> Verdict:
        pinned = [name for name, app in self.required.items() if app]
        return judge(self.required, read_checks(self._repository, commit, pinned))
