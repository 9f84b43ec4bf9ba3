"""`kubewright queue run`: steps the engine until every branch is settled."""

import argparse
import contextlib
import os
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial

from kubewright.cli.queue_progress import Progress
from kubewright.cli.queue_report import print_report, summarize
from kubewright.forge.branch import BaseBranch
from kubewright.forge.gitdir import GIT_LOCATIONS
from kubewright.forge.local import LocalBranch, RehearsedBranch
from kubewright.repo.config import FILE_NAME
from kubewright.repo.errors import UserError
from kubewright.repo.settings.bazel import BazelSettings
from kubewright.repo.settings.queue import QueueSettings
from kubewright.repo.workspace import BAZEL_ROOT_FILES, Workspace
from kubewright.submitqueue.branches import Branches
from kubewright.submitqueue.engine import Engine, QueueBusyError
from kubewright.submitqueue.journal import state_directory
from kubewright.submitqueue.records import Step, Verdict
from kubewright.submitqueue.runners.local import LocalTests
from kubewright.submitqueue.runners.storage import scratch_directory

_POLL_SECONDS = 0.02
_LOOK_SECONDS = 2


def run(arguments: argparse.Namespace) -> int:
    # Git sets these for hooks and aliases. The base may be checked out elsewhere, and would get the wrong index.
    for variable in GIT_LOCATIONS:
        os.environ.pop(variable, None)
    workspace = Workspace.find()
    git, settings = workspace.git, _settings(workspace, arguments)
    name = arguments.base.removeprefix("refs/heads/")
    directory = state_directory(git, name)
    branch = LocalBranch(git, name, directory)
    branches = Branches(git, branch, arguments.branches, arguments.urgent)
    if not settings.test and all(git.read(branch.tip(), marker) is None for marker in BAZEL_ROOT_FILES):
        raise UserError(f"{name} is not a Bazel workspace; give --test COMMAND, or set queue.test in {FILE_NAME}")
    if not arguments.dry_run:
        branch.require_clean_checkout()
    base: BaseBranch = RehearsedBranch(branch) if arguments.dry_run else branch
    tests = LocalTests(git, settings, workspace.config.get(BazelSettings), directory, scratch_directory(git, directory))
    with contextlib.ExitStack() as stack:
        journal = stack.enter_context(tempfile.TemporaryDirectory()) if arguments.dry_run else directory
        open_engine = partial(Engine, git, base, tests.runner, journal, settings, affected=tests.affected)
        try:
            engine = stack.enter_context(open_engine())
        except QueueBusyError as busy:
            print(f"{busy}; waiting for it", file=sys.stderr)
            engine = stack.enter_context(open_engine(wait=True))
        stack.enter_context(_runs_ended(engine, tests))
        with Progress(name) as progress:
            step = _settle(engine, branches, progress)
        report = summarize(step, branches, progress)
        print_report(report, arguments.format, arguments.dry_run)
        # The verdicts have been delivered. Naming a rejected branch again is a request to try it again.
        sys.stdout.flush()
        engine.retry(*(verdict.change.name for verdict in (*step.merged, *step.rejected)))
    return int(bool(report.rejected or report.waiting))


def _settings(workspace: Workspace, arguments: argparse.Namespace) -> QueueSettings:
    if arguments.test is not None and not arguments.test.strip():
        raise UserError("--test is empty; give the command that tests a candidate")
    given = {key: getattr(arguments, key) for key in ("test", "junit", "workers", "timeout_minutes", "method")}
    return workspace.config.get(QueueSettings)._replace(**{key: value for key, value in given.items() if value})


@contextlib.contextmanager
def _runs_ended(engine: Engine, tests: LocalTests) -> Iterator[None]:
    """Leave no process behind, however we end. Only after SIGKILL do runs go on, for the next command to collect."""
    stops = (signal.SIGTERM, signal.SIGHUP)
    heeded = [number for number in stops if signal.getsignal(number) == signal.SIG_DFL]
    for number in heeded:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in heeded:
            signal.signal(number, signal.SIG_DFL)
        engine.cancel_runs()
        tests.shut_down()


def _settle(engine: Engine, branches: Branches, progress: Progress) -> Step:
    engine.recheck()
    verdicts: tuple[Verdict, ...] = ()
    while True:
        changes = branches.read(verdicts)
        step = engine.step(changes, branches.is_current)
        progress.show(step)
        verdicts = (*step.merged, *step.rejected)
        if not step.running and branches.read(verdicts) == changes:
            return step
        handles, deadline = [run.handle or "" for run in step.running], time.monotonic() + _LOOK_SECONDS
        while handles and time.monotonic() < deadline and not any(map(engine.runner.poll, handles)):
            time.sleep(_POLL_SECONDS)
