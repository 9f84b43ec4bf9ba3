"""kubewright build-files: Gazelle's command line, and its exit statuses."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from kubewright.buildfiles.model.options import FLAGS, Options, parse, takes_value
from kubewright.buildfiles.plan import Plan, configured_options, plan, workspace_around
from kubewright.index.tree import Index
from kubewright.repo.cache import Cache
from kubewright.repo.errors import UserError
from kubewright.repo.workspace import Workspace
from kubewright.repo.writes import apply_edits

if TYPE_CHECKING:
    import argparse

_COMMANDS = {
    "update": "create and update rules; the default",
    "fix": "also migrate obsolete rules, which may rename or delete some",
    "update-repos": "write a go_repository rule for each module in go.mod",
    "update-manifest": "write gazelle_python.yaml from the installed distributions",
}
_OWN_FLAGS = ("dry-run", "verbose", "explain", "format")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = f"%(prog)s [{'|'.join(_COMMANDS)}] [FLAG...] [DIR...]"
    parser.add_argument("command", nargs="?", help=". ".join(f"{name}: {text}" for name, text in _COMMANDS.items()))
    parser.add_argument("directories", nargs="*", metavar="DIR", help="what to update; default: the current directory")
    described: set[str] = set()
    for command, flags in FLAGS.items():
        if flags.keys() - described:
            group = parser.add_argument_group(f"flags of {'update and fix' if command == 'update' else command}")
        for name, flag in flags.items():
            if name not in described:
                spelling, text = f"{'--' if name in _OWN_FLAGS else '-'}{name}", flag.help.replace("%", "%%")
                if takes_value(name) or flag.choices:
                    group.add_argument(spelling, help=text, metavar="|".join(filter(None, flag.choices)) or "VALUE")
                else:
                    group.add_argument(spelling, help=text, action="store_true")
        described |= flags.keys()


def run(argv: Sequence[str]) -> int:
    # Under `bazel run`, Gazelle works from the workspace's root wherever the user stood.
    start = os.environ.get("BUILD_WORKSPACE_DIRECTORY") or os.getcwd()
    repo_root = parse(argv).repo_root
    if repo_root and not os.path.isdir(os.path.join(start, repo_root)):
        raise UserError(f"build-files: -repo_root: {repo_root} is not a directory", status=1)
    workspace = Workspace(os.path.join(start, repo_root)) if repo_root else workspace_around(start)
    options = _anchored(parse(argv, configured_options(workspace)), start)
    result = _plan(workspace, options, start)
    blocked = result.blocked
    if options.format == "json":
        from kubewright.cli.output import print_json

        findings = [finding._asdict() for finding in result.findings(verbose=options.verbose)]
        print_json({"changed": [edit.path for edit in result.edits], "findings": findings})
    else:
        for finding in result.findings(verbose=options.verbose):
            print(finding if blocked else finding._replace(warning=True), file=sys.stderr)
    if blocked:
        print("build-files: no file was changed", file=sys.stderr)
        return 1
    return _explain(result, options) if options.explain else _emit(workspace, result, options)


def _anchored(options: Options, start: str) -> Options:
    """The options with their file arguments made absolute."""
    fields = (
        "experimental_read_build_files_dir",
        "experimental_write_build_files_dir",
        "repo_config",
        "patch",
        "from_file",
    )
    paths: dict[str, Any] = {name: os.path.join(start, value) for name in fields if (value := getattr(options, name))}
    return options._replace(**paths)


def _plan(workspace: Workspace, options: Options, start: str) -> Plan:
    if options.command == "update-repos":
        from kubewright.buildfiles.update_repos import update_repos

        return Plan(*update_repos(Index(workspace), options), [])
    if options.explain:
        from kubewright.starlark import labels

        label = labels.parse(options.explain, _directory(workspace, ".", start))
        return plan(Index(workspace), options._replace(explain=str(label), r=False), [label.package])
    directories = [_directory(workspace, argument, start) for argument in options.directories or ["."]]
    if options.indexing != "all" and not (options.r and "" in directories):
        # Such a run sees a few directories, and would spend most of its time loading and saving the whole tree's index.
        workspace.cache = Cache(workspace.root, shelf="partial")
    index = Index(workspace)
    if options.command == "update-manifest":
        from kubewright.buildfiles.python.update_manifest import update_manifest

        return Plan([edit for directory in directories for edit in update_manifest(index, directory)], [], [])
    result = plan(index, options, directories)
    if options.command == "fix" and "" in directories and not result.blocked:
        from kubewright.buildfiles.update_repos import repair_workspace

        result.edits[:0] = repair_workspace(index, options)
    return result


def _directory(workspace: Workspace, argument: str, start: str) -> str:
    path = os.path.realpath(os.path.join(start, argument))
    if not os.path.isdir(path):
        raise UserError(f"build-files: {argument} is not a directory", status=1)
    try:
        return workspace.relative(path)
    except UserError as error:
        raise UserError(f"build-files: {error}", status=1) from None


def _emit(workspace: Workspace, result: Plan, options: Options) -> int:
    edits = result.edits
    if options.mode == "print":
        for edit in edits:
            print(f">>> {os.path.join(workspace.root, edit.path)}\n{os.fsdecode(edit.after or b'')}", end="")
    elif options.mode == "diff" or options.dry_run:
        from kubewright.buildfiles.report import gazelle_diff

        patch = "".join(map(gazelle_diff, edits))
        if options.patch:
            with open(options.patch, "wb") as file:
                file.write(os.fsencode(patch))
        elif options.format == "text":
            print(patch, end="")
        return int(options.mode == "diff" and bool(edits))
    else:
        apply_edits(workspace.root, edits)
        if options.print0:
            print("".join(f"{os.path.join(workspace.root, edit.path)}\0" for edit in edits), end="")
    return 0


def _explain(result: Plan, options: Options) -> int:
    from kubewright.starlark import labels

    name = labels.parse(options.explain).name
    reasons = sorted(reason[1:] for reason in result.reasons if reason[0] == name)
    if not reasons:
        others = sorted({f":{reason[0]}" for reason in result.reasons})
        advice = f"; in its package, try {', '.join(others)}" if others else ""
        raise UserError(f"build-files: {options.explain} is not a generated rule with dependencies{advice}", status=1)
    shown = None
    for dependency, path, line, text in reasons:
        print(f"{dependency}\n" * (dependency != shown) + f"    {path}:{line}: imports {text}")
        shown = dependency
    return 0
