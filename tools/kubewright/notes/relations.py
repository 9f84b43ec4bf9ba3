"""Settles what changes mean for each other: reverts cancel, cherry-picks inherit, and no note is listed twice."""

import re
from collections.abc import Sequence

from kubewright.notes.entry import Entry, Status, labels_of, read_change
from kubewright.notes.history import SHORTEST_ID, Change
from kubewright.notes.lookup import InRange, Lookup, is_covered
from kubewright.notes.references import References, picked, reverted
from kubewright.notes.sources import Source

_MAX_DEPTH = 5
_ANNOUNCED = re.compile(r"Reverted (?:#\d+|[0-9a-f]{10}): (.+)", re.DOTALL)


def settle(changes: Sequence[Change], source: Source, url: str | None) -> list[Entry]:
    """The entries of the changes in a range, in the same order. `url` is the repository's page, if it has one."""
    entries = [read_change(change) for change in changes]
    reverts = {index: undone for index, change in enumerate(changes) if (undone := reverted(change, url))}
    found = InRange(changes, {commit[:SHORTEST_ID] for undone in reverts.values() for commit in undone.commits})
    picks = {index: parents for index, change in enumerate(changes) if (parents := picked(change, url))}
    targets = {index: found.undone_by(index, undone) for index, undone in reverts.items()}
    released = {
        index: undone for index, undone in reverts.items() if entries[index].is_silent and not found.has(undone)
    }
    heirs = {index: parents for index, parents in picks.items() if entries[index].is_silent}
    copies = {index: parents for index, parents in picks.items() if entries[index].notes and parents.numbers}
    others = Lookup(found, source, url, (heirs | copies).values(), released=False)
    earlier = Lookup(found, source, url, released.values(), released=True)
    for index, undone in released.items():
        entries[index] = _announce_revert(entries[index], undone, earlier, others, _MAX_DEPTH)
    for index, parents in copies.items():
        entries[index] = _credit_author(entries[index], others.find(parents))
    _cancel(entries, targets, found)
    for index in reversed(heirs):
        if entries[index].status is not Status.REVERTED:
            entries[index : index + 1] = _inherit(entries[index], heirs[index], others, _MAX_DEPTH)
    _drop_repeats(entries, {changes[index].commit: parents for index, parents in picks.items()})
    return entries


def _inherit(entry: Entry, parents: References, others: Lookup, depth: int) -> list[Entry]:
    """An entry for each parent that has a note, and the pick's own if there is none or a parent cannot be read."""
    found = others.find(parents)
    read = [each for change in found if change for each in _read_with_parents(change, others, depth - 1)]
    taken = [_take_note(entry, parent) for parent in read if parent.status is Status.NOTED]
    is_missing = None in found and parents.numbers and parents.certain
    if is_missing or any(parent.status is Status.UNREAD for parent in read):
        listed = ", ".join(f"#{number}" for number in parents.numbers) or parents.commits[0][:10]
        reason = f"it is a cherry-pick of {listed}, which could not all be read; fetch their branch or set GITHUB_TOKEN"
        return [Entry(entry.change, Status.UNREAD, reason), *taken]
    if read and entry.status is Status.UNANSWERED and all(parent.status is Status.NONE for parent in read):
        names = ", ".join(parent.change.name for parent in read)
        return [entry._replace(status=Status.NONE, reason=f"it is a cherry-pick of {names}, which said NONE")]
    return taken or [entry]


def _take_note(pick: Entry, parent: Entry) -> Entry:
    return parent._replace(
        change=pick.change,
        parent=parent.credited if parent.credited.number else None,
        reason=f"it is a cherry-pick, and takes the note of {parent.credited.name}",
        action_required=pick.action_required or parent.action_required,
        labels=(*labels_of(pick.change, pick.change.description), *parent.labels),
    )


def _credit_author(pick: Entry, parents: list[Change | None]) -> Entry:
    """A pick that repeats its parent's note is often a bot's, or the release manager's."""
    logins = {parent.login if parent else "" for parent in parents}
    return pick._replace(change=pick.change._replace(login=logins.pop())) if len(logins) == 1 and all(logins) else pick


