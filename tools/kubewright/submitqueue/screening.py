"""Sifts a long line when all that a run tells is whether it passed.

Runs that are stacked on each other all fail from the first bad change on, so most workers would learn nothing. Small
groups that are tested side by side on the base each teach something, and those that pass make a batch that is safe.
"""

from collections.abc import Iterator
from itertools import islice

from kubewright.submitqueue.board import WHOLE, Board, Purpose
from kubewright.submitqueue.evidence import Evidence, positions
from kubewright.submitqueue.policy import Policy, group_size


class Sieve:
    """Sorts the changes that are in no batch."""

    def __init__(self, board: Board, evidence: Evidence, policy: Policy, line: int) -> None:
        screens = (trial for trial in board.trials.values() if trial.running and trial.purpose is Purpose.SCREEN)
        busy = {change for trial in screens for change in trial.changes}
        self._size = group_size(board.rates)
        self._doubted: dict[int, list[int]] = {}
        self._unknown = self.ready = 0
        """`ready` may go into batches."""
        halving = {board.entries[change].red_group for change in busy}
        for position in positions(line):
            entry = evidence.entries[position]
            if entry.id in busy or (entry.red_group and entry.red_group in halving):
                continue
            if entry.red_group:
                self._doubted.setdefault(entry.red_group, []).append(1 << position)
            elif WHOLE in entry.cleared:
                self.ready |= 1 << position
            else:
                self._unknown |= 1 << position
        # Sifting costs each change one more run, which pays only if stacking would not get to the end of the line.
        self.sifting = policy.workers > 2 and line.bit_count() * board.rates.failure > 2
        if not self.sifting:
            self.ready, self._unknown = self.ready | self._unknown, 0

    def groups(self) -> Iterator[int]:
        """The sets to test next: half of each group that failed, then fresh groups."""
        for members in self._doubted.values():
            yield sum(members[: max(len(members) // 2, 1)])
        unknown = positions(self._unknown)
        while group := sum(1 << position for position in islice(unknown, self._size)):
            yield group
