import os
import re
import signal
import subprocess

import pytest

from kubewright.cli.main import COMMANDS
from kubewright.version import VERSION
from tests.support.buildfiles import MODULE, go
from tests.support.scratch import Scratch
from tests.support.tour import SERVE, STOPS

READING = [
    *("init --dry-run", "verify", "verify --since HEAD", "verify --fix", "affected --since HEAD", "build-files"),
    *("imports check", "imports fix", "imports move a b", "imports why a b", "owners who a", "owners check"),
    *("owners approved --by x a", "owners suggest a", "owners report", "owners codeowners", "owners prune"),
    *("notes draft --offline", "notes check", "release cut v1.0.0 --dry-run", "release cherry-pick 1 main --dry-run"),
    *("queue status", "queue run --base main --test true other", "bot once --repo o/r", "test"),
]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(repo, command):
    result = repo.run(command, "--help")
    assert result.status == 0 and result.stdout.startswith(f"usage: kubewright {command}")


def test_the_tour_that_checks_and_times_installs_visits_every_command(repo):
    def leaves(*words):
        below = re.findall(r"(?m)^    (\w[\w-]*)(?:  |$)", repo.run(*words, "--help").stdout)
        return [leaf for word in below for leaf in leaves(*words, word)] or [" ".join(words)]

    lines = [f"{line} " for line in (SERVE, *(stop.line for stop in STOPS))]
    assert "owners who" in leaves()
    assert [leaf for leaf in leaves() if not any(line.startswith(f"{leaf} ") for line in lines)] == []


def test_version_and_help_load_no_command(repo):
    assert repo.run("--version").stdout == f"kubewright {VERSION}\n"
    imported = repo.spawn("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).communicate()[1]
    assert set(re.findall(r"kubewright\.cli\.\w+", imported)) == {"kubewright.cli.main"}


def test_a_misspelt_command_names_the_nearest(repo):
    result = repo.run("verfy")
    assert (result.status, result.stderr) == (2, 'kubewright: "verfy" is not a command; did you mean "verify"?\n')


@pytest.mark.parametrize(
    "trouble", ["no git", "no commits", "shallow", "detached", "linked", "submodule", "bad settings"]
)
def test_ordinary_trouble_gets_an_answer_or_one_clear_line(trouble, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_API_URL", "http://127.0.0.1:9")
    repo = Scratch(tmp_path / "a répo", git=trouble != "no git")
    repo.write({"go.mod": MODULE["go.mod"], "a/a b.go": go("a"), "OWNERS": "approvers: [x]\n"})
    repo.write(
        {"kubewright.toml": '[bazel]\ncommand = ["absent-bazel"]\n' + "oops = 1\n" * (trouble == "bad settings")}
    )
    if trouble not in ("no git", "no commits"):
        repo.commit("First"), repo.commit("Second")
    if trouble in ("shallow", "linked"):
        making = (
            ["clone", "-q", "--depth=1", f"file://{repo.root}"] if trouble == "shallow" else ["worktree", "add", "-q"]
        )
        repo.git(*making, str(tmp_path / "other"))
        repo = Scratch(tmp_path / "other", git=False)
    elif trouble == "detached":
        repo.git("checkout", "-q", "--detach")
    elif trouble == "submodule":
        repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(repo.root), "sub")
    for command in READING:
        result = repo.run(*command.split())
        assert result.status in (0, 1, 2), command
        assert result.status != 2 or len(result.stderr.splitlines()) == 1, (command, result.stderr)


def test_a_closed_pipe_ends_quietly(repo):
    repo.write(MODULE | {f"p{number}/f.go": go("p") for number in range(400)})
    process = repo.spawn("verify")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 141)


@pytest.mark.parametrize("descriptor", [0, 1, 2])
def test_a_stream_that_is_closed_from_the_start_is_no_trouble(repo, descriptor):
    process = repo.spawn("verify", "--pre-push", stdin=subprocess.DEVNULL, preexec_fn=lambda: os.close(descriptor))
    assert (process.communicate(), process.returncode) == (("", ""), 0)


def test_a_deleted_current_directory_is_named(repo):
    (repo.root / "gone").mkdir()
    process = repo.spawn("verify", cwd="gone", preexec_fn=(repo.root / "gone").rmdir)
    assert "the current directory has been deleted" in process.communicate()[1]


def test_file_names_are_utf_8_in_any_locale(repo):
    repo.write(MODULE | {"é/a.go": go("a")})
    for locale in ({"PYTHONUTF8": "1"}, {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}):
        process = repo.spawn("verify", "--fix", env=locale)
        assert (process.communicate()[0], process.returncode) == ("", 0)


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_ends_with_one_line(repo, interruption):
    # A job that a shell runs in the background inherits an ignored SIGINT.
    options = {"stdin": subprocess.PIPE, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    process = repo.spawn("verify", "--pre-push", **options)
    # This is more than a pipe holds, so the command has started reading by the time it is written.
    process.stdin.write("\n" * 300_000)
    process.stdin.flush()
    for _ in range(200):
        process.send_signal(interruption)
    assert process.communicate(timeout=60)[1] == "kubewright: interrupted\n"
    # A late signal may find the interpreter on its way out.
    assert process.returncode in (130, -interruption)


def test_bash_completes_commands_and_their_options(repo):
    script = repo.run("completion", "bash").stdout
    ask = 'COMP_WORDS=(kubewright {}); COMP_CWORD={}; _shtab_kubewright; echo "${{COMPREPLY[@]}}"\n'
    asked = script + "\n" + ask.format("ow", 1) + ask.format("owners app", 2) + ask.format("verify --fi", 2)
    assert subprocess.run(["bash"], input=asked, capture_output=True, text=True).stdout.split() == [
        "owners",
        "approved",
        "--fix",
    ]
