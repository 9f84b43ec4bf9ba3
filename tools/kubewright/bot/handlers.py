"""What each command does, and who may give it. Nothing here reads or changes the world."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from kubewright.bot.commands import Command
from kubewright.bot.labels import HOLD
from kubewright.bot.record import Content, Notice, Pick, Record, Vote

MOST_NOTICES = 5
MOST_PICKS = 20
MOST_VOTES = 50

_PERSON = re.compile(r"[\w-]{1,39}(\[bot\])?", re.ASCII)
_TEAM = re.compile(r"[\w-]{1,39}/[\w.-]{1,100}", re.ASCII)


@dataclass(frozen=True)
class Speaker:
    login: str
    is_author: bool = False
    is_member: bool = False
    """Of the organisation, a collaborator, or a reviewer."""
    is_reviewer: bool = False
    """Named for a changed file in OWNERS, or able to write to the repository."""
    is_approver: bool = False
    """Of a changed file, or of the root."""


@dataclass(frozen=True)
class Occasion:
    """The circumstances of a command."""

    speaker: Speaker
    source: str = ""
    content: Content | None = None
    """What the speaker was looking at; None if that cannot be established."""
    present: Content | None = None
    has_note: bool = False
    labels: Mapping[str, str] = field(default_factory=dict)
    """The repository's labels, by their names in lower case."""
    branches: frozenset[str] = frozenset()
    """Those that a change can be picked onto."""


@dataclass(frozen=True)
class Outcome:
    """The record after some commands, and what they ask of GitHub: True to add, False to remove."""

    record: Record
    labels: Mapping[str, bool] = field(default_factory=dict)
    assignees: Mapping[str, bool] = field(default_factory=dict)
    reviewers: Mapping[str, bool] = field(default_factory=dict)
    retest: bool = False
    denied: bool = False
    """Whether a command was refused that somebody with more rights could give."""


class _RefusedError(Exception):
    def __init__(self, reason: str, detail: str = "") -> None:
        self.reason, self.detail = reason, detail


def carry_out(outcome: Outcome, commands: Iterable[Command], occasion: Occasion) -> Outcome:
    """The outcome after one remark's commands. Its refusals replace those of the speaker's earlier remarks."""
    login = occasion.speaker.login
    notices, denied = [notice for notice in outcome.record.notices if notice.login != login], False
    for command in commands:
        try:
            outcome = _HANDLERS[command.name](outcome, command, occasion)
        except _RefusedError as refusal:
            denied |= refusal.reason.startswith("not-")
            # Anyone may leave a review, so a verdict that does not count is no mistake.
            if command.typed or refusal.reason == "unordered":
                notices.append(Notice(login, command.typed or "review", refusal.reason, refusal.detail[:200]))
    return replace(_with(outcome, notices=tuple(dict.fromkeys(notices))[-MOST_NOTICES:]), denied=denied)


def _lgtm(outcome: Outcome, command: Command, occasion: Occasion) -> Outcome:
    speaker = occasion.speaker
    if command.undo:
        _require(speaker.is_author or speaker.is_reviewer, "not-reviewer")
        return _with(outcome, lgtms=())
    _require(not speaker.is_author, "own-change")
    _require(speaker.is_reviewer, "not-reviewer")
    vote = _vote(command, occasion)
    _require(occasion.present is not None and vote.content.matches(occasion.present), "outdated")
    return _with(outcome, lgtms=(*_without(outcome.record.lgtms, speaker.login), vote))


def _approve(outcome: Outcome, command: Command, occasion: Occasion) -> Outcome:
    speaker = occasion.speaker
    approvals = _without(outcome.record.approvals, speaker.login)
    if speaker.is_author:
        outcome = _with(outcome, self_approval_withdrawn=command.undo)
    if command.undo:
        return _with(outcome, approvals=approvals)
    _require(speaker.is_approver, "no-approver")
    return _with(outcome, approvals=(*approvals, _vote(command, occasion)))


