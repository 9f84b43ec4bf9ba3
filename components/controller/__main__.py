"""The controller's command line."""

import argparse

from kubekit.cli.program import add_files, console, print_json


def _plan(arguments: argparse.Namespace) -> int:
    from controller.plan import plan_files

    print_json(plan_files(arguments.files))
    return 0


def build_parser() -> argparse.ArgumentParser:
    """The commands. Each imports what it needs when it runs."""
    parser = argparse.ArgumentParser(
        prog="controller", description="Keep the pods of DaemonSets, ReplicaSets and ReplicationControllers."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    plan = commands.add_parser("plan", help="print the pods to create and delete, given workloads, nodes and pods")
    add_files(plan)
    plan.set_defaults(run=_plan)
    return parser


if __name__ == "__main__":
    console(build_parser())
