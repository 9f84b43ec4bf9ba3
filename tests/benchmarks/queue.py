"""Holds the submit queue's planner to its targets in simulation, and times planning and the engine.

Usage: python -m tests.benchmarks.queue [REPOSITORY]; with a repository, its history is replayed as well.
"""

import random
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from kubewright.repo.workspace import Workspace
from kubewright.submitqueue.board import Board
from kubewright.submitqueue.planner import plan
from kubewright.submitqueue.policy import Policy
from kubewright.submitqueue.simulation.contest import OURS, contest, measure
from kubewright.submitqueue.simulation.history import replay
from kubewright.submitqueue.simulation.ours import Kubewright
from kubewright.submitqueue.simulation.rivals import RIVALS
from kubewright.submitqueue.simulation.workload import Ci, Workload
from tests.benchmarks.timing import Contender, print_table, time_once
from tests.support.queue import make_branches
from tests.support.scratch import Scratch

# None of these seeds was used to tune the planner.
SEEDS, CHANGES = range(1001, 1013), 1000
TOLERANCE = 1.05
COLUMNS = ["CI", "Workers", *RIVALS, OURS, "Noise"]


def met(holds):
    return "met" if holds else "MISSED"


def row(workload, scores, figures):
    noise = f"{max(score.noise for score in scores):.1%}"
    return [workload.ci.description, str(workload.workers), *(f"{figure:.1f}" for figure in figures), noise]


def throughput_target(workload, rates):
    tide, bors, *_, ours = rates
    best = max(rates[:-1])
    if workload.ci is Ci.SUITE and workload.workers in (1, 4):
        return f"3x the best: {met(ours * TOLERANCE >= 3 * best)}"
    if workload.ci is Ci.CACHE and workload.workers in (4, 16):
        return f"3x Tide and bors, and the best: {met(ours * TOLERANCE >= max(3 * tide, 3 * bors, best))}"
    return ""


def throughput(workloads, targets=True):
    rows = []
    for workload in workloads:
        scores = contest(workload, CHANGES, SEEDS)
        rates = [score.merged_per_hour for score in scores]
        target = throughput_target(workload, rates) if targets else ""
        rows.append([*row(workload, scores, rates), f"{rates[-1] / max(rates[:-1]):.2f}x", target])
    print_table([*COLUMNS, "Against the best", "Target"], rows)


def light_load():
    """Arrivals at a rate that would keep a sixth of the workers busy with one run for each change."""
    rows = []
    for ci in Ci:
        for workers in (1, 4):
            workload = Workload(ci, workers, per_hour=workers * 10 / (6 if ci is Ci.CACHE else 32))
            scores = contest(workload, CHANGES, SEEDS[:4])
            minutes = [score.minutes_to_merge for score in scores]
            rows.append([*row(workload, scores, minutes), met(minutes[-1] <= TOLERANCE * min(minutes[:-1]))])
    print_table([*COLUMNS, "No worse than any"], rows)


def flakiness():
    rows = []
    for ci in Ci:
        ejected = measure(OURS, Kubewright, Workload(ci, 4, flaky=0.1), CHANGES, SEEDS).wrongly_ejected_per_1000
        rows.append([ci.description, f"{ejected:.2f}", met(ejected <= 1)])
    print_table(["CI", "Good changes ejected in 1,000", "At most 1"], rows)


def planning():
    rows = []
    for targets, each in ((20, 2), (2000, 50), (2000, 1000)):
        chance, board, policy = random.Random(1), Board(), Policy(16, reruns=True, selective=True)
        labels = [f"//package{number}:all" for number in range(targets)]
        for rank in range(1000):
            board.admit(frozenset(chance.sample(labels, each)), rank)
        slowest = 0.0
        for _ in range(30):
            started = time.process_time()
            move = plan(board, policy)
            slowest = max(slowest, time.process_time() - started)
            move.rearrange(board)
            board.land(move.land)
            for change in move.reject:
                board.reject(change)
            for trial in move.cancel:
                del board.trials[trial]
            for job in move.start:
                board.start(job)
            for trial in [trial for trial in board.trials.values() if trial.running and not move.is_verdict]:
                broken = {min(board.entries[change].targets) for change in trial.changes if change % 10 == 0}
                board.record(trial.id, trial.targets - broken, trial.targets & broken)
        rows.append([f"{targets:,}", f"{each:,}", f"{slowest * 1000:.0f}"])
    print_table(["Targets", "Targets a change", "Slowest of 30 plans (CPU ms)"], rows)


def real_git():
    rows = []
    for count, broken in ((32, {7, 23}), (500, {7, 123, 256, 400, 499})):
        with tempfile.TemporaryDirectory() as directory:
            repo = Scratch(Path(directory, "repo"))
            make_branches(repo, {"main": {"README": ""}}, parent=None)
            repo.git("reset", "--hard")
            branches = {f"b{n}": {f"{'bad' if n in broken else 'good'}-{n}": ""} for n in range(count)}
            make_branches(repo, branches)
            test = f"echo >> {directory}/runs; ! ls bad-*"
            command = [sys.executable, "-m", "kubewright", "queue", "run", "--base", "main", "--test", test, *branches]
            environment = {"KUBEWRIGHT_CACHE_DIR": f"{directory}/cache"}
            cost = time_once(Contender(command, repo.root, env=environment, statuses=(1,)))
            runs = len(Path(directory, "runs").read_text())
            rows.append([str(count), str(len(broken)), str(runs), f"{cost.cpu:.1f}", f"{cost.wall:.1f}"])
    print_table(["Branches", "Broken", "Test runs", "CPU (s)", "Wall (s)"], rows)


def main():
    print("Changes merged an hour, with a backlog of 100. The rivals are models, and rerun no single targets.\n")
    throughput(Workload(ci, workers) for ci in Ci for workers in (1, 4, 16))
    for title, table in (
        ("Minutes to merge under light load", light_load),
        ("One run in ten flaky, 4 workers", flakiness),
        ("Planning for 1,000 waiting changes", planning),
        ("`queue run` on real git, with an instant test and one worker", real_git),
    ):
        print(f"\n{title}\n")
        table()
    for path in sys.argv[1:]:
        past = replay(Workspace(path), 200, 20)
        print(f"\nChanges merged an hour, replaying {len(past.footprints)} commits of {path}\n")
        workload = Workload(groups=past.groups, footprints=past.footprints)
        throughput((replace(workload, workers=workers) for workers in (1, 4, 16)), targets=False)


if __name__ == "__main__":
    main()
