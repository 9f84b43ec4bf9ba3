"""Connects the real planner and board to the simulated world, as the engine connects them to git."""

from kubewright.submitqueue.board import EVERYTHING, WHOLE, Board, Job, Purpose
from kubewright.submitqueue.planner import Plan, plan
from kubewright.submitqueue.policy import Policy
from kubewright.submitqueue.simulation.workload import Ci, Submission
from kubewright.submitqueue.simulation.world import World


class Kubewright:
    def __init__(self, world: World) -> None:
        self._world, self._ci = world, world.workload.ci
        self._policy = Policy(world.workload.workers, reruns=self._ci is not Ci.STATUS, selective=self._ci is Ci.CACHE)
        self._has_graph = self._ci in (Ci.CACHE, Ci.SUITE)
        self._board = Board()
        self._changes: dict[int, Submission] = {}
        self._trials: dict[int, int] = {}
        """By the world's number for the run."""

    def arrive(self, change: Submission) -> None:
        self._changes[self._board.admit(change.groups if self._has_graph else EVERYTHING, self._world.now)] = change

    def finish(self, run: int, passed: frozenset[str], failed: frozenset[str]) -> None:
        trial = self._board.trials[self._trials.pop(run)]
        if WHOLE not in trial.targets:
            passed, failed = passed & trial.targets, failed & trial.targets
        elif failed:
            passed, failed = frozenset(), EVERYTHING | failed if self._policy.reruns else EVERYTHING
        else:
            passed = EVERYTHING
        self._board.record(trial.id, passed, failed)

    def act(self) -> None:
        while (move := plan(self._board, self._policy)).is_verdict:
            self._apply(move)
        self._apply(move)
        if move.red_base and not self._trials:
            self._start(Job(Purpose.CONTROL, (), self._board.trials[move.red_base].targets))

    def _apply(self, move: Plan) -> None:
        board, world = self._board, self._world
        move.rearrange(board)
        world.land(self._changes.pop(entry) for entry in move.land)
        board.land(move.land)
        for entry in move.reject:
            world.eject(self._changes.pop(entry))
            board.reject(entry)
        for run in [run for run, trial in self._trials.items() if trial in move.cancel]:
            world.cancel(run)
            del board.trials[self._trials.pop(run)]
        for job in move.start:
            self._start(job)

    def _start(self, job: Job) -> None:
        whole = WHOLE in job.targets or (job.purpose is Purpose.GATE and not self._policy.selective)
        run = self._world.start((self._changes[entry] for entry in job.changes), None if whole else job.targets)
        self._trials[run] = self._board.start(job)
