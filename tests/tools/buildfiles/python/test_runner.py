import os
import subprocess
import sys

import pytest

from tests.support.python_tree import MAIN_BLOCK, directives, generate, manifest, rules, run

PYTEST = {"kubewright.toml": "[python]\npytest = true", "gazelle_python.yaml": manifest(pytest="pytest")}
TOGETHER = directives("python_generation_mode_per_package_require_test_entry_point false")


@pytest.mark.parametrize(
    ("source", "status"), [("def test_it(): pass", 0), ("def test_it(): assert False", 1), ("def check(): pass", 5)]
)
def test_the_target_runs_pytest_and_fails_when_nothing_is_collected(repo, source, status):
    generate(repo, PYTEST | {"a/test_x.py": source})
    test = rules(repo, "a")["test_x"]
    assert test["deps"] == ["@pip//pytest"]
    arguments = [argument.replace("$(rootpath :", "a/").removesuffix(")") for argument in test["args"]]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", test["main_module"], *arguments]
    assert subprocess.run(command, cwd=repo.root, env=environment, capture_output=True).returncode == status


def test_without_the_setting_a_test_that_would_run_nothing_gets_a_warning(repo):
    result = run(repo, {"a/test_x.py": "def test_it(): pass"})
    assert result.stderr.startswith("a/test_x.py: warning: with no main block")
    assert rules(repo, "a")["test_x"] == {"kind": "py_test", "srcs": ["test_x.py"]}


@pytest.mark.parametrize(
    "files",
    [
        {"a/test_x.py": MAIN_BLOCK},
        {"a/BUILD.bazel": directives("map_kind py_test py_test //:defs.bzl")},
        {"a/BUILD.bazel": 'load("//:defs.bzl", "py_test")\npy_test(name = "test_x")'},
        {"a/BUILD.bazel": 'py_test(name = "test_x", main = "//tools:runner.py")'},
    ],
)
def test_a_test_that_has_its_own_way_to_run_is_left_to_it(repo, files):
    generate(repo, PYTEST | {"a/test_x.py": ""} | files)
    assert "pytest" not in repo.read("a/BUILD.bazel")


def test_the_arguments_follow_the_files_and_keep_what_people_added(repo):
    generate(repo, PYTEST | {"BUILD.bazel": TOGETHER, "a/test_x.py": "", "a/test_y.py": ""})
    edited = repo.read("a/BUILD.bazel").replace("args = [", 'args = [\n"-x",  # stop early\n')
    generate(repo, {"a/BUILD.bazel": edited, "a/test_x.py": None, "a/test_z.py": ""})
    assert rules(repo, "a")["a_test"]["args"] == ["-x", "$(rootpath :test_y.py)", "$(rootpath :test_z.py)"]
    assert "# stop early" in repo.read("a/BUILD.bazel")


def test_pytest_must_be_in_the_manifest(repo):
    result = run(repo, PYTEST | {"gazelle_python.yaml": "", "a/test_x.py": ""})
    assert (result.status, result.stderr.partition(";")[0]) == (1, 'a/test_x.py: nothing provides "pytest"')
