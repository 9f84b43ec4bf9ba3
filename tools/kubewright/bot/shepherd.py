"""Looks after pull requests: reads them, has their commands and standing decided, and writes the result back."""

import logging
from collections.abc import Callable, Iterable, MutableMapping
from dataclasses import replace
from typing import Any

from kubewright.bot import comment, effects, labels, standing, tracked
from kubewright.bot import record as records
from kubewright.bot.closing import Closing
from kubewright.bot.comment import Place
from kubewright.bot.diffs import Diffs
from kubewright.bot.effects import Effects
from kubewright.bot.handlers import MOST_NOTICES, Outcome
from kubewright.bot.hearing import Hearing
from kubewright.bot.mirror import Base, Mirror
from kubewright.bot.record import Ejection, Record
from kubewright.bot.standing import Diff, Standing
from kubewright.bot.tracked import Tracked
from kubewright.forge.github import conversations, pulls
from kubewright.forge.github.conversations import PullRequest
from kubewright.forge.github.errors import RateLimitError, UnavailableError
from kubewright.forge.github.repository import Repository
from kubewright.owners import approval
from kubewright.owners.suggestion import suggest
from kubewright.repo.errors import UserError

log = logging.getLogger("kubewright.bot")


class Shepherd:
    def __init__(
        self, repository: Repository, mirror: Mirror, shelf: MutableMapping[str, Any], login: str, *, dry_run: bool
    ) -> None:
        self._repository, self._mirror, self._shelf, self._login = repository, mirror, shelf, login
        self._diffs, self._dry_run = Diffs(mirror), dry_run
        self._closing = Closing(repository, mirror, login, dry_run=dry_run)
        self.tracked = tracked.load(shelf)
        self.troubles: dict[int, str] = {}
        """The pull requests that could not be dealt with, and why. They stay out of the queue."""
        self.retests: set[str] = set()
        """The bases on which somebody has asked for a retest."""
        self._recover_heads()

    def read(self, numbers: list[int]) -> None:
        """Read a batch of pull requests from GitHub, and act on them."""
        found = {pull.number: pull for pull in conversations.read_pulls(self._repository, numbers)}
        served = [pull for pull in found.values() if pull.base in self._mirror.bases]
        self.forget(set(numbers) - {pull.number for pull in served})
        self._mirror.fetch_heads({pull.number: pull.head for pull in served if pull.state == "OPEN"})
        for pull in served:
            self._tend(self._resumed(pull))

    def follow_bases(self) -> None:
        """Judge again those pull requests for which a move of the base can have made a difference."""
        self.forget([number for number, each in self.tracked.items() if each.pull.base not in self._mirror.bases])
        for each in [each for each in self.tracked.values() if each.pull.state == "OPEN"]:
            base = self._mirror.bases[each.pull.base]
            if each.pull.number not in self.troubles:
                each.diff = each.diff and self._diffs.carry_over(each.diff, base)
                if not each.diff or each.judged_by is not base.owners:
                    self._tend(each)

    def eject(self, number: int, ejection: Ejection) -> None:
        self._tend(replace(self.tracked[number], record=self.tracked[number].record._replace(ejection=ejection)))

    def note_landing(self, number: int, commit: str) -> None:
        each = self.tracked[number]
        self._tend(replace(each, diff=each.diff and each.diff._replace(landed_as=commit)))

    def forget(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self.troubles.pop(number, None)
            if self.tracked.pop(number, None):
                del self._shelf[str(number)]
                self._mirror.drop_head(number)

    def publish(self, each: Tracked, place: Place) -> None:
        """Bring the status comment up to date."""
        if each.judged_by or each.pull.state != "OPEN":
            self._guarded(each, lambda: self._publish(each, place))

    def _recover_heads(self) -> None:
        """A cache that was carried here comes without the commits that it speaks of."""
        examined = [each for each in self.tracked.values() if each.diff and each.pull.state == "OPEN"]
        self._mirror.fetch_heads({each.pull.number: each.pull.head for each in examined})
        gone = self._mirror.missing(each.pull.head for each in examined)
        for each in examined:
            each.diff = None if each.pull.head in gone else each.diff

    def _resumed(self, pull: PullRequest) -> Tracked:
        """Our own record stands, unless the comment holds one that we have not seen."""
        pull = pull._replace(labels=frozenset(map(labels.canonical, pull.labels)))
        remark, published = records.find(pull.remarks, self._login, pull.number)
        known = self.tracked.get(pull.number) or Tracked(pull, Record())
        shown = remark.body.partition("\n")[0].rstrip() if remark and remark.authentic else ""
        record = published if published and shown != known.shown else known.record
        unmoved = (pull.head, pull.base) == (known.pull.head, known.pull.base)
        return Tracked(pull, record, known.diff if unmoved else None, remark.id if remark else known.comment, shown)

    def _tend(self, each: Tracked) -> None:
        """Work on a copy, so that an outage leaves the commands unread instead of half done."""
        base, number = self._mirror.bases[each.pull.base], each.pull.number
        each = replace(each, standing=None, place=None, judged_by=base.owners, close_after_comment=False)
        self.troubles.pop(number, None)
        self._guarded(each, lambda: self._judge(each, base))
        self.tracked[number] = each
        each.save(self._shelf)

    def _guarded(self, each: Tracked, action: Callable[[], None]) -> None:
        try:
            action()
        except (UnavailableError, RateLimitError):
            raise
        except UserError as error:
            each.standing, self.troubles[each.pull.number] = None, str(error)
            log.warning("#%d: %s", each.pull.number, error)

    def _judge(self, each: Tracked, base: Base) -> None:
        pull = each.pull
        hearing = Hearing(self._repository, self._mirror, base, pull, self._login)
        if pull.state == "OPEN":
            earlier = each.diff and (each.diff if each.diff.landed_as else self._diffs.carry_over(each.diff, base))
            each.diff = diff = earlier or self._diffs.examine(pull.number, pull.head, base)
            if not diff.landed_as:
                self._judge_open(each, diff, base, hearing.of_open(each.record, diff.content, lambda: diff.paths))
                return
        self._closing.finish(each, hearing)

    def _judge_open(self, each: Tracked, diff: Diff, base: Base, outcome: Outcome) -> None:
        pull, record = each.pull, self._diffs.with_current_lgtms(outcome.record, diff)
        record = record._replace(landed_as="", landed_at=0, issues_closed=False)
        owned = {name for name in approval.labels(diff.paths, base.owners) if len(name) <= labels.MAX_LENGTH}
        # A label from OWNERS is added once, so that /remove-sig lasts.
        changes = {**dict.fromkeys(owned - {*record.labels}, True), **outcome.labels}
        asked = (pull.labels | changes.keys()) - {name for name in changes if not changes[name]}
        unchanged = {vote.login: self._diffs.unchanged(vote.content, diff) for vote in record.approvals}
        facts = pull._replace(labels=asked), record, diff, unchanged
        decided = standing.decide(*facts, base.owners, base.settings, author_counts=pull.author != self._login)
        wanted = (asked - labels.DERIVED) | decided.labels
        record, reviewers, ask = self._people(pull, record, diff, decided, base)
        label_changes = {name: name in wanted for name in wanted ^ pull.labels}
        notices = self._apply(pull.number, Effects(label_changes, outcome.assignees, outcome.reviewers, reviewers))
        kept = [notice for notice in record.notices if notice.login or not (outcome.assignees or outcome.reviewers)]
        record = record._replace(
            labels=tuple(sorted(decided.labels | owned)), notices=(*kept, *notices)[-MOST_NOTICES:]
        )
        if decided.blockers:
            record = record._replace(ready_since=0, joined_at=0)
        # A new time makes a new candidate, so even a bot with no journal tries a paused queue again.
        elif not record.ready_since or (outcome.retest and record.paused):
            record = record._replace(ready_since=pull.updated)
        if outcome.retest:
            self.retests.add(pull.base)
        each.pull = pull._replace(labels=wanted, remarks=records.still_needed(pull.remarks, record))
        each.record, each.standing, each.ask = record, decided, ask

    def _people(
        self, pull: PullRequest, record: Record, diff: Diff, decided: Standing, base: Base
    ) -> tuple[Record, tuple[str, ...], tuple[str, ...]]:
        """The reviewers to request, which happens once, and the approvers to name."""
        reviewers: tuple[str, ...] = ()
        if not record.reviewers_asked and diff.paths and labels.WORK_IN_PROGRESS not in decided.labels:
            record = record._replace(reviewers_asked=True)
            found = suggest(diff.paths, base.owners, author=pull.author, seed=pull.number)
            under_way = pull.has_review_requests or record.lgtms or any(remark.verdict for remark in pull.remarks)
            reviewers = tuple(sorted({*(() if under_way else found.reviewers), *found.required_reviewers}))
        if not (open_paths := [path for area in decided.unapproved for path in area.paths]):
            return record, reviewers, ()
        given = set.intersection(*(set(area.approved_by) for area in decided.unapproved))
        approvers = suggest(open_paths, base.owners, author=pull.author, approved_by=given, seed=pull.number).approvers
        return record, reviewers, tuple(approvers)

    def _apply(self, number: int, changes: Effects) -> list[records.Notice]:
        for line in changes.describe():
            log.info("#%d: %s", number, line)
        return [] if self._dry_run else effects.apply(self._repository, number, changes)

    def _publish(self, each: Tracked, place: Place) -> None:
        number, record = each.pull.number, each.record
        if not (each.standing or each.comment or record.picks or record.landed_as):
            each.place = place
            return
        text = comment.render(each.pull, record, each.standing, place, each.ask)
        if (line := text.partition("\n")[0]) != each.shown:
            log.info("#%d: status: %s", number, comment.headline(text, each.standing))
            if not self._dry_run and not (each.comment and pulls.edit_comment(self._repository, each.comment, text)):
                each.comment = self._post(each, text)
            each.shown = line
            each.save(self._shelf)
        if each.close_after_comment:
            self._closing.close(each)
        each.place = place

    def _post(self, each: Tracked, text: str) -> int:
        def is_status(login: str, body: str) -> bool:
            return login == self._login and body.startswith(records.MARK)

        try:
            return pulls.add_comment(self._repository, each.pull.number, text, is_status)
        except (UnavailableError, RateLimitError):
            # It may be there all the same, so the pull request must be read before another is posted.
            self.forget([each.pull.number])
            raise
