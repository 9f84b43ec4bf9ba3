"""Runs a component's command line, and is the one place where errors become messages and exit statuses."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from kubekit.cli.errors import InputError


def add_files(command: argparse.ArgumentParser) -> None:
    """Let an offline command take its manifests."""
    command.add_argument("files", nargs="+", metavar="FILE", help="Kubernetes YAML or JSON; - is standard input")


def print_json(value: object) -> None:
    """Print an offline command's result."""
    print(json.dumps(value, indent=2))


def run(parser: argparse.ArgumentParser, argv: Sequence[str]) -> int:
    """Call the `run` that the chosen command set as a default, and return the exit status."""
    try:
        arguments = parser.parse_args(argv)
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except SystemExit as stop:
        return int(stop.code or 0)
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        print(f"{error.filename or parser.prog}: {error.strerror or error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"{parser.prog}: interrupted", file=sys.stderr)
        return 130
    return status


def console(parser: argparse.ArgumentParser) -> NoReturn:
    """The entry point of the archive, the image and `bazel run`."""
    # `bazel run` starts a program in its runfiles tree and says here where the user was.
    if directory := os.environ.pop("BUILD_WORKING_DIRECTORY", None):
        sys.path[:] = map(os.path.abspath, sys.path)
        os.chdir(directory)
    sys.exit(run(parser, sys.argv[1:]))
