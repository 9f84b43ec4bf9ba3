"""`kubewright queue`: batch-test branches and land the good ones."""

import argparse
import math
from collections.abc import Callable
from importlib import import_module

from kubewright.cli.output import add_format


def add_arguments(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary, fill in (
        ("run", "test branches in batches, land the good ones and say why the others were rejected", _run_arguments),
        ("status", "show what waits, what runs, what was settled and which targets are flaky", _status_arguments),
    ):
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        fill(command)
        add_format(command, "text", "json")
        command.set_defaults(queue_command=name)


def run(arguments: argparse.Namespace) -> int:
    status: int = import_module(f"kubewright.cli.queue_{arguments.queue_command}").run(arguments)
    return status


def _run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("branches", nargs="+", metavar="BRANCH", help="the changes, in the order in which to land them")
    parser.add_argument("--base", required=True, metavar="BRANCH", help="the local branch to land on")
    parser.add_argument("--test", metavar="COMMAND", help="a shell command to test with, in place of Bazel")
    parser.add_argument("--junit", action="append", metavar="PATTERN", help="JUnit XML files that the command writes")
    parser.add_argument("--workers", type=_COUNT, metavar="N", help="how many runs at once (default: 1)")
    parser.add_argument("--timeout-minutes", type=_AMOUNT, metavar="N", help="fail a longer run (default: 120)")
    parser.add_argument("--method", choices=("merge", "squash"), help="how a change lands (default: merge)")
    parser.add_argument(
        "--urgent", action="append", default=[], metavar="BRANCH", help="put it first, and try it even on a red base"
    )
    parser.add_argument("--dry-run", action="store_true", help="test and report, but leave the base where it is")


def _status_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--base", metavar="BRANCH", help="only this branch's queue")
    parser.add_argument("--state", metavar="DIR", help="read the queues below this directory, such as the bot's")
    parser.add_argument("--history", type=_COUNT, default=10, metavar="N", help="settled changes to show (default: 10)")


def _number(kind: Callable[[str], float], low: float, high: float, wanted: str) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            value = kind(text)
        except ValueError:
            value = math.nan
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f'"{text}" is not {wanted}')
        return value

    return parse


_COUNT = _number(int, 1, 100_000, "a whole number from 1 to 100,000")
_AMOUNT = _number(float, 0.001, 1e6, "a number above 0")
