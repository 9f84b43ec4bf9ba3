"""kubewright init."""

import argparse
import os
import sys
from pathlib import Path

from kubewright.cli.output import add_format, print_json
from kubewright.repo import config
from kubewright.repo.workspace import Workspace
from kubewright.repo.writes import Edit, unified_diff


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hook", action="store_true", help="also install a pre-push hook")
    parser.add_argument("--template", action="store_true", help="also add a pull request template")
    parser.add_argument("--workflows", action="store_true", help="also add GitHub workflows for verify and the bot")
    parser.add_argument("--dry-run", action="store_true", help="print the new files as a patch, and write nothing")
    add_format(parser, "text", "json")


def run(arguments: argparse.Namespace) -> int:
    from kubewright.adoption import files
    from kubewright.adoption.proposal import propose

    workspace = Workspace.find()
    proposal = propose(workspace.root)
    advice = "to see fresh settings, move it aside and run `kubewright init --dry-run`"
    additions = [files.Addition(Path(workspace.path(config.FILE_NAME)), proposal.text(), advice)]
    additions += [files.hook(workspace)] if arguments.hook else []
    additions += [files.pull_request_template(workspace)] if arguments.template else []
    additions += files.workflows(workspace) if arguments.workflows else []
    states = {os.path.relpath(addition.path, workspace.root): addition.state() for addition in additions}
    for addition, (name, state) in zip(additions, states.items(), strict=True):
        if state == "same":
            print(f"{name}: already there", file=sys.stderr)
        elif state == "taken":
            print(f"{name}: already exists, so it was left; {addition.advice}", file=sys.stderr)
        elif not arguments.dry_run:
            addition.write()
        if state == "new" and arguments.format == "text":
            patch = unified_diff(Edit(name, None, addition.content.encode()))
            print(patch if arguments.dry_run else f"wrote {name}\n", end="")
    if arguments.format == "json":
        print_json({"files": states, "settings": proposal.text(), "stale_build_files": proposal.stale})
    for caveat in proposal.caveats() if states[config.FILE_NAME] == "new" else ():
        print(caveat, file=sys.stderr)
    return 0
