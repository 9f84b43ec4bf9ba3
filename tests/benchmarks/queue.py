"""Holds the submit queue's planner to its targets in simulation, and times each of its commands."""

import argparse
import random
import sys
import tempfile
import time
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from kubewright.repo.workspace import Workspace
from kubewright.submitqueue.board import Board
from kubewright.submitqueue.branches import MOST_BRANCHES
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
PARTS = ("targets", "few", "many", "squash", "stacked", "simulate", "real", "replay")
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


def simulation(repository):
    print("Changes merged an hour, with a backlog of 100. The rivals are models, and rerun no single targets.\n")
    throughput(Workload(ci, workers) for ci in Ci for workers in (1, 4, 16))
    for title, table in (
        ("Minutes to merge under light load", light_load),
        ("One run in ten flaky, 4 workers", flakiness),
        ("Planning for 1,000 waiting changes", planning),
    ):
        print(f"\n{title}\n")
        table()
    if repository:
        past = replay(Workspace(str(repository)), 200, 20)
        print(f"\nChanges merged an hour, replaying {len(past.footprints)} commits of {repository}\n")
        workload = Workload(groups=past.groups, footprints=past.footprints)
        throughput((replace(workload, workers=workers) for workers in (1, 4, 16)), targets=False)


def timed(title, repo, *arguments, runs=""):
    command = [sys.executable, "-m", "kubewright", "queue", *map(str, arguments)]
    environment = {"KUBEWRIGHT_CACHE_DIR": str(repo.root.with_name("cache"))}
    cost = time_once(Contender(command, repo.root, env=environment, statuses=(0, 1)))
    return [
        title,
        str(len(runs.read_text())) if runs else "",
        f"{cost.cpu:.2f}",
        f"{cost.wall:.1f}",
        f"{cost.megabytes:.0f}",
    ]


def new_repository(directory, source):
    """With a branch main that is checked out: of one file, or of the HEAD of `source`."""
    repo = Scratch(Path(directory, "repo"), git=not source)
    if source:
        repo.git("clone", "--quiet", "--shared", "--no-checkout", str(source), ".")
        repo.git("checkout", "--quiet", "-B", "main")
    else:
        make_branches(repo, {"main": {"README": ""}}, parent=None)
        repo.git("reset", "--hard")
    return repo


def run_branches(title, count, *options, broken=(), stacked=False, bazel=False, source=None):
    """Rows for `queue run` with an instant test and one worker, and for `queue status` after it."""
    with tempfile.TemporaryDirectory() as directory:
        repo, runs = new_repository(directory, source), Path(directory, "runs")
        folders = repo.git("ls-tree", "-r", "-d", "--name-only", "main").splitlines() or [f"d{n}" for n in range(50)]
        places = {
            n: f"bad-{n}" if n in broken else f"{folders[n * 97 % len(folders)]}/new-{n}.go" for n in range(count)
        }
        branches = {f"b{n}": {path: ""} for n, path in places.items()}
        if stacked:
            for below, name in pairwise(["main", *branches]):
                make_branches(repo, {name: branches[name]}, f"refs/heads/{below}^0")
        else:
            make_branches(repo, branches)
        test = ("--test", f"echo >> {runs}; ! ls bad-*")
        if bazel:
            # Bazel's own time is left out, so this is the cost of the checkouts and of the build graph.
            repo.write({"kubewright.toml": f'[bazel]\ncommand = ["sh", "-c", "test $0 != test || echo >> {runs}"]\n'})
            test = ()
        title = f"{count:,} {title}, {len(broken)} broken"
        run = timed(f"`run`: {title}", repo, "run", "--base", "main", *test, *options, *branches, runs=runs)
        assert repo.git("rev-list", "--first-parent", "--count", "main", "^b0~") == str(count - len(broken))
        return [run, timed("`status`, with all of that history", repo, "status", "--history", count)]


def simulate(size, repository):
    with tempfile.TemporaryDirectory() as directory:
        repo = new_repository(directory, repository)
        if repository:
            return [timed(f"`simulate --history {200 * size}`", repo, "simulate", "--history", 200 * size)]
        sizes = (("--changes", 600 * size), ("--backlog", min(100 * size, 1000)))
        return [timed(f"`simulate {option} {value}`", repo, "simulate", option, value) for option, value in sizes]


def commands(size, repository, only):
    many = min(500 * size, MOST_BRANCHES)
    one_in_100 = range(7, many, 100)
    parts = {
        "few": lambda: run_branches("branches", 32 * size, broken=range(7, 32 * size, 16)),
        "many": lambda: run_branches("branches", many, broken=one_in_100),
        "squash": lambda: run_branches("squashed branches", 50 * size, "--method=squash", broken=one_in_100[:1]),
        "stacked": lambda: run_branches("branches in one stack", 50 * size, stacked=True),
        "simulate": lambda: simulate(size, None),
    }
    if repository:
        parts["real"] = lambda: [
            *run_branches(f"branches of {repository.name}", 32 * size, broken=(7, 23), source=repository),
            *run_branches("branches, by its build graph", 32 * size, bazel=True, source=repository),
        ]
        parts["replay"] = lambda: simulate(size, repository)
    rows = [row for name, part in parts.items() if name in only for row in part()]
    print_table(["Command", "Test runs", "CPU (s)", "Wall (s)", "Peak (MB)"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", nargs="?", type=Path, help="a Bazel workspace to queue on and to replay as well")
    parser.add_argument("--size", type=int, default=1, help="how many times the usual input the commands get")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    repository = arguments.repository and arguments.repository.resolve()
    if "targets" in arguments.only:
        simulation(repository)
        print()
    commands(arguments.size, repository, arguments.only)


if __name__ == "__main__":
    main()
