"""Cuts releases whose artifacts a real Bazel builds, in one small workspace."""

import hashlib
import shutil

import pytest

from tests.support.bazel import LOAD, bazel_workspace, run_bazel
from tests.support.github.fixtures import github
from tests.support.history import block
from tests.support.scratch import Scratch

__all__ = ["github"]

TARGET = 'output(\n    name = "{}",\n    out = "{}",\n    command = "{}",\n)\n'


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    with bazel_workspace(tmp_path_factory.mktemp("release") / "repo") as root:
        yield root


@pytest.fixture
def project(workspace):
    """Starts a new history in the shared workspace, given {target: (file name, shell command)} to release."""

    def start(targets):
        for leftover in (".git", "dist"):
            shutil.rmtree(workspace / leftover, ignore_errors=True)
        (workspace / "CHANGELOG.md").unlink(missing_ok=True)
        repo = Scratch(workspace)
        files = {f"{name}/BUILD.bazel": LOAD + TARGET.format(name, *target) for name, target in targets.items()}
        settings = f"[github]\nretries = 0\n[release]\nartifacts = {[f'//{name}' for name in targets]}\n"
        repo.commit(f"Start\n\n{block('Started.')}", files | {"kubewright.toml": settings})
        return repo

    return start


def test_a_failed_upload_is_finished_by_a_rerun_with_the_recorded_files(project, github):
    repo = project({"one": ("one.txt", "echo 1 > $OUT"), "two": ("two.txt", "echo 2 > $OUT")})
    github.adopt(repo.root)
    github.intercept("POST .*/assets", lambda: None, times=3)
    github.fail("POST .*/assets")
    failed = repo.run("release", "cut", "v1.0.0", "--publish")
    assert (failed.status, "uploaded two.txt" in failed.stderr) == (2, True), failed.stderr
    shutil.rmtree(repo.root / "dist")
    finished = repo.run("release", "cut", "v1.0.0", "--publish")
    assert [line for line in finished.stderr.split("\n") if "uploaded" in line] == ["uploaded SHA512SUMS"]
    (release,) = github.releases
    assets = {asset.name: asset.content for asset in release.assets}
    digest = hashlib.sha512(b"1\n").hexdigest()
    assert (len(release.assets), assets["one.txt"]) == (4, b"1\n")
    assert assets["SHA512SUMS"].startswith(f"{digest}  one.txt\n".encode())
    assert assets["SHA256SUMS"].startswith(hashlib.sha256(b"1\n").hexdigest().encode() + b"  one.txt\n")
    assert f"/releases/download/v1.0.0/one.txt) | `{digest}` |" in release.body
    assert (repo.git("rev-list", "--count", "HEAD"), repo.git("status", "--porcelain")) == ("2", "")


def test_files_that_differ_from_the_record_are_never_published(project, github):
    repo = project({"one": ("one.txt", "head -c 16 /dev/urandom > $OUT")})
    github.adopt(repo.root)
    assert repo.run("release", "cut", "v1.0.0").status == 0
    repo.write({"dist/v1.0.0/one.txt": "changed"})
    run_bazel(repo.root, "clean")
    assert "do not build to the checksums" in repo.run("release", "cut", "v1.0.0", "--publish").stderr
    assert not github.releases


@pytest.mark.parametrize(
    ("targets", "status", "message"),
    [
        ({"one": ("one.txt", "exit 1")}, 1, "Bazel could not build //one"),
        ({"one": ("same.txt", "echo > $OUT"), "two": ("same.txt", "echo > $OUT")}, 2, 'two artifacts are called "same'),
    ],
)
def test_a_build_that_gives_no_release_leaves_no_trace(project, targets, status, message):
    repo = project(targets)
    result = repo.run("release", "cut", "v1.0.0")
    assert (result.status, message in result.stderr) == (status, True), result.stderr
    assert (repo.git("tag"), repo.git("status", "--porcelain", "--ignored")) == ("", "")
