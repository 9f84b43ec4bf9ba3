"""Finds a repository's Bazel, and builds and tests with it."""

import os
import shutil
import tempfile
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypedDict, Unpack

from kubewright.bazel.events import read_events
from kubewright.bazel.process import Ending, run_process
from kubewright.bazel.results import Outcome, Result
from kubewright.repo.config import FILE_NAME
from kubewright.repo.errors import UserError
from kubewright.repo.settings.bazel import BazelSettings

# From https://bazel.build/run/scripts#exit-codes. 4 says that everything was built and nothing was a test.
_OUTCOMES = {0: Outcome.PASSED, 1: Outcome.FAILED, 3: Outcome.FAILED, 4: Outcome.PASSED}
_SHUTDOWN_SECONDS = 120


class Supervision(TypedDict, total=False):
    """Where a command's output goes and when it is ended, as `run_process` takes them."""

    log: str | None
    timeout: float | None
    cancel: threading.Event | None


class Bazel:
    """The Bazel of one work tree. Raises UserError if there is none to start.

    Bazel sees `environment` alone, or by default our own.
    """

    def __init__(self, directory: str, settings: BazelSettings, environment: Mapping[str, str] | None = None) -> None:
        self._directory = directory
        self._environment = environment
        self._flags = settings.flags
        self._start = [*find_command(directory, settings, environment), *settings.startup_flags]

    def build(self, labels: Iterable[str], flags: Sequence[str] = (), **supervision: Unpack[Supervision]) -> Result:
        """Build labels or target patterns. Bazel stops at the first failure unless `flags` has `--keep_going`."""
        return self._run_with_events("build", labels, flags, supervision)

    def test(self, labels: Iterable[str], flags: Sequence[str] = (), **supervision: Unpack[Supervision]) -> Result:
        """Build labels or target patterns, and run the tests among them."""
        return self._run_with_events("test", labels, flags, supervision)

    def shutdown(self) -> None:
        """Stop the work tree's server, if it has one. Call this before deleting the work tree."""
        self._call(["shutdown"], {"log": os.devnull, "timeout": _SHUTDOWN_SECONDS})

    def run(
        self, verb: str, labels: Iterable[str], flags: Sequence[str] = (), **supervision: Unpack[Supervision]
    ) -> Result:
        """Like `build` or `test`, with no result for each target. That leaves the build events to the user's flags."""
        patterns = "".join(f"{label}\n" for label in labels)
        if not patterns:
            return Result(Outcome.PASSED)
        with tempfile.NamedTemporaryFile(prefix="kubewright-patterns-") as file:
            file.write(os.fsencode(patterns))
            file.flush()
            ending = self._call([verb, *self._flags, *flags, f"--target_pattern_file={file.name}"], supervision)
        return Result(_outcome(ending), ending.exit_code)

    def _run_with_events(
        self, verb: str, labels: Iterable[str], flags: Sequence[str], supervision: Supervision
    ) -> Result:
        with tempfile.TemporaryDirectory(prefix="kubewright-bazel-") as scratch:
            events = f"{scratch}/events.json"
            own = [f"--build_event_json_file={events}", "--nobuild_event_json_file_path_conversion"]
            result = self.run(verb, labels, [*flags, *own], **supervision)
            if not os.path.exists(events):
                return result
            with open(events, encoding="utf-8", errors="surrogateescape") as lines:
                return replace(result, targets=read_events(lines))

    def _call(self, arguments: Sequence[str], supervision: Supervision) -> Ending:
        return run_process([*self._start, *arguments], self._directory, environment=self._environment, **supervision)


def find_command(directory: str, settings: BazelSettings, environment: Mapping[str, str] | None = None) -> list[str]:
    """The words that start Bazel in a work tree."""
    path = os.get_exec_path(environment)
    if settings.command:
        name, *arguments = settings.command
        program = shutil.which(os.path.join(directory, name) if "/" in name else name, path=os.pathsep.join(path))
        if not program:
            raise UserError(f'{FILE_NAME}: bazel.command starts with "{name}", which is missing or not executable')
        return [os.path.abspath(program), *arguments]
    for folder in path:
        for name in ("bazelisk", "bazel"):
            if program := shutil.which(name, path=folder):
                return [os.path.abspath(program)]
    raise UserError(
        f"kubewright: there is no bazelisk or bazel on PATH; install one, or set bazel.command in {FILE_NAME}"
    )


def _outcome(ending: Ending) -> Outcome:
    if ending.cancelled:
        return Outcome.CANCELLED
    if ending.timed_out:
        return Outcome.TIMED_OUT
    return _OUTCOMES.get(ending.exit_code, Outcome.BROKEN)
