"""The rules in tools/bazel, on small programs in a workspace that is set up like this one."""

import os
import subprocess

import pytest

from kubewright.bazel.client import Bazel
from kubewright.bazel.results import Status
from kubewright.repo.settings.bazel import BazelSettings
from tests.support.bazel import remove_outputs, run_bazel, stop_servers
from tests.support.checkout import copy_checkout
from tests.support.scratch import Scratch

FILES = {
    "src/greeting/BUILD.bazel": """
        load("//tools/bazel:defs.bzl", "py_binary", "py_library", "py_test")

        py_library(name = "words", srcs = ["words.py"], data = ["words.txt"], imports = [".."])
        py_library(name = "lib", srcs = ["__init__.py"], imports = [".."])
        py_library(name = "misspelt", srcs = ["misspelt.py"])
        py_binary(name = "greet", srcs = ["greet.py"], deps = [":words", "@pip//bazel_runfiles"])

        py_test(name = "declared", srcs = ["test_words.py"], deps = [":words"])
        py_test(name = "undeclared", srcs = ["test_words.py"], deps = [":lib"])
        py_test(name = "declared_library", srcs = ["test_library.py"], deps = ["@pip//pyyaml"])
        py_test(name = "undeclared_library", srcs = ["test_library.py"])
        py_test(name = "empty", srcs = ["test_empty.py"])
        py_test(name = "failing", srcs = ["test_environment.py"])
        py_test(name = "environment", srcs = ["test_environment.py"], env = {"WORD": "hello"})
    """,
    "src/greeting/__init__.py": "",
    "src/greeting/words.py": "HELLO = 'hello'\n",
    "src/greeting/words.txt": "good day",
    "src/greeting/misspelt.py": "deff f(): pass\n",
    "src/greeting/greet.py": """
        import os, sys
        from runfiles import Runfiles
        from greeting import words

        with open(Runfiles.Create().Rlocation("kubewright/src/greeting/words.txt", source_repo="")) as file:
            print(file.read(), sys.argv[1:], os.path.exists(words.__cached__))
    """,
    "src/greeting/test_words.py": "def test(): import greeting.words\n",
    "src/greeting/test_library.py": "def test(): import yaml\n",
    "src/greeting/test_empty.py": "def check(): pass\n",
    "src/greeting/test_environment.py": "import os\ndef test(): assert os.environ.get('WORD') == 'hello'\n",
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root, outputs = tmp_path_factory.mktemp("rules"), tmp_path_factory.mktemp("outputs")
    copy_checkout(root, "WORKSPACE", "BUILD.bazel", ".bazelrc", "pyproject.toml", "tools/bazel", "hack/pins")
    Scratch(root, git=False).write(FILES | {"user.bazelrc": f"startup --output_user_root={outputs}"})
    yield root
    stop_servers(outputs)
    remove_outputs(outputs)


@pytest.fixture(scope="module")
def results(root):
    targets = Bazel(str(root), BazelSettings()).test(["//src/..."], ["--keep_going", "--nocache_test_results"]).targets
    return {label.partition(":")[2]: result for label, result in targets.items()}


@pytest.mark.parametrize("name", ["declared", "declared_library", "environment"])
def test_a_test_that_declares_what_it_uses_passes(results, name):
    assert results[name].status is Status.PASSED


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("undeclared", "No module named 'greeting.words'"),
        ("undeclared_library", "No module named 'yaml'"),
        ("empty", "no tests ran"),
        ("failing", "assert None == 'hello'"),
    ],
)
def test_an_undeclared_import_an_empty_file_or_a_false_assertion_fails(results, name, reason):
    assert results[name].status is Status.FAILED
    with open(results[name].log) as log:
        assert reason in log.read()


def test_a_syntax_error_fails_the_build(results):
    assert results["misspelt"].status is Status.FAILED_TO_BUILD


def test_a_program_gets_its_data_its_bytecode_and_its_arguments_as_they_were_quoted(root):
    done = run_bazel(root, "run", "//src/greeting:greet", "--", "two words", "*", "--version")

    assert done.stdout == "good day ['two words', '*', '--version'] True\n"


def test_a_program_that_another_starts_uses_its_own_runfiles(root):
    run_bazel(root, "run", "//src/greeting:greet")
    others = os.environ | {"RUNFILES_DIR": "/", "RUNFILES_MANIFEST_FILE": os.devnull}

    assert subprocess.check_output(["bazel-bin/src/greeting/greet"], cwd=root, env=others) == b"good day [] True\n"


def test_a_distribution_brings_the_extras_that_it_asks_of_others(root):
    assert "cryptography_files" in run_bazel(root, "query", "deps(@pip//pygithub, 1)").stdout
    assert "cryptography_files" not in run_bazel(root, "query", "deps(@pip//pyjwt, 1)").stdout


def test_libraries_that_are_not_the_pinned_ones_are_refused(root):
    pins = root / "hack/pins/libraries.txt"
    before = pins.read_text()
    pins.write_text(before + "six==1.17.0\n")
    try:
        done = run_bazel(root, "build", "//src/greeting:greet", check=False)
    finally:
        pins.write_text(before)

    assert done.returncode == 1
    assert "the installed libraries are not those in" in done.stderr
