"""Decides the queue's next move. A pure function of the board: no clock, no git, no chance."""

from dataclasses import dataclass

from kubewright.submitqueue.blame import open_cases, suspicion_in
from kubewright.submitqueue.board import WHOLE, Board, Entry, Job, Purpose, Suspicion, Trial
from kubewright.submitqueue.evidence import Evidence, is_prefix, line_up
from kubewright.submitqueue.policy import Policy, attempts
from kubewright.submitqueue.schedule import Scheduler, can_wait


@dataclass(frozen=True)
class Plan:
    """One move. After a verdict, which is any of the first five fields, apply it and plan again."""

    land: tuple[int, ...] = ()
    reject: tuple[int, ...] = ()
    suspect: tuple[tuple[int, Suspicion], ...] = ()
    release: tuple[int, ...] = ()
    cancel: tuple[int, ...] = ()
    form: tuple[tuple[int, ...], ...] = ()
    start: tuple[Job, ...] = ()
    red_base: int = 0
    """The trial that showed the base itself to be failing, if it is."""

    @property
    def is_verdict(self) -> bool:
        return bool(self.land or self.reject or self.suspect or self.release or self.cancel)

    def rearrange(self, board: Board) -> None:
        """Apply the parts that touch nothing but the board."""
        board.release(self.release)
        for change, suspicion in self.suspect:
            board.suspect(change, suspicion)
        for batch in self.form:
            board.form(batch)


def plan(board: Board, policy: Policy) -> Plan:
    evidence = Evidence(board, _window(board, policy))
    limit = attempts(board.rates)
    red_base = _red_base(evidence, limit)
    if release := _narrow(evidence, bool(red_base)):
        return Plan(release=release, red_base=red_base)
    if guilty := tuple(entry.id for entry in evidence.entries if _is_guilty(entry, limit)):
        return Plan(reject=guilty)
    if proven := _proven(evidence):
        return Plan(land=evidence.ids(proven), red_base=red_base)
    cases = [] if red_base else open_cases(evidence, board.rates)
    if suspects := dict(filter(None, (suspicion_in(case, evidence) for case in reversed(cases)))):
        return Plan(suspect=tuple(suspects.items()))
    running = [trial for trial in board.trials.values() if trial.running]
    if cancel := tuple(trial.id for trial in running if not _is_useful(trial, board, evidence)):
        return Plan(cancel=cancel)
    if untested := _untested_tail(board, evidence):
        return Plan(release=untested)
    free = policy.workers - len(running)
    if free <= 0 and (hearing := _hearing_to_put_off(running, board, evidence, policy)):
        form, start = Scheduler(board, evidence, cases, policy, 1).choose()
        if start and start[0].purpose is Purpose.GATE and not free:
            return Plan(cancel=(hearing,), form=tuple(form), start=tuple(start))
    form, start = Scheduler(board, evidence, cases, policy, free).choose() if free > 0 else ([], [])
    return Plan(form=() if red_base else tuple(form), start=tuple(start), red_base=red_base)


def _untested_tail(board: Board, evidence: Evidence) -> tuple[int, ...]:
    """The last batch, if no run says anything about it any more. It can then be formed anew with later arrivals."""
    last = max((entry.batch for entry in evidence.entries), default=0)
    members = {entry.id for entry in evidence.entries if last and entry.batch == last}
    tested = any(not trial.void and not members.isdisjoint(trial.changes) for trial in board.trials.values())
    return () if tested else tuple(sorted(members))


def _hearing_to_put_off(running: list[Trial], board: Board, evidence: Evidence, policy: Policy) -> int:
    suspicions = [entry.suspicion for entry in evidence.entries if entry.suspicion]
    if suspicions and all(can_wait(suspicion, board, evidence, policy) for suspicion in suspicions):
        return max((trial.id for trial in running if trial.purpose in (Purpose.JUDGE, Purpose.CONTROL)), default=0)
    return 0


def _window(board: Board, policy: Policy) -> list[Entry]:
    """The changes that can matter now. Those far back in line cost nothing until they come near."""
    tried = {change for trial in board.trials.values() for change in trial.changes}
    window, room = [], max(2 * policy.max_batch, policy.workers)
    for entry in line_up(board):
        room -= not (entry.batch or entry.suspicion or entry.after)
        if room >= 0 or entry.id in tried or entry.suspicion or entry.solo or entry.urgent:
            window.append(entry)
    return window


def _red_base(evidence: Evidence, limit: int) -> int:
    runs = (evidence.base_failures(target) for target, failures in evidence.failures.items() if 0 in failures)
    return max((trials[-1].id for trials in runs if len(trials) >= limit), default=0)


def _narrow(evidence: Evidence, paused: bool) -> tuple[int, ...]:
    """Leave one change in line if one must go by itself. Returns those to take out of their batches first."""
    line = [entry for entry in evidence.entries if evidence.live & evidence.bits[entry.id]]
    if paused:
        failed = {inputs for failures in evidence.failures.values() for inputs in failures}
        alone = [entry for entry in line if entry.urgent and evidence.bits[entry.id] not in failed]
        release = [entry for entry in evidence.entries if entry.batch or entry.suspicion]
    elif alone := [entry for entry in line if entry.solo]:
        release = [entry for entry in line if entry.batch and entry is not alone[0]]
    else:
        return ()
    evidence.live = evidence.bits[alone[0].id] if alone else 0
    return tuple(entry.id for entry in release)


def _is_guilty(entry: Entry, limit: int) -> bool:
    return bool(entry.suspicion and entry.suspicion.judged and entry.suspicion.strikes >= limit)


def _proven(evidence: Evidence) -> int:
    """The most changes that can land: none overtakes another in a lane, and every target they need has passed."""
    proven, before = evidence.live, None
    while proven and proven != before:
        before = proven
        for target, needers in evidence.needs.items():
            if not proven & needers:
                continue
            lane, waiting = evidence.lane(target), evidence.live & needers
            best = lane & ((waiting & -waiting) - 1)
            for inputs in evidence.passes[target]:
                if inputs > best and not inputs & ~proven and is_prefix(inputs, lane):
                    best = inputs
            proven &= ~(lane & ~best)
    return proven


def _is_useful(trial: Trial, board: Board, evidence: Evidence) -> bool:
    """Whether a run can still tell something that is needed."""
    if trial.purpose is Purpose.SCREEN:
        return bool(trial.changes) and not evidence.set_of(trial.changes) & ~evidence.live
    if len(trial.changes) == 1 and (suspicion := board.entries[trial.changes[0]].suspicion):
        return suspicion.target in trial.targets and (trial.purpose is Purpose.JUDGE or not trial.void)
    if trial.purpose is Purpose.CONTROL:
        suspected = {entry.suspicion.target for entry in evidence.entries if entry.suspicion}
        return any(target in suspected or evidence.base_failures(target) for target in trial.current(trial.targets))
    changes = evidence.set_of(trial.changes)
    for target in trial.current(trial.targets):
        inputs, lane = changes & evidence.affecting(target), evidence.lane(target)
        if not inputs or inputs in evidence.passes[target] or not is_prefix(inputs, lane):
            continue
        # In one lane, a longer pass makes a run needless. With more, it may let part of a batch land early.
        if target != WHOLE or not any(inputs < other and is_prefix(other, lane) for other in evidence.passes[target]):
            return True
    return False
