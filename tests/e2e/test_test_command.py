"""`kubewright test` with the real Bazel."""

import pytest

from tests.support.bazel import LOAD, bazel_workspace
from tests.support.scratch import Scratch

PUBLIC = 'package(default_visibility = ["//visibility:public"])\n'
FILES = {
    "lib/BUILD.bazel": LOAD
    + PUBLIC
    + """
library(name = "lib", srcs = ["lib.txt"])
shell_test(name = "test", deps = [":lib"], command = "! grep wrong lib/lib.txt")
shell_test(name = "by_hand", deps = [":lib"], command = "false", tags = ["manual"])
shell_test(name = "elsewhere", deps = [":lib"], command = "false", target_compatible_with = [":other_system"])
constraint_setting(name = "system")
constraint_value(name = "other_system", constraint_setting = ":system")
""",
    "lib/lib.txt": "",
    "tool/BUILD.bazel": LOAD
    + """output(name = "tool", srcs = ["tool.txt"], command = '! grep wrong tool/tool.txt && touch $OUT')""",
    "tool/tool.txt": "",
    "env/BUILD.bazel": LOAD + """shell_test(name = "test", srcs = ["env.txt"], command = 'test "$WORD" = "a b"')""",
    "env/env.txt": "",
}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    with bazel_workspace(tmp_path_factory.mktemp("test") / "repo") as root:
        yield root


@pytest.fixture
def repo(workspace):
    repo = Scratch(workspace)
    repo.write(FILES)
    assert repo.run("verify", "--fix").status == 0
    repo.commit("Start")
    yield repo
    repo.git("reset", "-q", "--hard")
    repo.git("clean", "-qfd")


@pytest.mark.parametrize("path", ["lib/lib.txt", "tool/tool.txt"])
@pytest.mark.parametrize(("text", "status"), [("right", 0), ("wrong", 1)])
def test_affected_tests_run_and_other_affected_targets_are_built(repo, path, text, status):
    repo.write({path: text})
    result = repo.run("test", "--since", "HEAD", cwd="env")
    assert (result.status, result.stdout) == (status, "")


def test_without_a_revision_every_target_is_taken_and_flags_go_to_bazel(repo):
    assert repo.run("test").status == 1
    assert repo.run("test", "--", "--test_env", "WORD=a b").status == 0


def test_the_build_events_go_where_the_user_asks(repo, tmp_path):
    repo.write({"lib/lib.txt": "right"})
    assert repo.run("test", "--since=HEAD", "--", f"--build_event_json_file={tmp_path}/events").status == 0
    assert "//lib:test" in (tmp_path / "events").read_text()


def test_a_flag_that_bazel_refuses_is_no_verdict(repo):
    result = repo.run("test", "--", "--no_such_flag")
    assert result.status == 2 and "no verdict" in result.stderr


def test_a_dry_run_lists_what_bazel_would_be_given(repo):
    repo.write({"lib/lib.txt": "wrong"})
    result = repo.run("test", "--since=HEAD", "--dry-run")
    assert (result.status, result.stdout.split()) == (0, ["//lib:elsewhere", "//lib:lib", "//lib:test"])
    repo.write({".bazelversion": ""})
    assert repo.run("test", "--since=HEAD", "--dry-run").stdout == "//...\n"


def test_a_warning_stops_nothing_and_stays_out_of_the_list(repo):
    repo.write({"tool/tool.txt": "right", "OWNERS": "approvers: [root]\nmaintainers: [root]\n"})
    result = repo.run("test", "--since=HEAD", "--dry-run")
    assert (result.status, result.stdout) == (0, "//tool:tool\n") and result.stderr.startswith("OWNERS:2: warning")


def test_a_change_that_reaches_nothing_passes(repo):
    repo.write({"README.md": "Words"})
    result = repo.run("test", "--since=HEAD")
    assert (result.status, result.stderr) == (0, "No target is affected since HEAD\n")


def test_findings_stop_the_run_before_bazel(repo):
    repo.write({"OWNERS": "aprovers: [net-approver]\n"})
    result = repo.run("test", "--since=HEAD")
    assert result.status == 1 and result.stdout.startswith("OWNERS:1:") and "Bazel was not started" in result.stderr


def test_a_target_in_place_of_a_flag_is_refused(repo):
    result = repo.run("test", "//lib:test")
    assert result.status == 2 and "--since" in result.stderr
