"""The scheduler's command line."""

import argparse

from kubekit.cli.flags import add_election_flags, add_service_flags
from kubekit.cli.program import add_files, console, print_json

_NAME = "kubewright-scheduler"


def _plan(arguments: argparse.Namespace) -> int:
    from scheduler.core.configuration import read_profiles
    from scheduler.plan import plan_files

    print_json(plan_files(arguments.files, read_profiles(arguments.config)))
    return 0


def _run(arguments: argparse.Namespace) -> int:
    from kubekit.live.service import serve
    from scheduler.core.configuration import read_profiles
    from scheduler.live.loop import Scheduler

    profiles = read_profiles(arguments.config)
    return serve(_NAME, arguments, lambda runtime: Scheduler(runtime, profiles).run())


def build_parser() -> argparse.ArgumentParser:
    """The commands. Each imports what it needs when it runs."""
    parser = argparse.ArgumentParser(prog="scheduler", description="Bind pods to nodes.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    plan = commands.add_parser("plan", help="print the node for each pending pod, given nodes and pods")
    add_files(plan)
    plan.set_defaults(run=_plan)
    run = commands.add_parser("run", help="bind the pods whose schedulerName is that of a profile")
    add_service_flags(run, health_port=8082)
    add_election_flags(run, _NAME)
    run.set_defaults(run=_run)
    for command in (plan, run):
        command.add_argument("--config", metavar="FILE", help="a KubeSchedulerConfiguration with the profiles")
    return parser


if __name__ == "__main__":
    console(build_parser())
