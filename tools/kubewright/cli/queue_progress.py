"""Shows a queue at work on standard error: a line for each event and, on a terminal, a live list of the runs."""

import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from kubewright.submitqueue.board import WHOLE, Purpose
from kubewright.submitqueue.records import Run, Step, describe

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

_VERBS = {
    Purpose.GATE: "testing",
    Purpose.SCREEN: "screening",
    Purpose.PROBE: "probing",
    Purpose.JUDGE: "confirming",
    Purpose.CONTROL: "checking",
}


class Progress:
    def __init__(self, base: str) -> None:
        self._base = base
        self._told: set[str] = set()
        self._step: Step | None = None
        self._live: Live | None = None
        self.runs = 0
        self.flaky: dict[str, str] = {}
        """The log of each flaky target."""

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.live import Live

            self._live = Live(console=Console(stderr=True), get_renderable=self._board, transient=True)
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    def show(self, step: Step) -> None:
        self._step = step
        self.runs += len(step.started)
        self.flaky |= {failure.target: failure.log for failure in step.flakes}
        for run in step.finished:
            result = "cancelled" if not run.outcome else "passed" if run.outcome.passed else describe(run.outcome)
            self._say(f"{describe_run(run, self._base)}: {result}", "dim")
        if landed := [verdict.change.name for verdict in step.merged if verdict.change.name not in self._told]:
            self._say(f"landed {some(landed)}", "green")
        for verdict in step.rejected:
            if verdict.change.name not in self._told:
                self._say(f"blamed {verdict.change.name}", "red")
        self._told = {verdict.change.name for verdict in (*step.merged, *step.rejected)}
        if not self._live:
            for run in step.started:
                self._say(f"{describe_run(run, self._base)} ...", "")

    def _say(self, line: str, style: str) -> None:
        if self._live:
            self._live.console.print(line, style=style, markup=False, highlight=False, emoji=False, soft_wrap=True)
        else:
            print(line, file=sys.stderr)

    def _board(self) -> "RenderableType":
        from rich.console import Group
        from rich.text import Text

        if not (step := self._step):
            return Text("merging the candidates")
        counts = f"{len(step.merged)} merged, {len(step.rejected)} rejected, {len(step.waiting)} waiting"
        rows = [f"{duration(time.time() - run.started):>8}  {describe_run(run, self._base)}" for run in step.running]
        lines = (Text(row, no_wrap=True, overflow="ellipsis") for row in rows)
        return Group(Text(f"{self._base}: {counts}", style="bold"), *lines)


def describe_run(run: Run, base: str) -> str:
    targets = "" if WHOLE in run.request.targets else f" on {some(sorted(run.request.targets), 2)}"
    return f"{_VERBS[run.purpose]} {some(run.request.changes) or base}{targets}"


def some(names: Sequence[str], limit: int = 4) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")


def duration(seconds: float) -> str:
    minutes, seconds = divmod(max(int(seconds), 0), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h {minutes:02}m" if hours else f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s"
