"""The controller's command line."""

import argparse

from kubekit.cli.flags import add_election_flags, add_service_flags, some_of
from kubekit.cli.program import add_files, console, print_json

_NAME = "kubewright-controller"
_CONTROLLERS = ("daemonset", "replicaset", "replicationcontroller")


def _plan(arguments: argparse.Namespace) -> int:
    from controller.plan import plan_files

    print_json(plan_files(arguments.files))
    return 0


def _run(arguments: argparse.Namespace) -> int:
    from controller.live.controllers import start_controllers
    from kubekit.live.service import serve

    return serve(_NAME, arguments, lambda runtime: start_controllers(runtime, arguments.controllers))


def build_parser() -> argparse.ArgumentParser:
    """The commands. Each imports what it needs when it runs."""
    parser = argparse.ArgumentParser(
        prog="controller", description="Keep the pods of DaemonSets, ReplicaSets and ReplicationControllers."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    plan = commands.add_parser("plan", help="print the pods to create and delete, given workloads, nodes and pods")
    add_files(plan)
    plan.set_defaults(run=_plan)
    run = commands.add_parser("run", help="manage the workloads labelled kubewright.dev/managed=true")
    run.add_argument(
        "--controllers",
        type=some_of(_CONTROLLERS),
        default=",".join(_CONTROLLERS),
        metavar="NAME,...",
        help="default: %(default)s",
    )
    add_service_flags(run, health_port=8081)
    add_election_flags(run, _NAME)
    run.set_defaults(run=_run)
    return parser


if __name__ == "__main__":
    console(build_parser())
