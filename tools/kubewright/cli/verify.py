"""kubewright verify."""

import argparse
import sys

from kubewright.cli.output import add_check_format, print_findings
from kubewright.repo.workspace import Workspace
from kubewright.repo.writes import unified_diff
from kubewright.verify.run import repairs, verify


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--fix", action="store_true", help="mend what can be mended, and report the rest")
    parser.add_argument("--dry-run", action="store_true", help="with --fix, print the changes as a patch instead")
    parser.add_argument("--since", metavar="REF", help="also check the release notes of the commits since REF")
    parser.add_argument(
        "--pre-push", action="store_true", help="check the commits that git names on a pre-push hook's standard input"
    )
    add_check_format(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.pre_push:
        from kubewright.verify.push import verify_push

        return print_findings(verify_push(Workspace.find(), sys.stdin), arguments.format)
    if arguments.fix and arguments.dry_run:
        print("".join(map(unified_diff, repairs(Workspace.find()))), end="")
        return 0
    return print_findings(verify(Workspace.find(), arguments.fix, arguments.since), arguments.format)
