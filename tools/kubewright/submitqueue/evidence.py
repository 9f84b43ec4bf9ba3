"""Indexes a board by target, for one round of planning.

A set of changes is an integer with a bit for each, in the order in which they would land, so that the planner's many
subset tests are single operations. A target's *inputs* are the set of those changes in a tree that affect it. Its
*lane* is the inputs that it would have if everything in line landed.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from kubewright.submitqueue.board import WHOLE, Board, Entry, Purpose, Trial


def line_up(board: Board) -> list[Entry]:
    """The waiting changes in order: batches as they were formed, then the rest by rank."""
    return sorted(board.entries.values(), key=lambda entry: (not entry.batch, entry.batch, entry.rank, entry.id))


def positions(changes: int) -> Iterator[int]:
    while changes:
        lowest = changes & -changes
        yield lowest.bit_length() - 1
        changes ^= lowest


def up_to(changes: int, position: int) -> int:
    """Those of the changes that stand at or before a position."""
    return changes & ((2 << position) - 1)


def is_prefix(inputs: int, lane: int) -> bool:
    return inputs == lane & ((1 << inputs.bit_length()) - 1)


class Evidence:
    def __init__(self, board: Board, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self.bits = {entry.id: 1 << position for position, entry in enumerate(entries)}
        self.live = 0
        """The changes in line: neither suspected nor waiting out a conflict."""
        self.needs: dict[str, int] = {}
        """For each target, the changes that cannot land until it has passed."""
        for entry, bit in zip(entries, self.bits.values(), strict=True):
            if not entry.suspicion and not entry.after:
                self.live |= bit
            for target in entry.targets:
                self.needs[target] = self.needs.get(target, 0) | bit
        self._unsure = self.needs.get(WHOLE, 0)
        self.passes: dict[str, dict[int, int]] = defaultdict(dict)
        """For each target and inputs, the latest trial that passed."""
        self.failures: dict[str, dict[int, list[Trial]]] = defaultdict(dict)
        self.running: dict[str, dict[int, Trial]] = defaultdict(dict)
        self._index(board)

    def affecting(self, target: str) -> int:
        return -1 if target == WHOLE else self.needs.get(target, 0) | self._unsure

    def lane(self, target: str) -> int:
        return self.live & self.affecting(target)

    def set_of(self, changes: Sequence[int]) -> int:
        return sum(map(self.bits.__getitem__, changes))

    def ids(self, changes: int) -> tuple[int, ...]:
        return tuple(self.entries[position].id for position in positions(changes))

    def base_failures(self, target: str) -> list[Trial]:
        """The runs of the base alone that have failed since it last passed."""
        last_pass = self.passes[target].get(0, 0)
        failures = self.failures.get(target, {}).get(0, ())
        return [trial for trial in failures if trial.purpose is Purpose.CONTROL and trial.id > last_pass]

    def _index(self, board: Board) -> None:
        suspected = {entry.suspicion.target for entry in self.entries if entry.suspicion}
        whole_passes = []
        for trial in board.trials.values():
            changes = self.set_of(trial.changes)
            if trial.purpose is Purpose.SCREEN and not trial.passed:
                continue
            if trial.running:
                for target in trial.current(trial.targets):
                    self.running[target][changes & self.affecting(target)] = trial
                continue
            for target in trial.current(trial.passed):
                self.passes[target][changes & self.affecting(target)] = trial.id
                if target == WHOLE:
                    whole_passes.append((changes, trial.id))
            for target in trial.current(trial.failed) if trial.failed else ():
                self.failures[target].setdefault(changes & self.affecting(target), []).append(trial)
        for changes, number in whole_passes:
            for target in {*self.needs, *self.failures, *suspected}:
                inputs = changes & self.affecting(target)
                self.passes[target][inputs] = max(number, self.passes[target].get(inputs, 0))
