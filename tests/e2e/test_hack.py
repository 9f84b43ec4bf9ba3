"""The wrappers in hack/ and .ci/, in a copy of the checkout, and the pins that they install from."""

import os
import re
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.checkout import ROOT, copy_checkout
from tests.support.scratch import Scratch

DEV = (sys.executable, "hack/dev.py")


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    return Scratch(copy_checkout(tmp_path_factory.mktemp("hack") / "a checkout"))


@pytest.fixture
def add(checkout):
    """Write files into the checkout for the length of one test."""
    added = {}
    yield lambda files: (added.update(files), checkout.write(files))
    checkout.write(dict.fromkeys(added))


def run(checkout, *command, cwd="", **options):
    return subprocess.run(command, cwd=checkout.root / cwd, capture_output=True, text=True, **options)


def test_a_failing_test_fails_the_tests_task(checkout, add):
    add({"tests/test_two.py": "def test_true(): assert 1 < 2\ndef test_false(): assert 2 < 1\n"})

    passing, failing = (
        run(checkout, *DEV, "-s", "tests", "--", "-n0", f"tests/test_two.py::test_{name}") for name in ("true", "false")
    )

    assert (passing.returncode, failing.returncode) == (0, 1), passing.stderr
    assert "1 failed" in failing.stdout


@pytest.mark.parametrize(("task", "argument"), [("bazel", "--no such flag"), ("kubewright", "no such command")])
def test_a_program_keeps_its_arguments_and_its_exit_status(checkout, task, argument):
    done = run(checkout, *DEV, "-s", task, "--", argument)

    assert done.returncode == 2
    assert re.search(f"""['"]{argument}['"]""", done.stderr)


def test_kubewright_runs_where_the_user_is_and_has_standard_output_to_itself(checkout):
    arguments = ["owners", "who", "--format", "json", "dev.py"]

    done = run(checkout, sys.executable, "dev.py", "-s", "kubewright", "--", *arguments, cwd="hack")

    assert done.stdout == checkout.run(*arguments, cwd="hack").stdout != ""


def test_a_stale_build_file_fails_the_check_and_stops_the_pipeline_until_it_is_updated(checkout, add):
    add({"tools/kubewright/added/__init__.py": "import yaml\n", "tools/kubewright/added/BUILD.bazel": ""})

    stale = run(checkout, "./verify-bazel.sh", cwd="hack")
    pipeline = run(checkout, *DEV)
    updated = run(checkout, "hack/update-bazel.sh", "tools/kubewright/added")
    fresh = run(checkout, "hack/verify-bazel.sh", "tools/kubewright/added")

    assert [done.returncode for done in (stale, pipeline, updated, fresh)] == [1, 1, 0, 0]
    assert "@pip//pyyaml" in stale.stdout
    assert "bazel test" not in pipeline.stderr


def test_an_unreadable_build_file_fails_the_update(checkout, add):
    add({"tools/kubewright/added/BUILD.bazel": "py_library(\n"})

    done = run(checkout, "hack/update-bazel.sh")

    assert done.returncode != 0
    assert "tools/kubewright/added/BUILD.bazel:" in done.stderr


def test_a_failed_installation_ends_in_one_line(checkout, tmp_path):
    (tmp_path / "file").touch()
    no_store = {"XDG_CACHE_HOME": str(tmp_path / "file")}
    no_index = {"UV_OFFLINE": "1", "UV_CACHE_DIR": str(tmp_path / "empty")}

    for environment in (no_store, no_index):
        done = run(checkout, *DEV, "-s", "lint", env=os.environ | environment)

        assert done.returncode == 1 and "Traceback" not in done.stderr
        assert done.stderr.splitlines()[-1].startswith("hack/dev.py: ")


def test_ci_fails_whichever_of_its_steps_does(checkout, tmp_path):
    steps = tmp_path / "steps"
    for name, body in {"python3": f'echo "$*" >> {steps}; [ "$*" != "$FAILING" ]', "chromium": ""}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)

    def ci(failing):
        environment = {"PATH": f"{tmp_path}:{os.defpath}", "FAILING": failing}
        return run(checkout, "bash", ".ci/run", env=environment).returncode

    assert ci("") == 0
    assert {ci(step) for step in steps.read_text().splitlines()} == {1}


def test_every_pin_has_a_hash_and_no_address():
    for file in (ROOT / "hack/pins").rglob("*.txt"):
        for pin in file.read_text().replace("\\\n", "").splitlines():
            assert re.search(r"[ :][0-9a-f]{64}$", pin) and "://" not in pin, f"{file}: {pin}"


def test_the_pins_meet_every_requirement_in_pyproject():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    project = settings["project"]
    groups = [
        project["dependencies"],
        *project["optional-dependencies"].values(),
        *settings["dependency-groups"].values(),
    ]
    pins = "".join(file.read_text() for file in (ROOT / "hack/pins").glob("*.txt"))
    pinned = dict(re.findall(r"^(\S+)==(\S+)", pins, re.MULTILINE))

    for requirement in (Requirement(text) for group in groups for text in group):
        version = pinned.get(canonicalize_name(requirement.name))
        assert version and version in requirement.specifier, f"{requirement}: run `python3 hack/dev.py -s lock`"