def _hold(outcome: Outcome, command: Command, occasion: Occasion) -> Outcome:
    speaker, held_by = occasion.speaker, outcome.record.held_by
    _require(speaker.is_author or speaker.is_member, "not-involved")
    if command.undo:
        _require(speaker.is_member or held_by == (speaker.login,), "not-holder")
    holders = () if command.undo else tuple(dict.fromkeys((*held_by, speaker.login)))[:MOST_VOTES]
    return replace(_with(outcome, held_by=holders), labels={**outcome.labels, HOLD: not command.undo})


def _assign(outcome: Outcome, command: Command, occasion: Occasion) -> Outcome:
    return replace(outcome, assignees={**outcome.assignees, **_people(command, occasion.speaker, teams=False)})


def _cc(outcome: Outcome, command: Command, occasion: Occasion) -> Outcome:
    return replace(outcome, reviewers={**outcome.reviewers, **_people(command, occasion.speaker, teams=True)})


def _label(outcome: Outcome, command: Command, occasion: Occasion) -> Outcome:
    speaker = occasion.speaker
    _require(speaker.is_author or speaker.is_member, "not-involved")
    _require(bool(command.arguments), "needs-argument")
    # A priority moves a change ahead of other people's.
    _require(speaker.is_member or not command.arguments[0].startswith("priority/"), "not-member")
    for name in command.arguments:
        if name not in occasion.labels:
            raise _RefusedError("unknown-label", "".join(get_close_matches(name[:60], occasion.labels, 1, 0.75)))
    changes = {occasion.labels[name]: not command.undo for name in command.arguments}
    return replace(outcome, labels={**outcome.labels, **changes})


def _retest(outcome: Outcome, command: Command, occasion: Occasion) -> Outcome:
    _require(occasion.speaker.is_author or occasion.speaker.is_member, "not-involved")
    return replace(_with(outcome, ejection=None), retest=True)


def _release_note_none(outcome: Outcome, command: Command, occasion: Occasion) -> Outcome:
    _require(occasion.speaker.is_author or occasion.speaker.is_member, "not-involved")
    _require(not occasion.has_note, "has-note")
    return _with(outcome, no_note=True)


def _cherry_pick(outcome: Outcome, command: Command, occasion: Occasion) -> Outcome:
    _require(occasion.speaker.is_reviewer, "not-reviewer")
    _require(bool(command.arguments), "needs-argument")
    picks = {pick.branch: pick for pick in outcome.record.picks}
    for branch in command.arguments:
        if branch not in occasion.branches:
            raise _RefusedError("unknown-branch", branch)
        if branch not in picks or picks[branch].problem:
            picks[branch] = Pick(branch, occasion.speaker.login)
    return _with(outcome, picks=tuple(picks.values())[:MOST_PICKS])


_HANDLERS: dict[str, Callable[[Outcome, Command, Occasion], Outcome]] = {
    "lgtm": _lgtm,
    "approve": _approve,
    "hold": _hold,
    "assign": _assign,
    "cc": _cc,
    "label": _label,
    "retest": _retest,
    "release-note-none": _release_note_none,
    "cherry-pick": _cherry_pick,
}


def _vote(command: Command, occasion: Occasion) -> Vote:
    # "/lgtm once the tests pass" is a condition, not a vote.
    _require(not command.arguments, "takes-no-argument")
    if occasion.content is None:
        raise _RefusedError("unordered")
    return Vote(occasion.speaker.login, occasion.source, occasion.content)


def _people(command: Command, speaker: Speaker, *, teams: bool) -> dict[str, bool]:
    logins = command.arguments or (speaker.login,)
    _require(logins == (speaker.login,) or speaker.is_author or speaker.is_member, "not-involved")
    for login in logins:
        if not (_PERSON.fullmatch(login) or (teams and _TEAM.fullmatch(login))):
            raise _RefusedError("bad-login", login)
    return dict.fromkeys(logins, not command.undo)


def _without(votes: tuple[Vote, ...], login: str) -> tuple[Vote, ...]:
    return tuple(vote for vote in votes if vote.login != login)[-MOST_VOTES:]


def _require(condition: bool, reason: str) -> None:
    if not condition:
        raise _RefusedError(reason)


def _with(outcome: Outcome, **fields: object) -> Outcome:
    return replace(outcome, record=outcome.record._replace(**fields))  # type: ignore[arg-type]
