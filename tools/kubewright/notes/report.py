"""Accounts for every change of a draft, and explains what became of one."""

from collections import Counter

from kubewright.notes.draft import Draft
from kubewright.notes.entry import Entry, Status, by_change
from kubewright.notes.history import SHORTEST_ID
from kubewright.notes.markdown import printable
from kubewright.repo.errors import UserError

_ALWAYS_SHOWN = (Status.NOTED, Status.NONE, Status.UNANSWERED, Status.REVERTED, Status.HIDDEN)
_MOST_NAMED = 10


def summary(draft: Draft) -> str:
    """The report for standard error. Its counts add up to the number of changes."""
    counts = Counter(entry.status for entry in draft.entries)
    shown = ", ".join(
        f"{counts[status]} {status.value}" for status in Status if counts[status] or status in _ALWAYS_SHOWN
    )
    lines = [f"{finding}\n{printable(finding.detail)}".rstrip() for finding in draft.warnings]
    lines.append(f"{_changes(len(draft.entries))} {_where(draft)}: {shown}")
    if not draft.asked_github:
        undescribed = sum(not entry.change.described for entry in draft.entries)
        unlabelled = sum(entry.change.labels is None for entry in draft.entries)
        lines.append(f"read from git alone: {undescribed} had no description and {unlabelled} had no labels to read")
    if counts[Status.UNREAD]:
        advice = "" if draft.asked_github else "; set GITHUB_TOKEN, without --offline, to read them from GitHub"
        lines.append(f"unread: {names(draft.having(Status.UNREAD))}{advice}")
    return "\n".join(lines)


def names(entries: list[Entry]) -> str:
    """The first few changes, by name."""
    listed = ", ".join(entry.change.name for entry in entries[:_MOST_NAMED])
    return listed + (f" and {len(entries) - _MOST_NAMED} more" if len(entries) > _MOST_NAMED else "")


def find_entries(draft: Draft, wanted: str) -> list[Entry]:
    """The entries that a number, a commit's id or a status names."""
    if wanted in [status.value for status in Status]:
        return draft.having(Status(wanted))
    name = f"#{wanted.removeprefix('#')}"
    found = [entry for entry in draft.entries if name in (entry.change.name, entry.credited.name)]
    if not found and len(wanted) >= SHORTEST_ID:
        found = [
            entry
            for entry in draft.entries
            if any(
                commit.startswith(wanted)
                for commit in (entry.change.commit, *(each.id for each in entry.change.members))
            )
        ]
    if not found:
        raise UserError(
            f"{wanted} is not among the changes {_where(draft)}; it landed outside this range, or not at all", status=1
        )
    return found


def explanation(entry: Entry) -> str:
    change = entry.change
    lines = [
        f"{change.name} is {entry.status.value}: {entry.reason}",
        f"  commit: {change.commit}",
        f"  title: {change.title}",
    ]
    lines += [f"  labels: {', '.join(labels)}" for labels in [entry.labels or change.labels] if labels]
    lines += ["  action required"] * entry.action_required
    lines += ["  note: " + note.replace("\n", "\n        ") for note in entry.notes]
    return printable("\n".join(lines))


def explanations_json(entries: list[Entry]) -> dict[str, dict[str, str]]:
    """Keyed as the notes are. The pick of several pull requests has the status of its first part, and every reason."""
    return {
        key: {"status": parts[0].status.value, "reason": "; ".join(part.reason for part in parts)}
        for key, parts in by_change(entries).items()
    }


def _where(draft: Draft) -> str:
    span = draft.range
    return f"in {span.start_name}..{span.end_name}" if span.start else f"up to {span.end_name}"


def _changes(count: int) -> str:
    return f"{count} change{'s' * (count != 1)}"
