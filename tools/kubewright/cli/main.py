"""Picks the command, runs it, and is the one place where errors become messages and exit statuses."""

from __future__ import annotations

import gc
import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from kubewright.repo.errors import UserError, did_you_mean
from kubewright.version import VERSION

if TYPE_CHECKING:
    import argparse

# Each is a module of this package with `add_arguments(parser)` and `run(arguments)`. Only the chosen one is imported.
COMMANDS = {
    "init": "propose settings, hooks and workflows for this repository",
    "verify": "run every check that needs no build",
    "affected": "list the Bazel targets that a change can reach",
    "test": "verify, then build and test what is affected",
    "build-files": "generate and update BUILD files, as Gazelle and kazel do",
    "imports": "check and rewrite imports, and move packages",
    "owners": "say who can approve, and check and edit OWNERS files",
    "notes": "draft release notes, and check a release-note block",
    "release": "cut a release, or cherry-pick onto a release branch",
    "queue": "batch-test branches and land the good ones",
    "bot": "run the merge bot on a GitHub repository",
    "completion": "print a script that completes these commands in your shell",
}


def build_parser(loaded: Sequence[str] = tuple(COMMANDS)) -> argparse.ArgumentParser:
    """The command line, with the arguments of the `loaded` commands filled in."""
    import argparse

    parser = argparse.ArgumentParser(
        prog="kubewright", description="Build, merge and release tooling for Kubernetes-style repositories."
    )
    parser.add_argument("--version", action="version", version=f"kubewright {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in loaded or COMMANDS:
        summary = COMMANDS[name]
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if loaded:
            module = _module(name)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    try:
        command = argv[0] if argv and not argv[0].startswith("-") else None
        if command and command not in COMMANDS:
            advice = did_you_mean(command, COMMANDS) or "; run `kubewright --help`"
            raise UserError(f'kubewright: "{command}" is not a command{advice}')
        _check_directory()
        status = _dispatch(command, argv)
        sys.stdout.flush()
    except SystemExit as stop:
        return int(stop.code or 0)
    except UserError as error:
        print(error, file=sys.stderr)
        return error.status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        print(f"{error.filename or 'kubewright'}: {error.strerror or error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("kubewright: interrupted", file=sys.stderr)
        return 130
    return status


def _check_directory() -> None:
    try:
        os.getcwd()
    except FileNotFoundError:
        raise UserError("kubewright: the current directory has been deleted; change to one that exists") from None


def _dispatch(command: str | None, argv: Sequence[str]) -> int:
    # Gazelle's flags follow Go's rules, so argparse only describes them.
    if command == "build-files" and {"-h", "-help", "--help"}.isdisjoint(argv):
        return int(_module(command).run(argv[1:]))
    asked = ["--help" if word == "-help" else word for word in argv]
    arguments = build_parser([command] if command else []).parse_args(asked)
    return int(arguments.run(arguments))


def _module(command: str) -> ModuleType:
    return import_module(f"kubewright.cli.{command.replace('-', '_')}")


def _interruption() -> Callable[..., None]:
    """A signal handler that acts as Ctrl-C does, but once a second at most, so that nothing cuts the undoing short.

    One request to stop often arrives twice: from a parent process, and as a member of its group.
    """
    last = float("-inf")

    def interrupt(*_: object) -> None:
        nonlocal last
        if time.monotonic() > last + 1:
            last = time.monotonic()
            raise KeyboardInterrupt

    return interrupt


def console() -> None:
    """The entry point of the installed program and of `bazel run`."""
    # Git, Go and Bazel take file names as UTF-8 whatever the locale, and Python can be told so only as it starts.
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # `bazel run` starts a program in its runfiles tree and says here where the user was.
    if directory := os.environ.pop("BUILD_WORKING_DIRECTORY", None):
        os.chdir(directory)
    # A stream that was closed before Python started is None.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        setattr(sys, name, getattr(sys, name) or open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    interrupt = _interruption()
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    # Most commands are brief and make few cycles, and looking for those would take a fifth of their time.
    if sys.argv[1:2] not in (["bot"], ["queue"]):
        gc.disable()
        # Being told to stop must undo half-made changes, as Ctrl-C does.
        signal.signal(signal.SIGTERM, interrupt)
    status = main(sys.argv[1:])
    # The interpreter collects once more on its way out, but passes over what is frozen.
    gc.freeze()
    sys.exit(status)
