"""Runs every queue on a workload, and averages over seeds."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from kubewright.submitqueue.simulation.ours import Kubewright
from kubewright.submitqueue.simulation.rivals import RIVALS, Maker
from kubewright.submitqueue.simulation.workload import Workload
from kubewright.submitqueue.simulation.world import World

OURS = "kubewright"
# Rivals are tuned on seeds that are never measured: all settings briefly, then the best few for longer.
_HEATS = ((-1, 200, 6), (-2, 600, 1))


@dataclass(frozen=True)
class Score:
    queue: str
    workers: int
    merged_per_hour: float
    minutes_to_merge: float
    wrongly_ejected_per_1000: float
    worker_minutes_per_merge: float
    noise: float | None
    """The standard error of the figure that matters for this load, as a share of it. None with one seed."""


def contest(workload: Workload, changes: int, seeds: Sequence[int]) -> list[Score]:
    """The rivals' scores, then ours."""
    makers = {name: _tuned(settings, workload) for name, settings in RIVALS.items()} | {OURS: Kubewright}
    return [measure(name, maker, workload, changes, seeds) for name, maker in makers.items()]


def measure(name: str, maker: Maker, workload: Workload, changes: int, seeds: Sequence[int]) -> Score:
    tallies = [World(workload, seed).play(maker, changes) for seed in seeds]
    merged = sum(tally.merged for tally in tallies)
    samples = [(tally.waited if workload.per_hour else tally.minutes) / max(tally.merged, 1) for tally in tallies]
    mean = statistics.fmean(samples)
    return Score(
        queue=name,
        workers=workload.workers,
        merged_per_hour=60 * merged / (sum(tally.minutes for tally in tallies) or 1),
        minutes_to_merge=sum(tally.waited for tally in tallies) / max(merged, 1),
        wrongly_ejected_per_1000=1000 * sum(tally.wrongly_ejected for tally in tallies) / max(merged, 1),
        worker_minutes_per_merge=sum(tally.busy for tally in tallies) / max(merged, 1),
        noise=statistics.stdev(samples) / math.sqrt(len(samples)) / mean if len(samples) > 1 and mean else None,
    )


def _tuned(settings: list[Maker], workload: Workload) -> Maker:
    def cost(maker: Maker, seed: int, changes: int) -> float:
        score = measure("", maker, workload, changes, [seed])
        return score.minutes_to_merge if workload.per_hour else -score.merged_per_hour

    for seed, changes, survivors in _HEATS:
        if len(settings) > survivors:
            settings = sorted(settings, key=lambda maker: cost(maker, seed, changes))[:survivors]
    return settings[0]
