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

from kubewright.cli.output import print_json
from kubewright.cli.queue_progress import Progress
from kubewright.forge.branch import BaseBranch
from kubewright.forge.local import LocalBranch, RehearsedBranch
from kubewright.repo.config import FILE_NAME
from kubewright.repo.errors import UserError
from kubewright.repo.settings.bazel import BazelSettings
from kubewright.repo.settings.queue import QueueSettings
from kubewright.repo.workspace import BAZEL_ROOT_FILES, Workspace
from kubewright.submitqueue.branches import Branches
from kubewright.submitqueue.engine import Engine, QueueBusyError
from kubewright.submitqueue.journal import state_directory
from kubewright.submitqueue.records import Step
from kubewright.submitqueue.runners.local import LocalTests

_POLL_SECONDS = 0.02
_LOOK_SECONDS = 2


def run(arguments: argparse.Namespace) -> int:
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
    scratch = os.path.join(workspace.cache.make_directory(), "queue", os.path.basename(directory))
    tests = LocalTests(git, settings, workspace.config.get(BazelSettings), directory, scratch)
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
        _report(step, branches.names, progress, arguments)
        # The verdicts have been delivered. Naming a rejected branch again is a request to try it again.
        sys.stdout.flush()
        for verdict in (*step.merged, *step.rejected):
            engine.retry(verdict.change.name)
    return int(len(step.merged) < len(branches.names))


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
    while True:
        changes = branches.read()
        step = engine.step(changes, branches.is_current)
        progress.show(step)
        if not step.running and branches.read() == changes:
            return step
        handles, deadline = [run.handle or "" for run in step.running], time.monotonic() + _LOOK_SECONDS
        while handles and time.monotonic() < deadline and not any(map(engine.runner.poll, handles)):
            time.sleep(_POLL_SECONDS)


def _report(step: Step, names: list[str], progress: Progress, arguments: argparse.Namespace) -> None:
    waiting = [change.name for change in step.waiting]
    reasons = {verdict.change.name: verdict.reason for verdict in (*step.merged, *step.rejected)}
    merged = [verdict.change.name for verdict in step.merged]
    rejected = {name: reasons.get(name, "the branch was deleted") for name in names if name not in {*merged, *waiting}}
    if arguments.format == "json":
        report: dict[str, object] = {
            "merged": merged,
            "rejected": [{"change": name, "reason": reason} for name, reason in rejected.items()],
            "test_runs": progress.runs,
        }
        extras = {"flaky": sorted(progress.flaky), "waiting": waiting, "paused": step.paused and step.paused.reason}
        print_json(report | {key: value for key, value in extras.items() if value})
        return
    merge, reject = ("would merge", "would reject") if arguments.dry_run else ("merged", "rejected")
    for name in merged:
        print(f"{merge} {name}")
    for name, reason in rejected.items():
        print(f"{reject} {name}: {reason}")
    for target, log in sorted(progress.flaky.items()):
        print(f"flaky: {target} failed and then passed; see {log}")
    if step.paused and waiting:
        print(f"paused: {step.paused.reason}")
        print(f"still waiting: {', '.join(waiting)}; mend the base, or name the branch that does with --urgent")
    runs = f"{progress.runs} test run{'' if progress.runs == 1 else 's'}"
    rehearsal = "; a dry run, so nothing moved" if arguments.dry_run else ""
    print(f"{len(merged)} merged, {len(rejected)} rejected, {runs}{rehearsal}")
