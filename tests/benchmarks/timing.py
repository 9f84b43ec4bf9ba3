"""Times whole processes, side by side, and prints the figures as a Markdown table."""

import os
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter


@dataclass(frozen=True)
class Cost:
    cpu: float
    """User and system seconds, children included."""
    wall: float
    megabytes: float


@dataclass(frozen=True)
class Contender:
    command: list[str]
    cwd: Path
    prepare: Callable[[], object] = lambda: None
    """Runs before each timing, off the clock."""
    env: dict[str, str] = field(default_factory=dict)
    statuses: tuple[int, ...] = (0,)


def time_once(contender: Contender) -> Cost:
    contender.prepare()
    with tempfile.TemporaryFile() as stderr:
        started = perf_counter()
        process = subprocess.Popen(
            contender.command,
            cwd=contender.cwd,
            env=os.environ | contender.env,
            stdout=subprocess.DEVNULL,
            stderr=stderr,
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in contender.statuses:
            stderr.seek(0)
            raise SystemExit(f"{contender.command} ended with {process.returncode}:\n{stderr.read().decode()}")
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)


def compare(*contenders: Contender, runs: int = 5) -> list[Cost]:
    """Each contender's median cost. They take turns, so a change in the machine's load falls on all alike."""
    rounds = [[time_once(contender) for contender in contenders] for _ in range(runs)]
    return [
        Cost(*(statistics.median(getattr(cost, part) for cost in costs) for part in ("cpu", "wall", "megabytes")))
        for costs in zip(*rounds, strict=True)
    ]


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |", flush=True)
