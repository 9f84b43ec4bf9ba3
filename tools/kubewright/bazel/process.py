"""Runs a program until it ends, runs out of time or is cancelled, and then leaves none of its children behind."""

import contextlib
import math
import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

_POLL_SECONDS = 0.05
_STANDARD_ERROR = 2


@dataclass(frozen=True)
class Ending:
    exit_code: int
    timed_out: bool = False
    cancelled: bool = False


def run_process(
    command: Sequence[str],
    directory: str,
    *,
    environment: Mapping[str, str] | None = None,
    log: str | None = None,
    timeout: float | None = None,
    cancel: threading.Event | None = None,
    grace: float = 20,
) -> Ending:
    """Run a program with its output appended to the file `log`, or else on our standard error.

    When `timeout` seconds pass, `cancel` is set or this thread is interrupted, the program and its children get
    SIGTERM, and SIGKILL if the program is still there after `grace` seconds.
    """
    # Left in our process group, a program that the user is watching also hears a hang-up or Ctrl-Z.
    apart = bool(log or timeout or cancel)
    with open(log, "ab") if log else contextlib.nullcontext(_STANDARD_ERROR) as output:
        process = subprocess.Popen(
            command,
            cwd=directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=apart,
        )
    deadline = time.monotonic() + (timeout or math.inf)
    timed_out = cancelled = False
    try:
        while not (timed_out or cancelled or _ends_within(process, _POLL_SECONDS)):
            timed_out, cancelled = time.monotonic() > deadline, cancel is not None and cancel.is_set()
    finally:
        _end(process, apart, grace)
    return Ending(process.returncode, timed_out, cancelled)


def _ends_within(process: subprocess.Popen[bytes], seconds: float) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _end(process: subprocess.Popen[bytes], whole_group: bool, grace: float) -> None:
    def send(number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if whole_group:
                os.killpg(process.pid, number)
            else:
                process.send_signal(number)

    try:
        send(signal.SIGTERM)
        _ends_within(process, grace)
    finally:
        send(signal.SIGKILL)
        process.wait()
