"""The scheduler's command line."""

import argparse

from kubekit.cli.program import add_files, console, print_json


def _plan(arguments: argparse.Namespace) -> int:
    from scheduler.core.configuration import read_profiles
    from scheduler.plan import plan_files

    print_json(plan_files(arguments.files, read_profiles(arguments.config)))
    return 0


def build_parser() -> argparse.ArgumentParser:
    """The commands. Each imports what it needs when it runs."""
    parser = argparse.ArgumentParser(prog="scheduler", description="Bind pods to nodes.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    plan = commands.add_parser("plan", help="print the node for each pending pod, given nodes and pods")
    add_files(plan)
    plan.set_defaults(run=_plan)
    for command in (plan,):
        command.add_argument("--config", metavar="FILE", help="a KubeSchedulerConfiguration with the profiles")
    return parser


if __name__ == "__main__":
    console(build_parser())
