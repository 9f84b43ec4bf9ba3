"""`kubewright notes`: draft release notes, and check a release-note block."""

from __future__ import annotations

import argparse
import contextlib
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from kubewright.cli import output
from kubewright.repo.errors import UserError
from kubewright.repo.workspace import Workspace

if TYPE_CHECKING:
    from kubewright.notes.check import Checked
    from kubewright.notes.draft import Draft
    from kubewright.notes.sources import Progress

_MAX_DESCRIPTION = 1 << 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    draft = commands.add_parser("draft", help="print the release notes of a range of history")
    draft.add_argument("range", nargs="?", metavar="FROM..TO", help="default: since the previous version")
    add_source_arguments(draft)
    draft.add_argument("--template", metavar="FILE", help="a Jinja2 template for the Markdown")
    draft.add_argument("--artifacts", metavar="DIR", help="list the files in this directory as downloads")
    draft.add_argument(
        "--explain",
        metavar="NUMBER",
        help="say what became of a pull request, a commit, or all with a status such as unanswered",
    )
    output.add_format(draft, "markdown", "json")
    draft.set_defaults(action=_draft)
    check = commands.add_parser("check", help="show how a description or this branch's commits will be read")
    what = check.add_mutually_exclusive_group()
    what.add_argument("file", nargs="?", metavar="FILE", help="a description, or - for standard input")
    what.add_argument("--since", metavar="REF", help="read the commits since this one; default: the main branch")
    output.add_check_format(check)
    check.set_defaults(action=_check)


def add_source_arguments(parser: argparse.ArgumentParser) -> None:
    """The options that say where notes are read from."""
    parser.add_argument("--offline", action="store_true", help="read git's messages alone, even with credentials")
    parser.add_argument("--maps-from", action="append", default=[], metavar="DIR", help="a directory of map files")


def run(arguments: argparse.Namespace) -> int:
    status: int = arguments.action(arguments)
    return status


@contextlib.contextmanager
def progress_bars() -> Iterator[Progress]:
    """Shows how far each long step is, on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda step, done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress as Bars

    bars = Bars(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bars.add_task("Reading history", total=None)
    with bars:
        yield lambda step, done, total: bars.update(task, description=step, completed=done, total=total)


def _draft(arguments: argparse.Namespace) -> int:
    from kubewright.notes import report
    from kubewright.notes.draft import collect
    from kubewright.notes.versions import find_range
    from kubewright.repo.settings.notes import NotesSettings

    workspace = Workspace.find()
    span = find_range(workspace.git, workspace.config.get(NotesSettings).tag_prefix, arguments.range)
    with progress_bars() as progress:
        draft = collect(workspace, span, progress, offline=arguments.offline, maps=arguments.maps_from)
    if arguments.explain:
        _explain(draft, arguments)
    elif arguments.format == "json":
        from kubewright.notes.krel import krel_json

        output.print_json(krel_json(draft.entries, draft.url))
    else:
        from kubewright.notes.downloads import artifacts_in
        from kubewright.notes.render import render

        artifacts = artifacts_in(arguments.artifacts) if arguments.artifacts else []
        print(render(workspace, draft, artifacts, arguments.template), end="")
    sys.stdout.flush()
    print(report.summary(draft), file=sys.stderr)
    return 0


def _explain(draft: Draft, arguments: argparse.Namespace) -> None:
    from kubewright.notes import report

    entries = report.find_entries(draft, arguments.explain)
    if arguments.format == "json":
        output.print_json(report.explanations_json(entries))
        return
    for entry in entries:
        print(report.explanation(entry))


def _check(arguments: argparse.Namespace) -> int:
    checked = _checked(arguments)
    findings = [finding for each in checked for finding in each.findings()]
    if arguments.format == "json":
        output.print_json([_as_json(each) for each in checked])
        return int(bool(findings))
    if arguments.format == "text":
        for each in checked:
            if not each.findings():
                print(each)
    return output.print_findings(findings, arguments.format)


def _checked(arguments: argparse.Namespace) -> list[Checked]:
    from kubewright.notes.check import check_text, commits_with_blocks, usual_base
    from kubewright.repo import text

    if arguments.file == "-":
        name, data = "(standard input)", sys.stdin.buffer.read(_MAX_DESCRIPTION + 1) if sys.stdin else b""
        if len(data) > _MAX_DESCRIPTION:
            raise UserError(f"{name}: the text is larger than the limit of {_MAX_DESCRIPTION:,} bytes")
        return [check_text(name, text.decode(data, name))]
    if arguments.file:
        return [check_text(arguments.file, text.read_text(arguments.file, arguments.file, _MAX_DESCRIPTION))]
    git = Workspace.find().git
    since = arguments.since or usual_base(git)
    return list(commits_with_blocks(git, since)) or [check_text(f"{since}..HEAD" if since else "HEAD", "")]


def _as_json(checked: Checked) -> dict[str, object]:
    reading = checked.reading
    return {
        "path": checked.place,
        "line": reading.line,
        "answer": reading.answer.value,
        "text": reading.text,
        "action_required": reading.action_required,
        "labels": checked.labels,
        "docs": [link._asdict() for link in reading.docs],
        "message": reading.problem,
    }
