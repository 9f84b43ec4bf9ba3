"""What //:ci-artifacts builds. Run by `python3 hack/dev.py -s artifacts`, which sets ARTIFACTS_DIR."""

import gzip
import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.support.bazel import remove_outputs, run_bazel, stop_servers
from tests.support.checkout import copy_checkout

NODE = {
    "apiVersion": "v1",
    "kind": "Node",
    "metadata": {"name": "only-node"},
    "status": {"allocatable": {"cpu": "1", "memory": "1Gi", "pods": "10"}},
}
SPEC = {"containers": [{"name": "app", "image": "app"}]}
POD = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "app", "namespace": "default"}, "spec": SPEC}
DAEMON_SET = {
    "apiVersion": "apps/v1",
    "kind": "DaemonSet",
    "metadata": {"name": "agent", "namespace": "default", "uid": "1"},
    "spec": {"selector": {"matchLabels": {"a": "b"}}, "template": {"metadata": {"labels": {"a": "b"}}, "spec": SPEC}},
}
REVIEW = {
    "apiVersion": "admission.k8s.io/v1",
    "kind": "AdmissionReview",
    "request": {
        "uid": "the-request",
        "kind": {"group": "", "version": "v1", "kind": "Pod"},
        "resource": {"group": "", "version": "v1", "resource": "pods"},
        "namespace": "default",
        "operation": "CREATE",
        "object": POD,
    },
}
# For each component: its offline command, the documents to give it, and what its answer must mention.
JOBS = {
    "admission": ("review", [REVIEW], "the-request"),
    "controller": ("plan", [NODE, DAEMON_SET], "only-node"),
    "scheduler": ("plan", [NODE, POD], "only-node"),
}
IMPORT_EVERYTHING = """
import importlib, os, pwd, socket, ssl, sys
for name in os.listdir(next(path for path in sys.path if path.endswith("lib-dynload"))):
    importlib.import_module(name.partition(".")[0])
assert ssl.create_default_context().get_ca_certs()
assert pwd.getpwuid(65532) and socket.getaddrinfo("127.0.0.1", 443)
"""


def artifact(name):
    return Path(os.environ["ARTIFACTS_DIR"], name)


def assert_answers(command, component, **options):
    verb, documents, expected = JOBS[component]
    text = "\n---\n".join(map(json.dumps, documents))
    done = subprocess.run([*command, verb, "-"], input=text, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    assert expected in done.stdout


def unpack_image(path, root):
    """Unpack an image as a runtime would, checking every digest, and return its configuration."""
    with tarfile.open(path) as image:

        def blob(descriptor):
            data = image.extractfile(f"blobs/{descriptor['digest'].replace(':', '/')}").read()
            assert (f"sha256:{hashlib.sha256(data).hexdigest()}", len(data)) == (
                descriptor["digest"],
                descriptor["size"],
            )
            return data

        manifest = json.loads(blob(json.load(image.extractfile("index.json"))["manifests"][0]))
        config = json.loads(blob(manifest["config"]))
        for descriptor, diff_id in zip(manifest["layers"], config["rootfs"]["diff_ids"], strict=True):
            data = gzip.decompress(blob(descriptor))
            assert f"sha256:{hashlib.sha256(data).hexdigest()}" == diff_id
            with tarfile.open(fileobj=io.BytesIO(data)) as layer:
                assert all(entry.mode & 0o004 for entry in layer)
                layer.extractall(root, filter="data")
    return config["config"]


@pytest.mark.parametrize("component", JOBS)
def test_a_component_starts_inside_its_image(component, tmp_path):
    config = unpack_image(artifact(f"{component}.oci.tar"), tmp_path)
    inside = ["unshare", "--map-root-user", "--net", f"--root={tmp_path}", "--wd=/"]
    environment = {"PATH": os.environ["PATH"]}

    assert_answers([*inside, *config["Entrypoint"]], component, env=environment)
    subprocess.run([*inside, config["Entrypoint"][0], "-c", IMPORT_EVERYTHING], env=environment, check=True)
    assert config["User"] == "65532:65532"


@pytest.mark.parametrize("component", JOBS)
def test_an_archive_needs_only_an_interpreter_and_unpacks_once(component, tmp_path):
    for _ in range(2):
        command = [sys.executable, "-S", artifact(f"{component}.pyz")]
        assert_answers(command, component, env={"XDG_CACHE_HOME": str(tmp_path)})

    assert len(list(tmp_path.glob("*/*"))) == 1


def test_an_archive_tells_another_python_which_one_it_needs():
    as_another = "import runpy, sys; sys.version = '3.12.1'; runpy.run_path(sys.argv[1], run_name='__main__')"

    done = subprocess.run([sys.executable, "-c", as_another, artifact("scheduler.pyz")], capture_output=True, text=True)

    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "Python 3.11" in done.stderr


def test_an_archive_runs_by_itself_without_a_cache_and_leaves_nothing(tmp_path):
    environment = {"PATH": os.environ["PATH"], "XDG_CACHE_HOME": os.devnull, "TMPDIR": str(tmp_path)}

    assert_answers([artifact("scheduler.pyz")], "scheduler", env=environment)

    assert not list(tmp_path.iterdir())


def test_another_checkout_path_and_umask_build_the_same_bytes_and_only_on_request(tmp_path):
    root, outputs = tmp_path / "another checkout", tmp_path / "outputs"
    bazel = [root, f"--output_user_root={outputs}", "build", "--disk_cache="]
    umask = os.umask(0o077)
    try:
        copy_checkout(root)
        run_bazel(*bazel, "//components/...")
        assert not list(root.glob("bazel-bin/components/*/*.pyz")) + list(root.glob("bazel-bin/**/*.tar*"))
        run_bazel(*bazel, "//:ci-artifacts")
        for component in JOBS:
            for name in (f"{component}.pyz", f"{component}.oci.tar"):
                assert digest(root / "bazel-bin/components" / component / name) == digest(artifact(name)), name
    finally:
        os.umask(umask)
        stop_servers(outputs)
        remove_outputs(outputs)


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()
