"""The real server, as a process, with real PyGithub and git over HTTP against the stand-in."""

import re
import shutil
import socket
import subprocess
import sys

import pytest

from kubewright.repo.templates import data_path
from tests.support.github.fixtures import github, project

__all__ = ["github", "project"]


def test_from_opened_to_release_notes_through_failures(github, project, repo, monkeypatch):
    for name, value in github.install_app().items():
        monkeypatch.setenv(name, value)
    start = github.storage.branches()["main"]
    github.commit("release-1", {}, start="main")
    github.fail("GET /repos/example/widgets$", 503, times=5)
    with project.serving("--poll", 0.5) as server:
        server.until(lambda: "with 503" in server.get("/") or "read from GitHub 0" in server.get("/"))
        assert server.get("/healthz") == "ok\n"
        github.fail("POST .*/comments", after=True, times=2)
        github.limit("POST .*/labels")
        github.fail("graphql", 0)
        fix = project.propose("fix", body="/kind bug\n```release-note\nProxies reconnect.\n```")
        broken = project.propose("BROKEN", body="```release-note\nThis never ships.\n```")
        feature = project.propose("feature", body="/kind feature\n```release-note\nProxies speak IPv6.\n```")
        pulls = fix, broken, feature
        server.until(lambda: all(pull.comments for pull in pulls))

        github.drop_events = True
        with github.lock:
            github.comment(fix, "net-reviewer", "/cherry-pick release-1")
            for pull in pulls:
                github.review(pull, "net-approver")
        server.until(lambda: fix.merged and feature.merged and "ejected" in project.status(broken))
        server.until(lambda: "`release-1`: #4" in project.status(fix))

        github.drop_events, pick = False, github.pulls[4]
        github.comment(pick, "net-approver", "/lgtm\n/approve")
        server.until(lambda: 'kubewright_merged_total{base="release-1"} 1.0' in server.get("/metrics"))
        assert pick.merged and not project.candidates()
        assert "#3: merged" in project.machine.run("queue", "status", "--state", project.state).stdout
    assert server.process.returncode == 0 and "Traceback" not in server.log.read_text()

    repo.git("fetch", "-q", github.storage.path, "+refs/heads/*:refs/remotes/origin/*")
    repo.git("reset", "--hard", "origin/main")
    for branch, expected in (
        ("main", ["Proxies reconnect.", "Proxies speak IPv6."]),
        ("release-1", ["Proxies reconnect."]),
    ):
        notes = repo.run("notes", "draft", "--offline", "--format", "json", f"{start}..origin/{branch}").json()
        assert sorted(note["text"] for note in notes.values()) == expected
        assert next(note for note in notes.values() if "reconnect" in note["text"])["kinds"] == ["bug"]
    assert re.search(r"main: testing #\d #\d", server.log.read_text())
    written = [path.read_bytes() for path in (server.log, *project.state.rglob("*")) if path.is_file()]
    assert not [token for token in github.tokens if any(token.encode() in content for content in written)]


@pytest.mark.parametrize(("method", "after", "amnesia"), [("merge", False, False), ("squash", True, True)])
def test_a_kill_in_mid_landing_loses_nothing_and_lands_nothing_twice(github, project, method, after, amnesia):
    project.configure(f'[queue]\nmethod = "{method}"')
    github.ci, issue = None, github.open_issue()
    pulls = project.ready(body="Fixes #1\n/release-note-none"), project.ready("b")
    with project.serving("--poll", 3600) as server:
        (tested,) = server.until(project.candidates)
        server.until(lambda: all("being tested" in pull.comments[-1].body for pull in pulls))
        github.fail("POST .*git-receive-pack", 502, after=after)
        github.faults[-1].action = server.process.kill
        github.report(tested, "unit", "success")
        server.process.wait(180)
    assert bool(project.landed()) == after and issue.state == "open"
    if amnesia:
        project.forget()
    project.once()
    assert github.storage.branches() == {"main": tested} and project.landed() == [2, 3]
    assert {each.state for each in (issue, *pulls)} == {"closed"} and "Merged" in project.status(pulls[0])


