"""`kubewright owners`: the arguments of its subcommands, whose code is imported only when one runs."""

import argparse
from importlib import import_module

from kubewright.cli.output import add_check_format, add_format

ROLE_FLAGS = {"--approver": "approvers", "--reviewer": "reviewers", "--required-reviewer": "required_reviewers"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, module: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        added.set_defaults(handler=(module, name))
        return added

    _who(command("who", "query", "list a path's approvers, reviewers and labels, and the lines that grant them"))
    _approved(command("approved", "query", "say whether some people's approval covers a change"))
    _suggest(command("suggest", "query", "pick the fewest approvers, and reviewers, for a change"))
    _check(command("check", "report", "find mistakes in OWNERS files and aliases"))
    _add(command("add", "edit", "add people to OWNERS files or to an alias"))
    _remove(command("remove", "edit", "remove people from OWNERS files and aliases"))
    _prune(command("prune", "edit", "remove people who have stopped contributing; a dry run by default"))
    _report(command("report", "report", "show sole approvers, each person's load, and unowned code"))
    _codeowners(command("codeowners", "report", "print a GitHub CODEOWNERS file"))


def run(arguments: argparse.Namespace) -> int:
    module, name = arguments.handler
    status: int = getattr(import_module(f"kubewright.cli.owners_{module}"), name)(arguments)
    return status


def _who(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file or a directory; it need not exist")
    _add_rev(parser)
    add_format(parser, "text", "json")


def _approved(parser: argparse.ArgumentParser) -> None:
    _add_logins(parser, "--by", "who has approved", required=True)
    _add_change(parser)


def _suggest(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--author", metavar="LOGIN", help="who is never suggested; default: guessed from git")
    _add_logins(parser, "--by", "who has approved already")
    _add_change(parser)


def _check(parser: argparse.ArgumentParser) -> None:
    _add_rev(parser)
    add_check_format(parser)


def _add(parser: argparse.ArgumentParser) -> None:
    _add_edit(parser, "default: the current directory", "add as {}; default: reviewer")


def _remove(parser: argparse.ArgumentParser) -> None:
    _add_edit(parser, "default: every OWNERS file and alias", "remove only as {}")
    parser.add_argument("-r", "--recursive", action="store_true", help="also the OWNERS files below each DIR")
    _add_emeritus(parser)


def _prune(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--days", type=int, metavar="N", help="default: inactive-days in [owners], or 365")
    parser.add_argument("--offline", action="store_true", help="do not ask GitHub for reviews, even with credentials")
    _add_logins(parser, "--keep", "who stays however quiet")
    _add_emeritus(parser)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--write", action="store_true", help="change the files")
    mode.add_argument("--dry-run", action="store_true", help="print the diff and change nothing; the default")
    add_format(parser, "text", "json")


def _report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="DIR", help="default: the whole repository")
    _add_rev(parser)
    add_format(parser, "table", "json", "csv")


def _codeowners(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--nearest", action="store_true", help="name only the nearest approvers of each path")
    _add_rev(parser)


def _add_rev(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rev", metavar="REV", help="read the OWNERS files of a git revision, not the work tree's")


def _add_change(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="changed files or directories; - reads a list")
    parser.add_argument("--since", metavar="REF", help="what changed since REF, judged by REF's OWNERS files")
    _add_rev(parser)
    add_format(parser, "text", "json")


def _add_edit(parser: argparse.ArgumentParser, where: str, role_help: str) -> None:
    parser.add_argument("logins", type=_logins, metavar="LOGIN,...")
    parser.add_argument("paths", nargs="*", metavar="DIR", help=f"a directory or its OWNERS file; {where}")
    for flag, role in ROLE_FLAGS.items():
        parser.add_argument(flag, dest="roles", action="append_const", const=role, help=role_help.format(flag[2:]))
    parser.add_argument("--filter", metavar="PATTERN", help="the lists under this filter")
    parser.add_argument("--alias", metavar="NAME", help="this alias in OWNERS_ALIASES, instead of OWNERS files")
    parser.add_argument("--dry-run", action="store_true", help="print the diff and change nothing")


def _add_emeritus(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--emeritus", action="store_true", help="record them as emeritus approvers or reviewers")


def _add_logins(parser: argparse.ArgumentParser, flag: str, meaning: str, *, required: bool = False) -> None:
    parser.add_argument(
        flag, type=_logins, action="extend", default=[], required=required, metavar="LOGIN,...", help=meaning
    )


def _logins(text: str) -> list[str]:
    return [login.removeprefix("@") for login in text.replace(",", " ").split()]
