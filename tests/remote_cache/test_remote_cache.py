"""Two queues that share nothing but a real HTTP cache server on loopback."""

import re
import subprocess

import pytest

from tests.support.bazel import LOAD, bazel_workspace
from tests.support.queue import make_branches
from tests.support.scratch import Scratch


@pytest.fixture
def cache_server(tmp_path):
    """Bazel's HTTP cache protocol is GET and PUT below /ac and /cas, which any WebDAV server speaks."""
    for name in ("ac", "cas"):
        (tmp_path / "store" / name).mkdir(parents=True)
    command = ["rclone", "serve", "webdav", str(tmp_path / "store"), "--addr", "127.0.0.1:0", "--config", ""]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(found[0] for line in server.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
        finally:
            server.terminate()


def logs(repo):
    return "".join(path.read_text() for path in repo.root.glob(".git/kubewright/queue/main/runs/*/log"))


def test_a_second_machine_reuses_what_the_first_has_tested(repo, tmp_path, cache_server):
    with bazel_workspace(repo.root):
        files = {
            "kubewright.toml": f'[queue]\nremote-cache = "{cache_server}"\ndisk-cache = false\n',
            "app/BUILD.bazel": LOAD + 'shell_test(name = "test", srcs = ["a"], command = "! grep broken app/a")',
            "app/a": "fine",
        }
        repo.commit("Start", files)
        other = Scratch(tmp_path / "other", git=False)
        other.git("clone", "-q", str(repo.root), ".")
        for machine in (repo, other):
            make_branches(machine, {"good": {"app/a": "better"}})
            assert machine.run("queue", "run", "--base", "main", "good").status == 0
        assert "Executed 1 out of 1 test" in logs(repo)
        assert "remote cache hit" in logs(other) and "Executed 0 out of 1 test" in logs(other)

        make_branches(other, {"bad": {"app/a": "broken"}})
        reason = other.run("queue", "run", "--base", "main", "--format", "json", "bad").json()["rejected"][0]["reason"]
        with open(reason.removeprefix("//app:test failed; see ")) as log:
            assert "broken" in log.read()
