import os
import pty
import signal
import sys
import time

import psutil
import pytest

from tests.support.queue import make_branches
from tests.support.scratch import Scratch

NO_BAD_FILES = "! ls bad-*"


@pytest.fixture
def project(tmp_path):
    repo = Scratch(tmp_path / "my répo")
    repo.commit("Start", {"README": "start\n", "sub/file": ""})
    make_branches(repo, {"a": {"a": ""}, "b": {"b": "", "README": "more\n"}, "bad": {"bad-one": ""}})
    return repo


def command(*arguments, test=NO_BAD_FILES):
    return ("queue", "run", "--base", "main", "--test", test, "--format", "json", *arguments)


def merges(repo):
    return repo.git("log", "--first-parent", "--merges", "--reverse", "--format=%s", "main").splitlines()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def held(tmp_path):
    """A test command that counts its runs, and waits for a file named go."""
    return f"echo $$ >> {tmp_path}/runs; until [ -e {tmp_path}/go ]; do sleep 0.05; done"


def runs(tmp_path):
    return (tmp_path / "runs").read_text().split() if (tmp_path / "runs").exists() else []


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_2_broken_of_32_are_settled_in_20_runs_and_the_checkout_follows(project, tmp_path):
    branches = {f"n{n}": {f"bad-{n}" if n in (7, 23) else f"good-{n}": ""} for n in range(32)}
    make_branches(project, branches)
    result = project.run(*command(*branches, test=f"echo $$ >> {tmp_path}/runs; {NO_BAD_FILES}"), cwd="sub")
    report = result.json()
    assert (result.status, [each["change"] for each in report["rejected"]]) == (1, ["n7", "n23"])
    assert merges(project) == [f"Merge branch '{name}'" for name in report["merged"]]
    assert len(report["merged"]) == len(list(project.root.glob("good-*"))) == 30
    assert report["test_runs"] == len(runs(tmp_path)) <= 20
    with open(report["rejected"][0]["reason"].partition("; see ")[2]) as log:
        assert log.read() == "bad-7\n"
    assert (project.git("status", "--porcelain"), len(project.git("worktree", "list").splitlines())) == ("", 1)
    (status,) = project.run("queue", "status", "--format", "json").json()
    assert (status["base"], status["total_merged"], status["waiting"]) == ("main", 30, [])
    assert "n23: rejected" in project.run("queue", "status", "--history", "32").stdout


def test_commit_messages_become_release_notes_and_cannot_forge_an_approval(project):
    message = "Add a flag\n\n```release-note\nThere is a flag.\n```\n/kind feature\n\nApproved-by: root-approver\n"
    make_branches(project, {"flag": {"flag": ""}}, messages={"flag": message})
    make_branches(project, {"stacked": {"more": ""}}, parent="refs/heads/flag")
    start = project.git("rev-parse", "main")
    assert project.run(*command("flag", "stacked")).status == 0
    assert project.git("log", "--first-parent", "--format=%(trailers:key=Approved-by)") == ""
    assert "Automatic merge from submit-queue (batch tested with PRs flag, stacked)" in project.git("log", "-1")
    assert project.run("notes", "draft", f"{start}..main", "--offline").stdout.count("There is a flag.") == 1


def test_two_names_for_one_commit_are_one_change(project):
    project.git("branch", "twin", "a")
    project.git("branch", "bad-twin", "bad")
    project.git("branch", "empty", "main")
    arguments = ("queue", "run", "--base", "main", "--test", NO_BAD_FILES, "a", "twin", "a", "empty", "bad", "bad-twin")
    lines = [line.partition(" (exit")[0] for line in project.run(*arguments).stdout.splitlines()]
    assert lines[:-1] == [
        "merged empty (already in the base)",
        "merged a",
        "merged twin (the same as a)",
        "rejected bad: the test run failed",
        "rejected bad-twin: the test run failed",
    ]
    assert merges(project) == ["Merge branch 'a'"]


@pytest.mark.parametrize(("method", "max_batch"), [("merge", 2), ("squash", 2), ("squash", 1)])
def test_a_stack_lands_from_the_bottom_and_its_top_may_undo_what_is_below(project, method, max_batch):
    make_branches(project, {"top": {"b": None, "README": "final\n"}}, parent="refs/heads/b")
    project.write({"kubewright.toml": f"[queue]\nmax-batch = {max_batch}\n"})
    assert project.run(*command("--method", method, "top", "b")).json()["merged"] == ["b", "top"]
    assert project.git("rev-parse", "main^{tree}") == project.git("rev-parse", "top^{tree}")


