"""kubewright imports."""

import argparse
import sys

from kubewright.cli.output import add_check_format, add_format, print_findings, print_json
from kubewright.imports.check import are_settled, check, is_fixable
from kubewright.index.tree import Index
from kubewright.repo.workspace import Workspace
from kubewright.repo.writes import apply_edits, unified_diff

_PACKAGE = "a directory, an import path or a dotted name; end it with /... to take in everything below"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    checking = actions.add_parser("check", help="find imports that go through staging/ or break a restriction")
    add_check_format(checking)
    checking.set_defaults(action=_check)

    fixing = actions.add_parser("fix", help="rewrite imports to the published names, and update BUILD files")
    fixing.set_defaults(action=_fix)

    moving = actions.add_parser("move", help="move a directory, and rewrite whatever refers to it")
    moving.add_argument("old", metavar="OLD_DIR")
    moving.add_argument("new", metavar="NEW_DIR", help="the path that OLD_DIR is to have")
    moving.set_defaults(action=_move)
    for writing in (fixing, moving):
        writing.add_argument("--dry-run", action="store_true", help="print the changes as a diff, and write nothing")
        add_format(writing, "text", "json")

    asking = actions.add_parser("why", help="show the shortest chain of imports from one package to another")
    asking.add_argument("importer", metavar="A", help=_PACKAGE)
    asking.add_argument("imported", metavar="B", help="the same, or a package from outside the repository")
    asking.add_argument("--no-tests", action="store_true", help="leave out the imports of A's _test.go files")
    add_format(asking, "text", "json")
    asking.set_defaults(action=_why)


def run(arguments: argparse.Namespace) -> int:
    index = Index(Workspace.find())
    try:
        return int(arguments.action(index, arguments))
    finally:
        index.save()


def _check(index: Index, arguments: argparse.Namespace) -> int:
    return print_findings(check(index), arguments.format)


def _fix(index: Index, arguments: argparse.Namespace) -> int:
    findings, edits = check(index), []
    if any(map(is_fixable, findings)):
        from kubewright.imports.fix import fix_edits

        edits = fix_edits(index, findings)
    if arguments.dry_run:
        findings = [finding for finding in findings if not is_fixable(finding)]
    elif edits:
        apply_edits(index.workspace.root, edits)
        index.forget()
        findings = [] if are_settled(findings, edits) else check(index)
    if arguments.format == "json":
        print_json({"changed": [edit.path for edit in edits], "findings": [each._asdict() for each in findings]})
    else:
        sys.stdout.writelines(unified_diff(edit) if arguments.dry_run else f"{edit.path}\n" for edit in edits)
        sys.stderr.writelines(f"{finding}\n{finding.detail}".rstrip("\n") + "\n" for finding in findings)
    return int(bool(findings))


def _move(index: Index, arguments: argparse.Namespace) -> int:
    from kubewright.imports.move.planning import plan_move
    from kubewright.repo.moves import apply_move, move_diff

    move, left = plan_move(index, arguments.old, arguments.new)
    if not arguments.dry_run:
        apply_move(index.workspace.root, move)
    changed = sorted([*(edit.path for edit in move.edits), *(link.path for link in move.links)])
    if arguments.format == "json":
        print_json({"moved": move.files, "changed": changed, "left": [finding._asdict() for finding in left]})
    elif arguments.dry_run:
        sys.stdout.writelines(move_diff(move))
        sys.stderr.writelines(f"{finding}\n" for finding in left)
    else:
        print(f"Moved {move.old} to {move.new} (files moved: {len(move.files)}, changed: {len(changed)}).")
        print_findings(left, "text")
    return 0


def _why(index: Index, arguments: argparse.Namespace) -> int:
    from kubewright.buildfiles.model.inputs import Inputs
    from kubewright.imports.discovery import discover
    from kubewright.imports.graph import Graph
    from kubewright.imports.violations import describe
    from kubewright.imports.why import why

    graph = Graph(index, discover(Inputs(index)))
    chain = why(graph, arguments.importer, arguments.imported, tests=not arguments.no_tests)
    if arguments.format == "json":
        print_json([{"path": step.file, "line": graph.line_of(step), "imports": step.name} for step in chain])
    elif chain:
        print(describe(chain, graph))
    else:
        print(f"{arguments.importer} does not import {arguments.imported}, directly or not", file=sys.stderr)
    return int(not chain)
