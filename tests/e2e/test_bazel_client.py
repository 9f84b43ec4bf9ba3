"""kubewright's Bazel client against the real Bazel."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from kubewright.bazel.client import Bazel
from kubewright.bazel.results import Outcome, Status
from kubewright.repo.settings.bazel import BazelSettings
from tests.support.bazel import LOAD, bazel_workspace, run_bazel
from tests.support.scratch import Scratch

TARGETS = """
output(name = "report", command = 'echo made > "$OUT"', out = "a report.txt")
output(name = "broken", command = "echo no compiler >&2; exit 1")
shell_test(name = "passes", command = "echo all well")
shell_test(name = "fails", command = "echo it went wrong; exit 1")
shell_test(name = "unbuildable", deps = [":broken"])
shell_test(name = "unanalysable", deps = [":nothing"])
shell_test(name = "greets", command = 'test "$GREETING" = "good day"')
shell_test(name = "flaky", command = "test -e $MARK || { touch $MARK; exit 1; }", tags = ["local"])
shell_test(name = "hangs", command = "echo $$ > $MARK; exec sleep 600", tags = ["local"])
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    with bazel_workspace(tmp_path_factory.mktemp("client") / "work tree") as root:
        Scratch(root, git=False).write({"a/BUILD.bazel": LOAD + TARGETS, "unreadable/BUILD.bazel": "oops(\n"})
        yield root


@pytest.fixture
def bazel(root):
    return Bazel(str(root), BazelSettings())


def statuses(result):
    return {label: target.status for label, target in result.targets.items()}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_each_target_gets_its_own_result_and_log(bazel, tmp_path):
    expected = {
        "//a:passes": Status.PASSED,
        "//a:report": Status.PASSED,
        "//a:fails": Status.FAILED,
        "//a:flaky": Status.FLAKY,
        "//a:broken": Status.FAILED_TO_BUILD,
        "//a:unbuildable": Status.FAILED_TO_BUILD,
        "//a:unanalysable": Status.FAILED_TO_BUILD,
        "//a:absent": Status.FAILED_TO_BUILD,
    }
    flags = ["--keep_going", "--flaky_test_attempts=2", f"--test_env=MARK={tmp_path}/mark"]

    result = bazel.test(expected, flags, log=str(tmp_path / "log"))

    assert result.outcome is Outcome.FAILED
    assert statuses(result) == expected
    assert "it went wrong" in Path(result.targets["//a:fails"].log).read_text()
    assert "all well" in Path(result.targets["//a:passes"].log).read_text()
    assert "no compiler" in Path(result.targets["//a:unbuildable"].log).read_text()
    assert "no such target" in result.targets["//a:absent"].message
    assert [result.targets[label].is_test for label in ("//a:passes", "//a:report")] == [True, False]
    assert "FLAKY" in (tmp_path / "log").read_text()


def test_a_failure_is_not_blamed_on_the_targets_that_it_stopped(bazel, tmp_path):
    result = bazel.test(["//a:broken", "//a:hangs"], [f"--test_env=MARK={tmp_path}/mark"])

    assert statuses(result) == {"//a:broken": Status.FAILED_TO_BUILD, "//a:hangs": Status.NOT_RUN}
    assert [target.label for target in result.failures] == ["//a:broken"]


@pytest.mark.parametrize(
    ("label", "blamed"), [("//a:absent", True), ("//a:unanalysable", True), ("//unreadable:all", False)]
)
def test_a_label_that_does_not_load_fails_the_command(bazel, label, blamed):
    result = bazel.test([label, "//a:passes"])

    assert result.outcome is Outcome.FAILED
    # Whether Bazel's events name a pattern whose package does not parse varies from run to run.
    assert [target.label for target in result.failures] in ([[label]] if blamed else [[label], []])


def test_a_build_names_its_outputs(bazel):
    (output,) = bazel.build(["//a:report"]).targets["//a:report"].outputs

    assert Path(output).read_text() == "made\n"


def test_more_labels_than_a_command_line_holds_and_no_test_among_them_pass(bazel):
    assert bazel.test(["//a:report"] * 20_000).passed


def test_a_repeated_test_is_reported_as_cached(bazel):
    first, second = (bazel.test(["//a:passes"], ["--test_env=FRESH=1"]).targets["//a:passes"] for _ in range(2))

    assert (first.cached, second.cached) == (False, True)


def test_bazel_gets_the_given_environment_and_the_flags_in_the_settings(root):
    settings = BazelSettings(flags=("--test_env=GREETING",))

    given = Bazel(str(root), settings, os.environ | {"GREETING": "good day"}).test(["//a:greets"])
    inherited = Bazel(str(root), settings).test(["//a:greets"])

    assert (given.outcome, inherited.outcome) == (Outcome.PASSED, Outcome.FAILED)


def test_a_bad_flag_is_no_verdict_on_the_code(bazel):
    assert bazel.test(["//a:passes"], ["--no_such_flag"]).outcome is Outcome.BROKEN


def test_a_test_that_outlasts_its_limit_has_timed_out(bazel, tmp_path):
    result = bazel.test(["//a:hangs"], ["--test_timeout=1", f"--test_env=MARK={tmp_path}/mark"])

    assert (result.outcome, statuses(result)) == (Outcome.FAILED, {"//a:hangs": Status.TIMED_OUT})


def test_cancelling_ends_the_running_test_and_frees_the_server(bazel, tmp_path):
    mark, cancel = tmp_path / "mark", threading.Event()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(bazel.test, ["//a:hangs"], [f"--test_env=MARK={mark}"], cancel=cancel)
        try:
            wait_until(lambda: mark.exists() and mark.read_text())
        finally:
            cancel.set()

    assert running.result().outcome is Outcome.CANCELLED
    assert statuses(running.result()) == {"//a:hangs": Status.NOT_RUN}
    wait_until(lambda: not is_running(int(mark.read_text())))
    assert bazel.test(["//a:passes"], timeout=120).passed


def test_shutdown_stops_the_server(bazel, root):
    server = int(run_bazel(root, "info", "server_pid").stdout)

    bazel.shutdown()

    wait_until(lambda: not is_running(server))