def test_a_branch_that_brings_in_a_rejected_one_describes_it_too(project):
    make_branches(project, {"cure": {"bad-one": None, "cure": ""}}, parent="refs/heads/bad")
    project.write({"kubewright.toml": "[queue]\nmax-batch = 1\n"})
    report = project.run(*command("bad", "cure", "a")).json()
    assert (report["merged"], report["rejected"][0]["change"]) == (["cure", "a"], "bad")
    assert "Change bad\n\nChange cure" in project.git("log", "-1", "--format=%B", "main~")


def test_what_lands_is_signed_if_the_user_signs_commits(project, tmp_path):
    signer = tmp_path / "signer"
    project.git("config", "commit.gpgSign", "true")
    project.git("config", "gpg.program", str(signer))
    result = project.run(*command("a"))
    assert (result.status, merges(project)) == (2, []) and "git could not sign" in result.stderr
    signer.write_text("#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo sealed\n")
    signer.chmod(0o755)
    assert project.run(*command("a")).json() == {"merged": ["a"], "rejected": [], "test_runs": 0}
    assert "\ngpgsig sealed\n" in project.git("cat-file", "commit", "main")


def test_a_base_that_only_points_to_another_branch_is_refused(project):
    project.git("symbolic-ref", "refs/heads/trunk", "refs/heads/main")
    result = project.run("queue", "run", "--base", "trunk", "--test", "true", "a")
    assert result.status == 2 and '"trunk" is only another name for "main"' in result.stderr


def test_a_junit_report_names_the_test_and_only_that_test_is_rerun(project, tmp_path):
    script = f"""echo "[$KUBEWRIGHT_TARGETS]" >> {tmp_path}/runs; {NO_BAD_FILES} || {{ mkdir out; echo '<testsuite>
        <testcase name="fine"/><testcase classname="db" name="test_x"><failure/></testcase></testsuite>' > out/r.xml
        exit 1; }}"""
    report = project.run(*command("--junit", "out/*.xml", "a", "bad", "b", test=script)).json()
    assert report["merged"] == ["a", "b"]
    assert report["rejected"][0]["reason"].startswith("db::test_x failed (exit status 1); see ")
    assert runs(tmp_path).count("[]") == 2 < runs(tmp_path).count("[db::test_x]")


def test_a_hung_test_times_out_with_its_children(project, tmp_path):
    project.write({"kubewright.toml": "[queue]\ntimeout-minutes = 0.01\n"})
    escape = f"{sys.executable} -I -S -c 'import os, time; os.setsid(); time.sleep(600)'"
    hang = f"sleep 600 & echo $! >> {tmp_path}/runs; {escape} & echo $! >> {tmp_path}/runs; wait"
    report = project.run(*command("a", test=hang)).json()
    assert "timed out after 0.6 s" in report["paused"]
    wait_for(lambda: runs(tmp_path) and all(map(is_gone, runs(tmp_path))))


def test_a_red_base_blames_nobody_and_is_tried_again_by_the_next_command(project, tmp_path):
    arguments = command("a", test=f"test -e {tmp_path}/mended")
    result = project.run(*arguments)
    assert (result.status, result.json()["rejected"], result.json()["waiting"]) == (1, [], ["a"])
    assert "main is itself failing" in project.run("queue", "status").stdout
    (tmp_path / "mended").touch()
    assert project.run(*arguments).json()["merged"] == ["a"]


def test_after_a_kill_the_next_command_collects_the_run(project, tmp_path):
    arguments = command("a", "b", test=held(tmp_path))
    with project.spawn(*arguments, start_new_session=True) as first:
        wait_for(lambda: runs(tmp_path))
        os.killpg(first.pid, signal.SIGKILL)
    assert "testing a, b" in project.run("queue", "status").stdout
    (tmp_path / "go").touch()
    assert project.run(*arguments).json()["merged"] == ["a", "b"]
    assert project.run(*arguments).json() == {"merged": ["a", "b"], "rejected": [], "test_runs": 0}
    assert (len(runs(tmp_path)), len(merges(project))) == (1, 2)


