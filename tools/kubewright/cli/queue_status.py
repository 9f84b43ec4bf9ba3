"""`kubewright queue status`: prints what the journals hold."""

import argparse
import os
import time
from collections.abc import Iterator

import msgspec

from kubewright.cli.bot import default_state
from kubewright.cli.output import print_json
from kubewright.cli.queue_progress import describe_run, duration
from kubewright.forge.github.site import web_url
from kubewright.repo.errors import UserError
from kubewright.repo.workspace import Workspace
from kubewright.submitqueue.journal import queues_directory
from kubewright.submitqueue.snapshot import Snapshot, find_queues, read_snapshot


def run(arguments: argparse.Namespace) -> int:
    if arguments.state and not os.path.isdir(arguments.state):
        raise UserError(f"{arguments.state}: there is no such directory")
    directories = [queue for place in _places(arguments.state) for queue in find_queues(place)]
    snapshots = [read_snapshot(directory, arguments.history) for directory in directories]
    snapshots = [snapshot for snapshot in snapshots if snapshot.base and arguments.base in (None, snapshot.base)]
    if arguments.format == "json":
        print_json(msgspec.to_builtins(snapshots, order="deterministic"))
    elif snapshots:
        print("\n\n".join("\n".join(_lines(snapshot, time.time())) for snapshot in snapshots))
    else:
        print(f"no queue has run here{f' on {arguments.base}' if arguments.base else ''}")
    return 0


def _places(state: str | None) -> list[str]:
    """Where queues keep their journals: `queue run` in the repository, and the bot in the cache."""
    if state:
        return [state]
    workspace = Workspace.find()
    url = web_url(workspace)
    return [str(queues_directory(workspace.git)), *([default_state(url).directory] if url else [])]


def _lines(snapshot: Snapshot, now: float) -> Iterator[str]:
    totals = f"{snapshot.total_merged} merged, {snapshot.total_rejected} rejected, {snapshot.total_runs} test runs"
    yield f"{snapshot.base}: {len(snapshot.waiting)} waiting; so far {totals}"
    if snapshot.paused:
        yield f"Paused for {duration(now - snapshot.paused.since)}: {snapshot.paused.reason}"
    sections = {
        "Running": [f"{describe_run(run, snapshot.base)} ({duration(now - run.started)})" for run in snapshot.running],
        "Waiting": [
            f"{place.position}. {place.change.name}: {place.standing} ({duration(now - place.since)})"
            for place in snapshot.waiting
        ],
        "Settled": [
            f"{verdict.change.name}: {'merged' if verdict.merged else 'rejected'} {duration(now - verdict.at)} ago"
            + (f": {verdict.reason}" if verdict.reason else "")
            for verdict in snapshot.history
        ],
        "Flaky": [f"{flaky.target}: {flaky.count} seen; last log {flaky.log}" for flaky in snapshot.flaky],
    }
    for heading, rows in sections.items():
        if rows:
            yield heading
            yield from (f"  {row}" for row in rows)
