"""`kubewright affected`: the Bazel targets that a change can reach."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from kubewright.cli.output import add_format, print_json
from kubewright.repo.paths import base

if TYPE_CHECKING:
    from concurrent.futures import Future

    from kubewright.index.affected import Affected
    from kubewright.repo.workspace import Workspace

_NOTES_SHOWN = 10
_OTHER_PROJECTS = ("node_modules", "testdata", "third_party", "vendor")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--since", required=True, metavar="REF", help="take what changed since HEAD parted from REF, committed or not"
    )
    parser.add_argument("--tests", action="store_true", help="list only the tests")
    parser.add_argument("--skip-manual", action="store_true", help="leave out targets tagged manual, as //... does")
    add_format(parser, "text", "json")


def run(arguments: argparse.Namespace) -> int:
    from kubewright.repo.workspace import Workspace

    workspace = Workspace.find()
    with listing_changes(workspace, arguments.since) as changed:
        require_bazel_root(workspace)
        answer = affected_by(workspace, changed)
    manual, manual_tests = ([], []) if arguments.skip_manual else (answer.manual, answer.manual_tests)
    tests = sorted(answer.tests + manual_tests)
    labels = tests if arguments.tests else sorted(answer.labels + manual)
    if arguments.format == "json":
        print_json(
            {
                "labels": labels,
                "tests": tests,
                "manual": manual_tests if arguments.tests else manual,
                "everything": answer.everything,
                "reason": answer.reason or None,
                "notes": answer.notes,
            }
        )
    else:
        explain(answer)
        sys.stdout.writelines(f"{label}\n" for label in labels)
    return 0


@contextmanager
def listing_changes(workspace: Workspace, revision: str) -> Iterator[Future[list[str]]]:
    """Has git look through the tree on another core, which takes as long as reading the graph or verifying."""
    from concurrent.futures import ThreadPoolExecutor

    # A mistyped revision is refused now, and not after work that takes seconds the first time.
    workspace.git.commit(revision)
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(workspace.git.changed_since, revision)


def affected_by(workspace: Workspace, changed: Future[list[str]]) -> Affected:
    from kubewright.index.affected import affected
    from kubewright.index.targets import target_graph
    from kubewright.index.tree import Index

    index = Index(workspace)
    graph = target_graph(index)
    answer = affected(index, changed.result(), graph)
    index.save()
    return answer


def require_bazel_root(workspace: Workspace) -> None:
    """Labels count from the repository's root, so they would be wrong for a Bazel workspace further down."""
    from kubewright.index.tree import Index
    from kubewright.repo.errors import UserError
    from kubewright.repo.workspace import BAZEL_ROOT_FILES, nearest

    if nearest(workspace.root, BAZEL_ROOT_FILES) == workspace.root:
        return
    index = Index(workspace)
    for directory in index.walk(prune=lambda path: base(path) in _OTHER_PROJECTS):
        if found := sorted({*index.listing(directory).files}.intersection(BAZEL_ROOT_FILES)):
            raise UserError(f"{directory}/{found[0]}: a Bazel workspace must be at the root of its git repository")


def explain(answer: Affected) -> None:
    """Say on standard error why the answer is wider than the change."""
    if answer.everything:
        print(f"Every target is affected: {answer.reason}", file=sys.stderr)
    for note in answer.notes[:_NOTES_SHOWN]:
        print(f"{note}; what it declares counts as affected by any change", file=sys.stderr)
    if len(answer.notes) > _NOTES_SHOWN:
        print(f"and {len(answer.notes) - _NOTES_SHOWN} more; `--format json` lists them all", file=sys.stderr)