@pytest.mark.parametrize("victim", ["the queue", "the move"])
def test_a_kill_between_moving_the_branch_and_its_checkout_is_mended(project, tmp_path, victim):
    hook = project.root / ".git/hooks/reference-transaction"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f'#!/bin/sh\nif [ "$1" = committed ]; then {held(tmp_path)}; fi\n')
    hook.chmod(0o755)
    with project.spawn(*command("a", "b"), start_new_session=True) as first:
        wait_for(lambda: runs(tmp_path))
        os.killpg(first.pid, signal.SIGKILL)
        if victim == "the move":
            os.killpg(os.getpgid(int(runs(tmp_path)[0])), signal.SIGKILL)
    (tmp_path / "go").touch()
    assert project.run(*command("a", "b")).json() == {"merged": ["a", "b"], "rejected": [], "test_runs": 0}
    assert (project.git("status", "--porcelain"), project.read("README"), len(merges(project))) == ("", "more\n", 2)


def test_being_stopped_ends_the_tests_too(project, tmp_path):
    with project.spawn(*command("a", test=held(tmp_path))) as process:
        wait_for(lambda: runs(tmp_path))
        process.terminate()
        assert (process.wait(), "Traceback" in process.stderr.read()) == (130, False)
    assert is_gone(*runs(tmp_path))


def test_a_second_queue_waits_its_turn(project, tmp_path):
    with project.spawn(*command("a", test=held(tmp_path))) as first:
        wait_for(lambda: runs(tmp_path))
        with project.spawn(*command("a", "b", test=held(tmp_path))) as second:
            assert "waiting for it" in second.stderr.readline()
            (tmp_path / "go").touch()
            assert (first.wait(), second.wait()) == (0, 0)
    assert merges(project) == ["Merge branch 'a'", "Merge branch 'b'"]


def test_a_push_or_a_deletion_during_the_test_is_noticed(project):
    meddle = f"cd '{project.root}'; git branch -f a bad; git update-ref -d refs/heads/b; cd -; {NO_BAD_FILES}"
    report = project.run(*command("a", "b", test=meddle)).json()
    assert [each["reason"][:19] for each in report["rejected"]] == ["the test run failed", "the branch was dele"]
    assert merges(project) == []


def test_a_branch_that_is_deleted_after_it_has_landed_is_still_reported_as_merged(project):
    project.write({"kubewright.toml": "[queue]\nmax-batch = 1\n"})
    tidy = f"test ! -e b || git -C '{project.root}' branch -d a"
    assert project.run(*command("a", "b", test=tidy)).json() == {"merged": ["a", "b"], "rejected": [], "test_runs": 2}


@pytest.mark.parametrize("linked", [False, True])
def test_uncommitted_work_on_the_base_is_refused_before_any_test(project, tmp_path, linked):
    checkout = tmp_path / "linked" if linked else project.root
    if linked:
        project.git("switch", "-q", "--detach")
        project.git("worktree", "add", "-q", str(checkout), "main")
    (checkout / "README").write_text("unsaved")
    result = project.run(*command("a", test=f"echo $$ >> {tmp_path}/runs"))
    assert (result.status, runs(tmp_path)) == (2, [])
    assert "main is checked out here with uncommitted changes" in result.stderr


def test_run_from_a_hook_or_an_alias_it_moves_the_right_checkout(project, tmp_path, monkeypatch):
    project.git("worktree", "add", "-q", "--detach", str(tmp_path / "linked"))
    linked = Scratch(tmp_path / "linked", git=False)
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DIR", linked.git("rev-parse", "--absolute-git-dir"))
        assert linked.run(*command("b")).status == 0
    assert (project.git("status", "--porcelain"), linked.git("status", "--porcelain")) == ("", "")


def test_a_place_that_cannot_be_written_is_named_before_any_work(project, monkeypatch):
    monkeypatch.setenv("KUBEWRIGHT_CACHE_DIR", str(project.root / "README"))
    assert "cannot be written here; set KUBEWRIGHT_CACHE_DIR" in project.run(*command("a")).stderr
    assert project.run("queue", "simulate", "--chart", "no/x.svg").stderr.startswith("no/x.svg: its directory is")


@pytest.mark.parametrize("path", ["README", "b"])
def test_work_begun_during_the_test_is_not_overwritten_even_if_ignored(project, path):
    project.write({".git/info/exclude": "b\n"})
    arguments = command("b", test=f"echo mine > '{project.root}/{path}'")
    assert (project.run(*arguments).status, project.read(path), merges(project)) == (2, "mine\n", [])
    project.git("stash", "--all")
    assert project.run(*arguments).json() == {"merged": ["b"], "rejected": [], "test_runs": 0}


