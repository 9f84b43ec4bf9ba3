"""Cuts a release of this repository's three components in a scratch clone, and runs what comes out."""

import hashlib
import json
import subprocess
import sys
import tarfile

import pytest

from tests.support.bazel import remove_outputs, stop_servers
from tests.support.checkout import copy_checkout
from tests.support.history import block
from tests.support.manifests import node, pod, workload
from tests.support.scratch import Scratch

POD = {"group": "", "version": "v1"}
REQUEST = {"uid": "the-request", "operation": "CREATE", "namespace": "default", "object": pod("app")}
REQUEST |= {"kind": POD | {"kind": "Pod"}, "resource": POD | {"resource": "pods"}}
# For each component: its offline command, its input, and what its answer must mention.
JOBS = {
    "admission": (
        "review",
        [{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": REQUEST}],
        "the-request",
    ),
    "controller": ("plan", [node("only-node"), workload("DaemonSet", "agent")], "only-node"),
    "scheduler": ("plan", [node("only-node"), pod("app")], "only-node"),
}


@pytest.fixture
def clone(tmp_path):
    repo, outputs = Scratch(copy_checkout(tmp_path / "clone")), tmp_path / "outputs"
    outputs.mkdir()
    repo.write({"user.bazelrc": f"startup --output_user_root={outputs}\n"})
    repo.run("verify", "--fix")  # Work in progress here may not have its BUILD files yet.
    repo.commit(f"Add the components\n\n{block('There are three components.', '/kind feature')}")
    yield repo
    stop_servers(outputs)
    remove_outputs(outputs)


def test_a_release_of_the_three_components_can_be_checked_and_run(clone, tmp_path):
    result = clone.run("release", "cut", "v9.0.0")
    assert result.status == 0, result.stderr
    assert (clone.git("describe"), clone.git("status", "--porcelain")) == ("v9.0.0", "")

    released, changelog = clone.root / "dist/v9.0.0", clone.git("show", "v9.0.0:CHANGELOG.md")
    assert "- There are three components." in changelog
    for component, (verb, documents, expected) in JOBS.items():
        for name in (f"{component}.pyz", f"{component}.oci.tar"):
            digest = hashlib.sha512((released / name).read_bytes()).hexdigest()
            assert f"{digest}  {name}\n" in (released / "SHA512SUMS").read_text()
            assert f"| {name} | `{digest}` |" in changelog
        with tarfile.open(released / f"{component}.oci.tar") as image:
            assert json.load(image.extractfile("index.json"))["manifests"]
        answer = subprocess.run(
            [sys.executable, "-S", released / f"{component}.pyz", verb, "-"],
            input="\n---\n".join(map(json.dumps, documents)),
            env={"XDG_CACHE_HOME": str(tmp_path / "cache")},
            capture_output=True,
            text=True,
        )
        assert (answer.returncode, expected in answer.stdout) == (0, True), answer.stderr
