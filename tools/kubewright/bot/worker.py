"""The bot's one line of work: read what changed, advance the queues, and say so. `serve` and `once` both run it."""

import contextlib
import fcntl
import logging
import os
import time
from collections.abc import Iterator, Sequence
from typing import Self

from kubewright.bot import survey
from kubewright.bot.closing import committer
from kubewright.bot.comment import Place
from kubewright.bot.inspection import Inspection
from kubewright.bot.mirror import CACHE, Mirror
from kubewright.bot.overview import Overview, QueueRow
from kubewright.bot.queue import Queue
from kubewright.bot.shepherd import Shepherd
from kubewright.bot.store import Row, Store
from kubewright.bot.watch import LOOK_BACK, Watch
from kubewright.bot.webhook import News
from kubewright.forge.github import access
from kubewright.forge.github.conversations import BATCH
from kubewright.forge.github.errors import RateLimitError, UnavailableError
from kubewright.forge.github.repository import Repository
from kubewright.repo.errors import UserError

log = logging.getLogger("kubewright.bot")

# A bound on the steps of one turn, so that commands are not kept waiting by a queue whose results come at once.
_MOST_STEPS = 200
_TROUBLE_SECONDS = 300


class Worker:
    """Holds the state directory's lock until it is closed. Making one asks GitHub who we are."""

    def __init__(self, repository: Repository, directory: str, *, dry_run: bool, carried: Sequence[Row] = ()) -> None:
        """`carried` is an earlier worker's `cached()`, for a directory that has no cache yet."""
        self._repository, self._dry_run = repository, dry_run
        self._queues: dict[str, Queue] = {}
        self._failures: dict[str, str] = {}
        self._unread: set[int] = set()
        with contextlib.ExitStack() as resources:
            resources.enter_context(_locked(directory))
            identity = access.identify(repository)
            self._mirror = Mirror(repository, os.path.join(directory, "mirror.git"), identity.default_branch)
            resources.callback(self._mirror.git.repo.close)
            path = ":memory:" if dry_run else os.path.join(directory, "mirror.git", CACHE)
            self._store = Store(path, f"{repository.url} {identity.login}")
            resources.callback(self._store.connection.close)
            self._store.start_from(carried)
            repository.api.etags = self._store.shelf("etags")
            self._inspection = Inspection(repository, self._mirror, identity)
            self._watch = Watch(repository, self._store.shelf("watch"))
            self._shepherd = Shepherd(
                repository, self._mirror, self._store.shelf("pulls"), identity.login, dry_run=dry_run
            )
            self._committer = committer(identity.login, repository.api.site.server_url)
            self._resources = resources.pop_all()
        self.overview = Overview(repository.name, repository.url, dry_run=dry_run)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for queue in self._queues.values():
            queue.close()
        self._resources.close()

    @property
    def tests_here(self) -> bool:
        """Whether tests are running on this machine, whose end no webhook will announce."""
        return not self._inspection.uses_ci and any(
            row.runs and row.base in self._mirror.bases and not self._stops(row.base) for row in self.overview.queues
        )

    def is_candidate(self, commit: str) -> bool:
        """Safe to ask from another thread."""
        return any(commit in queue.ci.waiting_for for queue in list(self._queues.values()))

    def cached(self) -> list[Row]:
        return self._store.rows()

    def inspect(self) -> None:
        """Log what would stop a landing on any base branch, before a pull request finds out."""
        self._mirror.refresh()
        for name in self._mirror.bases:
            self._inspection.stops(name)

    def reconcile(self, news: News) -> None:
        """One turn. After an error nothing is lost: the next turn does what is left."""
        self._unread |= news.pulls
        if not news.local:
            self._inspection.renew()
            self._mirror.refresh()
        if news.poll:
            self._poll()
        self._read(urgent=news.pulls)
        self._shepherd.follow_bases()
        for name in self._queues.keys() - self._mirror.bases.keys():
            self._queues.pop(name).close()
        for name in list(self._mirror.bases):
            self._advance(name)
        self._publish()

    def _poll(self) -> None:
        tracked, bases = self._shepherd.tracked, self._mirror.bases
        known = {number: each.pull for number, each in tracked.items()}
        poll = self._watch.poll(known, bases.__contains__, sorted(bases))
        self._unread |= poll.stale
        # A fetch for each batch would leave a pack for each, and every git command opens them all.
        self._mirror.fetch_heads(poll.heads)
        self._unread.update(n for n, each in tracked.items() if each.pull.state == "OPEN" and each.record.landed_as)
        due = self._repository.api.last_date - _TROUBLE_SECONDS
        self._unread.update(number for number in self._shepherd.troubles if known[number].read_at < due)
        horizon = self._repository.api.last_date - 2 * LOOK_BACK
        self._shepherd.forget([n for n, pull in known.items() if pull.state != "OPEN" and pull.read_at < horizon])
        self._store.forget_old("etags")

    def _read(self, urgent: frozenset[int]) -> None:
        """Pull requests never seen before come last, and wait if they would use up the hour's writes."""
        tracked = self._shepherd.tracked
        line = sorted(self._unread, key=lambda number: (number not in urgent, number not in tracked, -number))
        while line := line if self._can_spare_writes() else [n for n in line if n in urgent or n in tracked]:
            batch, line = line[:BATCH], line[BATCH:]
            self._shepherd.read(batch)
            self._unread.difference_update(batch)
            self._watch.note_unread(self._unread)
            if line:
                self._publish(blocked_only=True)

    def _advance(self, name: str) -> None:
        try:
            if name not in self._queues:
                self._queues[name] = Queue(self._repository, self._mirror, self._shepherd, name, self._committer)
            queue = self._queues[name]
            if self._dry_run or not self._is_active(queue):
                return
            for _ in range(_MOST_STEPS):
                if name not in self._mirror.bases or self._inspection.stops(name):
                    break
                queue.ci.required = self._inspection.required_checks(name)
                queue.ci.patience = self._mirror.bases[name].settings.check_start_minutes * 60
                more = queue.advance(uses_ci=self._inspection.uses_ci)
                self._shepherd.follow_bases()
                if not more:
                    queue.sweep()
                    break
            self._failures.pop(name, None)
        except (UnavailableError, RateLimitError):
            raise
        except UserError as error:
            if self._failures.get(name) != str(error):
                log.error("%s: %s", name, error)
            self._failures[name] = str(error)

    def _is_active(self, queue: Queue) -> bool:
        """Old release branches are many, and cost no request while nothing waits for them."""
        return queue.base == self._mirror.default or not queue.idle

    def _stops(self, name: str) -> list[str]:
        return [*self._inspection.stops(name), *([self._failures[name]] if name in self._failures else [])]

    def _publish(self, blocked_only: bool = False) -> None:
        tracked, uses_ci = self._shepherd.tracked, self._inspection.uses_ci
        queues = [queue for queue in self._queues.values() if queue.base in self._mirror.bases]
        active = [] if blocked_only else filter(self._is_active, queues)
        rows = [survey.queue_row(q, self._stops(q.base), uses_ci=uses_ci) for q in active]
        places = self._places(rows)
        for number, each in list(tracked.items()):
            place = places.get(number, Place())
            due = each.place is None or (each.place != place and self._can_spare_writes())
            if due and number not in self._shepherd.troubles and not (blocked_only and each.ready):
                try:
                    self._shepherd.publish(each, place)
                except UserError:
                    self._unread.add(number)
                    self._watch.note_unread(self._unread)
                    raise
        if not blocked_only:
            self._show(rows, queues)

    def _places(self, rows: list[QueueRow]) -> dict[int, Place]:
        places = {}
        for row in rows:
            for index, pull in enumerate(row.waiting):
                each, places[pull.number] = self._shepherd.tracked[pull.number], survey.place_of(row, index)
                paused = bool(places[pull.number].paused)
                if not each.record.joined_at or each.record.paused != paused:
                    each.record = each.record._replace(joined_at=each.record.joined_at or index + 1, paused=paused)
                    each.place = None
        return places

    def _show(self, rows: list[QueueRow], queues: list[Queue]) -> None:
        troubles = self._shepherd.troubles
        problems = (
            *self._mirror.unreadable.values(),
            *(f"{name}: {why}" for name, why in self._failures.items() if name not in self._queues),
            *(f"#{number}: {troubles[number]}" for number in sorted(troubles)[:10]),
        )
        self.overview = survey.with_queues(self.overview, queues, self._shepherd.tracked.values())._replace(
            synced=time.time(),
            problems=problems,
            queues=tuple(rows),
        )

    def _can_spare_writes(self) -> bool:
        return self._repository.api.budget.delay(time.monotonic(), share=0.5) <= 60


@contextlib.contextmanager
def _locked(directory: str) -> Iterator[None]:
    os.makedirs(directory, mode=0o700, exist_ok=True)
    with open(os.path.join(directory, "lock"), "a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"{directory}: another bot is working here; stop it first") from None
        yield
