"""Times every command: installed, in repositories of any size; or in this one, through each way of calling it.

usage: python -m tests.benchmarks.commands [--runs N] [REPOSITORY | PACKAGES]...

A repository is cloned. For a number, a Go tree is generated, with an OWNERS file for every eight packages and four
commits for each. Without either, a clone of this repository is used, through hack/dev.py and `bazel run` too.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.benchmarks.timing import Contender, compare, print_table
from tests.support.checkout import ROOT
from tests.support.github.hub import GitHub
from tests.support.go_tree import write_go_tree
from tests.support.history import block
from tests.support.scratch import Scratch
from tests.support.tour import STOPS, Tour

IDENTITY = "contributor <contributor@example.com>"
QUIET = ["--ui_event_filters=-info", "--noshow_progress", "--show_result=0"]
WAYS = {
    "Installed": ["kubewright"],
    "`hack/dev.py`": [sys.executable, "hack/dev.py", "-s", "kubewright", "--"],
    "`bazel run`": ["bazel", "run", *QUIET, "//tools/kubewright", "--"],
}


def generate(root: Path, packages: int) -> None:
    repo = Scratch(write_go_tree(root, packages))
    directories = sorted({str(path.parent.relative_to(root)) for path in root.rglob("*.go")})
    for number, directory in enumerate([".", *directories[::8]]):
        people = "".join(f"  - member-{(number + offset * 7) % (packages // 8)}\n" for offset in range(3))
        repo.write({f"{directory}/OWNERS": f"approvers:\n{people}reviewers:\n{people}"})
    stream = [f"reset refs/heads/main\nfrom {repo.commit('Start')}\n"]
    for number in range(4 * packages):
        message = f"Change {number} (#{number + 1})\n\n{block('NONE' if number % 5 else f'Part {number} is faster.')}\n"
        stream.append(
            f"commit refs/heads/main\ncommitter {IDENTITY} {1_700_000_000 + number} +0000\n"
            f"data {len(message)}\n{message}"
            f"M 644 inline {directories[number % packages]}/NOTES\ndata <<.\n{number}\n.\n"
        )
    repo.git("fast-import", "--quiet", stdin="".join(stream))
    repo.git("reset", "-q", "--hard")


@contextmanager
def touring(source: str):
    with tempfile.TemporaryDirectory() as scratch, GitHub(Path(tempfile.mkdtemp(dir=scratch))) as github:
        root = Path(scratch, "tree")
        if source.isdecimal():
            generate(root, int(source))
        else:
            subprocess.run(["git", "-c", "advice.detachedHead=false", "clone", "-q", source, root], check=True)
        repo = Scratch(root, git=False)
        repo.git("switch", "-qC", "main")
        tour = Tour(repo, github, ["kubewright"], os.environ | {"KUBEWRIGHT_CACHE_DIR": f"{scratch}/cache"})
        tour.set_up()
        yield tour


def column(tour: Tour, program: list[str], runs: int) -> list[str]:
    """Each command's wall and CPU seconds, once its caches are warm. One that does not do its job gets no figure."""
    tour.program, cells = program, []
    for stop in STOPS:
        if problem := tour.visit(stop):
            print(problem, file=sys.stderr)
            cells.append("failed")
        else:
            contender = Contender([*program, *stop.words], tour.repo.root, tour.restore, tour.environment)
            (cost,) = compare(contender, runs=runs)
            cells.append(f"{cost.wall:.2f} ({cost.cpu:.2f})")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("sources", nargs="*")
    arguments = parser.parse_args()
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "contributor", f"GIT_{role}_EMAIL": "contributor@example.com"}
    os.environ |= {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "gc.auto", "GIT_CONFIG_VALUE_0": "0"}
    columns = {}
    for source in arguments.sources:
        with touring(source) as tour:
            columns[Path(source).name] = column(tour, WAYS["Installed"], arguments.runs)
    if not arguments.sources:
        with touring(str(ROOT)) as tour:
            try:
                columns = {title: column(tour, program, arguments.runs) for title, program in WAYS.items()}
            finally:
                subprocess.run(["bazel", "clean", "--expunge"], cwd=tour.repo.root, capture_output=True)
    rows = zip((f"`{stop.line}`" for stop in STOPS), *columns.values(), strict=True)
    print_table(["Wall (CPU) seconds", *columns], [list(row) for row in rows])


if __name__ == "__main__":
    main()
