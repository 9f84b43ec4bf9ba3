"""Tests a candidate with Bazel.

The queue's targets are whole packages, as `//pkg:all`. That takes in what macros declare, leaves out what is tagged
manual, and stays meaningful in a tree where a rule does not exist yet.
"""

import contextlib
import os
import re
import shutil
import subprocess
from urllib.parse import quote

from kubewright.bazel import results
from kubewright.bazel.client import Bazel, find_command
from kubewright.bazel.results import Status, TargetResult
from kubewright.repo.paths import BUILD_NAMES
from kubewright.repo.settings.bazel import BazelSettings
from kubewright.repo.writes import write_file
from kubewright.submitqueue.board import WHOLE
from kubewright.submitqueue.runner import Failure, Outcome
from kubewright.submitqueue.runners.supervisor import OUTPUTS_SUFFIX, Assignment

_MAX_LOGS = 50
# Bazel's status when a cache has dropped a file that it still counted on. The next command builds it again.
_EVICTED = 39
_INFO_SECONDS = 60


def package_of(label: str) -> str:
    """The queue's target for a label or a pattern."""
    package = label.partition(":")[0]
    return WHOLE if package.startswith("@") or package.endswith("...") else f"//{package.removeprefix('//')}:all"


def perform(assignment: Assignment) -> Outcome:
    request = assignment.request
    absent = {target for target in request.targets - {WHOLE} if not _exists(target, assignment.tree)}
    patterns = ["//..."] if WHOLE in request.targets else sorted(map(_pattern, request.targets - absent))
    # The base is run to see whether it passes now, and a cached pass would not tell.
    flags = ["--keep_going", *assignment.options["flags"], *([] if request.changes else ["--nocache_test_results"])]
    settings = BazelSettings(*map(tuple, assignment.options["settings"]))
    if not _names_disk_cache(assignment.tree, settings):
        flags += assignment.options["disk_cache"]
    bazel = Bazel(assignment.tree, settings)
    result = bazel.test(patterns, flags, log=assignment.log, timeout=request.timeout, cancel=assignment.cancel)
    if not assignment.cancel.is_set():
        _note_output_base(assignment.tree, settings)
    return _outcome(result, assignment, absent)


def _outcome(result: results.Result, assignment: Assignment, absent: set[str]) -> Outcome:
    flaky = _with_logs([target for target in result.targets.values() if target.status is Status.FLAKY], assignment)
    if result.passed:
        return Outcome(True, log=assignment.log, flaky=flaky)
    failures = _with_logs(result.failures, assignment)
    if result.outcome is results.Outcome.FAILED and not failures:
        # Bazel's events say nothing at all of a package whose BUILD file it cannot read.
        silent = sorted(assignment.request.targets - absent - {WHOLE, *map(package_of, result.targets)})
        failures = tuple(Failure(package, assignment.log) for package in silent)
        return Outcome(False, failures, "does not load", assignment.log, frozenset(absent), flaky)
    if result.outcome is not results.Outcome.FAILED:
        timed_out = result.outcome is results.Outcome.TIMED_OUT
        summary = assignment.timed_out if timed_out else f"Bazel ended with status {result.exit_code}"
        return Outcome(False, failures, summary, assignment.log, frozenset(absent), flaky, result.exit_code == _EVICTED)
    fine = {target.label for target in result.targets.values() if target.status in (Status.PASSED, Status.FLAKY)}
    passes = {*map(package_of, fine)} - {*map(package_of, result.targets.keys() - fine)}
    summary = {Status.TIMED_OUT: "timed out", Status.FAILED_TO_BUILD: "does not build"}.get(
        result.failures[0].status, ""
    )
    return Outcome(False, failures, summary, assignment.log, frozenset(passes | absent), flaky)


def _note_output_base(tree: str, settings: BazelSettings) -> None:
    """Bazel keeps it outside the tree, and it has to be deleted with the tree."""
    if not os.path.exists(note := f"{tree}{OUTPUTS_SUFFIX}"):
        command = [*find_command(tree, settings), *settings.startup_flags, "info", "output_base"]
        with contextlib.suppress(subprocess.SubprocessError):
            write_file(
                note, subprocess.run(command, cwd=tree, capture_output=True, check=True, timeout=_INFO_SECONDS).stdout
            )


def _names_disk_cache(tree: str, settings: BazelSettings) -> bool:
    """Whether the repository has a cache of its own, which is likely to be warm."""
    lines = [f"test {flag}" for flag in settings.flags]
    with contextlib.suppress(OSError), open(os.path.join(tree, ".bazelrc"), encoding="utf-8", errors="replace") as file:
        lines += file
    return any(re.match(r"\s*(common|build|test)\s[^#]*--disk_cache\b", line) for line in lines)


def _pattern(target: str) -> str:
    """Bazel takes `//pkg:all` for the rule named "all" if there is one, but `pkg:all` always for the wildcard."""
    return target if target.startswith(("//-", "//@")) else target.removeprefix("//")


def _exists(target: str, tree: str) -> bool:
    package = target.removeprefix("//").partition(":")[0]
    return any(os.path.isfile(os.path.join(tree, package, name)) for name in BUILD_NAMES)


def _with_logs(targets: list[TargetResult], assignment: Assignment) -> tuple[Failure, ...]:
    """Bazel's next command in this work tree replaces its logs, so they are copied."""
    failures = []
    for index, target in enumerate(targets):
        log = assignment.log
        if index < _MAX_LOGS and target.log and os.path.isfile(target.log):
            name = quote(target.label.rpartition(":")[2], safe="", errors="surrogateescape")[:100]
            log = shutil.copyfile(target.log, os.path.join(assignment.directory, f"{index + 1}-{name}.log"))
        name = target.label if target.label.startswith(("//", "@")) else f"//{target.label}"
        failures.append(Failure(name, log, package_of(target.label)))
    return tuple(failures)