def _read_with_parents(change: Change, others: Lookup, depth: int) -> list[Entry]:
    entry = read_change(change)
    if depth and entry.is_silent and (parents := picked(change, others.url)):
        return _inherit(entry, parents, others, depth)
    if depth and entry.is_silent and (undone := reverted(change, others.url)):
        return [_announce_revert(entry, undone, others, others, depth)]
    return [entry]


def _announce_revert(entry: Entry, undone: References, earlier: Lookup, others: Lookup, depth: int) -> Entry:
    """Users were told of the change in an earlier release, so they are told that it is gone."""
    found = filter(None, earlier.find(undone))
    whole = [each for each in found if each.number in undone.numbers or is_covered(each, undone.commits)]
    read = [each for change in whole for each in _read_with_parents(change, others, depth - 1)]
    if not (noted := [original for original in read if original.status is Status.NOTED]):
        return entry
    notes = [_opposite(note, original.credited) for original in noted for note in original.notes]
    return entry._replace(
        status=Status.NOTED,
        reason=f"it reverts {noted[0].change.name}, whose note was in an earlier release",
        notes=tuple(dict.fromkeys(notes)),
        labels=labels_of(entry.change, entry.change.description),
        by_title=False,
    )


def _opposite(note: str, original: Change) -> str:
    """Reverting a revert brings the first note back."""
    announced = _ANNOUNCED.fullmatch(note)
    return announced[1] if announced else f"Reverted {original.name}: {note}"


def _cancel(entries: list[Entry], targets: dict[int, list[int]], found: InRange) -> None:
    """Goes newest first, so that a revert which is itself reverted leaves its target standing."""
    for index in reversed(targets):
        revert = entries[index]
        standing = [target for target in targets[index] if entries[target].status is not Status.REVERTED]
        if revert.status is Status.REVERTED or not standing:
            continue
        restored = [entries[original] for target in standing for original in targets.get(target, ())]
        for target in standing:
            entries[target] = _undo(entries[target], revert, found.redone(target, index, entries))
        if revert.status is Status.NOTED and restored and not any(original.notes for original in restored):
            continue  # It brings a change back, and has the only note that the change ever got.
        reason = f"it reverts {', '.join(entries[target].change.name for target in standing)} within this range"
        entries[index] = revert._replace(status=Status.REVERTED, reason=reason)


def _undo(entry: Entry, revert: Entry, again: list[Entry]) -> Entry:
    """A change that is landed again is news again, and its second pull request seldom repeats the note."""
    if entry.status is Status.NOTED and again and not any(each.notes for each in again):
        return entry._replace(reason=f"{revert.change.name} reverts it, but {again[0].change.name} lands it again")
    return entry._replace(status=Status.REVERTED, reason=f"{revert.change.name} reverts it within this range")


def _drop_repeats(entries: list[Entry], picks: dict[str, References]) -> None:
    """Two pull requests may say the same and both be news; a copy of a commit or a pick of a listed change is not."""
    listed: dict[str, Entry] = {}
    noted = [index for index, entry in enumerate(entries) if entry.status is Status.NOTED]
    for index in sorted(noted, key=lambda index: entries[index].change.commit in picks):
        entry = entries[index]
        parents = picks.get(entry.change.commit)
        fresh = tuple(note for note in entry.notes if not _repeats(entry, listed.get(note), parents))
        if not fresh:
            reason = f"its note is already listed for {listed[entry.notes[0]].change.name}"
            entries[index] = entry._replace(status=Status.REPEATED, reason=reason)
        elif fresh != entry.notes:
            entries[index] = entry._replace(notes=fresh)
        listed |= dict.fromkeys(fresh, entry)


def _repeats(entry: Entry, other: Entry | None, parents: References | None) -> bool:
    if other is None or entry.action_required > other.action_required:
        return False
    own, number = entry.credited.number, other.credited.number
    return not own or not number or own == number or (parents is not None and number in parents.numbers)
