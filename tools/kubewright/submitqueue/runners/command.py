"""Tests a candidate with a shell command, and learns from its JUnit reports which tests failed."""

import contextlib
import glob
import os

from kubewright.bazel.process import run_process
from kubewright.repo.errors import UserError
from kubewright.submitqueue.board import WHOLE
from kubewright.submitqueue.runner import Failure, Outcome
from kubewright.submitqueue.runners.supervisor import Assignment

TARGETS_VARIABLE = "KUBEWRIGHT_TARGETS"
_RUN_VARIABLE = "KUBEWRIGHT_RUN"
_GRACE_SECONDS = 5


def perform(assignment: Assignment) -> Outcome:
    request, report = assignment.request, os.path.join(assignment.directory, "junit.xml")
    rerun = request.targets - {WHOLE}
    environment = os.environ | {
        _RUN_VARIABLE: request.id,
        "KUBEWRIGHT_COMMIT": request.commit,
        "KUBEWRIGHT_JUNIT": report,
        TARGETS_VARIABLE: "\n".join(sorted(rerun)),
        "PWD": assignment.tree,
    }
    ending = run_process(
        ["/bin/sh", "-c", assignment.options["command"]],
        assignment.tree,
        environment=environment,
        log=assignment.log,
        timeout=request.timeout,
        cancel=assignment.cancel,
        grace=_GRACE_SECONDS,
    )
    if ending.timed_out or ending.cancelled:
        end_strays(request.id)
        return Outcome(False, summary=assignment.timed_out, log=assignment.log)
    if not ending.exit_code:
        return Outcome(True, log=assignment.log)
    failed = _failed_tests(assignment, report)
    summary = f"exit status {ending.exit_code}" if ending.exit_code > 0 else f"killed by signal {-ending.exit_code}"
    failures = tuple(Failure(name, assignment.log) for name in failed)
    # A test that the report does not fail may not exist in this tree. Only a whole run can land anything.
    return Outcome(False, failures, summary, assignment.log, passes=rerun - {*failed})


def _failed_tests(assignment: Assignment, report: str) -> list[str]:
    patterns = assignment.options["junit"]
    names = [name for pattern in patterns for name in glob.glob(pattern, root_dir=assignment.tree, recursive=True)]
    failed: list[str] = []
    for path in filter(os.path.isfile, [report, *(os.path.join(assignment.tree, name) for name in sorted(names))]):
        from kubewright.submitqueue.runners.junit import failed_tests

        try:
            failed += failed_tests(path)
        except UserError as error:
            with open(assignment.log, "a", encoding="utf-8", errors="surrogateescape") as log:
                print(f"kubewright: {error}", file=log)
    return list(dict.fromkeys(failed))


def end_strays(run: str) -> None:
    """Kill the run's descendants that have left its process group. They still carry its id."""
    import psutil

    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.pid != os.getpid() and process.environ().get(_RUN_VARIABLE) == run:
                process.kill()
