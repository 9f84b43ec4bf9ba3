"""Every command, as a user types it, in any repository.

A few packages and branches are added for the commands to name. The bot has a small repository on the stand-in.
"""

import re
import shlex
import subprocess
import urllib.request
from contextlib import contextmanager
from typing import NamedTuple

from tests.support.buildfiles import go
from tests.support.history import block


class Stop(NamedTuple):
    line: str
    shows: str
    """A pattern for what the command prints, on either stream."""

    @property
    def words(self):
        return shlex.split(self.line)


# nox and Bazel have lines of their own.
SILENT = r"\A((.*warning: |nox > |INFO: ).*\n)*\Z"
STOPS = (
    Stop("--version", r"kubewright \d"),
    Stop("init --template --workflows --dry-run", "kubewright-bot.yml"),
    Stop("verify", SILENT),
    Stop("verify --fix --since tour-start", SILENT),
    Stop("affected --since tour-start", "//tour/app:"),
    Stop("test --since tour-start --dry-run", "//tour/app:"),
    Stop("build-files", SILENT),
    Stop("imports check", SILENT),
    Stop("imports fix", SILENT),
    Stop("imports move tour/lib tour/library", "tour/library"),
    Stop("imports why tour/app tour/lib", "tour/app/app.go"),
    Stop("owners who tour/lib", "tour-approver"),
    Stop("owners approved --by tour-approver --since tour-start", "approved"),
    Stop("owners suggest --since tour-start", "tour-approver"),
    Stop("owners check", SILENT),
    Stop("owners add tour-newcomer tour --reviewer", "tour/OWNERS"),
    Stop("owners remove tour-reviewer", "tour/OWNERS"),
    Stop("owners prune --offline", "inactive"),
    Stop("owners report", "tour-approver"),
    Stop("owners codeowners", "/tour/ @tour-approver"),
    Stop("notes draft --offline", "The library formats"),
    Stop("notes check --since tour-start", "The library formats"),
    Stop("release cut v99.1.0 --offline", "v99.1.0"),
    Stop("release cherry-pick 999999 release-99.0 --offline", "cherry-pick-999999"),
    Stop("queue run --base main --test true tour-first tour-second", "merged tour-second"),
    Stop("queue status", "tour-second"),
    Stop("queue simulate --changes 20 --seeds 1 --workers 2 --ci cache --chart tour/chart.svg", "kubewright"),
    Stop("bot once", "1 not ready"),
    Stop("completion bash", "complete "),
)
SERVE = "bot serve --port 0"

_FILES = {
    "tour/BUILD.bazel": "# gazelle:lang go\n# gazelle:prefix example.com/tour\n",
    "tour/OWNERS": "approvers:\n  - tour-approver\nreviewers:\n  - tour-approver\n  - tour-reviewer\n",
    "tour/app/app.go": go("app", "example.com/tour/lib"),
    "tour/go.mod": "module example.com/tour\n",
    "tour/lib/lib.go": go("lib"),
}


class Tour:
    """`program` is the words that start kubewright. The repository must be on main, with nothing uncommitted."""

    def __init__(self, repo, github, program, environment):
        self.repo, self._github, self.program = repo, github, program
        self.environment = environment | github.environment | {"KUBEWRIGHT_WEBHOOK_SECRET": "tour-secret"}

    def set_up(self):
        repo = self.repo
        self.run("init")
        repo.write(_FILES)
        self.run("verify", "--fix")
        repo.commit("Adopt kubewright")
        repo.git("tag", "v99.0.0")
        for branch in ("tour-start", "release-99.0"):
            repo.git("branch", branch)
        for name in ("first", "second"):
            repo.git("switch", "-qc", f"tour-{name}", "tour-start")
            repo.commit(f"Add the {name}\n\n{block('NONE')}", {f"tour/{name}.txt": name})
        repo.git("switch", "-q", "main")
        repo.commit(f"Format (#999999)\n\n{block('The library formats.')}", {"tour/lib/lib.go": go("lib", "fmt")})
        self._end = repo.git("rev-parse", "HEAD")
        self._github.commit("main", _FILES | {"kubewright.toml": '[bot]\nrequired-checks = ["unit"]\n'})
        self._github.open_pull("contributor", {"tour/third.txt": "third"})

    def restore(self):
        """Undo what a stop changed in the repository. Its caches stay."""
        repo = self.repo
        if repo.git("status", "--porcelain") or repo.git("rev-parse", "HEAD") != self._end:
            repo.git("reset", "-q", "--hard", self._end)
            repo.git("clean", "-qfd")
        for ref in ("tags/v99.1.0", "heads/cherry-pick-999999-to-release-99.0"):
            repo.git("update-ref", "-d", f"refs/{ref}")

    def run(self, *words):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run([*self.program, *words], cwd=self.repo.root, env=self.environment, **streams)

    def visit(self, stop):
        """Run a stop from the starting state. Returns what is wrong, if anything."""
        self.restore()
        done = self.run(*stop.words)
        right = done.returncode == 0 and re.search(stop.shows, done.stdout)
        return "" if right else f"`{stop.line}` ended with {done.returncode} and printed:\n{done.stdout[-2000:]}"

    @contextmanager
    def dashboard(self):
        """The page that a new server shows."""
        command = [*self.program, *SERVE.split()]
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=self.repo.root, env=self.environment, **streams) as server:
            try:
                url = next(found[1] for line in server.stderr if (found := re.search(r"at (http://\S+/),", line)))
                with urllib.request.urlopen(url, timeout=60) as response:
                    yield response.read().decode()
            finally:
                server.terminate()
