"""The queue's state together with the git repository it is about: who comes in, and how they leave."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from kubewright.repo.git import Git
from kubewright.submitqueue.ancestry import already_in
from kubewright.submitqueue.board import EVERYTHING
from kubewright.submitqueue.candidates import Candidates, ConflictError
from kubewright.submitqueue.journal import Journal
from kubewright.submitqueue.records import Change, Verdict, Waiting, describe, failures_of
from kubewright.submitqueue.runner import Affected

_SECONDS_PER_PRIORITY = 3600


class Ledger:
    def __init__(
        self, git: Git, journal: Journal, candidates: Candidates, affected: Affected | None, clock: Callable[[], float]
    ) -> None:
        self.git, self.journal, self.candidates, self.affected, self.clock = git, journal, candidates, affected, clock
        self.state = journal.load()

    def save(self) -> None:
        self.journal.save(self.state)

    def note(self, **fields: object) -> None:
        """Change fields of the header."""
        if any(getattr(self.state.header, name) != value for name, value in fields.items()):
            self.state.header = replace(self.state.header, **fields)  # type: ignore[arg-type]

    def changes(self, entries: Sequence[int]) -> list[Change]:
        return [self.state.waiting[entry].change for entry in entries]

    def follow(self, tip: str) -> None:
        """Take in a move of the base that the journal does not know of. It may be our own, cut short by a crash."""
        if tip == self.state.header.tip:
            return
        self.note(tip=tip, paused=None)
        self.state.board.reset()
        landed = already_in(self.git, tip, {waiting.change.head for waiting in self.state.waiting.values()})
        self.merge(
            {entry: landed[head] for entry, w in self.state.waiting.items() if (head := w.change.head) in landed}
        )

    def take(self, offered: Mapping[str, Change], *, edits_count: bool) -> None:
        """Make the waiting changes those that are offered. With `edits_count`, new wording makes a new change."""
        state = self.state
        for name, verdict in list(state.verdicts.items()):
            if name not in offered or offered[name].head != verdict.change.head:
                del state.verdicts[name]
        places = {}
        for entry, waiting in list(state.waiting.items()):
            old, new = waiting.change, offered.get(waiting.change.name)
            if not new or new.head != old.head:
                self.withdraw(entry)
            elif edits_count and (new.title, new.description) != (old.title, old.description):
                places[new.name] = waiting.since
                self.withdraw(entry)
            elif new != old:
                state.waiting[entry] = Waiting(new, waiting.since)
                state.board.amend(entry, rank=_rank(state.waiting[entry]), urgent=new.priority > 0)
        known = state.verdicts.keys() | {waiting.change.name for waiting in state.waiting.values()}
        arrivals = [change for name, change in offered.items() if name not in known]
        landed = already_in(self.git, state.header.tip, {change.head for change in arrivals})
        now = self.clock()
        for change in arrivals:
            waiting = Waiting(change, places.get(change.name) or change.ready_at or now)
            if change.head in landed:
                state.verdicts[change.name] = Verdict(change, True, waiting.since, now, landed[change.head])
            else:
                self._admit(waiting)

    def withdraw(self, entry: int) -> None:
        self.state.board.withdraw(entry)
        del self.state.waiting[entry]

    def merge(self, commits: Mapping[int, str]) -> None:
        """Record that the base holds these entries, by these commits."""
        batch = tuple(change.name for change in self.changes(list(commits)))
        self.state.board.land(commits)
        for entry, commit in commits.items():
            self._settle(self.state.waiting.pop(entry), merged=True, commit=commit, batch=batch)

    def convict(self, entry: int) -> None:
        """Reject a change that has failed its judgement."""
        suspicion = self.state.board.entries[entry].suspicion
        outcome = suspicion and self.state.runs[suspicion.judged].outcome
        assert outcome
        self.state.board.reject(entry)
        self._settle(self.state.waiting.pop(entry), reason=describe(outcome), failures=failures_of(outcome))

    def turn_away(self, entry: int, reason: str, conflicts: tuple[str, ...] = ()) -> None:
        """Reject a change for something other than its tests."""
        self.state.board.withdraw(entry)
        self._settle(self.state.waiting.pop(entry), reason=reason, conflicts=conflicts)

    def resolve(self, conflict: ConflictError, entries: Sequence[int]) -> None:
        """Reject a change that conflicts with the base. One that conflicts only with others waits to see them land."""
        position = self.changes(entries).index(conflict.change)
        try:
            self.candidates.merged_tree(self.state.header.tip, conflict.change)
        except ConflictError as with_base:
            self.turn_away(entries[position], self._explain(with_base), with_base.paths)
        else:
            self.state.board.amend(entries[position], after=frozenset(entries[:position]), batch=0)

    def _admit(self, waiting: Waiting) -> None:
        targets, tip = EVERYTHING, self.state.header.tip
        if self.affected:
            try:
                (commit,) = self.candidates.stack(tip, [[waiting.change]])
            except ConflictError as conflict:
                self._settle(waiting, reason=self._explain(conflict), conflicts=conflict.paths)
                return
            targets = self.affected(tip, commit, self.git.changed_between(tip, commit))
        self.state.waiting[self.state.board.admit(targets, _rank(waiting), waiting.change.priority > 0)] = waiting

    def _explain(self, conflict: ConflictError) -> str:
        base, paths = self.state.header.base, conflict.paths
        if not paths:
            return f"it shares no history with {base}; rebase it, or deepen the clone if that is shallow"
        more = f" and {len(paths) - 3} more" if len(paths) > 3 else ""
        return f"merge conflict with {base} in {', '.join(paths[:3])}{more}; rebase it"

    def _settle(self, waiting: Waiting, merged: bool = False, **details: object) -> None:
        verdict = Verdict(waiting.change, merged, waiting.since, self.clock(), **details)  # type: ignore[arg-type]
        self.state.verdicts[waiting.change.name] = verdict
        self.journal.add_verdict(verdict)
        header = self.state.header
        self.note(merged=header.merged + merged, rejected=header.rejected + (not merged))


def _rank(waiting: Waiting) -> float:
    return waiting.since - waiting.change.priority * _SECONDS_PER_PRIORITY
