"""Goes through what is newly said on a pull request, and gathers what the handlers need to know about each remark."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from kubewright.bot import commands, ordering
from kubewright.bot.commands import Command
from kubewright.bot.handlers import Occasion, Outcome, Speaker, carry_out
from kubewright.bot.labels import HOLD
from kubewright.bot.mirror import Base, Mirror
from kubewright.bot.record import Content, Record, Vote, is_status
from kubewright.bot.watch import LOOK_BACK
from kubewright.forge.github import access, conversations, pulls
from kubewright.forge.github.conversations import PullRequest, Remark
from kubewright.forge.github.repository import Repository
from kubewright.notes.block import Answer, read_description
from kubewright.owners.approval import by_ownership

_MOST_KEYS = 1000

Paths = Callable[[], Sequence[str]]


class Hearing:
    """One pass over one pull request. GitHub is asked only for what a command turns out to need."""

    def __init__(self, repository: Repository, mirror: Mirror, base: Base, pull: PullRequest, login: str) -> None:
        self._repository, self._mirror, self._base, self._pull, self._login = repository, mirror, base, pull, login
        self._roles: dict[str, str] = {}

    def of_open(self, record: Record, present: Content, paths: Paths) -> Outcome:
        def content(remark: Remark) -> Content | None:
            ordered = ordering.follows_sighting(remark, self._pull, record.sighting)
            if remark.verdict:
                return self._reviewed(remark, present, ordered=ordered)
            return present if ordered or ordering.follows_push(remark, self._pull, self._pushed_at) else None

        outcome = Outcome(self._still_said(ordering.expire(record, self._pull, present)))
        outcome = self._remarks(self._description(outcome, paths), paths, lambda _: True, content, present)
        # With no record, the label may be newer than every cancel.
        if not record.sighting and HOLD in self._pull.labels:
            return replace(outcome, labels={**outcome.labels, HOLD: True})
        return outcome

    def of_closed(self, record: Record, paths: Paths) -> Outcome:
        """Only /cherry-pick means anything now. Old ones were meant for whichever bot was there before."""
        if not record.sighting:
            record = record._replace(read_before=max(record.read_before, self._pull.read_at - LOOK_BACK))
        return self._remarks(
            Outcome(record), paths, lambda command: command.name == "cherry-pick", lambda _: None, None
        )

    def _still_said(self, record: Record) -> Record:
        """The record without the votes that have been edited out of their remarks."""
        edited = {remark.key: remark for remark in self._pull.remarks if remark.editor}

        def kept(votes: tuple[Vote, ...], name: str) -> tuple[Vote, ...]:
            return tuple(
                vote
                for vote in votes
                if vote.source not in edited or commands.ends_in_vote(self._said(edited[vote.source]), name)
            )

        return record._replace(lgtms=kept(record.lgtms, "lgtm"), approvals=kept(record.approvals, "approve"))

    def _said(self, remark: Remark) -> list[Command]:
        settings = self._base.settings
        return commands.in_remark(remark, settings.label_commands, review_acts_as_lgtm=settings.review_acts_as_lgtm)

    def _description(self, outcome: Outcome, paths: Paths) -> Outcome:
        pull = self._pull
        given = commands.in_description(pull.body, self._base.settings.label_commands)
        if pull.author == self._login:  # The description of a cherry-pick holds other people's words.
            given = [command for command in given if command.name == "label"]
        if fresh := [command for command in given if command.typed not in outcome.record.described]:
            outcome = self._carry_out(outcome, fresh, Occasion(self._speaker(pull.author, pull.by_member, paths)))
        return replace(outcome, record=outcome.record._replace(described=tuple(command.typed for command in given)))

    def _remarks(
        self,
        outcome: Outcome,
        paths: Paths,
        wanted: Callable[[Command], bool],
        content: Callable[[Remark], Content | None],
        present: Content | None,
    ) -> Outcome:
        known, floor = set(outcome.record.read), outcome.record.read_before
        read: list[Remark] = []
        for remark in self._pull.remarks:
            if remark.key in known:
                read.append(remark)
            elif remark.created < floor or is_status(remark, self._login):
                continue
            elif given := list(filter(wanted, self._said(remark))):
                speaker = self._speaker(remark.author, remark.by_member, paths)
                votes = any(command.name in ("lgtm", "approve") and not command.undo for command in given)
                occasion = Occasion(speaker, remark.key, content(remark) if votes else None, present)
                outcome = self._carry_out(outcome, given, occasion)
                read.append(remark)
        if len(read) > _MOST_KEYS:
            floor = max(floor, read[-_MOST_KEYS].created)
        keys = tuple(remark.key for remark in read if remark.created >= floor)
        return replace(outcome, record=outcome.record._replace(read=keys, read_before=floor))

    def _carry_out(self, outcome: Outcome, given: list[Command], occasion: Occasion) -> Outcome:
        names, speaker = {command.name for command in given}, occasion.speaker
        occasion = replace(
            occasion,
            has_note="release-note-none" in names and read_description(self._pull.body).answer is Answer.NOTE,
            labels=self._labels if "label" in names else {},
            branches=frozenset(self._mirror.bases) - {self._pull.base},
        )
        result = carry_out(outcome, given, occasion)
        if not result.denied or speaker.is_reviewer or (role := self._role(speaker.login)) == "none":
            return result
        speaker = replace(speaker, is_member=True, is_reviewer=role == "write")
        return carry_out(outcome, given, replace(occasion, speaker=speaker))

    def _speaker(self, login: str, by_member: bool, paths: Paths) -> Speaker:
        owned = by_ownership([*paths(), ""], self._base.owners)
        approves = any(login in ownership.approvers for ownership in owned)
        reviews = approves or any(login in each.reviewers | each.required_reviewers for each in owned)
        # Every deleted account is called "ghost".
        return Speaker(login, login == self._pull.author != "ghost", by_member or reviews, reviews, approves)

    def _reviewed(self, review: Remark, present: Content, *, ordered: bool) -> Content | None:
        """A review names its commit, but after a push GitHub may make an approval name the new head instead."""
        if not review.commit or review.created <= max(self._pull.retargeted, self._pull.rewritten):
            return None
        if review.commit != present.commit:
            return self._mirror.content(review.commit, self._base)
        return present if ordered or review.created >= (self._pushed_at or 0) else None

    def _role(self, login: str) -> str:
        if login not in self._roles:
            self._roles[login] = access.role(self._repository, login)
        return self._roles[login]

    @cached_property
    def _labels(self) -> dict[str, str]:
        return {name.lower(): name for name in pulls.known_labels(self._repository)}

    @cached_property
    def _pushed_at(self) -> float | None:
        return conversations.pushed_at(self._repository, self._pull)
