"""Pins and installs programs from conda-forge, with no conda on the machine."""

import os
import platform
import sys
import time
from collections.abc import Coroutine
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from hack.store import PINS, STORE, SetupError, run_installer, shared

if TYPE_CHECKING:
    from rattler import Channel, RepoDataRecord

PYTHON_VERSION = "3.11"
ON_PINNED_PLATFORM = (sys.platform, platform.machine()) == ("linux", "x86_64")
"""Builds and hashes are pinned for linux-64. Elsewhere the specs are solved at installation."""

Value = TypeVar("Value")

_YEAR = 365 * 24 * 3600


@dataclass(frozen=True)
class Program:
    name: str
    specs: tuple[str, ...]
    commands: tuple[str, ...] = ()
    """What it puts on PATH. The commands of its dependencies stay off."""
    written_prefix: str | None = None
    """The prefix to write into its files, so that they are the same wherever they are installed."""

    @property
    def pins(self) -> Path:
        return PINS / "programs" / f"{self.name}.txt"


PYTHON = Program("python", (f"python={PYTHON_VERSION}", "libstdcxx"), written_prefix="/usr/local")
GLIBC = Program("glibc", ("sysroot_linux-64=2.34",), written_prefix="/usr/local")
BAZEL = Program("bazel", ("bazel=7.7.1",))
BUILDIFIER = Program("buildifier", ("buildifier=8.5.1",), ("buildifier",))
GO = Program("go", ("go-nocgo=1.26",), ("go", "gofmt"))
ACTIONLINT = Program("actionlint", ("actionlint=1.7",), ("actionlint",))
NODE = Program("node", ("nodejs=22",), ("node", "npm"))
RCLONE = Program("rclone", ("rclone=1",), ("rclone",))
CLUSTER = Program(
    "cluster",
    ("etcd=3.4.16", "kubernetes-server=1.34.3"),
    ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"),
)
PROGRAMS = (PYTHON, GLIBC, BAZEL, BUILDIFIER, GO, ACTIONLINT, NODE, RCLONE, CLUSTER)


def prefix(program: Program) -> Path:
    """Where a program is, installing it if need be."""
    return shared(program.name, [repr(program), program.pins.read_text()], lambda path: _install(program, path))


def commands(program: Program) -> Path:
    """The directory to put on PATH for a program."""
    return prefix(program) / "commands"


def lock(program: Program) -> None:
    """Pin the newest packages that meet a program's specs: a line with the file and its SHA-256 for each."""
    lines = [f"{item.subdir}/{item.file_name} {(item.sha256 or b'').hex()}\n" for item in _solve(program, "linux-64")]
    program.pins.parent.mkdir(exist_ok=True)
    program.pins.write_text("".join(sorted(lines)))


def _install(program: Program, directory: Path) -> None:
    import rattler

    pins = program.pins.read_text().splitlines()
    records = [_pinned(*line.split()) for line in pins] if ON_PINNED_PLATFORM else _solve(program)
    _wait_for(
        rattler.install(
            records,
            directory,
            cache_dir=STORE / "packages",
            show_progress=sys.stderr.isatty(),
            alternative_target_prefix=program.written_prefix,
        )
    )
    (directory / "commands").mkdir()
    for command in program.commands:
        (directory / "commands" / command).symlink_to((directory / "bin" / command).resolve(strict=True))
    if program is BAZEL:
        _postdate_bazel(directory)
    if program is PYTHON:
        _compile_standard_library(directory)


def _postdate_bazel(directory: Path) -> None:
    # Bazel calls its installation corrupt once a file's time is less than nine years ahead. The package's are fixed.
    for file in directory.glob("share/bazel/install/**/*"):
        os.utime(file, (time.time() + 50 * _YEAR,) * 2)


def _compile_standard_library(directory: Path) -> None:
    # Nothing can write bytecode in a sandbox or an image. One process and no times give the same bytes everywhere.
    flags = ["-qf", "--invalidation-mode=unchecked-hash", "-x", "/(idlelib|lib2to3|test|tkinter|turtledemo)/"]
    command = [f"bin/python{PYTHON_VERSION}", "-ISB", "-m", "compileall", *flags, f"lib/python{PYTHON_VERSION}"]
    run_installer(command, directory)


def _wait_for(work: Coroutine[Any, Any, Value]) -> Value:
    # Every task imports this module, and asyncio would add 20 ms to each.
    import asyncio

    from rattler.exceptions import GatewayError, InstallerError, SolverError

    try:
        return asyncio.run(work)
    except (GatewayError, InstallerError, SolverError) as error:
        what, *causes = str(error).split("\nCaused by: ")
        raise SetupError(": ".join([what, *causes[-1:]])) from error


def _channel() -> "Channel":
    from rattler import Channel, ChannelConfig

    mirror = os.environ.get("CONDA_CHANNEL_ALIAS")
    return Channel("conda-forge", ChannelConfig(mirror) if mirror else ChannelConfig())


def _pinned(path: str, sha256: str) -> "RepoDataRecord":
    from rattler import BuildString, PackageRecord, RepoDataRecord

    channel = _channel().base_url
    subdir, file_name = path.split("/")
    name, version, build = file_name.removesuffix(".conda").removesuffix(".tar.bz2").rsplit("-", 2)
    package = PackageRecord(name, version, BuildString(build), 0, subdir, sha256=bytes.fromhex(sha256))
    return RepoDataRecord(package, file_name, f"{channel}{path}", channel)


def _solve(program: Program, subdir: str | None = None) -> "list[RepoDataRecord]":
    import rattler

    return _wait_for(
        rattler.solve(
            [_channel()],
            program.specs,
            gateway=rattler.Gateway(cache_dir=STORE / "repodata"),
            platforms=[rattler.Subdir(subdir) if subdir else rattler.Subdir.current(), "noarch"],
            virtual_packages=rattler.VirtualPackage.detect(),
        )
    )
