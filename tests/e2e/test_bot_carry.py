"""`bot once --carry`, and the workflow's step that fetches the file."""

import io
import json
import os
import subprocess
import sys
import threading
import time
import zipfile
import zlib
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from unittest import mock

import pytest
import yaml

from kubewright.repo.templates import data_path
from tests.support.github.fixtures import github, project

__all__ = ["github", "project"]


def on_a_new_machine(project):
    project.github.wait(200)
    project.github.exchanges.clear()
    result = project.once("--carry", "cache", "--format", "json")
    project.forget()
    return result


def conversations_read(github):
    return sum("fragment Pull" in str(each.body) for each in github.exchanges)


def test_an_idle_run_reads_no_pull_request_and_still_follows_the_base(github, project, monkeypatch):
    for name, value in github.install_app().items():
        monkeypatch.setenv(name, value)
    github.ci = None
    ready, waiting = project.ready(), project.propose("b")
    first, _, idle = (on_a_new_machine(project).json() for _ in range(3))
    assert idle == first and not conversations_read(github) and len(github.counted) <= 3
    github.commit("main", {"net/b": "something else"})
    github.ci = lambda _: {"unit": "success"}
    on_a_new_machine(project)
    assert ready.merged and "needs-rebase" in waiting.labels


@pytest.mark.parametrize("fault", ["changed", "other credentials", "old", "not ours"])
def test_a_file_that_cannot_be_believed_is_passed_over(github, project, monkeypatch, fault):
    project.propose(title="Unannounced product")
    with mock.patch("time.time", return_value=time.time() - 4000 * (fault == "old")):
        on_a_new_machine(project)
    sealed = (project.machine.root / "cache").read_bytes()
    assert b"Unannounced" not in sealed
    if fault == "other credentials":
        github.tokens["another-token"] = github.login
        monkeypatch.setenv("GITHUB_TOKEN", "another-token")
    spoilt = {"changed": sealed[:99] + sealed[99:].swapcase(), "not ours": zlib.compress(b"[]")}
    project.machine.write({"cache": spoilt.get(fault, sealed)})
    assert "starting without it" in on_a_new_machine(project).stderr and conversations_read(github)


def test_an_earlier_file_does_not_bring_back_a_withdrawn_lgtm(github, project):
    github.ci = None
    pull = project.ready()
    on_a_new_machine(project)
    on_a_new_machine(project)
    earlier, updated, (candidate,) = (project.machine.root / "cache").read_bytes(), pull.updated, project.candidates()
    github.comment(pull, "net-approver", "/lgtm cancel")
    on_a_new_machine(project)
    project.machine.write({"cache": earlier})
    pull.updated = updated
    github.report(candidate, "unit", "success")
    on_a_new_machine(project)
    assert not project.landed() and "Needs lgtm" in project.status(pull)


def test_a_head_that_github_has_since_dropped_does_not_stop_the_run(github, project):
    pull = project.propose()
    on_a_new_machine(project)
    github.push(pull, {"net/other": "x"}, onto="main")
    github.storage.git("gc", "-q", "--prune=now")
    github.review(pull, "net-approver")
    on_a_new_machine(project)
    assert pull.merged


def test_a_file_that_cannot_be_written_is_named_and_a_dry_run_writes_none(project):
    assert "absent/cache: No such file" in project.once("--carry", "absent/cache", status=2).stderr
    project.once("--carry", "cache", "--dry-run")
    assert not (project.machine.root / "cache").exists()


def test_the_workflow_takes_one_file_from_the_artifact_and_keeps_its_token_from_the_store(tmp_path):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as members:
        for name in ("cache", "sitecustomize.py"):
            members.writestr(name, name)
    replies = {
        "/repos/a/b/actions/artifacts?name=kubewright-cache&per_page=1": json.dumps(
            {"artifacts": [{"id": 7, "expired": False}]}
        ).encode(),
        "/store": archive.getvalue(),
    }
    tokens = {}

    class Artifacts(BaseHTTPRequestHandler):
        def do_GET(self):
            tokens[self.path] = self.headers["Authorization"]
            self.send_response(200 if self.path in replies else 302)
            self.send_header("Location", "/store")
            self.end_headers()
            self.wfile.write(replies.get(self.path, b""))

    workflow = yaml.safe_load(Path(data_path("bot/templates/kubewright-bot.yml")).read_text())
    (script,) = (step["run"] for step in workflow["jobs"]["reconcile"]["steps"] if step.get("shell") == "python")
    with HTTPServer(("127.0.0.1", 0), Artifacts) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        variables = {"GITHUB_API_URL": f"http://127.0.0.1:{server.server_port}", "GITHUB_REPOSITORY": "a/b"}
        variables |= {"TOKEN": "t", "no_proxy": "127.0.0.1"}
        (folder := tmp_path / "job").mkdir()
        subprocess.run([sys.executable, "-c", script], cwd=folder, env=os.environ | variables, check=True)
        server.shutdown()
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"cache": "cache"}
    assert tokens["/repos/a/b/actions/artifacts/7/zip"] == "Bearer t" and tokens["/store"] is None