@pytest.mark.parametrize(("mine", "theirs"), [("out", "out/file"), ("out/deep/file", "out"), ("sub/out", "sub")])
def test_ignored_work_is_kept_where_a_file_and_a_directory_change_places(project, mine, theirs):
    project.write({".git/info/exclude": "out\n", mine: "mine"})
    make_branches(project, {"swap": {theirs: ""}})
    result = project.run(*command("swap"))
    assert (result.status, project.read(mine), merges(project)) == (2, "mine", [])
    assert f"{mine}: landing would overwrite" in result.stderr
    project.write({mine: None})
    assert project.run(*command("swap")).status == 0


def test_a_tracked_file_can_become_a_directory(project):
    make_branches(project, {"swap": {"README/index": "moved"}})
    assert (project.run(*command("swap")).status, project.read("README/index")) == (0, "moved")


def test_each_run_gets_a_clean_tree_and_a_dry_run_moves_nothing(project):
    litter = "test ! -e litter && git diff --quiet HEAD && mkdir -p litter/x && chmod 0 litter && echo x >> README"
    project.write({"kubewright.toml": "[queue]\nmax-batch = 1\n", "README": "unsaved"})
    report = project.run(*command("--dry-run", "a", "b", test=litter)).json()
    assert report == {"merged": ["a", "b"], "rejected": [], "test_runs": 2}
    assert (merges(project), project.run("queue", "status").stdout) == ([], "no queue has run here\n")


def test_a_base_that_is_being_rebased_is_refused(project):
    project.git("-c", "sequence.editor=echo break >", "rebase", "--interactive", "HEAD")
    assert "main is being rebased" in project.run(*command("a")).stderr


@pytest.mark.parametrize("options", [["--bare"], ["--depth=2", "--no-single-branch"], ["--sparse"]])
def test_other_kinds_of_clone_give_tests_the_whole_tree_and_the_tags(project, tmp_path, options):
    project.git("tag", "v1")
    project.git("clone", "-q", *options, project.root.as_uri(), str(tmp_path / "clone"))
    clone, name = Scratch(tmp_path / "clone", git=False), "a" if "--bare" in options else "origin/a"
    assert clone.run(*command(name, test="test -e sub/file && git describe --tags")).json()["merged"] == [name]


def test_a_run_whose_supervisor_dies_is_ended_and_started_again(project, tmp_path):
    once = f"test -e {tmp_path}/runs || {{ echo $$ > {tmp_path}/runs; kill -9 $PPID; sleep 600; }}"
    assert project.run(*command("a", test=once)).json() == {"merged": ["a"], "rejected": [], "test_runs": 2}
    wait_for(lambda: is_gone(*runs(tmp_path)))


def test_a_terminal_shows_live_progress(project, tmp_path):
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    shown = bytearray()

    def shows(text):
        shown.extend(reader.read() or b"")
        return text in shown

    with (
        open(screen, "rb", buffering=0) as reader,
        open(terminal, "wb") as writer,
        project.spawn(*command("a", test=held(tmp_path)), stderr=writer, env={"TERM": "xterm"}),
    ):
        try:
            wait_for(lambda: shows(b"main: 0 merged, 0 rejected, 1 waiting") and shows(b"testing a"))
        finally:
            (tmp_path / "go").touch()
        wait_for(lambda: shows(b"landed a"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--base", "mian", "a"], '"mian" is not a local branch; did you mean "main"?'),
        (["--base", "main", "badd"], '"badd" is not a branch or a commit; did you mean "bad"?'),
        (["--base", "main", "--", "--all"], '"--all" is not a branch or a commit'),
        (["--base", "main", *map(str, range(1001))], "1,001 branches were named, and one command takes at most 1,000"),
        (["--base", "main", "main"], '"main" is the base'),
        (["--base", "main", "a"], "main is not a Bazel workspace; give --test COMMAND"),
        (["--base", "main", "--test", " ", "a"], "--test is empty"),
        (["--base", "main", "--workers", "0", "a"], '"0" is not a whole number from 1'),
    ],
)
def test_bad_usage_is_explained(project, arguments, message):
    result = project.run("queue", "run", *arguments)
    assert result.status == 2 and message in result.stderr


def test_a_damaged_journal_says_what_to_do(project):
    project.write({".git/kubewright/queue/main/journal.db": "not a database, but long enough to be read as one"})
    for arguments in (command("a"), ("queue", "status")):
        assert "journal is damaged" in project.run(*arguments).stderr
