"""kubewright verify."""

import argparse
import sys

from kubewright.cli.output import add_check_format, print_findings
from kubewright.index.tree import Index
from kubewright.repo.workspace import Workspace
from kubewright.repo.writes import unified_diff
from kubewright.verify.run import mend, repairs, verify

_MOST_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--fix", action="store_true", help="mend what can be mended, and report the rest")
    parser.add_argument("--dry-run", action="store_true", help="with --fix, print the changes as a patch instead")
    parser.add_argument("--since", metavar="REF", help="also check the release notes of the commits since REF")
    parser.add_argument(
        "--pre-push", action="store_true", help="check the commits that git names on a pre-push hook's standard input"
    )
    add_check_format(parser)


def run(arguments: argparse.Namespace) -> int:
    workspace = Workspace.find()
    if arguments.pre_push:
        from kubewright.verify.push import verify_push

        if status := print_findings(verify_push(workspace, sys.stdin), arguments.format):
            print("These are in the commits being pushed; commit what you mend, then push again", file=sys.stderr)
        return status
    index = Index(workspace)
    if arguments.fix and arguments.dry_run:
        print("".join(map(unified_diff, repairs(index))), end="")
        return 0
    if arguments.fix:
        # A mistyped revision is refused before anything is written.
        if arguments.since:
            workspace.git.commit(arguments.since)
        _print_changed(mend(index))
    return print_findings(verify(index, arguments.since), arguments.format)


def _print_changed(paths: list[str]) -> None:
    for path in paths[:_MOST_SHOWN]:
        print(f"wrote {path}", file=sys.stderr)
    if len(paths) > _MOST_SHOWN:
        print(f"and {len(paths) - _MOST_SHOWN} more", file=sys.stderr)
