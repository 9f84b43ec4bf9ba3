"""The flags of every component's `run` command. They take the names that Kubernetes' own programs use."""

import argparse
from collections.abc import Callable, Collection


def port(text: str) -> int:
    """A TCP port; 0 lets the system choose."""
    if not 0 <= (number := int(text)) < 2**16:
        raise ValueError(text)
    return number


def boolean(text: str) -> bool:
    """`true` or `false`."""
    return bool(("false", "true").index(text.lower()))


def seconds(text: str) -> int:
    """A whole number of seconds, such as `15` or `15s`."""
    if not 0 < (number := int(text.removesuffix("s"))) < 2**31:
        raise ValueError(text)
    return number


def some_of(known: Collection[str]) -> Callable[[str], list[str]]:
    """The type of a flag that takes some of these names, separated by commas."""

    def names(text: str) -> list[str]:
        chosen = [name.strip() for name in text.split(",") if name.strip()]
        if unknown := [name for name in chosen if name not in known]:
            raise argparse.ArgumentTypeError(f'"{unknown[0]}" is not one of {", ".join(known)}')
        return chosen

    return names


def add_service_flags(command: argparse.ArgumentParser, health_port: int) -> None:
    """How to reach the cluster, and where to listen."""
    add = command.add_argument
    add("--kubeconfig", metavar="FILE", help="default: the pod's service account, $KUBECONFIG, ~/.kube/config")
    add("--bind-address", metavar="IP", default="127.0.0.1", help="where to listen (default: %(default)s)")
    add("--health-port", type=port, default=health_port, metavar="N", help="health and metrics (default: %(default)s)")


def add_election_flags(command: argparse.ArgumentParser, lease: str) -> None:
    """For a component of which only one copy may act."""
    add = command.add_argument
    add("--leader-elect", type=boolean, nargs="?", const=True, default=True, metavar="BOOL", help="default: true")
    add("--leader-elect-resource-name", default=lease, metavar="NAME", help="the Lease (default: %(default)s)")
    add("--leader-elect-resource-namespace", metavar="NAME", help="default: the pod's, or the kubeconfig context's")
    add("--leader-elect-lease-duration", type=seconds, default=15, metavar="SECONDS", help="default: %(default)s")
