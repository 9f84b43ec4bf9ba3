"""Finding Bazel, and what is made of how it ends."""

import pytest

from kubewright.bazel.client import Bazel, find_command
from kubewright.bazel.results import Outcome
from kubewright.repo.errors import UserError
from kubewright.repo.settings.bazel import BazelSettings


def program(path, body="exit 0"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def test_the_first_folder_on_path_wins_and_within_it_bazelisk(tmp_path):
    bazel, _, bazelisk = (program(tmp_path / name) for name in ("one/bazel", "two/bazel", "two/bazelisk"))

    assert find_command(".", BazelSettings(), {"PATH": f"{tmp_path}/one:{tmp_path}/two"}) == [bazel]
    assert find_command(".", BazelSettings(), {"PATH": f"{tmp_path}/two:{tmp_path}/one"}) == [bazelisk]


def test_a_configured_path_starts_at_the_work_tree(tmp_path):
    script = program(tmp_path / "hack/bazel.sh")

    assert find_command(str(tmp_path), BazelSettings(command=("hack/bazel.sh", "-v"))) == [script, "-v"]


@pytest.mark.parametrize(
    ("command", "message"), [((), "no bazelisk or bazel on PATH"), (("hack/gone.sh",), '"hack/gone.sh", which is')]
)
def test_a_missing_bazel_is_named(tmp_path, command, message):
    with pytest.raises(UserError, match=message):
        Bazel(str(tmp_path), BazelSettings(command=command), {"PATH": str(tmp_path)})


@pytest.mark.parametrize(
    ("body", "outcome"),
    [("exit 37", Outcome.BROKEN), ("kill -9 $$", Outcome.BROKEN), ("sleep 600", Outcome.TIMED_OUT)],
)
def test_a_bazel_that_crashes_or_hangs_gives_no_verdict(tmp_path, body, outcome):
    bazel = Bazel(str(tmp_path), BazelSettings(command=(program(tmp_path / "wrapper", body),)))

    assert bazel.test(["//..."], timeout=0.2 if outcome is Outcome.TIMED_OUT else None).outcome is outcome


def test_no_labels_need_no_bazel_command(tmp_path):
    assert Bazel(str(tmp_path), BazelSettings(command=("false",))).test([]).passed
