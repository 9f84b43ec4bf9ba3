"""Installs kubewright as users do, and runs it away from the checkout."""

import os
import shlex
import subprocess
import sys
import zipfile

import pytest
import yaml

from tests.support.buildfiles import MODULE, go
from tests.support.checkout import ROOT, copy_checkout
from tests.support.history import block


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = copy_checkout(tmp_path_factory.mktemp("source"), "pyproject.toml", "README.md", "tools/kubewright")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=source, check=True)
    return next((source / "dist").glob("*.whl"))


def test_the_wheel_holds_the_package_and_nothing_of_the_repository(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.partition("/")[0].partition("-")[0] for name in names} == {"kubewright"}
    assert [name for name in names if name.endswith(("BUILD.bazel", "OWNERS", ".import-restrictions"))] == []


def test_commands_find_their_templates_in_the_wheel_and_write_workflows_that_pass_actionlint(wheel, repo, tmp_path):
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    repo.commit(f"Start\n\n{block('It works.')}", MODULE | {"a/a.go": go("a")})
    start = "import sys, kubewright.cli.main as m; assert m.__file__.startswith(sys.path[1]); m.console()"

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        command = [sys.executable, "-c", start, *arguments]
        return subprocess.run(
            command, cwd=repo.root, env=environment, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    run("init", "--hook", "--template", "--workflows")
    run("verify", "--fix")
    run("queue", "simulate", "--changes", "9", "--seeds", "1", "--workers", "1", "--chart", "chart.svg")
    assert "It works." in run("notes", "draft", "--offline")
    assert "<svg" in repo.read("chart.svg") and "go_library" in repo.read("a/BUILD.bazel")
    assert len(os.listdir(repo.root / ".github/workflows")) == 2
    subprocess.run(["actionlint"], cwd=repo.root, check=True)


def test_the_mending_hook_of_pre_commit_stops_a_commit_that_lacks_a_new_build_file(repo):
    hooks = {hook["id"]: hook for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())}
    repo.write(MODULE | {"a/a.go": go("a")})
    command = shlex.split(hooks["kubewright-fix"]["entry"])
    assert [subprocess.run(command, cwd=repo.root).returncode for _ in range(2)] == [1, 0]
