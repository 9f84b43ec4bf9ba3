"""`kubewright test`: verify, then build and test with Bazel what a change can reach."""

from __future__ import annotations

import argparse
import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING

from kubewright.cli.affected import affected_by, explain, listing_changes, require_bazel_root
from kubewright.cli.output import print_findings
from kubewright.repo.errors import UserError

if TYPE_CHECKING:
    from concurrent.futures import Future

    from kubewright.repo.workspace import Workspace

EVERYTHING = "//..."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--since", metavar="REF", help="take only what changed since HEAD parted from REF; default: every target"
    )
    parser.add_argument("--dry-run", action="store_true", help="verify, then list what Bazel would be given")
    parser.add_argument("flags", nargs="*", metavar="-- BAZEL_FLAG", help="flags for `bazel test`")


def run(arguments: argparse.Namespace) -> int:
    from kubewright.index.tree import Index
    from kubewright.repo.workspace import Workspace
    from kubewright.verify.run import verify

    if arguments.flags and not arguments.flags[0].startswith("-"):
        raise UserError(f'kubewright test: "{arguments.flags[0]}" is not a flag; choose targets with --since REF')
    workspace = Workspace.find()
    require_bazel_root(workspace)
    with nullcontext() if arguments.since is None else listing_changes(workspace, arguments.since) as changed:
        findings = verify(Index(workspace), arguments.since)
    if not all(finding.warning for finding in findings):
        print_findings(findings, "text")
        print("Bazel was not started; mend the findings first", file=sys.stderr)
        return 1
    for warning in findings:
        print(warning, file=sys.stderr)
    patterns, flags = _selection(workspace, changed)
    if not patterns:
        print(f"No target is affected since {arguments.since}", file=sys.stderr)
        return 0
    if arguments.dry_run:
        print(*patterns, sep="\n")
        return 0
    return _test(workspace, patterns, flags + arguments.flags)


def _selection(workspace: Workspace, changed: Future[list[str]] | None) -> tuple[list[str], list[str]]:
    """The target patterns for Bazel, and the flags that they need."""
    if changed is None:
        return [EVERYTHING], []
    answer = affected_by(workspace, changed)
    explain(answer)
    return ([EVERYTHING], []) if answer.everything else (answer.labels, answer.flags)


def _test(workspace: Workspace, patterns: list[str], flags: list[str]) -> int:
    from kubewright.bazel.client import Bazel
    from kubewright.bazel.results import Outcome
    from kubewright.repo.settings.bazel import BazelSettings

    sys.stdout.flush()
    result = Bazel(workspace.root, workspace.config.get(BazelSettings)).run("test", patterns, flags)
    if result.outcome not in (Outcome.PASSED, Outcome.FAILED):
        raise UserError(f"kubewright test: Bazel gave no verdict, and ended with status {result.exit_code}")
    return 0 if result.passed else 1
