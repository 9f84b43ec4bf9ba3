"""`kubewright queue simulate`: compares the planner with models of other queues, to size a CI."""

import argparse
import os
import sys
from collections.abc import Sequence
from dataclasses import asdict, replace

from kubewright.cli.output import print_json
from kubewright.repo.errors import UserError
from kubewright.repo.workspace import Workspace
from kubewright.repo.writes import write_file
from kubewright.submitqueue.simulation.contest import Score, contest
from kubewright.submitqueue.simulation.workload import Ci, Workload

_DISCLAIMER = "The other queues are models, each at its best settings. They rerun no single targets."


def run(arguments: argparse.Namespace) -> int:
    if arguments.chart and not os.access(os.path.dirname(arguments.chart) or ".", os.W_OK):
        raise UserError(f"{arguments.chart}: its directory is missing or read-only; choose another place for the chart")
    workload = _workload(arguments)
    seeds = range(arguments.seed, arguments.seed + arguments.seeds)
    scores: dict[Ci, list[Score]] = {}
    for ci in dict.fromkeys(map(Ci, arguments.ci)):
        cells = (replace(workload, ci=ci, workers=workers) for workers in sorted(set(arguments.workers)))
        scores[ci] = [score for cell in cells for score in contest(cell, arguments.changes, seeds)]
        if arguments.format == "text":
            _print_table(ci, scores[ci])
    if arguments.format == "json":
        print_json({ci: list(map(asdict, results)) for ci, results in scores.items()})
    else:
        print(f"{_caption(workload)}\n{_DISCLAIMER}")
    if arguments.chart:
        from kubewright.submitqueue.simulation.chart import draw

        write_file(arguments.chart, draw(scores, _caption(workload), latency=bool(workload.per_hour)).encode())
    return 0


def _workload(arguments: argparse.Namespace) -> Workload:
    fields = ("suite_minutes", "setup_minutes", "bad", "flaky", "backlog", "per_hour")
    groups = tuple(f"group {number:02}" for number in range(arguments.groups))
    workload = Workload(groups=groups, **{field: getattr(arguments, field) for field in fields})
    if not arguments.history:
        return workload
    from kubewright.submitqueue.simulation.history import replay

    past = replay(Workspace.find(), arguments.history, arguments.groups)
    mean = sum(map(len, past.footprints)) / len(past.footprints)
    source = "today's build graph" if past.from_graph else "changed directories alone, which flatters lanes and caches"
    print(
        f"Replaying {len(past.footprints)} commits, which landed at {past.per_hour:.2g} an hour. "
        f"They affect {mean:.1f} of {len(past.groups)} groups on average, going by {source}.",
        file=sys.stderr,
    )
    return replace(workload, groups=past.groups, footprints=past.footprints)


def _caption(workload: Workload) -> str:
    load = f"{workload.per_hour:g} changes an hour" if workload.per_hour else f"a backlog of {workload.backlog}"
    return (
        f"Simulated: {len(workload.groups)} test groups in {workload.suite_minutes:g} minutes, "
        f"{workload.setup_minutes:g} of set-up; {load}; {workload.bad:.0%} bad; {workload.flaky:.0%} of runs flaky."
    )


def _print_table(ci: Ci, scores: Sequence[Score]) -> None:
    row = "{:>7}  {:<17}  {:>11}  {:>12}  {:>16}  {:>19}  {:>5}"
    print(ci.description)
    print(
        row.format("workers", "queue", "merged/hour", "min to merge", "worker-min/merge", "good ejected/1,000", "noise")
    )
    for score in scores:
        figures = (
            score.merged_per_hour,
            score.minutes_to_merge,
            score.worker_minutes_per_merge,
            score.wrongly_ejected_per_1000,
        )
        noise = "" if score.noise is None else f"{score.noise:.0%}"
        print(row.format(score.workers, score.queue, *(f"{figure:.1f}" for figure in figures), noise))
    print(flush=True)
