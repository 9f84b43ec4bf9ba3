"""Installs kubewright in each way that the README offers, with unpinned libraries, and runs every command."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.bazel import LOAD, bazel_workspace
from tests.support.checkout import copy_checkout
from tests.support.scratch import Scratch
from tests.support.tour import STOPS, Tour


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    root = copy_checkout(tmp_path_factory.mktemp("source"))
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=root, check=True)
    return root


@pytest.fixture
def install(source, tmp_path):
    """Installs with a tool from "wheel" or "git", and returns the directory that has the command."""

    def run(tool, origin, extra="[bot]", *flags):
        if not (source / ".git").exists():
            Scratch(source).commit()
        # Older versions of pip refuse a git URL that names no host.
        url = f"git+file://localhost{source}" if origin == "git" else next((source / "dist").glob("*.whl")).as_uri()
        home, programs = tmp_path / "home", tmp_path / "home/bin"
        environment = os.environ | {"PIPX_HOME": f"{home}/pipx", "PIPX_MAN_DIR": f"{home}/man"}
        environment |= {"PIPX_BIN_DIR": str(programs), "PIPX_DEFAULT_BACKEND": "pip"}
        environment |= {"UV_TOOL_DIR": f"{home}/uv", "UV_TOOL_BIN_DIR": str(programs)}
        environment |= {"UV_DEFAULT_INDEX": index} if (index := os.environ.get("PIP_INDEX_URL")) else {}
        if tool == "pip":
            subprocess.run([sys.executable, "-m", "venv", home], check=True)
        command = {
            "pip": [programs / "pip", "install"],
            "pipx": ["pipx", "install"],
            "uv": ["uv", "tool", "install", "--python", sys.executable, "--compile-bytecode"],
        }[tool]
        subprocess.run([*command, *flags, f"kubewright{extra} @ {url}"], cwd=tmp_path, env=environment, check=True)
        return programs

    return run


def start_tour(repo, github, programs):
    """Nothing is on PATH but kubewright, git and a shell, so no command can be using Go or this checkout."""
    for name in ("git", "sh"):
        (programs / name).symlink_to(shutil.which(name))
    repo.commit("Start", {"WORKSPACE": "", "OWNERS": "approvers: [root-approver]\n"})
    tour = Tour(repo, github, [programs / "kubewright"], os.environ | {"PATH": str(programs)})
    tour.set_up()
    return tour


@pytest.mark.parametrize(
    "way",
    [
        *(f"{tool} {origin}" for tool in ("pip", "pipx", "uv") for origin in ("wheel", "git")),
        # This holds the lower bounds in pyproject.toml to their word.
        "uv wheel [bot] --resolution=lowest-direct",
    ],
)
def test_every_command_works(way, install, repo, github):
    tour = start_tour(repo, github, install(*way.split()))
    assert "\n".join(filter(None, map(tour.visit, STOPS))) == ""
    with tour.dashboard() as page:
        assert github.name in page


def test_only_the_server_needs_the_extra(install, repo, github):
    programs = install("uv", "wheel", "")
    assert not [path for name in ("starlette", "uvicorn", "prometheus_client") for path in programs.parent.rglob(name)]
    tour = start_tour(repo, github, programs)
    assert "\n".join(filter(None, map(tour.visit, STOPS))) == ""
    refusal = tour.run("bot", "serve")
    assert refusal.returncode == 2 and refusal.stdout.count("\n") == 1 and "[bot]" in refusal.stdout


def test_the_repository_s_own_bazel_is_used(install, repo):
    program = install("uv", "wheel", "") / "kubewright"
    with bazel_workspace(repo.root):
        wrapper = b'#!/bin/sh\necho "the wrapper ran" >&2\nexec bazel "$@"\n'
        repo.write({"hack/bazel.sh": wrapper, "kubewright.toml": '[bazel]\ncommand = ["hack/bazel.sh"]\n'})
        (repo.root / "hack/bazel.sh").chmod(0o755)
        repo.commit("Start")
        repo.commit("Test", {"check/BUILD.bazel": LOAD + 'shell_test(name = "test")\n'})
        done = subprocess.run([program, "test", "--since", "HEAD~"], cwd=repo.root, capture_output=True, text=True)
    assert done.returncode == 0 and "the wrapper ran" in done.stderr and "//check:test" in done.stdout + done.stderr
