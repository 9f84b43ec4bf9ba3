"""Decides what one change says for the release notes, from its description and its labels."""

import re
from collections.abc import Iterable
from enum import Enum
from typing import Any, NamedTuple

from kubewright.notes.block import Answer, Link, Reading, joined, prose_lines, read_description
from kubewright.notes.history import Change

_COMMAND = re.compile(r"/(remove-)?(kind|sig|area)[ \t]+(.+)", re.IGNORECASE)
_LABEL_NAME = re.compile(r"[\w./-]+")
_URGENT_LABELS = frozenset(("release-note-action-required", "release-note-breaking-change"))


class Status(Enum):
    """What became of a change. Each has exactly one."""

    NOTED = "noted"
    NONE = "none"
    UNANSWERED = "unanswered"
    UNREAD = "unread"
    REVERTED = "reverted"
    REPEATED = "repeated"
    HIDDEN = "hidden"


class Entry(NamedTuple):
    change: Change
    status: Status
    reason: str
    """Why it has that status, as a clause."""
    notes: tuple[str, ...] = ()
    action_required: bool = False
    docs: tuple[Link, ...] = ()
    labels: tuple[str, ...] = ()
    """With those that the description's commands ask for."""
    by_title: bool = False
    """Whether its title stands in for a note."""
    mapped: bool = False
    data: dict[str, Any] | None = None
    """The `datafields` of its map files."""
    parent: Change | None = None
    """For a cherry-pick, the pull request that it has its note from. It gets an entry for each."""

    @property
    def credited(self) -> Change:
        """The change that it is listed under."""
        return self.parent or self.change

    @property
    def is_silent(self) -> bool:
        """Whether its own text neither gives a note nor declines to."""
        return self.by_title or self.status in (Status.UNANSWERED, Status.UNREAD)

    def labelled(self, group: str) -> list[str]:
        """The names in one group of labels, such as "bug" for the label "kind/bug"."""
        prefix = f"{group}/"
        return sorted({label[len(prefix) :] for label in self.labels if label.startswith(prefix)})


def by_change(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """The entries of each change that landed in the range, by its key."""
    grouped: dict[str, list[Entry]] = {}
    for entry in entries:
        grouped.setdefault(entry.change.key, []).append(entry)
    return grouped


def read_change(change: Change) -> Entry:
    """A change on its own, before cherry-picks, reverts and map files are taken into account."""
    text, where = change.description, "its description"
    reading = read_description(text)
    if reading.answer is Answer.UNANSWERED:
        text, reading, where = _from_commits(change) or (text, reading, where)
    labels = change.labels or ()
    urgent = reading.action_required or not _URGENT_LABELS.isdisjoint(labels)
    if "release-note-none" in labels and not urgent:
        return Entry(change, Status.NONE, "it has the label release-note-none")
    if reading.answer is Answer.NOTE:
        reason = f"{where} has a release note"
        return Entry(change, Status.NOTED, reason, reading.notes, urgent, reading.docs, labels_of(change, text))
    if urgent or (reading.answer is Answer.UNANSWERED and "release-note" in labels):
        reason = "its labels call for a note and it has none, so its title stands in"
        labels = labels_of(change, text)
        return Entry(change, Status.NOTED, reason, (change.title,), urgent, reading.docs, labels, by_title=True)
    if reading.answer is Answer.NONE:
        return Entry(change, Status.NONE, f"{where} says NONE")
    if change.described or reading.line:
        return Entry(change, Status.UNANSWERED, reading.problem)
    return Entry(change, Status.UNREAD, "its description is not in git, and was not read from GitHub")


def labels_of(change: Change, text: str) -> tuple[str, ...]:
    """Labels are the later word, so commands count only for a group in which the change has no label."""
    labels = change.labels or ()
    groups = {label.partition("/")[0] for label in labels}
    return (*labels, *(label for label in commanded_labels(text) if label.partition("/")[0] not in groups))


def commanded_labels(text: str) -> list[str]:
    """The labels that the `/kind`, `/sig` and `/area` lines of a description ask for."""
    lowered = text.lower()
    if "/kind" not in lowered and "/sig" not in lowered and "/area" not in lowered:
        return []
    labels: dict[str, bool] = {}
    for line in prose_lines(text):
        if command := _COMMAND.fullmatch(line.strip().lower()):
            labels |= {f"{command[2]}/{name}": not command[1] for name in _LABEL_NAME.findall(command[3])}
    return [label for label, wanted in labels.items() if wanted]


def _from_commits(change: Change) -> tuple[str, Reading, str] | None:
    """A pull request that does not answer may be made of commits that do."""
    noted = []
    for member in change.members:
        if "```" in member.message and (reading := read_description(member.message)).answer is Answer.NOTE:
            noted.append((member.message, reading))
    if not noted:
        return None
    text = "\n".join(line for each in (change.description, *(each for each, _ in noted)) for line in prose_lines(each))
    return text, joined([reading for _, reading in noted]), "one of its commits"
