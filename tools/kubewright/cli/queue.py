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
        ("simulate", "compare the planner with models of other queues, to size a CI", _simulate_arguments),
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


def _simulate_arguments(parser: argparse.ArgumentParser) -> None:
    def option(name: str, kind: Callable[[str], object], default: object, text: str) -> None:
        parser.add_argument(name, type=kind, default=default, metavar="N", help=f"{text} (default: {default})")

    parser.add_argument(
        "--ci",
        nargs="+",
        choices=("cache", "suite", "junit", "status"),
        default=["cache"],
        help="affected targets with a shared cache (default); or the whole suite with reruns of single targets, "
        "with reruns but no build graph, or with an exit status only",
    )
    option("--workers", lambda text: [_SIZE(word) for word in text.split(",")], "1,4,16", "sizes of CI to try")
    option("--suite-minutes", _AMOUNT, 30, "how long all tests take on one worker")
    option("--setup-minutes", _AMOUNT, 2, "what every run costs besides")
    option("--groups", _SIZE, 20, "how many equal parts the suite has")
    option("--bad", _number(float, 0, 0.9, "a share from 0 to 0.9"), 0.1, "the share of changes that are broken")
    option("--flaky", _number(float, 0, 0.5, "a share from 0 to 0.5"), 0.02, "the share of runs that fail by chance")
    option("--backlog", _SIZE, 100, "how many changes are always waiting")
    parser.add_argument(
        "--per-hour", type=_AMOUNT, default=0, metavar="N", help="random arrivals, in place of a backlog"
    )
    parser.add_argument(
        "--history", type=_COUNT, nargs="?", const=200, metavar="N", help="replay the last N commits here (200)"
    )
    option("--changes", _COUNT, 600, "how many changes to settle for each seed")
    option("--seeds", _SIZE, 3, "how many seeds to average over")
    option("--seed", _COUNT, 1, "the first seed")
    parser.add_argument("--chart", metavar="FILE", help="also draw the result as SVG")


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
_SIZE = _number(int, 1, 1000, "a whole number from 1 to 1,000")
_AMOUNT = _number(float, 0.001, 1e6, "a number above 0")
