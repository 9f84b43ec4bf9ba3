"""One base branch's submit queue: offers the ready pull requests to the engine, and hands back its verdicts."""

import logging
import re

from kubewright.bot import ci, local
from kubewright.bot.branch import GitHubBranch
from kubewright.bot.mirror import Mirror
from kubewright.bot.record import Ejection
from kubewright.bot.shepherd import Shepherd
from kubewright.bot.tracked import Tracked
from kubewright.forge.github.conversations import BATCH
from kubewright.forge.github.repository import Repository
from kubewright.repo.config import Config
from kubewright.repo.settings.queue import QueueSettings
from kubewright.submitqueue.candidates import Person
from kubewright.submitqueue.engine import Engine
from kubewright.submitqueue.journal import state_directory
from kubewright.submitqueue.records import Change, Step, Verdict
from kubewright.submitqueue.snapshot import Snapshot, read_snapshot

log = logging.getLogger("kubewright.bot")

_HISTORY = 1000
_MOST_CHECKS = 10
# In a commit's message these would keep CI from testing the candidate.
_SKIP_CI = re.compile(r"(\[(?:skip|no|ci|actions)) (?=(?:ci|skip|actions)\])|^(skip-checks)(?=:)", re.I | re.M)


class Queue:
    def __init__(
        self, repository: Repository, mirror: Mirror, shepherd: Shepherd, base: str, committer: Person
    ) -> None:
        self.base, self._mirror, self._shepherd, self._committer = base, mirror, shepherd, committer
        self._directory = state_directory(mirror.git, base)
        self.snapshot: Snapshot = read_snapshot(self._directory, _HISTORY)
        self.ci = ci.CiRunner(repository, mirror, base, self._cutoff)
        self._engine: Engine | None = None
        self._local_config: Config | None = None
        self._confirmed: set[int] = set()
        self._last: Step | None = None
        self._round = 0 if self.snapshot.tip else min((each.cutoff for each in ci.candidates(mirror, base)), default=0)
        """Without a journal, later arrivals wait until the round under test is decided. Else each would restart it."""

    @property
    def idle(self) -> bool:
        unfinished = self.snapshot.waiting or self.snapshot.running or ci.candidates(self._mirror, self.base)
        return not unfinished and not self.ready()

    def ready(self) -> list[Tracked]:
        """Oldest first."""
        found = (each for each in self._shepherd.tracked.values() if each.ready and each.pull.base == self.base)
        return sorted(found, key=lambda each: (each.record.ready_since, each.pull.number))

    def advance(self, *, uses_ci: bool) -> bool:
        """Take one step. Returns whether another might do more at once."""
        offered = self._offered()
        if not (offered or self.snapshot.waiting or self.snapshot.running or self.snapshot.paused):
            return False
        engine = self._open(uses_ci)
        if self.base in self._shepherd.retests:
            self._shepherd.retests.remove(self.base)
            engine.recheck()
        self._confirmed.clear()
        try:
            step = engine.step(map(change_of, offered), self._still_eligible)
        except BaseException:
            self.snapshot = read_snapshot(self._directory, _HISTORY)
            raise
        if step != self._last:
            self._last, self.snapshot = step, read_snapshot(self._directory, _HISTORY)
        self._report(step, engine)
        if step.paused:
            self._round = 0
        return bool(step.started) or not len(offered) == len(step.waiting) == len(self._offered())

    def sweep(self) -> None:
        ci.sweep(self._mirror, self.base, {run.request.commit for run in self.snapshot.running})

    def close(self) -> None:
        if self._engine:
            self._engine.close()
        self._engine = None

    def _open(self, uses_ci: bool) -> Engine:
        """The engine, made anew when the settings for testing on this machine change."""
        base = self._mirror.bases[self.base]
        settings, local_config = base.config.get(QueueSettings), None if uses_ci else base.config
        if self._engine and local_config is not self._local_config:
            if uses_ci != (self._local_config is None):
                self._engine.cancel_runs()
            self.close()
        if not self._engine:
            git, branch = self._mirror.git, GitHubBranch(self._mirror, self.base, self._landed)
            tests = None if uses_ci else local.tests_for(git, base, self._directory)
            runner, affected = (tests.runner, tests.affected) if tests else (self.ci, None)
            self._engine = Engine(
                git, branch, runner, self._directory, settings, affected=affected, committer=self._committer
            )
        self._engine.settings, self._local_config = settings, local_config
        return self._engine

    def _offered(self) -> list[Tracked]:
        ready = self.ready()
        if members := [each for each in ready if each.record.ready_since <= self._round]:
            return members
        self._round = 0
        return ready

    def _cutoff(self) -> float:
        return self._round or max((each.record.ready_since for each in self.ready()), default=0)

    def _landed(self) -> None:
        self._round = 0
        self._confirmed.clear()

    def _still_eligible(self, change: Change) -> bool:
        """Ask GitHub once more just before landing, since the news of a hold or a push may not have reached us."""
        assert change.number
        if change.number not in self._confirmed:
            line = (place.change.number for place in self.snapshot.waiting if place.standing != "queued")
            numbers = [change.number, *(n for n in line if n and n != change.number and n not in self._confirmed)]
            self._shepherd.read(numbers[:BATCH])
            self._confirmed.update(numbers[:BATCH])
        each = self._shepherd.tracked.get(change.number)
        if not each or not each.ready or each.pull.base != self.base:
            return False
        now = change_of(each)
        return (now.head, now.title, now.description) == (change.head, change.title, change.description)

    def _report(self, step: Step, engine: Engine) -> None:
        for run in step.started:
            log.info("%s: testing %s", self.base, " ".join(run.request.changes) or "the base alone")
        # Somebody may have pushed during the landing, and that pull request must stay open.
        merged = [verdict.change.number for verdict in step.merged if verdict.change.number]
        for start in range(0, len(merged), BATCH):
            self._shepherd.read(merged[start : start + BATCH])
        for verdict in (*step.merged, *step.rejected):
            self._round, each = 0, self._shepherd.tracked.get(verdict.change.number or 0)
            if each and each.diff and self.base in self._mirror.bases and each.pull.head == verdict.change.head:
                if verdict.merged and verdict.commit:
                    log.info("%s: merged into %s as %s", verdict.change.name, self.base, verdict.commit[:12])
                    self._shepherd.note_landing(each.pull.number, verdict.commit)
                elif not verdict.merged:
                    log.info("%s: ejected: %s", verdict.change.name, verdict.reason)
                    self._shepherd.eject(each.pull.number, Ejection(each.diff.content, *self._explained(verdict)))
            engine.retry(verdict.change.name)

    def _explained(self, verdict: Verdict) -> tuple[str, tuple[tuple[str, ...], ...], str]:
        failures = verdict.failures[:_MOST_CHECKS]
        checks = tuple((each.target[:200], each.log[:500] if "://" in each.log else "") for each in failures)
        ending = local.log_ending(failures[0].log, self._directory) if failures else ""
        # The list of checks links each log.
        return without_log(verdict.reason).partition("; see http")[0][:500], checks, ending


def without_log(reason: str) -> str:
    """The engine's words, less the path on this machine that they may end with."""
    return reason.partition("; see /")[0]


def change_of(each: Tracked) -> Change:
    pull, standing = each.pull, each.standing
    assert standing
    return Change(
        name=f"#{pull.number}",
        head=pull.head,
        title=_SKIP_CI.sub(r"\1\2-", pull.title),
        description=_SKIP_CI.sub(r"\1\2-", pull.body),
        number=pull.number,
        source=f"{pull.head_repository.partition('/')[0] or pull.author}/{pull.branch}",
        author=pull.author,
        labels=tuple(sorted(pull.labels)),
        approvers=standing.approvers,
        priority=standing.priority,
        ready_at=each.record.ready_since,
    )
