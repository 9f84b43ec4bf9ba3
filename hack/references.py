"""Installs what kubewright is held against: Gazelle, and GitHub's published schemas."""

import base64
import hashlib
import os
import tarfile
from dataclasses import dataclass
from pathlib import Path

from hack import programs
from hack.store import STORE, SetupError, run_installer, shared

# Go holds a module against its checksum database, so the version pins the content.
GAZELLE = "github.com/bazelbuild/bazel-gazelle/cmd/gazelle@v0.53.0"


@dataclass(frozen=True)
class NpmFile:
    package: str
    integrity: str
    member: str


SCHEMAS = {
    "GITHUB_OPENAPI": NpmFile(
        "@octokit/openapi@24.0.0",
        "sha512-KIpEIm6oND1tyTT3m/xyJZVJuduifs9BKLevaIjm+MBheg4ossTzLrx2leNgJoXccoIx5SjGGH/Esu/yecjirg==",
        "package/generated/api.github.com.json",
    ),
    "GITHUB_GRAPHQL": NpmFile(
        "@octokit/graphql-schema@16.0.0",
        "sha512-PBlyNm5nXoz69XMBygjaotDtUQiv+ekLfDB4ixrpc+8KZ3zLyi8rlTmkx0EQhsTyYJZVKMBAu4+wxPssnvRRHQ==",
        "package/schema.graphql",
    ),
}


def gazelle() -> Path:
    """The directory to put on PATH for `gazelle`."""

    def install(directory: Path) -> None:
        settings = {"GOBIN": str(directory), "GOPATH": f"{STORE}/gopath", "GOFLAGS": "-modcacherw", "CGO_ENABLED": "0"}
        _run(programs.GO, ["go", "install", GAZELLE], directory, settings)

    return shared("gazelle", [GAZELLE], install)


def npm_file(file: NpmFile) -> Path:
    """One file of an npm package."""
    name = Path(file.member).name

    def install(directory: Path) -> None:
        _run(programs.NODE, ["npm", "pack", "--loglevel=error", f"--cache={STORE}/npm", file.package], directory, {})
        (tarball,) = directory.glob("*.tgz")
        found = f"sha512-{base64.b64encode(hashlib.sha512(tarball.read_bytes()).digest()).decode()}"
        if found != file.integrity:
            raise SetupError(f"{file.package} has the hash {found}, which is not the pinned one")
        with tarfile.open(tarball) as archive:
            content = archive.extractfile(file.member)
            assert content
            (directory / name).write_bytes(content.read())
        tarball.unlink()

    return shared("schema", [repr(file)], install) / name


def _run(program: programs.Program, command: list[str], directory: Path, settings: dict[str, str]) -> None:
    # A GOROOT that is set for the machine's own Go would pair our go with another's compiler.
    inherited = {name: value for name, value in os.environ.items() if name != "GOROOT"}
    path = {"PATH": f"{programs.commands(program)}{os.pathsep}{os.environ['PATH']}"}
    run_installer(command, directory, inherited | settings | path)
