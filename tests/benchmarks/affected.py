"""Times `kubewright affected` beside `bazel query`, and `kubewright test` beside `bazel test`.

usage: python -m tests.benchmarks.affected [--packages N] [--runs N] [REPOSITORY CHANGED_FILE]

A repository's own build needs downloads, so there `affected` is timed beside the git commands that it waits for.
"""

import argparse
import os
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.benchmarks.timing import Contender, compare, print_table
from tests.support.bazel import LOAD, bazel_workspace, run_bazel
from tests.support.scratch import Scratch

AFFECTED = ["kubewright", "affected", "--since", "HEAD"]
GIT = ["sh", "-c", "git diff --name-only HEAD && git ls-files --others --exclude-standard"]

# go_test is no real test, since one would make `bazel query` download the coverage tools.
GO_RULES = """
_ATTRS = {
    "deps": attr.label_list(),
    "embed": attr.label_list(),
    "importpath": attr.string(),
    "srcs": attr.label_list(allow_files = True),
}

def _sources(ctx):
    return [DefaultInfo(files = depset(ctx.files.srcs))]

go_library = rule(_sources, attrs = _ATTRS)
go_check = rule(_sources, attrs = _ATTRS)
"""
DIRECTIVES = """
# gazelle:prefix example.com/tree
# gazelle:map_kind go_library go_library //:go.bzl
# gazelle:map_kind go_test go_check //:go.bzl
"""


def generate(repo, packages):
    dice = random.Random(1)
    repo.write({"BUILD.bazel": DIRECTIVES, "go.bzl": GO_RULES})
    for number in range(packages):
        clause = f"package p{number}\n"
        imports = "".join(f'import _ "example.com/tree/p{dice.randrange(number)}"\n' for _ in range(8) if number)
        others = [*(f"file{index}.go" for index in range(1, 6)), "lib_test.go"]
        repo.write({f"p{number}/file0.go": clause + imports} | {f"p{number}/{name}": clause for name in others})
    commit_with_build_files(repo)


def commit_with_build_files(repo):
    subprocess.run(["kubewright", "verify", "--fix"], cwd=repo.root, check=True)
    repo.git("add", "-A")
    repo.git("-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", "commit", "-qm", "Add")


class Work:
    """Commands that each run just after an edit to one file."""

    def __init__(self, repo, changed, runs):
        self.repo, self.changed, self.runs = repo, changed, runs

    def after_edit(self, command, also=lambda: None):
        def prepare():
            with (self.repo.root / self.changed).open("a") as file:
                file.write("\n")
            # Until git has looked once more, it reads every file that is as young as its index.
            self.repo.git("status")
            also()

        return Contender(command, self.repo.root, prepare)

    def first_run(self):
        return self.after_edit(AFFECTED, lambda: shutil.rmtree(os.environ["KUBEWRIGHT_CACHE_DIR"], ignore_errors=True))

    def rows(self, contenders, *, warm):
        if warm:
            compare(*contenders.values(), runs=2)
        costs = compare(*contenders.values(), runs=self.runs if warm else min(self.runs, 3))
        return [[name, f"{cost.wall:.3f}", f"{cost.cpu:.3f}"] for name, cost in zip(contenders, costs, strict=True)]


def time_affected(work, query=None):
    cold = {"`kubewright affected`, first run": work.first_run()}
    warm = {"`kubewright affected`": work.after_edit(AFFECTED), "git alone, listing the change": work.after_edit(GIT)}
    if query:
        cold["`bazel query`, new server"] = work.after_edit(query, lambda: run_bazel(work.repo.root, "shutdown"))
        warm["`bazel query`, running server"] = work.after_edit(query)
    return work.rows(cold, warm=False) + work.rows(warm, warm=True)


def time_test(work, package):
    work.repo.write({"smoke/BUILD.bazel": f'{LOAD}shell_test(name = "smoke", data = ["//{package}"])\n'})
    commit_with_build_files(work.repo)
    work.after_edit(AFFECTED).prepare()
    labels = subprocess.check_output(AFFECTED, cwd=work.repo.root, text=True).split()
    commands = {
        "`kubewright test --since`": ["kubewright", "test", "--since", "HEAD"],
        f"`bazel test`, given the {len(labels)} targets": ["bazel", "test", *labels],
        "`kubewright test`": ["kubewright", "test"],
        "`bazel test //...`": ["bazel", "test", "//..."],
    }
    return work.rows({name: work.after_edit(command) for name, command in commands.items()}, warm=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--packages", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("repository", nargs="?", type=Path)
    parser.add_argument("changed", nargs="?")
    arguments = parser.parse_args()
    if arguments.repository and not arguments.changed:
        parser.error("name the file to change, from the repository's root")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KUBEWRIGHT_CACHE_DIR"] = f"{scratch}/cache"
        repo = Scratch(Path(scratch, "repo"), git=not arguments.repository)
        if arguments.repository:
            repo.git("clone", "-q", "--shared", str(arguments.repository.resolve()), ".")
            rows = time_affected(Work(repo, arguments.changed, arguments.runs))
        else:
            package = f"p{arguments.packages * 9 // 20}"
            work = Work(repo, f"{package}/file0.go", arguments.runs)
            with bazel_workspace(repo.root):
                generate(repo, arguments.packages)
                query = ["bazel", "query", "--noimplicit_deps", f"rdeps(//..., //{package}:file0.go)"]
                rows = time_affected(work, query) + time_test(work, package)
    # Bazel works in a server whose processor time its client does not see, so only the time on the clock compares.
    print_table(["Command", "Wall s", "CPU s, less Bazel's server"], rows)


if __name__ == "__main__":
    main()
