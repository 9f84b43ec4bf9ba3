"""The submit queue's whole story, in a scratch clone of this repository, with real Bazel.

Run it with `python3 hack/dev.py -s demo`. It fails if the story does not go as it is told.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "contributor"), ("EMAIL", "contributor@example.com"))
}


class Contribution(NamedTuple):
    branch: str
    path: str
    old: str
    new: str
    title: str
    note: str
    kind: str


CONTRIBUTIONS = (
    Contribution(
        "controller-help",
        "components/controller/__main__.py",
        "Keep the pods of",
        "Create and delete the pods of",
        "controller: say what it does to pods",
        "The controller's help says that it creates and deletes pods.",
        "documentation",
    ),
    Contribution(
        "scheduler-help",
        "components/scheduler/__main__.py",
        "Bind pods to nodes.",
        "Bind each pending pod to the node that suits it best.",
        "scheduler: say how it picks a node",
        "The scheduler's help says how a node is picked.",
        "documentation",
    ),
    Contribution(
        "scheduler-scores",
        "components/scheduler/core/scores.py",
        "1 - full / weights",
        "full / weights",
        "scheduler: simplify the resource score",
        "The scheduler scores nodes faster.",
        "cleanup",
    ),
    Contribution(
        "admission-port",
        "components/admission/__main__.py",
        "default=8443",
        "default=9443",
        "admission: serve on port 9443",
        "The admission webhook serves on port 9443 by default.",
        "feature",
    ),
)
BROKEN = "scheduler-scores"


class Demo:
    def __init__(self, directory):
        self.clone = Path(directory, "kubewright")
        self.environment = os.environ | IDENTITY | {"KUBEWRIGHT_CACHE_DIR": str(Path(directory, "cache"))}

    def git(self, *arguments, cwd=None):
        return subprocess.check_output(["git", *arguments], cwd=cwd or self.clone, env=self.environment, text=True)

    def show(self, *command, status=0):
        """Run a command as a user would, and return what it prints. Its progress goes straight to the terminal."""
        print(f"\n$ {shlex.join(command)}", flush=True)
        program = [sys.executable, "-m", *command] if command[0] == "kubewright" else command
        done = subprocess.run(program, cwd=self.clone, env=self.environment, stdout=subprocess.PIPE, text=True)
        print(done.stdout, end="", flush=True)
        expect(done.returncode == status, f"the command to end with status {status}, not {done.returncode}")
        return done.stdout

    def contribute(self, change):
        self.git("switch", "--quiet", "--create", change.branch, "main")
        path = self.clone / change.path
        expect(change.old in path.read_text(), f"{change.path} to hold {change.old!r}")
        path.write_text(path.read_text().replace(change.old, change.new, 1))
        message = f"{change.title}\n\n```release-note\n{change.note}\n```\n/kind {change.kind}\n"
        self.git("commit", "--quiet", "--all", "--no-gpg-sign", "--no-verify", "--message", message)
        self.git("switch", "--quiet", "main")
        print(f"  {change.branch:<22} {change.title}")

    def clean_up(self):
        """Bazel keeps gigabytes for each work tree, outside it."""
        for tree in Path(self.environment["KUBEWRIGHT_CACHE_DIR"]).glob("*/queue/main/[0-9]"):
            subprocess.run(["bazel", "clean", "--expunge"], cwd=tree, capture_output=True)


def expect(holds, what):
    if not holds:
        raise SystemExit(f"demo: expected {what}")


def tell(text):
    print(f"\n== {text}", flush=True)


def story(demo):
    tell("Contributors branch from a scratch clone. One of them breaks something.")
    demo.git("clone", "--quiet", str(ROOT), str(demo.clone), cwd=ROOT)
    demo.git("switch", "--quiet", "--force-create", "main")
    start = demo.git("rev-parse", "--short", "HEAD").strip()
    for change in CONTRIBUTIONS:
        demo.contribute(change)
    good = [change for change in CONTRIBUTIONS if change.branch != BROKEN]

    tell("The queue tests them as one batch, and follows the failing target to its cause.")
    verdicts = demo.show("kubewright", "queue", "run", "--base", "main", *(c.branch for c in CONTRIBUTIONS), status=1)
    expect({*re.findall(r"^merged (\S+)", verdicts, re.MULTILINE)} == {c.branch for c in good}, "the rest to land")
    blame = re.search(rf"^rejected {BROKEN}: //\S+ .*see (.+)", verdicts, re.MULTILINE)
    expect(blame, f"{BROKEN} to be rejected with a target and a log")
    demo.show("tail", "-n", "5", blame[1])

    tell("Each change has its own merge commit, which carries its description.")
    demo.show("git", "--no-pager", "log", "--first-parent", "--oneline", f"{start}..main")
    demo.show("git", "--no-pager", "log", "-1", "--format=%B", "--grep=^Merge branch .admission")
    demo.show("kubewright", "queue", "status")

    tell("So the release notes need nothing but git.")
    notes = demo.show("kubewright", "notes", "draft", f"{start}..main", "--offline")
    expect([change for change in CONTRIBUTIONS if change.note in notes] == good, "a note for each change that landed")


def main():
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="kubewright-demo-") as directory:
        demo = Demo(directory)
        try:
            story(demo)
        finally:
            demo.clean_up()
    tell(f"Done in {time.monotonic() - started:.0f} s.")


if __name__ == "__main__":
    main()
