"""Reads a queue's journal for people. It takes no lock, so it works beside a running queue."""

import contextlib
import glob
import os
from dataclasses import dataclass
from enum import StrEnum

from kubewright.submitqueue.evidence import line_up
from kubewright.submitqueue.journal import FILE_NAME, Journal, State
from kubewright.submitqueue.records import Change, FlakyTarget, Pause, Run, Verdict


class Standing(StrEnum):
    QUEUED = "queued"
    BATCHED = "in a batch"
    TESTING = "testing"
    SUSPECTED = "suspected"
    CONFLICTING = "waiting for a change that it clashes with"


@dataclass(frozen=True)
class Place:
    change: Change
    since: float
    position: int
    """Counted from 1."""
    standing: Standing


@dataclass(frozen=True)
class Snapshot:
    base: str = ""
    tip: str = ""
    paused: Pause | None = None
    waiting: tuple[Place, ...] = ()
    running: tuple[Run, ...] = ()
    history: tuple[Verdict, ...] = ()
    """Merges and rejections, newest first."""
    runs: tuple[Run, ...] = ()
    """Runs that have ended, newest first."""
    flaky: tuple[FlakyTarget, ...] = ()
    """Most often first."""
    total_merged: int = 0
    total_rejected: int = 0
    total_runs: int = 0


def find_queues(root: str) -> list[str]:
    """The state directories in a directory of queues, in a git directory, or in the parent of one."""
    patterns = (f"{above}*/{FILE_NAME}" for above in ("", "kubewright/queue/", "*/kubewright/queue/"))
    found = (name for pattern in patterns for name in glob.glob(pattern, root_dir=root, include_hidden=True))
    return sorted(os.path.dirname(os.path.join(root, name)) for name in found)


def read_snapshot(directory: str, history: int = 200) -> Snapshot:
    """The queue whose state is in a directory, with at most `history` verdicts and runs. Empty if it never ran."""
    if not os.path.exists(os.path.join(directory, FILE_NAME)):
        return Snapshot()
    with contextlib.closing(Journal(directory)) as journal:
        if not journal.version:
            return Snapshot()
        state, verdicts, runs = journal.load(), journal.verdicts(history), journal.runs(history)
    header = state.header
    return Snapshot(
        base=header.base,
        tip=header.tip,
        paused=header.paused,
        waiting=_places(state),
        running=tuple(run for run in state.runs.values() if run.finished is None),
        history=tuple(verdicts),
        runs=tuple(runs),
        flaky=tuple(sorted(state.flaky.values(), key=lambda flaky: (-flaky.count, flaky.target))),
        total_merged=header.merged,
        total_rejected=header.rejected,
        total_runs=header.runs,
    )


def _places(state: State) -> tuple[Place, ...]:
    tested = {change for trial in state.board.trials.values() if trial.running for change in trial.changes}
    places = []
    for position, entry in enumerate(line_up(state.board), 1):
        standings = {
            Standing.SUSPECTED: entry.suspicion,
            Standing.CONFLICTING: entry.after,
            Standing.TESTING: entry.id in tested,
            Standing.BATCHED: entry.batch,
        }
        standing = next((standing for standing, holds in standings.items() if holds), Standing.QUEUED)
        waiting = state.waiting[entry.id]
        places.append(Place(waiting.change, waiting.since, position, standing))
    return tuple(places)
