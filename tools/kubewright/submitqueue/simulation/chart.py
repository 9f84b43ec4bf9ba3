"""Draws a simulation's scores as an SVG bar chart, with a panel for each kind of CI."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from kubewright.repo.templates import environment
from kubewright.submitqueue.simulation.contest import Score
from kubewright.submitqueue.simulation.workload import Ci


def draw(scores: Mapping[Ci, Sequence[Score]], caption: str, *, latency: bool) -> str:
    """The minutes to merge if `latency`, or else the throughput."""
    panels = []
    for ci, results in scores.items():
        clusters = [
            (workers, [score.minutes_to_merge if latency else score.merged_per_hour for score in cluster])
            for workers, cluster in groupby(results, lambda score: score.workers)
        ]
        highest = max(value for _, values in clusters for value in values)
        panels.append({"title": ci.description, "clusters": clusters, "highest": highest or 1})
    template = environment("submitqueue/simulation/templates").get_template("chart.svg.j2")
    return template.render(
        title="Minutes to merge (lower is better)" if latency else "Changes merged an hour (higher is better)",
        caption=caption,
        queues=list(dict.fromkeys(score.queue for results in scores.values() for score in results)),
        panels=panels,
    )