def test_requests_do_not_grow_with_the_queue(github, project):
    github.ci, costs = None, []
    project.configure("[queue]\nmax-batch = 2")
    for size in (6, 20):
        for number in range(len(github.pulls), size):
            project.ready(f"file-{number}")
        pull = project.propose(f"new-{size}")
        for _ in range(3):
            github.wait(200)
            github.exchanges.clear()
            project.once()
        assert len(github.counted) <= 10
        github.exchanges.clear()
        github.comment(pull, "net-approver", "/lgtm\n/approve\n/priority critical-urgent")
        project.once()
        costs.append(len(github.counted))
    assert costs[1] <= costs[0] <= 15


def test_mistakes_at_the_start_are_named(github, project, monkeypatch):
    def complaint(*arguments):
        result = project.machine.run("bot", *arguments)
        assert result.status == 2
        return result.stderr

    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "choose another --host or --port" in complaint("serve", "--port", taken.getsockname()[1])
    assert "check the repository's name" in complaint("serve", "--port", 0, "--repo", "example/absent")
    assert "choose a writable directory with --state" in complaint("once", "--state", __file__)
    with project.serving(secret="") as server:
        server.until(lambda: "not yet read" not in server.get("/"))
        assert "only polls" in server.log.read_text()
        assert "another bot is working here" in complaint("once", "--state", project.state)
    (project.state / "mirror.git/cache.db").write_bytes(b"damaged" * 1000)
    (project.state / "mirror.git/refs/bases/main.lock").touch()
    project.once()
    monkeypatch.delenv("GITHUB_TOKEN")
    assert "set GITHUB_TOKEN" in complaint("once")


def test_it_serves_while_github_is_unreachable_and_stops_when_told(project, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("GITHUB_API_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        project.machine.write({"kubewright.toml": "[github]\nretries = 0"})
        with project.serving() as server:
            server.until(lambda: "gave no answer" in server.get("/"))
            assert server.get("/healthz") == "ok\n" and "last_sync_timestamp_seconds 0.0" in server.get("/metrics")
    assert server.process.returncode == 0 and "Traceback" not in server.log.read_text()


def test_without_the_extra_once_works_and_serve_says_what_to_install(project, tmp_path):
    hide = "import sys; sys.modules.update(dict.fromkeys(['starlette', 'uvicorn', 'prometheus_client']))"
    start = f"{hide}; sys.path[:] = {sys.path!r}; from kubewright.cli.main import console; console()"
    once, serve = (
        subprocess.run([sys.executable, "-c", start, "bot", action], cwd=tmp_path, capture_output=True, text=True)
        for action in ("once", "serve")
    )
    assert (once.returncode, serve.returncode) == (0, 2) and "pip install '.[bot]'" in serve.stderr


def test_the_workflow_passes_actionlint(repo):
    (workflows := repo.root / ".github/workflows").mkdir(parents=True)
    shutil.copy(data_path("bot/templates/kubewright-bot.yml"), workflows)
    linted = subprocess.run(["actionlint"], cwd=repo.root, capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout + linted.stderr


def test_queue_status_in_a_clone_finds_the_bots_queue(project, repo):
    pull = project.ready()
    for _ in range(3):
        assert repo.run("bot", "once").status == 0
    assert f"#{pull.number}: merged" in repo.run("queue", "status").stdout


def test_a_run_from_a_git_hook_leaves_that_repository_alone(project, repo, monkeypatch):
    pull = project.ready()
    monkeypatch.setenv("GIT_DIR", str(repo.root / ".git"))
    project.once()
    assert pull.merged and repo.git("config", "core.bare") == "false" and not repo.git("for-each-ref")
