"""Gives the free workers the runs that are most likely to be needed."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import accumulate, islice
from operator import mul, or_
from typing import NamedTuple

from kubewright.submitqueue.blame import Case, probes
from kubewright.submitqueue.board import EVERYTHING, WHOLE, Board, Entry, Job, Purpose, Suspicion
from kubewright.submitqueue.evidence import Evidence, positions
from kubewright.submitqueue.policy import Policy, batch_size
from kubewright.submitqueue.screening import Sieve

# A run that is less likely than this to be needed is not worth holding a worker for.
_UNLIKELY = 0.1
# Below this many targets, a run's set-up outweighs what splitting it saves, unless workers would otherwise idle.
_SHARD = 3
_PATIENCE = 12
_SCREENING = 0.6


class _Need(NamedTuple):
    chance: float
    target: str
    inputs: int


class _Proposal(NamedTuple):
    chance: float
    purpose: Purpose
    changes: int
    targets: frozenset[str]
    new_batches: int = 0
    """How many of the batches formed in this round it rests on."""


def can_wait(suspicion: Suspicion, board: Board, evidence: Evidence, policy: Policy) -> bool:
    """While the line is short, changes that are probably good go before a suspect, but only for so long."""
    return evidence.live.bit_count() <= policy.workers and board.serial - suspicion.since < _PATIENCE * policy.workers


class Scheduler:
    def __init__(self, board: Board, evidence: Evidence, cases: Sequence[Case], policy: Policy, free: int) -> None:
        self._board, self._evidence, self._cases, self._policy, self._free = board, evidence, cases, policy, free
        self._reds = {case.target: case.red for case in cases}
        self._survivals: dict[int, list[float]] = {}
        self._safety = [1 - self._risk(entry) for entry in evidence.entries]
        for case in cases:
            for position, odds in case.odds.items():
                self._safety[position] *= 1 - odds

    def choose(self) -> tuple[list[tuple[int, ...]], list[Job]]:
        """The batches to form and the jobs to start."""
        evidence = self._evidence
        proposals = [*self._hearings(), *self._probes()]
        batches: dict[int, int] = {}
        for position in positions(evidence.live):
            batch = evidence.entries[position].batch
            batches[batch] = batches.get(batch, 0) | 1 << position
        line, ahead = batches.pop(0, 0), 0
        for members in batches.values():
            proposals += self._gates(ahead, members)
            ahead |= members
        sieve = None if self._policy.reruns else Sieve(self._board, evidence, self._policy, line)
        formed = self._new_batches(proposals, ahead, line, sieve)
        groups = islice(sieve.groups(), self._free) if sieve else ()
        proposals += [_Proposal(_SCREENING, Purpose.SCREEN, group, EVERYTHING) for group in groups]
        proposals.sort(key=lambda proposal: -proposal.chance)
        chosen = [proposal for proposal in proposals[: self._free] if proposal.chance >= _UNLIKELY]
        if not chosen and self._free == self._policy.workers:
            chosen = proposals[:1]
        jobs = [Job(proposal.purpose, evidence.ids(proposal.changes), proposal.targets) for proposal in chosen]
        return formed[: max((proposal.new_batches for proposal in chosen), default=0)], jobs

    def _new_batches(
        self, proposals: list[_Proposal], ahead: int, line: int, sieve: Sieve | None
    ) -> list[tuple[int, ...]]:
        """Batches from the line for the workers that have nothing better to do. Adds their runs to the proposals."""
        formed: list[tuple[int, ...]] = []
        line, room = (sieve.ready if sieve else line), self._free
        if sieve and sieve.sifting:
            # One run lands any number of sifted changes, so the other workers go on sifting.
            room = int(not ahead or line.bit_count() >= self._policy.workers)
        while line and (free := min(room - len(formed), self._free - sum(each.chance > 0.5 for each in proposals))) > 0:
            risks = [1 - self._safety[position] for position in positions(line)]
            members = sum(1 << position for position in islice(positions(line), batch_size(risks, free, self._policy)))
            formed.append(self._evidence.ids(members))
            proposals += [gate._replace(new_batches=len(formed)) for gate in self._gates(ahead, members)]
            ahead, line = ahead | members, line & ~members
        return formed

    def _hearings(self) -> Iterator[_Proposal]:
        """A suspect is judged only after its target has passed again, so that an outage is not held against it."""
        evidence, controlled = self._evidence, set()
        on_trial = {trial.changes for trial in self._board.trials.values() if trial.running}
        for entry in evidence.entries:
            if not entry.suspicion:
                continue
            target = entry.suspicion.target
            urgency = 0.5 if can_wait(entry.suspicion, self._board, evidence, self._policy) else 1.0
            passes, targets = evidence.passes[target], frozenset({target})
            trusted = (
                0 in passes and max(passes.values()) > entry.suspicion.since and not evidence.base_failures(target)
            )
            if not trusted and 0 not in evidence.running[target] and target not in controlled:
                controlled.add(target)
                yield _Proposal(urgency, Purpose.CONTROL, 0, targets)
            if (entry.id,) in on_trial:
                continue
            if trusted:
                yield _Proposal(urgency, Purpose.JUDGE, evidence.bits[entry.id], targets)
            elif len(evidence.failures.get(target, {}).get(evidence.bits[entry.id], ())) == 1:
                yield _Proposal(_UNLIKELY, Purpose.PROBE, evidence.bits[entry.id], targets)

    def _probes(self) -> list[_Proposal]:
        """Cases that want the same tree share a run. One whose suspects include another's may have the same cause."""
        merged: dict[int, _Proposal] = {}
        taken: list[int] = []
        for case in self._cases[: 4 * self._policy.workers]:
            suspects = case.red & ~case.green
            weight = 0.4 if any(not narrower & ~suspects for narrower in taken) else 1.0
            taken.append(suspects)
            for chance, inputs in islice(probes(case, self._evidence), self._free):
                known = merged.get(inputs, _Proposal(0.0, Purpose.PROBE, inputs, frozenset()))
                merged[inputs] = known._replace(
                    chance=max(known.chance, chance * weight), targets=known.targets | {case.target}
                )
        return list(merged.values())

    def _gates(self, ahead: int, members: int) -> list[_Proposal]:
        """Runs for the targets of a batch that have no result yet with the inputs that they would land with."""
        evidence, tree = self._evidence, ahead | members
        untried: set[str] = set()
        targets: set[str] = set()
        doubts: set[str] = set()
        for position in positions(members):
            entry = evidence.entries[position]
            targets |= entry.targets
            untried |= entry.targets - entry.cleared
            doubts |= set() if WHOLE in entry.cleared else entry.doubts - entry.cleared
        if WHOLE in targets or not self._policy.selective:
            # A whole run waits until the targets that failed have passed by themselves, which costs far less.
            if doubts or any(not red & ~tree for red in self._reds.values()):
                return self._runs(Purpose.PROBE, doubts, ahead, members, doubts)
            targets = set(EVERYTHING) if WHOLE in targets else targets
        return self._runs(Purpose.GATE, targets, ahead, members, untried)

    def _runs(
        self, purpose: Purpose, targets: set[str], ahead: int, members: int, untried: set[str]
    ) -> list[_Proposal]:
        evidence, tree = self._evidence, ahead | members
        wanted = []
        for target in targets:
            lane = evidence.lane(target)
            inputs = tree & lane
            if inputs in evidence.passes[target] or inputs in evidence.running[target]:
                continue
            if self._reds.get(target, inputs + 1) > inputs:
                # A first failure is worth learning of. A repeat is only worth having if the whole batch survives.
                wanted.append(
                    _Need(self._survival(lane, ahead & lane if target in untried else inputs), target, inputs)
                )
        return [_merged(purpose, shard) for shard in self._shards(sorted(wanted, reverse=True), purpose)]

    def _shards(self, wanted: list[_Need], purpose: Purpose) -> list[list[_Need]]:
        if not wanted or (purpose is Purpose.GATE and not self._policy.selective):
            return [wanted] if wanted else []
        count = len(wanted)
        size = max(math.ceil(count / self._policy.workers), min(_SHARD, math.ceil(count / self._free)))
        return [wanted[start : start + size] for start in range(0, count, size)]

    def _survival(self, lane: int, prefix: int) -> float:
        """The chance that none of the first changes of a lane is taken out."""
        if not prefix:
            return 1.0
        if lane not in self._survivals:
            self._survivals[lane] = list(accumulate(map(self._safety.__getitem__, positions(lane)), mul))
        return self._survivals[lane][prefix.bit_count() - 1]

    def _risk(self, entry: Entry) -> float:
        if WHOLE in entry.cleared or not entry.targets:
            return 0.0
        return self._board.rates.failure * len(entry.targets - entry.cleared) / len(entry.targets)


def _merged(purpose: Purpose, needs: list[_Need]) -> _Proposal:
    """One run for several targets, on just the changes that affect them."""
    chance = sum(need.chance for need in needs) / len(needs)
    changes = reduce(or_, (need.inputs for need in needs))
    return _Proposal(chance, purpose, changes, frozenset(need.target for need in needs))
