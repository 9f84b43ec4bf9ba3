"""The process that watches one run, and leaves its outcome in the run's directory."""

import contextlib
import dataclasses
import json
import os
import signal
import threading
import time
from importlib import import_module
from typing import Any, NamedTuple

from kubewright.repo.errors import UserError
from kubewright.repo.writes import write_file
from kubewright.submitqueue.runner import Outcome, Request

ORDER, ALIVE, LOG, CANCEL, OUTCOME = "order.json", "alive", "log", "cancel", "outcome.json"
OUTPUTS_SUFFIX = ".outputs"
"""Of the file beside a work tree that says where Bazel keeps its outputs."""
_MAX_LOG_BYTES = 1 << 30


class Assignment(NamedTuple):
    """What the `perform` function of a runner's module is given."""

    request: Request
    tree: str
    directory: str
    """The run's own, for logs and reports."""
    cancel: threading.Event
    options: dict[str, Any]

    @property
    def log(self) -> str:
        return os.path.join(self.directory, LOG)

    @property
    def flooded(self) -> bool:
        return os.path.getsize(self.log) > _MAX_LOG_BYTES

    @property
    def timed_out(self) -> str:
        seconds = self.request.timeout
        return f"timed out after {seconds / 60:g} minutes" if seconds >= 120 else f"timed out after {seconds:.3g} s"


def main(directory: str) -> None:
    with open(os.path.join(directory, ORDER), encoding="ascii") as file:
        order = json.load(file)
    request = Request(**order["request"] | {"targets": frozenset(order["request"]["targets"])})
    assignment = Assignment(request, order["tree"], directory, threading.Event(), order["options"])
    signal.signal(signal.SIGTERM, lambda *_: assignment.cancel.set())
    threading.Thread(target=_watch, args=(assignment,), daemon=True).start()
    try:
        outcome: Outcome = import_module(order["module"]).perform(assignment)
    except UserError as error:
        outcome = Outcome(False, summary=str(error), log=assignment.log)
    with contextlib.suppress(FileNotFoundError):
        # A run that was told to stop, as at a shutdown, says nothing about the code.
        if not assignment.cancel.is_set():
            leave_outcome(directory, outcome)
        elif assignment.flooded:
            leave_outcome(directory, Outcome(False, summary="it printed more than 1 GiB", log=assignment.log))


def leave_outcome(directory: str, outcome: Outcome) -> None:
    write_file(os.path.join(directory, OUTCOME), json.dumps(dataclasses.asdict(outcome), default=sorted).encode())


def _watch(assignment: Assignment) -> None:
    with contextlib.suppress(FileNotFoundError):
        while not assignment.flooded and not os.path.exists(os.path.join(assignment.directory, CANCEL)):
            time.sleep(0.05)
    assignment.cancel.set()
