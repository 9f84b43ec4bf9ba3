"""The two ways to run the worker: once, or for ever behind the server."""

import contextlib
import logging
import time
from collections.abc import Iterator

from kubewright.bot.carrier import Carrier
from kubewright.bot.overview import Overview
from kubewright.bot.webhook import Inbox, News
from kubewright.bot.worker import Worker
from kubewright.forge.github.credentials import lasting_secret
from kubewright.forge.github.errors import RateLimitError, UnavailableError
from kubewright.forge.github.repository import Repository
from kubewright.repo.errors import UserError

log = logging.getLogger("kubewright.bot")

_LOCAL_SECONDS = 0.25
_LONGEST_PAUSE = 60


def once(repository: Repository, directory: str, *, dry_run: bool, carry: str | None = None) -> Overview:
    """Reconcile. Tests on this machine are waited for; those on CI are left for the next run to collect.

    `carry` names a file that brings the cache from the last run and takes it to the next.
    """
    carrier = Carrier(carry, lasting_secret(repository.api.auth)) if carry else None
    with Worker(repository, directory, dry_run=dry_run, carried=carrier.read() if carrier else ()) as worker:
        try:
            worker.reconcile(News(poll=True))
            while worker.tests_here and not dry_run:
                time.sleep(_LOCAL_SECONDS)
                worker.reconcile(News(local=True))
        finally:
            if carrier and not dry_run:
                carrier.write(worker.cached())
        return worker.overview


class Service:
    def __init__(self, repository: Repository, directory: str, interval: float, *, dry_run: bool) -> None:
        self._repository, self._directory, self._interval, self._dry_run = repository, directory, interval, dry_run
        self.inbox = Inbox()
        self._worker: Worker | None = None
        self._problem, self._failures = "", 0

    def overview(self) -> Overview:
        """For the server's threads."""
        repository, problem = self._repository, self._problem
        known = self._worker.overview if self._worker else Overview(repository.name, repository.url)
        problems = (problem, *known.problems) if problem else known.problems
        return known._replace(problems=problems, replies=dict(repository.api.replies))

    def under_test(self, commit: str) -> bool:
        """For the server's threads."""
        return not self._worker or self._worker.is_candidate(commit)

    def run(self) -> None:
        """Work until interrupted. Only a refusal at the very start ends it, since that is a mistake to mend."""
        while not self._worker:
            with self._surviving(UnavailableError, RateLimitError):
                self._worker = Worker(self._repository, self._directory, dry_run=self._dry_run)
        with self._worker as worker:
            next_poll = 0.0
            with self._surviving(UserError):
                worker.inspect()
            while True:
                with self._surviving(Exception):
                    wait = 0 if self._failures else next_poll - time.monotonic()
                    news = self.inbox.take(min(wait, _LOCAL_SECONDS) if worker.tests_here else wait)
                    if self._failures or news.poll or time.monotonic() >= next_poll:
                        news, next_poll = News(news.pulls, poll=True), time.monotonic() + self._interval
                    worker.reconcile(news)

    @contextlib.contextmanager
    def _surviving(self, *errors: type[Exception]) -> Iterator[None]:
        try:
            yield
        except errors as error:
            expected = isinstance(error, UserError | OSError)
            self._problem = str(error) if expected else "the last turn failed unexpectedly; see the bot's log"
            pause = min(2**self._failures, self._interval, _LONGEST_PAUSE)
            self._failures = min(self._failures + 1, 10)
            log.error("%s (trying again in %g s)", self._problem, pause, exc_info=not expected)
            time.sleep(pause)
        else:
            self._problem, self._failures = "", 0
