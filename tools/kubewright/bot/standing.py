"""Decides where a pull request stands: who has approved what, its labels, and what keeps it out of the queue."""

import re
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from kubewright.bot import labels
from kubewright.bot.record import Content, Record
from kubewright.forge.github.conversations import PullRequest
from kubewright.notes.block import Answer, Reading, read_description
from kubewright.owners import approval
from kubewright.owners.approval import Area
from kubewright.owners.names import ALIASES
from kubewright.owners.resolver import Owners
from kubewright.repo.config import FILE_NAME
from kubewright.repo.settings.bot import BotSettings

GUARDED = (".github/workflows", ".github/actions", FILE_NAME)

_WORK_IN_PROGRESS = re.compile(r"\W?wip\b", re.IGNORECASE)


class Diff(NamedTuple):
    """What git says of a pull request against one commit of its base."""

    content: Content
    base_commit: str
    paths: tuple[str, ...]
    """Both names of a rename are here."""
    conflicts: tuple[str, ...] = ()
    broken_owners: tuple[str, ...] = ()
    """A message for each OWNERS file that it would leave unreadable."""
    broken_settings: str = ""
    landed_as: str = ""
    """The commit by which a queue has already landed it."""
    commits: tuple[str, ...] = ()
    """Its own, newest first, up to a limit."""


class Blocker(NamedTuple):
    kind: str
    """A key of the table in templates/blockers.md.j2."""
    details: tuple[str, ...] = ()


@dataclass(frozen=True)
class Standing:
    blockers: tuple[Blocker, ...]
    labels: frozenset[str]
    """Those of `labels.DERIVED` that it should have."""
    note: Reading
    approvers: tuple[str, ...]
    unapproved: tuple[Area, ...]
    priority: int


def decide(
    pull: PullRequest,
    record: Record,
    diff: Diff,
    unchanged: Mapping[str, Set[str]],
    owners: Owners,
    settings: BotSettings,
    *,
    author_counts: bool = True,
) -> Standing:
    """`unchanged` gives, for each person who has approved, the paths that are still as they approved them."""
    author_counts &= settings.self_approval and not record.self_approval_withdrawn
    areas = _areas(diff.paths, unchanged, {pull.author} if author_counts else set(), owners, settings)
    root = owners.of("").approvers
    by_root = {login for login in unchanged if login in root}
    unguarded = [
        path for path in diff.paths if is_guarded(path, settings) and not any(path in unchanged[r] for r in by_root)
    ]
    unapproved = tuple(area for area in areas if area.missing)
    note = read_description(pull.body)
    conditions = {
        labels.LGTM: bool(record.lgtms),
        labels.APPROVED: bool(areas) and not unapproved and not unguarded,
        labels.NEEDS_REBASE: bool(diff.conflicts),
        labels.WORK_IN_PROGRESS: pull.draft or bool(_WORK_IN_PROGRESS.match(pull.title)),
        labels.INVALID_OWNERS: bool(diff.broken_owners),
        _note_label(note, record): True,
    }
    derived = frozenset(label for label, holds in conditions.items() if holds)
    if not settings.require_release_note:
        derived -= {labels.NOTE_NEEDED}
    blockers = [
        *_content_blockers(diff, derived, note),
        *([] if record.lgtms else [Blocker("lgtm")]),
        *([Blocker("approval")] if unapproved else []),
        *([Blocker("root-approval", tuple(unguarded))] if unguarded else []),
        *_label_blockers(pull.labels - labels.DERIVED, record, settings),
        *([Blocker("ejected")] if record.ejection else []),
    ]
    approvers = sorted({login for area in areas for login in area.approved_by} | by_root)
    ranks = [rank for rank, label in enumerate(reversed(settings.priority_labels), 1) if label in pull.labels]
    return Standing(tuple(blockers), derived, note, tuple(approvers), unapproved, max(ranks, default=0))


def is_guarded(path: str, settings: BotSettings) -> bool:
    """Whether a path decides what CI runs or what the bot demands. So does a link in place of its directory."""
    guarded = (entry.strip("/") for entry in (*GUARDED, *settings.guarded_paths))
    return any(f"{path}/".startswith(f"{entry}/") or entry.startswith(f"{path}/") for entry in guarded)


def _areas(
    paths: tuple[str, ...], unchanged: Mapping[str, Set[str]], author: Set[str], owners: Owners, settings: BotSettings
) -> list[Area]:
    by_approvals: dict[frozenset[str], list[str]] = {}
    for path in paths:
        sensitive = path == ALIASES or owners.may_name_owners(path) or is_guarded(path, settings)
        lasting = settings.sticky_approval and not sensitive
        logins = frozenset(login for login in unchanged if lasting or path in unchanged[login])
        by_approvals.setdefault(logins.union(author), []).append(path)
    return sorted(
        area for logins, group in by_approvals.items() for area in approval.decide(group, logins, owners).areas
    )


def _note_label(note: Reading, record: Record) -> str:
    if note.answer is Answer.NOTE:
        return labels.NOTE_ACTION if note.action_required else labels.NOTE
    return labels.NOTE_NONE if note.answer is Answer.NONE or record.no_note else labels.NOTE_NEEDED


def _content_blockers(diff: Diff, derived: Set[str], note: Reading) -> Iterator[Blocker]:
    if not diff.paths:
        yield Blocker("empty" if diff.content.fork else "unrelated")
    if labels.WORK_IN_PROGRESS in derived:
        yield Blocker("work-in-progress")
    if diff.conflicts:
        yield Blocker("conflict", diff.conflicts)
    if diff.broken_owners or diff.broken_settings:
        yield Blocker("broken-files", tuple(filter(None, (*diff.broken_owners, diff.broken_settings))))
    if labels.NOTE_NEEDED in derived:
        yield Blocker("release-note", (note.problem,))


def _label_blockers(present: Set[str], record: Record, settings: BotSettings) -> Iterator[Blocker]:
    if labels.HOLD in present:
        yield Blocker("hold", tuple(filter(None, record.held_by)))
    patterns = [pattern.lower() for pattern in ("do-not-merge*", *settings.blocking_labels)]
    if blocking := [name for name in present - {labels.HOLD} if any(fnmatchcase(name.lower(), p) for p in patterns)]:
        yield Blocker("blocking-labels", tuple(sorted(blocking)))
    lowered = {name.lower() for name in present} | labels.DERIVED
    if missing := [name for name in settings.required_labels if name.lower() not in lowered]:
        yield Blocker("missing-labels", tuple(missing))
