"""`kubewright release`: cut a release, or cherry-pick onto a release branch."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

from kubewright.cli import output
from kubewright.cli.notes import add_source_arguments, progress_bars
from kubewright.repo.errors import UserError
from kubewright.repo.workspace import Workspace

if TYPE_CHECKING:
    from kubewright.forge.github.repository import Repository
    from kubewright.notes.draft import Draft
    from kubewright.notes.versions import Range
    from kubewright.release.picks import Landed, Pick


def add_arguments(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    cut = commands.add_parser("cut", help="check, build, write the changelog, commit and tag")
    cut.add_argument("version", metavar="VERSION", help="such as v1.2.0 or v1.2.0-rc.1")
    cut.add_argument("--publish", action="store_true", help="also push, and draft a GitHub release with the assets")
    cut.add_argument("--allow-unread", action="store_true", help="go on though some descriptions could not be read")
    add_source_arguments(cut)
    cut.set_defaults(action=_cut)
    pick = commands.add_parser("cherry-pick", help="put a merged change and its note on a new branch")
    pick.add_argument("change", metavar="PR", help="the number of a merged pull request, or a commit")
    pick.add_argument("branch", metavar="BRANCH", help="the release branch that it is for")
    reach = pick.add_mutually_exclusive_group()
    reach.add_argument("--open", action="store_true", help="also push the branch and open its pull request")
    reach.add_argument("--offline", action="store_true", help="read git's messages alone, even with credentials")
    pick.add_argument("--fork", metavar="OWNER/NAME", help="with --open, push to this fork")
    pick.set_defaults(action=_cherry_pick)
    for command in (cut, pick):
        command.add_argument("--dry-run", action="store_true", help="check and show, but change nothing")
        output.add_format(command, "text", "json")


def run(arguments: argparse.Namespace) -> int:
    arguments.action(Workspace.find(), arguments)
    return 0


def _say(line: str) -> None:
    print(line, file=sys.stderr)


def _cut(workspace: Workspace, arguments: argparse.Namespace) -> None:
    from kubewright.notes.draft import collect
    from kubewright.notes.report import summary
    from kubewright.release.cut import Cut, Options

    def draft(span: Range) -> Draft:
        with progress_bars() as progress:
            drafted = collect(workspace, span, progress, offline=arguments.offline, maps=arguments.maps_from)
        _say(summary(drafted))
        return drafted

    options = Options(arguments.publish, arguments.dry_run, arguments.allow_unread)
    outcome = Cut(workspace, arguments.version, options, draft, _say).run()
    if arguments.format == "json":
        output.print_json(vars(outcome) | {"artifacts": [artifact._asdict() for artifact in outcome.artifacts]})
    else:
        print(outcome.notes.rstrip() if arguments.dry_run else outcome.tag)


def _cherry_pick(workspace: Workspace, arguments: argparse.Namespace) -> None:
    from kubewright.forge.github.site import has_credentials, repository_name
    from kubewright.release.local_picks import pick_to_branch

    if arguments.fork and not arguments.open:
        raise UserError("--fork says where --open pushes; add --open")
    repository = None
    if arguments.open or (not arguments.offline and has_credentials() and repository_name(workspace)):
        from kubewright.forge.github.repository import connect

        repository = connect(workspace)
    landed, tip = _find(workspace, repository, arguments)
    pick, is_new = pick_to_branch(workspace.git, landed, arguments.branch, tip, dry_run=arguments.dry_run)
    made = "would make" if arguments.dry_run else "made"
    _say(f"{made} the branch {pick.branch}" if is_new else f"the branch {pick.branch} exists, and is used as it is")
    url = _open(workspace, repository, pick, arguments) if repository and arguments.open else None
    if arguments.format == "json":
        output.print_json(vars(pick) | {"url": url})
    else:
        print(f"{pick.title}\n\n{pick.description}".rstrip() if arguments.dry_run else url or pick.branch)


def _find(workspace: Workspace, repository: Repository | None, arguments: argparse.Namespace) -> tuple[Landed, str]:
    """GitHub is asked first. Git's messages still know a squash that the queue pushed, which GitHub shows as closed."""
    from kubewright.forge.github.site import web_url
    from kubewright.release.local_picks import find_branch, find_landed, pull_number

    git, landed, tip = workspace.git, None, None
    number = pull_number(arguments.change, web_url(workspace))
    if repository:
        from kubewright.release.github_picks import fetch_branch, fetch_landed

        landed = fetch_landed(repository, git, number) if number else None
        tip = fetch_branch(repository, git, arguments.branch)
    return landed or find_landed(git, number or arguments.change), tip or find_branch(git, arguments.branch)


def _open(workspace: Workspace, repository: Repository, pick: Pick, arguments: argparse.Namespace) -> str | None:
    from kubewright.forge.github.repository import connect
    from kubewright.forge.github.site import checked_name
    from kubewright.release.github_picks import open_pick

    fork = connect(workspace, checked_name(arguments.fork, "--fork")) if arguments.fork else None
    if arguments.dry_run:
        _say(f"would push it to {(fork or repository).url} and open a pull request")
        return None
    return open_pick(repository, workspace.git, pick, fork).url
